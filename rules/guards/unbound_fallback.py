from collections.abc import Iterator
from dataclasses import replace

from compatcheck import Evidence, FallbackKind, Finding, Rule, Severity, page_beside

from ._findings import api_of, guard_finding

NAME = "unbound-fallback"


def check(evidence: Evidence) -> Iterator[Finding]:
    for checked in evidence.guards:
        fallback = checked.fallback
        if not fallback.crashes or checked.covered or not (checked.takes_import_errors or fallback.through_helper):
            continue
        # After a handler that speaks, the crash is no mystery.
        severity = Severity.NOTE if fallback.kind is FallbackKind.LOUD else Severity.WARNING
        api = api_of(checked)
        cause = "its import fails" if fallback.loss.startswith(f"`{api}`") else f"`{api}` is missing"
        message = f"{fallback.loss} when {cause}, and is used with no check"
        yield replace(
            guard_finding(checked, NAME, severity, message),
            label="carries on without it",
            evidence=(f"the use at {fallback.felt_at} then fails with an error that doesn't name the cause",),
            help=("check before the use and raise an error that names the library, or drop the guard",),
        )


SUMMARY = "A handler leaves a name unbound or None, and it is used with no check."
rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
