"""Which Python the code is checked for."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

from compatcheck.model.target import LATE_PATCH, Target
from compatcheck.pins.declaration_files import read_manifest
from compatcheck.pins.documents import UnreadableFileError, read_document
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.versions import agree
from compatcheck.settings.model import Settings
from compatcheck.support.errors import CompatcheckError

OLDEST_MINOR = 8
_NEWEST_MINOR = 40
_VERSION_FILE = ".python-version"

_VERSION = r"3\.(\d{1,2})(?:\.(\d{1,2}))?(?!\d)"
# pyenv and uv also write such forms as `cpython-3.12.1-linux-x86_64-gnu`, `3.13t` and `3.11.4/envs/app`.
_VERSION_FILE_LINE = re.compile(rf"^[ \t]*(?:(?:c?python|pypy)[-@]?)?{_VERSION}", re.MULTILINE)
_LITERAL_IN_SETUP = re.compile(r"""^[^#\n]*\bpython_requires\s*=\s*["']([^"'{%]*)["']\s*[,)]""", re.MULTILINE)


def choose_target(settings: Settings, files: Sequence[str], running: Target) -> Target:
    """`running` on the Python of the setting, of `.python-version`, or the nearest that the project allows."""
    # The settings and the snapshot have each checked their own value.
    given = _VERSION_FILE_LINE.search(" ".join(settings.python_versions) or _version_file(settings.root))
    if given is not None:
        return replace(running, python=(3, int(given[1]), int(given[2] or LATE_PATCH)))
    allowed = _requires_python(settings.root, files, running)
    candidates = (running.python[1], *range(OLDEST_MINOR, _NEWEST_MINOR), *range(OLDEST_MINOR - 1, 0, -1))
    minor = running.python[1]
    with contextlib.suppress(ValueError):
        minor = next((minor for minor in candidates if agree(allowed, f"==3.{minor}.*")), minor)
    return replace(running, python=(3, minor, LATE_PATCH))


def _requires_python(root: str, files: Sequence[str], running: Target) -> str:
    setup = ""
    with contextlib.suppress(UnreadableFileError):  # reported when the declarations are read
        setup = read_document(root, "setup.py").text if "setup.py" in files else ""
    literal = _LITERAL_IN_SETUP.search(setup)
    # Evaluating setup.py is costly, so it is left for a range that is computed.
    evaluate = "python_requires" in setup and literal is None
    manifest = ParsedFile(root, running, ".", ".")
    read_manifest(manifest, lambda path: path in files and (evaluate or path != "setup.py"))
    allowed = manifest.requires_python or (literal[1] if literal else "")
    # Older projects write `>=3.6.*`, which setuptools once took.
    return re.sub(r"([<>]=?[\d.]+)\.\*", r"\1", "".join(allowed.split()))


def _version_file(root: str) -> str:
    try:
        return read_document(root, _VERSION_FILE).text
    except UnreadableFileError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return ""
        raise CompatcheckError(f"{_VERSION_FILE} can't be read: {error}; fix it, or set `python-version`") from error
