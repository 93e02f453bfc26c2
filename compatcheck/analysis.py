"""The steps that `pipeline` runs."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator, Sequence

from compatcheck.cache.keys import code_key
from compatcheck.cache.store import Store
from compatcheck.index.failures import OutageError, RefusalError
from compatcheck.inputs import Inputs
from compatcheck.lookup.session import LookupSession
from compatcheck.lookup.snapshot.errors import REFRESH, StaleSnapshotError
from compatcheck.lookup.snapshot.file import Snapshot
from compatcheck.lookup.snapshot.reader import SnapshotReader
from compatcheck.model.findings import Finding, Place, Result, Unverified
from compatcheck.pins.model import Declarations
from compatcheck.registry import load_rules, rule_files
from compatcheck.source.guards.fallbacks import judge_fallbacks
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.modules import OwnModules
from compatcheck.source.project.own_imports import Splitter
from compatcheck.source.project.stored_links import StoredLinks
from compatcheck.source.reading import Reading
from compatcheck.source.summaries.helper_guards import add_helper_guards
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.progress import Progress
from compatcheck.support.records import Record
from compatcheck.suppress import pythons
from compatcheck.suppress.apply import accept
from compatcheck.suppress.model import Baseline, InlineIgnore
from compatcheck.suppress.priority import prioritised
from compatcheck.suppress.selection import in_paths, validate_rule_names
from compatcheck.verdicts.evidence_builder import EvidenceBuilder, Resolution
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.uses import Fallbacks

log = logging.getLogger(__name__)


class LinkedSources(Record, frozen=True):
    codebase: Codebase
    lookups: Lookups  # already at work on the queries of the files that were parsed first


class ResolvedUses(Record, frozen=True):
    codebase: Codebase
    lookups: Lookups
    resolution: Resolution


class TargetReport(Record, frozen=True):
    """The check for one Python, before any finding is accepted."""

    result: Result
    unanswered: tuple[Unverified, ...]  # the unverified uses that other pins or wheels might decide
    failing: set[Place]  # the uses that are absent at the version that runs
    guards: dict[Place, Place]  # the guard of each guarded use
    comments: list[InlineIgnore]
    listings: dict[str, frozenset[str]]
    valid_until: float


class Analysis(Record, frozen=True):
    """A result, and what it depends on besides the inputs."""

    result: Result
    rule_files: tuple[str, ...]
    listings: dict[str, frozenset[str]]  # the modules in each folder where an import was looked for
    valid_until: float


def open_session(inputs: Inputs, store: Store, progress: Progress) -> LookupSession:
    return LookupSession(inputs.settings, inputs.target, store, code_key(), progress)


def link_sources(inputs: Inputs, reading: Reading, session: LookupSession, progress: Progress) -> LinkedSources:
    """Join the facts of all source files."""
    root, declarations = inputs.settings.root, inputs.declarations
    lookups = Lookups(declarations, inputs.settings, session.query_cache)
    scope_of = lookups.scope_of
    modules = OwnModules(
        root, inputs.files, lambda path: scope_of(path).import_roots, lambda path: scope_of(path).sibling_packages
    )
    splitter = Splitter(modules)
    # While workers parse, this process has time to load and fetch what it will need next.
    looks_ahead = reading.has_workers and inputs.snapshot is None
    log.debug("cache: source files: %d hit, %d missed", len(reading.digests) - len(reading.unread), len(reading.unread))
    files = {}
    for path, facts in reading.arrivals():
        files[path], split = facts, splitter.split(path, facts)
        progress(f"reading sources: {len(files)}/{len(reading.digests)}")
        if looks_ahead:
            lookups.expect(path, split.other_uses)
    codebase = Codebase(
        root, files, reading.digests, splitter, inputs.target.python[:2], stored=StoredLinks(root, reading)
    )
    add_helper_guards(codebase)
    return LinkedSources(codebase, lookups)


def resolve_uses(inputs: Inputs, linked: LinkedSources, session: LookupSession) -> ResolvedUses:
    """Give each use its verdict, from the snapshot if that suffices, and otherwise from the wheels."""
    resolve = functools.partial(_resolved, inputs, judge_fallbacks(linked.codebase))
    if inputs.snapshot is None:
        return resolve(linked.codebase, linked.lookups)
    settings, notices = inputs.settings, session.query_cache.notices
    try:
        stored, reader = _by_snapshot(inputs, inputs.snapshot, session, linked.codebase, resolve)
    except StaleSnapshotError as stale:
        if settings.offline:
            raise
        notices.append(f"{stale}; this run used the indexes")
        try:
            return resolve(linked.codebase, linked.lookups)
        except (OutageError, RefusalError) as error:
            raise CompatcheckError(f"{stale}. The indexes could not replace it: {error}") from error
    if not (reader.suffices or settings.offline or (settings.no_index and not settings.find_links)):
        try:
            resolved = resolve(linked.codebase, linked.lookups)
        except (OutageError, RefusalError) as error:
            log.debug("the indexes could not add to the snapshot: %s", error)
            session.results.complete = False  # so that the next run tries again
        else:
            notices.append(f"{reader.gaps}: {REFRESH.format('')}; this run used the indexes")
            return resolved
    notices += [*reader.notices, *reader.shortfall]
    return stored


def target_report(
    inputs: Inputs, resolved: ResolvedUses, findings: Sequence[Finding], session: LookupSession
) -> TargetReport:
    codebase, resolution, target = resolved.codebase, resolved.resolution, inputs.target
    notices = tuple(dict.fromkeys([*session.notices, *resolution.summary.notices, *inputs.notices]))
    summary = dataclasses.replace(
        resolution.summary, notices=notices, pythons=(target.python_version,), platform=target.platform
    )
    return TargetReport(
        result=Result(tuple(findings), resolution.unverified, summary, resolution.features),
        unanswered=resolution.unanswered,
        failing={
            use.place
            for use in resolution.evidence.failing
            if use.fails_where_it_runs and in_paths(inputs.settings.paths, use.place.path)
        },
        guards={use.place: guard.place for guard in resolution.evidence.guards for use in guard.uses},
        comments=list(_ignore_comments(codebase, inputs.declarations)),
        listings=codebase.listings,
        valid_until=session.valid_until if codebase.is_lasting else 0,
    )


def accept_findings(inputs: Inputs, reports: Sequence[TargetReport], baseline: Baseline | None) -> Analysis:
    """Merge the Pythons, drop the findings that the team has accepted, and order the rest."""
    settings, results = inputs.settings, [report.result for report in reports]
    comments = list(dict.fromkeys(comment for report in reports for comment in report.comments))
    validate_rule_names(settings, load_rules(), comments)
    found = pythons.merged_findings({result.summary.pythons[0]: result.findings for result in results})
    unanswered = pythons.merged_unverified([report.unanswered for report in reports])
    findings, accepted = accept(found, unanswered, settings, comments, baseline)
    projects = {scope.project for scope in inputs.declarations.scopes}
    findings = prioritised(findings, inputs.files, projects, settings.paths)
    unverified = pythons.merged_unverified([result.unverified for result in results])
    failing = [report.failing for report in reports]
    summary = pythons.merged_summary([result.summary for result in results], failing, len(unverified))
    guards = {use: guard for report in reports for use, guard in report.guards.items()}
    features = pythons.merged_features([result.features for result in results], guards)
    return Analysis(
        Result(findings, unverified, dataclasses.replace(summary, accepted=accepted), features),
        rule_files(),
        {folder: names for report in reports for folder, names in report.listings.items()},
        min(report.valid_until for report in reports),
    )


def _resolved(inputs: Inputs, fallbacks: Fallbacks, codebase: Codebase, lookups: Lookups) -> ResolvedUses:
    lookups.ask_all(codebase)
    builder = EvidenceBuilder(codebase, lookups, fallbacks)
    resolution = builder.resolution(inputs.declarations, functools.partial(in_paths, inputs.settings.paths))
    return ResolvedUses(codebase, lookups, resolution)


def _by_snapshot(
    inputs: Inputs,
    snapshot: Snapshot,
    session: LookupSession,
    codebase: Codebase,
    resolve: Callable[[Codebase, Lookups], ResolvedUses],
) -> tuple[ResolvedUses, SnapshotReader]:
    """A stale snapshot is never half used: this raises `StaleSnapshotError` instead."""

    def attempt(codebase: Codebase) -> tuple[ResolvedUses, SnapshotReader]:
        reader = SnapshotReader(snapshot, inputs.settings.import_names, session.engine)
        return resolve(codebase, Lookups(inputs.declarations, inputs.settings, reader)), reader

    snapshot.require_target(inputs.target)
    try:
        return attempt(codebase)
    except StaleSnapshotError:
        if not snapshot.is_first_format:
            raise
    # The first release treated every patch as permanent and followed no objects, so it asked about fewer names.
    resolved, reader = attempt(codebase.as_first_released())
    reader.notices.append(
        "the snapshot lacks names that are mocked or reached through objects, so those are unverified: "
        "run `compatcheck snapshot` to check them"
    )
    return resolved, reader


def _ignore_comments(codebase: Codebase, declarations: Declarations) -> Iterator[InlineIgnore]:
    for path, facts in codebase.facts.items():
        for comment in facts.ignores:
            first, last = (codebase.place(path, line).line for line in (comment.first_line, comment.last_line))
            yield InlineIgnore(codebase.place(path, comment.line, comment.column), comment.rules, first, last)
    commented = [(pin.place, pin.ignores) for pin in declarations.pins]
    commented += [(problem.place, problem.ignores) for problem in declarations.problems]
    for place, rules in commented:
        if rules:
            yield InlineIgnore(place, rules, place.line, place.line, on_declaration=True)
