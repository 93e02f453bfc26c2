"""TOML values that know their line, which the parser doesn't keep."""

import functools
import re
from collections.abc import Iterator
from typing import Protocol

from compatcheck.pins.documents import Document, Position, UnreadableFileError
from compatcheck.support.records import Record
from compatcheck.support.toml import load_toml

Keys = tuple[str | int, ...]

_STRING = r'''"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|\'\'\'.*?\'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*\''''
_KEY_PART = re.compile(rf"{_STRING}|[\w-]+", re.DOTALL)
_TOKEN = re.compile(
    rf"""#[^\n]*|[\[\]{{}},=\n]|(?:{_STRING}|[^\[\]{{}},=\s#"'])(?:{_STRING}|[^\[\]{{}},=\n#"']++)*+""", re.DOTALL
)


class Positions(Protocol):
    def site(self, keys: Keys) -> Position: ...


class Node(Record, frozen=True):
    """A value, or its absence. Asking for the wrong type gives an empty answer, so a reader needn't check shapes."""

    value: object
    keys: Keys = ()
    positions: Positions | None = None  # None for JSON, which has the same shapes

    def __getitem__(self, key: str) -> "Node":
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(value, (*self.keys, key), self.positions)

    def __bool__(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def site(self) -> Position:
        assert self.positions is not None
        return self.positions.site(self.keys)

    def entries(self) -> list[tuple[str, "Node"]]:
        return [(key, self[key]) for key in self.value] if isinstance(self.value, dict) else []

    def items(self) -> list["Node"]:
        """An array's elements; any other value stands for an array of itself alone."""
        if not isinstance(self.value, list):
            return [self] if self else []
        return [Node(item, (*self.keys, number), self.positions) for number, item in enumerate(self.value)]

    def texts(self) -> list[str]:
        return [item.text for item in self.items() if item.text is not None]


def parse_toml(document: Document) -> Node:
    try:
        return Node(load_toml(document.text), (), _TomlPositions(document))
    except ValueError as error:
        line = re.search(r"\(at line (\d+)", str(error))
        last = document.line_at(len(document.text.rstrip()))
        raise UnreadableFileError(f"it is not valid TOML: {error}", int(line[1]) if line else last) from error
    except RecursionError as error:
        raise UnreadableFileError("it is nested too deeply") from error


class _TomlPositions:
    """Where each key and array element of a valid document starts."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._tokens = (token for token in _TOKEN.finditer(document.text) if token[0][0] != "#")
        self._found: dict[Keys, int] = {}
        self._table_counts: dict[Keys, int] = {}

    def site(self, keys: Keys) -> Position:
        while keys and keys not in self._offsets:
            keys = keys[:-1]
        return self._document.site(self._document.line_at(self._offsets.get(keys, 0)))

    @functools.cached_property
    def _offsets(self) -> dict[Keys, int]:
        table: Keys = ()
        for token in self._tokens:
            if token[0] == "[":
                table = self._header()
                self._found.setdefault(table, token.start())
            elif token[0] not in ("\n", "]"):
                self._pair(table, token)
        return self._found

    def _header(self) -> Keys:
        token = next(self._tokens)
        repeats = token[0] == "["
        *parents, last = _key_parts(next(self._tokens)[0] if repeats else token[0])
        keys: Keys = ()
        for part in parents:
            keys = (*keys, part)
            keys = (*keys, self._table_counts[keys]) if keys in self._table_counts else keys
        keys = (*keys, last)
        if repeats:
            self._table_counts[keys] = self._table_counts.get(keys, -1) + 1
            return (*keys, self._table_counts[keys])
        return keys

    def _pair(self, table: Keys, key: re.Match[str]) -> None:
        for part in _key_parts(key[0]):
            table = (*table, part)
            self._found.setdefault(table, key.start())
        next(self._tokens)  # the equals sign
        self._value(table, next(self._tokens))

    def _value(self, keys: Keys, token: re.Match[str]) -> None:
        if token[0] == "[":
            for number, item in enumerate(self._until("]")):
                self._found[*keys, number] = item.start()
                self._value((*keys, number), item)
        elif token[0] == "{":
            for key in self._until("}"):
                self._pair(keys, key)

    def _until(self, closer: str) -> Iterator[re.Match[str]]:
        while (token := next(self._tokens))[0] != closer:
            if token[0] not in (",", "\n"):
                yield token


def _key_parts(written: str) -> list[str]:
    return [part[1:-1] if part[0] in "\"'" else part for part in _KEY_PART.findall(written)]
