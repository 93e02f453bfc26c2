"""Puts a check's questions to a snapshot, and decides which changes of the pins make it stale."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from compatcheck.lookup.import_names import resembling
from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.requests import Environment, InstallRequest, SingleRelease
from compatcheck.lookup.snapshot.errors import REFRESH, StaleSnapshotError
from compatcheck.lookup.snapshot.file import Snapshot
from compatcheck.lookup.snapshot.pins import changed_names, described_changes, listed, pins_of, replaced_files, unmet_by
from compatcheck.lookup.snapshot.store import SnapshotStore
from compatcheck.lookup.snapshot.tables import PINS, RecordedPins
from compatcheck.lookup.tables import FLOORS, NEWEST, PACKAGE_OWNERS, RESOLVED_VERSIONS, PackageOwners, ResolvedVersions
from compatcheck.model.queries import Query
from compatcheck.pins.model import EffectiveRequirement
from compatcheck.pins.versions import exact_version
from compatcheck.resolver.model import Missing, MissingKind
from compatcheck.settings.names import SNAPSHOT_FILE

if TYPE_CHECKING:
    from compatcheck.lookup.engine import QueryEngine


class SnapshotReader(QueryCache):
    def __init__(
        self, snapshot: Snapshot, import_names: Mapping[str, str], engine: Callable[[], "QueryEngine"]
    ) -> None:
        self._store, self._import_names = SnapshotStore(snapshot), import_names
        super().__init__(self._store, engine)
        self._matches: dict[tuple[str, str], tuple[ResolvedVersions, RecordedPins | None]] = {}
        self._changes: dict[str, dict[str, str]] = defaultdict(dict)  # by request and distribution, in words
        self._added: dict[str, list[str]] = {}  # by request: the new pins, whose wheels may hold any name

    @property
    def suffices(self) -> bool:
        """Whether the indexes would add nothing. Format 1 lacks much, and was written to be used as it is."""
        return self._store.is_first_format or not self._store.gaps

    @property
    def gaps(self) -> str:
        return f"{SNAPSHOT_FILE} has no answer for {listed(sorted(self._store.gaps))}"

    @property
    def shortfall(self) -> list[str]:
        """The notices for a check that used only the snapshot."""
        refresh = REFRESH.format("")
        notices = [f"{self.gaps}, which stays unverified: {refresh}"] if self._store.gaps else []
        if self._store.is_first_format:
            unverified = "deprecations and some uses of objects are unverified"
            notices.append(f"{SNAPSHOT_FILE} has format 1, so {unverified}: {refresh}")
        return notices

    def resolved(self, request: InstallRequest) -> ResolvedVersions:
        return self._match(request)[0]

    def floor(self, request: InstallRequest, requirement: EffectiveRequirement) -> SingleRelease | None:
        declared = f"{requirement.name}{requirement.declared_range}"
        floors = self._store.section(FLOORS)
        if f"{declared}{request.python_suffix}" not in floors:
            raise StaleSnapshotError(f"the declared range is now `{declared}`")
        return super().floor(request, requirement)

    def newest(self, request: InstallRequest, requirement: EffectiveRequirement) -> SingleRelease | None:
        declared = f"{requirement.name}{requirement.declared_range}"
        if f"{declared}{request.python_suffix}" in self._store.section(NEWEST):
            return super().newest(request, requirement)
        self._store.gaps.add(f"the newest release of `{declared}`")
        self.unread_bounds.add(requirement.name)
        return None

    def claims(self, wheels: Environment, top_level: str) -> PackageOwners:
        recorded, request = self._match(wheels.request)[1], wheels.request
        owners = self._store.section(PACKAGE_OWNERS, wheels.key).get(top_level)
        if owners is None and (recorded is None or top_level in recorded.top_levels or not top_level.isidentifier()):
            raise StaleSnapshotError(f"the project now imports `{Query.parse(top_level).api}`")
        if owners and owners.packages and not owners.is_namespace:
            return owners
        changes = self._changes[request.key]
        if named := resembling(top_level, changes, self._import_names, changes):
            raise StaleSnapshotError(changes[named[0]])
        for name in self._added.get(request.key, ()):
            self._store.gaps.add(f"what the new pin {name} holds")
        return owners or PackageOwners()

    def _match(self, request: InstallRequest) -> tuple[ResolvedVersions, RecordedPins | None]:
        """The recorded install that stands for a request."""
        address = request.key, request.source
        if address not in self._matches:
            installs, pins = self._store.section(RESOLVED_VERSIONS), self._store.section(PINS)
            if request.key in installs:
                match = installs[request.key], pins.get(request.key)
            else:
                match = self._nearest(request) if pins else (self._by_versions(request, installs.values()), None)
            if match[1] and (files := list(replaced_files(match[1], request))):
                raise StaleSnapshotError(f"the content of {listed(files)} has changed")
            self._matches[address] = match
        return self._matches[address]

    def _nearest(self, request: InstallRequest) -> tuple[ResolvedVersions, RecordedPins]:
        """The install with the fewest changes, provided that no import depends on any of them."""
        installs, recorded, pins = self._store.section(RESOLVED_VERSIONS), self._store.section(PINS), pins_of(request)
        changed = {
            key: changed_names(recorded[key], request, pins)
            for key in recorded
            if key in installs and _is_for_python_of(installs[key], request)
        }
        if not changed:
            raise StaleSnapshotError(f"a part of the project now runs{request.python_suffix or ' on another Python'}")
        needed = {key: [name for name in names if name in recorded[key].needed] for key, names in changed.items()}
        key = min(changed, key=lambda key: (len(changed[key]), len(needed[key])))
        old, names = installs[key], changed[key]
        if needed[key]:
            raise StaleSnapshotError(described_changes(needed[key], recorded[key], pins))
        self._changes[request.key] = {name: described_changes([name], recorded[key], pins) for name in names}
        self._added[request.key] = [
            each.name for each in request.requirements if each.name in names and each.name not in old.versions
        ]
        exact = {each.name: exact_version(each.specifier) for each in request.requirements if each.name in names}
        versions = {name: version for name, version in old.versions.items() if name not in names}
        return replace(
            old,
            versions=versions | {name: version for name, version in exact.items() if version},
            missing={name: missing for name, missing in old.missing.items() if name not in names},
            conflicts=tuple(one for one in old.conflicts if {one.library, *one.between}.isdisjoint(names)),
        ), recorded[key]

    def _by_versions(self, request: InstallRequest, installs: Iterable[ResolvedVersions]) -> ResolvedVersions:
        """Format 1 holds only a digest of the declarations, and later releases read more of them than the first did."""

        def lacking(install: ResolvedVersions) -> list[str]:
            held = {*install.versions, *install.missing, *request.skip}
            return [each.name for each in request.requirements if each.name not in held]

        nearest = min(installs, key=lambda one: (len(lacking(one)), len(unmet_by(one, request))), default=None)
        if nearest is None:
            raise StaleSnapshotError("the project now imports a library")
        if unmet := unmet_by(nearest, request):
            pins = (f"`{one.name}{one.specifier}` (it holds {nearest.versions[one.name]})" for one in unmet)
            raise StaleSnapshotError(f"the declarations have changed to {listed(pins)}")
        unheld = {
            name: Missing(MissingKind.SDIST, f"the snapshot doesn't hold {name}", REFRESH.format(""))
            for name in lacking(nearest)
        }
        self._store.gaps.update(f"the pin {name}" for name in unheld)
        return replace(nearest, missing=nearest.missing | unheld)


def _is_for_python_of(install: ResolvedVersions, request: InstallRequest) -> bool:
    return not install.key or install.key.partition(" on ")[2] == request.python_suffix.removeprefix(" on ")
