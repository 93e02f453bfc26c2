"""Judges each guard's fallback from all that the project shows of it."""

from collections.abc import Sequence

from compatcheck.model.guards import (
    AS_IF_OFF,
    Effect,
    EffectKind,
    Fallback,
    FallbackKind,
    Guard,
    HandlerSummary,
    Loss,
    LossLevel,
)
from compatcheck.source.guards.flag_links import GuardKey, flag_effects
from compatcheck.source.project.codebase import Codebase

Effects = Sequence[tuple[str, Effect]]  # each with the path of its file


def judge_fallbacks(codebase: Codebase) -> dict[GuardKey, Fallback]:
    guards = {(path, guard.site.id): guard for path, facts in codebase.facts.items() for guard in facts.guards}
    effects = flag_effects(guards, codebase)
    checked: dict[str, set[str]] = {}
    for key, guard in guards.items():
        for library in guard.libraries:
            checked.setdefault(library, set()).update(_checked_options(guard.summary, effects[key]))
    return {
        key: _judge(key[0], guard, effects[key], {gate for name in guard.libraries for gate in checked[name]}, codebase)
        for key, guard in guards.items()
    }


def _checked_options(summary: HandlerSummary, effects: Effects) -> list[str]:
    """The options for which this guard says that the library is missing."""
    gates = [effect.gate for _, effect in _of_kind(effects, EffectKind.LOUD)]
    return [gate for gate in [*gates, summary.gate if summary.loud else None] if gate]


def _judge(path: str, guard: Guard, effects: Effects, checked: set[str], codebase: Codebase) -> Fallback:
    """`checked` holds the options for which some guard of the project says that this library is missing."""
    summary = guard.summary
    overruled = _of_kind(effects, EffectKind.OVERRULES)
    unchecked = [found for found in overruled if found[1].gate not in checked]
    replaced = (summary.replaced or _has_other_way(effects)) if guard.is_probe else (summary.replaced and not unchecked)
    crash = _crash(effects, checked)
    felt = crash or next(iter(unchecked), None) or _weightiest_skip(summary, effects)
    work = _loss(felt[1]) if felt else summary.work
    if summary.loud:
        kind = FallbackKind.LOUD
    elif replaced:
        kind = FallbackKind.ALTERNATIVE
    elif not crash and (summary.gate in checked or _is_loud_later(effects, bool(unchecked))):
        kind = FallbackKind.LOUD
    elif work.level > LossLevel.VALUE or summary.asked:
        kind = FallbackKind.SILENT
    elif overruled:
        kind = FallbackKind.LOUD  # by another guard
    else:
        kind = FallbackKind.ALTERNATIVE if _of_kind(effects, EffectKind.OTHER_WAY) else FallbackKind.PROBE
    own = [(path, summary)]
    bearers: list[tuple[str, HandlerSummary | Effect]] = [
        *(own if summary.asked else ()),
        *unchecked,
        *own,
        *overruled,
        *effects,
    ]
    gate_path, bearer = next((found for found in bearers if found[1].gate), own[0])
    return Fallback(
        kind,
        replaced,
        summary.next_attempt,
        bearer.gate,
        work.words,
        summary.handler,
        work.level,
        crashes=crash is not None,
        asked=summary.asked or bool(unchecked),
        only_when_asked=summary.only_when_asked and bearer.gate == summary.gate,
        felt_at=codebase.place(*_spot(felt)) if felt else None,
        gate_at=codebase.place(gate_path, *bearer.gate_at) if bearer.gate_at else None,
        expected=summary.explained or (felt is not None and work.level is LossLevel.PATCH),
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


def _weightiest_skip(summary: HandlerSummary, effects: Effects) -> tuple[str, Effect] | None:
    """Where the flag selects another implementation, what else it skips only serves the first."""
    skips = [] if _of_kind(effects, EffectKind.OTHER_WAY) else _of_kind(effects, EffectKind.SKIPS)
    skip = max(skips, key=lambda found: found[1].work.level, default=None)
    return skip if skip and skip[1].work.level > summary.work.level else None


def _loss(effect: Effect) -> Loss:
    if effect.kind is not EffectKind.OVERRULES:
        return effect.work
    return Loss(LossLevel.WORK, effect.work.words or AS_IF_OFF)


def _of_kind(effects: Effects, kind: EffectKind) -> Effects:
    return [(path, effect) for path, effect in effects if effect.kind is kind]


def _spot(found: tuple[str, Effect]) -> tuple[str, int]:
    return found[0], found[1].line
