"""The stages of a check, in order. `runner` wraps the cache of whole results around them."""

from collections.abc import Callable, Iterable, Sequence

from compatcheck.analysis import (
    Analysis,
    ResolvedUses,
    accept_findings,
    link_sources,
    open_session,
    resolve_uses,
    target_report,
)
from compatcheck.cache.store import Store
from compatcheck.inputs import Inputs
from compatcheck.model.findings import Finding
from compatcheck.registry import load_rules, run_rules
from compatcheck.source.reading import Reading
from compatcheck.support.progress import Progress
from compatcheck.suppress.baseline import read_baseline
from compatcheck.suppress.selection import validate_rule_names


def analyse(
    targets: Sequence[Inputs],
    reading: Reading,
    store: Store,
    progress: Progress,
    *,
    baseline: bool = True,
    extra_rule: Callable[[Inputs, ResolvedUses], Iterable[Finding]] = lambda *_: (),
) -> Analysis:
    """`targets` holds the settings and pins, once for each Python. `extra_rule` lets a review compare two checks."""
    settings = targets[0].settings
    validate_rule_names(settings, load_rules())
    accepted_before = read_baseline(settings.root) if baseline else None
    reports = []
    for inputs in targets:
        with open_session(inputs, store, progress) as session:
            linked = link_sources(inputs, reading, session, progress)
            resolved = resolve_uses(inputs, linked, session)
            findings = [*run_rules(resolved.resolution.evidence), *extra_rule(inputs, resolved)]
        reports.append(target_report(inputs, resolved, findings, session))
    return accept_findings(targets[0], reports, accepted_before)
