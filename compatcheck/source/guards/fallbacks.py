"""Judges each guard's fallback from all that the project shows of it."""

import dataclasses
from collections import Counter
from collections.abc import Iterator

from compatcheck.model.findings import WarningSite
from compatcheck.model.guards import (
    AS_IF_OFF,
    Effect,
    EffectKind,
    Fallback,
    FallbackKind,
    Guard,
    GuardForm,
    HandlerSummary,
    Loss,
    LossLevel,
    Reply,
    StandIn,
)
from compatcheck.source.guards.flag_links import Effects, GuardKey, flag_effects, of_kind
from compatcheck.source.guards.gates import is_about
from compatcheck.source.guards.options import is_switch
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.summaries.calls import CallGraph
from compatcheck.source.summaries.complaints import Complaints
from compatcheck.source.summaries.model import BodyKind
from compatcheck.source.summaries.requests import (
    class_in_need,
    gate_of_caller,
    is_general,
    is_main_job_elsewhere,
    other_jobs,
    reply_is_read,
    requester,
)

_MOST_WARNINGS = 3  # for one option: more would be clutter, where one check at the option's source is wanted


def judge_fallbacks(codebase: Codebase) -> dict[GuardKey, Fallback]:
    calls = CallGraph(codebase)
    guards = {
        (path, guard.site.id): _with_calls_followed(path, guard, calls)
        for path, facts in codebase.facts.items()
        for guard in facts.guards
    }
    effects = flag_effects(guards, calls)
    complaints = Complaints(guards, effects)
    return {key: _Judge(key[0], guard, effects[key], complaints, calls).fallback() for key, guard in guards.items()}


def _with_calls_followed(path: str, guard: Guard, calls: CallGraph) -> Guard:
    """The guard with the summary that fits what its handler's delegates do, and what its callers make of its reply."""
    summary = _after_delegates(path, guard, calls)
    is_lost = summary.work.level > LossLevel.VALUE and not (summary.loud or summary.replaced)
    may_be_told = summary.reply is Reply.VERDICT or (summary.reply is Reply.DEFAULT and not summary.asked)
    if is_lost and may_be_told and reply_is_read(calls.at(path, guard.site.id[0]), summary, calls):
        work = Loss() if summary.reply is Reply.VERDICT else summary.work._replace(level=LossLevel.VALUE)
        summary = summary._replace(work=work, asked=False)
    return guard if summary is guard.summary else dataclasses.replace(guard, summary=summary)


def _after_delegates(path: str, guard: Guard, calls: CallGraph) -> HandlerSummary:
    if guard.if_idle is None:
        return guard.summary
    home = calls.at(path, guard.site.id[0])
    called = [calls.resolve(home, name) for module, name in guard.delegates if not module]
    imported = [calls.imported(path, module, name) for module, name in guard.delegates if module]
    results = {each.summary.result if each else StandIn.REAL for each in (*called, *imported)}
    summary = guard.summary if StandIn.REAL in results else guard.if_idle
    speaks = StandIn.RAISES in results or any(map(calls.speaks, filter(None, called)))
    return summary._replace(loud=True) if speaks else summary


