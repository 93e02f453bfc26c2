"""The dependencies of a set of requirements, followed without backtracking."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from compatcheck.model.wheel import Release
from compatcheck.pins.model import EffectiveRequirement
from compatcheck.pins.versions import exact_version
from compatcheck.resolver.choices import Choice, choices, first_choice, installed_choice
from compatcheck.support.jobs import Memo
from compatcheck.wheels.catalog import Catalog

ANY = SpecifierSet()
_ONLY_WITH_AN_EXTRA = re.compile(r";(?!.* or ).*\bextra *== *['\"]\w")


class Edge(NamedTuple):
    """A requirement whose marker holds on the target."""

    name: str
    specifier: SpecifierSet
    extras: tuple[str, ...] = ()
    direct: bool = False  # it names a URL, which is followed only if the project declares it too


@dataclass
class Selection:
    """A choice for every distribution that the requirements reach, with the dependencies of each."""

    chosen: dict[str, Choice] = field(default_factory=dict)
    edges: dict[str, list[Edge]] = field(default_factory=dict)

    def unmet(self) -> Iterator[tuple[str, Edge]]:
        """Each requirement that the chosen version doesn't satisfy, with whose it is."""
        for parent, edges in self.edges.items():
            for edge in edges:
                if edge.name in self.chosen and not satisfies(self.chosen[edge.name], edge.specifier):
                    yield parent, edge


def satisfies(choice: Choice, specifier: SpecifierSet) -> bool:
    """Where nothing could be installed, there is nothing to object to."""
    return choice.version is None or specifier.contains(choice.version, prereleases=True)


class Graph:
    """What may be chosen for each name."""

    def __init__(
        self,
        requirements: Collection[EffectiveRequirement],
        limits: Collection[EffectiveRequirement],
        catalog: Catalog,
        skip: Collection[str],
    ) -> None:
        self.catalog, self.skip = catalog, skip
        self.requirements = {
            requirement.name: requirement
            for requirement in sorted(requirements, key=lambda requirement: requirement.name)
            if requirement.name not in skip
        }
        self.declared = {limit.name: limit for limit in limits} | self.requirements
        self.fixed: dict[str, Choice] = {}  # settled by an earlier stage
        self.preferred: dict[str, Choice] = {}  # to be kept, unless a requirement forces a change
        self._first: Memo[Choice] = Memo()
        self._edges: dict[tuple[str, str], list[Edge]] = {}
        self._markers = catalog.target.marker_environment()

    def after(self, earlier: Selection, keeping: Collection[str]) -> Self:
        """Build on an earlier selection, in which the versions of `keeping` may not change."""
        self.preferred = {name: choice for name, choice in earlier.chosen.items() if choice.release or choice.missing}
        self.fixed = {name: choice for name, choice in self.preferred.items() if name in keeping}
        return self

    def settled(self, name: str) -> Choice | None:
        """The choice for a name whose version no requirement can change."""
        if name in self.fixed or name not in self.declared:
            return self.fixed.get(name)
        requirement, first = self.declared[name], self._first_choice(name)
        from_environment = first.release is not None and first.release.is_installed
        one_way = (
            requirement.decided_by.url
            or exact_version(requirement.specifier)
            or first.version is None
            or from_environment
        )
        return first if one_way else None

    def options(self, name: str, required: SpecifierSet) -> Iterator[Choice]:
        """Those that satisfy `required`, the best first."""
        if settled := self.settled(name):
            yield from [settled] if satisfies(settled, required) else []
            return
        declared, preferred = self.declared.get(name), self.preferred.get(name)
        allowed = required & (declared.specifier if declared else "")
        if preferred and preferred.version and satisfies(preferred, allowed):
            yield preferred
        yield from (choice for choice in choices(name, declared, required, self.catalog) if choice != preferred)

    def best(self, name: str, required: SpecifierSet) -> Choice:
        """Never fails: a declaration outweighs what others require, and for the rest there may be nothing."""
        choice = next(self.options(name, required), None)
        if choice is None and name in self.declared:
            return self.settled(name) or self._first_choice(name)
        return choice or self.settled(name) or Choice(name, None)

    def readable(self, choice: Choice) -> Choice:
        """The choice, or what the `--python` environment has in its place."""
        if choice.release:
            return choice
        return installed_choice(choice.name, self.declared.get(choice.name), self.catalog) or choice

    def edges(self, release: Release | None, extra: str) -> list[Edge]:
        """What `release` requires with this extra, or with none if it is empty."""
        if release is None:
            return []
        if (release.identity, extra) not in self._edges:
            lines = (line for line in self.catalog.requires(release) if extra or not _ONLY_WITH_AN_EXTRA.search(line))
            self._edges[release.identity, extra] = [edge for line in lines if (edge := self._edge(line, extra))]
        return self._edges[release.identity, extra]

    def is_followed(self, edge: Edge) -> bool:
        return edge.name not in self.skip and (not edge.direct or edge.name in self.declared)

    def roots(self) -> list[Edge]:
        return [
            Edge(name, ANY, tuple(map(canonicalize_name, requirement.extras)))
            for name, requirement in self.requirements.items()
        ]

    def walk(self, given: Mapping[str, Choice]) -> Selection:
        """A level at a time, side by side. A name not in `given` gets the best that its requirements so far allow."""
        selection, seen, level = Selection(), set[tuple[str, str]](), self.roots()
        while level:
            required: dict[str, SpecifierSet] = {}
            for edge in level:
                if edge.name not in selection.chosen:
                    required[edge.name] = required.get(edge.name, ANY) & edge.specifier
            picks = self.catalog.side_by_side(functools.partial(self._pick, given), required.items())
            selection.chosen.update(zip(required, picks, strict=True))
            nodes = sorted({(edge.name, extra) for edge in level for extra in ("", *edge.extras)} - seen)
            seen.update(nodes)
            level = []
            for name, extra in nodes:
                edges = self.edges(selection.chosen[name].release, extra)
                selection.edges.setdefault(name, []).extend(edges)
                level += filter(self.is_followed, edges)
        return selection

    def _pick(self, given: Mapping[str, Choice], wanted: tuple[str, SpecifierSet]) -> Choice:
        choice = self.readable(given.get(wanted[0]) or self.best(*wanted))
        if choice.release:
            self.catalog.metadata(choice.release)  # fetched here, beside the others
        return choice

    def _first_choice(self, name: str) -> Choice:
        return self._first.get(name, lambda: first_choice(self.declared[name], self.catalog))

    def _edge(self, line: str, extra: str) -> Edge | None:
        requirement = _parsed(line)
        try:
            if requirement is None or (
                requirement.marker and not requirement.marker.evaluate(self._markers | {"extra": extra})
            ):
                return None
        except (ValueError, KeyError):  # a comparison that means nothing
            return None
        extras = tuple(sorted(map(canonicalize_name, requirement.extras)))
        return Edge(canonicalize_name(requirement.name), requirement.specifier, extras, requirement.url is not None)


@functools.cache
def _parsed(line: str) -> Requirement | None:
    """Old wheels say `>=1.0.*`, which installers of their day read as `>=1.0`."""
    try:
        return Requirement(re.sub(r"([<>]=? *[\d.]*\d)\.\*", r"\1", line))
    except (InvalidRequirement, RecursionError):
        return None
