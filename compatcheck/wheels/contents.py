"""A distribution's requirements, and the top-level names that it makes importable."""

import re
from collections.abc import Iterable
from email.parser import HeaderParser
from typing import NamedTuple

_MODULE_FILE = re.compile(r"([^.]+)(?:\.pyc?|(?:\.[^.]+)?\.(?:so|pyd))")


class Metadata(NamedTuple):
    requires: tuple[str, ...]  # the Requires-Dist lines
    requires_python: str | None


def parse_metadata(data: bytes) -> Metadata | None:
    """None if these bytes are not a METADATA or PKG-INFO file."""
    # The description that follows the headers is often a hundred times their size.
    head = re.split(rb"\n\r?\n", data, maxsplit=1)[0]
    headers = HeaderParser().parsestr(head.decode("utf-8-sig", errors="replace"))
    if "Name" not in headers:
        return None
    requires = tuple(" ".join(line.split()) for line in headers.get_all("Requires-Dist", []))
    return Metadata(requires, headers["Requires-Python"])


def top_level_names(distribution: str, paths: Iterable[str]) -> tuple[str, ...]:
    """A folder with no module in it imports too, but counts only if it is plainly what the wheel is for."""
    with_code: set[str] = set()
    folders: set[str] = set()
    for path in paths:
        first, slash, rest = path.partition("/")
        if first in with_code:
            continue
        module = _MODULE_FILE.fullmatch(rest.rpartition("/")[2] if slash else first)
        if slash:
            folders.add(first)
        if module:
            with_code.add(first if slash else module[1])
    with_code, folders = _importable(with_code), _importable(folders)
    return tuple(sorted(with_code | (folders & {distribution.replace("-", "_")}) or folders))


def _importable(names: set[str]) -> set[str]:
    return {name for name in names if name.isidentifier() and name not in ("__pycache__", "__init__")}
