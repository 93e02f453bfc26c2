from collections.abc import Iterator

from compatcheck import Evidence, FailureKind, Finding, Handling, Rule, page_beside

from .._wording import finding_for, what_is_missing

NAME = "missing-attribute"
SUMMARY = "A member of a module, a class or an instance is absent at the version that runs."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if use.failure.kind is FailureKind.ATTRIBUTE and use.handling is Handling.UNGUARDED and use.fails_where_it_runs:
            yield finding_for(use, NAME, what_is_missing(use))


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
