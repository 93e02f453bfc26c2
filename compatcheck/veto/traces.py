"""Finds the traces that veto a batch of absences."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from compatcheck.model.queries import Failure, FailureKind
from compatcheck.model.wheel import Wheel
from compatcheck.veto import declared
from compatcheck.veto.files import bytes_of, file_of, tree_of
from compatcheck.veto.model import AbsentName, Relation, Surroundings, Trace
from compatcheck.veto.owners import ClassOwner, ModuleOwner, Owner, class_names, is_module
from compatcheck.veto.reads import read_in
from compatcheck.veto.scan import traces_in
from compatcheck.veto.subclasses import Hierarchy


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
            for owner in left if relation is not Relation.UNRELATED else ():
                if (
                    owner.absent.is_patched
                    and owner.absent not in traces
                    and (trace := read_in(wheel, relation, owner))
                ):
                    traces[owner.absent] = trace
    return traces


def find_subclasses(failures: Collection[Failure], surroundings: Surroundings) -> dict[Failure, Trace]:
    """For each failure on a value that may be of a subclass, one in another wheel that may not share it."""

    @functools.cache
    def hierarchy_of(top_level: str) -> Hierarchy | None:
        own = surroundings.wheels_with(top_level)
        around = (pair for wheel in own for pair in surroundings.wheels_around(wheel.release.name))
        others = [wheel for wheel, relation in around if relation is Relation.EXTENDS]
        return Hierarchy(own, others) if others else None

    traces = {}
    for failure in (failure for failure in failures if failure.overridable):
        top_level, *_, cls, member = failure.overridable.split(".")
        hierarchy = hierarchy_of(top_level)
        if hierarchy and (trace := hierarchy.trace_of(cls, member, failure.kind is not FailureKind.CALL)):
            traces[failure] = trace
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
