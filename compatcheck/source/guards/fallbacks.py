"""Judges each guard's fallback from all that the project shows of it."""

from collections.abc import Sequence

from compatcheck.cache.store import Store
from compatcheck.source.codebase import Codebase
from compatcheck.source.guards.importers import GuardKey, Lender, effects_elsewhere
from compatcheck.source.guards.model import (
    Conduct,
    Effect,
    EffectKind,
    Fallback,
    FallbackKind,
    Guard,
    Stake,
    Work,
)

Effects = Sequence[tuple[str, Effect]]  # each with the path of its file


def judge_fallbacks(codebase: Codebase, store: Store, code_key: str) -> dict[GuardKey, Fallback]:
    guards = {(path, guard.site.id): guard for path, facts in codebase.facts.items() for guard in facts.guards}
    lenders = [
        Lender(key, guard.libraries, key[0], guard.conduct.trail.exports)
        for key, guard in guards.items()
        if guard.conduct.trail.exports and not guard.conduct.replaced
    ]
    elsewhere = effects_elsewhere(lenders, codebase, store, code_key)
    effects = {
        key: [*((key[0], effect) for effect in guard.conduct.trail.effects), *sorted(elsewhere.get(key, ()), key=_spot)]
        for key, guard in guards.items()
    }
    checked = {
        (library, gate)
        for key, guard in guards.items()
        for library in guard.libraries
        for gate in _checked_options(guard.conduct, effects[key])
    }
    return {key: _judge(guard, effects[key], checked, codebase) for key, guard in guards.items()}


def _checked_options(conduct: Conduct, effects: Effects) -> list[str]:
    """The options for which this guard says that the library is missing."""
    gates = [effect.gate for _, effect in _of_kind(effects, EffectKind.LOUD)]
    return [gate for gate in [*gates, conduct.loud and conduct.gate] if gate]


def _judge(guard: Guard, effects: Effects, checked: set[tuple[str, str]], codebase: Codebase) -> Fallback:
    conduct = guard.conduct
    replaced = conduct.replaced or (guard.is_probe and _has_other_way(effects))
    overruled = _of_kind(effects, EffectKind.OVERRULES)
    unchecked = [found for found in overruled if checked.isdisjoint((name, found[1].gate) for name in guard.libraries)]
    crash = _crash(effects)
    felt = crash or next(iter(unchecked), None) or _weightiest_skip(conduct, effects)
    gates = (effect.gate for _, effect in (*unchecked, *overruled, *effects) if effect.gate)
    gate = conduct.gate or next(gates, None)
    work = _loss(felt[1]) if felt else conduct.work
    if conduct.loud or _is_loud_later(effects, bool(unchecked)):
        kind = FallbackKind.SILENT if crash and not conduct.loud else FallbackKind.LOUD
    elif replaced:
        kind = FallbackKind.ALTERNATIVE
    elif any((library, conduct.gate) in checked for library in guard.libraries):
        kind = FallbackKind.LOUD
    elif work.stake > (Stake.NOTHING if conduct.gate else Stake.VALUE):
        kind = FallbackKind.SILENT
    else:
        kind = FallbackKind.ALTERNATIVE if _of_kind(effects, EffectKind.OTHER_WAY) else FallbackKind.PROBE
    return Fallback(
        kind,
        replaced,
        conduct.next_attempt,
        gate,
        work.words,
        conduct.handler,
        work.stake,
        crashes=crash is not None,
        asked=bool(conduct.gate or unchecked),
        only_when_asked=conduct.only_when_asked,
        felt_at=codebase.place(*_spot(felt)) if felt else None,
        explained=conduct.explained,
    )


def _has_other_way(effects: Effects) -> bool:
    return bool(_of_kind(effects, EffectKind.OTHER_WAY)) and not _of_kind(effects, EffectKind.OVERRULES)


def _is_loud_later(effects: Effects, overrules_unchecked: bool) -> bool:
    """A complaint that comes only with one option on says nothing to those who use another."""
    complaints = _of_kind(effects, EffectKind.LOUD)
    return any(not overrules_unchecked or effect.gate is None for _, effect in complaints)


def _crash(effects: Effects) -> tuple[str, Effect] | None:
    """Where another file tests the flag, it may be that no caller reaches the use without the API."""
    testers = {path for path, effect in effects if effect.kind is not EffectKind.CRASH}
    return next((found for found in _of_kind(effects, EffectKind.CRASH) if testers <= {found[0]}), None)


def _weightiest_skip(conduct: Conduct, effects: Effects) -> tuple[str, Effect] | None:
    """Where the flag selects another implementation, what else it skips only serves the first."""
    skips = [] if _of_kind(effects, EffectKind.OTHER_WAY) else _of_kind(effects, EffectKind.SKIPS)
    skip = max(skips, key=lambda found: found[1].work.stake, default=None)
    return skip if skip and skip[1].work.stake > conduct.work.stake else None


def _loss(effect: Effect) -> Work:
    if effect.kind is not EffectKind.OVERRULES:
        return effect.work
    return Work(Stake.WORK, effect.work.words or "the code runs as if it were off")


def _of_kind(effects: Effects, kind: EffectKind) -> Effects:
    return [(path, effect) for path, effect in effects if effect.kind is kind]


def _spot(found: tuple[str, Effect]) -> tuple[str, int]:
    return found[0], found[1].line
