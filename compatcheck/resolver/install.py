"""What a fresh install of the declarations would get, worked out from metadata alone."""

from collections.abc import Collection, Sequence

from packaging.specifiers import SpecifierSet

from compatcheck.model.wheel import Release
from compatcheck.pins.model import DependencyOverride, EffectiveRequirement, PinKind
from compatcheck.resolver.choices import Choice
from compatcheck.resolver.conflicts import find_conflicts
from compatcheck.resolver.graph import ANY, Graph, Selection, satisfies
from compatcheck.resolver.missing import for_conda
from compatcheck.resolver.model import Conflict, Install
from compatcheck.wheels.catalog import Catalog


def install(
    requirements: Sequence[EffectiveRequirement],
    limits: Sequence[EffectiveRequirement],
    catalog: Catalog,
    *,
    skip: Collection[str],
    overrides: Collection[DependencyOverride] = (),
) -> Install:
    """`requirements` has at most one entry a name. Names in `skip` are never fetched."""
    catalog.admit(
        url
        for requirement in (*requirements, *limits)
        for url in (requirement.decided_by.url, requirement.decided_by.index)
    )
    main = [requirement for requirement in requirements if requirement.outright]
    influential = (PinKind.EXTRA, PinKind.GROUP) if catalog.config.solves_groups else (PinKind.EXTRA,)
    with_extras = [
        requirement for requirement in requirements if requirement.outright or _is_of(requirement, influential)
    ]
    graph = Graph(main, limits, catalog, skip, overrides)
    selection = _select(graph)
    of_main, conflicts = set(selection.chosen), find_conflicts(graph, selection)
    if len(with_extras) > len(main):
        before = selection
        graph = Graph(with_extras, limits, catalog, skip, overrides).after(before, keeping=of_main)
        selection = _select(graph)
        if _is_strained(graph, selection):
            graph = Graph(with_extras, limits, catalog, skip, overrides).after(before, keeping=())
            selection = _select(graph)
    if len(requirements) > len(with_extras):
        # A side file adds libraries, and never changes one that the main declarations install.
        graph = Graph(requirements, limits, catalog, skip, overrides).after(selection, keeping=of_main)
        selection = _select(graph)
    return _summary(graph, selection, conflicts)


def _is_strained(graph: Graph, selection: Selection) -> bool:
    """Whether the added requirements can't be met while the earlier versions are kept."""
    kept = (requirement for name, requirement in graph.requirements.items() if name in graph.fixed)
    return any(edge.name in graph.fixed and parent not in graph.fixed for parent, edge in selection.unmet()) or any(
        requirement.decided_by.url or not satisfies(graph.fixed[requirement.name], SpecifierSet(requirement.specifier))
        for requirement in kept
        if not requirement.outright
    )


def _is_of(requirement: EffectiveRequirement, kinds: Collection[PinKind]) -> bool:
    return any(pin and pin.kind in kinds for pin in (requirement.decided_by, requirement.range_pin))


def _select(graph: Graph) -> Selection:
    given: dict[str, Choice] = {}
    selection = graph.walk(given)
    unmet = (*selection.unmet(), *selection.disputed())
    if any(not (graph.settled(parent) and graph.settled(edge.name)) for parent, edge in unmet):
        from compatcheck.resolver.solver import solve

        given = solve(graph)
        selection = graph.walk(given)
    # Nobody knows which version of these the user has, and a guess could raise a false alarm.
    while uncertain := _uncertain(graph, selection) - {name for name, choice in given.items() if not choice.version}:
        given = selection.chosen | given | {name: Choice(name, None) for name in uncertain}
        selection = graph.walk(given)
    return selection


def _uncertain(graph: Graph, selection: Selection) -> set[str]:
    unmet = {edge.name for _, edge in selection.unmet()}
    by_url = {edge.name for edges in selection.edges.values() for edge in edges if edge.direct}
    return ((unmet | by_url) & selection.chosen.keys()) - graph.declared.keys() - graph.fixed.keys()


def _summary(graph: Graph, selection: Selection, conflicts: tuple[Conflict, ...]) -> Install:
    chosen = selection.chosen
    releases = {name: choice.release for name, choice in chosen.items() if choice.release}
    missing = {
        name: for_conda(each) if each.decided_by.from_conda else reason
        for name, each in graph.requirements.items()
        if (reason := chosen[name].missing)
    }
    edges = dict(selection.edges)
    for release in _undeclared(graph, releases):
        releases[release.name], edges[release.name] = release, graph.edges(release, "")
    requires = {}
    for name in sorted(releases):
        joined = dict.fromkeys(sorted(edge.name for edge in edges[name] if edge.name != name), ANY)
        for edge in edges[name]:
            if edge.name != name:
                joined[edge.name] &= edge.specifier
        requires[name] = {other: str(specifier) for other, specifier in joined.items()}
    return Install(dict(sorted(releases.items())), missing, requires, conflicts)


def _undeclared(graph: Graph, releases: dict[str, Release]) -> list[Release]:
    """The rest of the `--python` environment, less any other build of a package that the set already has."""
    catalog = graph.catalog
    others = [each for name, each in catalog.installed().items() if name not in releases and name not in graph.skip]
    if not others:
        return []
    taken = {name for names in catalog.top_levels_of(releases.values()) for name in names}
    return [
        release
        for release, names in zip(others, catalog.top_levels_of(others), strict=True)
        if not any(_owns(release, name, catalog) for name in taken.intersection(names))
    ]


def _owns(release: Release, top_level: str, catalog: Catalog) -> bool:
    """Whether it is the release's own, and not a namespace that others share."""
    paths = catalog.open(release).sizes
    return f"{top_level}/__init__.py" in paths or f"{top_level}.py" in paths
