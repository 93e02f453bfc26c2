"""A check's result as a review comment."""

from collections.abc import Iterator, Sequence

from compatcheck.model.findings import Comparison, Finding, Result, Severity, Summary
from compatcheck.report import changes, summary
from compatcheck.report.folding import Entry, exclude_advice, folded, other_places, others_heading
from compatcheck.report.formats import OutputFormat
from compatcheck.report.formats.text import unverified_lines
from compatcheck.report.frames import code_frame
from compatcheck.report.markup import code, code_block, prose, table
from compatcheck.report.plain import counted
from compatcheck.report.view import DEPRECATION, View

# GitHub refuses a comment of over 65,536 characters. The rest is left for the summary.
MOST_CHARACTERS = 55_000


def render(result: Result, view: View) -> str:
    blocks = ["## compatcheck", f"**{prose(summary.headline(result, view))}**"]
    shown, since = view.shown(result.findings), result.summary.since
    remarks = [*(changes.older_and_fixed(since) if since else ()), *summary.remarks(result, view)]
    if since:
        blocks += _review(since, shown, view)
        blocks += ["<details><summary>What was verified</summary>", *coverage(result.summary, view), "</details>"]
        blocks += filter(None, [" ".join(map(prose, remarks))])
    else:
        blocks += [*filter(None, [" ".join(map(prose, remarks))]), *entries(shown, view)]
        blocks += ["### What was verified", *coverage(result.summary, view)]
    if view.strict and result.unverified:
        blocks.append(code_block(list(unverified_lines(result, view))))
    return "\n\n".join(blocks) + "\n"


def entries(
    findings: Sequence[Finding],
    view: View,
    *,
    level: int = 3,
    room: int = MOST_CHARACTERS,
    command: str = "`compatcheck check`",
) -> Iterator[str]:
    """A block for each entry that fits in `room` characters. `command` shows the rest."""
    every = folded(findings, view)
    for position, entry in enumerate(every):
        text = "\n\n".join(_entry(entry, view, level))
        if (room := room - len(text)) < 0:
            left_out = counted(len(every) - position, "more entry", "more entries")
            yield f"**{left_out} would not fit in a comment:** run {command} to see all."
            return
        yield text


def coverage(counts: Summary, view: View) -> Iterator[str]:
    """The blocks that say what was and was not verified."""
    yield f"{summary.verdict_counts(counts)} {prose(summary.checked_target(counts))}"
    libraries, left_out = summary.listed_libraries(counts, view)
    if libraries:
        rows = [(code(each.name), f"{each.uses:,}", prose(each.reason), code(each.remedy or "")) for each in libraries]
        yield table(("Unverified library", "Uses", "Why", "Setting that would check it"), rows)
    if left_out:
        yield f"And {left_out} more: `compatcheck check --all` lists them."
    yield from (f"Notice: {prose(notice)}" for notice in counts.notices)


def _review(since: Comparison, findings: Sequence[Finding], view: View) -> Iterator[str]:
    """The sections of `--since`. Those with nothing to say are left out."""
    versions, left_out = changes.listed_versions(since, view)
    if versions:
        rows = [(prose(each.distribution), prose(each.old or "none"), prose(each.new or "none")) for each in versions]
        yield from ("### Versions that changed", table(("Library", "Before", "After"), rows))
        yield from [f"And {left_out} more."] * bool(left_out)
    for title, features in (
        ("Features that are switched off", since.died),
        ("Features that come alive", since.revived),
    ):
        if features:
            yield from (f"### {title}", _bullets([prose(line) for line in changes.feature_lines(features, view)]))
    deprecations = [finding for finding in findings if finding.rule == DEPRECATION]
    faults = [finding for finding in findings if finding.rule != DEPRECATION]
    if faults:
        yield "### What breaks" if any(each.severity is Severity.ERROR for each in faults) else "### What to look at"
        yield from entries(faults, view, level=4, room=MOST_CHARACTERS * 3 // 4)
    if deprecations:
        yield from ("### Newly deprecated", _bullets([_deprecation(each, view) for each in folded(deprecations, view)]))


def _deprecation(entry: Entry, view: View) -> str:
    finding = entry.first
    others = f" and {counted(len(entry.others), 'other place')}" * bool(entry.others)
    advice = "".join(f"\n  - {prose(line)}" for line in finding.help[:1])
    return f"{code(view.place(finding.place))}{others}: {prose(finding.message)}{advice}"


def _bullets(lines: Sequence[str]) -> str:
    left_out = len(lines) - changes.MOST_LISTED * 2
    return "\n".join(
        f"- {line}" for line in (*lines[: changes.MOST_LISTED * 2], *[f"and {left_out} more"] * (left_out > 0))
    )


def _entry(entry: Entry, view: View, level: int) -> Iterator[str]:
    finding = entry.first
    yield f"{'#' * level} {finding.severity.capitalize()}: {prose(finding.message)}"
    yield f"{code(view.place(finding.place))}, rule {code(finding.rule)}"
    if frame := code_frame(finding, view)[0]:
        yield code_block(frame[1:] if frame[0].endswith("|") else frame)
    points = [f"- {prose(line)}" for line in finding.evidence]
    points += [f"- **Help:** {prose(line)}" for line in (*finding.help, *exclude_advice(finding))]
    places, left_out = other_places(entry, view)
    if places:
        heading = others_heading(entry, view)
        points.append(f"- {prose(heading[0].upper() + heading[1:])} {counted(len(places) + left_out, 'more place')}:")
        points += [f"  - {code(place)} {prose(difference)}".rstrip() for place, difference in places]
        points += [f"  - and {left_out} more"] * bool(left_out)
    if points:
        yield "\n".join(points)


FORMAT = OutputFormat(render)
