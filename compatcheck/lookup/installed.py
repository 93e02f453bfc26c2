"""A set of releases, presented to `surface` as if they were installed together."""

import functools
from collections.abc import Mapping, Sequence

from compatcheck.lookup.package_owners import claims_of
from compatcheck.lookup.tables import PackageOwners
from compatcheck.model.queries import AT_IMPORT, Answer, Failure, FailureKind, Query, Verdict, unknown
from compatcheck.model.wheel import Release, Wheel
from compatcheck.surface.modules.children import NO_MODULE
from compatcheck.surface.modules.namespaces import is_namespace, missing_child
from compatcheck.surface.spelling import CUT, MOST_OFFERS
from compatcheck.wheels.catalog import Catalog


class InstalledSet:
    """A `WheelSet`. Of conflicting builds of one package it shows only the first, in the order of `releases`."""

    def __init__(self, releases: Mapping[str, Release], catalog: Catalog) -> None:
        self._releases, self._catalog = releases, catalog
        self._wheels: dict[str, Sequence[Wheel]] = {}

    def version_of(self, distribution: str) -> str | None:
        release = self._releases.get(distribution)
        return release.version if release else None

    def identity_of(self, top_level: str) -> list[tuple[str, str]]:
        """The same in any set that has the same files under this name. It opens no wheel."""
        return [(release.name, release.identity) for release in self._by_top_level.get(top_level, ())]

    def wheels_with(self, top_level: str) -> Sequence[Wheel]:
        if top_level not in self._wheels:
            wheels = self._holders(top_level)
            conflicting = self.claims(top_level).packages.values() if len(wheels) > 1 else ()
            hidden = {name for held in conflicting for name in held[1:]}
            self._wheels[top_level] = [wheel for wheel in wheels if wheel.release.name not in hidden]
        return self._wheels[top_level]

    @functools.cached_property
    def by_distribution(self) -> dict[str, Wheel]:
        return {name: self._catalog.open(release) for name, release in self._releases.items()}

    def top_levels_of(self, distribution: str) -> tuple[str, ...]:
        return self._catalog.top_levels(self._releases[distribution]) if distribution in self._releases else ()

    def claims(self, top_level: str) -> PackageOwners:
        holders = self._holders(top_level)
        return PackageOwners(claims_of(top_level, holders).packages, bool(holders) and is_namespace(top_level, holders))

    def missing_child(self, query: Query) -> str | None:
        """The child of a namespace package that the query imports, if no wheel has it."""
        return missing_child(query, self._holders(query.top_level))

    def without_top_level(self, query: Query, distribution: str, complete: bool) -> Answer:
        """The answer where `distribution` should hold the query's top-level name, and no wheel lists it."""
        top_level, release = query.module.partition(".")[0], self._releases[distribution]
        offers = tuple(self._catalog.top_levels(release))
        paths = self._catalog.open(release).sizes
        if not offers or not complete:
            return unknown(f"{distribution} doesn't hold `{top_level}`, which may come from a wheel that it requires")
        if any(path.endswith(".pth") for path in paths) and any(_could_be(top_level, path) for path in paths):
            return unknown(f"{distribution} adds folders to the import path with a .pth file")
        offers = (*offers[:MOST_OFFERS], CUT) if len(offers) > MOST_OFFERS else offers
        failure = Failure(FailureKind.MODULE, AT_IMPORT, top_level, NO_MODULE, distribution, offers=offers)
        return Answer(Verdict.ABSENT, failure=failure)

    def _holders(self, top_level: str) -> list[Wheel]:
        return [self._catalog.open(release) for release in self._by_top_level.get(top_level, ())]

    @functools.cached_property
    def _by_top_level(self) -> dict[str, list[Release]]:
        releases = list(self._releases.values())
        self._catalog.top_levels_of(releases)
        holders: dict[str, list[Release]] = {}
        for release in releases:
            for top_level in self._catalog.top_levels(release):
                holders.setdefault(top_level, []).append(release)
        return holders


def _could_be(top_level: str, path: str) -> bool:
    """A .pth file may name a folder at any depth, and the module in it may be a package or compiled."""
    return any(part.partition(".")[0] == top_level for part in path.split("/")[1:])
