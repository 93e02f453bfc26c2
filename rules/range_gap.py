import dataclasses
from collections.abc import Iterator

from compatcheck import Evidence, FailingUse, Finding, FloorFix, Handling, Rule, Severity, Verdict, page_beside

from ._wording import finding_for, release, what_is_missing

NAME = "range-gap"
SUMMARY = "An unguarded API is present at the version that runs, and absent at the declared floor."


def check(evidence: Evidence) -> Iterator[Finding]:
    for use in evidence.failing:
        if use.fails_where_it_runs or use.handling is Handling.CAUGHT:
            continue
        # Where the version that runs doesn't reach it, it is a branch for old versions that fails on them.
        if all(outcome.verdict is Verdict.PRESENT for outcome in use.outcomes if outcome.checked.role == "runs"):
            yield _finding(use)


def _finding(use: FailingUse) -> Finding:
    floor, nearest = use.worst.checked, use.nearest
    ways = [f"raise the floor to {nearest.version}, the first release that has it" if nearest else "raise the floor"]
    ways.append("to accept all uses above this floor, end the declaration with `# compatcheck: ignore[range-gap] why`")
    finding = finding_for(
        use,
        NAME,
        f"{what_is_missing(use)}, the lowest version allowed",
        severity=Severity.WARNING if floor.locked else Severity.ERROR,
        more_evidence=("a lock or a constraint keeps that version from being installed here",) * floor.locked,
        help=ways,
    )
    fix = None
    if nearest and floor.declared_at:
        fix = FloorFix(floor.distribution, floor.declared_at, floor.version, nearest.version, use.import_time)
    return dataclasses.replace(finding, cause=f"{floor.declared_at} {release(floor)}", floor_fix=fix)


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
