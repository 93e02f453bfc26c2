"""Builds the summary of each function from the binder's index, without another walk over the tree."""

import ast
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from compatcheck.model.guards import StandIn
from compatcheck.source.guards.checks import CRASHES, sounds_like_a_check
from compatcheck.source.guards.gates import gate_among, is_early_exit
from compatcheck.source.guards.messages import speaks
from compatcheck.source.guards.values import conjuncts, is_idle, result_of, stand_in
from compatcheck.source.semantic.blocks import Scope, ScopeKind, end_of, start_of
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.summaries.model import Behaviour, BodyKind, Check, FunctionSummary, GatedRange, Position
from compatcheck.source.summaries.references import references_by_body
from compatcheck.syntax.nodes import DEFINITIONS, FUNCTIONS, dotted_name, named_parameters
from compatcheck.syntax.suites import call_of, is_exit

_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break, ast.Assert)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def summarise_functions(syntax: BoundTree) -> tuple[FunctionSummary, ...]:
    """In the order of the source, so the module's comes first."""
    return tuple(sorted(_Summariser(syntax).summaries(), key=lambda summary: summary.first))


class _Summariser:
    def __init__(self, syntax: BoundTree) -> None:
        self._syntax, self._index = syntax, syntax.index
        self._checks: dict[Scope, list[Check]] = defaultdict(list)
        self._gates: dict[Scope, list[GatedRange]] = defaultdict(list)
        self._caught: dict[Scope, list[tuple[Position, Position]]] = defaultdict(list)
        self._statement_calls: set[ast.Call] = set()
        self._stops: list[Position] = []  # of each statement that jumps, exits or warns

    def summaries(self) -> Iterator[FunctionSummary]:
        self._read_statements()
        self._read_choices()
        for attempt in self._index.attempts:
            if not CRASHES.isdisjoint(attempt.catches) or isinstance(attempt.node, ast.With):
                body: list[ast.stmt] = getattr(attempt.node, "body", [])
                self._caught[attempt.block.scope].append((start_of(body[0]), end_of(body[-1])))
        references = references_by_body(self._index, self._statement_calls)
        for scope in self._index.scopes:
            node, behaviour, result = scope.node, Behaviour.WORKS, StandIn.REAL
            if isinstance(node, DEFINITIONS):
                kind = BodyKind.CLASS if scope.kind is ScopeKind.CLASS else BodyKind.FUNCTION
                first, last = start_of(node.body[0]), end_of(node)
                mentions = [start_of(name) for name, _ in self._index.mentions.get(node.name, ())]
            elif scope.kind is ScopeKind.MODULE:
                kind, first, last, mentions = BodyKind.MODULE, (0, 0), (sys.maxsize, 0), []
            else:
                continue
            if isinstance(node, FUNCTIONS):
                behaviour, result = _behaviour(node), result_of(node)
            yield FunctionSummary(
                scope.name,
                kind,
                first,
                last,
                behaviour,
                result,
                tuple(references.get(scope, ())),
                tuple(self._checks[scope]),
                tuple(self._gates[scope]),
                tuple(self._caught[scope]),
                tuple(mentions),
            )

    def _read_statements(self) -> None:
        branching = []
        for node, block in self._index.blocks.items():
            if isinstance(node, ast.Expr) and (call := call_of(node)):
                self._statement_calls.add(call)
                if speaks(node) or is_exit(call):
                    self._stops.append(start_of(node))
                if sounds_like_a_check(call):
                    self._add_check(block.scope, call, end_of(node), end_of(node), stops=True)
            elif isinstance(node, _JUMPS):
                self._stops.append(start_of(node))
                if isinstance(node, ast.Assert):
                    self._add_check(block.scope, node.test, end_of(node.test), end_of(node), stops=True)
            elif isinstance(node, (ast.If, ast.While)):
                branching.append((node, block.scope))
            elif isinstance(node, DEFINITIONS):
                for decorator in node.decorator_list:
                    self._add_check(block.scope, decorator, start_of(node.body[0]), end_of(node))
        self._stops.sort()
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
            ranges.append(
                (False, start_of(node.orelse[0]) if node.orelse else end_of(node), self._index.suite_ends[node])
            )
        elif node.orelse:
            ranges.append((False, start_of(node.orelse[0]), end_of(node)))
        for outcome, first, last in ranges:
            if gate := gate_among(conjuncts(node.test, outcome), scope):
                self._gates[scope].append(GatedRange(gate, first, last, self._syntax.nearest(gate, node.lineno)))


def _behaviour(function: _Function) -> Behaviour:
    """Only the statements that every call reaches count, which are those before the first compound one."""
    warns, works = False, False
    for statement in function.body:
        if isinstance(statement, ast.Raise) or (isinstance(statement, ast.Expr) and is_exit(statement.value)):
            return Behaviour.RAISES
        warns = warns or speaks(statement)
        if isinstance(statement, ast.Return):
            is_given = dotted_name(statement.value) in named_parameters(function)
            works = works or not (is_given or stand_in(statement.value) is not StandIn.REAL)
            break
        works = works or not is_idle(statement)
        if hasattr(statement, "body") or isinstance(statement, ast.Match):
            break
    return Behaviour.WARNS if warns else Behaviour.WORKS if works else Behaviour.NOTHING
