"""The stages of a check, in order."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator

from compatcheck.cache.keys import code_key
from compatcheck.cache.store import Store
from compatcheck.inputs import Inputs
from compatcheck.last_result import Analysis
from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.session import LookupSession
from compatcheck.model.findings import Result
from compatcheck.pins.model import Declarations
from compatcheck.registry import load_rules, rule_files, run_rules
from compatcheck.source.guards.fallbacks import judge_fallbacks
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.modules import OwnModules
from compatcheck.source.project.own_imports import Splitter
from compatcheck.source.reading import Reading
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.progress import Progress
from compatcheck.suppress.apply import accept
from compatcheck.suppress.baseline import read_baseline
from compatcheck.suppress.model import InlineIgnore
from compatcheck.suppress.selection import in_paths, validate_rule_names
from compatcheck.verdicts.evidence_builder import EvidenceBuilder, Resolution
from compatcheck.verdicts.lookups import Lookups
from compatcheck.verdicts.uses import Fallbacks

log = logging.getLogger(__name__)


def analyse(inputs: Inputs, reading: Reading, store: Store, progress: Progress, *, baseline: bool) -> Analysis:
    settings, declarations = inputs.settings, inputs.declarations
    accepted_before = read_baseline(settings.root) if baseline else None
    validate_rule_names(settings, load_rules())
    with LookupSession(settings, inputs.target, store, code_key(), progress) as session:
        lookups = Lookups(declarations, settings, session.query_cache)
        codebase = _codebase(inputs, reading, lookups)
        resolve = functools.partial(_resolution, inputs, judge_fallbacks(codebase, store))
        stored = _by_snapshot(inputs, session, codebase, resolve)
        session.query_cache.notices += inputs.snapshot.notices if inputs.snapshot and stored else ()
        resolution = stored or resolve(codebase, lookups)
        comments = list(_ignore_comments(codebase, declarations))
        validate_rule_names(settings, load_rules(), comments)
        found = run_rules(resolution.evidence)
        findings, accepted = accept(found, resolution.unanswered, settings, comments, accepted_before)
    notices = tuple(dict.fromkeys([*session.notices, *resolution.summary.notices, *inputs.notices]))
    summary = dataclasses.replace(resolution.summary, notices=notices, accepted=accepted)
    result = Result(findings, resolution.unverified, summary, resolution.features)
    return Analysis(result, rule_files(), codebase.listings, session.valid_until if codebase.is_lasting else 0)


def learn_for_snapshot(inputs: Inputs, reading: Reading, store: Store, progress: Progress) -> str:
    from compatcheck.lookup.snapshot import snapshot_text

    with LookupSession(inputs.settings, inputs.target, store, code_key(), progress) as session:
        lookups = Lookups(inputs.declarations, inputs.settings, session.query_cache)
        codebase = _codebase(inputs, reading, lookups)
        _resolution(inputs, judge_fallbacks(codebase, store), codebase, lookups)
    if not session.is_complete:
        raise CompatcheckError(f"no snapshot was written: {'; '.join(session.notices)}")
    return snapshot_text(inputs.target, session.results.recalled)


def _codebase(inputs: Inputs, reading: Reading, lookups: Lookups) -> Codebase:
    root, declarations = inputs.settings.root, inputs.declarations
    splitter = Splitter(OwnModules(root, inputs.files, lambda path: declarations.scope_of(path).import_roots))
    # While workers parse, this process has time to load and fetch what it will need next.
    looks_ahead = reading.has_workers and inputs.snapshot is None
    log.debug("cache: source files: %d hit, %d missed", len(reading.digests) - len(reading.unread), len(reading.unread))
    files = {}
    for path, facts in reading.arrivals():
        files[path], split = facts, splitter.split(path, facts)
        if looks_ahead:
            lookups.expect(path, split.other_uses)
    return Codebase(root, files, reading.digests, splitter, inputs.target.python[:2])


def _resolution(inputs: Inputs, fallbacks: Fallbacks, codebase: Codebase, lookups: Lookups) -> Resolution:
    lookups.ask_all(codebase)
    builder = EvidenceBuilder(codebase, lookups, fallbacks)
    return builder.resolution(inputs.declarations, functools.partial(in_paths, inputs.settings.paths))


def _by_snapshot(
    inputs: Inputs, session: LookupSession, codebase: Codebase, resolve: Callable[[Codebase, Lookups], Resolution]
) -> Resolution | None:
    """A stale snapshot is never half used: offline it ends the run, and otherwise the indexes take its place."""
    if inputs.snapshot is None:
        return None
    from compatcheck.lookup.snapshot import StaleSnapshotError

    query_cache = QueryCache(inputs.snapshot, session.engine)
    try:
        inputs.snapshot.require_target(inputs.target)
        try:
            return resolve(codebase, Lookups(inputs.declarations, inputs.settings, query_cache))
        except StaleSnapshotError:
            if not any(codebase.temporary_patches()):
                raise
        # An earlier release took every patch to last, so its snapshot holds nothing about what a patch hid.
        resolution = resolve(
            codebase.with_lasting_patches(), Lookups(inputs.declarations, inputs.settings, query_cache)
        )
        session.query_cache.notices.append(
            "the snapshot lacks names that are also patched temporarily, so those are unverified: "
            "run `compatcheck snapshot` to check them"
        )
        return resolution
    except StaleSnapshotError as error:
        if inputs.settings.offline:
            raise
        session.query_cache.notices.append(f"{error}; this run used the indexes")
        return None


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
