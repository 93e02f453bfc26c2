from collections.abc import Iterator

from compatcheck import Evidence, FailingUse, FailureKind, Finding, Rule, page_beside

from .._wording import finding_for, ways_to_get_it, what_is_missing

NAME = "bad-override"
SUMMARY = "A subclass rejects the library's call of a method, or lacks one of its abstract methods."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if use.failure.kind in (FailureKind.OVERRIDE, FailureKind.ABSTRACT) and use.fails_where_it_runs:
            older = ways_to_get_it(use) if use.nearest else []
            yield finding_for(use, NAME, what_is_missing(use), help=[_change(use), *older])


def _change(use: FailingUse) -> str:
    failure = use.failure
    if failure.kind is FailureKind.ABSTRACT:
        return f"define {', '.join(f'`{name}`' for name in failure.offers)}"
    return (
        f"add the parameter `{failure.keyword}`" if failure.keyword else "take the same parameters as the library does"
    )


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
