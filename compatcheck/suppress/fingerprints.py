"""Names for findings that survive moved lines and raised pins."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from compatcheck.model.findings import Finding, Severity
from compatcheck.support import codec

_FINGERPRINT_LENGTH = 20
_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def stable_order(finding: Finding) -> tuple[int, int, str, int, int, int, str, str]:
    """The worst first, then by place."""
    place = finding.place
    return (
        _RANKS[finding.severity],
        finding.rank,
        place.path,
        place.cell or 0,
        place.line,
        place.column,
        finding.rule,
        finding.message,
    )


def subject_of(finding: Finding) -> str:
    return finding.api or finding.distribution or ""


def fingerprinted(findings: Iterable[Finding]) -> list[Finding]:
    """`findings`, each with a fingerprint of its own. Those that are alike are distinguished by their order."""
    seen: Counter[tuple[str, str, str, str, bool]] = Counter()
    named = []
    for finding in sorted(findings, key=lambda finding: stable_order(finding)[1:]):
        # Notes are counted apart: the baseline holds none, so a new one must not take an accepted finding's number.
        identity = (
            finding.rule,
            finding.place.path,
            finding.scope,
            subject_of(finding),
            finding.severity is Severity.NOTE,
        )
        seen[identity] += 1
        named.append(replace(finding, fingerprint=codec.digest(*identity, seen[identity])[:_FINGERPRINT_LENGTH]))
    return named
