"""A check's result for programs."""

import functools
import json

from compatcheck.model.findings import Result
from compatcheck.report.formats import OutputFormat
from compatcheck.report.json_objects import document, finding_object, rows, summary_object
from compatcheck.report.view import View


def render(result: Result, view: View) -> str:
    # There may be tens of thousands, and they share a few paths and reasons.
    path, text = functools.cache(lambda file: json.dumps(view.path(file))), functools.cache(json.dumps)
    unverified = [
        f'{{"path": {path(file)}, "line": {line}, "cell": {text(cell)}, "api": {text(api)}, "reason": {text(reason)}}}'
        for file, line, cell, api, reason in result.unverified
    ]
    return document(
        findings=rows(finding_object(finding, view) for finding in result.findings),
        unverified=f"[{', '.join(unverified)}]",
        summary=json.dumps(summary_object(result.summary, view)),
    )


FORMAT = OutputFormat(render)
