"""What the formats for code hosts share: a place in the file as stored, and the finding in prose."""

from dataclasses import replace

from compatcheck.model.findings import Finding, Place, Result
from compatcheck.report.plain import printable
from compatcheck.report.view import View, is_option
from compatcheck.support import codec


def stored_place(place: Place) -> Place:
    """A host counts the lines of a notebook's JSON, so a place in a cell stands on the file's first line."""
    return place if place.cell is None else Place(place.path, 1, 1, 2)


def in_files(result: Result, view: View) -> list[Finding]:
    """The findings to show. A host needs a file, so one about `--with` stands at a use that it left unchecked."""
    findings = view.shown(result.findings)
    for number, finding in enumerate(findings):
        if is_option(finding.place.path) and result.unverified:
            use = next((use for use in result.unverified if use.reason == finding.message), result.unverified[0])
            findings[number] = replace(finding, place=Place(use.path, use.line, cell=use.cell))
    return findings


def headline(finding: Finding) -> str:
    cell = "" if finding.place.cell is None else f" (cell {finding.place.cell}, line {finding.place.line})"
    return printable(finding.message + cell)


def details(finding: Finding) -> list[str]:
    return [*map(printable, finding.evidence), *(f"help: {printable(line)}" for line in finding.help)]


def end_column(place: Place, view: View) -> int:
    """The column after the last, also where `place` runs to the end of its line."""
    if place.end_column is not None:
        return place.end_column
    lines = view.source_lines(place.path, None)
    length = len(lines[place.line - 1].rstrip()) if 1 <= place.line <= len(lines) else 0
    return max(length, place.column) + 1


def repository_fingerprint(finding: Finding, view: View) -> str:
    """A fingerprint that also tells apart the like findings of several projects in one repository."""
    project = view.path(".")
    return finding.fingerprint if project == "." else codec.digest(project, finding.fingerprint)
