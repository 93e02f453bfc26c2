"""Whether code is reached, and whether a guard falls back, where one version of a library is installed."""

import functools
import sys
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from packaging.utils import canonicalize_name

from compatcheck.lookup.providers import VersionView
from compatcheck.lookup.requests import SingleRelease
from compatcheck.model.evidence import Handling
from compatcheck.model.guards import BROAD_ERRORS, IMPORT_ERRORS, Guard, GuardForm, GuardId
from compatcheck.model.queries import AT_IMPORT, PRESENT, Answer, Failure, FailureKind, Verdict, unknown
from compatcheck.source.facts import Condition, ConditionKind, Context, Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.own_imports import OwnImport
from compatcheck.support.records import Record
from compatcheck.verdicts.handlers import ABSENCE_ERRORS, catch_of, guard_at
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.objects import ObjectVerdicts
from compatcheck.verdicts.patches import TemporaryPatches


class Reached(IntEnum):
    """Of several conditions, the least decides."""

    NO = 0
    SPARED = 1  # no, because an earlier attempt works
    MAYBE = 2
    YES = 3


class AttemptResult(Record, frozen=True):
    """How a guard's attempt goes."""

    failing: Use | OwnImport | None = None  # the first thing in it that is proven to fail
    doubtful: bool = False  # something in it is unknown
    own_doubt: bool = False  # and that may be down to the very library that is being checked
    optional: bool = False  # it needs another library, which may not be installed


