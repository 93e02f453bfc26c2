"""The source files of a wheel."""

import ast
import warnings
from collections.abc import Iterable

from compatcheck.model.wheel import UnreadableMemberError, Wheel


def sources_of(wheel: Wheel) -> list[str]:
    """Its tests are left out, as nothing imports them. A package named `test` is often a public test runner."""
    paths = (path for path in wheel.sizes if path.endswith(".py"))
    return sorted(path for path in paths if "/tests/" not in path and "/test/test_" not in path)


def file_of(module: str, wheels: Iterable[Wheel], suffix: str = ".py") -> tuple[Wheel, str] | None:
    stem = module.replace(".", "/")
    paths = (f"{stem}/__init__{suffix}", f"{stem}{suffix}")
    return next(((wheel, path) for wheel in wheels for path in paths if path in wheel.sizes), None)


def bytes_of(wheel: Wheel, path: str) -> bytes | None:
    try:
        return wheel.read(path)
    except UnreadableMemberError:
        return None


def tree_of(data: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(data)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def text_of(node: ast.AST | None) -> str | None:
    """The value of a string literal."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def last_name(node: ast.AST) -> str:
    """`c` for both `c` and `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
