"""The map of optional features, as a terminal table, Markdown and JSON."""

import json
from collections import Counter
from collections.abc import Sequence

from compatcheck.model.findings import Feature, FeatureState, Result
from compatcheck.report.formats import markdown
from compatcheck.report.json_objects import document, feature_object, rows, summary_object
from compatcheck.report.markup import code, prose, table
from compatcheck.report.plain import counted, printable
from compatcheck.report.summary import coverage_lines
from compatcheck.report.table import aligned
from compatcheck.report.view import View

STATES = (FeatureState.DEAD, FeatureState.UNVERIFIED, FeatureState.LIVE)
_COLORS = dict(zip(STATES, ("red", "yellow", "green"), strict=True))
_HEADER = ("Option", "Guard", "API", "Pin", "Fallback")


def ordered(features: Sequence[Feature]) -> list[Feature]:
    """The dead first, and within a state those that lose most."""

    def rank(feature: Feature) -> tuple[int, bool, bool, bool, str, int, int]:
        loss = (is_covered(feature), not feature.gate, feature.fallback != "silent")
        return STATES.index(feature.state), *loss, feature.place.path, feature.place.cell or 0, feature.place.line

    return sorted(features, key=rank)


def is_covered(feature: Feature) -> bool:
    """Whether something else does the job when the API is missing."""
    return feature.fallback == "alternative"


def reason(feature: Feature) -> str:
    """Why it is dead or unverified, for a row that already names the API."""
    return feature.detail.removeprefix(f"`{feature.api}` ")


def headline(features: Sequence[Feature]) -> str:
    counts = Counter(feature.state for feature in features)
    return f"{counted(len(features), 'guard')}: {', '.join(f'{counts[state]} {state}' for state in STATES)}."


def pin_of(feature: Feature) -> str:
    return f"{feature.library} {feature.version}" if feature.version else feature.library


def render_text(result: Result, view: View) -> str:
    """Two lines for each guard, since a path and an API side by side outgrow a terminal."""
    features = ordered(result.features)
    cells = [(each.state, each.gate or "-", each.fallback, each.api) for each in features]

    def paint(row: int, column: int, cell: str) -> str:
        return view.paint(cell, _COLORS[features[row - 1].state] if row and not column else None, bold=not row)

    header, *body = aligned([("State", "Option", "Fallback", "API, then guard and pin"), *cells], paint)
    lines = []
    for feature, line in zip(features, body, strict=True):
        why = reason(feature)
        pin = why if pin_of(feature) in why else f"{pin_of(feature)}: {why}".removesuffix(": ")
        lines += [line, view.paint(printable(f"    {view.place(feature.place)}  {pin}"), dim=True)]
    lines = [header, *lines, ""] if lines else []
    return "\n".join([*lines, view.paint(headline(features), bold=True), *coverage_lines(result.summary, view)]) + "\n"


def render_markdown(result: Result, view: View) -> str:
    features = ordered(result.features)
    blocks = ["## Optional features", f"**{headline(features)}**"]
    for state in STATES:
        explained = state is not FeatureState.LIVE
        if cells := [
            _markdown_row(each, view)[: None if explained else -1] for each in features if each.state is state
        ]:
            blocks += [f"### {state.capitalize()} ({len(cells)})", table(_HEADER + ("Why",) * explained, cells)]
    return "\n\n".join([*blocks, "### What was verified", *markdown.coverage(result.summary, view)]) + "\n"


def render_json(result: Result, view: View) -> str:
    features = rows(feature_object(feature, view) for feature in ordered(result.features))
    return document(features=features, summary=json.dumps(summary_object(result.summary, view)))


def _markdown_row(feature: Feature, view: View) -> tuple[str, ...]:
    pin = prose(pin_of(feature)) + (f" ({code(view.place(feature.declared_at))})" if feature.declared_at else "")
    place = code(view.place(feature.place))
    return code(feature.gate or ""), place, code(feature.api), pin, feature.fallback, prose(reason(feature))
