"""Which distribution an import belongs to in one scope, and which of its versions are checked."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.index.addresses import is_remote
from compatcheck.index.config import index_config
from compatcheck.lookup.explanations import command_notices, missing_reason, remedy_for, unused_reason
from compatcheck.lookup.import_names import named_distribution, prefixes, resembling, settings_line
from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.requests import Environment, InstallRequest, SingleRelease, Wheels
from compatcheck.lookup.tables import PackageOwners
from compatcheck.model.evidence import CheckedVersion, Role
from compatcheck.model.queries import AT_IMPORT, Query
from compatcheck.pins.model import DeclarationScope, EffectiveRequirement, Pin, PinKind, UnusedPin
from compatcheck.pins.versions import agree, exact_version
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
    notices: tuple[str, ...] = ()  # about versions that install commands state, and that are not checked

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
        self._requests: dict[tuple[str | None, EffectiveRequirement | None], InstallRequest] = {}
        self._unused: dict[str, UnusedPin] = {}
        for unused in scope.unused_pins:
            if unused.reason and unused.pin.name not in self._requirements:
                self._unused.setdefault(unused.pin.name, unused)
        self._claims: dict[str, PackageOwners] = {}
        self._providers: dict[tuple[str, tuple[str, ...]], Provider] = {}
        self._resembling = functools.cache(self._find_resembling)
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
        if not key[1] and (holder := self._resembling(key[0], top_level)):
            key = (key[0], (holder,))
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
        request = self.base.request
        missing = self._query_cache.resolved(request).missing
        return {
            each.name: missing[each.name]
            for each in request.requirements
            if each.name in missing and not each.is_from_command
        }

    def _find_resembling(self, library: str, top_level: str) -> str | None:
        """A distribution outside the base install that is named like the import."""
        resolved = self._query_cache.resolved(self.base.request)
        by_command = {name for name, each in self._requirements.items() if each[0].is_from_command}
        by_url = {name for name, missing in resolved.missing.items() if missing.kind is MissingKind.DIRECT}
        outside = {
            *by_command,
            *resolved.missing,
            *resolved.unread_dependencies,
            *self._unused,
        } - resolved.versions.keys()
        most_stated_first = sorted(outside, key=lambda name: (-len(self._requirements.get(name, ())), name))
        for name in resembling(library, most_stated_first, self._settings.import_names, by_command | by_url):
            installs = self._installs_of(name, is_other_build=False) if name in by_command else ()
            readable = [wheels for wheels in installs if self.describe(name, wheels)]
            if not readable or any(self._holds(wheels, name, top_level) for wheels in readable):
                return name
        return None

    def _holds(self, wheels: Environment, distribution: str, top_level: str) -> bool:
        return any(distribution in held for held in self._query_cache.claims(wheels, top_level).packages.values())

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
        name = builds[0]
        requirement = self.base.request.requirement_of(name) or next(iter(self._requirements.get(name, ())), None)
        outright = name in self._query_cache.resolved(self.base.request).outright
        if name in self._unchecked:
            return Provider(library, name, requirement, outright, reason=f"{name} is set as unchecked")
        if name in self._scope.own_distributions:
            return Provider(library, name, requirement, outright, reason=f"{name} is built from this tree")
        resolved = self._query_cache.resolved(self.base.request)
        pin_it = f'with = ["{name}==VERSION"]'
        if (unused := self._unused.get(name)) and (unused.is_binding or name not in resolved.versions):
            return Provider(library, name, reason=unused_reason(unused), remedy=pin_it)
        if name not in self._requirements and (parent := resolved.unread_dependencies.get(name)):
            reason = f"{parent} requires {name}, but no wheel of it could be chosen"
            return Provider(library, name, None, outright, reason=reason, remedy=pin_it)
        runs, missing = self._versions_of(builds, holders[0])
        if not runs and name in self._scope.sibling_distributions:
            return Provider(library, name, requirement, outright, reason=f"{name} is built from this tree")
        floors = {floor.wheels.key: floor for view in reversed(runs) if (floor := self._floor(view))}
        reason, remedy = (missing_reason(missing), remedy_for(name, missing[0][1])) if missing else ("", None)
        notices: Iterable[str] = ()
        if runs and requirement:
            overruled = [each.pin for each in self._scope.unused_pins if each.pin.name == name and not each.reason]
            of_commands = [each for each in missing if each[0].is_from_command]
            notices = command_notices(requirement, [view.checked.version for view in runs], overruled, of_commands)
        views = (*runs, *floors.values())
        return Provider(library, name, requirement, outright, views, tuple(missing), reason, remedy, tuple(notices))

    def _versions_of(
        self, builds: list[str], first_holder: str
    ) -> tuple[list[VersionView], list[tuple[EffectiveRequirement, Missing]]]:
        """The versions that run, and the requirements that give none."""
        runs, missing = [], []
        for build in builds:
            for wheels in self._installs_of(build, is_other_build=build != first_holder):
                resolved, requirement = self._query_cache.resolved(wheels.request), wheels.request.requirement_of(build)
                if view := self.describe(build, wheels):
                    runs.append(view)
                elif requirement and resolved.failure:
                    missing.append((requirement, Missing(MissingKind.VERSION, resolved.failure, "")))
                elif requirement and build in resolved.missing:
                    missing.append((requirement, resolved.missing[build]))
        return runs, missing

    def _installs_of(self, distribution: str, is_other_build: bool) -> Iterable[Environment]:
        """One install for each alternative that gives the distribution another version."""
        seen = set()
        for position, requirement in enumerate(self._requirements.get(distribution) or [None]):
            alternative = requirement.alternative if requirement else None
            if requirement and requirement.is_from_command:
                request = self._request_for_command(requirement)
            else:
                request = self._request(alternative if position or alternative in self._scope.forks else None)
            resolved = self._query_cache.resolved(request)
            if (version := resolved.versions.get(distribution, position)) not in seen:
                seen.add(version)
                key = f"{resolved.key} with {distribution}" if is_other_build else resolved.key
                yield Environment(key, request, distribution if is_other_build else None)

    def _floor(self, view: VersionView) -> VersionView | None:
        requirement = view.requirement
        if requirement is None or not _is_range(requirement) or not _HAS_FLOOR.search(requirement.declared_range):
            return None
        return _bound_view(self._query_cache.floor(view.wheels.request, requirement), Role.FLOOR, view)

    def _request_for_command(self, requirement: EffectiveRequirement) -> InstallRequest:
        """The base install if it has the command's version, else an install for this library's sake."""
        base = self.base.request
        resolved = self._query_cache.resolved(base)
        version = resolved.versions.get(requirement.name)
        if requirement.name not in resolved.outright:
            return base if requirement in base.requirements else self._request(requirement.alternative, requirement)
        if version and not requirement.decided_by.url and agree(requirement.specifier, f"=={version}"):
            return base
        # It is a dependency of the main declarations, whose versions an alternative never changes.
        return self._request(requirement.alternative, replace(requirement, outright=True))

    def _request(self, alternative: str | None, command: EffectiveRequirement | None = None) -> InstallRequest:
        """Commands are left out again if one of their libraries can't be fetched, but for `command` itself."""
        if (alternative, command) not in self._requests:
            declared = [each for each in self._scope.requirements if not each.is_from_command]
            # Solving unrelated jobs and images together is slow, so only the base install has all of them.
            commands = [
                each
                for each in self._scope.requirements
                if each.is_from_command and not _names_a_place(each) and alternative in (None, each.alternative)
            ]
            if command:
                declared = [*(each for each in declared if each.outright), command]
                commands = [each for each in commands if each.name != command.name]
            for requirements in ((*declared, *commands), tuple(declared)):
                scope = replace(self._scope, requirements=requirements)
                request = InstallRequest.of(scope, alternative, self._unchecked, self._config)
                if not self._query_cache.resolved(request).failure:
                    break
            self._requests[alternative, command] = request
        return self._requests[alternative, command]


def _names_a_place(requirement: EffectiveRequirement) -> bool:
    """Such a server is asked only for a library that is imported. It may be out of reach, or gone."""
    pin = requirement.decided_by
    own = pin.indexes
    has_index = own is not None and bool(own.index_url or own.extra_index_urls or own.find_links)
    return has_index or is_remote(pin.url or "")


def covers_its_range(view: VersionView) -> bool:
    """Whether checking this version, its floor and its newest speaks for every version that the project allows."""
    requirement = view.requirement
    return requirement is not None and bool(
        _HAS_FLOOR.search(requirement.declared_range if requirement.range_pin else requirement.specifier)
    )


def undeclared_requirement(distribution: str) -> EffectiveRequirement:
    """Stands in for a declaration, where the releases of a distribution that has none are searched."""
    return EffectiveRequirement(distribution, "", Pin(distribution, "", PinKind.REQUIRED, "", 0), outright=False)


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
