"""The uses that aren't present everywhere: which are proven to fail, and which stay unverified."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from compatcheck.lookup.providers import Provider, VersionView
from compatcheck.model.evidence import Catcher, FailingUse, Handling, Outcome, Role
from compatcheck.model.findings import Place
from compatcheck.model.guards import Fallback, FallbackKind, Guard, GuardId, Handler
from compatcheck.model.queries import AT_IMPORT, NO_SIGNATURE, Failure, FailureKind, Query, Verdict
from compatcheck.source.facts import Condition, ConditionKind, Use
from compatcheck.source.objects.model import UseKind
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.own_imports import OwnImport
from compatcheck.source.summaries.model import enclosing
from compatcheck.support.records import Record
from compatcheck.verdicts.entries import Entries, entries_to
from compatcheck.verdicts.handlers import Catch, catch_of
from compatcheck.verdicts.lookups import Lookup, Lookups
from compatcheck.verdicts.reachability import Reachability, Reached

Fallbacks = Mapping[tuple[str, GuardId], Fallback]

UNTOLD = "it is absent, but whether this branch is taken can't be determined"
_RAISE_ELSEWHERE = (FailureKind.OVERRIDE, FailureKind.ABSTRACT, FailureKind.PATCH)


class Fault(Record, frozen=True):
    """A failing use, with what is needed to look up advice for it."""

    use: FailingUse
    path: str
    lookup: Lookup
    view: VersionView  # that of its worst outcome


class Judgement(Record, frozen=True):
    """What became of one use. Its verdict is that where it runs, and None where it is never reached there."""

    verdict: Verdict | None
    reason: str = ""
    faults: tuple[Fault, ...] = ()


class _Trial(Record, frozen=True):
    view: VersionView
    outcome: Outcome | None  # None where this version doesn't reach the use
    reason: str = ""
    guarded: tuple[tuple[OwnImport, Catch], ...] = ()  # the guarded imports that are the only ways in to its file


class UseChecker:
    def __init__(self, codebase: Codebase, lookups: Lookups, reachability: Reachability, fallbacks: Fallbacks) -> None:
        self._codebase, self._lookups, self._reachability, self._fallbacks = codebase, lookups, reachability, fallbacks

    def judge(self, path: str, use: Use) -> Judgement:
        lookup = self._lookups.table(path)[use.query]
        if not lookup.provider.views:
            if is_build_tool(lookup.provider, path):
                return Judgement(None)
            return Judgement(Verdict.UNKNOWN, lookup.provider.reason)
        answer = lookup.answers[lookup.provider.views[0].wheels.key]
        if len(lookup.answers) == 1 and answer.failure is None and answer.provisional is None:
            return Judgement(answer.verdict, answer.reason)  # the common case, which no condition can change
        trials = [self._trial(path, use, view) for view in lookup.provider.views]
        running = [(t.outcome.verdict, t.reason) for t in trials if t.outcome and t.view.checked.role is Role.RUNS]
        order = (Verdict.ABSENT, Verdict.UNKNOWN, Verdict.PRESENT)
        judgement = Judgement(*min(running, key=lambda pair: order.index(pair[0]))) if running else Judgement(None)
        if worst := next((trial for trial in trials if trial.outcome and trial.outcome.failure), None):
            return replace(judgement, faults=tuple(self._faults(path, use, lookup, trials, worst)))
        return judgement

    def _trial(self, path: str, use: Use, view: VersionView) -> _Trial:
        answer = self._reachability.answer(path, use, view)
        if answer.failure is None:
            return _Trial(view, Outcome(view.checked, answer.verdict), answer.reason)
        if answer.failure.step < use.first_step:
            return _Trial(view, None)
        reached = self._reachability.of(path, use, view)
        entries = Entries(reached)
        if reached is Reached.YES:
            entries = entries_to(
                path, self._import_failure(path, use, answer.failure, view), view, self._codebase, self._reachability
            )
        if entries.reached is Reached.YES or (entries.guarded and self._stops_file(path, use, answer.failure)):
            return _Trial(view, Outcome(view.checked, Verdict.ABSENT, answer.failure), guarded=entries.guarded)
        if entries.reached is Reached.MAYBE:
            return _Trial(view, Outcome(view.checked, Verdict.UNKNOWN), UNTOLD)
        spared = entries.reached is Reached.SPARED and view.checked.role is not Role.RUNS
        return _Trial(view, Outcome(view.checked, Verdict.PRESENT) if spared else None)

    def _stops_file(self, path: str, use: Use, failure: Failure) -> bool:
        if not (self._reachability.context(path, use).import_time and self._raises_in_place(path, use, failure)):
            return False
        return self._catch(path, use, failure).handling is not Handling.CAUGHT

    def _raises_in_place(self, path: str, use: Use, failure: Failure) -> bool:
        inference = self._codebase.inference(path, use)
        return failure.kind not in _RAISE_ELSEWHERE and not (inference and inference.kind is UseKind.IMPORT_PATH)

    def _catch(self, path: str, use: Use, failure: Failure) -> Catch:
        if not self._raises_in_place(path, use, failure):
            return Catch(Handling.UNGUARDED)
        return catch_of(self._codebase.facts[path], self._reachability.context(path, use), failure)

    def _import_failure(self, path: str, use: Use, failure: Failure, view: VersionView) -> Failure | None:
        return failure if self._stops_file(path, use, failure) else self._reachability.failing_files(view).get(path)

    def _faults(self, path: str, use: Use, lookup: Lookup, trials: list[_Trial], worst: _Trial) -> Iterator[Fault]:
        assert worst.outcome is not None
        assert worst.outcome.failure is not None
        failure, context = worst.outcome.failure, self._reachability.context(path, use)
        place = self._codebase.place(path, *_mark(use, lookup.query, failure))
        sites: list[tuple[str, Use | OwnImport, Catch]] = [(i.path, i, catch) for i, catch in worst.guarded]
        sites = sites or [(path, use, self._catch(path, use, failure))]
        if worst.view.checked.role is Role.RUNS and any(catch.handling is Handling.CAUGHT for *_, catch in sites):
            newest = (self._lookups.providers(path).newest(trial.view) for trial in trials)
            trials = trials + [self._trial(path, use, view) for view in newest if view]
        failing = FailingUse(
            api=lookup.query.up_to(failure.step).api,
            place=place,
            scope=context.scope,
            import_time=context.import_time,
            outcomes=tuple(_by_name(trial.outcome, trial.reason) for trial in trials if trial.outcome),
            gate=self._gate(path, use) if failure.kind is FailureKind.PATCH else None,
            is_inferred=self._codebase.inference(path, use) is not None,
        )
        for site_path, site, catch in sites:
            found = self.handled(failing, site_path, catch, worst.view)
            if isinstance(site, OwnImport):
                at_guard = self._codebase.place(site_path, site.line, site.column, site.end_column)
                scope = self._reachability.context(site_path, site).scope
                found = dataclasses.replace(found, place=at_guard, inner=place, scope=scope)
            yield Fault(found, path, lookup, worst.view)

    def _gate(self, path: str, use: Use) -> str | None:
        at = use.mark(0)[:2]
        return next((gated.gate for gated in enclosing(self._codebase.functions(path), at)[0].gates_at(at)), None)

    def handled(self, failing: FailingUse, path: str, catch: Catch, view: VersionView | None) -> FailingUse:
        if catch.guard is None or catch.handler is None:
            return failing
        handler, guard_id = catch.handler, catch.guard.site.id
        fallback = self._fallbacks[path, guard_id]
        body: Place | None = self._codebase.place(path, *handler.body) if handler.body else None
        place = self._codebase.place(path, handler.line, handler.column, handler.end_column)
        rescued = self._has_other_way(path, catch.guard, handler) or self._has_live_forerunner(path, guard_id, view)
        catcher = Catcher(place, body, handler.catches, catch.guard, fallback)
        return dataclasses.replace(failing, handling=catch.handling, catcher=catcher, rescued=rescued)

    def _has_other_way(self, path: str, guard: Guard, handler: Handler) -> bool:
        fallback = self._fallbacks[path, guard.site.id]
        if fallback.handler is None or guard.handlers[fallback.handler] is handler:
            return fallback.replaced or fallback.next_attempt is not None or fallback.kind is FallbackKind.ALTERNATIVE
        # Only one handler of a `try` is judged. Any other is taken for another way if it imports or uses something.
        end = min((other.line for other in guard.handlers if other.line > handler.line), default=math.inf)
        sites: list[Use | OwnImport] = [*self._codebase.library_uses(path), *self._codebase.own_imports(path)]
        failed = Condition(ConditionKind.FAILED, guard.site.id)
        return any(
            handler.line <= s.line < end and failed in self._reachability.context(path, s).conditions for s in sites
        )

    def _has_live_forerunner(self, path: str, guard_id: GuardId, view: VersionView | None) -> bool:
        """Whether an earlier attempt of the same chain may work."""
        earlier = self._forerunners.get((path, guard_id))
        if earlier is None:
            return False
        may_work = not self._reachability.attempt(path, earlier, view).failing
        return may_work or self._has_live_forerunner(path, earlier, view)

    @functools.cached_property
    def _forerunners(self) -> dict[tuple[str, GuardId], GuardId]:
        """For each guard, the first one that names it as its next attempt."""
        found: dict[tuple[str, GuardId], GuardId] = {}
        for (path, earlier), fallback in self._fallbacks.items():
            if fallback.next_attempt and earlier < fallback.next_attempt:
                found.setdefault((path, fallback.next_attempt), earlier)
        return found


def is_build_tool(provider: Provider, path: str) -> bool:
    """A setup.py gets it from the build environment, which is none of the project's pins."""
    return provider.library == "setuptools" and path.rpartition("/")[2] == "setup.py"


def _by_name(outcome: Outcome, reason: str) -> Outcome:
    """Beside a version where a use fails, another has the API even if its signature is unknown."""
    return Outcome(outcome.checked, Verdict.PRESENT) if reason.startswith(NO_SIGNATURE) else outcome


def _mark(use: Use, query: Query, failure: Failure) -> tuple[int, int, int]:
    """Where the name or the argument that fails is written."""
    position = failure.step - use.first_step
    if failure.kind is FailureKind.CALL and query.call and failure.keyword in query.call.keywords:
        position += 1 + query.call.keywords.index(failure.keyword)
    return use.mark(0 if failure.step == AT_IMPORT else position)
