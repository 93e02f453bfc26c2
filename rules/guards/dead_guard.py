from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from compatcheck import Evidence, FailingUse, FailureKind, FallbackKind, Finding, Rule, Severity, page_beside

from .._wording import finding_for, handler_label, release, ways_to_get_it, what_is_lost

NAME = "dead-guard"
MOST_COPIES_NAMED = 3


def check(evidence: Evidence) -> Iterator[Finding]:
    dead = [use for use in evidence.failing if use.disables_guard]
    by_api = defaultdict(list)
    for use in dead:
        by_api[use.api].append(use)
    for use in dead:
        copies = islice((other.place for other in by_api[use.api] if other is not use), MOST_COPIES_NAMED)
        finding = finding_for(
            use,
            NAME,
            _message(use),
            severity=Severity.ERROR if use.fails_everywhere else Severity.WARNING,
            labels=handler_label(use),
            more_evidence=(*what_is_lost(use), *(f"the same guard is at {place}" for place in copies)),
            help=_help(use),
        )
        yield replace(finding, former_rule="bad-call") if use.failure.kind is FailureKind.CALL else finding


def _message(use: FailingUse) -> str:
    is_import = use.inner is not None or use.failure.kind not in (FailureKind.ATTRIBUTE, FailureKind.CALL)
    action = "this call of" if use.failure.kind is FailureKind.CALL else "looking up"
    subject = "this import" if is_import else f"{action} `{use.api}`"
    fails = f"{subject} always fails" if use.fails_everywhere else f"{subject} fails with {release(use.worst.checked)}"
    fallback = use.catcher.fallback if use.catcher else None
    if fallback and fallback.gate:
        effect = "can't work" if fallback.kind is FallbackKind.LOUD else "does nothing"
        return f"`{fallback.gate}` {effect}: {fails}"
    if is_import:
        return f"`{use.api}` is never loaded: {fails}"
    return f"the guarded code never runs: {fails}"


def _help(use: FailingUse) -> list[str]:
    ways = ways_to_get_it(use)
    kind = use.catcher.fallback.kind if use.catcher else None
    if kind is FallbackKind.LOUD:
        ways.append(f"installing {use.worst.checked.distribution} again won't help: this version lacks the API")
    elif kind is FallbackKind.SILENT and use.nearest:
        ways[-1] += ", and raise in the handler"
    elif kind is FallbackKind.SILENT:
        ways.append("warn or raise in the handler, so that the loss is seen")
    return ways


rule = Rule(NAME, "A guard always falls back, since no checked version has its API.", page_beside(__file__), check)
