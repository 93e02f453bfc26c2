from collections.abc import Iterator

from compatcheck import Evidence, Finding, Rule, Severity, page_beside

NAME = "unreadable-file"
SUMMARY = "A source file can't be decoded or parsed, or is over a stated limit."


def check(evidence: Evidence) -> Iterator[Finding]:
    for problem in evidence.unreadable_files:
        yield Finding(
            NAME,
            Severity.WARNING,
            problem.place,
            f"this file was not checked: {problem.message}",
            help=("fix it, or leave it out with `exclude`",),
            rank=1,
        )


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
