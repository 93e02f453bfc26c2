"""The project's files, linked to each other."""

import dataclasses
import functools
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from compatcheck.findings import Place
from compatcheck.queries import RESULT
from compatcheck.source.facts import FileFacts, Use
from compatcheck.source.guards.model import GuardForm
from compatcheck.source.linking import Linker
from compatcheck.source.modules import OwnModules
from compatcheck.source.standard_library import is_standard

LAZY_ANNOTATIONS = (3, 14)


class Origin(StrEnum):
    OWN = "own"
    STDLIB = "stdlib"
    LIBRARY = "library"


class OwnImport(NamedTuple):
    """One imported name that runs files of the project."""

    path: str  # the importing file
    targets: tuple[str, ...]  # the files that it runs, outermost package first; some may be excluded or compiled
    name: str | None  # the name taken from the last target, or `*`; None where the module itself is imported
    bound: str  # the name that it binds, if any
    context: int  # the position in the importing file's `contexts`
    line: int
    column: int
    end_column: int

    @property
    def target(self) -> str:
        """The file of the innermost module."""
        return self.targets[-1]


class Codebase:
    """`facts` is by path, sorted. Its tests have become conditions, and its uses are those of libraries."""

    def __init__(
        self,
        root: str,
        facts: dict[str, FileFacts],
        digests: dict[str, str],
        modules: OwnModules,
        python: tuple[int, int],
    ) -> None:
        self.root = root
        self.digests = digests
        self._modules = modules
        self._python = python
        self._linker = Linker(facts, modules)
        self._own_imports: dict[str, list[OwnImport]] = {}
        self._assigned = frozenset(f".{name}" for file in facts.values() for name in file.assigned)
        self._is_own_attribute = functools.cache(self._reads_own_attribute)
        self.facts = {path: self._link(path, facts[path]) for path in sorted(facts)}

    def origin(self, path: str, module: str) -> Origin:
        if is_standard(module):
            return Origin.STDLIB
        return Origin.LIBRARY if self._modules.find(path, module) is None else Origin.OWN

    def library_uses(self, path: str) -> Sequence[Use]:
        return self.facts[path].uses

    def own_imports(self, path: str) -> Sequence[OwnImport]:
        if path not in self._own_imports:
            self._own_imports[path] = found = []
            file = self.facts[path]
            # To find a module is not to run it.
            searches = {guard.site.id for guard in file.guards if guard.site.form is GuardForm.FIND_SPEC}
            for module, name, bound, context, *mark in file.imports:
                targets = self._modules.find(path, module, name)
                if targets and searches.isdisjoint(file.contexts[context].guards):
                    is_submodule = name and targets != self._modules.find(path, module)
                    found.append(OwnImport(path, targets, None if is_submodule else name, bound, context, *mark))
        return self._own_imports[path]

    def importers_of(self, path: str) -> Sequence[OwnImport]:
        """The imports in other files that run `path`."""
        return self._importers.get(path, ())

    def place(self, path: str, line: int, column: int = 1, end_column: int | None = None) -> Place:
        line, cell = self.line_and_cell(path, line)
        return Place(path, line, column, end_column, cell)

    def line_and_cell(self, path: str, line: int) -> tuple[int, int | None]:
        for cell, first_line in reversed(self.facts[path].cell_starts):
            if line >= first_line:
                return line - first_line + 1, cell
        return line, None

    @property
    def is_lasting(self) -> bool:
        """False where a file went unread for a cause that may pass, such as a worker that was killed."""
        return all(file.unreadable.lasting for file in self.facts.values() if file.unreadable)

    @functools.cached_property
    def patches(self) -> frozenset[str]:
        """Dotted names that the project assigns on libraries; `kit.*` where the name can't be told."""
        names = (self._linker.library_name(path, name) for path, file in self.facts.items() for name in file.patches)
        return frozenset(filter(None, names))

    @functools.cached_property
    def _importers(self) -> dict[str, list[OwnImport]]:
        importers: dict[str, list[OwnImport]] = {}
        for path in self.facts:
            for own_import in self.own_imports(path):
                for target in own_import.targets:
                    if target != path:
                        importers.setdefault(target, []).append(own_import)
        return importers

    def _link(self, path: str, file: FileFacts) -> FileFacts:
        own = {
            f"{module}:{name}" if name and name != "*" else module
            for module, name, *_ in file.imports
            if module[0] != "." and self._modules.find(path, module, name) is not None
        }
        # `import pkg.sub` binds `pkg`, whose other attributes are uses too.
        own.update([top for root in own if self._modules.find(path, top := root.partition(".")[0]) is not None])
        uses = tuple(
            use for use in file.uses if use[0].partition(" ")[0] not in own and not self._is_own_attribute(use[0])
        )
        if self._python >= LAZY_ANNOTATIONS:
            uses = tuple(use for use in uses if not file.contexts[use.context].annotation)
        contexts = self._linker.contexts(path, file) if file.tests else file.contexts
        return dataclasses.replace(file, uses=uses, contexts=contexts, tests=())

    def _reads_own_attribute(self, query: str) -> bool:
        """Objects get handed around, so an attribute that the project sets anywhere may be on any instance."""
        return not self._assigned.isdisjoint(query.partition(f" {RESULT} ")[2].split(" "))
