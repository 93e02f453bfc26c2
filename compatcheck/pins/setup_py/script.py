"""The text of a setup script: its `setup()` calls, and edits that keep every line where it is."""

import ast
import re
from typing import Any, NamedTuple

from compatcheck.pins.documents import Document
from compatcheck.syntax.parsing import parse

WANTED = ("name", "install_requires", "extras_require", "python_requires", "package_dir", "pbr")
# A module that only the evaluator has.
HELPERS = "__helpers__"


class SetupCall(NamedTuple):
    line: int
    arguments: dict[Any, Any]


class Gap(NamedTuple):
    """A value that can't be worked out, with why and where that came about."""

    reason: str
    path: str | None = None
    line: int = 0
    spelling: str = ""  # one thing that it may be or start with, by which to find its line


class MissingFile(NamedTuple):
    """A file of requirements that the script looked for, and carried on without."""

    path: str
    extra: str  # empty for what is required outright


class Evaluation(NamedTuple):
    call: SetupCall | None
    documents: list[Document]  # the other files that the script read
    failure: Gap | None  # the first statement that is certain to raise
    missing: tuple[MissingFile, ...] = ()


def literal_call(tree: ast.Module) -> SetupCall | None:
    """The script's one `setup()` call, if it is made outright with all that matters written out."""
    calls = _setup_calls(tree)
    at_top_level = [node.value for node in tree.body if isinstance(node, ast.Expr)]
    if len(calls) != 1 or calls[0] not in at_top_level or any(keyword.arg is None for keyword in calls[0].keywords):
        return None
    wanted = (keyword for keyword in calls[0].keywords if keyword.arg in WANTED)
    try:
        return SetupCall(calls[0].lineno, {keyword.arg: ast.literal_eval(keyword.value) for keyword in wanted})
    except (ValueError, TypeError, RecursionError):
        return None


def with_isolated_arguments(text: str, tree: ast.Module) -> str:
    """Put each argument of `setup()` in an attempt of its own, so that a missing README costs nothing."""
    insertions = [
        edit
        for call in _setup_calls(tree)
        for value in (keyword.value for keyword in call.keywords if keyword.arg)
        for edit in (
            (value.lineno, value.col_offset, f"__import__({HELPERS!r}).attempt(lambda: ("),
            (value.end_lineno or 0, value.end_col_offset or 0, "))"),
        )
    ]
    lines = text.encode().split(b"\n")
    for line, column, inserted in sorted(insertions, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + inserted.encode() + lines[line - 1][column:]
    return b"\n".join(lines).decode()


def without_statement(text: str, line: int) -> str | None:
    """The script with `pass` in place of the simple statement on `line`, if there is one."""
    statements = (node for node in ast.walk(parse(text) or ast.Pass()) if isinstance(node, ast.stmt))
    simple = (node for node in statements if not hasattr(node, "body") and hasattr(node, "lineno"))
    node = next((node for node in simple if node.lineno <= line <= (node.end_lineno or 0)), None)
    if node is None:
        return None
    lines = text.encode().split(b"\n")
    first, last = node.lineno - 1, (node.end_lineno or 0) - 1
    blanked = lines[first][: node.col_offset] + b"pass" + lines[last][node.end_col_offset :]
    lines[first : last + 1] = [blanked, *[b""] * (last - first)]
    return b"\n".join(lines).decode()


def uses_setuptools(text: str) -> bool:
    return bool(re.search(r"^[ \t]*(?:from|import) [^#\n]*(?:setuptools|distutils|skbuild)", text, re.MULTILINE))


def _setup_calls(tree: ast.Module) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "id", getattr(call.func, "attr", "")) == "setup"]
