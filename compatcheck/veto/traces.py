"""Finds the traces that veto a batch of absences."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from compatcheck.model.wheel import Wheel
from compatcheck.veto import declared
from compatcheck.veto.files import bytes_of, file_of, tree_of
from compatcheck.veto.model import AbsentName, Relation, Surroundings, Trace
from compatcheck.veto.owners import ClassOwner, ModuleOwner, Owner, class_names, is_module
from compatcheck.veto.scan import traces_in


def find_traces(absences: Collection[AbsentName], surroundings: Surroundings) -> dict[AbsentName, Trace]:
    """A trace for each name that has one. Each wheel is read once for all the names of one library."""
    libraries: dict[tuple[str, str], list[AbsentName]] = defaultdict(list)
    for absent in absences:
        libraries[absent.top_level, absent.distribution].append(absent)
    traces: dict[AbsentName, Trace] = {}
    for (top_level, distribution), names in libraries.items():
        holders = surroundings.wheels_with(top_level)
        owners = _owners(names, holders)
        traces |= _promises(owners, holders)
        own = [(wheel, Relation.OWN) for wheel in holders if wheel.release.name == distribution]
        for wheel, relation in [*own, *surroundings.wheels_around(distribution)]:
            left = [owner for owner in owners if owner.absent not in traces]
            if relation is Relation.UNRELATED:
                left = [owner for owner in left if isinstance(owner, ClassOwner)]
            if left:
                traces |= traces_in(wheel, relation, left)
    return traces


def _owners(names: Sequence[AbsentName], holders: Sequence[Wheel]) -> list[Owner]:
    @functools.cache
    def classes_of(owner: str) -> frozenset[str] | None:
        return None if is_module(owner, holders) else class_names(owner, holders)

    return [ClassOwner(one, classes) if (classes := classes_of(one.owner)) else ModuleOwner(one) for one in names]


def _promises(owners: Sequence[Owner], holders: Sequence[Wheel]) -> dict[AbsentName, Trace]:
    promised_by = functools.cache(lambda module: dict(_promised_by(module, holders)))
    names = (owner.absent for owner in owners if isinstance(owner, ModuleOwner))
    return {absent: trace for absent in names if (trace := promised_by(absent.owner).get(absent.name))}


def _promised_by(module: str, holders: Sequence[Wheel]) -> Iterator[tuple[str, Trace]]:
    source = file_of(module, holders)
    tree = tree_of(bytes_of(*source) or b"") if source else None
    if source is None or tree is None or not declared.serves_names(tree):
        return
    listings = [(source, declared.promised_names(tree))]
    if (stub := file_of(module, holders, ".pyi")) and (stub_tree := tree_of(bytes_of(*stub) or b"")):
        listings.insert(0, (stub, declared.stub_exports(stub_tree)))
    refused = declared.refused_names(tree)
    for (wheel, path), lines in listings:
        for name in lines.keys() - refused:
            what = f"lists `{name}`, and the module serves names on demand"
            yield name, Trace(wheel.release.name, path, lines[name], what)
