"""Which releases a request installs, and their wheels."""

import dataclasses
import math

from packaging.specifiers import SpecifierSet

from compatcheck.cache.store import Store
from compatcheck.index.failures import BadFileError, OutageError, RefusalError
from compatcheck.lookup.installed import InstalledSet
from compatcheck.lookup.requests import InstallRequest, SingleRelease, Wheels, wheel_sources
from compatcheck.lookup.result_store import CachedResultStore
from compatcheck.lookup.tables import RangeEnd, ResolvedVersions, Table
from compatcheck.model.queries import Answer, FailureKind, unknown
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.pins.model import EffectiveRequirement
from compatcheck.pins.versions import exact_version
from compatcheck.resolver.choices import candidates
from compatcheck.resolver.install import install
from compatcheck.resolver.model import Install
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.progress import Progress
from compatcheck.wheels.catalog import Catalog

# Only the cache holds these. They are intermediate results, and an install has URLs that don't belong in a snapshot.
INSTALLS = Table("addresses", Install, dated=True)
CANDIDATES = Table("candidates", tuple[Release, ...], dated=True)

_RETRY_SECONDS = 3600  # so that not every commit waits for an index that only an image can reach


def wheel_key(release: Release, request: InstallRequest) -> str:
    return f"{release.name} {release.version} {codec.digest(release.identity)[:8]}{request.python_suffix}"


class Installs:
    def __init__(self, target: Target, store: Store, results: CachedResultStore, progress: Progress) -> None:
        self._target, self._store, self._results, self._progress = target, store, results, progress
        self._catalogs: dict[str, Catalog] = {}
        self._sets: dict[str, InstalledSet] = {}
        self._releases: dict[str, Release] = {}  # by `wheel_key`

    def close(self) -> None:
        for catalog in self._catalogs.values():
            catalog.close()

    def forget(self, wheels: SingleRelease) -> None:
        self._sets.pop(wheels.key, None)

    @property
    def valid_until(self) -> float:
        return min((catalog.valid_until for catalog in self._catalogs.values()), default=math.inf)

    @property
    def notices(self) -> list[str]:
        return [notice for catalog in self._catalogs.values() for notice in catalog.notices]

    def resolved(self, request: InstallRequest) -> ResolvedVersions:
        try:
            installed = self.install(request)
        except CompatcheckError as error:
            if not request.has_commands:
                raise
            self.catalog(request).retry_after(0 if request.config.offline else _RETRY_SECONDS)
            return ResolvedVersions("", failure=str(error))
        outright = _outright(request, installed)
        identities = [(name, release.identity) for name, release in installed.releases.items()]
        return ResolvedVersions(
            key=f"set {codec.digest(identities, outright)[:12]}{request.python_suffix}",
            versions={name: release.version for name, release in installed.releases.items()},
            outright=outright,
            missing=installed.missing,
            conflicts=installed.conflicts,
            unread_dependencies={
                name: parent
                for parent, names in installed.requires.items()
                for name in names
                if name not in installed.releases
            },
            notices={name: release.notice for name, release in installed.releases.items() if release.notice},
        )

    def candidates(
        self, request: InstallRequest, requirement: EffectiveRequirement, specifier: str
    ) -> tuple[Release, ...]:
        def compute(_: list[str]) -> dict[str, tuple[Release, ...]]:
            return {key: candidates(requirement, specifier, self.catalog(request))}

        key = codec.digest(
            specifier, requirement.specifier, requirement.declared_range, wheel_sources([requirement.decided_by])
        )
        releases = self._results.get_or_compute(CANDIDATES, requirement.name, [key], compute, request.source)[key]
        self._releases.update((wheel_key(release, request), release) for release in releases)
        return releases

    def range_end(self, request: InstallRequest, requirement: EffectiveRequirement, position: int) -> RangeEnd:
        """The oldest (position 0) or the newest (position -1) release in the declared range."""
        releases = self.candidates(request, requirement, requirement.declared_range)
        if not releases:
            return RangeEnd()
        try:
            self.catalog(request).top_levels(releases[position])
        except (RefusalError, OutageError, BadFileError) as refusal:  # a mirror may block what nobody installs
            if not isinstance(refusal, RefusalError):
                self.catalog(request).retry_next_time()
            return RangeEnd(releases[position].version, refusal=str(refusal))
        return RangeEnd(releases[position].version, wheel_key(releases[position], request))

    def target_of(self, request: InstallRequest) -> Target:
        return dataclasses.replace(self._target, python=request.config.python or self._target.python)

    def catalog(self, request: InstallRequest) -> Catalog:
        key = request.config.key
        if key not in self._catalogs:
            self._catalogs[key] = Catalog(request.config, self.target_of(request), self._store, self._progress)
        # A stored release has no credentials in its address, so the catalog needs those of the declarations.
        self._catalogs[key].admit(request.urls)
        return self._catalogs[key]

    def install(self, request: InstallRequest) -> Install:
        """The releases that an installer would choose, and what each requires."""

        def compute(_: list[str]) -> dict[str, Install]:
            installed = install(
                request.requirements,
                request.limits,
                self.catalog(request),
                skip=request.skip,
                overrides=request.overrides,
            )
            # Needed next in any case, and here it overlaps with the parsing of the project.
            self.catalog(request).top_levels_of(list(installed.releases.values()))
            return {request.key: installed}

        return self._results.get_or_compute(INSTALLS, request.key, [request.key], compute, request.source)[request.key]

    def members(self, wheels: Wheels) -> dict[str, Release]:
        """The releases of a set, with the build to read ahead of any conflicting builds."""
        if isinstance(wheels, SingleRelease):
            if wheels.key not in self._releases:
                self.candidates(wheels.request, wheels.requirement, f"=={wheels.version}")
            return {wheels.requirement.name: self._releases[wheels.key]}
        installed = self.install(wheels.request)
        outright = _outright(wheels.request, installed)
        order = sorted(installed.releases, key=lambda name: (name != wheels.prefer, name not in outright))
        return {name: installed.releases[name] for name in order}

    def installed(self, wheels: Wheels) -> InstalledSet:
        if wheels.key not in self._sets:
            self._sets[wheels.key] = InstalledSet(self.members(wheels), self.catalog(wheels.request))
        return self._sets[wheels.key]

    def is_complete(self, wheels: Wheels, distribution: str) -> bool:
        if isinstance(wheels, SingleRelease):
            return True
        installed = self.install(wheels.request)
        return installed.requires.get(distribution, {}).keys() <= installed.releases.keys()

    def if_installable(self, answer: Answer, wheels: Wheels) -> Answer:
        """Two wheels that an installer would never put together, unless both are pinned, don't break each other."""
        failure = answer.failure
        if failure is None or failure.kind is not FailureKind.BROKEN or isinstance(wheels, SingleRelease):
            return answer

        installed, requirement = self.install(wheels.request), wheels.request.requirement_of(failure.distribution)
        culprit = installed.releases.get(failure.distribution)
        if culprit is None or (requirement is not None and exact_version(requirement.specifier)):
            return answer
        for link in failure.chain:
            wanted = installed.requires.get(link.distribution, {}).get(culprit.name, "")
            if not SpecifierSet(wanted).contains(culprit.version, prereleases=True):
                return unknown(f"{link.distribution} needs {culprit.name}{wanted}, which conflicts with the other pins")
        return answer


def _outright(request: InstallRequest, installed: Install) -> tuple[str, ...]:
    """What the main declarations install, with all that it requires."""
    names = [requirement.name for requirement in request.requirements if requirement.outright]
    reached: set[str] = set()
    while names:
        name = names.pop()
        if name not in reached:
            reached.add(name)
            names += installed.requires.get(name, ())
    return tuple(sorted(reached))
