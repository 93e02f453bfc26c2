"""A check's result for programs."""

import json
from collections.abc import Iterable, Mapping

from compatcheck.model.findings import Finding, Place, Result, Summary
from compatcheck.report.view import View

SCHEMA = 1


def render(result: Result, view: View) -> str:
    path = view.path
    unverified = [
        {"path": path(file), "line": line, "cell": cell, "api": api, "reason": reason}
        for file, line, cell, api, reason in result.unverified
    ]
    return document(
        findings=rows(_finding(finding, view) for finding in result.findings),
        unverified=json.dumps(unverified),  # in one call, since there may be tens of thousands
        summary=json.dumps(summary_object(result.summary)),
    )


def document(**members: str) -> str:
    """An object of members that are already JSON, each on its own line. `indent=` would use the slow encoder."""
    return f'{{"schema": {SCHEMA}' + "".join(f',\n "{name}": {value}' for name, value in members.items()) + "}\n"


def rows(objects: Iterable[Mapping[str, object]]) -> str:
    """An array with one object on each line."""
    return "[" + ",".join(f"\n  {json.dumps(item)}" for item in objects) + "]"


def place_object(place: Place | None, view: View) -> dict[str, object] | None:
    return {"path": view.path(place.path), "line": place.line} if place else None


def summary_object(summary: Summary) -> dict[str, object]:
    return {**vars(summary), "unverified_libraries": [vars(library) for library in summary.unverified_libraries]}


def _finding(finding: Finding, view: View) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": view.path(finding.place.path),
        "line": finding.place.line,
        "column": finding.place.column,
        "end_column": finding.place.end_column,
        "cell": finding.place.cell,
        "message": finding.message,
        "help": [*finding.evidence, *finding.help],
        "fingerprint": finding.fingerprint,
        "gate": finding.gate,
        "api": finding.api,
        "distribution": finding.distribution,
        "version": finding.version,
        "declared_at": place_object(finding.declared_at, view),
    }
