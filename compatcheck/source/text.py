"""A source file's bytes to text, and text to a syntax tree."""

import ast
import codecs
import tokenize
import warnings

from compatcheck.source.content import UnreadableSourceError as UnreadableSourceError
from compatcheck.source.content import read_content as read_content
from compatcheck.source.notebooks import notebook_code
from compatcheck.support.records import Record

MOST_SOURCE_CHARACTERS = 4 << 20  # a tree takes about a hundred times the text's memory

_WIDE_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DEPTH_MESSAGES = ("too many nested", "too many levels", "too complex")


class SourceText(Record, frozen=True):
    text: str  # with `\n` line ends; for a notebook, its code cells in a row, with magics blanked
    cell_starts: tuple[tuple[int, int], ...] = ()  # each code cell's number and first line


def source_encoding(content: bytes) -> str:
    """The codec that a byte order mark or a coding line names, else UTF-8."""
    for mark, encoding in _WIDE_BOMS.items():
        if content.startswith(mark):
            return encoding
    first_lines = content[:4096].splitlines(keepends=True)[:2]
    try:
        return tokenize.detect_encoding(iter([*first_lines, b""]).__next__)[0]
    except SyntaxError as error:
        if error.msg.startswith("invalid or missing"):
            return "utf-8"  # decoding will name the byte
        raise UnreadableSourceError(f"its coding line is wrong ({error.msg})") from error


def decode_source(path: str, content: bytes) -> SourceText:
    return SourceText(*notebook_code(content)) if path.endswith(".ipynb") else SourceText(_decode(content))


def _decode(content: bytes) -> str:
    encoding = source_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        reason = f"byte {error.object[error.start]:#04x} is not valid {encoding}, and no coding line says otherwise"
        raise UnreadableSourceError(reason, content.count(b"\n", 0, error.start) + 1) from error
    except (LookupError, UnicodeError) as error:
        raise UnreadableSourceError(f"it can't be decoded as {encoding}") from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
