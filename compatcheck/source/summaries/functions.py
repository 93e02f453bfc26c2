"""Builds the summary of each function from the binder's index, without another walk over the tree."""

import ast
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from compatcheck.source.guards.gates import is_early_exit
from compatcheck.source.guards.messages import speaks
from compatcheck.source.guards.options import OptionFinder, OptionKind
from compatcheck.source.guards.stand_ins import result_of
from compatcheck.source.guards.values import conjuncts, is_idle
from compatcheck.source.semantic.blocks import Scope, ScopeKind, end_of, start_of
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.summaries.checks import CRASHES, sounds_like_a_check
from compatcheck.source.summaries.import_helpers import candidate_calls, import_helpers
from compatcheck.source.summaries.model import BodyKind, Check, FunctionSummary, GatedRange, Position
from compatcheck.source.summaries.references import references_by_body
from compatcheck.syntax.nodes import DEFINITIONS, IMPORTS, last_name, named_parameters
from compatcheck.syntax.suites import Suite, call_of, is_exit

_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break, ast.Assert)
_MOST_MENTIONS = 100  # of one name, which any number of classes may give to a method
_MOST_IDLE = 6  # statements beside the one that does the work


def summarise_functions(syntax: BoundTree) -> tuple[FunctionSummary, ...]:
    """In the order of the source, so the module's comes first."""
    return tuple(sorted(_Summariser(syntax).summaries(), key=lambda summary: summary.first))


