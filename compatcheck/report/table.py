"""Aligned columns for a terminal."""

from collections.abc import Callable, Sequence

from compatcheck.report.plain import printable, width

# One long cell pushes its own row out of line, and leaves the other rows narrow.
_WIDEST_COLUMN = 56


def aligned(rows: Sequence[Sequence[str]], paint: Callable[[int, int, str], str] | None = None) -> list[str]:
    """A line for each row. `paint` is given the row, the column and the cell."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((width(cell) for cell in column if width(cell) <= _WIDEST_COLUMN), default=0)
        for column in zip(*cells, strict=True)
    ]
    return [
        "  ".join(
            (paint(row, column, cell) if paint else cell) + " " * (widths[column] - width(cell))
            for column, cell in enumerate(line)
        ).rstrip()
        for row, line in enumerate(cells)
    ]
