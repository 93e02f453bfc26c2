"""Ways around a syntax tree that never walk all of it: the text says on which lines to look."""

import ast
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter

from compatcheck.syntax.columns import Columns
from compatcheck.syntax.nodes import DEFINITIONS, LOOPS, SCOPES, bound_name, dotted_name, line_of
from compatcheck.syntax.suites import Suite

_Span = tuple[ast.AST, int, int]  # a node, with its first and last line

MOST_FOLLOWING = 100
_WORD_CHARACTER = re.compile(r"\w")


class FileSyntax:
    """One file, with the parents of its nodes and the occurrences of its names found on demand."""

    def __init__(self, text: str, tree: ast.Module) -> None:
        self.text = text
        self.tree = tree
        self.columns = Columns(text)
        self.lines = self.columns.lines
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._parents: dict[ast.AST, ast.AST] = {}
        self._spans: dict[ast.AST, list[_Span]] = {}
        self._spellings: dict[tuple[str, ast.AST], list[ast.AST]] = {}

    def start(self, node: ast.stmt | ast.expr | ast.ExceptHandler) -> tuple[int, int]:
        return self.columns.start(node)

    def first_line_of(self, node: ast.stmt | ast.expr | ast.ExceptHandler) -> tuple[int, int, int]:
        """The line, column and end column of as much of `node` as stands on its first line."""
        line, column = self.start(node)
        if node.end_lineno == line and node.end_col_offset is not None:
            return line, column, self.columns.column(line, node.end_col_offset)
        return line, column, len(re.sub(r"\s+#[^'\"]*$", "", self.lines[line - 1]).rstrip()) + 1

    def nearest(self, word: str, line: int) -> tuple[int, int, int] | None:
        """The line, column and end column at which the text has `word` closest to `line`."""
        here = self._starts[line - 1]
        offsets = [found for found in (self.text.find(word, here), self.text.rfind(word, 0, here)) if found >= 0]
        places = [(bisect_right(self._starts, offset), offset) for offset in offsets]
        if not places:
            return None
        number, offset = min(places, key=lambda place: abs(place[0] - line))
        column = offset - self._starts[number - 1] + 1
        return number, column, column + len(word)

    def lines_matching(self, pattern: re.Pattern[str]) -> list[int]:
        return sorted({bisect_right(self._starts, match.start()) for match in pattern.finditer(self.text)})

    def nodes_on(self, lines: Sequence[int]) -> list[ast.AST]:
        """The nodes that touch any of these sorted lines, each before its children."""
        found: list[ast.AST] = []
        pending: list[ast.AST] = [self.tree] if lines else []
        while pending:
            node = pending.pop()
            found.append(node)
            spans = _around(self._children(node), lines) if node is self.tree else self._children(node)
            pending += reversed([child for child, first, last in spans if _holds(lines, first, last)])
        return found

    def _children(self, node: ast.AST) -> list[_Span]:
        """One with no place of its own, such as `arguments`, may be on any."""
        if node not in self._spans:
            children = [child for child in ast.iter_child_nodes(node) if child._fields or hasattr(child, "lineno")]
            self._parents.update(dict.fromkeys(children, node))
            self._spans[node] = [
                (child, line_of(child), last) if (last := getattr(child, "end_lineno", 0)) else (child, 0, sys.maxsize)
                for child in children
            ]
        return self._spans[node]

    def parent(self, node: ast.AST) -> ast.AST:
        if node not in self._parents:
            self.nodes_on([line_of(node)])
        return self._parents[node]

    def lineage(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node from this one up, with its parent."""
        while node is not self.tree:
            parent = self.parent(node)
            yield node, parent
            node = parent

    def local_lineage(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """The same, as far as the enclosing scope."""
        scope = self.scope_of(node)
        for child, parent in self.lineage(node):
            yield child, parent
            if parent is scope:
                return

    def scope_of(self, node: ast.AST) -> ast.AST:
        """Decorators, bases and defaults belong to the scope outside their definition."""
        for child, parent in self.lineage(node):
            inside = isinstance(child, ast.stmt) or (isinstance(parent, ast.Lambda) and child is parent.body)
            if isinstance(parent, SCOPES) and (inside or isinstance(node, ast.arg)):
                return parent
        return self.tree

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(child for child, _ in self.lineage(node) if isinstance(child, ast.stmt))

    def siblings(self, node: ast.AST) -> tuple[Suite, Suite]:
        """The statements before and after this one in its suite."""
        for field in ("body", "orelse", "finalbody"):
            suite = getattr(self.parent(node), field, None)
            if isinstance(suite, list) and node in suite:
                position = suite.index(node)
                return suite[:position], suite[position + 1 :]
        return (), ()

    def following(self, statement: ast.stmt) -> Suite:
        """The rest of the nearest suite that goes on after `statement`, within its loop or scope."""
        for child, parent in self.local_lineage(statement):
            if (after := self.siblings(child)[1]) or isinstance(parent, LOOPS):
                return after[:MOST_FOLLOWING]
        return ()

    def spellings(self, name: str, within: ast.AST) -> list[ast.AST]:
        """All that reads or binds any `name` in this scope or those inside it."""
        if (name, within) not in self._spellings:
            first, last = getattr(within, "lineno", 1), getattr(within, "end_lineno", len(self.lines))
            offsets = _offsets_of(name.rpartition(".")[2], self.text, self._starts[first - 1], self._starts[last])
            lines = sorted({bisect_right(self._starts, offset) for offset in offsets})
            found = [node for node in self.nodes_on(lines) if node is not within and _spells(node, name)]
            self._spellings[name, within] = found
        return self._spellings[name, within]


def _offsets_of(word: str, text: str, start: int, end: int) -> Iterator[int]:
    """Where the text has the whole word. Compiling a pattern for each word would take longer than the search."""
    while word and (start := text.find(word, start, end)) >= 0:
        if not (start and _WORD_CHARACTER.match(text, start - 1)) and not _WORD_CHARACTER.match(
            text, start + len(word)
        ):
            yield start
        start += len(word)


def _around(statements: list[_Span], lines: Sequence[int]) -> list[_Span]:
    """Spares testing every statement of a long module for every name."""
    starts = (bisect_left(statements, line, key=itemgetter(2)) for line in lines)
    ends = (bisect_right(statements, line, key=itemgetter(1)) for line in lines)
    positions = {position for start, end in zip(starts, ends, strict=True) for position in range(start, end)}
    return [statements[position] for position in sorted(positions)]


def _holds(lines: Sequence[int], first: int, last: int) -> bool:
    position = bisect_left(lines, first)
    return position < len(lines) and lines[position] <= last


def _spells(node: ast.AST, name: str) -> bool:
    if isinstance(node, (ast.Name, ast.Attribute)):
        return dotted_name(node) == name
    if isinstance(node, ast.alias):
        return bound_name(node) == name
    if isinstance(node, (ast.Global, ast.Nonlocal)):
        return name in node.names
    if isinstance(node, ast.arg):
        return node.arg == name
    return isinstance(node, DEFINITIONS) and node.name == name
