"""The state of an evaluation: frames, modules, budgets, and what is uncertain."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, TypeVar, cast

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.host import Host
from compatcheck.evaluate.domain.journal import Journal, Table, merged, put, refill
from compatcheck.evaluate.domain.limits import LimitError, ScanLimitError
from compatcheck.evaluate.domain.objects import (
    Cause,
    Class,
    Function,
    Instance,
    Module,
    Namespace,
    RaisedError,
    SourceLine,
)
from compatcheck.evaluate.domain.patches import WHOLE, Patches
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Binaries,
    Deferred,
    Either,
    Marker,
    Mutable,
    Skipped,
    Text,
    Unknown,
    Value,
    either,
    other_keys,
    widened,
)
from compatcheck.evaluate.outline.source import Source
from compatcheck.support.errors import is_debugging
from compatcheck.support.resources import room_for_trees

if TYPE_CHECKING:
    from compatcheck.evaluate.interpreter.effects import Effects

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Frame:
    """A running module, class body, function or comprehension. It lives on as the scope of its functions."""

    __slots__ = (
        *("caller", "cls", "function", "globals", "handling", "is_lazy", "line", "machine", "module", "names"),
        *("outer", "parent", "receiver", "resumes", "source", "yields"),
    )

    def __init__(self, machine: Machine, module: Module, source: Source, names: Table, globals_: Table) -> None:
        self.machine, self.module, self.source, self.names, self.globals = machine, module, source, names, globals_
        self.parent: Frame | None = None  # the enclosing scope
        self.caller: Frame | None = None
        self.function: Function | None = None
        self.cls: Class | None = None  # the class whose body this is
        self.receiver: Value = MISSING  # the first argument
        self.outer: dict[str, Table] | None = None  # where `global` and `nonlocal` names live
        self.yields: list[Value] | None = None
        self.handling: RaisedError | None = None
        self.is_lazy = False  # whether calls are put off
        self.resumes = False  # whether each statement has a budget of its own, and a gap costs only that statement
        self.line = 0

    def peek(self, name: str) -> Value:
        """A variable's value, or `MISSING`. Built-in names aren't searched."""
        value = self.names.get(name, MISSING)
        scope = self.parent
        while value is MISSING and scope is not None:
            if scope.cls is None:
                value = scope.names.get(name, MISSING)
            scope = scope.parent
        return self.globals.get(name, MISSING) if value is MISSING else value

    def inner(self, names: Table) -> Frame:
        frame = Frame(self.machine, self.module, self.source, names, self.globals)
        frame.parent, frame.line = self, self.line
        return frame


class Trial(NamedTuple, Generic[T]):
    result: T | None  # None after an error
    error: RaisedError | None
    changes: Journal


class Machine:
    def __init__(self, host: Host, models: dict[str, Value]) -> None:
        self.host, self.models = host, models
        self.modules: dict[str, Module] = {}
        self.providers: dict[Module, None] = {}  # those that may make modules importable that have no file
        self.aliases = Namespace("", None)  # what code has put in `sys.modules`
        self.running = self.outside = Module("__main__")  # the module whose import is under way
        self.patches, self.stack = Patches(), list[Module]()  # the stack holds the modules that are running
        self._bits = itertools.count()
        self.give_bit(self.outside)
        self.outside.copies_names = True  # a `__getattr__` does so on its behalf
        self.crashed = 0  # the mask of the modules in whose evaluation we met a bug of our own
        self._unfrozen: list[Deferred] | None = None  # what the outermost late work has computed so far
        if not host.is_eager:
            self.patches.freeze("", self.aliases)
        self.frame = Frame(self, self.outside, Source("", ""), self.outside.names, self.outside.names)
        self.journal: Journal | None = None
        self.steps = limits.STEPS
        self.files_read = self.depth = 0
        self.is_skimming = False  # a call is followed for its effects alone, so the calls in it may be put off
        self.is_forcing = False  # work that was put off is being done
        self.catching = 0  # the number of enclosing `try` bodies
        self.may_raise = 0  # counts all that may have raised
        self.misses = 0  # counts only look-ups that may have failed, and paths that raise
        self.asking: set[tuple[int, str]] = set()  # the `__getattr__` calls under way
        self.alternatives = 0  # the number of enclosing runs that may not happen
        self.warnings: dict[
            str, tuple[Value, Value]
        ] = {}  # the message and category, by the name that was being served
        self.effects: dict[object, Effects] = {}
        self.rules_out: Callable[[Unknown, str], bool] | None = None  # whether these unknown keys lack a name

    def loaded(self, name: str) -> Module | None:
        """The module of this name, if it has been loaded. The running code then depends on it."""
        self.host.note_use(name)
        return self.modules.get(name)

    def unknown(self, reason: str) -> Unknown:
        self.may_raise += 1
        return Unknown(reason, self.frame.source.path, self.frame.line)

    def gap(self, error: Exception) -> Unknown:
        """The value of work that this error has cut short."""
        if isinstance(error, limits.LIMITS):
            self.running.scans_files |= isinstance(error, ScanLimitError)
            return self.unknown(f"it comes from code that {error if isinstance(error, LimitError) else 'is too deep'}")
        if is_debugging():
            raise error
        logger.debug("internal error at %s:%d: %r", self.frame.source.path, self.frame.line, error)
        self.crashed |= self.give_bit(self.running)
        return self.unknown("internal error")

    def spread(self, *values: Value) -> Unknown:
        """The result of an operation on something unknown, which may also have raised."""
        self.may_raise += 1
        self.steps -= 2
        cause = widened(values)
        return cause if cause.path else self.unknown(cause.reason)

    def error(self, kind: type[BaseException], message: Value = "", cause: Cause = Cause.OPERATION) -> RaisedError:
        place = SourceLine(self.frame.source, self.frame.line)
        return RaisedError(Instance(kind, {"args": (message,)}), cause, (place,))

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise LimitError("takes too many steps to evaluate")

    def new(self, collection: T) -> T:
        if self.journal is not None:
            self.journal.fresh[id(collection)] = collection
        return collection

    def store(self, table: Table, key: Value, value: Value) -> None:
        """The one way to write a name, an attribute or a key. `MISSING` deletes."""
        journal = self.journal
        if journal is not None and id(table) not in journal.fresh:
            if (id(table), key) not in journal.entries:
                journal.entries[id(table), key] = (table, table.get(key, MISSING))
            elif self.catching and key is not MORE and len(journal.passed) < 50:
                journal.passed.append((table, key, table.get(key, MISSING)))
        if id(table) in self.patches.labels:
            self._note_patch(table, key)
        put(table, key, value)

    def _note_patch(self, target: Table | Mutable, key: Value) -> None:
        self.patches.view |= self.give_bit(self.running)
        self.patches.before_write(target, key, self.running, is_cache=bool(self.asking))

    def note_read(self, target: Value, name: str = "") -> None:
        """The running module's names may rest on this data, or on the absence of this name from a namespace."""
        is_serving = self.asking and self.running is not self.outside  # what matters then is only the name served
        if (label := self.patches.labels.get(id(target))) and not is_serving:
            self.running.reads.setdefault(f"{label}.{name}" if name else label, self.patches.view)

    def give_bit(self, module: Module) -> int:
        if not module.bit:
            module.bit = 1 << next(self._bits)
            module.closure |= module.bit
        return module.bit

    def sees(self, module: Module) -> bool:
        return bool(module.bit & self.patches.view)

    def bring_into_view(self, modules: int) -> None:
        """Note that the running module has imported these."""
        running = self.running
        if modules & ~running.closure:
            for module in [running] if running.is_running or running.is_frozen else running.lineage():
                module.closure |= modules
        self.patches.switch(modules | (running.closure if running is self.outside else self.patches.view))

    def view_of(self, module: Module) -> int:
        """What is certain to have run by now, whichever import led to this module."""
        view, lineage = 0, module.lineage()
        outermost = next((package for package in lineage if package.is_running), None)
        for other in lineage + (self.stack[self.stack.index(outermost) :] if outermost else []):
            view |= other.closure
        return view

    def touch(self, collection: Mutable) -> None:
        """Announce a change to a list or a set."""
        journal, identity = self.journal, id(collection)
        if len(collection) > limits.ITEMS and self.steps <= limits.STEPS:  # widening has more, and must not fail
            raise LimitError("builds too large a collection")
        if identity in self.patches.labels:
            self._note_patch(collection, WHOLE)
        if journal is not None and identity not in journal.fresh and identity not in journal.collections:
            self.spend(len(collection) // 64)
            journal.collections[identity] = (collection, collection.copy())

    def open_up(self, table: Table, key: Value) -> None:
        """Note that a table may hold a key that can't be told."""
        cause = self.spread(key)
        if isinstance(key, (Text, Skipped, Binaries)):
            cause = key
        self.store(table, MORE, other_keys([table.get(MORE, MISSING), cause]))

    def attempt(self, work: Callable[[], T]) -> Trial[T]:
        """Run, and take the writes back. Those of a run that hits a limit stay, as uncertain."""
        self.spend(limits.TRIAL_STEPS)
        outer, frame = self.journal, self.frame
        journal = self.journal = Journal(depth=outer.depth + 1 if outer else 1)
        outcome: Trial[T] | None = None
        try:
            outcome = Trial(work(), None, journal)
        except RaisedError as error:
            outcome = Trial(None, error.with_traceback(None), journal)
        finally:
            self.journal, self.frame = outer, frame
            self.patches.before_undo(journal, self.running)
            journal.undo()
            if outcome is None and self.running is not self.outside:
                self.merge([journal, Journal()])
        return outcome

    def merge(self, sides: Sequence[Journal]) -> None:
        """Apply the writes of runs of which exactly one happens."""
        if self.journal is not None:
            for side in sides:
                self.journal.fresh.update(side.fresh)
        for slot, (table, _) in {slot: entry for side in sides for slot, entry in side.entries.items()}.items():
            current = (table, table.get(slot[1], MISSING))
            values = [side.entries.get(slot, current)[1] for side in sides]
            if slot[1] is MORE:
                values = [other_keys(values)]
            self.store(table, slot[1], either(values) if len(values) > 1 else values[0])
        for identity, (collection, _) in {k: entry for side in sides for k, entry in side.collections.items()}.items():
            versions = [side.collections.get(identity, (collection, collection))[1] for side in sides]
            items = merged(collection, versions)
            self.steps -= len(items) // 16
            self.touch(collection)
            refill(collection, items)

    def fork(self, sides: Sequence[Callable[[], T]], unlikely_after: int | None = None) -> list[T]:
        """Run alternatives, merge their writes, and give the results of those that don't raise."""
        self.alternatives += 1
        try:
            outcomes = [self.attempt(side) for side in sides]
        finally:
            self.alternatives -= 1
        errors = [outcome.error for outcome in outcomes if outcome.error]
        survivors = [outcome for outcome in outcomes if not outcome.error]
        self.merge([outcome.changes for outcome in (survivors if survivors and not self.catching else outcomes)])
        self.may_raise += bool(errors)
        if not survivors:
            raise next((error for error in errors[:unlikely_after] if not error.is_proven), errors[0])
        self.misses += any(outcome.error for outcome in outcomes[:unlikely_after])
        return [cast(T, outcome.result) for outcome in survivors]

    def perhaps(self, work: Callable[[], T]) -> T | Literal[Marker.MISSING]:
        """Run what may not run. Gives `MISSING` if it raises."""
        sides: list[Callable[[], T | Literal[Marker.MISSING]]] = [work, lambda: MISSING]
        return self.fork(sides)[0]

    def each(self, value: Either, work: Callable[[Value], Value]) -> Value:
        """The result of an operation on whichever value this is."""
        options = [option for option in value.options if option is not MISSING]
        return either(self.fork([partial(lambda option: work(self.force(option)), option) for option in options]))

    def defer(self, work: Callable[[], Value], source: Value = None) -> Deferred:
        self.may_raise += 1
        deferred = Deferred(work, self.frame.module, self.frame.line, self.running)
        if type(source) is Deferred:
            deferred.root = source.root or source
        return deferred

    def follow(self, value: Deferred, later: Deferred) -> None:
        """Have `later` done as soon as `value` is."""
        root = value.root or value
        if self.journal is not None and later.work is not None:
            later.work = partial(self._perhaps_done, later.work)
        if not value.can_wait:
            if not isinstance(self.force(root), Unknown):
                self.force(later)
        elif root.followers is None:
            root.followers = [later]
        else:
            root.followers.append(later)

    def _perhaps_done(self, work: Callable[[], Value]) -> Value:
        """Work that was put off under a condition."""
        result = self.perhaps(work)
        return self.unknown("it is computed by code that could not be followed") if result is MISSING else result

    def force(self, value: Value) -> Value:
        """The value, with any work that was put off done."""
        if type(value) is not Deferred:
            return value
        if value.work is not None and value.root is not None:
            self.force(value.root)
        if value.work is not None and value.importer.is_frozen:
            self._do_late(value)
        elif value.work is not None:
            self._do(value, value.importer, self._budget_for(value))
        if value.imported:
            self.bring_into_view(value.imported)
        return value.value

    def _budget_for(self, value: Deferred) -> int:
        """Work that is needed by other put-off work shares its budget, so that no chain of them goes on for ever."""
        asker = self.running
        is_plain = asker.is_running and not (asker.computes_names or value.module.computes_names)
        budget = asker.allowance(limits.PLAIN_STEPS if is_plain else limits.STEPS)
        return min(budget, self.steps - limits.TRIAL_STEPS) if self.is_forcing else budget

    def _do_late(self, value: Deferred) -> None:
        """Do a frozen module's work in a module of its own, since which question needs it first must leave no trace."""
        importer, outermost, steps = value.importer, self._unfrozen is None, self.steps
        stand_in = Module(importer.name, importer.path)
        stand_in.names, stand_in.source, stand_in.parent = importer.names, importer.source, importer
        stand_in.is_running, stand_in.copies_names = True, importer.copies_names
        stand_in.computes_names = importer.computes_names
        done = self._unfrozen = [] if self._unfrozen is None else self._unfrozen
        self.stack.append(stand_in)
        try:
            self._do(value, stand_in, limits.STEPS)
        finally:
            self.stack.pop()
            stand_in.is_running, stand_in.is_frozen, self.steps = False, True, steps
            value.imported |= stand_in.closure
            importer.scans_files |= stand_in.scans_files
            done.append(value)
            if outermost:
                self._unfrozen = None
                for deferred in done:
                    self.patches.freeze(f"{deferred.module.name}:{deferred.line}", deferred.value)

    def _do(self, value: Deferred, running: Module, budget: int) -> None:
        assert value.work is not None
        work, value.work, value.value = value.work, None, widened(value)
        is_nested, files_read = self.is_forcing and running is self.running, self.files_read
        with self.apart(running, value.module, value.line):
            self.steps, self.is_forcing, self.files_read = budget, True, files_read * is_nested
            try:
                value.value = self.force(work())
            except RaisedError:
                value.value = self.unknown("it is computed by code that could not be followed")
            except limits.GAPS as error:
                value.value = self.gap(error)
            spent, files_read = budget - self.steps, self.files_read if is_nested else files_read
            if type(value.value) is Unknown and type(value.wrapped) is Class and value.root is None:
                value.value = value.wrapped.veiled(value.value)
            for follower in value.followers or ():
                self.steps = budget
                self.force(follower)
        self.steps, self.files_read = self.steps - spent, files_read

    @contextmanager
    def apart(self, running: Module, home: Module | None = None, line: int = 0) -> Iterator[Frame]:
        """Run a module's work, whose outcome is kept, untouched by whoever needs it first. `home` holds the code."""
        state = (self.running, self.frame, self.journal, self.steps, self.files_read, self.depth, self.catching)
        view = (self.may_raise, self.misses, self.rules_out, self.is_skimming, self.is_forcing, self.asking)
        home, seen = home or running, self.patches.view
        self.patches.switch(self.view_of(running))
        self.running, self.journal, self.steps, self.rules_out = running, None, limits.STEPS, None
        self.files_read = self.depth = self.catching = 0
        self.is_skimming, self.is_forcing, self.asking = False, False, set()
        self.frame = Frame(self, home, home.source or self.frame.source, home.names, home.names)
        self.frame.line = line
        try:
            yield self.frame
        finally:
            self.running, self.frame, self.journal, self.steps, self.files_read, self.depth, self.catching = state
            self.may_raise, self.misses, self.rules_out, self.is_skimming, self.is_forcing, self.asking = view
            self.patches.switch(seen | self.running.closure)


def room_to_work() -> AbstractContextManager[None]:
    """Nested imports need a deep stack."""
    return room_for_trees(limits.PYTHON_DEPTH)
