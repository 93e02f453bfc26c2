"""What must hold for a block to be reached, as clauses over guards and tests of the environment."""

import ast
from collections.abc import Iterable
from itertools import islice, takewhile

from compatcheck.model.guards import BROAD_ERRORS, IMPORT_ERRORS
from compatcheck.source.facts import Slice
from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.semantic.blocks import (
    AnyPath,
    Attempt,
    AttemptOutcome,
    Binding,
    Block,
    BranchTest,
    Demand,
    Precondition,
    Scope,
    ScopeKind,
)
from compatcheck.source.semantic.chains import ChainResolver
from compatcheck.source.semantic.clauses import (
    ALWAYS,
    UNDECIDABLE,
    Clauses,
    all_of,
    any_of,
    extended,
    is_environmental,
    only,
    without_options,
)
from compatcheck.source.semantic.flags import flag_of, none_test
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.semantic.programs import demanded_version, success_program
from compatcheck.source.semantic.relevance import Relevance, RelevanceFinder
from compatcheck.source.semantic.slices import cut
from compatcheck.syntax.columns import Columns
from compatcheck.syntax.nodes import DEFINITIONS, dotted_name, is_none

MOST_CALLS = 100  # of one function in its own file
MOST_WAYS = 6  # the different conditions of those calls
MOST_ALIASES = 6


