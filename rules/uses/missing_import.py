from collections.abc import Iterator

from compatcheck import Evidence, FailureKind, Finding, Handling, Rule, page_beside

from .._wording import finding_for, what_is_missing

NAME = "missing-import"


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        is_import = use.failure.kind in (FailureKind.MODULE, FailureKind.NAME)
        if is_import and use.handling is Handling.UNGUARDED and use.fails_where_it_runs:
            yield finding_for(use, NAME, what_is_missing(use))


rule = Rule(NAME, "An unguarded import is absent at the version that runs.", page_beside(__file__), check)
