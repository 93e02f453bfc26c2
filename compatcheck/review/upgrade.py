"""`upgrade`: check the project against newer releases of its libraries, and find the newest safe one of each."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from msgspec import structs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from compatcheck.cache.keys import code_key
from compatcheck.inputs import Inputs
from compatcheck.lookup.session import LookupSession
from compatcheck.model.findings import Feature, FeatureState, Finding, Severity
from compatcheck.model.upgrades import Revival, Upgrade, UpgradePlan
from compatcheck.review.installs import (
    Overrides,
    UnmetRequirement,
    newer_releases,
    requests_of,
    unmet_requirements,
    with_overrides,
)
from compatcheck.review.matching import Differences
from compatcheck.review.survey import Survey, survey
from compatcheck.runner import OpenProject
from compatcheck.settings.model import Settings
from compatcheck.settings.spelling import unknown_word
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.progress import Progress, prefixed

_MOST_UNLOCKING_ROUNDS = 8
Versions = Mapping[str, str]  # the release to try, by distribution


class UpgradePlanner:
    """Each trial is a check with some pins overridden. Sources are parsed once, and answers come from the cache."""

    def __init__(self, project: OpenProject, settings: Settings, progress: Progress) -> None:
        self._project, self._progress, self._settings = project, progress, settings
        project.start_reading()
        self.targets = self._targets({})
        self._today = survey(project, self.targets, progress)
        self._settings = replace(settings, refresh=False)  # once is enough
        self._surveys: dict[tuple[tuple[str, str], ...], Survey] = {}

    def plan(self, requirements: Sequence[str]) -> UpgradePlan:
        wanted = dict(map(self._parsed, requirements)) or dict.fromkeys(sorted(self._today.imported), "")
        upgrades, up_to_date, notices = [], [], list[str]()
        progress = self._progress
        for number, (name, specifier) in enumerate(wanted.items(), 1):
            self._progress = prefixed(progress, f"{number}/{len(wanted)} {name}")
            if releases := self._releases(name, specifier, notices):
                upgrades.append(self._upgrade(name, releases))
            elif releases is not None:
                up_to_date.append(name)
            self._surveys.clear()
        self._progress = progress
        summary = self._today.result.summary
        summary = replace(summary, notices=tuple(dict.fromkeys([*summary.notices, *notices])))
        return UpgradePlan(tuple(upgrades), tuple(up_to_date), summary)

    def safe_together(self, versions: Versions) -> dict[str, str]:
        """Releases that are each safe may still clash with each other. Returns as many as can be combined."""
        if len(versions) < 2 or not self._obstacles(versions):
            return dict(versions)
        kept: dict[str, str] = {}
        for name, version in versions.items():
            if not self._obstacles({**kept, name: version}):
                kept[name] = version
        return kept

    def _parsed(self, text: str) -> tuple[str, str]:
        requirement = Requirement(text)
        name = canonicalize_name(requirement.name)
        if requirement.url:
            raise CompatcheckError(f"to try one file of {name}, use `compatcheck check --with`")
        if name not in self._today.versions:
            cause = unknown_word("library", name, sorted(self._today.versions))
            raise CompatcheckError(f"no version of {name} is checked, so there is nothing to compare with: {cause}")
        return name, str(requirement.specifier)

    def _releases(self, name: str, specifier: str, notices: list[str]) -> list[str] | None:
        """The newer releases, oldest first. None, with a notice, if there is no index to ask."""
        self._progress("listing releases")
        with self._session(self.targets[0]) as session:
            requests = requests_of(self.targets[0], self._scopes([name]), session)
            declared = next(filter(None, (request.requirement_of(name) for request in requests)), None)
            if declared and declared.decided_by.url:
                notices.append(f"{name} is pinned to a URL, so its newer releases were not looked up")
                return None
            releases = newer_releases(name, specifier, self._current(name), requests[0], session)
        notices += session.notices
        if specifier and not releases and not Requirement(name + specifier).specifier.contains(self._current(name)):
            raise CompatcheckError(f"no readable release of {name}{specifier} is newer than {self._current(name)}")
        return releases

    def _upgrade(self, name: str, releases: list[str]) -> Upgrade:
        target = releases[-1]
        # Conflicts are found from metadata alone, so they narrow the search before any code is checked.
        allowed = _count_passing(releases, lambda version: not self._resolve({name: version})[1])
        safe = _count_passing(releases[:allowed], lambda version: not self._obstacles({name: version}))
        held_by = self._obstacles({name: releases[safe]}) if safe < len(releases) else []
        if safe < allowed < len(releases):
            held_by += self._obstacles({name: releases[allowed]})
        at_target = self._differences({name: target})
        return Upgrade(
            distribution=name,
            current=self._current(name),
            target=target,
            safe=releases[safe - 1] if safe else self._current(name),
            held_by=tuple(dict.fromkeys(held_by)),
            # A conflict between pins is in `held_by` already.
            findings=tuple(f for f in at_target.new_findings if allowed == len(releases) or f.rule != "unresolved-pin"),
            revived=tuple(
                Revival(feature, self._first_with(feature, name, releases))
                for feature in at_target.features(FeatureState.DEAD, FeatureState.LIVE)
            ),
            unverified=len(self._differences({name: releases[safe - 1]}).newly_unverified()) if safe else 0,
        )

    def _first_with(self, feature: Feature, name: str, releases: list[str]) -> str:
        def is_live(version: str) -> bool:
            revived = self._differences({name: version}).features(FeatureState.DEAD, FeatureState.LIVE)
            return any(other.place == feature.place for other in revived)

        return releases[bisect.bisect_left(releases, True, hi=len(releases) - 1, key=is_live)]

    def _obstacles(self, versions: Versions) -> list[str]:
        """Why these releases are not safe: other pins forbid them, or they bring new errors or warnings."""
        if conflicts := self._resolve(versions)[1]:
            return [conflict.text for conflict in conflicts]
        new = [finding for finding in self._differences(versions).new_findings if finding.severity is not Severity.NOTE]
        return [_described(versions, new)] if new else []

    def _differences(self, versions: Versions) -> Differences:
        before = self._before(list(versions))
        return Differences(before, self._survey(self._resolve(versions, move_dependencies=True)[0], before))

    def _before(self, names: list[str]) -> Survey:
        """An override also drops a range's floor and applies in every scope, so both sides get one, to be alike."""
        declarations = self.targets[0].declarations
        pins = [pin for pin in declarations.pins if pin.name in names]
        is_exact = len(pins) == len(names) and all(pin.specifier == f"=={self._current(pin.name)}" for pin in pins)
        if is_exact and len(declarations.scopes) == 1:
            return self._today
        return self._survey({name: f"=={self._current(name)}" for name in names}, None)

    def _survey(self, overrides: Overrides, earlier: Survey | None) -> Survey:
        key = tuple(sorted(overrides.items()))
        if key not in self._surveys:
            progress = prefixed(self._progress, f"trying {' '.join(next(iter(overrides.items()))).replace('==', '')}")
            progress("resolving")
            self._surveys[key] = survey(self._project, self._targets(overrides), progress, earlier)
        return self._surveys[key]

    def _resolve(
        self, versions: Versions, *, move_dependencies: bool = False
    ) -> tuple[Overrides, list[UnmetRequirement]]:
        """The overrides that install these releases, and the conflicts that are new with them.

        A dependency that only a lock holds is allowed to move, as it would when the lock is refreshed. With
        `move_dependencies`, so is a pinned one, or the findings would only repeat the conflict.
        """
        overrides, scopes = {name: f"=={version}" for name, version in versions.items()}, self._scopes(list(versions))
        known = {(each.requirer, each.name, each.specifier) for each in self._unmet({}, scopes)}
        for _ in range(_MOST_UNLOCKING_ROUNDS):
            unmet = [e for e in self._unmet(overrides, scopes) if (e.requirer, e.name, e.specifier) not in known]
            unlocked = {each.name: each.unlocked for each in unmet if each.unlocked}
            if move_dependencies:
                needed = (each for each in unmet if each.requirer in overrides and each.name not in overrides)
                unlocked = {each.name: each.specifier for each in needed} | unlocked
            if not unlocked:
                break
            overrides |= unlocked
        return overrides, unmet

    def _unmet(self, overrides: Overrides, scopes: list[str]) -> list[UnmetRequirement]:
        unmet: list[UnmetRequirement] = []
        for inputs in self._targets(overrides) if overrides else self.targets:
            with self._session(inputs) as session:
                for request in requests_of(inputs, scopes, session):
                    unmet += unmet_requirements(request, session)
        return unmet

    def _targets(self, overrides: Overrides) -> list[Inputs]:
        """A snapshot still chooses the Python and the platform, but it knows no newer release."""
        targets = self._project.inputs(with_overrides(self._settings, overrides))
        return [structs.replace(inputs, snapshot=None) for inputs in targets]

    def _session(self, inputs: Inputs) -> LookupSession:
        return LookupSession(self._settings, inputs.target, self._project.store, code_key(), self._progress)

    def _scopes(self, names: list[str]) -> list[str]:
        return sorted({scope for name in names for scope in self._today.imported.get(name, ())}) or ["."]

    def _current(self, name: str) -> str:
        return min(self._today.versions[name], key=Version)


def _count_passing(releases: Sequence[str], passes: Callable[[str], bool]) -> int:
    """The length of the list up to its newest passing release. Bisects, unless the newest of all passes."""
    if not releases or passes(releases[-1]):
        return len(releases)
    return bisect.bisect_left(releases, True, hi=len(releases) - 1, key=lambda version: not passes(version))


def _described(versions: Versions, findings: Sequence[Finding]) -> str:
    releases = ", ".join(f"{name} {version}" for name, version in versions.items())
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    return f"{releases} brings {findings[0].rule} at {findings[0].place}{more}: {findings[0].message}"
