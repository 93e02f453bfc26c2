from collections.abc import Iterator

from compatcheck import Evidence, Finding, Rule, Severity, page_beside

NAME = "unresolved-pin"
SUMMARY = "A declaration can't be read, conflicts with another, or has no release that we can read."


def check(evidence: Evidence) -> Iterator[Finding]:
    for problem in evidence.pin_problems:
        yield Finding(
            NAME,
            Severity.WARNING,
            problem.place,
            problem.message,
            help=(problem.help,) if problem.help else (),
            distribution=problem.distribution,
            declared_at=problem.place,
            scope=problem.distribution or "",
            cause=problem.cause,
            rank=1,
        )


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
