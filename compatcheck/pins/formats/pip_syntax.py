"""The lines and options of a requirements file, as pip splits them."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from compatcheck.pins.confinement import variable

_COMMENT = re.compile(r"(?:^|\s)#.*")
_VARIABLE = re.compile(r"\$\{([A-Za-z0-9_]+)\}")
_FIRST_OPTION = re.compile(r"(?:^| )-")

_SHORT = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
    "-C": "--config-settings",
}
_WITH_VALUE = frozenset(_SHORT.values()) | {
    "--all-releases",
    "--extra-index-url",
    "--hash",
    "--no-binary",
    "--only-binary",
    "--only-final",
    "--pypi-url",
    "--trusted-host",
    "--use-feature",
}
_LONG = _WITH_VALUE | {"--no-index", "--no-require-hashes", "--pre", "--prefer-binary", "--require-hashes"}


class LogicalLine(NamedTuple):
    text: str
    first: int
    last: int


def logical_lines(text: str) -> Iterator[LogicalLine]:
    """Continued lines joined, without comments and blank lines."""
    pending: list[str] = []
    first = number = 1
    # pip also ends a line at a form feed and the like, but editors don't count those.
    for piece in text.splitlines(keepends=True):
        line = piece.splitlines()[0]
        first = first if pending else number
        is_comment = line.lstrip().startswith("#")
        if line.endswith("\\") and not is_comment:
            pending.append(line.strip("\\"))
        else:
            if joined := without_comment("".join(pending) + ("" if is_comment else line)):
                yield LogicalLine(joined, first, number)
            pending = []
        number += piece.endswith("\n")
    if joined := without_comment("".join(pending)):
        yield LogicalLine(joined, first, number)


def without_comment(line: str) -> str:
    return _COMMENT.sub("", line).strip()


def expand_variables(line: str, *, any_case: bool = False) -> str:
    """An unset or empty variable stays as it is written."""

    def value(match: re.Match[str]) -> str:
        is_variable = any_case or match[1] == match[1].upper()
        return (is_variable and variable(match[1])) or match[0]

    return _VARIABLE.sub(value, line)


def split_options(line: str) -> tuple[str, dict[str, list[str]]]:
    """The requirement, if any, and the values of each option by its long name. Raises `ValueError`."""
    start = _FIRST_OPTION.search(line)
    if start is None:
        return line, {}
    tail = line[start.start() :]
    # shlex is slow, and a compiled file has thousands of plain hashes.
    words = iter(shlex.split(tail) if re.search(r"""["'\\]""", tail) else tail.split())
    options: dict[str, list[str]] = {}
    for word in words:
        if word == "--":
            break
        if word.startswith("-") and word != "-":
            name, value = _option(word, words)
            options.setdefault("--index-url" if name == "--pypi-url" else name, []).append(value)
    return line[: start.start()], options


def _option(word: str, following: Iterator[str]) -> tuple[str, str]:
    value: str | None
    if word.startswith("--"):
        given, equals, attached = word.partition("=")
        name, value = _long_name(given), attached if equals else None
    else:
        name, value = _SHORT.get(word[:2]), word[2:] or None
    if name is None:
        raise ValueError("pip has no such option")
    if name not in _WITH_VALUE:
        if value is not None:
            raise ValueError(f"{name} takes no value")
        return name, ""
    value = next(following, None) if value is None else value
    if value is None:
        raise ValueError(f"{name} needs a value")
    return name, value


def _long_name(given: str) -> str | None:
    """pip takes any abbreviation that fits only one option."""
    fitting = [given] if given in _LONG else [name for name in _LONG if name.startswith(given)]
    return fitting[0] if len(fitting) == 1 else None
