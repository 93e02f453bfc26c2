"""GitLab's Code Quality report."""

from compatcheck.model.findings import Finding, Result, Severity
from compatcheck.report import annotation
from compatcheck.report.formats import OutputFormat
from compatcheck.report.json_objects import rows
from compatcheck.report.view import View

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(result: Result, view: View) -> str:
    return rows(_entry(finding, view) for finding in annotation.in_files(result, view)) + "\n"


def _entry(finding: Finding, view: View) -> dict[str, object]:
    place = annotation.stored_place(finding.place)
    return {
        "description": f"{finding.rule}: {annotation.headline(finding)}",
        "check_name": finding.rule,
        "fingerprint": annotation.repository_fingerprint(finding, view),
        "severity": _SEVERITIES[finding.severity],
        "location": {"path": view.path(place.path), "lines": {"begin": place.line}},
    }


FORMAT = OutputFormat(render, for_code_host=True, has_summary=False)
