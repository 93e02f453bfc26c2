"""A check's result for programs."""

import json

from compatcheck.model.findings import Result
from compatcheck.report.formats import OutputFormat
from compatcheck.report.json_objects import document, finding_object, rows, summary_object
from compatcheck.report.view import View


def render(result: Result, view: View) -> str:
    path = view.path
    unverified = [
        {"path": path(file), "line": line, "cell": cell, "api": api, "reason": reason}
        for file, line, cell, api, reason in result.unverified
    ]
    return document(
        findings=rows(finding_object(finding, view) for finding in result.findings),
        unverified=json.dumps(unverified),  # in one call, since there may be tens of thousands
        summary=json.dumps(summary_object(result.summary, view)),
    )


FORMAT = OutputFormat(render)
