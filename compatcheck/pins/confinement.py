"""Under `--untrusted`, declarations get no variable and no file from outside the root.

The limit is a context variable, which the one reader of files and the one reader of variables consult. So it also holds
for a format that knows nothing of it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from compatcheck.cache.observations import unobservable
from compatcheck.settings.model import Settings
from compatcheck.support.paths import is_outside, relative_path
from compatcheck.support.variables import expanded_value


@dataclass
class Confinement:
    root: str
    named_by_user: frozenset[str]
    left_out: dict[str, None] = field(default_factory=dict)  # in order


_current: ContextVar[Confinement | None] = ContextVar("confinement", default=None)


@contextmanager
def confined(settings: Settings | None) -> Iterator[dict[str, None]]:
    """Yields what was left out. With None, reads a file of the user's own in the middle of a confined read."""
    confinement = None
    if settings and settings.untrusted:
        confinement = Confinement(settings.root, frozenset((*settings.requirements, *settings.settings_files)))
    token = _current.set(confinement)
    try:
        yield confinement.left_out if confinement else {}
    finally:
        _current.reset(token)


def may_read(path: str) -> bool:
    """`path` is absolute."""
    confinement, path = _current.get(), os.path.normpath(path)
    if confinement is None or not is_outside(path, confinement.root):
        return True
    if path in confinement.named_by_user and not os.path.islink(path):
        return True
    confinement.left_out[f"the file {relative_path(path, confinement.root)}"] = None
    return False


def variable(name: str) -> str | None:
    unobservable()  # its value may end up in a path, which would be stored
    if (confinement := _current.get()) is None:
        return expanded_value(name)
    confinement.left_out[f"the variable {name}"] = None
    return None
