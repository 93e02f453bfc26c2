"""Each guard with the verdicts on what it attempts, and the map of optional features that follows from them."""

from collections.abc import Callable, Sequence

from compatcheck.lookup.providers import covers_its_range
from compatcheck.model.evidence import CheckedGuard, FailingUse, LibraryUse
from compatcheck.model.findings import Feature, FeatureState, Place
from compatcheck.model.guards import Guard, GuardId
from compatcheck.model.queries import AT_IMPORT, FailureKind, Verdict
from compatcheck.source.facts import Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.verdicts.handlers import absence_handler, is_explicit
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.reachability import Reachability
from compatcheck.verdicts.uses import Fallbacks


def checked_guards(
    codebase: Codebase,
    lookups: Lookups,
    reachability: Reachability,
    fallbacks: Fallbacks,
    failing: Sequence[FailingUse],
    describe: Callable[[str, Use], LibraryUse],
) -> tuple[CheckedGuard, ...]:
    """A `try` with no import is among them only where it catches a proven absence."""
    around = [(use.catcher.place.path, use.catcher.guard.site.id, use) for use in failing if use.catcher]
    covered = {(path, guard_id) for path, guard_id, use in around if _is_an_error(use)}
    dead = {(path, guard_id) for path, guard_id, use in around if use.fails_where_it_runs}
    needed = {(path, guard_id) for path, guard_id, use in around if not use.fails_where_it_runs}
    guards = []
    for path, facts in codebase.facts.items():
        for guard in facts.guards:
            key = (path, guard.site.id)
            if not is_explicit(guard) and key not in covered:
                continue
            uses = _own_uses(path, guard.site.id, reachability)
            described = tuple(describe(path, use) for use in uses)
            state = FeatureState.DEAD if key in dead else _state(described)
            always_works = fallbacks[key].replaced and state is FeatureState.LIVE and _always_works(path, uses, lookups)
            always_works = always_works and not reachability.attempt(path, guard.site.id, None).doubtful
            place = _place(path, guard, codebase)
            guards.append(
                CheckedGuard(
                    path, place, guard, fallbacks[key], described, state, always_works, key in needed, key in covered
                )
            )
    return tuple(guards)


def features_of(guards: Sequence[CheckedGuard]) -> tuple[Feature, ...]:
    return tuple(_feature(guard) for guard in guards if guard.uses)


def _feature(guard: CheckedGuard) -> Feature:
    telling = {FeatureState.DEAD: Verdict.ABSENT, FeatureState.UNVERIFIED: Verdict.UNKNOWN}.get(guard.state)
    use = next((use for use in guard.uses if use.verdict is telling), guard.uses[0])
    version = use.checked.version if use.checked else None
    absent = f"`{use.api}` is unavailable in {use.distribution} {version}" if use.verdict is Verdict.ABSENT else ""
    return Feature(
        state=guard.state,
        place=use.place,
        api=use.api,
        library=use.distribution or use.library,
        version=version,
        declared_at=use.declared_at,
        gate=guard.fallback.gate,
        fallback=guard.fallback.kind,
        detail=absent or use.reason,
    )


def _is_an_error(use: FailingUse) -> bool:
    is_broken = use.failure.kind is FailureKind.BROKEN and use.fails_where_it_runs
    return is_broken or use.escapes_guard or use.disables_guard


def _own_uses(path: str, guard_id: GuardId, reachability: Reachability) -> list[Use]:
    """Those of its attempt that no inner guard takes."""
    return [
        use
        for use in reachability.guarded_uses(path).get(guard_id, [])
        if reachability.context(path, use).guards[0] == guard_id
    ]


def _state(uses: Sequence[LibraryUse]) -> FeatureState:
    """Where it imports, the imports decide: what it then does with them is no part of the question."""
    verdicts = {use.verdict for use in [use for use in uses if use.is_import] or uses}
    return FeatureState.LIVE if verdicts == {Verdict.PRESENT} else FeatureState.UNVERIFIED


def _always_works(path: str, uses: Sequence[Use], lookups: Lookups) -> bool:
    for use in uses:
        lookup = lookups.table(path)[use.query]
        views = lookup.provider.views
        if lookup.provider.distribution in lookups.query_cache.unread_bounds:
            return False
        if not views or not all(lookups.answer(lookup, view).exists and covers_its_range(view) for view in views):
            return False
        if use.first_step == AT_IMPORT and not lookup.provider.outright:
            return False
        newest = filter(None, map(lookups.providers(path).newest, views))
        if not all(lookups.answer(lookup, view).exists for view in newest):
            return False
    return True


def _place(path: str, guard: Guard, codebase: Codebase) -> Place:
    handler = absence_handler(guard)
    if handler is None:
        return codebase.place(path, *guard.site.id)
    return codebase.place(path, handler.line, handler.column, handler.end_column)
