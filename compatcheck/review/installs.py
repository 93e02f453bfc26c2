"""Which releases of a library exist, and whether the other pins allow one. Only metadata is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.inputs import Inputs
from compatcheck.lookup.providers import Providers, undeclared_requirement
from compatcheck.lookup.requests import InstallRequest
from compatcheck.lookup.session import LookupSession
from compatcheck.model.findings import Place
from compatcheck.pins.model import PinKind
from compatcheck.pins.versions import agree, joined
from compatcheck.settings.model import Settings
from compatcheck.settings.values import requirement_name

Overrides = Mapping[str, str]  # a specifier for each distribution, which replaces its declarations


class UnmetRequirement(NamedTuple):
    """`requirer` needs a version of `name` that the install doesn't have."""

    requirer: str
    name: str
    specifier: str
    text: str
    unlocked: str | None  # where only a lock holds `name`: the range that a refreshed lock would choose from


def with_overrides(settings: Settings, overrides: Overrides) -> Settings:
    """The settings as if each override were given to `--with`."""
    kept = [entry for entry in settings.with_pins if requirement_name(entry[0]) not in overrides]
    added = [(f"{name}{specifier}", Place("--with", 1)) for name, specifier in overrides.items()]
    return replace(settings, with_pins=(*kept, *added))


def requests_of(inputs: Inputs, scopes: Sequence[str], session: LookupSession) -> list[InstallRequest]:
    chosen = (scope for scope in inputs.declarations.scopes if scope.path in scopes)
    return [Providers(scope, inputs.settings, session.query_cache).base.request for scope in chosen]


def newer_releases(
    name: str, specifier: str, current: str, request: InstallRequest, session: LookupSession
) -> list[str]:
    """Oldest first. The project's own cap is ignored, but its index and its choice of pre-releases are kept."""
    requirement = request.requirement_of(name) or undeclared_requirement(name)
    releases = session.engine().installs.candidates(request, requirement, specifier)
    newer = [Version(release.version) for release in releases if Version(release.version) > Version(current)]
    # A pin on `2.5+cpu` stays with that build, if the index has later ones.
    same_build = [version for version in newer if version.local == Version(current).local]
    return list(dict.fromkeys(map(str, same_build or newer)))


def unmet_requirements(request: InstallRequest, session: LookupSession) -> Iterator[UnmetRequirement]:
    install = session.engine().installs.install(request)
    for requirer, requires in install.requires.items():
        for name, specifier in requires.items():
            text = f"{requirer} {install.releases[requirer].version} requires {name}{specifier}"
            release, declared = install.releases.get(name), request.requirement_of(name)
            if release is None:  # the resolver leaves out a library that its requirers disagree on
                for other, others in install.requires.items():
                    if other > requirer and not agree(specifier, others.get(name, "")):
                        rival = f"{other} {install.releases[other].version} requires {name}{others[name]}"
                        yield UnmetRequirement(requirer, name, specifier, f"{text}, but {rival}", None)
            elif not SpecifierSet(specifier).contains(release.version, prereleases=True):
                unlocked = None
                if declared and declared.decided_by.path != "--with":
                    text += f", but {declared.decided_by.place} has {name}{declared.specifier}"
                    if declared.decided_by.kind is PinKind.LOCK and agree(specifier, declared.declared_range):
                        unlocked = joined(specifier, declared.declared_range)
                yield UnmetRequirement(requirer, name, specifier, text, unlocked)
