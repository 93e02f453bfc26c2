"""Which uses may run, or hold a mock, while a temporary patch is on."""

import functools
import re

from compatcheck.source.facts import TemporaryPatch, Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.suppliers import is_test_code

TEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


class PatchExtents:
    """What a test patches is never on in production, so it doesn't extend to the application's own files."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._imported_by = functools.cache(self._imports_from)
        self._is_test_code = functools.cache(lambda path: is_test_code(path, codebase.facts[path]))

    def covers(self, home: str, patch: TemporaryPatch, path: str, use: Use) -> bool:
        """`home` is the file of the patch, and `path` that of the use."""
        if path == home:
            return _covers_in_file(patch, use, self._codebase.facts[path].contexts[use.context].scope)
        if self._is_test_code(home) and not self._is_test_code(path):
            return False
        if patch.lines is None and (not TEST_MODULE.search(home) or home in self._imported_by(path)):
            return True  # a shared fixture, a base class, or a patch that the application starts
        return path in self._imported_by(home)

    def _imports_from(self, start: str) -> set[str]:
        """The project's files that `start` imports, directly or not."""
        found, pending = set(), [start]
        while pending:
            for own_import in self._codebase.own_imports(pending.pop()):
                new = {path for path in own_import.targets if path in self._codebase.facts and path not in found}
                found |= new
                pending += new
        return found


def _covers_in_file(patch: TemporaryPatch, use: Use, scope: str) -> bool:
    if patch.lines is None or patch.lines[0] <= use.line <= patch.lines[1]:
        return True
    is_below = not patch.scope or f"{scope}.".startswith(f"{patch.scope}.")
    # The patched code may call any function but another test.
    inner = scope.removeprefix(patch.scope) if is_below else scope
    return bool(inner) and not any(name.startswith("test") for name in inner.split("."))
