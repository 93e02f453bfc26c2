"""What comes of one test of a flag when the API is missing."""

import ast
from itertools import takewhile

from compatcheck.model.guards import Effect, EffectKind, LossLevel, StandIn
from compatcheck.source.guards.bindings_on_failure import bound_in
from compatcheck.source.guards.fix_conditions import early_test, is_pure, leading_statement, spelled
from compatcheck.source.guards.gates import Parts, beside, gate_among, gate_within, gates_around, is_about, switched_off
from compatcheck.source.guards.losses import (
    LossEstimator,
    does_something,
    is_clean_up,
    only_cleans_up,
    only_tests_types,
    tests_type,
    works_anyway,
)
from compatcheck.source.guards.messages import speaks
from compatcheck.source.guards.options import is_switch
from compatcheck.source.guards.values import TRUTH, compared, conjuncts, joined_items, returned_at_once, stand_in
from compatcheck.source.semantic.blocks import start_of
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.support.records import Record
from compatcheck.syntax.nodes import dotted_name, last_name, named_parameters, names_in, string_of
from compatcheck.syntax.suites import Suite, call_of, flattened, leaves

_CONDITIONS_OF_A_FAST_PATH = 3  # or more, beside the flag


class FlagTest(Record, frozen=True):
    """The whole condition in which a flag stands."""

    whole: ast.expr
    leaning: bool  # the outcome toward which the missing API pushes it
    decided: bool  # it has that outcome, whatever its other parts say
    others: tuple[tuple[ast.expr, bool], ...]  # what else must hold for the flag to matter
    missing: tuple[ast.expr, bool]  # the flag's own part, with its truth when the API is missing


def test_around(use: ast.expr, value: StandIn, syntax: BoundTree) -> FlagTest | None:
    """None where the value's truth is unknown. A use that is no part of a condition is its own `whole`."""
    truth, parent = TRUTH.get(value), syntax.parent(use)
    if isinstance(parent, ast.Compare) and parent.left is use:
        use, truth = parent, compared(parent, value)
    if truth is None:
        return None
    decided, others, missing = True, [], (use, truth)
    while True:
        parent = syntax.parent(use)
        if isinstance(parent, (ast.List, ast.Tuple)) and joined_items(syntax.parent(parent)):
            parent = syntax.parent(parent)
        if isinstance(parent, ast.expr) and (values := joined_items(parent) or _values(parent)) and use in values:
            is_and = isinstance(parent.op, ast.And) if isinstance(parent, ast.BoolOp) else last_name(parent) == "all"
            decided = decided and truth != is_and
            others += [part for other in values if other is not use for part in conjuncts(other, is_and)]
        elif isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
            truth = not truth
        elif not (isinstance(parent, ast.Call) and dotted_name(parent.func) in ("bool", "callable")):
            return FlagTest(use, truth, decided, tuple(others), missing)
        use = parent


def _values(node: ast.expr) -> list[ast.expr]:
    return node.values if isinstance(node, ast.BoolOp) else []


