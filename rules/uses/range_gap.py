import dataclasses
from collections.abc import Iterator, Sequence

from packaging.version import Version

from compatcheck import (
    CheckedVersion,
    Evidence,
    FailingUse,
    FailureKind,
    Finding,
    FloorFix,
    Handling,
    Role,
    Rule,
    Severity,
    Verdict,
    page_beside,
)

from .._wording import finding_for, has_it, release, what_is_missing

NAME = "range-gap"
SUMMARY = "An unguarded API is present at the version that runs, and absent at the declared floor."
ACCEPT = "to accept all uses above this floor, end the declaration with `# compatcheck: ignore[range-gap] why`"


def check(evidence: Evidence) -> Iterator[Finding]:
    by_floor: dict[CheckedVersion, list[FailingUse]] = {}
    for use in filter(_is_gap, evidence.failing):
        by_floor.setdefault(use.worst.checked, []).append(use)
    for uses in by_floor.values():
        overall = _what_all_need(uses)
        yield from (_finding(use, overall) for use in uses)


def _is_gap(use: FailingUse) -> bool:
    if use.fails_where_it_runs or use.handling is Handling.CAUGHT or use.escapes_guard:
        return False
    # Where the version that runs doesn't reach it, it is a branch for old versions that fails on them.
    return all(outcome.verdict is Verdict.PRESENT for outcome in use.outcomes if outcome.checked.role is Role.RUNS)


def _what_all_need(uses: Sequence[FailingUse]) -> list[str]:
    """The entry that folds these shows one finding's help, so each has the whole picture."""
    at_import = _highest_need([use for use in uses if use.import_time])
    overall = _highest_need(uses)
    if len({use.nearest for use in uses}) == 1 or overall is None:
        return []
    if at_import in (None, overall):
        return [f"all {len(uses)} uses above this floor together need {overall}"]
    return [f"of the {len(uses)} uses above this floor, those at import time need {at_import}, and all need {overall}"]


def _highest_need(uses: Sequence[FailingUse]) -> str | None:
    return max((use.nearest.version for use in uses if use.nearest), key=Version, default=None)


def _finding(use: FailingUse, overall: list[str]) -> Finding:
    floor, nearest = use.worst.checked, use.nearest
    way = "raise the floor" + (f" to {nearest.version}, the first release that {has_it(use)}" if nearest else "")
    finding = finding_for(
        use,
        NAME,
        f"{what_is_missing(use)}, the lowest version allowed",
        severity=Severity.WARNING if floor.locked or use.failure.kind is FailureKind.PATCH else Severity.ERROR,
        more_evidence=("a lock or a constraint keeps that version from being installed here",) * floor.locked,
        help=[way, *overall, ACCEPT],
    )
    fix = None
    if nearest and floor.declared_at:
        fix = FloorFix(floor.distribution, floor.declared_at, floor.version, nearest.version, use.import_time)
    return dataclasses.replace(finding, cause=f"{floor.declared_at} {release(floor)}", rank=1, floor_fix=fix)


rule = Rule(NAME, SUMMARY, page_beside(__file__), check)
