"""Ways around a syntax tree that never walk all of it: the text says on which lines to look."""

import ast
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
SCOPES = (*DEFINITIONS, ast.Lambda, ast.Module)
IMPORTS = (ast.Import, ast.ImportFrom)
TRIES = (ast.Try, ast.TryStar)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
Suite = Sequence[ast.stmt]
Statement = ast.Try | ast.TryStar | ast.With | ast.AsyncWith  # of a guard


class FileSyntax:
    """One file, with the parents of its nodes and the occurrences of its names found on demand."""

    def __init__(self, text: str, tree: ast.Module) -> None:
        self.text = text
        self.tree = tree
        self.lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._parents: dict[ast.AST, ast.AST] = {}
        self._spans: dict[ast.AST, list[tuple[ast.AST, int, int]]] = {}
        self._spellings: dict[tuple[str, ast.AST], list[ast.AST]] = {}

    def start(self, node: ast.stmt | ast.expr | ast.ExceptHandler) -> tuple[int, int]:
        return node.lineno, self._column(node.lineno, node.col_offset)

    def first_line_of(self, node: ast.stmt | ast.expr | ast.ExceptHandler) -> tuple[int, int, int]:
        """The line, column and end column of as much of `node` as stands on its first line."""
        line, column = self.start(node)
        if node.end_lineno == line and node.end_col_offset is not None:
            return line, column, self._column(line, node.end_col_offset)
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

    def nodes_on(self, lines: Sequence[int]) -> list[ast.AST]:
        """The nodes that touch any of these sorted lines, each before its children."""
        found: list[ast.AST] = []
        pending: list[ast.AST] = [self.tree] if lines else []
        while pending:
            node = pending.pop()
            found.append(node)
            pending += reversed([child for child, first, last in self._children(node) if _holds(lines, first, last)])
        return found

    def _children(self, node: ast.AST) -> list[tuple[ast.AST, int, int]]:
        """Each with its first and last line. One with no place of its own, such as `arguments`, may be on any."""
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
                return after
        return ()

    def home_of(self, name: str, node: ast.AST) -> ast.AST:
        """The scope in which `name` lives, if `node` binds it. An attribute of `self` lives in its class."""
        scope = self.scope_of(node)
        if name.startswith(("self.", "cls.")):
            return next((parent for _, parent in self.lineage(node) if isinstance(parent, ast.ClassDef)), scope)
        if scope is not self.tree and any(isinstance(found, ast.Global) for found in self.spellings(name, scope)):
            return self.tree
        return scope

    def occurrences(self, name: str, home: ast.AST) -> list[ast.AST]:
        """All that reads or binds the `name` that lives in `home`."""
        spelled = self.spellings(name, home)
        shared = {self.scope_of(node) for node in spelled if isinstance(node, (ast.Global, ast.Nonlocal))}
        own = {self.scope_of(node) for node in spelled if binds(node) and "." not in name} - shared - {home}
        return [node for node in spelled if not (own and self._is_shadowed(node, own, home))]

    def stores(self, name: str, home: ast.AST) -> list[ast.AST]:
        """All that binds the `name` that lives in `home`."""
        return [node for node in self.occurrences(name, home) if binds(node)]

    def _is_shadowed(self, node: ast.AST, own: set[ast.AST], home: ast.AST) -> bool:
        scope = innermost = self.scope_of(node)
        while scope is not home and scope is not self.tree:
            if scope in own and (scope is innermost or not isinstance(scope, ast.ClassDef)):
                return True
            scope = self.scope_of(scope)
        return False

    def spellings(self, name: str, within: ast.AST) -> list[ast.AST]:
        """All that reads or binds any `name` in this scope or those inside it."""
        if (name, within) not in self._spellings:
            first, last = getattr(within, "lineno", 1), getattr(within, "end_lineno", len(self.lines))
            word = name.rpartition(".")[2]
            matches = re.compile(rf"{re.escape(word)}\b(?<!\w.{{{len(word)}}})").finditer(
                self.text, self._starts[first - 1], self._starts[last]
            )
            lines = sorted({bisect_right(self._starts, match.start()) for match in matches})
            found = [node for node in self.nodes_on(lines) if node is not within and _spells(node, name)]
            self._spellings[name, within] = found
        return self._spellings[name, within]

    def _column(self, line: int, byte_offset: int) -> int:
        text = self.lines[line - 1]
        return 1 + (byte_offset if text.isascii() else len(text.encode()[:byte_offset].decode(errors="ignore")))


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


