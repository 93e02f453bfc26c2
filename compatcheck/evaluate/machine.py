"""The state of an evaluation: frames, modules, budgets, and what is uncertain."""

from __future__ import annotations

import posixpath
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from compatcheck.evaluate import limits
from compatcheck.evaluate.host import Host
from compatcheck.evaluate.journal import Journal, Table, merge_lists, merge_sets, put, refill
from compatcheck.evaluate.limits import LimitError
from compatcheck.evaluate.objects import (
    Cause,
    Class,
    Function,
    Instance,
    Module,
    Namespace,
    Patch,
    Place,
    RaisedError,
)
from compatcheck.evaluate.outline import Source
from compatcheck.evaluate.values import MISSING, MORE, Deferred, Either, Text, Unknown, Value, either, vague
from compatcheck.resources import room_for_trees

if TYPE_CHECKING:
    from compatcheck.evaluate.reading import Effects

T = TypeVar("T")


class Frame:
    """A running module, class body, function or comprehension. It lives on as the scope of its functions."""

    __slots__ = (
        *("caller", "cls", "function", "globals", "handling", "is_lazy", "line", "machine", "module", "names"),
        *("outer", "parent", "receiver", "source", "yields"),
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
        self.line = 0

    def inner(self, names: Table) -> Frame:
        frame = Frame(self.machine, self.module, self.source, names, self.globals)
        frame.parent, frame.line = self, self.line
        return frame


class Outcome(NamedTuple):
    result: Value
    error: RaisedError | None
    changes: Journal


class Machine:
    def __init__(self, host: Host, models: dict[str, Value]) -> None:
        self.host, self.models = host, models
        self.modules: dict[str, Module] = {}
        self.providers: dict[Module, None] = {}  # those that may make modules importable that have no file
        self.aliases = Namespace("", None)  # what code has put in `sys.modules`
        self.running = self.outside = Module("__main__")  # the module whose import is under way
        self.frame = Frame(self, self.outside, Source("", ""), self.outside.names, self.outside.names)
        self.journal: Journal | None = None
        self.steps = limits.STEPS
        self.files_read = self.depth = self.import_depth = 0
        self.is_skimming = False  # a call is followed for its effects alone, so the calls in it may be put off
        self.catching = 0  # the number of enclosing `try` bodies
        self.doubts = 0  # counts all that may have raised
        self.misses = 0  # counts only look-ups that may have failed, and paths that raise
        self.asking: set[tuple[int, str]] = set()  # the `__getattr__` calls under way
        self.fruitless: Counter[Class] = Counter()  # how often in a row its `__getattr__` has told nothing
        self.effects: dict[object, Effects] = {}
        self.sees: Callable[[Module], bool] | None = None  # whether a module's patches count
        self.rules_out: Callable[[str], bool] | None = None  # whether no unknown table can hold a name

    def unknown(self, reason: str) -> Unknown:
        self.doubts += 1
        return Unknown(reason, self.frame.source.path, self.frame.line)

    def spread(self, *values: Value) -> Unknown:
        """The result of an operation on something unknown, which may also have raised."""
        self.doubts += 1
        self.steps -= 2
        cause = vague(values)
        return cause if cause.path else self.unknown(cause.reason)

    def error(self, kind: type[BaseException], message: Value = "", cause: Cause = Cause.OPERATION) -> RaisedError:
        place = Place(self.frame.source, self.frame.line)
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
        if type(table) is Namespace and table.home is not self.running:
            self._note_patch(table, key)
        put(table, key, value)

    def _note_patch(self, names: Namespace, key: Value) -> None:
        if self.running is self.outside or (names.home and (names.home.is_running or not names.home.path)):
            return
        patch = names.patches.setdefault(key, Patch(names.get(key, MISSING), []))
        if self.running not in patch.writers:
            patch.writers.append(self.running)
            self.running.patched.append((names, key))

    def read(self, names: Namespace, key: Value) -> Value:
        """A name's value, without the patches of modules that the asker has not imported."""
        if names.patches and self.sees and (patch := names.patches.get(key)) and not any(map(self.sees, patch.writers)):
            return patch.original
        return names.get(key, MISSING)

    def touch(self, collection: Value) -> None:
        """Announce a change to a list or a set."""
        journal, identity = self.journal, id(collection)
        if len(collection) > limits.ITEMS:
            raise LimitError("builds too large a collection")
        if journal is not None and identity not in journal.fresh and identity not in journal.collections:
            self.spend(len(collection) // 64)
            journal.collections[identity] = (collection, collection.copy())

    def open_up(self, table: Table, key: Value) -> None:
        """Note that a table may hold a key that can't be told."""
        cause, earlier = self.spread(key), table.get(MORE)
        prefixes = [getattr(value, "prefix", "") for value in ([key] if earlier is None else [key, earlier])]
        prefix = posixpath.commonprefix(prefixes)
        self.store(table, MORE, Text(prefix, cause) if prefix else cause)

    def attempt(self, work: Callable[[], Value]) -> Outcome:
        """Run, and take the writes back. Those of a run that hits a limit stay, as uncertain."""
        self.spend(limits.TRIAL_STEPS)
        outer, frame = self.journal, self.frame
        journal = self.journal = Journal(depth=outer.depth + 1 if outer else 1)
        outcome = None
        try:
            outcome = Outcome(work(), None, journal)
        except RaisedError as error:
            outcome = Outcome(None, error.with_traceback(None), journal)
        finally:
            self.journal, self.frame = outer, frame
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
                values = [min(values, key=lambda value: sys.maxsize if value is MISSING else len(value.prefix))]
            self.store(table, slot[1], either(values) if len(values) > 1 else values[0])
        for identity, (collection, _) in {k: entry for side in sides for k, entry in side.collections.items()}.items():
            versions = [side.collections.get(identity, (None, collection))[1] for side in sides]
            merged = merge_lists(versions) if isinstance(collection, list) else merge_sets(versions)
            self.steps -= len(merged) // 16
            self.touch(collection)
            refill(collection, merged)

    def fork(self, sides: Sequence[Callable[[], Value]], unlikely_after: int | None = None) -> list[Value]:
        """Run alternatives, merge their writes, and give the results of those that don't raise."""
        outcomes = [self.attempt(side) for side in sides]
        errors = [outcome.error for outcome in outcomes if outcome.error]
        survivors = [outcome for outcome in outcomes if not outcome.error]
        self.merge([outcome.changes for outcome in (survivors if survivors and not self.catching else outcomes)])
        self.doubts += bool(errors)
        if not survivors:
            raise next((error for error in errors[:unlikely_after] if not error.is_proven), errors[0])
        self.misses += any(outcome.error for outcome in outcomes[:unlikely_after])
        return [outcome.result for outcome in survivors]

    def perhaps(self, work: Callable[[], Value]) -> Value:
        """Run what may not run. Gives `MISSING` if it raises."""
        results = self.fork([work, lambda: MISSING])
        return results[0]

    def each(self, value: Either, work: Callable[[Value], Value]) -> Value:
        """The result of an operation on whichever value this is."""
        options = [option for option in value.options if option is not MISSING]
        return either(self.fork([lambda option=option: work(self.force(option)) for option in options]))

    def defer(self, work: Callable[[], Value], source: Value = None) -> Deferred:
        self.doubts += 1
        deferred = Deferred(work, self.frame.module, self.frame.line)
        if type(source) is Deferred:
            deferred.root = source.root or source
        return deferred

    def follow(self, value: Deferred, later: Deferred) -> None:
        """Have `later` done as soon as `value` is."""
        root = value.root or value
        if root.work is None:
            if not isinstance(root.value, Unknown):
                self.force(later)
        elif root.followers is None:
            root.followers = [later]
        else:
            root.followers.append(later)

    def force(self, value: Value) -> Value:
        """The value, with any work that was put off done."""
        if type(value) is not Deferred:
            return value
        if value.work is not None and value.root is not None:
            self.force(value.root)
        if value.work is not None:
            work, value.work, value.value, asker = value.work, None, vague(value), self.running
            is_plain = asker.is_running and not any(
                one.source and one.source.makes_names for one in (asker, value.module)
            )
            with self.apart(value.module, value.line):
                budget = self.steps = asker.allowance(limits.PLAIN_STEPS if is_plain else limits.STEPS)
                try:
                    value.value = self.force(work())
                except RaisedError:
                    value.value = self.unknown("it is computed by code that could not be followed")
                except limits.GIVING_UP:
                    value.value = self.unknown("it is computed by code that is too costly to follow")
                spent = budget - self.steps
            self.steps -= spent
            if type(value.value) is Unknown and type(value.wrapped) is Class and value.root is None:
                value.value = value.wrapped.veiled(value.value)
            for follower in value.followers or ():
                self.force(follower)
        return value.value

    @contextmanager
    def apart(self, module: Module, line: int = 0) -> Iterator[Frame]:
        """Run a module's own code, whose outcome is kept, untouched by whoever happens to need it first."""
        state = (self.running, self.frame, self.journal, self.steps, self.files_read, self.depth, self.catching)
        view = (self.doubts, self.misses, self.sees, self.rules_out, self.is_skimming)
        self.is_skimming = False
        self.running, self.journal, self.steps, self.sees, self.rules_out = module, None, limits.STEPS, None, None
        self.files_read = self.depth = self.catching = 0
        self.frame = Frame(self, module, module.source or self.frame.source, module.names, module.names)
        self.frame.line = line
        try:
            yield self.frame
        finally:
            self.running, self.frame, self.journal, self.steps, self.files_read, self.depth, self.catching = state
            self.doubts, self.misses, self.sees, self.rules_out, self.is_skimming = view


def room_to_work() -> AbstractContextManager[None]:
    """Nested imports need a deep stack."""
    return room_for_trees(limits.PYTHON_DEPTH)
