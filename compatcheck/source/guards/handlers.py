"""What one file shows of a `try` or `suppress` whose attempt fails."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from compatcheck.model.guards import (
    AS_IF_OFF,
    Flag,
    FlagUses,
    GuardId,
    HandlerSummary,
    Loss,
    LossLevel,
    Reply,
    StandIn,
)
from compatcheck.source.guards.bindings_on_failure import BindingsOnFailure, bound_in, flag_of_source
from compatcheck.source.guards.fix_conditions import early_test, spelled
from compatcheck.source.guards.flag_tracker import FlagTracker
from compatcheck.source.guards.gates import Parts, beside, gate_within, gates_around, is_about, switched_off
from compatcheck.source.guards.losses import does_something, optional_imports, works_anyway
from compatcheck.source.guards.lost_work import LostWork
from compatcheck.source.guards.messages import is_loud, speaks
from compatcheck.source.guards.statement import Statement
from compatcheck.source.guards.values import TRUTH, conjuncts, only_answers, returned_at_once
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import dotted_name, line_of, named_parameters, names_in
from compatcheck.syntax.suites import Suite, assignments, flattened, leaves

# What these export is there for type checkers, and does nothing at run time either.
_TYPING_LIBRARIES = ("typing_extensions", "mypy_extensions")


@dataclass
class HandlerReader:
    statement: Statement
    handler: Suite  # empty for `suppress`
    error: str | None  # the handler's name for the exception
    libraries: Sequence[str]
    others: Mapping[ast.AST, GuardId]  # the file's guards that hold an import
    syntax: BoundTree

    def summary(self) -> HandlerSummary:
        gate, gating = next(gates_around(self.statement, self.syntax, self._lost.code), (None, None))
        summary = HandlerSummary(gate=gate, only_when_asked=gate is not None, loud=self._is_loud())
        if retry := self._next_attempt():
            return summary._replace(replaced=True, next_attempt=retry)
        if any(isinstance(statement, ast.Raise) for statement in self.handler):
            return summary._replace(raises=True)
        # What would run with the option off as well is no equivalent of what it asks for.
        is_option_lost = gating is self.syntax.parent(self.statement) and self._is_all_behind(gating)
        if self._handler_has_a_way() or (self._has_a_way_outside() and not is_option_lost):
            flags = [binding for binding in self._names.missing if not binding.is_api]  # may still overrule an option
            return summary._replace(replaced=True, flag_uses=self._flag_uses(flags))
        return self._with_loss(summary._replace(flag_uses=self._flag_uses(self._names.missing)), gating)

    def _with_loss(self, summary: HandlerSummary, gating: ast.If | None) -> HandlerSummary:
        work, is_function = self._lost.loss, self.syntax.scope_of(self.statement) is not self.syntax.tree
        summary = summary._replace(
            work=work,
            reply=self._lost.reply,
            helpers=self._lost.helpers(),
            stand_in=next((each.name for each in self._names.missing if each.value is StandIn.PASSES), ""),
            is_trial=self._lost.computes_answer,
            ends_early=leaves(self.handler),
            is_whole=is_function and not self._lost.is_harmless and self._is_all_behind(None),
        )
        lost = work if work.level > LossLevel.VALUE else Loss(LossLevel.WORK, work.words or AS_IF_OFF)
        if overwritten := switched_off(self.handler, self.statement, self.syntax):
            return self._asked_within(summary._replace(work=lost, reply=Reply.NONE), *overwritten)
        if summary.gate is None:
            inner = gate_within(self._skipped, self.syntax) if work.level > LossLevel.COSMETIC else None
            return self._asked_within(summary, *inner) if inner else summary
        if self._is_all_behind(gating) and not self._lost.is_harmless:
            return summary._replace(asked=True, work=lost)
        # The gate switches on more than this guard, so the loss is the option's only if their names are alike.
        is_related = is_about(summary.gate, [*self.libraries, *self._names.wanted])
        return summary._replace(asked=is_related and work.level > LossLevel.NOTHING, partly=True)

    def _asked_within(self, summary: HandlerSummary, gate: str, parts: Parts) -> HandlerSummary:
        """For an option that the guard itself tests or overwrites."""
        if gate == summary.gate:
            return summary._replace(asked=True)
        if self._is_under(parts):
            return summary._replace(gate=gate, asked=True, only_when_asked=True)
        test = early_test(gate, parts, self.statement, self.syntax)
        return summary._replace(
            gate=gate, asked=True, only_when_asked=False, gate_test=(test and spelled(test)) or None
        )

    def _is_under(self, parts: Parts) -> bool:
        """Whether the `if` around the guard has made this very test."""
        outer = self.syntax.parent(self.statement)
        if not isinstance(outer, ast.If) or self.statement not in outer.body:
            return False
        passed = {(ast.unparse(part), outcome) for part, outcome in conjuncts(outer.test, True)}
        return all((ast.unparse(part), outcome) in passed for part, outcome in parts)

    def _is_all_behind(self, gating: ast.If | None) -> bool:
        """Whether the guard is all that its gate switches on. With no gate: all that its function does."""
        before, after = beside(self.statement, gating, self.syntax)
        if gating is None and all(isinstance(statement, ast.Return) for statement in after):
            after = [statement for statement in after if does_something([statement], self._unchanged_values())]
        return not works_anyway(before, self._lost.code) and (leaves(self.handler) or not does_something(after))

    @cached_property
    def _lost(self) -> LostWork:
        return LostWork(self.statement, self._skipped, self.handler, self._fall_through, self.libraries, self.syntax)

    @cached_property
    def _skipped(self) -> Suite:
        """The attempt from its first optional import on, and its `else`."""
        body = self.statement.body
        first = next((i for i, inner in enumerate(body) if any(map(optional_imports, flattened([inner])))), 0)
        return [*body[first:], *getattr(self.statement, "orelse", ())]

    @cached_property
    def _names(self) -> BindingsOnFailure:
        return BindingsOnFailure(self.statement, self._skipped, self.handler, self.syntax)

    @cached_property
    def _rebound(self) -> dict[str, list[ast.AST]]:
        """The names that get a real value later on. That makes up for no work which the attempt does itself."""
        if self._lost.attempted.level > LossLevel.VALUE:
            return {}
        return {name: stores for name, *_ in self._names.missing if (stores := list(self._names.later(name)))}

    @cached_property
    def _fall_through(self) -> Suite:
        """The code that only a failure reaches, since a success leaves."""
        return self.syntax.following(self.statement) if leaves(self._skipped) and not leaves(self.handler) else ()

    def _is_loud(self) -> bool:
        if any(binding.value is StandIn.RAISES for binding in self._names.given.values()):
            return True
        return is_loud(self.handler, self.error) or any(map(speaks, self._fall_through[:2]))

    def _next_attempt(self) -> GuardId | None:
        candidates: list[ast.AST] = [*flattened(self.handler), *self._fall_through[:1]]
        if not leaves(self.handler):
            stores = (store for stores in self._rebound.values() for store in stores if self._is_local(store))
            candidates += (parent for store in stores for _, parent in self.syntax.local_lineage(store))
        later = (node for node in candidates if node in self.others and line_of(node) > self.statement.lineno)
        return next((self.others[node] for node in later), None)

    def _is_local(self, node: ast.AST) -> bool:
        return self.syntax.scope_of(node) is self.syntax.scope_of(self.statement)

    def _handler_has_a_way(self) -> bool:
        is_for_typing = bool(self.libraries) and all(name in _TYPING_LIBRARIES for name in self.libraries)
        works = (StandIn.REAL, StandIn.PASSES) if is_for_typing else (StandIn.REAL,)
        for_api = [binding.value in works for binding in self._names.given.values() if binding.is_api]
        if for_api:
            return sum(for_api) * 2 > len(for_api) or (sum(for_api) * 2 == len(for_api) and not self._names.has_flag)
        acts = [statement for statement in self.handler if not self._only_records(statement)]
        return does_something(acts, self._unchanged_values())

    def _only_records(self, statement: ast.stmt) -> bool:
        """Whether a statement of the handler only keeps a stub, a message, the error or a version beside a flag."""
        if isinstance(statement, ast.Return) and self.error in names_in(statement):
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
        if leaves(self.handler):
            return False
        real = {name for name, binding in self._names.kept.items() if binding.value is StandIn.REAL}
        real |= {name for name, stores in self._rebound.items() if any(map(self._is_local, stores))}
        return bool(real) and self._lost.attempted.level <= LossLevel.VALUE

    def _flag_uses(self, bindings: Sequence[Flag]) -> FlagUses:
        tracker = FlagTracker(self.syntax, self.libraries, self.statement)
        returned = returned_at_once([*self.handler, *self._fall_through])
        if returned in TRUTH and only_answers(self.syntax.parent(self.statement), self._names.wanted):
            tracker.bind_result(self.statement, returned)
        for binding in bindings:
            home = self.syntax.home_of(binding.name, self.statement)
            if not (leaves(self.handler) and home is self.syntax.scope_of(self.statement)):
                is_sure = binding.name not in self._rebound and self._names.is_last_word(binding.name)
                tracker.bind(binding._replace(is_api=binding.is_api and is_sure), home)
        return tracker.flag_uses()
