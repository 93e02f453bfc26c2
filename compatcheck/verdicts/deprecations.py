"""The uses that the version which runs warns about."""

from collections.abc import Iterator

from compatcheck.model.evidence import DeprecatedUse, Role
from compatcheck.model.queries import AT_IMPORT
from compatcheck.source.facts import Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.reachability import Reachability, Reached


def deprecated_uses(codebase: Codebase, lookups: Lookups, reachability: Reachability) -> tuple[DeprecatedUse, ...]:
    """One for each place, since several uses may share a step."""
    warned = {lookup for lookup in lookups.all() if any(answer.deprecations for answer in lookup.answers.values())}
    found: dict[tuple[str, int, int, int], DeprecatedUse] = {}
    for path in codebase.facts if warned else ():
        table = lookups.table(path)
        for use in (use for use in codebase.library_uses(path) if table[use.query] in warned):
            for one in _of_use(codebase, lookups, reachability, path, use):
                found.setdefault((path, one.place.cell or 0, one.place.line, one.place.column), one)
    return tuple(found[key] for key in sorted(found))


def _of_use(
    codebase: Codebase, lookups: Lookups, reachability: Reachability, path: str, use: Use
) -> Iterator[DeprecatedUse]:
    lookup = lookups.table(path)[use.query]
    query = lookup.query
    for view in (view for view in lookup.provider.views if view.checked.role is Role.RUNS):
        for warning in lookups.answer(lookup, view).deprecations:
            if warning.step < use.first_step or reachability.of(path, use, view) is not Reached.YES:
                continue
            is_call = query.call is not None and warning.step == len(query.steps) - 1
            position = 0 if warning.step == AT_IMPORT else warning.step - use.first_step
            place = codebase.place(path, *use.mark(position))
            api, scope = query.up_to(warning.step).api, reachability.context(path, use).scope
            yield DeprecatedUse(api, place, scope, view.checked, warning.category, warning.advice, is_call)