def line_of(node: ast.AST) -> int:
    """The first line, which for a definition is that of its decorators."""
    decorators = getattr(node, "decorator_list", None)
    return int(getattr(decorators[0] if decorators else node, "lineno", 1))


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def binds(node: ast.AST) -> bool:
    return isinstance(node, (ast.alias, ast.arg, *DEFINITIONS)) or isinstance(getattr(node, "ctx", None), ast.Store)


def parameters_of(scope: ast.AST) -> dict[str, ast.arg]:
    """A function's named parameters. Any other scope has none."""
    if not isinstance(scope, FUNCTIONS):
        return {}
    return {each.arg: each for each in (*scope.args.posonlyargs, *scope.args.args, *scope.args.kwonlyargs)}


def call_of(statement: ast.stmt) -> ast.Call | None:
    """The call that a statement makes for its effect."""
    value = statement.value if isinstance(statement, ast.Expr) else None
    value = value.value if isinstance(value, ast.Await) else value
    return value if isinstance(value, ast.Call) else None


def reads(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def dotted_name(node: ast.AST | None) -> str:
    """`a.b.c` for such a chain of names, and nothing for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """The name at the end of a name, an attribute or a call of either."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def names_in(node: ast.AST) -> set[str]:
    """Every name, and every dotted chain of names, in `node`."""
    return {dotted_name(child) for child in ast.walk(node) if isinstance(child, (ast.Name, ast.Attribute))} - {""}


def words_of(text: str) -> set[str]:
    """The lower-case words of snake_case and CamelCase names."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)}


def inner_suites(statement: ast.stmt) -> list[Suite]:
    """The suites that run as part of a statement, which those of a definition don't."""
    if isinstance(statement, DEFINITIONS):
        return []
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    later = [getattr(statement, field, ()) for field in ("orelse", "finalbody")]
    return [suite for suite in (getattr(statement, "body", ()), *(c.body for c in clauses), *later) if suite]


def flattened(suite: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that run as part of a suite, at any depth."""
    for statement in suite:
        yield statement
        for inner in inner_suites(statement):
            yield from flattened(inner)


def assignments(statement: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Each target with its value, or with the whole value where that can't be taken apart."""
    if not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) or statement.value is None:
        return []
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        parts = target.elts if isinstance(target, (ast.Tuple, ast.List)) else [target]
        values = getattr(statement.value, "elts", []) if parts != [target] else []
        pairs += zip(parts, values if len(values) == len(parts) else [statement.value] * len(parts), strict=True)
    return pairs


def leaves(suite: Suite) -> bool:
    """Whether control never runs off the end of the suite."""
    last = suite[-1] if suite else None
    if isinstance(last, ast.If):
        return leaves(last.body) and leaves(last.orelse)
    if isinstance(last, (ast.With, ast.AsyncWith)):
        return leaves(last.body)
    if isinstance(last, ast.Expr):
        return last_name(last.value) in ("exit", "_exit", "quit", "abort", "skip")
    return isinstance(last, (ast.Return, ast.Raise, ast.Continue, ast.Break))


def quoted(node: ast.AST) -> str:
    """A name or a call, short enough for a message."""
    if isinstance(node, ast.Call):
        return f"`{dotted_name(node.func) or last_name(node) or '...'}()`"
    return f"`{dotted_name(node) or dotted_name(getattr(node, 'value', None)) or last_name(node) or '...'}`"
