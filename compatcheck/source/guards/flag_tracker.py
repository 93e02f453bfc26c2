"""Follows a guard's flags and placeholders through one file."""

import ast
from collections.abc import Iterable

from compatcheck.model.guards import Effect, EffectKind, Flag, FlagUses, Loss, LossLevel, Risk, StandIn
from compatcheck.source.guards.bindings_on_failure import can_both_run
from compatcheck.source.guards.branches import Branches, FlagTest, test_around
from compatcheck.source.guards.crashes import fails, is_handed_an_object
from compatcheck.source.guards.values import TRUTH, only_answers, returned_at_once
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, last_name, quoted, reads
from compatcheck.syntax.suites import assignments

_MOST_FLAGS = 60  # flags made from flags, for one guard in one file
_TESTERS = (ast.If, ast.IfExp, ast.While, ast.Assert, ast.comprehension)

JudgedTests = dict[frozenset[str], dict[FlagTest, Effect]]  # by the names of all flags


def _likeness(effect: Effect) -> tuple[object, ...]:
    """Of effects that are alike, the first stands for all. A fix or a caller needs its very line, though."""
    return effect.kind, effect.gate, effect.work.level, effect.warn_at, effect.selects, effect.is_whole and effect.line


class FlagTracker:
    """Give it the names and values that a guard leaves, then ask for their `flag_uses`."""

    def __init__(
        self, syntax: BoundTree, libraries: Iterable[str], guard: ast.AST | None = None, related: Iterable[str] = ()
    ) -> None:
        """`related` names may be placeholders of the same guard, where that is in another file."""
        self._syntax = syntax
        self._guard = guard
        self._flags: set[str] = set()
        self._libraries = set(libraries)
        self._branches = Branches(syntax, self._flags, self._libraries, set(related))
        self._homes: list[tuple[Flag, ast.AST]] = []
        self._tests: list[FlagTest] = []
        self._risks: list[Risk] = []
        self._effects: list[Effect] = []

    def bind(self, flag: Flag, home: ast.AST) -> None:
        is_new = all((known.name, scope) != (flag.name, home) for known, scope in self._homes)
        if is_new and len(self._homes) < _MOST_FLAGS:
            self._homes.append((flag, home))
            self._flags.add(flag.name)

    def bind_result(self, node: ast.AST, value: StandIn) -> None:
        """Make a helper, like `is_available()`, of the function that holds `node`."""
        function = self._syntax.scope_of(node)
        if isinstance(function, FUNCTIONS):
            home = self._syntax.scope_of(function)
            name = f"self.{function.name}" if isinstance(home, ast.ClassDef) else function.name
            is_property = any(last_name(decorator).endswith("property") for decorator in function.decorator_list)
            self.bind(Flag(name, value, called=not is_property), home)

    def follow(self, use: ast.expr, value: StandIn, *, is_api: bool = False) -> None:
        """Note what is made of an expression that has this value."""
        test = test_around(use, value, self._syntax)
        if test is None:
            return
        user = self._syntax.parent(test.whole)
        if test.whole is not use or isinstance(user, _TESTERS):
            self._tests.append(test)
        if not test.decided:
            return
        outcome = value if test.whole is use else StandIn.TRUE if test.leaning else StandIn.FALSE
        if isinstance(user, ast.Return) and self._is_unconditional(user):
            self.bind_result(user, outcome)
        elif isinstance(user, ast.If) and test.leaning and self._is_unconditional(user):
            self._bind_early_exit(user)
        for target, _ in assignments(user):
            if name := dotted_name(target):
                self.bind(Flag(name, outcome, is_api=is_api and test.whole is use), self._syntax.home_of(name, target))
        if isinstance(user, ast.NamedExpr):
            self.follow(user, outcome)

    def flag_uses(self, judged: JudgedTests | None = None) -> FlagUses:
        """Trackers that differ only in the values that they bind may share `judged`."""
        for flag, home in self._homes:  # which grows on the way
            for node in self._syntax.occurrences(flag.name, home):
                if isinstance(node, ast.expr) and reads(node) and self._comes_after_guard(node):
                    self._follow_name(node, flag)
        known = {} if judged is None else judged.setdefault(frozenset(self._flags), {})
        for test in self._tests:
            known[test] = known.get(test) or self._branches.effect_of(test)
            self._effects.append(known[test])
        firsts = {_likeness(effect): effect for effect in sorted(self._effects, key=lambda effect: -effect.line)}
        exports = (flag for flag, home in self._homes if home is self._syntax.tree and "." not in flag.name)
        effects = (e._replace(gate_at=self._syntax.nearest(e.gate, e.line)) if e.gate else e for e in firsts.values())
        lines = (self._guard.lineno, self._guard.end_lineno or 0) if isinstance(self._guard, ast.stmt) else None
        in_order = tuple(sorted(effects, key=lambda effect: effect.line))
        return FlagUses(in_order, tuple(exports), tuple(self._risks), tuple(sorted(self._flags)), lines)

    def _follow_name(self, use: ast.expr, flag: Flag) -> None:
        if fails(use, flag, self._syntax):
            if not is_handed_an_object(use, self._flags, self._libraries, self._syntax):
                self._risks.append(Risk((use.lineno, use.col_offset), flag))
        elif not flag.called:
            self.follow(use, flag.value)
        elif isinstance(call := self._syntax.parent(use), ast.Call) and call.func is use:
            self._follow_call(call, flag)

    def _follow_call(self, call: ast.Call, flag: Flag) -> None:
        if flag.value is StandIn.RAISES:
            self._effects.append(Effect(EffectKind.LOUD, call.lineno, self._branches.gate_around(call)))
        elif flag.is_api and isinstance(self._syntax.parent(call), ast.Expr):
            gate, work = self._branches.gate_around(call), Loss(LossLevel.WORK, f"{quoted(call)} does nothing")
            is_asked = gate is not None and self._branches.asks_for(call, gate)
            kind = EffectKind.OVERRULES if is_asked else EffectKind.SKIPS
            self._effects.append(Effect(kind, call.lineno, gate if is_asked else None, work))
        else:
            self.follow(call, flag.value)

    def _bind_early_exit(self, statement: ast.If) -> None:
        if isinstance(statement.body[-1], ast.Raise):
            self.bind_result(statement, StandIn.RAISES)
        elif (value := returned_at_once(statement.body)) in TRUTH and only_answers(
            self._syntax.scope_of(statement), self._flags
        ):
            self.bind_result(statement, value)

    def _is_unconditional(self, statement: ast.stmt) -> bool:
        return self._syntax.parent(statement) is self._syntax.scope_of(statement)

    def _comes_after_guard(self, use: ast.expr) -> bool:
        """False within the guard, before it in the same scope, and in a branch that excludes it."""
        if not isinstance(self._guard, ast.stmt):
            return True
        if use.lineno < self._guard.lineno:
            return self._syntax.scope_of(use) is not self._syntax.scope_of(self._guard)
        return use.lineno > (self._guard.end_lineno or 0) and can_both_run(use, self._guard, self._syntax)