class Conditions:
    def __init__(
        self, index: SemanticIndex, chains: ChainResolver, probes: dict[ast.AST, Attempt], columns: Columns
    ) -> None:
        self._index = index
        self._chains = chains
        self._probes = probes
        self._lines = columns.lines
        self._relevance = RelevanceFinder(index, chains)
        self._of_block: dict[Block, Clauses] = {}
        self._of_atom: dict[ast.expr, Slice | str] = {}

    def reaching(self, block: Block, requires: Iterable[Precondition] = ()) -> Clauses:
        return without_options(self._block(block) + self._all(requires))

    def slice_of(self, node: ast.expr, block: Block) -> Slice | None:
        """None for an ordinary expression."""
        relevance = self._relevance.of(node, block)
        if relevance is Relevance.ORDINARY:
            return None
        code = cut(node, block, relevance is Relevance.ENVIRONMENT, self._index, self._chains)
        return code if code.value or code.environmental else None

    def program_for(self, attempt: Attempt) -> Slice:
        """A slice that is true where the attempt succeeds."""
        if attempt.imports or not isinstance(attempt.node, ast.Call):
            return success_program(attempt.imports)
        has_member = ast.copy_location(
            ast.Call(ast.Name("hasattr", ast.Load()), attempt.node.args[:2], []), attempt.node
        )
        ast.copy_location(has_member.func, attempt.node)
        return cut(has_member, attempt.block, True, self._index, self._chains)

    def _block(self, innermost: Block) -> Clauses:
        for block in reversed(list(takewhile(lambda outer: outer not in self._of_block, innermost.outwards()))):
            parent = block.parent
            # Set early, since a function may call itself.
            self._of_block[block] = clauses = self._of_block[parent] if parent else ALWAYS
            if block.requires is not None:
                self._of_block[block] = extended(clauses, self._requirement(block.requires))
            elif parent and parent.scope is not block.scope:
                self._of_block[block] = clauses + self._on_entry(block.scope)
        return self._of_block[innermost]

    def _on_entry(self, scope: Scope) -> Clauses:
        """A method runs only where its class is used, though the class's body runs in any case."""
        if scope.kind is not ScopeKind.FUNCTION:
            return ALWAYS
        owner = scope.parent if scope.parent and scope.parent.kind is ScopeKind.CLASS else None
        return self._callers(scope) + (self._callers(owner) if owner else ALWAYS)

    def _callers(self, scope: Scope) -> Clauses:
        """A function or a class that its file uses only behind conditions was written for those."""
        node = scope.node
        if not isinstance(node, DEFINITIONS) or node.name.endswith("__"):
            return ALWAYS
        outer = scope.parent.kind if scope.parent else None
        is_public = node.name[0] != "_" and outer is not ScopeKind.FUNCTION
        mentions = self._index.mentions.get("." * (outer is ScopeKind.CLASS) + node.name, ())
        outside = (block for _, block in mentions if scope not in block.scope.outwards())
        callers = list(islice(outside, MOST_CALLS + 1))
        if (is_public and outer is ScopeKind.CLASS) or not 0 < len(callers) <= MOST_CALLS:
            return ALWAYS
        if all(any(attempt.catches & IMPORT_ERRORS for attempt in block.attempts) for block in callers):
            return UNDECIDABLE
        ways: dict[Clauses, None] = {}
        for block in callers:
            ways[self.reaching(block)] = None
            if ALWAYS in ways or len(ways) > MOST_WAYS:
                return UNDECIDABLE if all(map(is_environmental, ways)) else ALWAYS
        return any_of([*ways, *[UNDECIDABLE] * is_public])  # another file may call a public one too

    def _all(self, requirements: Iterable[Precondition]) -> Clauses:
        return all_of(map(self._requirement, requirements))

    def _requirement(self, requirement: Precondition) -> Clauses:
        if isinstance(requirement, BranchTest):
            return self._test(*requirement)
        if isinstance(requirement, AttemptOutcome):
            return self._outcome(*requirement)
        if isinstance(requirement, Demand):
            return self._demand(*requirement)
        if isinstance(requirement, AnyPath):
            return any_of(map(self._all, requirement.paths))
        return UNDECIDABLE if is_environmental(self._all(requirement.requirements)) else ALWAYS

    def _outcome(self, attempt: Attempt, succeeded: bool) -> Clauses:
        if not self._relevance.decides_presence(attempt) or (not succeeded and _only_reports_errors(attempt)):
            return only(f"try at {attempt.node.lineno}", succeeded)
        if attempt.imports and not attempt.has_use and all(is_standard(module) for module, _ in attempt.imports):
            return only(success_program(attempt.imports), succeeded)
        return only(attempt, succeeded)

    def _demand(self, node: ast.expr, block: Block) -> Clauses:
        probe = self._probes.get(node)
        version = demanded_version(node) if isinstance(node, ast.Call) else None
        if probe or version:
            return all_of([self._outcome(probe, True) if probe else ALWAYS, only(version, True) if version else ALWAYS])
        # A script's opening check of its libraries would otherwise leave all of it unverified.
        body = getattr(block.scope.node, "body", ()) if block.scope.kind is ScopeKind.MODULE else ()
        is_opening = any(isinstance(statement, ast.Expr) and statement.value is node for statement in body)
        return ALWAYS if is_opening else UNDECIDABLE

    def _test(self, node: ast.expr, block: Block, wanted: bool, aliases: int = 0) -> Clauses:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self._test(node.operand, block, not wanted, aliases)
        if isinstance(node, ast.BoolOp):
            parts = [self._test(value, block, wanted, aliases) for value in node.values]
            return all_of(parts) if isinstance(node.op, ast.And) == wanted else any_of(parts)
        if isinstance(node, ast.NamedExpr):
            return self._test(node.value, block, wanted, aliases)
        subject, true_if_none = none_test(node)
        bindings = self._bindings(subject, block)
        if flag := self._probe_outcome(subject, bindings, true_if_none) or flag_of(bindings, true_if_none is not None):
            return self._outcome(flag.attempt, flag.succeeded == (wanted != bool(true_if_none)))
        value = bindings[0].value if len(bindings) == 1 and subject is node else None
        if isinstance(value, (ast.BoolOp, ast.UnaryOp, ast.Compare, ast.Name)) and aliases < MOST_ALIASES:
            return self._test(value, bindings[0].block, wanted, aliases + 1)
        return only(self._atom(node, block), wanted)

    def _bindings(self, node: ast.expr, block: Block) -> list[Binding]:
        if isinstance(node, ast.Name):
            return self._index.bindings_of(node, block)
        is_own = isinstance(node, ast.Attribute) and dotted_name(node.value) in ("self", "cls")
        return self._relevance.attribute_bindings(node, block) if is_own and isinstance(node, ast.Attribute) else []

    def _probe_outcome(
        self, node: ast.expr, bindings: list[Binding], true_if_none: bool | None
    ) -> AttemptOutcome | None:
        """The outcome that makes a probe, or the name that it was given, true and not None."""
        value = bindings[0].value if len(bindings) == 1 else node.value if isinstance(node, ast.NamedExpr) else node
        if not isinstance(value, ast.Call) or value not in self._probes:
            return None
        default = value.args[2] if len(value.args) == 3 else ast.Constant(None)
        is_false = isinstance(default, ast.Constant) and not default.value and true_if_none is None
        return AttemptOutcome(self._probes[value], True) if is_false or is_none(default) else None

    def _atom(self, node: ast.expr, block: Block) -> Slice | str:
        if node not in self._of_atom:
            end = node.end_col_offset if node.end_lineno == node.lineno else None
            text = "".join(self._lines[node.lineno - 1 : node.lineno])[node.col_offset : end]
            text += "" if end else f" at {node.lineno}"
            code = self.slice_of(node, block)
            # The text tells one test that can't stand alone from another, so that its two branches still add up.
            self._of_atom[node] = text if code is None else code if code.value else code._replace(statements=text)
        return self._of_atom[node]


def _only_reports_errors(attempt: Attempt) -> bool:
    """A catch-all that always raises is no fallback for another release: any error at run time leads to it."""
    handlers: list[ast.ExceptHandler] = getattr(attempt.node, "handlers", [])
    if len(handlers) != 1 or attempt.imports or not attempt.catches <= BROAD_ERRORS:
        return False
    leaves = any(isinstance(node, (ast.Return, ast.Continue, ast.Break)) for node in ast.walk(handlers[0]))
    return isinstance(handlers[0].body[-1], ast.Raise) and not leaves
