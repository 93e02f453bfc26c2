"""Slices for tests that a file makes without spelling them out."""

import ast
import re
from collections.abc import Sequence

from compatcheck.source.facts import Slice
from compatcheck.syntax.nodes import last_name, string_at

_BOUND = r"\s*(==|!=|[<>]=?)\s*(\d[\w.]*)\s*"
_REQUIREMENT = re.compile(rf"\s*([\w.-]+){_BOUND}(,{_BOUND})*")


def success_program(imports: Sequence[tuple[str, str | None]]) -> Slice:
    """True where all these imports work."""
    if not imports:
        return Slice("", environmental=True)
    lines = [f"from {module} import {name}" if name and name != "*" else f"import {module}" for module, name in imports]
    text = f"try:\n    {'; '.join(lines)}\n    _imported = True\nexcept ImportError:\n    _imported = False\n"
    return Slice("_imported", True, text, imports=tuple(sorted({module for module, _ in imports})))


def demanded_version(call: ast.Call) -> Slice | None:
    """The test in `require_version("kit>=2")` or `importorskip("kit", minversion="2")`."""
    text = string_at(call, 0) or ""
    if last_name(call) == "importorskip" and (lowest := string_at(call, 1, "minversion")):
        text = f"{text.partition('.')[0]}>={lowest}"
    match = _REQUIREMENT.fullmatch(text)
    if not match:
        return None
    test = " and ".join(f"_found {operator} Version({bound!r})" for operator, bound in re.findall(_BOUND, text))
    statements = "from importlib.metadata import version\nfrom packaging.version import Version\n"
    statements += f"_found = Version(version({match[1]!r}))\n"
    return Slice(f"({test})", True, statements, imports=(match[1].replace("-", "_"),))
