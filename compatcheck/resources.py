"""How a check uses the machine: its cores, and Python's garbage collector."""

import contextlib
import gc
import os
from collections.abc import Iterator

# Nearly all that a check builds stays alive until its end, so the usual collections only cost time.
RARE_COLLECTIONS = (5_000_000, 20, 100)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def rare_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(*RARE_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
