"""Workflow commands, which GitHub shows as annotations. It shows only ten of a level, so the worst come first."""

from compatcheck.model.findings import Finding, Result, Severity
from compatcheck.report import annotation
from compatcheck.report.formats import OutputFormat
from compatcheck.report.formats.text import unverified_lines
from compatcheck.report.plain import printable
from compatcheck.report.summary import summary_lines
from compatcheck.report.view import View, is_option

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(result: Result, view: View) -> str:
    commands = [_command(finding, view) for finding in view.shown(result.findings)]
    prose = [*(unverified_lines(result, view) if view.strict else ()), *summary_lines(result, view)]
    return "".join(f"{line}\n" for line in (*commands, *map(_inert, prose)))


def _command(finding: Finding, view: View) -> str:
    place = annotation.stored_place(finding.place)
    properties: dict[str, object] = {}
    if not is_option(place.path):
        properties = {"file": view.path(place.path), "line": place.line, "endLine": place.line, "col": place.column}
        properties["endColumn"] = annotation.end_column(place, view)
    properties["title"] = f"compatcheck ({finding.rule})"
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())
    lines = [printable(f"{view.position(finding.place)}: {finding.message}"), *annotation.details(finding)]
    return f"::{_COMMANDS[finding.severity]} {listed}::" + "%0A".join(line.replace("%", "%25") for line in lines)


def _property(value: str) -> str:
    for char in "%\r\n:,":
        value = value.replace(char, f"%{ord(char):02X}")
    return printable(value)


def _inert(line: str) -> str:
    """A line of prose that the runner can't take for a command, in its present or its older syntax."""
    line = line.replace("##[", "## [")
    return f"- {line}" if line.lstrip().startswith("::") else line


FORMAT = OutputFormat(render, for_code_host=True)