class Branches:
    """Judges the tests of one guard's flags. `flags` holds all their names, and those of its placeholders."""

    def __init__(self, syntax: BoundTree, flags: set[str], libraries: set[str], related: set[str]) -> None:
        self._syntax = syntax
        self._flags = flags
        self._libraries = libraries
        self._related = related

    def effect_of(self, test: FlagTest) -> Effect:
        line, user = test.whole.lineno, self._syntax.parent(test.whole)
        joined = self._joined_gate(test)
        if isinstance(user, ast.Assert):
            kind = EffectKind.CHECK if test.leaning else EffectKind.LOUD
            return Effect(kind, line, joined or self.gate_around(user))
        if tests_type(test.whole, self._flags | self._related):
            return Effect(EffectKind.CHECK, line)
        if isinstance(user, ast.If):
            present = user.orelse if test.leaning else user.body
            return self._effect_of_if(user, test, joined)._replace(selects=_gives_a_name(present))
        if joined and test.decided:
            return self._overruling(test, joined)
        return Effect(EffectKind.OTHER_WAY if _has_other_value(test, user) else EffectKind.CHECK, line)

    def gate_around(self, node: ast.AST) -> str | None:
        return next((gate for gate, _ in gates_around(node, self._syntax) if gate not in self._flags), None)

    def asks_for(self, call: ast.Call, gate: str) -> bool:
        """Whether the gate around a call is there for that call."""
        statement = self._syntax.statement_of(call)
        gating = next(gating for found, gating in gates_around(call, self._syntax) if found == gate)
        return is_about(gate, self._flags | self._libraries) or self._is_all_behind(statement, gating, [statement])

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
        if overwritten := switched_off(missing, statement, self._syntax):
            return self._overruling(test, *overwritten)
        cleans_up = is_clean_up(self._syntax.scope_of(statement)) or only_cleans_up(attempt)
        if cleans_up or only_tests_types(attempt, self._flags | self._related):
            return Effect(EffectKind.OTHER_WAY if has_other_way else EffectKind.CHECK, line)
        work = LossEstimator(self._flags | self._related).weigh(attempt, for_library=True)
        consumed = self._joined_gate(test, attempt)
        if consumed != joined:  # a value that is merely supplied asks only for work that has no other way
            joined = consumed if not has_other_way and work.level > LossLevel.COSMETIC else None
        if joined and not self._tests_again(fallback, joined) and (test.decided or not has_other_way):
            return self._overruling(test, joined)._replace(work=work)
        is_lost = not does_something(missing) and work.level not in (LossLevel.NOTHING, LossLevel.COSMETIC)
        if test.decided and (effect := self._overruled_nearby(statement, test, attempt, is_lost, has_other_way)):
            return effect._replace(work=work)
        if has_other_way or _only_backs_out(present):
            return Effect(EffectKind.OTHER_WAY, line)
        if not test.decided:
            return Effect(EffectKind.CHECK, line)
        if work.level > LossLevel.PATCH and returned_at_once(fallback) is not None and _gives_result(attempt):
            work = work._replace(level=LossLevel.VALUE)  # the calls serve the result, and the caller sees none
        is_whole = work.level > LossLevel.COSMETIC and self._is_all_behind(statement, None, attempt)
        return Effect(EffectKind.SKIPS, line, None, work, is_whole=is_whole)

    def _joined_gate(self, test: FlagTest, work: Suite = ()) -> str | None:
        """A long list of conditions says which cases a fast path can take. There, only a like name asks for it."""
        others = self._others(test)
        if len(others) < _CONDITIONS_OF_A_FAST_PATH:
            return gate_among(others, test.whole, self._syntax, work)
        gates = (gate_among([part], test.whole, self._syntax, work) for part in others)
        return next((gate for gate in gates if gate and is_about(gate, self._flags | self._libraries)), None)

    def _others(self, test: FlagTest) -> list[tuple[ast.expr, bool]]:
        return [(part, outcome) for part, outcome in test.others if self._flags.isdisjoint(names_in(part))]

    def _overruling(self, test: FlagTest, gate: str, inner: Parts | None = None) -> Effect:
        """`inner` is the option's test, where that is no part of the flag's. It is empty where it has been passed."""
        effect = Effect(EffectKind.OVERRULES, test.whole.lineno, gate)
        leading, flag = leading_statement(test.whole, self._syntax), test.missing[0]
        if leading is None or not test.decided or getattr(flag, "args", None) or ":=" in ast.unparse(flag):
            return effect
        statement, passed = leading
        earlier = [(part, outcome) for part, outcome in self._others(test) if start_of(part) < start_of(flag)]
        # A part that can't be repeated may be what makes the next ones safe.
        kept = list(takewhile(lambda each: is_pure(each[0]), sorted(earlier, key=lambda each: start_of(each[0]))))
        is_tested = inner == () or (inner is None and gate_among(kept, statement, self._syntax) == gate)
        later = [] if is_tested else early_test(gate, inner or self._others(test), statement, self._syntax)
        if later is None:
            return effect
        return effect._replace(warn_at=(statement.lineno, spelled([*passed, *kept, test.missing, *later])))

    def _overruled_nearby(
        self, statement: ast.If, test: FlagTest, attempt: Suite, is_lost: bool, has_other_way: bool
    ) -> Effect | None:
        """By an option whose test stands just around or within that of the flag."""
        found = gates_around(statement, self._syntax, () if has_other_way else attempt)
        around, gating = next(((gate, gating) for gate, gating in found if gate not in self._flags), (None, None))
        is_alone = around is not None and self._is_all_behind(statement, gating, attempt)
        if around and is_switch(around) and is_about(around, self._flags | self._libraries | self._related):
            return self._overruling(test, around, ())._replace(partly=not is_alone)
        if not is_lost:
            return None
        # What follows the gate's own statement runs with the option off as well.
        is_same_as_off = not (has_other_way and self._syntax.siblings(statement)[1])
        if around and is_same_as_off and is_alone:
            return self._overruling(test, around, ())
        within = gate_within(attempt, self._syntax)
        return self._overruling(test, *within) if within else None

    def _is_all_behind(self, statement: ast.stmt, gating: ast.If | None, attempt: Suite) -> bool:
        """Whether a gate, or else the function, does nothing but what this statement skips."""
        if gating is None and self._syntax.scope_of(statement) is self._syntax.tree:
            return False
        before, after = beside(statement, gating, self._syntax)
        skipped = set(attempt)
        before = [each for each in before if self._flags.isdisjoint(bound_in([each]))]
        return not works_anyway(before, attempt) and not does_something([each for each in after if each not in skipped])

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
        parts = (part for outcome in (True, False) for part in conjuncts(test, outcome))
        found = {gate_among([part], test, self._syntax) for part in parts}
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


def _gives_a_name(suite: Suite) -> bool:
    """As `return "flash"` and `backends.append("flash")` do."""
    if len(suite) != 1 or speaks(suite[0]):
        return False
    call = call_of(suite[0])
    name = string_of(call.args[0] if call and call.args else getattr(suite[0], "value", None))
    return name is not None and " " not in name


def _gives_result(suite: Suite) -> bool:
    return any(isinstance(each, ast.Return) and each.value is not None for each in flattened(suite))


def _has_other_value(test: FlagTest, user: ast.AST) -> bool:
    """As in `new() if flag else old()`, and in `new or old`."""
    if isinstance(user, ast.IfExp) and user.test is test.whole:
        return stand_in(user.body if test.leaning else user.orelse) in (StandIn.REAL, StandIn.DUMMY)
    return not test.decided and not test.leaning
