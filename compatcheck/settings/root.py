"""Which folder is the project's root."""

import os
from collections.abc import Iterator, Sequence

from compatcheck.settings.files import settings_file_in
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_within

_REPOSITORY_MARKS = (".git", ".hg", ".jj")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile")
_REQUIREMENTS = ("requirements.txt", "requirements.in", "requirements", "environment.yml")


def find_root(folder: str, paths: Sequence[str] = (), *, untrusted: bool = False) -> str:
    """The root for a run in `folder` on `paths`. All are absolute."""
    here = _root_above(folder, untrusted)
    roots = {_root_for(path, folder, here, untrusted) for path in paths} or {here or folder}
    outermost = min(roots, key=len)
    if not all(is_within(root, outermost) for root in roots):
        raise CompatcheckError(f"the paths are in several projects ({', '.join(sorted(roots))}): check each by itself")
    return outermost


def repository_root(folder: str) -> str | None:
    """The top of the working tree that holds `folder`."""
    return next((above for above in _upwards(folder) if _holds(above, _REPOSITORY_MARKS)), None)


def _root_for(path: str, folder: str, here: str | None, untrusted: bool) -> str:
    start = path if os.path.isdir(path) else os.path.dirname(path)
    own = _root_above(start, untrusted)
    if here and is_within(start, here):
        is_nested = own is not None and is_within(own, here)
        return own if own and is_nested and (_is_set_up(own, untrusted) or _holds(own, _REPOSITORY_MARKS)) else here
    return own or (folder if is_within(start, folder) else start)


def _root_above(start: str, untrusted: bool) -> str | None:
    repository = repository_root(start)
    folders = [folder for folder in _upwards(start) if repository is None or is_within(folder, repository)]
    if set_up := [folder for folder in folders if _is_set_up(folder, untrusted)]:
        return set_up[-1]
    if repository:
        return next((folder for folder in reversed(folders) if _holds(folder, _MANIFESTS + _REQUIREMENTS)), repository)
    # With no repository to bound the search, the nearest is the safest guess.
    return next((folder for names in (_MANIFESTS, _REQUIREMENTS) for folder in folders if _holds(folder, names)), None)


def _upwards(folder: str) -> Iterator[str]:
    """`folder` and its parents. Home and temporary folders end the search: a file there belongs to no project."""
    temporary = (os.environ.get(name, "/tmp") for name in ("TMPDIR", "TEMP"))
    shared = {os.path.realpath(path) for path in ("/tmp", *temporary, os.path.expanduser("~"))}
    yield folder
    while (folder := os.path.dirname(folder)) not in shared and folder != os.path.dirname(folder):
        yield folder


def _is_set_up(folder: str, untrusted: bool) -> bool:
    return _holds(folder, (BASELINE_FILE, SNAPSHOT_FILE)) or settings_file_in(folder, untrusted) is not None


def _holds(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)
