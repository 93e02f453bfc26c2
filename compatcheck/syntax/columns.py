"""Where nodes stand in their text."""

import ast


class Columns:
    """`ast` counts UTF-8 bytes from 0, and facts count code points from 1."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")

    def column(self, line: int, offset: int) -> int:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        return 1 + (offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore")))

    def start(self, node: ast.expr | ast.stmt | ast.alias | ast.keyword | ast.ExceptHandler) -> tuple[int, int]:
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