class Reachability:
    def __init__(self, codebase: Codebase, lookups: Lookups) -> None:
        self._codebase, self._lookups = codebase, lookups
        self._objects = ObjectVerdicts(codebase, lookups)
        self._patches = TemporaryPatches(codebase)
        self._attempts: dict[tuple[str, GuardId, VersionView | None], AttemptResult] = {}
        self._failing_files: dict[VersionView | None, dict[str, Failure]] = {}
        self._unread_plug_in = functools.cache(self._find_unread_plug_in)
        self.guarded_uses = functools.cache(self._uses_by_guard)

    def of(self, path: str, site: Use | OwnImport, view: VersionView | None) -> Reached:
        """Whether the conditions and the attempts around a use or an import, in its own file, let it run."""
        context = self.context(path, site)
        reached = self._conditions(path, context, site.line, view)
        for guard_id in context.guards if reached >= Reached.MAYBE else ():
            first = self.attempt(path, guard_id, view).failing
            if first is not None and first is not site and _comes_before(first, site):
                return Reached.NO
        inference = self._codebase.inference(path, site) if isinstance(site, Use) else None
        for home, number in inference.contexts if inference and reached >= Reached.MAYBE else ():
            reached = min(reached, self._is_bound(home, self._codebase.facts[home].contexts[number], view))
        return reached

    def _is_bound(self, path: str, context: Context, view: VersionView | None) -> Reached:
        """Whether the code that gave an object its value is sure to run. If not, the object may be something else."""
        has_failed = any(self.attempt(path, guard_id, view).failing for guard_id in context.guards)
        is_reached = not has_failed and self._conditions(path, context, sys.maxsize, view) is Reached.YES
        return Reached.YES if is_reached else Reached.MAYBE

    def context(self, path: str, site: Use | OwnImport) -> Context:
        return self._codebase.facts[path].contexts[site.context]

    def answer(self, path: str, use: Use, view: VersionView | None) -> Answer:
        """The answer to a use's query, as far as it holds where the use stands."""
        lookup = self._lookups.table(path)[use.query]
        answer, guards = self._objects.answer(path, use, lookup, view), self.context(path, use).guards
        failure = answer.failure
        if failure and guards and (failure.message or failure.kind is FailureKind.BROKEN):
            guard = guard_at(self._codebase.facts[path], guards[0])
            if guard and guard.site.form is GuardForm.FIND_SPEC:
                return PRESENT  # it finds a module without running it
        if (
            failure
            and failure.kind is FailureKind.ATTRIBUTE
            and (plug_in := self._unread_plug_in(path, lookup.provider.library))
        ):
            return unknown(f"this file imports `{plug_in}`, which is unverified and may add it")
        return self._patches.applied_to(answer, lookup.query, path, use)

    def _find_unread_plug_in(self, path: str, library: str) -> str | None:
        """A library named `kit_npu` is, as a rule, imported for what it adds to `kit`."""
        table, prefix = self._lookups.table(path), f"{library}_"
        providers = (table[use.query].provider for use in self._codebase.library_uses(path))
        return next(
            (other.library for other in providers if other.library.startswith(prefix) and not other.views), None
        )

    def failure(self, path: str, use: Use, view: VersionView | None) -> Failure | None:
        """The proof that a use fails by itself, and not through the import or assignment that it starts from."""
        failure = self.answer(path, use, view).failure
        return failure if failure and failure.step >= use.first_step else None

    def attempt(self, path: str, guard_id: GuardId, view: VersionView | None) -> AttemptResult:
        key = (path, guard_id, view)
        if key not in self._attempts:
            # Stands while the attempt is being worked out, in case its own conditions lead back here.
            self._attempts[key] = AttemptResult(doubtful=True, own_doubt=True)
            if guard := guard_at(self._codebase.facts[path], guard_id):
                self._attempts[key] = self._try(path, guard, view)
        return self._attempts[key]

    def failing_files(self, view: VersionView | None) -> dict[str, Failure]:
        """The project's files that can't be imported, with the first failure of each."""
        if view not in self._failing_files:
            self._failing_files[view] = failing = {}
            for path, use in self._import_time_suspects:
                failure = None if path in failing else self.failure(path, use, view)
                if failure and self._stops_its_file(path, use, failure, view):
                    failing[path] = failure
            pending = list(failing)
            while pending:
                target = pending.pop()
                for importer in self._codebase.importers_of(target):
                    if importer.path not in failing and self._stops_its_file(
                        importer.path, importer, failing[target], view
                    ):
                        failing[importer.path] = failing[target]
                        pending.append(importer.path)
        return self._failing_files[view]

    @functools.cached_property
    def suspects(self) -> list[tuple[str, Use]]:
        """The uses that aren't present at every version that runs and every floor."""
        found = []
        for path in self._codebase.facts:
            table = self._lookups.table(path)
            found += [(path, use) for use in self._codebase.library_uses(path) if not table[use[0]].present]
        return found

    @functools.cached_property
    def _import_time_suspects(self) -> list[tuple[str, Use]]:
        return [
            (path, use)
            for path, use in self.suspects
            if self.context(path, use).import_time
            and any(answer.failure for answer in self._lookups.table(path)[use.query].answers.values())
        ]

    def _stops_its_file(self, path: str, site: Use | OwnImport, failure: Failure, view: VersionView | None) -> bool:
        context = self.context(path, site)
        if (
            not context.import_time
            or catch_of(self._codebase.facts[path], context, failure).handling is Handling.CAUGHT
        ):
            return False
        return self._conditions(path, context, site.line, view) is Reached.YES

    def _conditions(self, path: str, context: Context, line: int, view: VersionView | None) -> Reached:
        reached = Reached.YES
        for condition in context.conditions:
            reached = min(reached, self._condition(path, condition, line, view))
            if reached < Reached.MAYBE:
                break
        return reached

    def _condition(self, path: str, condition: Condition, line: int, view: VersionView | None) -> Reached:
        if condition.kind is ConditionKind.TEST:
            return self._test(path, condition, view)
        guard = guard_at(self._codebase.facts[path], condition.guard)
        if guard is None:
            return Reached.MAYBE
        attempt = self.attempt(path, guard.site.id, view)
        if condition.kind is ConditionKind.SUCCEEDED:
            return Reached.NO if attempt.failing else Reached.MAYBE if attempt.own_doubt else Reached.YES
        catches = _caught_at(guard, line)
        if attempt.failing or attempt.optional or catches.isdisjoint(ABSENCE_ERRORS | BROAD_ERRORS):
            return Reached.YES
        return Reached.MAYBE if attempt.doubtful or not catches <= ABSENCE_ERRORS else Reached.SPARED

    def _test(self, path: str, condition: Condition, view: VersionView | None) -> Reached:
        wheels = view.wheels if view else None
        if wheels is None or (isinstance(wheels, SingleRelease) and not self._asks_about(path, condition, view)):
            wheels = self._lookups.providers(path).base
        return {True: Reached.YES, False: Reached.NO, None: Reached.MAYBE}[
            self._lookups.query_cache.holds(wheels, condition.program)
        ]

    def _asks_about(self, path: str, condition: Condition, view: VersionView | None) -> bool:
        if view is None:
            return False
        names = (view.checked.distribution, *self._lookups.libraries_of(path, view))
        program = canonicalize_name(condition.program)
        return any(canonicalize_name(name) in program for name in names)

    def _try(self, path: str, guard: Guard, view: VersionView | None) -> AttemptResult:
        table = self._lookups.table(path)
        takes_only_imports = all(IMPORT_ERRORS.issuperset(handler.catches) for handler in guard.handlers)
        takes_only_names = all({*IMPORT_ERRORS, "AttributeError"} >= set(one.catches) for one in guard.handlers)
        uses = self.guarded_uses(path).get(guard.site.id, [])
        own = [i for i in self._codebase.own_imports(path) if guard.site.id in self.context(path, i).guards]
        failing = min(self._caught_failures(path, guard, uses, own, view), key=lambda site: site.line, default=None)
        # With nothing else in it, it attempts the standard library, whose members we don't know.
        doubtful, own_doubt, optional = bool(own) or not uses, False, False
        for use in uses:
            if use.first_step == AT_IMPORT or not takes_only_imports:
                provider = table[use.query].provider
                is_checked = view is not None and provider.offers(view)
                answer = self.answer(path, use, view)
                if not (answer.exists if takes_only_names else answer.verdict is Verdict.PRESENT):
                    doubtful, own_doubt = True, own_doubt or (is_checked and not self._codebase.inference(path, use))
                optional |= use.first_step == AT_IMPORT and not (is_checked or provider.outright)
        return AttemptResult(failing, doubtful, own_doubt, optional)

    def _caught_failures(
        self, path: str, guard: Guard, uses: list[Use], own: list[OwnImport], view: VersionView | None
    ) -> Iterator[Use | OwnImport]:
        files = self.failing_files(view) if own else {}
        sites: list[tuple[Use | OwnImport, Failure | None]] = [(use, self.failure(path, use, view)) for use in uses]
        sites += [(site, files.get(target)) for site in own for target in site.targets]
        for site, failure in sites:
            context = self.context(path, site)
            catch = catch_of(self._codebase.facts[path], context, failure) if failure else None
            is_taken = catch is not None and catch.handling is Handling.CAUGHT and catch.guard is guard
            if is_taken and self._conditions(path, context, site.line, view) is Reached.YES:
                yield site

    def _uses_by_guard(self, path: str) -> dict[GuardId, list[Use]]:
        contexts, by_guard = self._codebase.facts[path].contexts, defaultdict(list)
        for use in self._codebase.library_uses(path):
            for guard_id in contexts[use.context].guards:
                by_guard[guard_id].append(use)
        return by_guard


def _comes_before(first: Use | OwnImport, site: Use | OwnImport) -> bool:
    if isinstance(first, Use) and isinstance(site, Use):
        return first.mark(0) < site.mark(0)
    return first.line <= site.line


def _caught_at(guard: Guard, line: int) -> frozenset[str]:
    """What the handler that holds `line` catches."""
    above = [handler for handler in guard.handlers if handler.line <= line] or guard.handlers
    return frozenset(above[-1].catches if above else ())
