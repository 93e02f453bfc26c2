"""Writes to what an earlier import has built. Each is in force only where the module that wrote it has been imported.

All questions share one heap, so that a library is read once. To keep an answer from depending on earlier questions, the
heap is switched to the view of whichever module runs: a set of modules, held as a mask of their bits.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from compatcheck.evaluate.domain.journal import Journal, Table, merged, put, refill
from compatcheck.evaluate.domain.objects import Bound, Class, Descriptor, Function, Instance, Module, Namespace
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    SCALARS,
    Deferred,
    Either,
    Mutable,
    Value,
    either,
    options_of,
    other_keys,
)

WHOLE = object()  # in place of a key, for a list or a set


class _Version(NamedTuple):
    value: Value
    view: int  # what its writer saw
    time: int


@dataclass(eq=False, slots=True)
class Patch:
    """One key of a table, or a whole list or set, with what each writer made of it."""

    label: str  # `module.name`, `module.*` for names that can't be determined, or `module.variable[]` for data
    target: Table | Mutable
    key: Value
    original: Value
    is_cache: bool  # a `__getattr__` only stored what it serves
    versions: dict[Module, _Version] = field(default_factory=dict)

    def current(self) -> Value:
        return self.target.get(self.key, MISSING) if isinstance(self.target, dict) else self.target.copy()

    def show(self, view: int) -> None:
        """Of two writers that know nothing of each other, either may have come last."""
        seen = sorted((item for item in self.versions.items() if item[0].bit & view), key=lambda item: -item[1].time)
        last, overwritten = [], 0
        for writer, version in seen:
            last += [] if writer.bit & overwritten else [(writer.name, version.value)]
            overwritten |= version.view
        values = [value for _, value in sorted(last, key=lambda pair: pair[0])] or [self.original]
        if not isinstance(self.target, dict):
            copies = cast(list[Mutable], values)
            refill(self.target, copies[0] if len(copies) == 1 else merged(self.target, copies))
        elif self.key is MORE:
            put(self.target, MORE, other_keys(values))
        else:
            put(self.target, self.key, either(values))


class Patches:
    def __init__(self) -> None:
        self.view = 0
        self.labels: dict[int, str] = {}  # of each table, list and set that a finished import has built
        self._kept: list[Value] = []  # so that those identities stay theirs
        self._patches: dict[tuple[int, Value], Patch] = {}
        self._by_writer: dict[Module, dict[Patch, None]] = {}
        self._writers = 0
        self._writers_of: dict[str, int] = defaultdict(int)  # by label
        self._unrecorded: dict[Patch, Module] = {}
        self._time = 0

    def freeze(self, label: str, root: Value) -> None:
        """From now on, a write to anything that `root` holds is a patch."""
        pending, labels, seen = [(label, root)], self.labels, set[int]()
        while pending:
            label, value = pending.pop()
            if id(value) in labels or id(value) in seen or not _holds_state(value):
                continue
            if type(value) is Namespace:
                if value is root or not (value.home and value.home.is_running):
                    labels[id(value)] = value.label
                    self._kept.append(value)
                    pending += [(f"{value.label}.{key}", item) for key, item in value.items() if _holds_state(item)]
                continue
            if isinstance(value, (dict, list, set)):
                labels[id(value)] = f"{label}[]"
                self._kept.append(value)
            seen.add(id(value))
            pending += [(label, part) for part in _parts_of(value) if type(part) not in SCALARS]

    def before_write(self, target: Table | Mutable, key: Value, writer: Module, is_cache: bool) -> None:
        patch = self._patches.get((id(target), key))
        if patch is None:
            label = self.labels[id(target)]
            if type(target) is Namespace:
                label = f"{label}.{'*' if key is MORE else key}".lstrip(".")
                target.patches.add(key)
            patch = self._patches[id(target), key] = Patch(label, target, key, None, is_cache)
            patch.original = patch.current()
        patch.is_cache &= is_cache
        self._unrecorded[patch] = writer

    def before_undo(self, journal: Journal, writer: Module) -> None:
        for slot in (*journal.entries, *((identity, WHOLE) for identity in journal.collections)):
            if slot in self._patches:
                self._unrecorded[self._patches[slot]] = writer

    def switch(self, view: int) -> None:
        """Call it whenever another module runs, or the running one has imported more."""
        if self._unrecorded:
            self._record()
        changed, self.view = (view ^ self.view) & self._writers, view
        for patch in {patch: None for writer in self._among(changed) for patch in self._by_writer[writer]}:
            patch.show(view)

    def forget(self, writer: Module) -> None:
        self._record()
        self._writers &= ~writer.bit
        for patch in self._by_writer.pop(writer, ()):
            del patch.versions[writer]
            self._writers_of[patch.label] &= ~writer.bit
            patch.show(self.view)

    def made_by(self, modules: int) -> set[str]:
        """The labels of what these modules add, and the mere import of what is patched would not."""
        found = set()
        for writer in self._among(modules & self._writers):
            package = writer.lineage()[0]
            usual = f"{package.name}." if writer.bit & package.closure else "."
            patches = (patch for patch in self._by_writer[writer] if type(patch.original) not in SCALARS)
            found |= {patch.label for patch in patches if not (patch.is_cache or patch.label.startswith(usual))}
        return {label for label in found if not label.endswith(".__doc__")}

    def outdates(self, reader: Module) -> bool:
        """Whether something in view has changed what a module read, and may have been imported before it."""
        for label, view in reader.reads.items():
            unseen = self._writers_of.get(label, 0) & self.view & ~view
            if any(not writer.closure & reader.bit for writer in self._among(unseen)):
                return True
        return False

    def _among(self, mask: int) -> Iterator[Module]:
        return (writer for writer in self._by_writer if writer.bit & mask) if mask else iter(())

    def _record(self) -> None:
        self._time += 1
        for patch, writer in self._unrecorded.items():
            patch.versions[writer] = _Version(patch.current(), self.view, self._time)
            self._by_writer.setdefault(writer, {})[patch] = None
            self._writers |= writer.bit
            self._writers_of[patch.label] |= writer.bit
        self._unrecorded.clear()


_STATEFUL = frozenset({Namespace, Instance, Class, Bound, Descriptor, Either, Deferred})


def _holds_state(value: Value) -> bool:
    if type(value) is Function:
        return bool(value.scope.function or value.attributes)
    return (
        type(value) in _STATEFUL
        or isinstance(value, (dict, list, set, tuple))
        or (type(value) is Module and not value.path)
    )


def _parts_of(value: Value) -> Iterable[Value]:
    if isinstance(value, (dict, list, set, tuple)):
        return value.values() if isinstance(value, dict) else value
    if isinstance(value, (Instance, Class, Module)):
        return (value.names,)
    if type(value) is Function:
        return (value.attributes, value.scope.function and value.scope.names)
    if isinstance(value, (Bound, Descriptor)):
        return (value.function, getattr(value, "arguments", ()))
    return (value.value, value.wrapped) if type(value) is Deferred else options_of(value)
