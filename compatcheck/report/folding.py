"""Findings that one edit would mend, as one entry."""

from collections.abc import Sequence
from typing import NamedTuple

from compatcheck.model.findings import Finding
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
    """The lines to list under an entry, each with what sets it apart, and the number that are left out."""
    first = entry.first
    by_line: dict[str, list[Finding]] = {}
    for other in entry.others:
        by_line.setdefault(view.place(other.place), []).append(other)
    told = {line.rpartition(" ")[2] for line in first.evidence} | {str(first.place)}
    places = [
        (place, difference)
        for place, findings in by_line.items()
        if (difference := _difference(first, findings)) or str(findings[0].place) not in told
    ]
    listed = places if view.show_all or len(places) == MOST_PLACES + 1 else places[:MOST_PLACES]
    return listed, len(places) - len(listed)


def _difference(first: Finding, others: Sequence[Finding]) -> str:
    apis = dict.fromkeys(filter(None, (other.api or other.distribution for other in others)))
    gates = dict.fromkeys(other.gate for other in others if other.gate and other.gate != first.gate)
    parent = f"{(first.api or '').rpartition('.')[0]}."
    names = [] if list(apis) == [first.api] else [f"`{api.removeprefix(parent)}`" for api in apis]
    return ", ".join([*names, *(f"under `{gate}`" for gate in gates)])
