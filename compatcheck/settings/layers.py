"""One source of settings, a file or the command line, checked and converted."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from compatcheck.model.findings import Place
from compatcheck.settings.files import SettingsFile
from compatcheck.settings.keys import COMMAND_LINE_ONLY, KEYS, Key, Shape
from compatcheck.settings.spelling import unknown_word
from compatcheck.settings.values import BadValueError, Base, Converter
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import relative_path

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass
class Layer:
    """Converted values by key, and where each was given."""

    base: Base
    file: SettingsFile | None = None
    values: dict[str, Any] = field(default_factory=dict)

    def read(self, table: Mapping[str, object]) -> "Layer":
        for name, given in table.items():
            if name in COMMAND_LINE_ONLY and (self.file or name not in KEYS):
                raise CompatcheckError(f"{self.where(name)}: `{name}` can only be given on the command line")
            if name not in KEYS:
                raise CompatcheckError(f"{self.where(name)}: {unknown_word('setting', name, KEYS)}")
            try:
                self.values[name] = self._convert(KEYS[name], given)
            except BadValueError as error:
                raise CompatcheckError(f"{self.where(name)}: {f'`{name}`: ' if self.file else ''}{error}") from None
        return self

    def place(self, name: str, word: str = "") -> Place:
        if self.file is None:
            return Place(f"--{name}", 1)
        path = relative_path(self.file.path, self.base.root)
        return Place(path, self.file.line_of(name, word))

    def where(self, name: str, word: str = "") -> str:
        return str(self.place(name, word)) if self.file else f"--{name}"

    @property
    def _untyped(self) -> bool:
        return self.file is not None and self.file.untyped

    def _convert(self, key: Key, given: object) -> object:
        if key.shape is Shape.FLAG:
            flag = _TRUTH.get(str(given).lower()) if self._untyped else given
            if not isinstance(flag, bool):
                raise BadValueError("expected true or false")
            return flag
        if key.shape is Shape.TEXT:
            return self._text(key.convert, given)
        if key.shape in (Shape.LIST, Shape.NAMES):
            return self._list(key.convert, given, commas=key.shape is Shape.NAMES)
        return {
            self._text(key.convert_key, name): (
                self._text(key.convert, value) if key.shape is Shape.TABLE else self._list(key.convert, value, True)
            )
            for name, value in self._entries(given, key.shape is Shape.TABLE)
        }

    def _text(self, convert: Converter, given: object) -> str:
        if isinstance(given, os.PathLike):
            given = os.fspath(given)
        elif hasattr(given, "isoformat"):  # a TOML date
            given = given.isoformat()
        if not isinstance(given, str):
            raise BadValueError("expected a string, in quotes")
        if not given.strip() or re.search(r"[\x00-\x1f]", given.strip()):
            raise BadValueError("expected one line of text")
        return convert(given.strip(), self.base)

    def _list(self, convert: Converter, given: object, commas: bool) -> tuple[str, ...]:
        if isinstance(given, str):
            given = [line for line in given.split("\n") if line.strip()]
        if isinstance(given, float):  # `python-version = 3.10`, which TOML reads as 3.1
            raise BadValueError("expected a string, in quotes")
        if not isinstance(given, list | tuple):
            raise BadValueError("expected a list of strings")
        if commas and all(isinstance(item, str) for item in given):
            given = ",".join(given).replace(",", " ").split()
        return tuple(self._text(convert, item) for item in given)

    def _entries(self, given: object, dotted_keys: bool) -> list[tuple[object, object]]:
        if isinstance(given, str) and self._untyped:
            pairs = [re.split(r"[=:]", line, maxsplit=1) for line in given.split("\n") if line.strip()]
            if any(len(pair) != 2 for pair in pairs):
                raise BadValueError("expected one `key = value` on each line")
            return [(name, value) for name, value in pairs]
        if not isinstance(given, Mapping):
            raise BadValueError("expected a table")
        entries = list(given.items())
        # TOML reads an unquoted `google.protobuf` as a table within a table.
        while dotted_keys and any(isinstance(value, Mapping) for _, value in entries):
            entries = [pair for name, value in entries for pair in _flattened(name, value)]
        return entries


def _flattened(name: object, value: object) -> list[tuple[object, object]]:
    if isinstance(value, Mapping):
        return [(f"{name}.{inner}", item) for inner, item in value.items()]
    return [(name, value)]
