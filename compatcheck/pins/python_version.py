"""Which Python the code is checked for."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compatcheck.model.target import LATE_PATCH, Target
from compatcheck.pins.declaration_files import read_manifest
from compatcheck.pins.documents import UnreadableFileError, read_document
from compatcheck.pins.formats.table import FormatKind, format_of
from compatcheck.pins.layout import FolderFiles, primary_environment, survey
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.versions import agree, joined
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
    """`running` on the Python of the setting, or else on the one that the root's files ask for."""
    # The settings and the snapshot have each checked their own value.
    if given := _VERSION_FILE_LINE.search(" ".join(settings.python_versions)):
        return _on(running, given)
    at_the_root = survey([path for path in files if "/" not in path])["."]
    return folder_target(settings.root, ".", at_the_root, replace(running, python=(3, running.python[1], LATE_PATCH)))


def folder_target(root: str, path: str, folder: FolderFiles, around: Target) -> Target:
    """On the Python of `.python-version`, else of the folder's environment, else the nearest that it allows."""
    if given := _VERSION_FILE_LINE.search(_version_file(root, os.path.normpath(f"{path}/{_VERSION_FILE}"))):
        return _on(around, given)
    manifest = _manifest(root, path, folder, around)
    # Older projects write `>=3.6.*`, which setuptools once took.
    allowed = re.sub(r"([<>]=?[\d.]+)\.\*", r"\1", "".join((manifest.requires_python or "").split()))
    with contextlib.suppress(ValueError):
        for python in _environment_pythons(manifest, folder):
            if python and agree(python, allowed, "==3.*"):
                exact = _VERSION_FILE_LINE.search(python.removeprefix("==")) if "," not in python else None
                return _on(around, exact) if exact else nearest_allowed(around, joined(python, allowed))
    return nearest_allowed(around, allowed)


def nearest_allowed(around: Target, allowed: str) -> Target:
    """`around` itself if the specifier allows it, else the lowest Python that it does."""
    with contextlib.suppress(ValueError):
        if agree(allowed, f"==3.{around.python[1]}.*"):
            return around
        for minor in (*range(OLDEST_MINOR, _NEWEST_MINOR), *range(OLDEST_MINOR - 1, 0, -1)):
            if agree(allowed, f"==3.{minor}.*"):
                return replace(around, python=(3, minor, LATE_PATCH))
    return around


def _on(target: Target, version: re.Match[str]) -> Target:
    return replace(target, python=(3, int(version[1]), int(version[2] or LATE_PATCH)))


def _environment_pythons(manifest: ParsedFile, folder: FolderFiles) -> Iterator[str | None]:
    """What a lock, the manifest, a Pipfile and conda's environment each name, in that order."""
    paths = [*folder[FormatKind.LOCK], None, *folder[FormatKind.MAIN], primary_environment(folder)]
    for path in paths:
        if path is None:
            yield manifest.python
        elif (found := format_of(path)) and found[0].names_python:
            found[0].read(parsed := ParsedFile(manifest.root, manifest.target, manifest.folder, manifest.project), path)
            yield parsed.python


def _manifest(root: str, path: str, folder: FolderFiles, target: Target) -> ParsedFile:
    """Its problems are reported when the declarations are read."""
    manifest, paths = ParsedFile(root, target, path, path), folder[FormatKind.MANIFEST]
    script, text = manifest.relative(path, "setup.py"), ""
    with contextlib.suppress(UnreadableFileError):
        text = manifest.read(script).text if script in paths else ""
    literal = _LITERAL_IN_SETUP.search(text)
    # Evaluating setup.py is costly, so it is left for a range that is computed.
    evaluate = "python_requires" in text and literal is None
    read_manifest(manifest, lambda each: each in paths and (evaluate or each != script))
    manifest.requires_python = manifest.requires_python or (literal[1] if literal else None)
    return manifest


def _version_file(root: str, path: str) -> str:
    try:
        return read_document(root, path).text
    except UnreadableFileError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return ""
        raise CompatcheckError(f"{path} can't be read: {error}; fix it, or set `python-version`") from error
