"""The lines of code that a finding is about, with carets."""

import itertools
from collections.abc import Iterator, Sequence

from compatcheck.model.findings import Finding, Label
from compatcheck.report.plain import printable, width, without_credentials
from compatcheck.report.view import SEVERITY_COLORS, View

_WIDEST_LINE = 160
_LEAD_IN = 60  # of a line that is cut, this much is kept before the caret
_WIDEST_UNMARKED_GAP = 3
_TAB = "    "


def code_frame(finding: Finding, view: View) -> tuple[list[str], int]:
    """The frame's lines, and the width of its gutter. Declarations get none, since they may hold tokens."""
    primary = Label(finding.place, finding.label)
    by_file: dict[tuple[str, int | None], list[Label]] = {}
    for label in (primary, *finding.labels):
        if _is_code(label, finding):
            by_file.setdefault((label.place.path, label.place.cell), []).append(label)
    gutter = max([2, *(len(str(label.place.line)) for labels in by_file.values() for label in labels)])
    frame = []
    for (path, cell), labels in by_file.items():
        lines = view.source_lines(path, cell)
        if not (labels := [label for label in labels if 1 <= label.place.line <= len(lines)]):
            continue
        if labels[0] is not primary:
            frame.append(view.paint(f"{'':{gutter}}::: {printable(view.place(labels[0].place))}", "blue"))
        frame.append(_margin("", gutter, view))
        frame += _excerpt(lines, labels, primary, SEVERITY_COLORS[finding.severity], gutter, view)
    return frame, gutter


def _is_code(label: Label, finding: Finding) -> bool:
    path = label.place.path
    declares = finding.rule == "unresolved-pin" or label.place == finding.declared_at
    return path.endswith((".py", ".pyi", ".ipynb")) and not declares


def _excerpt(
    lines: Sequence[str], labels: Sequence[Label], primary: Label, color: str, gutter: int, view: View
) -> Iterator[str]:
    labelled = {label.place.line for label in labels}
    numbers = sorted(labelled | {number + 1 for number in labelled if number + 2 in labelled})
    for previous, number in itertools.pairwise([numbers[0], *numbers]):
        if number - previous > _WIDEST_UNMARKED_GAP:
            yield _margin("..", gutter, view)
        text = without_credentials(lines[number - 1].rstrip())
        marks = [label for label in labels if label.place.line == number and (label.text or label is primary)]
        start = _window_start(text, marks)
        opening, ending = "..." * (start > 0), "..." * (len(text) > start + _WIDEST_LINE)
        shown = text[start : start + _WIDEST_LINE]
        yield f"{_margin(str(number), gutter, view)} {opening}{_visible(shown)}{ending}".rstrip()
        for label in marks:
            left, right = (max(column - start, 0) for column in _span(label, text))
            carets = "^" * max(width(_visible(shown[left:right])), 1)
            remark = view.paint(f"{carets} {printable(label.text)}".rstrip(), color if label is primary else "blue")
            yield f"{_margin('', gutter, view)} {' ' * width(opening + _visible(shown[:left]))}{remark}"


def _window_start(text: str, marks: Sequence[Label]) -> int:
    left, right = _span(marks[0], text) if marks else (0, 0)
    return max(left - _LEAD_IN, 0) if right > _WIDEST_LINE else 0


def _span(label: Label, text: str) -> tuple[int, int]:
    indent = len(text) - len(text.lstrip())
    return max(label.place.column - 1, indent), (label.place.end_column or len(text) + 1) - 1


def _visible(text: str) -> str:
    return printable(text.replace("\t", _TAB))


def _margin(number: str, gutter: int, view: View) -> str:
    return view.paint(f"{number:>{gutter}} |", "blue")
