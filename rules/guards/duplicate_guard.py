from collections.abc import Iterator
from dataclasses import replace

from compatcheck import CheckedGuard, Evidence, Finding, Rule, Severity, page_beside

from ._findings import api_of, guard_finding

NAME = "duplicate-guard"
MOST_PLACES = 5


def check(evidence: Evidence) -> Iterator[Finding]:
    by_shape: dict[str, list[CheckedGuard]] = {}
    for checked in evidence.guards:
        if checked.shape and checked.uses:
            by_shape.setdefault(checked.shape, []).append(checked)
    for shape, copies in by_shape.items():
        for checked in copies if len(copies) > 1 else ():
            others = [str(other.place) for other in copies[: MOST_PLACES + 1] if other is not checked][:MOST_PLACES]
            more = len(copies) - 1 - len(others)
            message = f"the same guard around `{api_of(checked)}` stands in {len(copies)} places"
            yield replace(
                guard_finding(checked, NAME, Severity.NOTE, message),
                evidence=(f"it is also at {', '.join(others)}" + (f" and {more} more" if more else ""),),
                help=("move it into one helper, so that the copies can't drift apart",),
                cause=shape,
            )


rule = Rule(NAME, "The same guard stands in several places.", page_beside(__file__), check)
