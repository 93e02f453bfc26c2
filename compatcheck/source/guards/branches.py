"""What comes of one test of a flag when the API is missing."""

import ast

from compatcheck.model.guards import Effect, EffectKind, LossLevel, StandIn
from compatcheck.source.guards.gates import gate_among, gate_within, gates_around, is_about, is_switch, switched_off
from compatcheck.source.guards.losses import LossEstimator, does_something, tests_type
from compatcheck.source.guards.messages import speaks
from compatcheck.source.guards.values import TRUTH, compared, conjuncts, stand_in
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.support.records import Record
from compatcheck.syntax.nodes import dotted_name, named_parameters, names_in
from compatcheck.syntax.suites import Suite, leaves


class FlagTest(Record, frozen=True):
    """The whole condition in which a flag stands."""

    whole: ast.expr
    leaning: bool  # the outcome toward which the missing API pushes it
    decided: bool  # it has that outcome, whatever its other parts say
    others: tuple[tuple[ast.expr, bool], ...]  # what else must hold for the flag to matter


def test_around(use: ast.expr, value: StandIn, syntax: BoundTree) -> FlagTest | None:
    """None where the value's truth is unknown. A use that is no part of a condition is its own `whole`."""
    truth, parent = TRUTH.get(value), syntax.parent(use)
    if isinstance(parent, ast.Compare) and parent.left is use:
        use, truth = parent, compared(parent, value)
    if truth is None:
        return None
    decided, others = True, []
    while True:
        parent = syntax.parent(use)
        if isinstance(parent, ast.BoolOp):
            is_and = isinstance(parent.op, ast.And)
            decided = decided and truth != is_and
            others += [part for other in parent.values if other is not use for part in conjuncts(other, is_and)]
        elif isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
            truth = not truth
        elif not (isinstance(parent, ast.Call) and dotted_name(parent.func) in ("bool", "callable")):
            return FlagTest(use, truth, decided, tuple(others))
        use = parent


class Branches:
    """Judges the tests of one guard's flags. `flags` holds all their names, and those of its placeholders."""

    def __init__(self, syntax: BoundTree, flags: set[str], libraries: set[str], related: set[str]) -> None:
        self._syntax = syntax
        self._flags = flags
        self._libraries = libraries
        self._related = related

    def effect_of(self, test: FlagTest) -> Effect:
        line, user = test.whole.lineno, self._syntax.parent(test.whole)
        others = [(part, outcome) for part, outcome in test.others if self._flags.isdisjoint(names_in(part))]
        joined = gate_among(others, self._syntax.scope_at(test.whole))
        if isinstance(user, ast.Assert):
            kind = EffectKind.CHECK if test.leaning else EffectKind.LOUD
            return Effect(kind, line, joined or self.gate_around(user))
        if tests_type(test.whole, self._flags | self._related):
            return Effect(EffectKind.CHECK, line)
        if isinstance(user, ast.If):
            return self._effect_of_if(user, test, joined)
        if joined and test.decided:
            return Effect(EffectKind.OVERRULES, line, joined)
        return Effect(EffectKind.OTHER_WAY if _has_other_value(test, user) else EffectKind.CHECK, line)

    def gate_around(self, node: ast.AST) -> str | None:
        return next((gate for gate, _ in gates_around(node, self._syntax) if gate not in self._flags), None)

    def _effect_of_if(self, statement: ast.If, test: FlagTest, joined: str | None) -> Effect:
        line = statement.lineno
        missing, present = (statement.body, statement.orelse) if test.leaning else (statement.orelse, statement.body)
        rest = self._syntax.following(statement)
        fallback = [*missing, *rest] if leaves(present) and not leaves(missing) else missing
        attempt = [*present, *rest] if leaves(missing) and not leaves(present) else present
        around = self.gate_around(statement)
        has_other_way = does_something(fallback, named_parameters(self._syntax.scope_of(statement)))
        if self._complains(fallback, joined) and not (has_other_way and _only_backs_out(present)):
            is_its_gate = around and (is_switch(around) or self._is_alone(statement))
            return Effect(EffectKind.LOUD, line, joined or (around if is_its_gate else None))
        if gate := switched_off(missing, self._syntax.scope_at(statement)):
            return Effect(EffectKind.OVERRULES, line, gate)
        work = LossEstimator(self._flags | self._related).weigh(attempt, for_library=True)
        if joined and not self._tests_again(fallback, joined) and (test.decided or not has_other_way):
            return Effect(EffectKind.OVERRULES, line, joined, work)
        is_lost = not does_something(missing) and work.level not in (LossLevel.NOTHING, LossLevel.COSMETIC)
        if test.decided and (gate := self._overruled_nearby(statement, attempt, is_lost, has_other_way)):
            return Effect(EffectKind.OVERRULES, line, gate, work)
        if has_other_way or _only_backs_out(present):
            return Effect(EffectKind.OTHER_WAY, line)
        return Effect(EffectKind.SKIPS, line, None, work) if test.decided else Effect(EffectKind.CHECK, line)

    def _overruled_nearby(self, statement: ast.If, attempt: Suite, is_lost: bool, has_other_way: bool) -> str | None:
        """The option whose test stands just around or within that of the flag."""
        around = self.gate_around(statement)
        if around and is_switch(around) and is_about(around, self._flags | self._libraries | self._related):
            return around
        if not is_lost:
            return None
        # What follows the gate's own statement runs with the option off as well.
        is_same_as_off = not (has_other_way and self._syntax.siblings(statement)[1])
        if around and is_same_as_off and self._is_alone(statement):
            return around
        return gate_within(attempt, self._syntax.scope_at(statement))

    def _complains(self, suite: Suite, gate: str | None) -> bool:
        """A raise deep within another implementation is about something else."""
        for statement in suite:
            if speaks(statement) or (isinstance(statement, ast.Assert) and self._names_gate(statement.test, gate)):
                return True
            if isinstance(statement, ast.If):
                is_about_this = self._names_gate(statement.test, gate) if gate else len(suite) == 1
                if (is_about_this and self._complains(statement.body, None)) or (
                    len(suite) == 1 and self._complains(statement.orelse, gate)
                ):
                    return True
        return False

    def _names_gate(self, test: ast.expr, gate: str | None) -> bool:
        scope = self._syntax.scope_at(test)
        found = {gate_among([part], scope) for outcome in (True, False) for part in conjuncts(test, outcome)}
        return gate in found if gate else found != {None}

    def _tests_again(self, suite: Suite, gate: str) -> bool:
        return bool(suite) and isinstance(suite[0], ast.If) and self._names_gate(suite[0].test, gate)

    def _is_alone(self, statement: ast.If) -> bool:
        """Whether the nearest gate is there for this statement."""
        _, gating = next(gates_around(statement, self._syntax))
        return self._syntax.parent(statement) is gating or gating in self._syntax.siblings(statement)[0][-1:]


def _only_backs_out(suite: Suite) -> bool:
    """As after `if hasattr(lib, "_patched"):`, where it is the other outcome that lets the work go on."""
    first = suite[0] if suite else None
    return isinstance(first, (ast.Raise, ast.Continue)) or (isinstance(first, ast.Return) and first.value is None)


def _has_other_value(test: FlagTest, user: ast.AST) -> bool:
    """As in `new() if flag else old()`, and in `new or old`."""
    if isinstance(user, ast.IfExp) and user.test is test.whole:
        return stand_in(user.body if test.leaning else user.orelse) in (StandIn.REAL, StandIn.DUMMY)
    return not test.decided and not test.leaning
