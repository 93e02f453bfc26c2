"""Finds the traces that veto a batch of absences."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from compatcheck.model.queries import Failure, FailureKind, Setter
from compatcheck.model.wheel import Wheel
from compatcheck.veto import declared
from compatcheck.veto.files import bytes_of, file_of, tree_of
from compatcheck.veto.model import AbsentName, Relation, Surroundings, Trace, Traces
from compatcheck.veto.owners import ClassOwner, ModuleOwner, Owner, class_names, is_module
from compatcheck.veto.reads import reads_in
from compatcheck.veto.scan import traces_in
from compatcheck.veto.setters import call_in
from compatcheck.veto.subclasses import Hierarchy


def find_traces(absences: Collection[AbsentName], surroundings: Surroundings) -> dict[AbsentName, Trace]:
    """A trace for each name that has one. Each wheel is read once for all the names of one library."""
    libraries: dict[tuple[str, str], dict[str, AbsentName]] = defaultdict(dict)
    for absent in absences:
        libraries[absent.top_level, absent.distribution][repr(absent)] = absent
    traces: dict[AbsentName, Trace] = {}
    for (top_level, distribution), names in libraries.items():
        traces |= _LibrarySearch(names, surroundings.wheels_with(top_level), surroundings).traces(distribution)
    return traces


class _LibrarySearch:
    def __init__(self, names: Mapping[str, AbsentName], holders: Sequence[Wheel], surroundings: Surroundings) -> None:
        self._names, self._holders, self._surroundings = names, holders, surroundings
        self._classes_of = functools.cache(
            lambda owner: None if is_module(owner, holders) else class_names(owner, holders)
        )
        self._traces: dict[AbsentName, Trace] = {}

    def traces(self, distribution: str) -> dict[AbsentName, Trace]:
        self._search([], "promises", functools.partial(_promises, self._holders))
        own = [(wheel, Relation.OWN) for wheel in self._holders if wheel.release.name == distribution]
        for wheel, relation in [*own, *self._surroundings.wheels_around(distribution)]:
            self._search([wheel], relation.name, functools.partial(_in_wheel, wheel, relation))
        return self._traces

    def _search(
        self, wheels: Sequence[Wheel], how: str, search: Callable[[Sequence[Owner]], Mapping[AbsentName, Trace]]
    ) -> None:
        def compute(keys: list[str]) -> Traces:
            found = search([self._owner(self._names[key]) for key in keys])
            return {key: (found[self._names[key]],) if self._names[key] in found else () for key in keys}

        left = [key for key, absent in self._names.items() if absent not in self._traces]
        results = self._surroundings.searched([*self._holders, *wheels], how, left, compute)
        self._traces |= {self._names[key]: found[0] for key, found in results.items() if found}

    def _owner(self, absent: AbsentName) -> Owner:
        classes = self._classes_of(absent.owner)
        return ClassOwner(absent, classes) if classes else ModuleOwner(absent)


def find_subclasses(failures: Collection[Failure], surroundings: Surroundings) -> dict[Failure, Trace]:
    """For each failure on a value that may be of a subclass, one in another wheel that may not share it."""
    libraries: dict[str, dict[Failure, str]] = defaultdict(dict)
    for failure in (failure for failure in failures if failure.overridable):
        top_level, *_, cls, member = failure.overridable.split(".")
        libraries[top_level][failure] = f"{cls} {member} {failure.kind}"
    traces: dict[Failure, Trace] = {}
    for top_level, keys in libraries.items():
        own = surroundings.wheels_with(top_level)
        around = (pair for wheel in own for pair in surroundings.wheels_around(wheel.release.name))
        if others := [wheel for wheel, relation in around if relation is Relation.EXTENDS]:
            search = functools.partial(_in_subclasses, own, others)
            found = surroundings.searched([*own, *others], f"subclasses of {len(own)}", keys.values(), search)
            traces |= {failure: found[key][0] for failure, key in keys.items() if found[key]}
    return traces


def _in_subclasses(own: Sequence[Wheel], others: Sequence[Wheel], keys: list[str]) -> Traces:
    hierarchy, traces = Hierarchy(own, others), dict[str, tuple[Trace, ...]]()
    for key in keys:
        cls, member, kind = key.split(" ")
        trace = hierarchy.trace_of(cls, member, kind != FailureKind.CALL)
        traces[key] = (trace,) if trace else ()
    return traces


def find_setter_call(failure: Failure, surroundings: Surroundings) -> Trace | None:
    """A call of one of the failure's setters that may give the object the name which it lacks."""
    name = failure.missing.rpartition(".")[2]
    for setter in failure.setters:
        top_levels = dict.fromkeys([setter.library, failure.owner.partition(".")[0]])
        own = [wheel for top_level in top_levels for wheel in surroundings.wheels_with(top_level)]
        around = (pair for wheel in own for pair in surroundings.wheels_around(wheel.release.name))
        for wheel in [*own, *(wheel for wheel, relation in around if relation is Relation.EXTENDS)]:
            search = functools.partial(_setter_calls, wheel, wheel in own, setter)
            if found := surroundings.searched([wheel], f"{setter} {wheel in own}", [name], search)[name]:
                return found[0]
    return None


def _setter_calls(wheel: Wheel, is_own: bool, setter: Setter, names: list[str]) -> Traces:
    return {name: tuple(filter(None, [call_in(wheel, is_own, setter, name)])) for name in names}


def _in_wheel(wheel: Wheel, relation: Relation, owners: Sequence[Owner]) -> dict[AbsentName, Trace]:
    if relation is Relation.UNRELATED:
        owners = [owner for owner in owners if isinstance(owner, ClassOwner)]
    traces = traces_in(wheel, relation, owners) if owners else {}
    patched = [owner for owner in owners if owner.absent.is_patched and owner.absent not in traces]
    return traces if relation is Relation.UNRELATED else traces | reads_in(wheel, relation, patched)


def _promises(holders: Sequence[Wheel], owners: Sequence[Owner]) -> dict[AbsentName, Trace]:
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
