"""How a stage reports its progress."""

from collections.abc import Callable

Progress = Callable[[str], None]


def prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda status: progress(f"{prefix}: {status}")