class _Summariser:
    def __init__(self, syntax: BoundTree) -> None:
        self._syntax, self._index = syntax, syntax.index
        self._checks: dict[Scope, list[Check]] = defaultdict(list)
        self._gates: dict[Scope, list[GatedRange]] = defaultdict(list)
        self._caught: dict[Scope, list[tuple[Position, Position]]] = defaultdict(list)
        self._helpers = import_helpers(candidate_calls(syntax.index))
        self._statement_calls: set[ast.Call] = set()
        self._stops: list[Position] = []  # of each statement that jumps, exits or warns
        self._speeches: list[Position] = []  # of each statement that raises, exits or warns

    def summaries(self) -> Iterator[FunctionSummary]:
        self._read_statements()
        self._read_choices()
        for mark in self._index.top.scope.bindings.get("pytestmark", ()):
            if isinstance(mark.value, ast.expr):
                self._add_check(self._index.top.scope, mark.value, (0, 0), (sys.maxsize, 0))
        for attempt in self._index.attempts:
            if not CRASHES.isdisjoint(attempt.catches) or isinstance(attempt.node, ast.With):
                body: list[ast.stmt] = getattr(attempt.node, "body", [])
                self._caught[attempt.block.scope].append((start_of(body[0]), end_of(body[-1])))
        references = references_by_body(self._index, self._statement_calls)
        for scope in self._index.scopes:
            node = scope.node
            if not isinstance(node, (*DEFINITIONS, ast.Module)):
                continue
            summary = FunctionSummary(
                scope.name,
                BodyKind.MODULE,
                (0, 0),
                (sys.maxsize, 0),
                references=tuple(references.get(scope, ())),
                checks=tuple(self._checks[scope]),
                gates=tuple(self._gates[scope]),
                caught=tuple(self._caught[scope]),
            )
            yield summary if isinstance(node, ast.Module) else self._of_definition(summary, node, scope)

    def _of_definition(
        self, summary: FunctionSummary, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, scope: Scope
    ) -> FunctionSummary:
        first, last = start_of(node.body[0]), end_of(node)
        return replace(
            summary,
            kind=BodyKind.CLASS if scope.kind is ScopeKind.CLASS else BodyKind.FUNCTION,
            first=first,
            last=last,
            speaks=bisect_left(self._speeches, first) < bisect_left(self._speeches, last),
            result=result_of(node),
            mentioned_at=tuple(self._mentions(node, scope)),
            is_single=_is_single(node.body),
            import_helper=self._helpers.get(scope),
            is_decorated=bool(node.decorator_list),
        )

    def _mentions(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, scope: Scope) -> list[Position]:
        """A test mentions a fixture by naming a parameter after it."""
        if any(last_name(decorator) == "fixture" for decorator in node.decorator_list):
            users = (each.node for each in self._index.scopes if node.name in named_parameters(each.node))
            return [start_of(user.body[0]) for user in users if isinstance(user, DEFINITIONS)]
        if scope.parent and scope.parent.kind is ScopeKind.CLASS:
            reads = (read for read, _ in self._index.mentions.get(f".{node.name}", ())[:_MOST_MENTIONS])
            return [start_of(read) for read in reads if last_name(getattr(read, "value", None)) in ("self", "cls")]
        return [start_of(name) for name, _ in self._index.mentions.get(node.name, ())[:_MOST_MENTIONS]]

    def _read_statements(self) -> None:
        branching = []
        for node, block in self._index.blocks.items():
            if isinstance(node, ast.Expr) and (call := call_of(node)):
                self._statement_calls.add(call)
                if speaks(node) or is_exit(call):
                    self._stops.append(start_of(node))
                    self._speeches.append(start_of(node))
                if sounds_like_a_check(call):
                    self._add_check(block.scope, call, end_of(node), end_of(node), stops=True)
            elif isinstance(node, _JUMPS):
                self._stops.append(start_of(node))
                self._speeches += [start_of(node)] if isinstance(node, (ast.Raise, ast.Assert)) else []
                if isinstance(node, ast.Assert):
                    self._add_check(block.scope, node.test, end_of(node.test), end_of(node), stops=True)
            elif isinstance(node, (ast.If, ast.While)):
                branching.append((node, block.scope))
            elif isinstance(node, DEFINITIONS):
                marks = map(self._index.mark_behind, node.decorator_list)
                for decorator in dict.fromkeys([*node.decorator_list, *marks]):
                    self._add_check(block.scope, decorator, start_of(node.body[0]), end_of(node))
        self._stops.sort()
        self._speeches.sort()
        for node, scope in branching:
            stops = bisect_left(self._stops, start_of(node)) < bisect_left(self._stops, end_of(node))
            self._add_check(scope, node.test, end_of(node.test), end_of(node), stops and isinstance(node, ast.If))
            if isinstance(node, ast.If):
                self._add_gates(node, scope)

    def _read_choices(self) -> None:
        for node, block in self._index.choices:
            scope = block.scope.body
            if isinstance(node, ast.BoolOp):
                for value in node.values[:-1]:
                    self._add_check(scope, value, end_of(value), end_of(node))
            elif isinstance(node, ast.IfExp):
                self._add_check(scope, node.test, start_of(node), end_of(node))
            else:
                for test in (test for clause in getattr(node, "generators", ()) for test in clause.ifs):
                    self._add_check(scope, test, start_of(node), end_of(node))

    def _add_check(self, scope: Scope, test: ast.expr, first: Position, last: Position, stops: bool = False) -> None:
        line = self._syntax.lines[test.lineno - 1]
        is_plain = test.end_lineno == test.lineno and line.isascii()
        text = line[test.col_offset : test.end_col_offset] if is_plain else ast.unparse(test)
        self._checks[scope].append(Check(text, first, last, stops))

    def _add_gates(self, node: ast.If, scope: Scope) -> None:
        ranges = [(True, end_of(node.test), end_of(node.body[-1]))]
        if is_early_exit(node):
            first = start_of(node.orelse[0]) if node.orelse else end_of(node)
            ranges.append((False, first, self._index.suite_ends[node]))
        elif node.orelse:
            ranges.append((False, start_of(node.orelse[0]), end_of(node)))
        for outcome, first, last in ranges:
            parts = list(conjuncts(node.test, outcome))
            options = OptionFinder(self._syntax, scope).among(parts)
            if options and options[0].kind is not OptionKind.INPUT:
                gate, suite = options[0].name, node.body if outcome else node.orelse
                if not outcome and is_early_exit(node):
                    suite = [*suite, *self._syntax.siblings(node)[1]]
                gate_at = self._syntax.nearest(gate, node.lineno)
                self._gates[scope].append(GatedRange(gate, first, last, gate_at, _is_single(suite), len(parts) > 1))


def _is_single(suite: Suite) -> bool:
    return len(suite) <= _MOST_IDLE and sum(not (is_idle(each) or isinstance(each, IMPORTS)) for each in suite) == 1
