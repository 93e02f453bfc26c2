"""A unified diff from edits whose places are known. Comparing whole files takes quadratic time."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

Piece = tuple[str, str]  # a stretch of the old text, and what it becomes
_Step = tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]


class _Aligned(difflib.SequenceMatcher):  # type: ignore[type-arg]
    """Compares only within each changed piece. The base class then groups the steps into hunks."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        super().__init__()
        self.old: list[str] = []
        self.new: list[str] = []
        self._steps: list[_Step] = []
        for old, new in _whole_lines(pieces):
            steps: Sequence[_Step] = [("equal", 0, len(old), 0, len(new))]
            if old != new:
                steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
            for tag, first, last, new_first, new_last in steps:
                first, new_first = first + len(self.old), new_first + len(self.new)
                if tag == "equal" and self._steps and self._steps[-1][0] == "equal":
                    _, first, _, new_first, _ = self._steps.pop()
                self._steps.append((tag, first, last + len(self.old), new_first, new_last + len(self.new)))
            self.old += old
            self.new += new

    def get_opcodes(self) -> list[_Step]:
        return self._steps


def unified_diff(pieces: Iterable[Piece], old_name: str, new_name: str) -> Iterator[str]:
    aligned = _Aligned(pieces)
    yield f"--- {old_name}\n+++ {new_name}\n"
    for hunk in aligned.get_grouped_opcodes():
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n"
        for tag, first, last, new_first, new_last in hunk:
            lines = [(" " if tag == "equal" else "-") + line for line in aligned.old[first:last]]
            lines += [f"+{line}" for line in aligned.new[new_first:new_last] if tag != "equal"]
            yield from (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _range(first: int, last: int) -> str:
    return str(first + 1) if last - first == 1 else f"{first + (last > first)},{last - first}"


def _whole_lines(pieces: Iterable[Piece]) -> Iterator[tuple[list[str], list[str]]]:
    """For `patch`, only a line feed ends a line. A piece that becomes nothing belongs to the one before it."""
    old: list[str] = []
    new: list[str] = []
    for before, after in pieces:
        if after and old and old[-1].endswith("\n"):
            yield _lines(old), _lines(new)
            old, new = [], []
        old.append(before)
        new.append(after)
    yield _lines(old), _lines(new)


def _lines(parts: list[str]) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", "".join(parts))
