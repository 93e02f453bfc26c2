"""Check one value of a setting, and bring it to the form that `Settings` holds."""

import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from compatcheck.settings.spelling import unknown_word
from compatcheck.support.paths import relative_path

OLDEST_PYTHON = 8
_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"


class Base(NamedTuple):
    """What a relative value is relative to."""

    folder: str  # the working folder, or the settings file's
    root: str


class BadValueError(Exception):
    """Says what is wrong with a value. The caller adds where it was given."""


Converter = Callable[[str, Base], str]


def word(value: str, base: Base) -> str:
    return value


def one_of(*choices: str) -> Converter:
    def convert(value: str, base: Base) -> str:
        if value not in choices:
            raise BadValueError(unknown_word("value", value, choices))
        return value

    return convert


def path(value: str, base: Base) -> str:
    return os.path.normpath(os.path.join(base.folder, os.path.expanduser(value)))


def output_file(value: str, base: Base) -> str:
    """`-` is standard output."""
    return value if value == "-" else path(value, base)


def existing_path(value: str, base: Base) -> str:
    if not os.path.exists(found := path(value, base)):
        raise BadValueError(f"{found} does not exist")
    return found


def existing_file(value: str, base: Base) -> str:
    if os.path.isdir(found := existing_path(value, base)):
        raise BadValueError(f"{found} is a folder, not a file")
    return found


def environment(value: str, base: Base) -> str:
    """An environment's folder or interpreter, which may be named as a command."""
    import shutil

    command = None if os.path.exists(path(value, base)) else shutil.which(value)
    return os.path.abspath(command) if command else existing_path(value, base)


def location(value: str, base: Base) -> str:
    """An address, or a local path."""
    if value.lower().startswith(("http://", "https://", "file:")):
        return value
    if os.path.exists(found := path(value, base)):
        return found
    shown = "the value" if "@" in value else f"`{value}`"
    raise BadValueError(f"{shown} is neither an http(s) address nor a path that exists")


def index_address(value: str, base: Base) -> str:
    found = location(value, base)
    return Path(found).as_uri() if os.path.isabs(found) else found


def python_version(value: str, base: Base) -> str:
    match = re.fullmatch(r"3\.([0-9]{1,2})(\.[0-9]{1,2})?", value)
    if not match or int(match[1]) < OLDEST_PYTHON:
        raise BadValueError(f"expected a version from 3.{OLDEST_PYTHON} on, such as 3.11 or 3.11.5, not `{value}`")
    return value


def moment(value: str, base: Base) -> str:
    """A time in UTC. A bare date includes the whole of that day."""
    try:
        given = datetime.fromisoformat(f"{value}T23:59:59" if len(value) <= len("2026-01-31") else value)
        return given.replace(tzinfo=given.tzinfo or UTC).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        raise BadValueError(f"expected a date such as 2026-01-31 or 2026-01-31T12:00:00Z, not `{value}`") from None


def distribution(value: str, base: Base) -> str:
    if not re.fullmatch(_NAME, value):
        raise BadValueError(f"expected a library's name alone, not `{value}`")
    return value


def import_name(value: str, base: Base) -> str:
    if not all(part.isidentifier() for part in value.split(".")):
        raise BadValueError(f"expected an import name such as `yaml` or `google.protobuf`, not `{value}`")
    return value


def api_pattern(value: str, base: Base) -> str:
    """A report writes an instance's member as `kit.Client().send`, which is the same API as `kit.Client.send`."""
    name = value.replace("()", "")
    if not all(part.isidentifier() for part in name.removesuffix(".*").split(".")):
        raise BadValueError(f"expected a dotted name such as `kit.outbox` or `kit.fast.*`, not `{value}`")
    return name


def requirement(value: str, base: Base) -> str:
    if value.endswith(".whl") and "://" not in value and "@" not in value:
        wheel = Path(existing_file(value, base))
        value = f"{wheel.name.partition('-')[0]} @ {wheel.as_uri()}"
    # The usual form needs no parser, which would take a tenth of a warm run to import.
    if not re.fullmatch(rf"{_NAME}([=<>]=[0-9]+(\.[0-9]+)*)?", value):
        from packaging.requirements import Requirement

        try:
            Requirement(value)
        except (ValueError, RecursionError):
            shown = "the value" if "://" in value else f"`{value}`"
            raise BadValueError(f"{shown} is not a requirement such as `kit==1.0`") from None
    return value


def requirement_name(value: str) -> str:
    """The normalised name that a valid requirement begins with."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", value, maxsplit=1)[0]).lower()


def pattern(value: str, base: Base) -> str:
    """A gitignore-style pattern, made relative to the root."""
    negation, glob = ("!", value[1:]) if value.startswith("!") else ("", value)
    if not glob.strip("/ ") or not _compiles(value):
        raise BadValueError(f"`{value}` is not a gitignore-style pattern")
    glob = glob.removeprefix(base.folder) if glob.startswith(f"{base.folder}/") else glob
    if "/" not in glob.rstrip("/"):
        return negation + glob
    folder = relative_path(base.folder, base.root)
    if folder.startswith("..") or os.path.isabs(folder):
        folder = "."
    if folder == "." and not glob.startswith("./"):
        return negation + glob
    anchored = os.path.normpath(f"/{folder}/{glob}").replace(os.sep, "/")
    return negation + anchored + ("/" if glob.endswith("/") else "")


def _compiles(glob: str) -> bool:
    if "[" not in glob and "\\" not in glob:
        return True  # nothing else can be malformed, and a warm run need not import pathspec
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([glob])
    except (ValueError, re.error):
        return False
    return True
