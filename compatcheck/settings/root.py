"""Which folder is the project's root."""

import os
from collections.abc import Iterator, Sequence

from compatcheck.settings.files import settings_file_in
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from compatcheck.support.errors import CompatcheckError

_REPOSITORY_MARKS = (".git", ".hg", ".jj")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile")
_REQUIREMENTS = ("requirements.txt", "requirements.in", "requirements", "environment.yml")


def find_root(folder: str, paths: Sequence[str] = ()) -> str:
    """The root for a run in `folder` on `paths`. All are absolute."""
    here = _root_above(folder)
    roots = {_root_for(path, folder, here) for path in paths} or {here or folder}
    outermost = min(roots, key=len)
    if not all(is_within(root, outermost) for root in roots):
        raise CompatcheckError(f"the paths are in several projects ({', '.join(sorted(roots))}): check each by itself")
    return outermost


def repository_root(folder: str) -> str | None:
    """The top of the working tree that holds `folder`."""
    return next((above for above in _upwards(folder) if _holds(above, _REPOSITORY_MARKS)), None)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _root_for(path: str, folder: str, here: str | None) -> str:
    start = path if os.path.isdir(path) else os.path.dirname(path)
    own = _root_above(start)
    if here and is_within(start, here):
        stands_alone = own and is_within(own, here) and (_is_set_up(own) or _holds(own, _REPOSITORY_MARKS))
        return own if own and stands_alone else here
    return own or (folder if is_within(start, folder) else start)


def _root_above(start: str) -> str | None:
    repository = repository_root(start)
    folders = [folder for folder in _upwards(start) if repository is None or is_within(folder, repository)]
    if set_up := [folder for folder in folders if _is_set_up(folder)]:
        return set_up[-1]
    if repository:
        return next((folder for folder in reversed(folders) if _holds(folder, _MANIFESTS + _REQUIREMENTS)), repository)
    # With no repository to bound the search, the nearest is the safest guess.
    return next((folder for names in (_MANIFESTS, _REQUIREMENTS) for folder in folders if _holds(folder, names)), None)


def _upwards(folder: str) -> Iterator[str]:
    """`folder` and those above it, short of the shared ones, where a stray file would claim every project."""
    shared = {os.path.realpath(path) for path in ("/tmp", os.environ.get("TMPDIR", "/tmp"), os.path.expanduser("~"))}
    yield folder
    while (folder := os.path.dirname(folder)) not in shared and folder != os.path.dirname(folder):
        yield folder


def _is_set_up(folder: str) -> bool:
    return _holds(folder, (BASELINE_FILE, SNAPSHOT_FILE)) or settings_file_in(folder) is not None


def _holds(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)
