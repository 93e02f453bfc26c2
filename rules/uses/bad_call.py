from collections.abc import Iterator

from compatcheck import Evidence, FailingUse, FailureKind, Finding, Handling, Rule, page_beside

from .._wording import finding_for, handler_label, what_is_lost, what_is_missing

NAME = "bad-call"
SUMMARY = "A call passes a keyword, or a count of arguments, that the callable rejects."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if use.failure.kind is FailureKind.CALL and use.fails_where_it_runs and not _is_expected(use):
            yield finding_for(
                use, NAME, what_is_missing(use), labels=handler_label(use), more_evidence=what_is_lost(use)
            )


def _is_expected(use: FailingUse) -> bool:
    """The code tries one signature and then another, or `dead-guard` reports it."""
    if use.handling is not Handling.CAUGHT or use.catcher is None:
        return False
    return use.rescued or use.disables_guard or "TypeError" in use.catcher.catches


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
