"""Declaration files as text, however they were saved."""

import bisect
import functools
import json
import os
import re
import stat
from dataclasses import dataclass
from typing import NamedTuple

from compatcheck.cache.observations import observed
from compatcheck.pins.confinement import may_read
from compatcheck.syntax.ignore_comments import ignored_rules

MAX_BYTES = 32 * 2**20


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
    """The file at `path`, which is relative to `root`. With no root, it is a file of the user's own."""
    location = observed(os.path.join(root, path))
    try:
        if root and os.path.exists(location) and not may_read(location):
            return Document(path, "")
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


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32. Bytes that fit none are kept as surrogates: they are nearly always in a comment."""
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding, "surrogateescape")
    except ValueError as error:
        raise UnreadableFileError(f"it can't be decoded as {encoding}") from error
    if "\0" in text:
        raise UnreadableFileError("it holds null bytes, so it is binary or mixes encodings")
    return text
