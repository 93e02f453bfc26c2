"""Declarations that no installer could satisfy together, because they need different versions of one library."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compatcheck.pins.model import EffectiveRequirement, PinKind
from compatcheck.pins.versions import agree, exact_version
from compatcheck.resolver.choices import Choice
from compatcheck.resolver.graph import ANY, Edge, Graph, Selection
from compatcheck.resolver.model import Conflict

_MOST_RELEASES = 300  # of one range; with more, a conflict is not proven


class _Claim(NamedTuple):
    """What one declaration certainly asks of a library."""

    declared: str
    specifiers: tuple[str, ...]  # one for each release that could be installed for it
    words: str


def find_conflicts(graph: Graph, selection: Selection) -> tuple[Conflict, ...]:
    """Only those that are proven: they hold for every release that the two declarations allow."""
    askers: dict[str, list[tuple[str, Edge]]] = defaultdict(list)
    for parent, edges in selection.edges.items():
        for edge in filter(graph.is_followed, edges):
            askers[edge.name].append((parent, edge))
    conflicts = []
    for library, edges_to_it in sorted(askers.items()):
        own = graph.declared.get(library)
        own = own if own and _is_binding(own) else None
        if agree(own.specifier if own else "", *(str(edge.specifier) for _, edge in edges_to_it)):
            continue
        claims = [_Claim(library, (own.specifier,), f"{library}{own.specifier} is declared")] if own else []
        for parent in dict.fromkeys(parent for parent, _ in edges_to_it if parent != library):
            claims += itertools.islice(_claims(graph, askers, parent, library), 1)
        for one, other in itertools.combinations(claims, 2):
            if one.declared != other.declared and not any(
                itertools.starmap(agree, itertools.product(one.specifiers, other.specifiers))
            ):
                conflicts.append(Conflict(library, (one.declared, other.declared), f"{one.words}, but {other.words}"))
                break
    return tuple(conflicts)


def _is_binding(requirement: EffectiveRequirement) -> bool:
    """A lock was solved by its installer, conda has metadata of its own, and `with` is a deliberate override."""
    pin = requirement.decided_by
    return not (pin.kind is PinKind.LOCK or pin.from_conda or pin.overrides or pin.is_forced)


def _claims(graph: Graph, askers: dict[str, list[tuple[str, Edge]]], parent: str, library: str) -> Iterator[_Claim]:
    """`parent` is declared, or one exact pin requires it."""
    if parent in graph.requirements:
        ways = [(parent, ANY)]
    else:
        pinned = ((name, edge) for name, edge in askers.get(parent, ()) if name in graph.requirements)
        ways = [(name, edge.specifier) for name, edge in pinned if graph.settled(name)]
    for declared, allowed in ways:
        if not (graph.settled(parent) or exact_version(str(allowed)) or library in graph.impossible):
            continue  # a range is gone through only where the solver has done so already
        releases = list(itertools.islice(graph.options(parent, allowed), _MOST_RELEASES + 1))
        if _is_binding(graph.requirements[declared]) and 0 < len(releases) <= _MOST_RELEASES:
            specifiers = tuple(_required(graph, choice, library) for choice in releases)
            through = "" if declared == parent else f", which {declared} requires,"
            others = " (no other allowed release fits either)" if len(releases) > 1 else ""
            words = f"{parent} {releases[0].version}{through} requires {library}{specifiers[0]}{others}"
            yield _Claim(declared, specifiers, words)


def _required(graph: Graph, choice: Choice, library: str) -> str:
    extras = next((root.extras for root in graph.roots() if root.name == choice.name), ())
    edges = (edge for extra in ("", *extras) for edge in graph.edges(choice.release, extra) if edge.name == library)
    return ",".join(dict.fromkeys(filter(None, (str(edge.specifier) for edge in edges))))
