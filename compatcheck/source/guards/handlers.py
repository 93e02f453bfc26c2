"""What one file shows of a `try` or `suppress` whose attempt fails."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from compatcheck.model.guards import AS_IF_OFF, Flag, FlagUses, GuardId, HandlerSummary, Loss, LossLevel, StandIn
from compatcheck.source.guards.bindings_on_failure import BindingsOnFailure, bound_in, flag_of_source
from compatcheck.source.guards.flag_tracker import FlagTracker
from compatcheck.source.guards.gates import gate_within, gates_around, is_about, switched_off
from compatcheck.source.guards.losses import (
    LossEstimator,
    does_something,
    heaviest,
    is_question,
    optional_imports,
    tests_type,
)
from compatcheck.source.guards.messages import is_loud, speaks
from compatcheck.source.guards.statement import Statement
from compatcheck.source.guards.values import TRUTH, only_answers, returned_at_once, stand_in
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import IMPORTS, dotted_name, line_of, named_parameters, names_in
from compatcheck.syntax.suites import Suite, assignments, flattened, leaves


@dataclass
class HandlerReader:
    statement: Statement
    clause: ast.ExceptHandler | None  # None for `suppress`
    libraries: Sequence[str]
    others: Mapping[ast.AST, GuardId]  # the file's guards that hold an import
    syntax: BoundTree

    def summary(self) -> HandlerSummary:
        gate, gating = next(gates_around(self.statement, self.syntax), (None, None))
        summary = HandlerSummary(gate=gate, only_when_asked=gate is not None, loud=self._is_loud())
        if retry := self._next_attempt():
            return summary._replace(replaced=True, next_attempt=retry)
        if any(isinstance(statement, ast.Raise) for statement in self._handler):
            return summary
        # What would run with the option off as well is no equivalent of what it asks for.
        is_option_lost = gating is self.syntax.parent(self.statement) and self._is_all_behind(gating)
        if self._handler_has_a_way() or (self._has_a_way_outside() and not is_option_lost):
            flags = [binding for binding in self._names.missing if not binding.is_api]  # may still overrule an option
            return summary._replace(replaced=True, flag_uses=self._flag_uses(flags))
        return self._with_loss(summary._replace(flag_uses=self._flag_uses(self._names.missing)), gating)

    def _with_loss(self, summary: HandlerSummary, gating: ast.If | None) -> HandlerSummary:
        scope = self.syntax.scope_at(self.statement)
        work, overwritten = self._work(), switched_off(self._handler, scope)
        is_probe = self._answers_question() or (not work.level and self._tests_types(self._skipped))
        if overwritten or (self._is_all_behind(gating) and not is_probe):
            lost = work if work.level > LossLevel.VALUE else Loss(LossLevel.WORK, work.words or AS_IF_OFF)
            return summary._replace(gate=overwritten or summary.gate, asked=True, work=lost)
        if summary.gate is None:
            inner = gate_within(self._skipped, scope) if work.level > LossLevel.COSMETIC else None
            return summary._replace(gate=inner, asked=inner is not None, work=work)
        # The gate switches on more than this guard, so a small loss counts only if their names are alike.
        is_related = is_about(summary.gate, [*self.libraries, *self._names.wanted])
        return summary._replace(asked=work.level > (LossLevel.NOTHING if is_related else LossLevel.PATCH), work=work)

    def _tests_types(self, suite: Suite) -> bool:
        return any(tests_type(statement, set(self._names.wanted)) for statement in suite)

    def _is_all_behind(self, gating: ast.If | None) -> bool:
        """Whether the guard is all that its gate switches on."""
        before, after = self.syntax.siblings(self.statement)
        if gating is self.syntax.parent(self.statement):
            is_first = not does_something(before)
        else:
            is_first = gating in before and not does_something(before[before.index(gating) + 1 :])
        return is_first and (leaves(self._handler) or not does_something(after))

    @cached_property
    def _handler(self) -> Suite:
        return self.clause.body if self.clause else ()

    @cached_property
    def _skipped(self) -> Suite:
        """The attempt from its first optional import on, and its `else`."""
        body = self.statement.body
        first = next((i for i, inner in enumerate(body) if any(map(optional_imports, flattened([inner])))), 0)
        return [*body[first:], *getattr(self.statement, "orelse", ())]

    @cached_property
    def _names(self) -> BindingsOnFailure:
        return BindingsOnFailure(self.statement, self._skipped, self._handler, self.syntax)

    @cached_property
    def _rebound(self) -> dict[str, list[ast.AST]]:
        """The names that get a real value later on. That makes up for no work which the attempt does itself."""
        if self._own_work.level > LossLevel.VALUE:
            return {}
        return {name: stores for name, *_ in self._names.missing if (stores := list(self._names.later(name)))}

    @cached_property
    def _fall_through(self) -> Suite:
        """The code that only a failure reaches, since a success leaves."""
        return self.syntax.following(self.statement) if leaves(self._skipped) and not leaves(self._handler) else ()

    def _is_loud(self) -> bool:
        if any(binding.value is StandIn.RAISES for binding in self._names.given.values()):
            return True
        error = self.clause.name if self.clause else None
        return is_loud(self._handler, error) or any(map(speaks, self._fall_through[:2]))

    def _next_attempt(self) -> GuardId | None:
        candidates: list[ast.AST] = [*flattened(self._handler), *self._fall_through[:1]]
        if not leaves(self._handler):
            stores = (store for stores in self._rebound.values() for store in stores if self._is_local(store))
            candidates += (parent for store in stores for _, parent in self.syntax.local_lineage(store))
        later = (node for node in candidates if node in self.others and line_of(node) > self.statement.lineno)
        return next((self.others[node] for node in later), None)

    def _is_local(self, node: ast.AST) -> bool:
        return self.syntax.scope_of(node) is self.syntax.scope_of(self.statement)

    def _handler_has_a_way(self) -> bool:
        for_api = [binding.value is StandIn.REAL for binding in self._names.given.values() if binding.is_api]
        if for_api:
            return sum(for_api) * 2 > len(for_api) or (sum(for_api) * 2 == len(for_api) and not self._names.has_flag)
        acts = [statement for statement in self._handler if not self._only_records(statement)]
        return does_something(acts, self._unchanged_values())

    def _only_records(self, statement: ast.stmt) -> bool:
        """Whether a statement of the handler only keeps a stub, a message, the error or a version beside a flag."""
        if isinstance(statement, ast.Return) and self.clause and self.clause.name in names_in(statement):
            return True
        names = [dotted_name(target) for target, _ in assignments(statement)]
        if not names or not all(name in self._names.given for name in names):
            return False
        if all(self._names.given[name].value is not StandIn.REAL for name in names):
            return True
        return self._names.has_flag or (self._names.wanted.keys().isdisjoint(names) and self._is_loud())

    def _unchanged_values(self) -> list[str]:
        """The names whose return is no work of a fallback: parameters, and stubs."""
        scope = self.syntax.scope_of(self.statement)
        earlier = bound_in(self.syntax.siblings(self.statement)[0]) if scope is not self.syntax.tree else {}
        stubs = [
            name for name, source in earlier.items() if flag_of_source(name, source, None).value is not StandIn.REAL
        ]
        return [*named_parameters(scope), *stubs]

    def _has_a_way_outside(self) -> bool:
        if self._fall_through and does_something(self._fall_through, self._unchanged_values()):
            return True
        if leaves(self._handler):
            return False
        real = {name for name, binding in self._names.kept.items() if binding.value is StandIn.REAL}
        real |= {name for name, stores in self._rebound.items() if any(map(self._is_local, stores))}
        return bool(real) and self._own_work.level <= LossLevel.VALUE

    @cached_property
    def _estimator(self) -> LossEstimator:
        return LossEstimator(self.libraries)

    @cached_property
    def _own_work(self) -> Loss:
        """What the attempt and its `else` do."""
        own = len(self._skipped) - len(getattr(self.statement, "orelse", ()))
        attempted = self._estimator.weigh(self._skipped[:own], for_library=not self.libraries)
        return heaviest([attempted, self._estimator.weigh(self._skipped[own:], for_library=True)])

    def _work(self) -> Loss:
        losses = [self._own_work]
        if leaves(self._handler) and not leaves(self._skipped):
            rest = self.syntax.following(self.statement)
            losses.append(self._estimator.weigh(rest, for_library=True))
            if losses[-1].level is LossLevel.VALUE and self._always_gives_result(rest):
                losses.append(Loss(LossLevel.WORK, losses[-1].words))  # a return past the work
        return Loss() if self._answers_question() else heaviest(losses)

    def _always_gives_result(self, rest: Suite) -> bool:
        """Otherwise its callers expect an empty answer now and then, and the fallback is one more."""
        if self._tests_types(rest) or not all(isinstance(inner, IMPORTS) for inner in self._skipped):
            return False
        function = self.syntax.scope_of(self.statement)
        others = (inner for inner in flattened(getattr(function, "body", ())) if inner not in self._handler)
        results = [inner.value for inner in others if isinstance(inner, ast.Return)]
        return all(
            stand_in(value) is StandIn.REAL and dotted_name(value) not in named_parameters(function)
            for value in results
        )

    def _answers_question(self) -> bool:
        """Whether the function tells its caller of the failure, as `False`."""
        last = [*self._handler, *self._fall_through[:1]][-1:]
        if not last or not isinstance(last[0], ast.Return) or last[0].value is None:
            return False
        is_boolean = isinstance(last[0].value, ast.Constant) and isinstance(last[0].value.value, bool)
        return is_boolean or is_question(self.syntax.scope_of(self.statement))

    def _flag_uses(self, bindings: Sequence[Flag]) -> FlagUses:
        tracker = FlagTracker(self.syntax, self.libraries, self.statement)
        returned = returned_at_once([*self._handler, *self._fall_through])
        if returned in TRUTH and only_answers(self.syntax.parent(self.statement), self._names.wanted):
            tracker.bind_result(self.statement, returned)
        for binding in bindings:
            home = self.syntax.home_of(binding.name, self.statement)
            if not (leaves(self._handler) and home is self.syntax.scope_of(self.statement)):
                is_sure = binding.name not in self._rebound and self._names.is_last_word(binding.name)
                tracker.bind(binding._replace(is_api=binding.is_api and is_sure), home)
        return tracker.flag_uses()
