"""Backtracking with resolvelib, for the sets in which the newest of everything doesn't fit together."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet
from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep, Resolver

from compatcheck.resolver.choices import Choice
from compatcheck.resolver.graph import ANY, Edge, Graph, satisfies

MOST_RELEASES_TRIED = 300  # beyond the first of each name
_MOST_ROUNDS = 3000
_MOST_CONFLICTS = 8
_LOOK_AHEAD = 8

Key = tuple[str, str]  # a name, and one of its extras or ""


class _Demand(NamedTuple):
    key: Key
    specifier: SpecifierSet


class _Candidate(NamedTuple):
    key: Key
    choice: Choice


def solve(graph: Graph) -> dict[str, Choice]:
    """A choice for each name. One that is in a conflict gets its declaration's best, or nothing if it has none."""
    provider = _Provider(graph)
    for _ in range(_MOST_CONFLICTS):
        try:
            demands = [demand for edge in graph.roots() for demand in provider.demands(edge, ANY)]
            result = Resolver(provider, BaseReporter()).resolve(demands, max_rounds=_MOST_ROUNDS)
        except ResolutionImpossible as conflict:
            names = {cause.requirement.key[0] for cause in conflict.causes} - provider.given_up.keys()
            if not names:
                break
            graph.impossible |= names
            for name in sorted(names):
                provider.give_up(name)
        except ResolutionTooDeep:
            break
        else:
            return {name: candidate.choice for (name, extra), candidate in result.mapping.items() if not extra}
    return provider.given_up


class _Provider(AbstractProvider[_Demand, _Candidate, Key]):
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tried: dict[str, set[Choice]] = {}
        self._retries = 0
        self.given_up: dict[str, Choice] = {}

    def give_up(self, name: str) -> None:
        graph = self._graph
        self.given_up[name] = (
            graph.best(name, ANY) if name in graph.declared or name in graph.fixed else Choice(name, None)
        )

    def demands(self, edge: Edge, specifier: SpecifierSet) -> list[_Demand]:
        return [_Demand((edge.name, extra), specifier) for extra in ("", *edge.extras)]

    def identify(self, requirement_or_candidate: _Demand | _Candidate) -> Key:
        return requirement_or_candidate.key

    def get_preference(
        self,
        identifier: Key,
        resolutions: Mapping[Key, _Candidate],
        candidates: Mapping[Key, Iterator[_Candidate]],
        information: Mapping[Key, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> tuple[bool, bool, bool, bool, Key]:
        """What is decided early is given up last."""
        graph, name = self._graph, identifier[0]
        in_conflict = any(cause.requirement.key[0] == name for cause in backtrack_causes)
        is_open = name not in self.given_up and graph.settled(name) is None
        return is_open, name not in graph.requirements, name not in graph.preferred, not in_conflict, identifier

    def find_matches(
        self,
        identifier: Key,
        requirements: Mapping[Key, Iterator[_Demand]],
        incompatibilities: Mapping[Key, Iterator[_Candidate]],
    ) -> Callable[[], Iterable[_Candidate]]:
        name = identifier[0]
        demands = (demand for key in {identifier, (name, "")} if key in requirements for demand in requirements[key])
        required = functools.reduce(SpecifierSet.__and__, (demand.specifier for demand in demands), ANY)
        ruled_out = {candidate.choice for candidate in incompatibilities[identifier]}

        def matches() -> Iterator[_Candidate]:
            options = [self.given_up[name]] if name in self.given_up else self._graph.options(name, required)
            return (_Candidate(identifier, choice) for choice in options if choice not in ruled_out)

        return matches

    def is_satisfied_by(self, requirement: _Demand, candidate: _Candidate) -> bool:
        return requirement.key[0] in self.given_up or satisfies(candidate.choice, requirement.specifier)

    def get_dependencies(self, candidate: _Candidate) -> Iterable[_Demand]:
        graph, (name, extra), choice = self._graph, candidate.key, candidate.choice
        self._count(choice)
        demands = [_Demand((name, ""), SpecifierSet(f"==={choice.version}"))] if extra and choice.version else []
        for edge in filter(graph.is_followed, graph.edges(choice.release, extra)):
            if settled := graph.settled(edge.name):
                # Between two pins there is nothing to search for.
                is_moot = graph.settled(name) is not None or satisfies(settled, edge.specifier)
                demands += self.demands(edge, ANY if is_moot else edge.specifier)
            elif edge.name in graph.declared or next(graph.options(edge.name, edge.specifier), None):
                demands += self.demands(edge, edge.specifier)
        return demands

    def _count(self, choice: Choice) -> None:
        tried = self._tried.setdefault(choice.name, set())
        if tried and choice not in tried:
            self._retries += 1
            if self._retries > MOST_RELEASES_TRIED:
                raise ResolutionTooDeep(self._retries)
            if len(tried) % _LOOK_AHEAD == 2:
                self._look_ahead(choice)
        tried.add(choice)

    def _look_ahead(self, choice: Choice) -> None:
        """A walk down the versions would else wait for each one's metadata in turn."""
        catalog = self._graph.catalog
        older = self._graph.options(choice.name, SpecifierSet(f"<{choice.version.public}" if choice.version else ""))
        for release in (each.release for each in itertools.islice(older, _LOOK_AHEAD) if each.release):
            catalog.in_background(functools.partial(catalog.metadata, release))
