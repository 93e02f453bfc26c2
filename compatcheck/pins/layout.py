"""Which files declare dependencies, and for which folder, judged by their names."""

import os
from collections import defaultdict
from collections.abc import Sequence

from compatcheck.pins.formats.table import FormatKind, format_of

SCRIPT_HEADER_WINDOW = 4096

FolderFiles = defaultdict[FormatKind, list[str]]  # the paths of the declaration files that govern one folder


def survey(files: Sequence[str]) -> dict[str, FolderFiles]:
    """Each folder with declarations, parents first. The root is always there."""
    folders: dict[str, FolderFiles] = {".": defaultdict(list)}
    for path in files:
        if (found := format_of(path)) and "{{" not in path:  # a template's files are not filled in yet
            file_format, folder = found
            folders.setdefault(folder, defaultdict(list))[file_format.kind].append(path)
    return dict(sorted(folders.items(), key=lambda item: (item[0] != ".", item[0].split("/"))))


def primary_environment(folder: FolderFiles) -> str | None:
    """The conda environment that the folder is meant to run in: its only one, or environment.yml."""
    paths = folder[FormatKind.ENVIRONMENT]
    return next((path for path in paths if len(paths) == 1 or os.path.basename(path).startswith("environment.")), None)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def scripts_with_headers(root: str, files: Sequence[str]) -> list[str]:
    """Modules of a package are passed over: scripts lie outside, and this look is paid for on every run."""
    packages = {path[: -len("/__init__.py")] for path in files if path.endswith("/__init__.py")}
    loose = (path for path in files if path.endswith(".py") and path.rpartition("/")[0] not in packages)
    return [path for path in loose if b"# /// script" in _start_of(f"{root}/{path}")]


def _start_of(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            return os.read(descriptor, SCRIPT_HEADER_WINDOW)
        finally:
            os.close(descriptor)
    except OSError:
        return b""  # reported when it is read as a source
