"""Collects what a new snapshot holds: all that one check asked, and summaries of the modules that it asked about."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.requests import Environment, InstallRequest, Wheels
from compatcheck.lookup.result_store import Compute, Entries, ResultStore
from compatcheck.lookup.session import LookupSession
from compatcheck.lookup.snapshot.pins import content_of, pins_of
from compatcheck.lookup.snapshot.summaries import patchers_of, vetted_summaries
from compatcheck.lookup.snapshot.tables import MODULES, PATCHERS, PINS, STORED_NAMES, NameList, RecordedPins
from compatcheck.lookup.tables import PackageOwners, ResolvedVersions, Table
from compatcheck.model.queries import Answer
from compatcheck.model.wheel import Wheel
from compatcheck.pins.versions import exact_version
from compatcheck.resolver.model import Install
from compatcheck.support import codec
from compatcheck.support.progress import Progress
from compatcheck.veto.inventory import stored_names

T = TypeVar("T")


class _RecordingStore:
    def __init__(self, results: ResultStore) -> None:
        self._results = results
        self.entries: Entries = defaultdict(lambda: defaultdict(dict))

    def get_or_compute(
        self, table: Table[T], section: str, keys: Iterable[str], compute: Compute[T], source: str = ""
    ) -> Mapping[str, T]:
        found = self._results.get_or_compute(table, section, keys, compute, source)
        self.entries[table.name][section].update(found)
        return found


class SnapshotRecorder(QueryCache):
    def __init__(self, session: LookupSession) -> None:
        self._session, self._store = session, _RecordingStore(session.results)
        super().__init__(self._store, session.engine)
        self._requests: dict[str, InstallRequest] = {}
        self._asked: dict[str, tuple[Wheels, dict[str, str]]] = {}
        self._imported: set[str] = set()  # distributions

    def resolved(self, request: InstallRequest) -> ResolvedVersions:
        self._requests[request.key] = request
        return super().resolved(request)

    def claims(self, wheels: Environment, top_level: str) -> PackageOwners:
        owners = super().claims(wheels, top_level)
        self._imported.update(name for holders in owners.packages.values() for name in holders)
        return owners

    def answers(self, wheels: Wheels, owners: Mapping[str, str]) -> Mapping[str, Answer]:
        self._asked.setdefault(wheels.key, (wheels, {}))[1].update(owners)
        self._imported.update(owners.values())
        return super().answers(wheels, owners)

    def entries(self, progress: Progress) -> Entries:
        """Call it once the check is done."""
        entries = self._store.entries
        patchers: dict[str, tuple[Wheel, bool]] = {}
        for key, (wheels, owners) in sorted(self._asked.items()):
            self._ask_for_newest(wheels, set(owners.values()))
            summaries = entries[MODULES.name][key] = vetted_summaries(self._session, wheels, owners, progress)
            for distribution, around in patchers_of(self._session.engine(), wheels, summaries).items():
                labels = {f"{wheel.release.name} {wheel.release.version}": wheel for wheel in around}
                entries[PATCHERS.name][key][distribution] = NameList(tuple(sorted(labels)))
                for label, wheel in labels.items():
                    if wheel.release.name == distribution or label not in patchers:
                        patchers[label] = wheel, wheel.release.name == distribution
        for done, (label, (wheel, is_own)) in enumerate(patchers.items()):
            progress(f"reading libraries for the snapshot: {done}/{len(patchers)}")
            entries[STORED_NAMES.name][""][label] = self._stored_names(wheel, is_own)
        entries[PINS.name][""] = {key: self._pins(request) for key, request in self._requests.items()}
        return entries

    def _ask_for_newest(self, wheels: Wheels, distributions: set[str]) -> None:
        """A check asks for it once a guard fails. Without a lock it is the version that runs, and costs nothing."""
        for each in wheels.request.requirements if isinstance(wheels, Environment) else ():
            is_range = each.range_pin and not (each.locked or each.decided_by.url or exact_version(each.declared_range))
            if is_range and each.name in distributions:
                self.newest(wheels.request, each)

    def _stored_names(self, wheel: Wheel, is_own: bool) -> NameList:
        section = codec.digest(wheel.release.identity, is_own)
        return self._session.results.get_or_compute(
            STORED_NAMES, section, [""], lambda _: {"": NameList(stored_names(wheel, is_own))}
        )[""]

    def _pins(self, request: InstallRequest) -> RecordedPins:
        resolved, engine = super().resolved(request), self._session.engine()
        if resolved.failure:
            return RecordedPins(pins_of(request), tuple(sorted(self._imported)), unchecked=request.skip)
        install, wheels = (
            engine.installs.install(request),
            engine.installs.installed(Environment(resolved.key, request)),
        )
        needed = _needed(self._imported, request, install)
        contents = {name: content_of(release) for name, release in install.releases.items() if name in needed}
        return RecordedPins(
            pins_of(request),
            tuple(sorted(needed)),
            {name: content for name, content in contents.items() if content},
            tuple(sorted({top_level for name in install.releases for top_level in wheels.top_levels_of(name)})),
            request.skip,
        )


def _needed(imported: set[str], request: InstallRequest, install: Install) -> set[str]:
    """The imported distributions, all that they require, and those that bring in one that nothing declares."""
    declared = {requirement.name for requirement in request.requirements}
    required_by = defaultdict(list)
    for parent, names in install.requires.items():
        for name in names.keys() - declared:
            required_by[name].append(parent)
    return _reached(imported, install.requires) | _reached(imported, required_by)


def _reached(start: set[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        new = set(edges.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached
