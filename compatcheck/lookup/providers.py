"""Which distribution an import belongs to in one scope, and which of its versions are checked."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from compatcheck.index.config import index_config
from compatcheck.lookup.import_names import named_distribution, prefixes, settings_line
from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.requests import Environment, InstallRequest, SingleRelease, Wheels
from compatcheck.lookup.tables import PackageOwners
from compatcheck.model.evidence import CheckedVersion, Role
from compatcheck.model.queries import AT_IMPORT, Query
from compatcheck.pins.model import DeclarationScope, EffectiveRequirement, Pin, PinKind
from compatcheck.pins.versions import exact_version
from compatcheck.resolver.model import Missing, MissingKind
from compatcheck.settings.model import Settings

_HAS_FLOOR = re.compile(r">|~=|==")


@dataclass(frozen=True, eq=False)
class VersionView:
    """One version to check, and the wheels that answer for it."""

    checked: CheckedVersion
    wheels: Wheels
    requirement: EffectiveRequirement | None
    notice: str | None = None


@dataclass(frozen=True, eq=False)
class Provider:
    """Where a library comes from."""

    library: str  # the import name
    distribution: str | None = None  # None where nothing declares or supplies it
    requirement: EffectiveRequirement | None = None
    outright: bool = False
    views: tuple[VersionView, ...] = ()  # the versions that run, then the floors; none where nothing can be read
    missing: tuple[tuple[EffectiveRequirement, Missing], ...] = ()
    reason: str = ""  # why there is no view
    remedy: str | None = None  # the settings line that would give it one

    def offers(self, view: VersionView) -> bool:
        """Whether `view` is a version of this library."""
        return any(own.checked.distribution == view.checked.distribution for own in self.views)


class Providers:
    """The libraries of one scope."""

    def __init__(self, scope: DeclarationScope, settings: Settings, query_cache: QueryCache) -> None:
        self._scope, self._settings, self._query_cache = scope, settings, query_cache
        self._requirements: dict[str, list[EffectiveRequirement]] = {}
        for requirement in sorted(
            scope.requirements, key=lambda requirement: (requirement.name, not requirement.outright)
        ):
            self._requirements.setdefault(requirement.name, []).append(requirement)
        self._unchecked = {canonicalize_name(name) for name in settings.unchecked}
        self._declared = self._requirements.keys() | self._unchecked | set(scope.own_distributions)
        self._config = index_config(settings, scope)
        self._requests: dict[str | None, InstallRequest] = {}
        self._claims: dict[str, PackageOwners] = {}
        self._providers: dict[tuple[str, tuple[str, ...]], Provider] = {}
        self._newest: dict[VersionView, VersionView | None] = {}

    @functools.cached_property
    def base(self) -> Environment:
        """What runs, with the first of each distribution's alternatives."""
        request = self._request(None)
        return Environment(self._query_cache.resolved(request).key, request)

    def of(self, query: Query) -> Provider:
        top_level = query.module.partition(".")[0]
        if top_level not in self._claims:
            self._claims[top_level] = self._query_cache.claims(self.base, top_level)
        packages = self._claims[top_level].packages
        dotted = top_level if len(packages) == 1 and top_level in packages else query.api.partition("(")[0]
        library = next((prefix for prefix in prefixes(dotted) if prefix in packages), None)
        key = (library, packages[library]) if library else self._unlisted(query, dotted, packages)
        if not key[1] and self._claims[top_level].is_namespace:
            former = self._query_cache.claims(self.base, query.up_to(AT_IMPORT).text).packages
            key = next(iter(former.items()), key)
        if key not in self._providers:
            self._providers[key] = self._provider(*key)
        return self._providers[key]

    def newest(self, view: VersionView) -> VersionView | None:
        """The newest release of the declared range, where another version runs."""
        if view not in self._newest:
            requirement, runs = view.requirement, view.checked.role is Role.RUNS
            wheels = (
                self._query_cache.newest(view.wheels.request, requirement)
                if runs and requirement and _is_range(requirement)
                else None
            )
            self._newest[view] = _bound_view(wheels, Role.NEWEST, view)
        return self._newest[view]

    def describe(self, distribution: str, wheels: Environment) -> VersionView | None:
        """Any distribution of an install, whether or not the project imports it."""
        resolved, requirement = self._query_cache.resolved(wheels.request), wheels.request.requirement_of(distribution)
        if distribution not in resolved.versions:
            return None
        checked = CheckedVersion(
            distribution,
            resolved.versions[distribution],
            declared_at=requirement.decided_by.place if requirement else None,
            specifier=requirement.specifier if requirement else "",
            alternative=requirement.alternative if requirement else None,
            outright=distribution in resolved.outright,
            chosen=not (requirement and (exact_version(requirement.specifier) or requirement.decided_by.url)),
            locked=bool(requirement and requirement.locked),
        )
        return VersionView(checked, wheels, requirement, resolved.notices.get(distribution))

    def unread(self) -> dict[str, Missing]:
        """The declared distributions that have no wheel to read."""
        return self._query_cache.resolved(self.base.request).missing

    def _unlisted(self, query: Query, dotted: str, packages: dict[str, tuple[str, ...]]) -> tuple[str, tuple[str, ...]]:
        """No wheel holds a package along the name: it is a bare namespace, or it is gone, or it is undeclared."""
        if named := named_distribution(dotted, self._declared, self._settings.import_names):
            return named[0], (named[1],)
        below = [name for name in packages if name.startswith(f"{query.module}.")]
        if below and (query.name is None or "." in query.module):
            return query.module, packages[below[0]][:1]
        # Under a shared namespace, the library is the first name that no wheel has anything under.
        parts = dotted.split(".")
        depth = sum(any(name.startswith(f"{prefix}.") for name in packages) for prefix in prefixes(dotted))
        return ".".join(parts[: depth + 1]), ()

    def _provider(self, library: str, holders: tuple[str, ...]) -> Provider:
        if not holders:
            line = settings_line(library, self._settings.import_names)
            return Provider(library, reason=f"nothing declares `{library}`", remedy=line)
        builds = [name for name in holders if name in self._requirements] or [holders[0]]
        name, requirement = builds[0], self.base.request.requirement_of(builds[0])
        outright = name in self._query_cache.resolved(self.base.request).outright
        if name in self._unchecked:
            return Provider(library, name, requirement, outright, reason=f"{name} is set as unchecked")
        if name in self._scope.own_distributions:
            return Provider(library, name, requirement, outright, reason=f"{name} is built from this tree")
        runs, missing = [], []
        for build in builds:
            for wheels in self._installs_of(build, rival=build != holders[0]):
                lacking, build_requirement = (
                    self._query_cache.resolved(wheels.request).missing,
                    wheels.request.requirement_of(build),
                )
                if view := self.describe(build, wheels):
                    runs.append(view)
                elif build_requirement and build in lacking:
                    missing.append((build_requirement, lacking[build]))
        floors = {floor.wheels.key: floor for view in reversed(runs) if (floor := self._floor(view))}
        reason, remedy = (missing[0][1].message, _remedy(name, missing[0][1])) if missing else ("", None)
        return Provider(library, name, requirement, outright, (*runs, *floors.values()), tuple(missing), reason, remedy)

    def _installs_of(self, distribution: str, rival: bool) -> Iterable[Environment]:
        """One install for each alternative that gives the distribution another version."""
        seen = set()
        for position, requirement in enumerate(self._requirements.get(distribution) or [None]):
            alternative = requirement.alternative if requirement else None
            request = self._request(alternative if position or alternative in self._scope.forks else None)
            resolved = self._query_cache.resolved(request)
            if (version := resolved.versions.get(distribution, position)) not in seen:
                seen.add(version)
                key = f"{resolved.key} with {distribution}" if rival else resolved.key
                yield Environment(key, request, distribution if rival else None)

    def _floor(self, view: VersionView) -> VersionView | None:
        requirement = view.requirement
        if requirement is None or not _is_range(requirement) or not _HAS_FLOOR.search(requirement.declared_range):
            return None
        return _bound_view(self._query_cache.floor(view.wheels.request, requirement), Role.FLOOR, view)

    def _request(self, alternative: str | None) -> InstallRequest:
        if alternative not in self._requests:
            self._requests[alternative] = InstallRequest.of(self._scope, alternative, self._unchecked, self._config)
        return self._requests[alternative]


def covers_its_range(view: VersionView) -> bool:
    """Whether checking this version, its floor and its newest speaks for every version that the project allows."""
    requirement = view.requirement
    return requirement is not None and bool(
        _HAS_FLOOR.search(requirement.declared_range if requirement.range_pin else requirement.specifier)
    )


def undeclared_requirement(distribution: str) -> EffectiveRequirement:
    """Stands in for a declaration, where the releases of a distribution that has none are searched."""
    return EffectiveRequirement(distribution, "", Pin(distribution, "", PinKind.REQUIRED, "", 0), outright=False)


def _remedy(distribution: str, missing: Missing) -> str:
    if missing.kind is MissingKind.NAME:
        return 'extra-index-url = ["URL"]'
    return f'with = ["{distribution}==VERSION"]' if missing.kind is MissingKind.VERSION else 'python = "ENVIRONMENT"'


def _is_range(requirement: EffectiveRequirement) -> bool:
    return (
        requirement.range_pin is not None
        and not requirement.decided_by.url
        and not exact_version(requirement.declared_range)
    )


def _bound_view(wheels: SingleRelease | None, role: Role, runs: VersionView) -> VersionView | None:
    if wheels is None or wheels.version == runs.checked.version or wheels.requirement.range_pin is None:
        return None
    requirement = wheels.requirement
    checked = CheckedVersion(
        requirement.name,
        wheels.version,
        role,
        wheels.requirement.range_pin.place,
        requirement.declared_range,
        requirement.alternative,
        runs.checked.outright,
        locked=requirement.locked,
    )
    return VersionView(checked, wheels, requirement)
