"""Searches one wheel for stores of many names at once. A byte search chooses the files, and their trees decide."""

import fnmatch
from collections import defaultdict
from collections.abc import Iterator, Sequence

from compatcheck.model.wheel import Wheel
from compatcheck.veto.candidates import names_that_may_be_set
from compatcheck.veto.files import bytes_of, sources_of, tree_of
from compatcheck.veto.model import AbsentName, Relation, Trace
from compatcheck.veto.owners import ClassOwner, Owner
from compatcheck.veto.stores import AttributeStore, stores_in

# Of a larger wheel that only depends on the library, the deepest folders are left out.
MOST_BYTES_OF_A_DEPENDENT = 8 << 20


def traces_in(wheel: Wheel, relation: Relation, owners: Sequence[Owner]) -> dict[AbsentName, Trace]:
    """The first trace of each name that has one."""
    by_name: dict[bytes, list[Owner]] = defaultdict(list)
    by_class: dict[bytes, list[Owner]] = defaultdict(list)
    for owner in owners:
        by_name[owner.absent.name.encode()].append(owner)
        for name in owner.classes if isinstance(owner, ClassOwner) and relation is Relation.OWN else ():
            by_class[name.encode()].append(owner)
    traces: dict[AbsentName, Trace] = {}
    wheel.prefetch(paths := searched_paths(wheel, relation is Relation.OWN))
    for path in paths:
        data, name_of_wheel = bytes_of(wheel, path), wheel.release.name
        if data is None:
            unread = Trace(name_of_wheel, path, 1, "can't be read")
            traces = {owner.absent: unread for owner in owners if relation is Relation.OWN} | traces
            continue
        named = [owner for name in names_that_may_be_set(data, by_name.keys()) for owner in by_name[name]]
        opened = [owner for name in by_class if name in data for owner in by_class[name]] if b"setattr" in data else []
        suspects = [owner for owner in dict.fromkeys([*named, *opened]) if owner.absent not in traces]
        for owner, line, what in _stores_on(suspects, data, path, relation) if suspects else ():
            traces.setdefault(owner.absent, Trace(name_of_wheel, path, line, what))
    return traces


def searched_paths(wheel: Wheel, is_own: bool) -> list[str]:
    paths = sources_of(wheel)
    while not is_own and sum(wheel.sizes[path] for path in paths) > MOST_BYTES_OF_A_DEPENDENT:
        depth = max(path.count("/") for path in paths)
        if depth <= 1:
            break
        paths = [path for path in paths if path.count("/") < depth]
    return paths


def _stores_on(owners: list[Owner], data: bytes, path: str, relation: Relation) -> Iterator[tuple[Owner, int, str]]:
    tree = tree_of(data)
    if tree is None:
        for owner in owners:
            if (position := data.find(owner.absent.name.encode())) >= 0:
                yield owner, data.count(b"\n", 0, position) + 1, f"holds `{owner.absent.name}`, and can't be parsed"
        return
    by_name: dict[str, list[Owner]] = defaultdict(list)
    for owner in owners:
        by_name[owner.absent.name].append(owner)
    for store in stores_in(tree, path):
        for owner in by_name.get(store.pattern, ()):
            if owner.may_be(store.receiver, relation):
                yield owner, store.line, f"sets `{store.pattern}`"
        for owner in owners if "*" in store.pattern and relation is Relation.OWN else ():
            if _is_opened_by(store, owner):
                yield owner, store.line, f"sets members of `{owner.absent.owner_name}` by computed names"


def _is_opened_by(store: AttributeStore, owner: Owner) -> bool:
    is_named = isinstance(owner, ClassOwner) and owner.is_named_by(store.receiver, Relation.OWN)
    return is_named and fnmatch.fnmatchcase(owner.absent.name, store.pattern)
