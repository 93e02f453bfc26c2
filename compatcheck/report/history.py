"""An API's history over the releases of a distribution."""

import json
from collections.abc import Sequence

from compatcheck.model.findings import ReleaseSpan
from compatcheck.report.json_objects import document, rows
from compatcheck.report.plain import printable
from compatcheck.report.table import aligned
from compatcheck.report.view import View

_COLORS = {"present": "green", "absent": "red", "unknown": "yellow"}


def render_json(api: str, spans: Sequence[ReleaseSpan], view: View) -> str:
    return document(api=json.dumps(api), spans=rows({**vars(span), "reason": span.reason or None} for span in spans))


def render_text(api: str, spans: Sequence[ReleaseSpan], view: View) -> str:
    table = [
        (span.first if span.first == span.last else f"{span.first} to {span.last}", span.verdict, span.reason)
        for span in spans
    ]
    lines = aligned(table, lambda _, column, cell: view.paint(cell, _COLORS.get(cell)) if column == 1 else cell)
    return "\n  ".join([view.paint(printable(api), bold=True), *(lines or ["no release matches"])]) + "\n"
