"""Records the paths that reading the declarations looks at, so that a later run can skip it if none has changed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from compatcheck.cache.stamps import stamp_of

_ABSENT = "absent"


@dataclass
class Observations:
    stamps: dict[str, str] = field(default_factory=dict)  # by path
    is_complete: bool = True  # false if the outcome may change while the stamps stay the same


_current: ContextVar[Observations | None] = ContextVar("observations", default=None)


@contextmanager
def observing() -> Iterator[Observations]:
    token = _current.set(observations := Observations())
    try:
        yield observations
    finally:
        _current.reset(token)


def observed(path: str) -> str:
    """Returns `path`. Wrap each path in it before reading, listing or testing for it."""
    observations = _current.get()
    if observations is not None and path not in observations.stamps:
        observations.stamps[path] = _state(path)
        # A mistyped URL with a login is taken for a path, and must not be stored.
        observations.is_complete &= bool(observations.stamps[path]) and "@" not in path
    return path


def unobservable() -> None:
    """The outcome rests on something else than the stamps of files."""
    if observations := _current.get():
        observations.is_complete = False


def are_unchanged(stamps: dict[str, str]) -> bool:
    return all(_state(path) == stamp for path, stamp in stamps.items())


def _state(path: str) -> str:
    return stamp_of(path) if os.path.exists(path) else _ABSENT
