"""The dependencies of a set of requirements, followed without backtracking."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from compatcheck.index.failures import OutageError, RefusalError
from compatcheck.model.wheel import Release
from compatcheck.pins.index_options import EVERY_NAME
from compatcheck.pins.model import DependencyOverride, EffectiveRequirement
from compatcheck.pins.versions import agree, exact_version
from compatcheck.resolver.choices import Choice, choices, first_choice, installed_choice
from compatcheck.resolver.model import Missing, MissingKind
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.jobs import Memo
from compatcheck.wheels.catalog import Catalog

ANY = SpecifierSet()
_COMMAND_RETRY_SECONDS = 3600  # so that not every commit waits for an index that only an image can reach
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

    def disputed(self) -> Iterator[tuple[str, Edge]]:
        """Each requirement on a name for which nothing was chosen, where others ask for other versions of it."""
        lacking = {name for name, choice in self.chosen.items() if choice.version is None}
        asked = [(parent, edge) for parent, edges in self.edges.items() for edge in edges if edge.name in lacking]
        for parent, edge in asked:
            if not agree(*(str(other.specifier) for _, other in asked if other.name == edge.name)):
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
        overrides: Collection[DependencyOverride] = (),
    ) -> None:
        self.catalog, self.skip = catalog, skip
        self._overrides = {(each.name, each.parent): each.specifier for each in overrides}
        self._inherited = {each.name: each.decided_by.indexes for each in requirements}
        self._is_optional = False  # whether the installer could do without all that this stage adds
        self.requirements = {
            requirement.name: requirement
            for requirement in sorted(requirements, key=lambda requirement: requirement.name)
            if requirement.name not in skip
        }
        self.declared = {limit.name: limit for limit in limits} | self.requirements
        self.fixed: dict[str, Choice] = {}  # settled by an earlier stage
        self.preferred: dict[str, Choice] = {}  # to be kept, unless a requirement forces a change
        self.impossible: set[str] = set()  # the names for which the solver found that no version fits
        self._first: Memo[Choice] = Memo()
        self._edges: dict[tuple[str, str], list[Edge]] = {}
        self._markers = catalog.target.marker_environment()

    def after(self, earlier: Selection, keeping: Collection[str]) -> Self:
        """Build on an earlier selection, in which the versions of `keeping` may not change."""
        self.preferred = {name: choice for name, choice in earlier.chosen.items() if choice.release or choice.missing}
        self.fixed = {name: choice for name, choice in self.preferred.items() if name in keeping}
        self._is_optional = True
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
        try:
            for choice in choices(name, declared, required, self.catalog, self._inherited.get(name)):
                yield from [self._opened(choice)] if choice != preferred else []
        except (RefusalError, OutageError) as error:
            yield self._blocked(name, error)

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
            stated = filter(None, (self._edge(line, extra) for line in lines))
            edges = list(filter(None, (self._overridden(edge, release.name) for edge in stated)))
            for edge in edges:
                self._inherited.setdefault(edge.name, self._inherited.get(release.name))
            self._edges[release.identity, extra] = edges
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
        def choose() -> Choice:
            try:
                return self._opened(first_choice(self.declared[name], self.catalog, self._inherited.get(name)))
            except (RefusalError, OutageError) as error:
                return self._blocked(name, error)

        return self._first.get(name, choose)

    def _opened(self, choice: Choice) -> Choice:
        """An optional wheel is opened at once, so that a refusal comes here and not later."""
        if self._is_optional and choice.release:
            self.catalog.metadata(choice.release)
            self.catalog.top_levels(choice.release)
        return choice

    def _blocked(self, name: str, error: CompatcheckError) -> Choice:
        """An outage of the main indexes ends the run, since then nothing says that the rest is complete."""
        if not self._is_optional or (isinstance(error, OutageError) and not self._inherited.get(name)):
            raise error
        if name in self.declared and self.declared[name].is_from_command:
            self.catalog.retry_after(0 if self.catalog.config.offline else _COMMAND_RETRY_SECONDS)
        else:
            self.catalog.retry_next_time()
        advice = f"make it available, or leave it unverified with --unchecked {name}"
        return Choice(name, None, None, Missing(MissingKind.BLOCKED, f"{name} can't be read: {error}", advice))

    def _overridden(self, edge: Edge, parent: str) -> Edge | None:
        for key in ((edge.name, parent), (edge.name, EVERY_NAME)):
            if key in self._overrides:
                specifier = self._overrides[key]
                return None if specifier is None else Edge(edge.name, SpecifierSet(specifier), edge.extras)
        return edge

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
