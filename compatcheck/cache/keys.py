"""Cache keys that change when the code behind a cached value does."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Iterable

from compatcheck.support import codec

# A cached fact or verdict rests on these as well as on our own code.
_LIBRARIES = ("libcst-", "packaging-", "resolvelib-", "stdlibs-", "unearth-")


@functools.cache
def code_key() -> str:
    """By content, so that a cache kept between CI runs survives a fresh install of the same code."""
    hasher = hashlib.sha256(sys.version.encode())  # what `ast` accepts depends on the running Python
    for folder, subfolders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith(".py")):
            with open(os.path.join(folder, name), "rb") as file:
                hasher.update(file.read())
    return codec.digest(hasher.hexdigest(), [name for name, _ in _distributions() if name.startswith(_LIBRARIES)])


def installation_key() -> str:
    """Changes when any distribution, such as one with a rule, is installed or removed."""
    return codec.digest(_distributions())


def files_behind(modules: Iterable[str]) -> tuple[str, ...]:
    """The files of every loaded module in the same top-level packages as `modules`."""
    packages = {name.partition(".")[0] for name in modules}
    loaded = (module for name, module in list(sys.modules.items()) if name.partition(".")[0] in packages)
    return tuple(sorted(filter(None, (getattr(module, "__file__", None) for module in loaded))))


def files_key(paths: Iterable[str]) -> str:
    hasher = hashlib.sha256()
    for path in paths:
        hasher.update(_content_digest(path) or (b"unreadable" if os.path.lexists(path) else b"absent"))
    return hasher.hexdigest()


def _content_digest(path: str) -> bytes | None:
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    return None


def _distributions() -> list[tuple[str, int]]:
    found = []
    for folder in sys.path:
        try:
            with os.scandir(folder or ".") as entries:
                found += [
                    (e.name, e.stat().st_mtime_ns) for e in entries if e.name.endswith((".dist-info", ".egg-info"))
                ]
        except OSError:
            continue
    return sorted(found)
