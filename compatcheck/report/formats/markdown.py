"""A check's result as a review comment."""

from collections.abc import Iterator

from compatcheck.model.findings import Result, Summary
from compatcheck.report import summary
from compatcheck.report.folding import Entry, folded, other_places
from compatcheck.report.formats.text import unverified_lines
from compatcheck.report.frames import code_frame
from compatcheck.report.markup import code, code_block, prose, table
from compatcheck.report.plain import counted
from compatcheck.report.view import View

# GitHub refuses a comment of over 65,536 characters. The rest is left for the summary.
MOST_CHARACTERS = 55_000


def render(result: Result, view: View) -> str:
    blocks = ["## compatcheck", f"**{prose(summary.headline(result, view))}**"]
    if remarks := " ".join(map(prose, summary.remarks(result, view))):
        blocks.append(remarks)
    entries = folded(view.shown(result.findings))
    room = MOST_CHARACTERS
    for position, entry in enumerate(entries):
        text = "\n\n".join(_entry(entry, view))
        if (room := room - len(text)) < 0:
            left_out = counted(len(entries) - position, "more entry", "more entries")
            blocks.append(f"**{left_out} would not fit in a comment:** run `compatcheck check` to see all.")
            break
        blocks.append(text)
    blocks += ["### What was verified", *coverage(result.summary, view)]
    if view.strict and result.unverified:
        blocks.append(code_block(list(unverified_lines(result, view))))
    return "\n\n".join(blocks) + "\n"


def coverage(counts: Summary, view: View) -> Iterator[str]:
    """The blocks that say what was and was not verified."""
    yield summary.verdict_counts(counts)
    libraries, left_out = summary.listed_libraries(counts, view)
    if libraries:
        rows = [(code(each.name), f"{each.uses:,}", prose(each.reason), code(each.remedy or "")) for each in libraries]
        yield table(("Unverified library", "Uses", "Why", "Setting that would check it"), rows)
    if left_out:
        yield f"And {left_out} more: `compatcheck check --all` lists them."
    yield from (f"Notice: {prose(notice)}" for notice in counts.notices)


def _entry(entry: Entry, view: View) -> Iterator[str]:
    finding = entry.first
    yield f"### {finding.severity.capitalize()}: {prose(finding.message)}"
    yield f"{code(view.place(finding.place))}, rule {code(finding.rule)}"
    if frame := code_frame(finding, view)[0]:
        yield code_block(frame[1:] if frame[0].endswith("|") else frame)
    points = [f"- {prose(line)}" for line in finding.evidence]
    points += [f"- **Help:** {prose(line)}" for line in finding.help]
    places, left_out = other_places(entry, view)
    if places:
        points.append(f"- The same cause at {counted(len(places) + left_out, 'more place')}:")
        points += [f"  - {code(place)} {prose(difference)}".rstrip() for place, difference in places]
        points += [f"  - and {left_out} more"] * bool(left_out)
    if points:
        yield "\n".join(points)
