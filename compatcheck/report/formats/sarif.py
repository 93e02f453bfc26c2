"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import json
from urllib.parse import quote

import importlib_metadata

from compatcheck.model.findings import Finding, Place, Result
from compatcheck.report import annotation
from compatcheck.report.formats import OutputFormat
from compatcheck.report.json_objects import summary_object
from compatcheck.report.view import RulePage, View, is_option

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST_DESCRIPTION = 1024
MOST_RESULTS = 25_000  # a longer upload is refused whole


def render(result: Result, view: View) -> str:
    findings = annotation.in_files(result, view)[:MOST_RESULTS]
    pages = {finding.rule: RulePage("", "") for finding in findings} | view.rule_pages()
    names = sorted(pages)
    rules = [_rule(name, pages[name]) for name in names]
    run = {
        "tool": {
            "driver": {"name": "compatcheck", "version": importlib_metadata.version("compatcheck"), "rules": rules}
        },
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, names.index(finding.rule), view) for finding in findings],
        "properties": {"summary": summary_object(result.summary, view)},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str, page: RulePage) -> dict[str, object]:
    summary = page.summary or name
    prose = (block for block in page.text.split("\n\n") if block[:1].isalpha())
    opening = " ".join(next(prose, summary).split())
    return {
        "id": name,
        "shortDescription": {"text": summary[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": opening[:_LONGEST_DESCRIPTION]},
        "help": {"text": page.text or summary, "markdown": page.text or summary},
    }


def _result(finding: Finding, rule_index: int, view: View) -> dict[str, object]:
    related = [(label.place, label.text) for label in finding.labels if label.text]
    if finding.declared_at and finding.declared_at != finding.place:
        related.append((finding.declared_at, "the declaration"))
    related = [(place, text) for place, text in related if not is_option(place.path)]
    lines = [_literal(line) for line in (f"{annotation.headline(finding).rstrip('.')}.", *annotation.details(finding))]
    # A related location is shown only where the message links to it.
    lines += [f"[{_literal(view.place(place))}]({n}): {_literal(text)}" for n, (place, text) in enumerate(related, 1)]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": "\n".join(lines)},
        "locations": [_location(finding.place, view)],
        "relatedLocations": [{"id": n, **_location(place, view)} for n, (place, _) in enumerate(related, 1)],
        # GitHub's upload action computes `primaryLocationLineHash`, and warns about any other value under that key.
        "partialFingerprints": {"compatcheck/v1": annotation.repository_fingerprint(finding, view)},
    }


def _location(place: Place, view: View) -> dict[str, object]:
    place = annotation.stored_place(place)
    line = max(place.line, 1)
    region = {"startLine": line, "startColumn": place.column, "endLine": line}
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(view.path(place.path), errors="surrogateescape")},
            "region": {**region, "endColumn": annotation.end_column(place, view)},
        }
    }


def _literal(text: str) -> str:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    text = text.replace("{", "{{").replace("}", "}}")
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")


FORMAT = OutputFormat(render, for_code_host=True, has_summary=False)
