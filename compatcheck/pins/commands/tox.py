"""What tox installs: each environment's `deps`, and the install commands among its `commands`."""

import bisect
import configparser
import re
from collections.abc import Iterator, Mapping
from typing import Any

from compatcheck.pins.commands.model import UNKNOWN, CommandKind, CommandWord, InstallCommand
from compatcheck.pins.commands.shell import ShellState
from compatcheck.pins.documents import UnreadableFileError
from compatcheck.support.toml import load_toml

_FACTORS = re.compile(r"([\w!.,{} -]+?)\s*:\s+(?=\S)")
_SUBSTITUTION = re.compile(r"\{([^{}]*)\}")
_REFERENCE = re.compile(r"\{\[([^\]]+)\]([\w-]+)\}")
_COMMAND_KEYS = ("commands_pre", "commands")

Sections = Mapping[str, Mapping[str, str]]


def commands_in_tox_ini(text: str) -> list[InstallCommand]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        raise UnreadableFileError("it is not valid INI") from error
    lines, commands = _LineFinder(text), list[InstallCommand]()
    for section in parser.sections():
        if section.partition(":")[0] != "testenv":
            continue
        for key in ("deps", *_COMMAND_KEYS):
            for origin, written in _values(parser, section, key, set()):
                factors = _FACTORS.match(written)
                environment = f"{section} {factors[1]}" if factors else section
                value = CommandWord(
                    _substituted(written[factors.end() if factors else 0 :]), lines.find(written, origin)
                )
                if key == "deps":
                    commands.append(_dependency(value, environment))
                else:
                    ShellState(environment, commands=commands).read(value.text, value.line)
    return commands


def commands_in_tox_toml(text: str) -> list[InstallCommand]:
    """Reads tox.toml, or the `[tool.tox]` table of a pyproject.toml."""
    try:
        top = load_toml(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError("it is not valid TOML") from error
    top = _table(_table(top.get("tool")).get("tox")) or top
    if isinstance(legacy := top.get("legacy_tox_ini"), str):
        first = text[: text.find("legacy_tox_ini")].count("\n") + 1
        return commands_in_tox_ini("\n" * first + legacy)
    lines, commands = _LineFinder(text), list[InstallCommand]()
    environments = {f"env.{name}": table for name, table in _table(top.get("env")).items()}
    for name, table in {"env_run_base": top.get("env_run_base"), **environments}.items():
        for written in _strings(_table(table).get("deps")):
            commands.append(_dependency(CommandWord(_substituted(written), lines.find(written, name)), name))
        for command in (each for key in _COMMAND_KEYS for each in _list(_table(table).get(key))):
            words = [CommandWord(_substituted(word), lines.find(word, name)) for word in _strings(command)]
            ShellState(name, commands=commands).run(words)
    return commands


class _LineFinder:
    """Neither parser keeps positions."""

    def __init__(self, text: str) -> None:
        self._lines: dict[str, list[int]] = {}  # of each section's name, each line's value and each quoted string
        for number, line in enumerate(text.split("\n"), 1):
            line = line.partition(" #")[0].strip()
            quoted = (double or single for double, single in re.findall(r"\"([^\"]*)\"|'([^']*)'", line))
            header = line.strip("[]").removeprefix("tool.tox.")
            for value in {line, header, line.partition("=")[2].strip(), *quoted}:
                self._lines.setdefault(value, []).append(number)

    def find(self, value: str, section: str) -> int:
        """The first line with the value from the section's header on, else that header's."""
        start, numbers = self._lines.get(section, [1])[0], self._lines.get(value, [])
        position = bisect.bisect_left(numbers, start)
        return numbers[position] if position < len(numbers) else start


def _values(sections: Sections, section: str, key: str, seen: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each line of a value with the section that writes it, and `{[section]key}` followed."""
    if section not in sections or (section, key) in seen:
        return
    seen.add((section, key))
    for line in filter(None, sections[section].get(key, "").replace("\\\n", " ").split("\n")):
        if reference := _REFERENCE.fullmatch(line):
            yield from _values(sections, reference[1], reference[2], seen)
        else:
            yield section, line


def _substituted(text: str) -> str:
    def value_of(found: re.Match[str]) -> str:
        if found[1] in ("toxinidir", "tox_root", "/"):
            return "/" if found[1] == "/" else "."
        kind, _, rest = found[1].partition(":")
        return rest.partition(":")[2] if kind == "env" and ":" in rest else UNKNOWN

    return _SUBSTITUTION.sub(value_of, text)


def _dependency(value: CommandWord, environment: str) -> InstallCommand:
    """A line of `deps` is a line of a requirements file: one requirement, or options."""
    parts = value.text.split() if value.text.startswith("-") else [value.text]
    return InstallCommand(CommandKind.PIP, tuple(value._replace(text=part) for part in parts), environment)


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _strings(value: object) -> list[str]:
    return [item for item in _list(value) if isinstance(item, str)]
