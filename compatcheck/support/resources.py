"""How a check uses the machine: its cores, and Python's stack and garbage collector.

Only the command line and workers change these settings. The Python API runs its check in a worker.
"""

import contextlib
import functools
import gc
import os
import sys
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Nearly all that a check builds stays alive until its end, so the usual collections only cost time.
RARE_COLLECTIONS = (5_000_000, 20, 100)
_STACK_WORDS = 1 << 18


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def room_for_trees(depth: int) -> Iterator[None]:
    """A recursion limit of at least `depth`, and no garbage collection, which would only rescan live syntax trees."""
    limit, collects = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, depth))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if collects:
            gc.enable()


def on_a_deep_stack(function: Callable[P, T]) -> Callable[P, T]:
    """CPython keeps frames in chunks of 16 KiB, and maps and unmaps one whenever a call crosses the end of the last.

    A walk over a tree does that some 100,000 times in a run. One huge frame gets a chunk with as much again to spare.
    """

    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        return function(*arguments, **keywords)

    call.__code__ = call.__code__.replace(co_stacksize=_STACK_WORDS)
    return functools.wraps(function)(call)
