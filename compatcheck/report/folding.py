"""Findings that one edit would mend, as one entry."""

from collections.abc import Sequence
from typing import NamedTuple

from compatcheck.findings import Finding
from compatcheck.report.view import View

MOST_PLACES = 8


class Entry(NamedTuple):
    first: Finding
    others: list[Finding]


def folded(findings: Sequence[Finding]) -> list[Entry]:
    """An entry for each cause, in the order of its first, and so worst, finding."""
    entries: dict[object, Entry] = {}
    for position, finding in enumerate(findings):
        key = position if finding.cause is None else (finding.rule, finding.cause)
        if key in entries:
            entries[key].others.append(finding)
        else:
            entries[key] = Entry(finding, [])
    return list(entries.values())


def other_places(entry: Entry, view: View) -> tuple[list[tuple[str, str]], int]:
    """The places to list under an entry, each with what sets it apart, and the number that are left out."""
    listed = entry.others if view.show_all or len(entry.others) == MOST_PLACES + 1 else entry.others[:MOST_PLACES]
    places = [(view.place(other.place), _difference(entry.first, other)) for other in listed]
    return places, len(entry.others) - len(listed)


def _difference(first: Finding, other: Finding) -> str:
    api = f"`{other.api}`" if other.api and other.api != first.api else ""
    gate = f"under `{other.gate}`" if other.gate and other.gate != first.gate else ""
    return f"{api} {gate}".strip()
