"""One line for each finding, as editors and `grep` expect."""

from compatcheck.model.findings import Finding, Place, Result
from compatcheck.report import annotation
from compatcheck.report.formats import OutputFormat
from compatcheck.report.plain import printable
from compatcheck.report.view import SEVERITY_COLORS, View


def render(result: Result, view: View) -> str:
    lines = [_line(finding, view) for finding in view.shown(result.findings)]
    for use in result.unverified if view.strict else ():
        position = view.position(annotation.stored_place(Place(use.path, use.line, cell=use.cell)))
        lines.append(printable(f"{position}: unverified `{use.api}`: {use.reason}"))
    return "".join(f"{line}\n" for line in lines)


def _line(finding: Finding, view: View) -> str:
    position = printable(view.position(annotation.stored_place(finding.place)))
    kind = view.paint(printable(f"{finding.severity}[{finding.rule}]"), SEVERITY_COLORS[finding.severity], bold=True)
    return f"{position}: {kind} {annotation.headline(finding)}"


FORMAT = OutputFormat(render, for_terminal=True, has_summary=False)
