"""Find a folder's settings file, and read its table."""

import os
import re
from typing import Any

from compatcheck.cache.observations import observed
from compatcheck.settings.names import SETTINGS_FILE
from compatcheck.settings.saved_text import read_saved_text
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.records import Record
from compatcheck.support.toml import load_toml

_TOML_HEADER = re.compile(r"""^[ \t]*\[?[ \t]*["']?tool["']?[ \t]*\.[ \t]*["']?compatcheck["']?[ \t]*[\].=]""", re.M)
_INI_HEADER = re.compile(r"^\[(?:tool:)?compatcheck[\].]", re.M)


class SettingsFile(Record, frozen=True):
    """The settings in one file, as they are written."""

    path: str
    table: dict[str, Any]
    lines: tuple[str, ...]
    first_line: int = 1
    untyped: bool = False  # every value is a string, as in setup.cfg

    def line_of(self, key: str, word: str = "") -> int:
        """The line of `word` within the value of `key`, else of `key`. Neither parser keeps positions."""
        key_line = self._search(rf"""(^|[\[.{{,])\s*["']?{re.escape(key)}["']?\s*[=:.\]]""", self.first_line)
        return self._search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", key_line) if word else key_line

    def _search(self, pattern: str, first: int) -> int:
        search = re.compile(pattern).search
        numbered = enumerate(self.lines[first - 1 :], first)
        return next((number for number, line in numbered if not line.lstrip().startswith("#") and search(line)), first)


def settings_file_in(folder: str, untrusted: bool) -> SettingsFile | None:
    """The first of compatcheck.toml, pyproject.toml and setup.cfg in `folder` that holds settings."""
    for name in (SETTINGS_FILE, "pyproject.toml", "setup.cfg"):
        path = observed(os.path.join(folder, name))
        if untrusted and os.path.islink(path):
            continue  # it may lead outside the root, which is not known yet
        if os.path.isfile(path) and (found := _read(path, shared=name != SETTINGS_FILE)):
            return found
    return None


def named_settings_file(path: str) -> SettingsFile:
    """The file that `--config` names."""
    shared = os.path.basename(path) == "pyproject.toml" or path.endswith((".cfg", ".ini"))
    if found := _read(path, shared):
        return found
    raise CompatcheckError(f"--config: {path} has no [tool.compatcheck] or [compatcheck] section")


def _read(path: str, shared: bool) -> SettingsFile | None:
    text = read_saved_text(path)
    if shared and "compatcheck" not in text:
        return None
    return _read_ini(path, text) if path.endswith((".cfg", ".ini")) else _read_toml(path, text, shared)


def _read_toml(path: str, text: str, shared: bool) -> SettingsFile | None:
    header = _TOML_HEADER.search(text)
    try:
        table = load_toml(text)
    except (ValueError, RecursionError) as error:
        if shared and not header:
            return None  # a broken manifest without our settings is a finding, and the rest is still checked
        raise CompatcheckError(f"{path}: not valid TOML: {error}") from error
    if isinstance(table.get("tool"), dict) and "compatcheck" in table["tool"] and (shared or len(table) == 1):
        table = table["tool"]["compatcheck"]
    elif shared:
        return None
    if not isinstance(table, dict):
        raise CompatcheckError(f"{path}: `tool.compatcheck` must be a table")
    return SettingsFile(path, table, tuple(text.split("\n")), _line_at(text, header))


def _read_ini(path: str, text: str) -> SettingsFile | None:
    if not (header := _INI_HEADER.search(text)):
        return None
    import configparser

    # No section is the default one: another tool's [DEFAULT] keys are not ours.
    parser = configparser.ConfigParser(interpolation=None, default_section="", inline_comment_prefixes=("#",))
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        # The parser's own message quotes the line, which may hold a credential.
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        raise CompatcheckError(f"{path}:{line}: expected a [section] or `key = value`, each given once") from error
    table: dict[str, Any] = {}
    for section in parser.sections():
        tool, _, subtable = section.removeprefix("tool:").partition(".")
        if tool == "compatcheck":
            table |= {subtable: dict(parser[section])} if subtable else dict(parser[section])
    return SettingsFile(path, table, tuple(text.split("\n")), _line_at(text, header), untyped=True)


def _line_at(text: str, match: re.Match[str] | None) -> int:
    return text.count("\n", 0, match.start()) + 1 if match else 1
