"""A notebook's code cells as one Python text."""

import ast
import json
import re
import textwrap
import warnings
from typing import Any

from compatcheck.source.content import UnreadableSourceError

# These cell magics run their body as Python. Any other, such as `%%bash`, holds another language.
_PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "debug", "memit", "pypy", "python", "python3"}
_CELL_MAGIC = re.compile(r"\s*%%(\w*)")
_ESCAPE = re.compile(r"\s*[%!?/,;]|\s*[\w.*]+\?\??\s*$")
# Possessive, or the time would grow with the square of a line's indentation.
_ASSIGNED_ESCAPE = re.compile(r"(\s*+[\w.,()\[\] ]+=\s*)[%!]")
_AUTOMAGIC = re.compile(r"\s*(pip|conda|mamba|uv|cd|ls|cat|cp|mv|rm|mkdir|run|env|matplotlib|load_ext) +[\w.~/$-]")
_TOKEN = re.compile(r"""\\.|\"\"\"|'''|["'#()\[\]{}]""")


def notebook_code(content: bytes) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The text, and each code cell's number and first line. Cells are numbered from 1, whatever their type."""
    lines: list[str] = []
    starts = []
    for number, cell in enumerate(_cells(content), 1):
        if not isinstance(cell, dict):
            raise UnreadableSourceError(f"its cell {number} is not a JSON object")
        if cell.get("cell_type") == "code":
            starts.append((number, len(lines) + 1))
            lines += _python_lines(_cell_text(cell, number))
    return "".join(line + "\n" for line in lines), tuple(starts)


def _cells(content: bytes) -> list[Any]:
    try:
        notebook = json.loads(content) if content.strip() else {"cells": []}
    except (ValueError, RecursionError) as error:
        raise UnreadableSourceError(f"it is not valid JSON: {error}") from error
    cells = _entry(notebook, "cells")
    sheets = _entry(notebook, "worksheets")  # format 3
    if cells is None and isinstance(sheets, list) and sheets:
        cells = _entry(sheets[0], "cells")
    if not isinstance(cells, list):
        raise UnreadableSourceError("it has no list of cells")
    metadata = _entry(notebook, "metadata")
    language = _entry(metadata, "kernelspec", "language") or _entry(metadata, "language_info", "name") or "python"
    return cells if "python" in str(language).lower() else []


def _entry(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _cell_text(cell: dict[str, Any], number: int) -> str:
    source = cell.get("source", cell.get("input", ""))
    parts = source if isinstance(source, list) else [source]
    if not all(isinstance(part, str) for part in parts):
        raise UnreadableSourceError(f"the source of its cell {number} is not text")
    text = "".join(parts).encode(errors="replace").decode()  # JSON can spell half a surrogate pair
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")


def _python_lines(text: str) -> list[str]:
    magic = _CELL_MAGIC.match(text)
    if magic and magic[1] not in _PYTHON_CELL_MAGICS:
        return [""] * (text.count("\n") + 1)
    if text.lstrip("\n")[:1] in (" ", "\t"):
        text = textwrap.dedent(text)  # as IPython does
    lines = []
    scanner = _Scanner()
    in_escape = False
    for line in text.split("\n"):
        stand_in = "" if in_escape else _stand_in(line) if scanner.at_statement_start else None
        if stand_in is None:
            scanner.read(line)
        in_escape = stand_in is not None and line.endswith("\\")
        lines.append(line if stand_in is None else stand_in)
    return lines


def _stand_in(line: str) -> str | None:
    """Python that takes the place of a line of IPython's own syntax."""
    if assignment := _ASSIGNED_ESCAPE.match(line):
        return assignment[1] + "..."
    if _ESCAPE.match(line) or (_AUTOMAGIC.match(line) and not _is_python(line)):
        indentation = line[: len(line) - len(line.lstrip())]
        return indentation and indentation + "pass"
    return None


def _is_python(line: str) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(line.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class _Scanner:
    """Tracks strings and brackets, within which `%` and `!` start no magic."""

    def __init__(self) -> None:
        self._quote = ""
        self._depth = 0
        self._continued = False

    @property
    def at_statement_start(self) -> bool:
        return not (self._quote or self._depth or self._continued)

    def read(self, line: str) -> None:
        self._continued = line.endswith("\\")
        for token in _TOKEN.findall(line):
            if self._quote:
                self._quote = "" if token.startswith(self._quote) else self._quote
            elif token == "#":
                self._continued = False
                break
            elif token[0] in "\"'":
                self._quote = token
            elif token[0] != "\\":
                self._depth = self._depth + 1 if token in "([{" else max(self._depth - 1, 0)
        if len(self._quote) == 1 and not self._continued:
            self._quote = ""
