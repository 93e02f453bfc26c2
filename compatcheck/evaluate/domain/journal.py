"""A record of writes, so that both sides of an unknown condition can be run and then merged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast

from compatcheck.evaluate.domain.values import MISSING, Mutable, Value, maybe, same

Table = dict[Value, Value]


def put(table: Table, key: Value, value: Value) -> None:
    if value is MISSING:
        table.pop(key, None)
    else:
        table[key] = value


def refill(collection: Mutable, items: Iterable[Value]) -> None:
    collection.clear()
    (collection.extend if isinstance(collection, list) else collection.update)(items)


@dataclass(slots=True)
class Journal:
    """The values from before a run; after `undo`, those that the run left."""

    depth: int = 0  # the number of runs under way, this one among them
    entries: dict[tuple[int, Value], tuple[Table, Value]] = field(default_factory=dict)
    collections: dict[int, tuple[Mutable, Mutable]] = field(default_factory=dict)
    fresh: dict[int, Value] = field(default_factory=dict)  # made during the run, so there is nothing to go back to

    passed: list[tuple[Table, Value, Value]] = field(default_factory=list)  # the first values to be set and set again

    def undo(self) -> None:
        for slot, (table, old) in self.entries.items():
            self.entries[slot] = (table, table.get(slot[1], MISSING))
            put(table, slot[1], old)
        for identity, (collection, old) in self.collections.items():
            self.collections[identity] = (collection, collection.copy())
            refill(collection, old)


def merged(collection: Mutable, versions: Sequence[Mutable]) -> Mutable:
    """What stands for any of these versions of a list or a set."""
    if isinstance(collection, list):
        return merge_lists(cast(Sequence[list[Value]], versions))
    return merge_sets(cast(Sequence[set[Value]], versions))


def merge_lists(versions: Sequence[Sequence[Value]]) -> list[Value]:
    """One list that stands for any of these."""
    shared = 0
    for first, *others in zip(*versions, strict=False):
        if not all(same(first, other) for other in others):
            break
        shared += 1
    items, seen = list(versions[0][:shared]), set[int]()
    for version in versions:
        items += [maybe(item) for item in version[shared:] if id(item) not in seen]
        seen.update(map(id, version[shared:]))
    return items


def merge_sets(versions: Sequence[set[Value]]) -> set[Value]:
    shared = set.intersection(*versions)
    return shared | {maybe(item) for item in set.union(*versions) - shared}
