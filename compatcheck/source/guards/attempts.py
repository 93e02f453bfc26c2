"""What one file shows of a `try` or `suppress` whose attempt fails."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from compatcheck.source.guards.branches import parameters_of
from compatcheck.source.guards.gates import gates_around, is_about, switched_off
from compatcheck.source.guards.leftovers import OtherBindings, binding_of, bound_in
from compatcheck.source.guards.model import AS_IF_OFF, Binding, Conduct, GuardId, Stake, StandIn, Trail, Work
from compatcheck.source.guards.syntax import (
    IMPORTS,
    Block,
    FileSyntax,
    assignments,
    bound_name,
    dotted,
    flattened,
    last_name,
    leaves,
    line_of,
)
from compatcheck.source.guards.traces import is_loud, speaks
from compatcheck.source.guards.trail import Tracker
from compatcheck.source.guards.values import TRUTH, only_answers, returned_at_once, stand_in
from compatcheck.source.guards.work import Scales, does_something, heaviest, is_question, optional_imports, tests_type


@dataclass
class Attempt:
    statement: ast.Try | ast.TryStar | ast.With | ast.AsyncWith
    clause: ast.ExceptHandler | None  # None for `suppress`
    libraries: Sequence[str]
    others: Mapping[ast.AST, GuardId]  # the file's guards that hold an import
    syntax: FileSyntax

    def conduct(self) -> Conduct:
        gate, gating = next(gates_around(self.statement, self.syntax), (None, None))
        conduct = Conduct(gate=gate, only_when_asked=gate is not None, loud=self._is_loud())
        if any(isinstance(statement, ast.Raise) for statement in self._handler):
            return conduct
        if retry := self._next_attempt():
            return conduct._replace(replaced=True, next_attempt=retry)
        # What would run with the option off as well is no equivalent of what it asks for.
        is_option_lost = gating is self.syntax.parent(self.statement) and self._is_all_behind(gating)
        if self._handler_has_a_way() or (self._has_a_way_outside() and not is_option_lost):
            return conduct._replace(replaced=True)
        work, overwritten = self._work(), switched_off(self._handler, self.syntax)
        is_all_it_asks = bool(overwritten) or (self._is_all_behind(gating) and not self._answers_question())
        is_all_it_asks &= bool(work.stake) or not any(tests_type(inner, set(self._wanted)) for inner in self._skipped)
        if is_all_it_asks and work.stake <= Stake.VALUE:
            work = Work(Stake.WORK, work.words or AS_IF_OFF)
        is_related = gate is not None and is_about(gate, [*self.libraries, *self._wanted])
        asked = is_all_it_asks or (gate is not None and work.stake > (Stake.NOTHING if is_related else Stake.PATCH))
        return conduct._replace(gate=overwritten or gate, asked=asked, work=work, trail=self._trail())

    def _is_all_behind(self, gating: ast.If | None) -> bool:
        """Whether the guard is all that its gate switches on."""
        before, after = self.syntax.siblings(self.statement)
        if gating is self.syntax.parent(self.statement):
            is_first = not does_something(before)
        else:
            is_first = gating in before and not does_something(before[before.index(gating) + 1 :])
        return is_first and (leaves(self._handler) or not does_something(after))

    @cached_property
    def _handler(self) -> Block:
        return self.clause.body if self.clause else ()

    @cached_property
    def _skipped(self) -> Block:
        """The attempt from its first optional import on, and its `else`."""
        body = self.statement.body
        first = next((i for i, inner in enumerate(body) if any(map(optional_imports, flattened([inner])))), 0)
        return [*body[first:], *getattr(self.statement, "orelse", ())]

    @cached_property
    def _wanted(self) -> dict[str, ast.AST]:
        certain = {bound_name(alias) for inner in self._skipped if isinstance(inner, IMPORTS) for alias in inner.names}
        certain -= {bound_name(alias) for inner in self._skipped for alias in optional_imports(inner)}
        return {name: source for name, source in bound_in(self._skipped).items() if name not in {"*", *certain}}

    @cached_property
    def _given(self) -> dict[str, Binding]:
        """What the handler binds."""
        attempted, given = bound_in(self.statement.body) | self._wanted, dict[str, Binding]()
        for name, source in bound_in(self._handler).items():
            copied = given.get(dotted(source))
            given[name] = copied._replace(name=name) if copied else binding_of(name, source, attempted.get(name))
        return given

    @cached_property
    def _kept(self) -> dict[str, Binding]:
        """What the attempt's other names hold."""
        names = (name for name in self._wanted if name not in self._given)
        return {name: held for name in names if (held := self._outside.before(name, self._wanted[name]))}

    @cached_property
    def _outside(self) -> OtherBindings:
        return OtherBindings(self.statement, self.syntax)

    @cached_property
    def _rebound(self) -> dict[str, list[ast.AST]]:
        """The names that get a real value later on. That makes up for no work which the attempt does itself."""
        if self._own_work.stake > Stake.VALUE:
            return {}
        missing = [b.name for b in (*self._given.values(), *self._kept.values()) if b.value is not StandIn.REAL]
        return {name: stores for name in missing if (stores := list(self._outside.after(name, self._wanted.get(name))))}

    @cached_property
    def _fall_through(self) -> Block:
        """The code that only a failure reaches, since a success leaves."""
        return self.syntax.following(self.statement) if leaves(self._skipped) and not leaves(self._handler) else ()

    def _is_loud(self) -> bool:
        if any(binding.value is StandIn.RAISES for binding in self._given.values()):
            return True
        return is_loud(self._handler, self.clause.name if self.clause else None) or any(
            map(speaks, self._fall_through[:2])
        )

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
        for_api = [binding.value is StandIn.REAL for binding in self._given.values() if binding.is_api]
        if for_api:
            return sum(for_api) * 2 > len(for_api) or (sum(for_api) * 2 == len(for_api) and not self._sets_flag())
        acts = [statement for statement in self._handler if not self._only_records(statement)]
        return does_something(acts, self._unchanged_values())

    def _sets_flag(self) -> bool:
        return any(binding.value is StandIn.FALSE and not binding.is_api for binding in self._given.values())

    def _only_records(self, statement: ast.stmt) -> bool:
        """Whether a statement of the handler keeps a stub, a message, the error or a version beside a flag."""
        names = [dotted(target) for target, _ in assignments(statement)]
        if not names or not all(name in self._given for name in names):
            return False
        if all(self._given[name].value is not StandIn.REAL for name in names):
            return True
        return self._sets_flag() or (self._wanted.keys().isdisjoint(names) and self._is_loud())

    def _unchanged_values(self) -> list[str]:
        """The names whose return is no work of a fallback: parameters, and stubs."""
        scope = self.syntax.scope_of(self.statement)
        earlier = bound_in(self.syntax.siblings(self.statement)[0]) if scope is not self.syntax.tree else {}
        stubs = [name for name, source in earlier.items() if binding_of(name, source, None).value is not StandIn.REAL]
        return [*parameters_of(scope), *stubs]

    def _has_a_way_outside(self) -> bool:
        if self._fall_through and does_something(self._fall_through, self._unchanged_values()):
            return True
        if leaves(self._handler):
            return False
        real = {name for name, binding in self._kept.items() if binding.value is StandIn.REAL}
        real |= {name for name, stores in self._rebound.items() if any(map(self._is_local, stores))}
        return bool(real) and self._own_work.stake <= Stake.VALUE

    @cached_property
    def _scales(self) -> Scales:
        return Scales(self.libraries)

    @cached_property
    def _own_work(self) -> Work:
        """What the attempt and its `else` do."""
        own = len(self._skipped) - len(getattr(self.statement, "orelse", ()))
        attempted = self._scales.weigh(self._skipped[:own], for_library=not self.libraries)
        return heaviest([attempted, self._scales.weigh(self._skipped[own:], for_library=True)])

    def _work(self) -> Work:
        losses = [self._own_work]
        if leaves(self._handler) and not leaves(self._skipped):
            rest = self.syntax.following(self.statement)
            losses.append(self._scales.weigh(rest, for_library=True))
            if losses[-1].stake is Stake.VALUE and self._always_gives_result(rest):
                losses.append(Work(Stake.WORK, losses[-1].words))  # a return past the work
        return Work() if self._answers_question() else heaviest(losses)

    def _always_gives_result(self, rest: Block) -> bool:
        """Otherwise its callers expect an empty answer now and then, and the fallback is one more."""
        if any(tests_type(inner, set(self._wanted)) for inner in rest) or not all(
            isinstance(inner, IMPORTS) for inner in self._skipped
        ):
            return False
        function = self.syntax.scope_of(self.statement)
        others = (inner for inner in flattened(getattr(function, "body", ())) if inner not in self._handler)
        results = [inner.value for inner in others if isinstance(inner, ast.Return)]
        return all(
            stand_in(value) is StandIn.REAL and dotted(value) not in parameters_of(function) for value in results
        )

    def _answers_question(self) -> bool:
        """Whether the function tells its caller of the failure, as `False`."""
        last = [*self._handler, *self._fall_through[:1]][-1:]
        if not last or not isinstance(last[0], ast.Return) or last[0].value is None:
            return False
        is_boolean = isinstance(last[0].value, ast.Constant) and isinstance(last[0].value.value, bool)
        return is_boolean or is_question(self.syntax.scope_of(self.statement))

    def _trail(self) -> Trail:
        tracker = Tracker(self.syntax, self.libraries, self.statement)
        returned = returned_at_once([*self._handler, *self._fall_through])
        if returned in TRUTH and only_answers(self.syntax.parent(self.statement), self._wanted):
            tracker.bind_result(self.statement, returned)
        for binding in (*self._given.values(), *self._kept.values()):
            home = self.syntax.home_of(binding.name, self.statement)
            is_gone = leaves(self._handler) and home is self.syntax.scope_of(self.statement)
            if binding.value is not StandIn.REAL and not is_gone:
                is_sure = (
                    not (binding.name in self._rebound or self._outside.exist_later(binding.name))
                    and not self._is_for_type_checkers()
                )
                tracker.bind(binding._replace(is_api=binding.is_api and is_sure), home)
        return tracker.trail()

    def _is_for_type_checkers(self) -> bool:
        return any(
            isinstance(parent, ast.If) and last_name(parent.test) == "TYPE_CHECKING" and child in parent.body
            for child, parent in self.syntax.lineage(self.statement)
        )
