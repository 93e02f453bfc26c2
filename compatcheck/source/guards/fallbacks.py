"""Judges each guard's fallback from all that the project shows of it."""

from collections.abc import Sequence

from compatcheck.cache.store import Store
from compatcheck.model.guards import (
    AS_IF_OFF,
    Conduct,
    Effect,
    EffectKind,
    Fallback,
    FallbackKind,
    Guard,
    Stake,
    StandIn,
    Work,
)
from compatcheck.source.guards.importers import GuardKey, Lender, effects_elsewhere
from compatcheck.source.project.codebase import Codebase, Origin

Effects = Sequence[tuple[str, Effect]]  # each with the path of its file


def judge_fallbacks(codebase: Codebase, store: Store) -> dict[GuardKey, Fallback]:
    guards = {(path, guard.site.id): guard for path, facts in codebase.facts.items() for guard in facts.guards}
    lenders = [
        _lender(key, guard, codebase)
        for key, guard in guards.items()
        if guard.conduct.trail.exports and not (guard.is_probe and guard.conduct.replaced)
    ]
    elsewhere = effects_elsewhere(lenders, codebase, store)
    effects = {
        key: [*((key[0], effect) for effect in guard.conduct.trail.effects), *sorted(elsewhere.get(key, ()), key=_spot)]
        for key, guard in guards.items()
    }
    checked: dict[str, set[str]] = {}
    for key, guard in guards.items():
        for library in guard.libraries:
            checked.setdefault(library, set()).update(_checked_options(guard.conduct, effects[key]))
    return {
        key: _judge(key[0], guard, effects[key], {gate for name in guard.libraries for gate in checked[name]}, codebase)
        for key, guard in guards.items()
    }


def _lender(key: GuardKey, guard: Guard, codebase: Codebase) -> Lender:
    """A file that takes a name of the project's own optional module is, as a rule, optional in the same way."""
    exports = guard.conduct.trail.exports
    if not any(codebase.origin(key[0], library) is Origin.LIBRARY for library in guard.libraries):
        exports = tuple(binding._replace(is_api=False) for binding in exports if binding.value is not StandIn.UNBOUND)
    return Lender(key, guard.libraries, key[0], exports)


def _checked_options(conduct: Conduct, effects: Effects) -> list[str]:
    """The options for which this guard says that the library is missing."""
    gates = [effect.gate for _, effect in _of_kind(effects, EffectKind.LOUD)]
    return [gate for gate in [*gates, conduct.gate if conduct.loud else None] if gate]


def _judge(path: str, guard: Guard, effects: Effects, checked: set[str], codebase: Codebase) -> Fallback:
    """`checked` holds the options for which some guard of the project says that this library is missing."""
    conduct = guard.conduct
    overruled = _of_kind(effects, EffectKind.OVERRULES)
    unchecked = [found for found in overruled if found[1].gate not in checked]
    replaced = (conduct.replaced or _has_other_way(effects)) if guard.is_probe else (conduct.replaced and not unchecked)
    crash = _crash(effects, checked)
    felt = crash or next(iter(unchecked), None) or _weightiest_skip(conduct, effects)
    work = _loss(felt[1]) if felt else conduct.work
    if conduct.loud:
        kind = FallbackKind.LOUD
    elif replaced:
        kind = FallbackKind.ALTERNATIVE
    elif not crash and (conduct.gate in checked or _is_loud_later(effects, bool(unchecked))):
        kind = FallbackKind.LOUD
    elif work.stake > Stake.VALUE or conduct.asked:
        kind = FallbackKind.SILENT
    elif overruled:
        kind = FallbackKind.LOUD  # by another guard
    else:
        kind = FallbackKind.ALTERNATIVE if _of_kind(effects, EffectKind.OTHER_WAY) else FallbackKind.PROBE
    own = [(path, conduct)]
    bearers: list[tuple[str, Conduct | Effect]] = [
        *(own if conduct.asked else ()),
        *unchecked,
        *own,
        *overruled,
        *effects,
    ]
    gate_path, bearer = next((found for found in bearers if found[1].gate), own[0])
    return Fallback(
        kind,
        replaced,
        conduct.next_attempt,
        bearer.gate,
        work.words,
        conduct.handler,
        work.stake,
        crashes=crash is not None,
        asked=conduct.asked or bool(unchecked),
        only_when_asked=conduct.only_when_asked and bearer.gate == conduct.gate,
        felt_at=codebase.place(*_spot(felt)) if felt else None,
        gate_at=codebase.place(gate_path, *bearer.gate_at) if bearer.gate_at else None,
        expected=conduct.explained or (felt is not None and work.stake is Stake.PATCH),
    )


def _has_other_way(effects: Effects) -> bool:
    return bool(_of_kind(effects, EffectKind.OTHER_WAY)) and not _of_kind(effects, EffectKind.OVERRULES)


def _is_loud_later(effects: Effects, overrules_unchecked: bool) -> bool:
    """A complaint that comes only with one option on says nothing to those who use another."""
    complaints = _of_kind(effects, EffectKind.LOUD)
    return any(not overrules_unchecked or effect.gate is None for _, effect in complaints)


def _crash(effects: Effects, checked: set[str]) -> tuple[str, Effect] | None:
    """Where another file tests the flag, it may be that no caller reaches the use without the API."""
    testers = {path for path, effect in effects if effect.kind is not EffectKind.CRASH}
    crashes = _of_kind(effects, EffectKind.CRASH)
    return next(((path, crash) for path, crash in crashes if testers <= {path} and crash.gate not in checked), None)


def _weightiest_skip(conduct: Conduct, effects: Effects) -> tuple[str, Effect] | None:
    """Where the flag selects another implementation, what else it skips only serves the first."""
    skips = [] if _of_kind(effects, EffectKind.OTHER_WAY) else _of_kind(effects, EffectKind.SKIPS)
    skip = max(skips, key=lambda found: found[1].work.stake, default=None)
    return skip if skip and skip[1].work.stake > conduct.work.stake else None


def _loss(effect: Effect) -> Work:
    if effect.kind is not EffectKind.OVERRULES:
        return effect.work
    return Work(Stake.WORK, effect.work.words or AS_IF_OFF)


def _of_kind(effects: Effects, kind: EffectKind) -> Effects:
    return [(path, effect) for path, effect in effects if effect.kind is kind]


def _spot(found: tuple[str, Effect]) -> tuple[str, int]:
    return found[0], found[1].line
