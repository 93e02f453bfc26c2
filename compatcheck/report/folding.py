"""Folds findings that one edit would fix into one entry."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from compatcheck.model.findings import Finding
from compatcheck.report.view import DEPRECATION, View

MOST_PLACES = 8
MOST_PLACES_SET_ASIDE = 3


class Entry(NamedTuple):
    first: Finding
    others: list[Finding]


def folded(findings: Sequence[Finding], view: View) -> list[Entry]:
    """An entry for each cause, in the order of its first finding. Without `--all`, a vendored folder is one entry."""
    entries: dict[object, Entry] = {}
    for position, finding in enumerate(findings):
        key: object = position
        if finding.vendored_folder and not view.show_all:
            key = finding.vendored_folder
        elif finding.cause is not None:
            key = (finding.rule, finding.cause, finding.vendored_folder, bool(finding.sole_model))
        elif finding.rule == DEPRECATION:
            key = (finding.rule, finding.message, finding.help)
        if key in entries:
            entries[key].others.append(finding)
        else:
            entries[key] = Entry(finding, [])
    return list(entries.values())


def others_heading(entry: Entry, view: View) -> str:
    """The words before the entry's other places."""
    if entry.first.vendored_folder and not view.show_all:
        return "other findings in that folder at"
    return "the same cause at"


def exclude_advice(finding: Finding) -> list[str]:
    """Why the finding comes last, if it does."""
    if folder := finding.vendored_folder:
        pattern = json.dumps("/" + re.sub(r"[*?\[\\]", r"\\\g<0>", folder) + "/", ensure_ascii=False)
        return [f"{folder}/ looks vendored; to skip it, set `exclude = [{pattern}]`"]
    return [f"only {finding.sole_model} uses this API, so the floor may be right for the rest"] * bool(
        finding.sole_model
    )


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
    most = MOST_PLACES_SET_ASIDE if first.vendored_folder or first.sole_model else MOST_PLACES
    listed = places if view.show_all or len(places) == most + 1 else places[:most]
    return listed, len(places) - len(listed)


def _difference(first: Finding, others: Sequence[Finding]) -> str:
    apis = dict.fromkeys(filter(None, (other.api or other.distribution for other in others)))
    gates = dict.fromkeys(other.gate for other in others if other.gate and other.gate != first.gate)
    parent = f"{(first.api or '').rpartition('.')[0]}."
    names = [] if list(apis) == [first.api] else [f"`{api.removeprefix(parent)}`" for api in apis]
    return ", ".join([*names, *(f"under `{gate}`" for gate in gates)])
