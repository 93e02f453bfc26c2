"""Joins the project's facts with the wheels' verdicts: the evidence for the rules, and the counts for the summary."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from compatcheck.lookup.providers import Provider
from compatcheck.model.evidence import Evidence, LibraryUse, Problem, UndeclaredLibrary
from compatcheck.model.findings import Feature, Summary, Unverified, UnverifiedLibrary
from compatcheck.model.queries import AT_IMPORT, Verdict
from compatcheck.pins.model import Declarations
from compatcheck.source.facts import Use
from compatcheck.source.project.codebase import Codebase
from compatcheck.support.records import Record
from compatcheck.verdicts.advice import with_advice
from compatcheck.verdicts.deprecations import deprecated_uses
from compatcheck.verdicts.guard_states import checked_guards, features_of
from compatcheck.verdicts.lookups import Lookup, Lookups
from compatcheck.verdicts.reachability import Reachability
from compatcheck.verdicts.standard_modules import dropped_modules
from compatcheck.verdicts.unread import pin_problems, wheel_notices
from compatcheck.verdicts.uses import Fallbacks, Fault, Judgement, UseChecker, is_build_tool


class Resolution(Record, frozen=True):
    evidence: Evidence
    unverified: tuple[Unverified, ...]
    unanswered: tuple[Unverified, ...]  # those that other pins or wheels might decide
    summary: Summary
    features: tuple[Feature, ...]


class _Unknown(NamedTuple):
    use: Unverified
    library: str
    remedy: str | None


class EvidenceBuilder:
    def __init__(self, codebase: Codebase, lookups: Lookups, fallbacks: Fallbacks) -> None:
        self._codebase, self._lookups, self._fallbacks = codebase, lookups, fallbacks
        self._reachability = Reachability(codebase, lookups)
        judge = UseChecker(codebase, lookups, self._reachability, fallbacks)
        self._judged = {(path, use): judge.judge(path, use) for path, use in self._reachability.suspects}
        self._dropped = list(dropped_modules(codebase, lookups, self._reachability, judge))
        questions = ((path, use) for path in codebase.facts for use in codebase.questions(path))
        asked = ((path, judge.judge(path, use)) for path, use in questions if not lookups.table(path)[use[0]].present)
        self._failed_questions = [(path, judgement) for path, judgement in asked if judgement.faults]

    def resolution(self, declarations: Declarations, is_shown: Callable[[str], bool]) -> Resolution:
        """`is_shown` narrows the counts and the lists to some paths. The evidence is always whole."""
        found = [*with_advice(self._faults(), self._lookups), *self._dropped]
        failing = tuple(sorted(found, key=lambda use: (use.place.path, use.place.cell or 0, use.place.line)))
        guards = checked_guards(
            self._codebase, self._lookups, self._reachability, self._fallbacks, failing, self._library_use
        )
        evidence = Evidence(
            failing=failing,
            guards=guards,
            undeclared=self._undeclared(),
            pin_problems=pin_problems(declarations, self._lookups),
            unreadable_files=tuple(self._unreadable()),
            uses=self._all_uses,
            deprecated=deprecated_uses(self._codebase, self._lookups, self._reachability),
        )
        shown = {path for path in self._codebase.facts if is_shown(path)}
        judged = {site: judgement for site, judgement in self._judged.items() if site[0] in shown}
        unanswered = list(self._unanswered(judged))
        unknown = [*unanswered, *(each for path in shown for each in self._lost(path))]
        unknown.sort(key=lambda each: (each.use.path, each.use.cell or 0, each.use.line))
        features = features_of([guard for guard in guards if guard.path in shown])
        summary = self._summary(shown, judged, unknown)
        return Resolution(evidence, tuple(u.use for u in unknown), tuple(u.use for u in unanswered), summary, features)

    def _faults(self) -> list[Fault]:
        """One for each place: several uses may share a failing name, and several failures one guarded import."""
        faults: dict[tuple[str, int, int, int], Fault] = {}
        for judgement in (*self._judged.values(), *(judgement for _, judgement in self._failed_questions)):
            for fault in judgement.faults:
                place = fault.use.place
                faults.setdefault((place.path, place.cell or 0, place.line, place.column), fault)
        return [faults[key] for key in sorted(faults)]

    def _library_use(self, path: str, use: Use) -> LibraryUse:
        lookup, context = self._lookups.table(path)[use.query], self._reachability.context(path, use)
        provider, judgement = lookup.provider, self._judged.get((path, use), Judgement(Verdict.PRESENT))
        answer = self._lookups.answer(lookup, None)
        return LibraryUse(
            api=lookup.query.api,
            place=self._codebase.place(path, *use.mark(0)),
            scope=context.scope,
            library=provider.library,
            is_import=use.first_step == AT_IMPORT,
            guarded=bool(context.guards),
            conditional=bool(context.conditions),
            verdict=judgement.verdict or answer.verdict,
            reason=judgement.reason,
            checked=provider.views[0].checked if provider.views else None,
            distribution=provider.distribution,
            declared_at=provider.requirement.decided_by.place if provider.requirement else None,
            outright=provider.outright,
            required_elsewhere=provider.distribution in self._lookups.scope_of(path).marked,
        )

    def _all_uses(self) -> Iterator[LibraryUse]:
        for path in self._codebase.facts:
            for use in self._codebase.library_uses(path):
                yield self._library_use(path, use)

    def _undeclared(self) -> tuple[UndeclaredLibrary, ...]:
        imports: dict[tuple[str, str], list[LibraryUse]] = {}
        for (path, use), judgement in self._judged.items():
            if not judgement.verdict or use.first_step != AT_IMPORT:
                continue
            if (provider := self._lookups.table(path)[use.query].provider).distribution is None:
                imports.setdefault((provider.library, provider.remedy or ""), []).append(self._library_use(path, use))
        return tuple(UndeclaredLibrary(name, tuple(uses), remedy) for (name, remedy), uses in sorted(imports.items()))

    def _unreadable(self) -> Iterator[Problem]:
        for path, facts in self._codebase.facts.items():
            if facts.unreadable:
                yield Problem(self._codebase.place(path, facts.unreadable.line), facts.unreadable.reason)

    def _unanswered(self, judged: dict[tuple[str, Use], Judgement]) -> Iterator[_Unknown]:
        api_of = functools.cache(lambda lookup: lookup.query.api)
        for (path, use), judgement in judged.items():
            if judgement.verdict is Verdict.UNKNOWN:
                lookup = self._lookups.table(path)[use.query]
                yield self._unknown(path, use.line, api_of(lookup), judgement.reason, lookup.provider)

    def _lost(self, path: str) -> Iterator[_Unknown]:
        if not self._codebase.lost_uses(path):
            return
        table = self._lookups.table(path)
        providers = {lookup.provider.library: lookup.provider for lookup in self._imports(path)}
        for origin, api, line, reason in self._codebase.lost_uses(path):
            # `import kit.fast` binds `kit`, which need not be in the table itself.
            library = origin.partition(":")[0].partition(".")[0]
            provider = (
                table[origin].provider
                if origin in table
                else providers.get(library) or Provider(library, reason=reason)
            )
            if provider.views or not is_build_tool(provider, path):
                yield self._unknown(path, line, api, reason if provider.views else provider.reason, provider)

    def _imports(self, path: str) -> Iterator[Lookup]:
        table = self._lookups.table(path)
        return (table[use.query] for use in self._codebase.library_uses(path) if use.first_step == AT_IMPORT)

    def _unknown(self, path: str, line: int, api: str, reason: str, provider: Provider) -> _Unknown:
        use = Unverified(path, *self._codebase.line_and_cell(path, line), api, reason)
        return _Unknown(use, provider.library, None if provider.views else provider.remedy)

    def _summary(self, shown: set[str], judged: dict[tuple[str, Use], Judgement], unknown: list[_Unknown]) -> Summary:
        verdicts = Counter(judgement.verdict for judgement in judged.values())
        uses = sum(len(self._codebase.library_uses(path)) for path in shown)
        failed = [judgement.verdict for path, judgement in self._failed_questions if path in shown]
        failed += [Verdict.ABSENT for use in self._dropped if use.place.path in shown]
        reasons: dict[str, Counter[tuple[str, str | None]]] = defaultdict(Counter)
        for use, library, remedy in unknown:
            reasons[library][use.reason, remedy] += 1
        libraries = (UnverifiedLibrary(name, why.total(), *why.most_common(1)[0][0]) for name, why in reasons.items())
        return Summary(
            files=len(shown),
            present=uses - len(judged) + verdicts[Verdict.PRESENT],
            absent=verdicts[Verdict.ABSENT] + failed.count(Verdict.ABSENT),
            unknown=len(unknown),
            unverified_libraries=tuple(sorted(libraries, key=_most_pressing_first)),
            notices=wheel_notices(self._lookups),
        )


def _most_pressing_first(library: UnverifiedLibrary) -> tuple[bool, int, str]:
    """Those that a setting would get checked come before those that are checked as far as they can be."""
    return library.remedy is None, -library.uses, library.name
