from collections.abc import Iterator

from compatcheck import Evidence, FailureKind, Finding, Rule, Severity, page_beside

from .._wording import finding_for, ways_to_get_it, what_is_missing

NAME = "dead-patch"
SUMMARY = "The project assigns to a name that the library lacks, and nothing reads it."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if use.failure.kind is FailureKind.PATCH and use.fails_where_it_runs:
            subject = f"`{use.gate}`" if use.gate else "this patch"
            older = ways_to_get_it(use) if use.nearest else []
            yield finding_for(
                use,
                NAME,
                f"{subject} does nothing: {what_is_missing(use)}",
                severity=Severity.WARNING,
                more_evidence=("the assignment succeeds, but neither the library nor the project reads that name",),
                help=["patch what this release calls instead, or remove the assignment", *older],
            )


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
