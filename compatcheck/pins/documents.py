"""Declaration files as text, however they were saved."""

import bisect
import codecs
import functools
import os
import re
import stat
from dataclasses import dataclass
from typing import NamedTuple

from compatcheck.syntax.ignore_comments import ignored_rules

MAX_BYTES = 32 * 2**20

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODING_COMMENT = re.compile(rb"(?:[^\n]*\n)??#[^\n]*?coding[:=][ \t]*([-\w.]+)")


class UnreadableFileError(Exception):
    """A whole file can't be read. The message says why."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


class Position(NamedTuple):
    """The line of a declaration, and the rules that a comment there accepts."""

    path: str
    line: int
    ignores: tuple[str, ...] = ()


@dataclass
class Document:
    """A file's text, in which every line ends with a line feed alone."""

    path: str
    text: str

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    def line_at(self, offset: int) -> int:
        return bisect.bisect_left(self._line_ends, offset) + 1

    def site(self, line: int, last_line: int | None = None) -> Position:
        written = "\n".join(self.lines[line - 1 : last_line or line])
        return Position(self.path, line, ignored_rules(written) if "compatcheck" in written else ())


def read_document(root: str, path: str) -> Document:
    """The file at `path`, which is relative to `root`."""
    location = os.path.join(root, path)
    try:
        status = os.stat(location)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFileError("it is not a file")
        if status.st_size > MAX_BYTES:
            raise UnreadableFileError(f"it is over the limit of {MAX_BYTES // 2**20} MiB")
        with open(location, "rb") as file:
            text = decode(file.read())
    except OSError as error:
        raise UnreadableFileError((error.strerror or "it can't be opened").lower()) from error
    except ValueError as error:
        raise UnreadableFileError("that is not a file name") from error
    return Document(path, text.replace("\r\n", "\n").replace("\r", "\n"))


def encoding_of(content: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding of what follows it."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return mark, encoding
    if len(content) > 1 and content[:2].count(0) == 1:
        return b"", "utf-16-le" if content[0] else "utf-16-be"
    comment = _CODING_COMMENT.match(content, 0, 1024)
    return b"", comment[1].decode() if comment else "utf-8"


def decode(content: bytes) -> str:
    """Bytes that don't fit the encoding are kept as surrogates: they are nearly always in a comment."""
    mark, encoding = encoding_of(content)
    try:
        text = content[len(mark) :].decode(encoding, "surrogateescape")
    except (LookupError, ValueError) as error:
        raise UnreadableFileError(f"it can't be decoded as {encoding}") from error
    if "\0" in text:
        raise UnreadableFileError("it holds null bytes, so it is binary or mixes encodings")
    return text
