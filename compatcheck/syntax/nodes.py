"""What can be told from a node alone."""

import ast
from collections.abc import Iterable


def last_name(node: ast.AST | None) -> str:
    """`b` for `a.b`, `b` and `a.b(...)`; else empty."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def split_attributes(node: ast.expr) -> tuple[ast.expr, tuple[str, ...]]:
    """`a` and `("b", "c")` for `a.b.c`."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return node, tuple(reversed(names))


def spine(node: ast.expr) -> list[ast.Attribute | ast.Call]:
    """The attributes and calls of a reference, in the order in which they run."""
    nodes = []
    while isinstance(node, (ast.Attribute, ast.Call)):
        nodes.append(node)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return nodes[::-1]


def dotted_name(node: ast.expr) -> str:
    """`a.b.c` as it is written; empty for any other kind of expression."""
    root, names = split_attributes(node)
    return ".".join([root.id, *names]) if isinstance(root, ast.Name) else ""


def string_at(call: ast.Call, position: int, keyword: str = "") -> str | None:
    """The argument, if it is a literal string."""
    named = (argument.value for argument in call.keywords if argument.arg == keyword)
    return string_of(call.args[position] if position < len(call.args) else next(named, None))


def string_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_none(node: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def exception_names(caught: Iterable[ast.expr | None]) -> frozenset[str]:
    """Whatever can't be read stands for BaseException, as a bare `except` does."""
    nodes = (item for node in caught for item in (node.elts if isinstance(node, ast.Tuple) else [node]))
    return frozenset(last_name(node) or "BaseException" for node in nodes)


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    listed = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in listed if parameter]


class Columns:
    """`ast` counts UTF-8 bytes from 0, and facts count code points from 1."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")

    def column(self, line: int, offset: int) -> int:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        return 1 + (offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore")))

    def start(self, node: ast.expr | ast.stmt | ast.alias | ast.keyword) -> tuple[int, int]:
        return node.lineno, self.column(node.lineno, node.col_offset)

    def word(self, node: ast.alias | ast.keyword, word: str) -> tuple[int, int, int]:
        """The word with which `node` starts."""
        line, column = self.start(node)
        return line, column, column + len(word)

    def attribute(self, node: ast.Attribute) -> tuple[int, int, int]:
        line = node.end_lineno or node.lineno
        end = self.column(line, node.end_col_offset or 0)
        return line, max(end - len(node.attr), 1), end

    def span(self, node: ast.expr) -> tuple[int, int, int]:
        """As much of `node` as is on its first line."""
        return self._up_to(node.lineno, node.col_offset, node)

    def parentheses(self, call: ast.Call) -> tuple[int, int, int]:
        return self._up_to(call.func.end_lineno or call.lineno, call.func.end_col_offset or 0, call)

    def _up_to(self, line: int, offset: int, last: ast.expr) -> tuple[int, int, int]:
        column = self.column(line, offset)
        if last.end_lineno == line:
            return line, column, self.column(line, last.end_col_offset or 0)
        return line, column, max(len("".join(self.lines[line - 1 : line])), column) + 1
