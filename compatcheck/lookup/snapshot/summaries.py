"""Takes the summaries for a snapshot, and leaves out each absence that the veto would doubt."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from compatcheck.lookup.engine import QueryEngine
from compatcheck.lookup.requests import Wheels
from compatcheck.lookup.session import LookupSession
from compatcheck.lookup.tables import Table
from compatcheck.model.queries import Query, Verdict
from compatcheck.model.wheel import Wheel
from compatcheck.support import codec
from compatcheck.support.progress import Progress
from compatcheck.surface.summaries.answers import absent_name
from compatcheck.surface.summaries.calls import UNUSED_NAME
from compatcheck.surface.summaries.model import ClosedNames, ModuleSummary
from compatcheck.surface.summaries.summariser import Summariser
from compatcheck.veto.inventory import listed_names

_SUMMARIES = Table("snapshot summaries", dict[str, ModuleSummary])  # only the cache holds it


def vetted_summaries(
    session: LookupSession, wheels: Wheels, owners: Mapping[str, str], progress: Progress
) -> dict[str, ModuleSummary]:
    """`owners` maps the text of each query to the distribution that it belongs to."""
    engine = session.engine()
    installed = engine.installs.installed(wheels)
    # Building an sdist may add anything, so only the answers that the check needed are kept for one.
    libraries: dict[str, dict[str, str]] = {}
    for text, owner in sorted(owners.items()):
        if (wheel := installed.by_distribution.get(owner)) and not wheel.release.is_sdist:
            libraries.setdefault(Query.parse(text).module.partition(".")[0], {})[text] = owner
    keys = {codec.digest(queries): library for library, queries in libraries.items()}

    def compute(unknown: list[str]) -> dict[str, dict[str, ModuleSummary]]:
        surface, found = Summariser(installed, engine.installs.target_of(wheels.request)), {}
        for key in sorted(unknown, key=keys.__getitem__):
            progress(f"summarising {keys[key]}")
            queries = libraries[keys[key]]
            found[key] = _vetted(engine, wheels, surface.summaries(map(Query.parse, queries)), queries)
        return found

    found = session.results.get_or_compute(_SUMMARIES, wheels.key, keys, compute)
    return {module: summary for summaries in found.values() for module, summary in summaries.items()}


def _vetted(
    engine: QueryEngine, wheels: Wheels, summaries: dict[str, ModuleSummary], owners: Mapping[str, str]
) -> dict[str, ModuleSummary]:
    owner_of = {Query.parse(text).module: owner for text, owner in owners.items()}
    failing = [module for module, summary in summaries.items() if summary.imported.verdict is not Verdict.PRESENT]
    imports = engine.answers(wheels, {module: owner_of[module] for module in failing if module in owner_of})
    probes = {}
    for module, key, closed in _closed_objects(summaries):
        probe = Query(module, None, (*key.split(), f".{UNUSED_NAME}"))
        if answer := absent_name(closed, probe, len(probe.steps) - 1):
            probes[f"{module} {key}"] = answer
    proven = {label for label, answer in engine.vetted(wheels, probes).items() if answer.failure}
    for module, key, closed in list(_closed_objects(summaries)):
        listed = (
            set()
            if key
            else listed_names(closed.owner, engine.installs.installed(wheels).wheels_with(module.split(".")[0]))
        )
        objects = summaries[module].objects
        undecided = tuple(sorted({*closed.undecided, *listed} - objects[key].members.keys()))
        is_proven = f"{module} {key}" in proven
        objects[key] = replace(objects[key], closed=replace(closed, undecided=undecided) if is_proven else None)
    kept = {module: summary for module, summary in summaries.items() if module not in failing}
    return kept | {module: ModuleSummary(imported=answer) for module, answer in imports.items()}


def _closed_objects(summaries: Mapping[str, ModuleSummary]) -> Iterator[tuple[str, str, ClosedNames]]:
    for module, summary in summaries.items():
        yield from ((module, key, one.closed) for key, one in summary.objects.items() if one.closed)


def patchers_of(engine: QueryEngine, wheels: Wheels, summaries: Mapping[str, ModuleSummary]) -> dict[str, list[Wheel]]:
    """For each distribution that a summary can prove a name absent from, the wheels that the veto would search."""
    own, surroundings = engine.installs.installed(wheels).by_distribution, engine.surroundings(wheels)
    return {
        name: [own[name], *(wheel for wheel, _ in surroundings.wheels_around(name))]
        for name in sorted({closed.distribution for *_, closed in _closed_objects(summaries)})
        if name in own and not own[name].release.is_sdist
    }
