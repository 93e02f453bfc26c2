"""Names for findings that survive moved lines and raised pins."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace

from compatcheck.model.findings import Finding, Severity
from compatcheck.support import codec

_Identity = tuple[str, str, str, str, bool]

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


def fingerprinted(findings: Iterable[Finding], recorded: Container[str] = ()) -> list[Finding]:
    """`findings`, each with a fingerprint of its own. Those that are alike are distinguished by their order.

    One that is `recorded` only under its former rule keeps that fingerprint.
    """
    seen: Counter[_Identity] = Counter()

    def next_fingerprint(finding: Finding, rule: str) -> str:
        # Notes are counted apart: the baseline holds none, so a new one must not take an accepted finding's number.
        identity = (rule, finding.place.path, finding.scope, subject_of(finding), finding.severity is Severity.NOTE)
        seen[identity] += 1
        return codec.digest(*identity, seen[identity])[:_FINGERPRINT_LENGTH]

    ordered = sorted(findings, key=lambda finding: stable_order(finding)[1:])
    fingerprints = [next_fingerprint(finding, finding.rule) for finding in ordered]
    for position, finding in enumerate(ordered):
        if finding.former_rule and fingerprints[position] not in recorded:
            former = next_fingerprint(finding, finding.former_rule)
            fingerprints[position] = former if former in recorded else fingerprints[position]
    return [replace(finding, fingerprint=each) for finding, each in zip(ordered, fingerprints, strict=True)]
