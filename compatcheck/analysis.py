"""The stages of a check, in order."""

import contextlib
import dataclasses
import functools
import gc
from collections.abc import Callable, Iterator
from dataclasses import dataclass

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
from compatcheck.registry import load_rules, rule_files, run_rules
from compatcheck.resolve.gather import Gatherer, Resolution
from compatcheck.resolve.lookups import Lookups
from compatcheck.resolve.oracle import Oracle
from compatcheck.resolve.session import Session
from compatcheck.resolve.snapshot import StaleSnapshotError, snapshot_text
from compatcheck.settings.loading import unread_settings
from compatcheck.source.codebase import Codebase, read_codebase
from compatcheck.source.guards.fallbacks import judge_fallbacks
from compatcheck.source.reading import start_reading

# From this many files on, parsing takes long enough to hide the requests for index pages behind it.
MANY_FILES = 50


@dataclass(frozen=True)
class Analysis:
    result: Result
    rule_files: tuple[str, ...]
    valid_until: float


def analyse(
    inputs: Inputs, digests: dict[str, str], store: Store, progress: Callable[[str], None], *, baseline: bool
) -> Analysis:
    settings, declarations = inputs.settings, inputs.declarations
    accepted_before = read_baseline(settings.root) if baseline else None
    with _rare_collections(), Session(settings, inputs.target, store, code_key(), progress) as session:
        validate_rule_names(settings, load_rules())
        codebase, resolution = _resolve_with_snapshot(inputs, digests, store, session)
        comments = list(_ignore_comments(codebase, declarations))
        validate_rule_names(settings, load_rules(), comments)
        findings, accepted = accept(run_rules(resolution.evidence), settings, comments, accepted_before)
    unread = unread_settings(settings, (scope.project for scope in declarations.scopes))
    notices = tuple(dict.fromkeys([*session.notices, *resolution.summary.notices, *unread]))
    summary = dataclasses.replace(resolution.summary, notices=notices, accepted=accepted)
    result = Result(findings, resolution.unverified, summary, resolution.features)
    return Analysis(result, rule_files(), session.valid_until if codebase.is_lasting else 0)


def learn_for_snapshot(inputs: Inputs, store: Store, progress: Callable[[str], None]) -> str:
    with _rare_collections(), Session(inputs.settings, inputs.target, store, code_key(), progress) as session:
        _resolve(inputs, inputs.digests(store), store, session.oracle)
    if not session.memory.complete:
        raise CompatcheckError(f"no snapshot was written: {'; '.join(session.oracle.notices)}")
    return snapshot_text(inputs.target, session.memory.recalled)


def _resolve(inputs: Inputs, digests: dict[str, str], store: Store, oracle: Oracle) -> tuple[Codebase, Resolution]:
    settings, declarations = inputs.settings, inputs.declarations
    lookups = Lookups(declarations, settings, oracle)
    with contextlib.closing(start_reading(settings.root, digests, store, code_key())) as reading:
        if len(digests) >= MANY_FILES:
            lookups.start()
        facts = reading.finish()
    codebase = read_codebase(
        settings.root,
        facts,
        digests,
        inputs.files,
        lambda path: lookups.scope_of(path).import_roots,
        inputs.target.python[:2],
    )
    fallbacks = judge_fallbacks(codebase, store, code_key())
    lookups.ask_all(codebase)
    gatherer = Gatherer(codebase, lookups, oracle, fallbacks)
    return codebase, gatherer.resolution(declarations, functools.partial(in_paths, settings.paths))


def _resolve_with_snapshot(
    inputs: Inputs, digests: dict[str, str], store: Store, session: Session
) -> tuple[Codebase, Resolution]:
    """A stale snapshot is never half used: offline it ends the run, and otherwise the indexes take its place."""
    if inputs.snapshot is not None:
        try:
            inputs.snapshot.require_target(inputs.target)
            return _resolve(inputs, digests, store, Oracle(inputs.snapshot, session.wheelhouse))
        except StaleSnapshotError as error:
            if inputs.settings.offline:
                raise
            session.oracle.notices.append(f"{error}; this run used the indexes")
    return _resolve(inputs, digests, store, session.oracle)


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


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """Nearly all that a check builds stays alive until its end, so the usual collections only cost time."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
