"""The stages of a check, in order."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

from compatcheck.accept.apply import accept
from compatcheck.accept.baseline import read_baseline
from compatcheck.accept.model import InlineIgnore
from compatcheck.accept.selection import in_paths, validate_rule_names
from compatcheck.cache.store import Store
from compatcheck.code_keys import code_key
from compatcheck.errors import CompatcheckError
from compatcheck.findings import Result
from compatcheck.inputs import Inputs
from compatcheck.pins.model import Declarations
from compatcheck.records import record
from compatcheck.registry import load_rules, rule_files, run_rules
from compatcheck.resolve.gather import Gatherer, Resolution
from compatcheck.resolve.lookups import Lookups
from compatcheck.resolve.oracle import Oracle
from compatcheck.resolve.session import Session
from compatcheck.resolve.snapshot import StaleSnapshotError, snapshot_text
from compatcheck.resources import rare_collections
from compatcheck.settings.loading import unread_settings
from compatcheck.source.codebase import Codebase
from compatcheck.source.guards.fallbacks import judge_fallbacks
from compatcheck.source.modules import OwnModules
from compatcheck.source.own_imports import Splitter
from compatcheck.source.reading import Reading
from compatcheck.warm_up import warm_up

Progress = Callable[[str], None]

# From this many files on, parsing takes long enough to hide the requests for index pages behind it.
MANY_FILES = 50


@record
class Analysis:
    result: Result
    rule_files: tuple[str, ...]
    valid_until: float


def analyse(inputs: Inputs, reading: Reading, store: Store, progress: Progress, *, baseline: bool) -> Analysis:
    settings, declarations, stages = inputs.settings, inputs.declarations, _Stages(inputs, reading, store)
    accepted_before = read_baseline(settings.root) if baseline else None
    validate_rule_names(settings, load_rules())
    with rare_collections(), Session(settings, inputs.target, store, code_key(), progress) as session:
        resolution = stages.resolve_by_snapshot(session) or stages.resolve(session.oracle)
        comments = list(_ignore_comments(stages.codebase, declarations))
        validate_rule_names(settings, load_rules(), comments)
        findings, accepted = accept(run_rules(resolution.evidence), settings, comments, accepted_before)
    unread = unread_settings(settings, (scope.project for scope in declarations.scopes))
    notices = tuple(dict.fromkeys([*session.notices, *resolution.summary.notices, *unread]))
    summary = dataclasses.replace(resolution.summary, notices=notices, accepted=accepted)
    result = Result(findings, resolution.unverified, summary, resolution.features)
    return Analysis(result, rule_files(), session.valid_until if stages.codebase.is_lasting else 0)


def learn_for_snapshot(inputs: Inputs, reading: Reading, store: Store, progress: Progress) -> str:
    with rare_collections(), Session(inputs.settings, inputs.target, store, code_key(), progress) as session:
        _Stages(inputs, reading, store).resolve(session.oracle)
    if not session.memory.complete:
        raise CompatcheckError(f"no snapshot was written: {'; '.join(session.oracle.notices)}")
    return snapshot_text(inputs.target, session.memory.recalled)


class _Stages:
    def __init__(self, inputs: Inputs, reading: Reading, store: Store) -> None:
        self._inputs, self._reading, self._store = inputs, reading, store

    @functools.cached_property
    def codebase(self) -> Codebase:
        inputs, root = self._inputs, self._inputs.settings.root
        modules = OwnModules(root, inputs.files, lambda path: inputs.declarations.scope_of(path).import_roots)
        splitter = Splitter(modules)
        facts = self._reading.finish(meanwhile=lambda ready: warm_up(ready, splitter))
        return Codebase(root, facts, self._reading.digests, splitter, inputs.target.python[:2])

    def resolve(self, oracle: Oracle) -> Resolution:
        settings, declarations = self._inputs.settings, self._inputs.declarations
        lookups = Lookups(declarations, settings, oracle)
        if len(self._reading.digests) >= MANY_FILES:
            lookups.start()
        fallbacks = judge_fallbacks(self.codebase, self._store)
        lookups.ask_all(self.codebase)
        gatherer = Gatherer(self.codebase, lookups, oracle, fallbacks)
        return gatherer.resolution(declarations, functools.partial(in_paths, settings.paths))

    def resolve_by_snapshot(self, session: Session) -> Resolution | None:
        """A stale snapshot is never half used: offline it ends the run, and otherwise the indexes take its place."""
        snapshot = self._inputs.snapshot
        if snapshot is None:
            return None
        try:
            snapshot.require_target(self._inputs.target)
            return self.resolve(Oracle(snapshot, session.wheelhouse))
        except StaleSnapshotError as error:
            if self._inputs.settings.offline:
                raise
            session.oracle.notices.append(f"{error}; this run used the indexes")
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
