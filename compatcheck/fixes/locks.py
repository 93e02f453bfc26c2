"""The locks that a changed declaration leaves out of date."""

import os
import posixpath
from collections.abc import Iterator

_LOCKS = {
    "pyproject.toml": {
        "uv.lock": "uv lock",
        "poetry.lock": "poetry lock",
        "pdm.lock": "pdm lock",
        "pixi.lock": "pixi lock",
        "pylock.toml": "pip lock .",
    },
    "pixi.toml": {"pixi.lock": "pixi lock"},
    "Pipfile": {"Pipfile.lock": "pipenv lock"},
}


def stale_locks(root: str, declaration: str) -> Iterator[tuple[str, str]]:
    """Each lock's path, with the command that refreshes it. A workspace keeps its uv.lock above its members."""
    folder, name = posixpath.split(declaration)
    stem, suffix = posixpath.splitext(name)
    locks = {f"{stem}.txt": f"pip-compile {name}"} if suffix == ".in" else _LOCKS.get(name, {})
    while locks:
        found = [(posixpath.join(folder, lock), command) for lock, command in locks.items()]
        found = [(path, command) for path, command in found if os.path.isfile(os.path.join(root, path))]
        yield from found
        locks = {"uv.lock": "uv lock"} if folder and not found and "uv.lock" in locks else {}
        folder = posixpath.dirname(folder)
