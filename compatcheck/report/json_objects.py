"""The JSON objects that several commands print."""

import json
from collections.abc import Iterable, Mapping

from compatcheck.model.findings import Comparison, Feature, Finding, Place, Summary
from compatcheck.report.view import View

SCHEMA = 1


def document(**members: str) -> str:
    """An object of members that are already JSON, each on its own line. `indent=` would use the slow encoder."""
    return f'{{"schema": {SCHEMA}' + "".join(f',\n "{name}": {value}' for name, value in members.items()) + "}\n"


def rows(objects: Iterable[Mapping[str, object]]) -> str:
    """An array with one object on each line."""
    return "[" + ",".join(f"\n  {json.dumps(item)}" for item in objects) + "]"


def place_object(place: Place | None, view: View) -> dict[str, object] | None:
    return {"path": view.path(place.path), "line": place.line} if place else None


def summary_object(summary: Summary, view: View) -> dict[str, object]:
    libraries = [vars(library) for library in summary.unverified_libraries]
    since = summary.since and _comparison_object(summary.since, view)
    return {**vars(summary), "unverified_libraries": libraries, "since": since}


def _comparison_object(comparison: Comparison, view: View) -> dict[str, object]:
    return {
        **vars(comparison),
        "versions": [vars(change) for change in comparison.versions],
        "died": [feature_object(feature, view) for feature in comparison.died],
        "revived": [feature_object(feature, view) for feature in comparison.revived],
    }


def feature_object(feature: Feature, view: View) -> dict[str, object]:
    return {
        "state": feature.state,
        "gate": feature.gate,
        "path": view.path(feature.place.path),
        "line": feature.place.line,
        "cell": feature.place.cell,
        "api": feature.api,
        "library": feature.library,
        "version": feature.version,
        "declared_at": place_object(feature.declared_at, view),
        "fallback": feature.fallback,
        "detail": feature.detail or None,
    }


def finding_object(finding: Finding, view: View) -> dict[str, object]:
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
        "pythons": finding.pythons or None,
        "vendored_folder": finding.vendored_folder and view.path(finding.vendored_folder),
        "sole_model": finding.sole_model and view.path(finding.sole_model),
    }
