"""A check's result for a terminal."""

from collections.abc import Iterator

from compatcheck.model.findings import Place, Result
from compatcheck.report.folding import Entry, exclude_advice, folded, other_places, others_heading
from compatcheck.report.formats import OutputFormat
from compatcheck.report.frames import code_frame
from compatcheck.report.plain import counted, printable
from compatcheck.report.summary import summary_lines
from compatcheck.report.view import SEVERITY_COLORS, View

MOST_UNVERIFIED = 20


def render(result: Result, view: View) -> str:
    blocks = ["\n".join(entry_lines(entry, view)) for entry in folded(view.shown(result.findings), view)]
    if view.strict and result.unverified:
        blocks.append("\n".join(unverified_lines(result, view)))
    return "\n\n".join([*blocks, "\n".join(summary_lines(result, view))]) + "\n"


def unverified_lines(result: Result, view: View) -> Iterator[str]:
    """The uses on which `--strict` fails."""
    listed = result.unverified if view.show_all else result.unverified[:MOST_UNVERIFIED]
    for use in listed:
        place = view.place(Place(use.path, use.line, cell=use.cell))
        yield printable(f"{place}: unverified `{use.api}`: {use.reason}")
    if left_out := len(result.unverified) - len(listed):
        yield f"and {counted(left_out, 'more unverified use')} (`--all` lists them)"


def entry_lines(entry: Entry, view: View) -> Iterator[str]:
    finding = entry.first
    kind = view.paint(printable(f"{finding.severity}[{finding.rule}]"), SEVERITY_COLORS[finding.severity], bold=True)
    yield f"{printable(view.position(finding.place))}: {kind} {view.paint(printable(finding.message), bold=True)}"
    frame, gutter = code_frame(finding, view)
    yield from frame
    advice = (*finding.help, *exclude_advice(finding))
    bullet = view.paint(f"{'':{gutter}} =", "blue")
    yield from (f"{bullet} {printable(line)}" for line in finding.evidence)
    yield from (f"{bullet} {view.paint('help:', 'green', bold=True)} {printable(line)}" for line in advice)
    places, left_out = other_places(entry, view)
    if len(places) == 1:
        yield f"{bullet} {others_heading(entry, view)} {printable('  '.join(places[0]))}".rstrip()
    elif places:
        yield f"{bullet} {others_heading(entry, view)} {len(places) + left_out} more places:"
        yield from (printable(f"{'':{gutter}}     {place}  {difference}").rstrip() for place, difference in places)
        if left_out:
            yield f"{'':{gutter}}     and {left_out} more (`--all` lists them)"


FORMAT = OutputFormat(render, for_terminal=True)
