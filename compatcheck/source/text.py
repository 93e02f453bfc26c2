"""A source file's bytes to text, and text to a syntax tree."""

import ast
import importlib.util
import io
import tokenize
import warnings

from compatcheck.source.content import UnreadableSourceError as UnreadableSourceError
from compatcheck.source.content import read_content as read_content
from compatcheck.source.notebooks import notebook_code
from compatcheck.support.paths import is_outside
from compatcheck.support.records import Record

MOST_SOURCE_CHARACTERS = 4 << 20  # a tree takes about a hundred times the text's memory

_DEPTH_MESSAGES = ("too many nested", "too many levels", "too complex")


class SourceText(Record, frozen=True):
    text: str  # with `\n` line ends; for a notebook, its code cells in a row, with magics blanked
    cell_starts: tuple[tuple[int, int], ...] = ()  # each code cell's number and first line


def source_encoding(content: bytes) -> str:
    """The codec with which Python reads the file, for writing it back."""
    try:
        return tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError as error:
        raise UnreadableSourceError(f"Python can't decode it: {error.msg}") from error


def decode_source(path: str, content: bytes) -> SourceText:
    return SourceText(*notebook_code(content)) if path.endswith(".ipynb") else SourceText(_decode(content))


def _decode(content: bytes) -> str:
    try:
        return importlib.util.decode_source(content)
    except UnicodeDecodeError as error:
        reason = f"byte {error.object[error.start]:#04x} is not valid {error.encoding}, and no coding line allows it"
        raise UnreadableSourceError(reason, content.count(b"\n", 0, error.start) + 1) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise UnreadableSourceError(f"Python can't decode it ({error}): save it as UTF-8") from error


def parse(text: str) -> ast.Module:
    """The tree of `text`, whose syntax may be newer than the running Python's."""
    if len(text) > MOST_SOURCE_CHARACTERS:
        raise UnreadableSourceError(f"its code is over the limit of {MOST_SOURCE_CHARACTERS >> 20} MiB")
    if "\0" in text:
        raise UnreadableSourceError("it holds a null byte", text.count("\n", 0, text.index("\0")) + 1)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as invalid escapes, which are not ours to report
            return _parse_or_lower(text)
    except SyntaxError as error:
        raise UnreadableSourceError(f"it can't be parsed: {error.msg}", error.lineno or 1) from error
    except (RecursionError, MemoryError) as error:
        raise UnreadableSourceError("it is nested too deeply to be parsed") from error
    except ValueError as error:
        raise UnreadableSourceError(f"it can't be parsed: {error}") from error


def _parse_or_lower(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        if any(words in error.msg for words in _DEPTH_MESSAGES):
            raise
        from compatcheck.syntax.lowering import lower

        lowered = lower(text)
        if lowered is None:
            raise
    return ast.parse(lowered)


def source_lines(root: str, path: str, cell: int | None) -> list[str]:
    """The lines of a file, or of one cell of a notebook, for a code frame. Empty if it can't be read."""
    if is_outside(path, root):
        return []  # a repository may link to any file of the user's
    try:
        source = decode_source(path, read_content(root, path))
    except UnreadableSourceError:
        return []
    lines = source.text.removesuffix("\n").split("\n")
    if cell is None:
        return lines
    first = dict(source.cell_starts).get(cell, len(lines) + 1)
    following = min((start for number, start in source.cell_starts if number > cell), default=len(lines) + 1)
    return lines[first - 1 : following - 1]
