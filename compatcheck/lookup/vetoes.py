"""Puts each absence to the veto before it can be reported."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from compatcheck.lookup.installed import InstalledSet
from compatcheck.lookup.library_store import LibraryStore
from compatcheck.lookup.tables import Table
from compatcheck.model.queries import Answer, Failure, Query, unknown
from compatcheck.model.wheel import Wheel
from compatcheck.support.records import Record
from compatcheck.veto.files import bytes_of, sources_of
from compatcheck.veto.model import AbsentName, Relation, Trace, Traces
from compatcheck.veto.traces import find_setter_call, find_subclasses, find_traces

SMALL_LIBRARY = 512 << 10  # bytes of source; a larger wheel that doesn't require a library is not an add-on to it
_UNUSED_NAME = "no_library_has_this_name"


class WheelTraits(Record, frozen=True):
    plugs_into: tuple[str, ...]  # the first word of each group of its entry points, such as `kit` for `kit.plugins`
    is_small: bool


TRACES = Table("traces", tuple[Trace, ...])
TRAITS = Table("traits", WheelTraits)


def with_vetoes(
    answers: Mapping[str, Answer], surroundings: "SetSurroundings", ask: Callable[[Query], Answer]
) -> dict[str, Answer]:
    """The same answers, but unknown where a wheel has a trace of the absent name."""
    failures = {text: one for text, answer in answers.items() if (one := answer.failure or answer.provisional)}
    names = {text: absent for text, failure in failures.items() if (absent := AbsentName.of(failure))}
    traces = find_traces(dict.fromkeys(names.values()), surroundings)
    vetoed = {
        text: unknown(traces[absent].reason)
        for text, absent in names.items()
        if absent in traces and not _is_refused_by_name(failures[text], absent, ask)
    }
    subclasses = find_subclasses([failure for text, failure in failures.items() if text not in vetoed], surroundings)
    vetoed |= {text: unknown(subclasses[failure].reason) for text, failure in failures.items() if failure in subclasses}
    calls = {text: find_setter_call(failure, surroundings) for text, failure in failures.items() if text not in vetoed}
    vetoed |= {text: unknown(trace.reason) for text, trace in calls.items() if trace}
    return {**answers, **vetoed}


def _is_refused_by_name(failure: Failure, absent: AbsentName, ask: Callable[[Query], Answer]) -> bool:
    """Whether the library has words for this very name, and not those that it has for any other."""
    if not failure.message:
        return False
    probes = (Query(absent.owner, _UNUSED_NAME), Query(absent.owner, None, (f".{_UNUSED_NAME}",)))
    others = [other for probe in probes if (other := ask(probe).failure)]
    return bool(others) and all(other.message.replace(_UNUSED_NAME, absent.name) != failure.message for other in others)


class SetSurroundings:
    """The `Surroundings` of each library in one set of wheels."""

    def __init__(self, wheels: InstalledSet, requires: Mapping[str, Mapping[str, str]], store: LibraryStore) -> None:
        self._wheels, self._requires, self._store = wheels, requires, store
        self.wheels_with = wheels.wheels_with

    def wheels_around(self, distribution: str) -> Sequence[tuple[Wheel, Relation]]:
        required = {name for names in self._requires.values() for name in names}
        hosts = {_first_word(name) for name in (distribution, *self._wheels.top_levels_of(distribution))}
        around = []
        for name, wheel in sorted(self._wheels.by_distribution.items()):
            if name == distribution:
                continue
            if distribution in self._requires.get(name, ()) or not hosts.isdisjoint(self._traits[name].plugs_into):
                around.append((wheel, Relation.EXTENDS))
            elif name not in required and self._traits[name].is_small:
                around.append((wheel, Relation.UNRELATED))
        return around

    def searched(
        self, wheels: Sequence[Wheel], how: str, keys: Iterable[str], search: Callable[[list[str]], Traces]
    ) -> Traces:
        return self._store.of_files(TRACES, (how, [_identity(wheel) for wheel in wheels]), keys, search)

    @functools.cached_property
    def _traits(self) -> dict[str, WheelTraits]:
        wheels = self._wheels.by_distribution
        traits = {name: self._store.stored(TRAITS, _identity(wheel)).get("") for name, wheel in wheels.items()}
        for name in (name for name, stored in traits.items() if not stored):
            wheels[name].prefetch(_entry_point_files(wheels[name]))
        return {name: stored or self._read_traits(wheels[name]) for name, stored in traits.items()}

    def _read_traits(self, wheel: Wheel) -> WheelTraits:
        groups = (group for path in _entry_point_files(wheel) for group in _groups(bytes_of(wheel, path) or b""))
        is_small = sum(map(wheel.sizes.__getitem__, sources_of(wheel))) <= SMALL_LIBRARY
        traits = WheelTraits(tuple(sorted(set(map(_first_word, groups)))), is_small)
        return self._store.of_files(TRAITS, _identity(wheel), [""], lambda _: {"": traits})[""]


def _identity(wheel: Wheel) -> tuple[str, str]:
    return wheel.release.name, wheel.release.identity


def _entry_point_files(wheel: Wheel) -> list[str]:
    return [path for path in wheel.sizes if path.endswith(".dist-info/entry_points.txt")]


def _groups(entry_points: bytes) -> list[str]:
    lines = map(str.strip, entry_points.decode(errors="replace").splitlines())
    return [line.strip("[] ") for line in lines if line.startswith("[")]


def _first_word(name: str) -> str:
    return re.split(r"[^a-z]", name.lower().lstrip("_"))[0]