class _Judge:
    def __init__(self, path: str, guard: Guard, effects: Effects, complaints: Complaints, calls: CallGraph) -> None:
        self._path, self._guard, self._complaints, self._calls = path, guard, complaints, calls
        self._names = [*guard.imports, *guard.summary.flag_uses.names]
        self._summary = self._without_general_gate(guard.summary)
        self._effects = [(each, self._narrowed(each, effect)) for each, effect in effects]
        self._overruled = of_kind(self._effects, EffectKind.OVERRULES)
        self._unchecked = [found for found in self._overruled if not self._is_checked(found[1].gate)]

    def fallback(self) -> Fallback:
        summary, effects, unchecked = self._summary, self._effects, self._unchecked
        if self._guard.is_probe:
            replaced = summary.replaced or (self._has_other_way() and not self._overruled)
        else:
            replaced = summary.replaced and not unchecked
        crash = self._crash()
        felt = crash or next(iter(unchecked), None) or self._weightiest_skip()
        work = _loss(felt[1]) if felt else summary.work
        own = [(self._path, summary)]
        bearers: list[tuple[str, HandlerSummary | Effect]] = [
            *(own if summary.asked else ()),
            *unchecked,
            *own,
            *self._overruled,
            *effects,
        ]
        gate_path, bearer = next((found for found in bearers if found[1].gate), own[0])
        place = self._calls.codebase.place
        fallback = Fallback(
            self._kind(replaced, crash is not None, work),
            replaced,
            summary.next_attempt,
            bearer.gate,
            work.words,
            summary.handler,
            work.level,
            crashes=crash is not None,
            asked=summary.asked or bool(unchecked),
            only_when_asked=summary.only_when_asked and bearer.gate == summary.gate,
            felt_at=place(felt[0], felt[1].line) if felt else None,
            gate_at=place(gate_path, *bearer.gate_at) if bearer.gate_at else None,
            expected=summary.explained or (felt is not None and self._is_version_test(work)),
            partly=bearer.partly,
            through_helper=self._guard.site.form is GuardForm.HELPER,
            catches_all=self._takes_all(),
            helpers=summary.helpers,
        )
        if fallback.kind in (FallbackKind.LOUD, FallbackKind.ALTERNATIVE) or crash:
            return fallback
        if fallback.asked:
            return dataclasses.replace(fallback, warning_sites=self._warning_sites(fallback))
        return self._with_request(fallback, felt) or self._with_stand_in(fallback)

    def _kind(self, replaced: bool, crashes: bool, work: Loss) -> FallbackKind:
        summary = self._summary
        if summary.loud:
            return FallbackKind.LOUD
        if replaced:
            return FallbackKind.ALTERNATIVE
        if not crashes and (self._is_checked(summary.gate) or self._is_loud_later()):
            return FallbackKind.LOUD
        if work.level > LossLevel.VALUE or summary.asked:
            return FallbackKind.SILENT
        if self._overruled:
            return FallbackKind.LOUD  # by another guard
        return FallbackKind.ALTERNATIVE if self._has_other_way() else FallbackKind.PROBE

    def _with_request(self, fallback: Fallback, felt: tuple[str, Effect] | None) -> Fallback | None:
        """Where a caller's option, or the use of a class, asks for what is lost."""
        if not fallback.level or fallback.cosmetic or self._guard.is_probe:
            return None
        home, summary = self._calls.at(self._path, self._guard.site.id[0]), self._summary
        skipping = self._calls.at(felt[0], felt[1].line) if felt else None
        wholes = [self._calls.at(path, effect.line) for path, effect in self._effects if effect.is_whole]
        wholes = [home] if summary.is_whole else [] if self._has_other_way() else wholes
        for function in wholes:
            found = gate_of_caller(function, self._guard.libraries, self._calls)
            if found and not self._is_checked(found.gate):
                return dataclasses.replace(
                    fallback,
                    kind=FallbackKind.SILENT,
                    gate=found.gate,
                    gate_at=self._calls.codebase.place(found.path, *found.gate_at) if found.gate_at else None,
                    asked=True,
                    partly=found.partly,
                    only_when_asked=False,
                    warning_sites=None if found.is_only_way and function is home else (),
                )
        is_enough = fallback.kind is FallbackKind.SILENT or home.summary.name.endswith(".__init__")
        name = requester(self._guard, home, skipping, self._calls) if is_enough and not fallback.expected else None
        name = name or self._class_in_need()
        return dataclasses.replace(fallback, kind=FallbackKind.SILENT, requested_by=name) if name else None

    def _class_in_need(self) -> str | None:
        """Where the flag is tested for anything but skipping work, the class may be used only with the library."""
        if self._summary.explained or any(effect.kind is not EffectKind.SKIPS for _, effect in self._effects):
            return None
        idle = (
            self._calls.at(path, e.line) for path, e in self._effects if e.is_whole and e.work.level > LossLevel.PATCH
        )
        return next(filter(None, (class_in_need(self._guard, function, self._calls) for function in idle)), None)

    def _with_stand_in(self, fallback: Fallback) -> Fallback:
        """A stand-in was written on purpose, so it is expected. It does none of the work all the same."""
        stand_in = self._summary.stand_in
        if fallback.kind is not FallbackKind.PROBE or not stand_in:
            return fallback
        loss = f"`{stand_in}` does nothing"
        return dataclasses.replace(fallback, kind=FallbackKind.SILENT, loss=loss, level=LossLevel.WORK, expected=True)

    def _warning_sites(self, fallback: Fallback) -> tuple[WarningSite, ...] | None:
        summary = self._summary
        if summary.asked or fallback.only_when_asked:
            if summary.only_when_asked:
                return None
            return (WarningSite(summary.gate, summary.gate_test),) if summary.gate and summary.gate_test else ()
        sites = tuple(self._tests_of_options())
        counts = Counter(site.gate for site in sites)
        return tuple(site for site in sites if counts[site.gate] <= _MOST_WARNINGS)

    def _tests_of_options(self) -> Iterator[WarningSite]:
        """The first in each function, for each option."""
        seen = set()
        for path, effect in self._unchecked:
            key = (path, self._calls.at(path, effect.line).summary.first, effect.gate)
            if effect.gate and effect.warn_at and key not in seen:
                seen.add(key)
                line, condition = effect.warn_at
                yield WarningSite(effect.gate, condition, self._calls.codebase.place(path, line), effect.partly)

    def _without_general_gate(self, summary: HandlerSummary) -> HandlerSummary:
        if not (summary.asked and summary.only_when_asked and summary.gate) or summary.loud:
            return summary
        line = self._guard.site.id[0]
        home = self._calls.at(self._path, line)
        if not is_about(summary.gate, self._names) and is_main_job_elsewhere(summary.gate, home, self._calls):
            work = Loss() if summary.work.words == AS_IF_OFF else summary.work  # that loss was only the option's
            return summary._replace(asked=False, partly=True, work=work)
        does_more = is_general(summary.gate, home, line) or other_jobs(summary.gate, home, self._calls)
        return summary._replace(partly=True) if does_more else summary

    def _narrowed(self, path: str, effect: Effect) -> Effect:
        """An option that switches on other work too is not ignored, and may have nothing to do with the library."""
        if effect.kind is not EffectKind.OVERRULES or not effect.gate:
            return effect
        if self._summary.is_trial and not (is_switch(effect.gate) or is_about(effect.gate, self._guard.imports)):
            return Effect(EffectKind.CHECK, effect.line)  # the answer describes the situation
        function = self._calls.at(path, effect.line)
        if not is_general(effect.gate, function, effect.line, effect.gate_at):
            return effect._replace(partly=True) if other_jobs(effect.gate, function, self._calls) else effect
        if is_about(effect.gate, self._names):
            return effect._replace(partly=True)
        return effect._replace(kind=EffectKind.SKIPS, gate=None, gate_at=None) if effect.work.level else effect

    def _is_checked(self, gate: str | None) -> bool:
        if gate is None:
            return False
        own = (effect.gate for _, effect in of_kind(self._effects, EffectKind.LOUD))
        return gate in own or self._complaints.cover(self._path, self._guard, gate)

    def _takes_all(self) -> bool:
        position = self._summary.handler
        return position is not None and self._guard.handlers[position].takes()

    def _is_version_test(self, work: Loss) -> bool:
        """Whether the flag says that this version of the library has a submodule, or something to patch."""
        is_of_submodule = all(name.count(".") > 1 for name in self._guard.imports)
        return (is_of_submodule or work.level is LossLevel.PATCH) and not self._takes_all()

    def _has_other_way(self) -> bool:
        return bool(of_kind(self._effects, EffectKind.OTHER_WAY))

    def _is_loud_later(self) -> bool:
        """A complaint that comes only with one option on says nothing to those who use another."""
        return any(not self._unchecked or effect.gate is None for _, effect in of_kind(self._effects, EffectKind.LOUD))

    def _crash(self) -> tuple[str, Effect] | None:
        """Where another file tests the flag, it may be that no caller reaches the use without the API."""
        testers = {path for path, effect in self._effects if effect.kind is not EffectKind.CRASH}
        crashes = of_kind(self._effects, EffectKind.CRASH)
        if crashes and self._may_steer_callers():
            crashes = [
                (path, e) for path, e in crashes if self._calls.at(path, e.line).summary.kind is not BodyKind.FUNCTION
            ]
        return next((each for each in crashes if testers <= {each[0]} and not self._is_checked(each[1].gate)), None)

    def _may_steer_callers(self) -> bool:
        """Whether the flag picks an implementation by name, stops everyone somewhere, or has a getter for callers."""
        has_getter = any(flag.called and not flag.is_api for flag in self._summary.flag_uses.exports)
        return has_getter or any(e.selects or (e.kind is EffectKind.LOUD and not e.gate) for _, e in self._effects)

    def _weightiest_skip(self) -> tuple[str, Effect] | None:
        """Where the flag selects another implementation, what else it skips only serves the first.

        What the answer of a trial skips is not meant to run where the trial fails.
        """
        skips = [] if self._has_other_way() or self._summary.is_trial else of_kind(self._effects, EffectKind.SKIPS)
        skip = max(skips, key=lambda found: found[1].work.level, default=None)
        return skip if skip and skip[1].work.level > self._summary.work.level else None


def _loss(effect: Effect) -> Loss:
    if effect.kind is not EffectKind.OVERRULES:
        return effect.work
    return Loss(LossLevel.WORK, effect.work.words or AS_IF_OFF)
