"""Markdown in which text from checked code stays text."""

import re
from collections.abc import Sequence

from compatcheck.report.plain import printable

CODE_SPAN = re.compile(r"`([^`]+)`")
# An underscore inside a word is no emphasis, and names read better unescaped.
_ACTIVE = re.compile(r"[\\*\[\]~|$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;", "@": "@&#8203;"})


def prose(text: str) -> str:
    """A message, whose `code spans` are kept and whose other marks are not."""
    parts = CODE_SPAN.split(printable(text))
    return "".join(f"`{part}`" if position % 2 else _escaped(part) for position, part in enumerate(parts))


def code(text: str) -> str:
    if not (text := printable(text)):
        return ""
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table of cells that `prose` or `code` made. A bar would end its cell even inside a code span."""
    body = [[re.sub(r"\\*\|", r"\\|", cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text).translate(_ENTITIES)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
