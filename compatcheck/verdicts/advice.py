"""Looks up what would fix each fault: the nearest release that has the API, and where a name has moved."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from packaging.version import Version

from compatcheck.lookup.providers import VersionView, undeclared_requirement
from compatcheck.lookup.requests import Environment, Search
from compatcheck.model.evidence import FailingUse, Handling, NearestRelease, Role
from compatcheck.model.queries import FailureKind, Query
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.uses import Fault

_MAY_HAVE_MOVED = (FailureKind.MODULE, FailureKind.NAME, FailureKind.ATTRIBUTE)


def with_advice(faults: Sequence[Fault], lookups: Lookups) -> list[FailingUse]:
    """Other releases are opened only for the faults that a rule will report."""
    uses = [fault.use for fault in faults]
    searches: dict[Search, list[tuple[int, str]]] = defaultdict(list)
    for position, fault in enumerate(faults):
        if not _is_reported(fault.use):
            continue
        failure, view, query = fault.use.failure, fault.view, fault.lookup.query.up_to(fault.use.failure.step)
        if failure.kind is FailureKind.BROKEN:
            culprit = _culprit(fault, lookups)
            if culprit is None:
                continue
            view, query = culprit, _query_for(failure.missing, failure.owner)
            uses[position] = dataclasses.replace(fault.use, culprit=view.checked)
        elif failure.kind in _MAY_HAVE_MOVED and fault.use.fails_where_it_runs:
            homes = lookups.query_cache.homes(view.wheels, query, lookups.answer(fault.lookup, view))
            uses[position] = dataclasses.replace(fault.use, homes=homes)
        searches[_search(fault.use, view)].append((position, query.text))
    for search, wanted in searches.items():
        found = lookups.query_cache.nearest(search, [text for _, text in wanted])
        for position, text in wanted:
            if text in found and (version := found[text].version):
                nearest = NearestRelease(version, newer=Version(version) > Version(search.start))
                uses[position] = dataclasses.replace(uses[position], nearest=nearest)
            elif text in found:
                uses[position] = dataclasses.replace(
                    uses[position],
                    unverified_release=found[text].unverified,
                    no_release_has_it=found[text].is_exhaustive and search.end is None,
                )
    return uses


def _is_reported(use: FailingUse) -> bool:
    if use.handling is not Handling.CAUGHT or use.failure.kind is FailureKind.BROKEN:
        return True
    return use.disables_guard or (use.failure.kind is FailureKind.CALL and not use.rescued)


def _culprit(fault: Fault, lookups: Lookups) -> VersionView | None:
    wheels = fault.view.wheels
    if not isinstance(wheels, Environment):
        return None
    return lookups.providers(fault.path).describe(fault.use.failure.distribution, wheels)


def _query_for(missing: str, owner: str) -> Query:
    module, _, name = missing.rpartition(".")
    return Query(module, name) if module and module == owner else Query(missing)


def _search(use: FailingUse, view: VersionView) -> Search:
    """From a floor, the search ends at the version that runs."""
    checked = view.checked
    running = (o.checked for o in use.outcomes if o.checked.role is Role.RUNS)
    end = next((c.version for c in running if c.distribution == checked.distribution), None)
    requirement = view.requirement or undeclared_requirement(checked.distribution)
    return Search(view.wheels.request, requirement, checked.version, end if checked.role is Role.FLOOR else None)
