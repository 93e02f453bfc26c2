"""The map of optional features as one self-contained page."""

import base64
import hashlib
import html
import os
import textwrap
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from string import Template

import importlib_metadata

from compatcheck.model.findings import Feature, FeatureState, Result, Summary
from compatcheck.report.features import STATES, is_covered, ordered, reason
from compatcheck.report.markup import CODE_SPAN
from compatcheck.report.plain import counted, printable, without_credentials
from compatcheck.report.summary import checked_target, listed_libraries, verdict_counts
from compatcheck.report.view import View

_MOST_BARS = 12  # the other dependencies are folded away
_LONGEST_LINE = 160
_MEANINGS = {
    FeatureState.DEAD: "The pinned wheel lacks the API, so the fallback always runs.",
    FeatureState.UNVERIFIED: "No proof either way: the library is undeclared, or can't be read.",
    FeatureState.LIVE: "The pinned wheel has the API.",
}


def render(result: Result, view: View) -> str:
    features = ordered(result.features)
    style, script = _asset("page.css"), _asset("page.js")
    return Template(_asset("page.html")).substitute(
        project=_text(os.path.basename(view.root)),
        policy=f"default-src 'none'; style-src {_source_hash(style)}; script-src {_source_hash(script)}",
        style=style,
        script=script,
        verdict=_verdict(features),
        cards="".join(_card(state, features) for state in STATES),
        dependencies=_dependencies(features),
        rows="\n".join(_row(feature, view) for feature in features),
        coverage=_coverage(result.summary, view),
        version=_text(importlib_metadata.version("compatcheck")),
    )


def _verdict(features: Sequence[Feature]) -> str:
    dead = [feature for feature in features if feature.state is FeatureState.DEAD]
    if not features:
        return "This project has no guard around an optional API."
    if not dead:
        return f"None of {counted(len(features), 'guard')} is known to be dead."
    if not (lost := [feature for feature in dead if not is_covered(feature)]):
        return f"An alternative takes over for {counted(len(dead), 'dead guard')}, so no feature is known to be lost."
    silent = sum(feature.fallback == "silent" for feature in lost)
    verb = "is" if len(lost) == 1 else "are"
    text = f"<strong>{len(lost)} of {counted(len(features), 'guard')} {verb} dead with no alternative</strong>"
    text += f", {silent} silently." if silent else "."
    if gates := sorted({feature.gate for feature in lost if feature.gate}):
        text += f" Options affected: {', '.join(map(_code, gates))}."
    if covered := len(dead) - len(lost):
        text += f" An alternative takes over for {covered} more."
    return text


def _card(state: FeatureState, features: Sequence[Feature]) -> str:
    count = sum(feature.state is state for feature in features)
    return (
        f'<button class="card {state}" data-state="{state}" aria-pressed="false">'
        f"<b>{count}</b> <span>{state}</span><small>{_text(_MEANINGS[state])}</small></button>"
    )


def _dependencies(features: Sequence[Feature]) -> str:
    by_library: dict[str, list[Feature]] = {}
    for feature in features:
        by_library.setdefault(feature.library, []).append(feature)
    groups = sorted(
        by_library.values(),
        key=lambda group: (-sum(each.state is FeatureState.DEAD for each in group), -len(group), group[0].library),
    )
    bars = [_bar(group, max(map(len, groups))) for group in groups]
    if len(bars) <= _MOST_BARS + 2:
        return "\n".join(bars)
    folded = f"<details><summary>{len(bars) - _MOST_BARS} more dependencies</summary>"
    return "\n".join([*bars[:_MOST_BARS], folded, *bars[_MOST_BARS:], "</details>"])


def _bar(group: Sequence[Feature], longest: int) -> str:
    counts = Counter(feature.state for feature in group)
    versions = ", ".join(sorted({feature.version for feature in group if feature.version})) or "no version read"
    words = ", ".join(f"{counts[state]} {state}" for state in STATES if counts[state])
    rectangles, left = "", 0.0
    for state in filter(counts.__getitem__, STATES):
        share = 100 * counts[state] / longest
        rectangles += f'<rect class="{state}" x="{left:.2f}%" width="{share:.2f}%" height="100%"/>'
        left += share
    library = _text(group[0].library)
    return (
        f'<button class="bar" data-library="{library}" aria-pressed="false"><span><b>{library}</b> '
        f'<small>{_text(versions)}</small></span><svg role="img" aria-label="{words}">{rectangles}</svg>'
        f"<small>{words}</small></button>"
    )


def _row(feature: Feature, view: View) -> str:
    declared = f"<small>{_text(view.place(feature.declared_at))}</small>" if feature.declared_at else ""
    cells = (
        f'<span class="state {feature.state}{" covered" * is_covered(feature)}">{feature.state}</span>',
        _code(feature.gate) if feature.gate else "",
        f"{_api(feature.api)}<small>{_prose(reason(feature))}</small>",
        f"{_breakable(view.place(feature.place))}<small>{_code(_guarded_line(feature, view))}</small>",
        f"{_text(feature.library)} {_text(feature.version or '')}{declared}",
        f'<span class="fallback {_text(feature.fallback)}">{_text(feature.fallback)}</span>',
    )
    attributes = f'data-state="{feature.state}" data-library="{_text(feature.library)}"'
    return f"<tr {attributes}>{''.join(f'<td>{cell}</td> ' for cell in cells)}</tr>"


def _api(api: str) -> str:
    module, dot, name = _text(api).rpartition(".")
    return f"<code>{(module + dot).replace('.', '.<wbr>')}<b>{name}</b></code>"


def _guarded_line(feature: Feature, view: View) -> str:
    place = feature.place
    line = "".join(view.source_lines(place.path, place.cell)[place.line - 1 : place.line]).strip()
    return textwrap.shorten(line, _LONGEST_LINE, placeholder=" ...")


def _coverage(summary: Summary, view: View) -> str:
    parts = [
        f"<p>{counted(summary.files, 'file')} read. {verdict_counts(summary)} {_text(checked_target(summary))}</p>"
    ]
    if libraries := listed_libraries(summary, view)[0]:
        parts.append("<table><thead><tr><th>Most-used unverified<th>Uses<th>Why<th>Setting that would check it<tbody>")
        parts += [
            f"<tr><td>{_text(each.name)}<td>{each.uses:,}<td>{_prose(each.reason)}<td>{_code(each.remedy or '')}"
            for each in libraries
        ]
        parts.append("</table>")
    return "\n".join([*parts, *(f"<p>Notice: {_prose(notice)}</p>" for notice in summary.notices)])


def _text(text: str) -> str:
    return html.escape(printable(without_credentials(text)))


def _breakable(text: str) -> str:
    return _text(text).replace("/", "/<wbr>")


def _code(text: str) -> str:
    return f"<code>{_text(text)}</code>" if text else ""


def _prose(text: str) -> str:
    return CODE_SPAN.sub(r"<code>\1</code>", _text(text))


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _source_hash(text: str) -> str:
    """What lets the page run its own style or script, and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
