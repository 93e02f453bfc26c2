"""A second process that answers queries from one end of a list, while this one works from the other.

An answer doesn't depend on what was asked before it, so it doesn't matter where the two meet. The partner is a fresh
interpreter, since a fork would inherit the locks of threads that are in the middle of a download.
"""

import contextlib
import gc
import os
import subprocess
import sys
import threading

from compatcheck import codec
from compatcheck.cache.store import Store
from compatcheck.records import record
from compatcheck.resolve.installed import InstalledSet
from compatcheck.resolve.replies import Reply, reply_to
from compatcheck.target import Target
from compatcheck.wheels.catalog import Catalog
from compatcheck.wheels.config import IndexConfig
from compatcheck.wheels.model import Release

_START = "import sys; sys.path[:] = sys.argv[1:]; from compatcheck.resolve.partner import serve; serve()"


@record
class Assignment:
    releases: dict[str, Release]
    config: IndexConfig
    declared_urls: tuple[str, ...]
    target: Target
    cache_folder: str
    batches: tuple[tuple[str, ...], ...]  # the texts of queries, a distribution at a time


class Partner:
    """If it fails in any way, it answers less, and this process meets the fault by itself."""

    def __init__(self, assignment: Assignment) -> None:
        self._batches = assignment.batches
        self._replies: list[Reply] = []
        self._progress = threading.Condition()
        self._has_ended = False
        # The assignment may hold credentials, so it goes through a pipe. A session of its own keeps Ctrl-C away.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._listener = threading.Thread(target=self._converse, args=(codec.dumps(assignment),), daemon=True)
        self._listener.start()

    def reply_to(self, batch: tuple[str, ...]) -> Reply | None:
        """None, unless it has done this batch or is at work on it."""
        position = self._batches.index(batch)
        with self._progress:
            self._progress.wait_for(lambda: self._has_ended or len(self._replies) != position)
            return self._replies[position] if len(self._replies) > position else None

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with contextlib.suppress(OSError):
            self._process.__exit__(None, None, None)

    def _converse(self, assignment: bytes) -> None:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        try:
            with contextlib.suppress(OSError, ValueError):
                self._process.stdin.write(assignment + b"\n")
                self._process.stdin.flush()
                for line in self._process.stdout:
                    reply = codec.loads(Reply, line)
                    with self._progress:
                        self._replies.append(reply)
                        self._progress.notify_all()
        finally:
            with self._progress:
                self._has_ended = True
                self._progress.notify_all()


def serve() -> None:
    """The partner's side: one line in, and one line out for each batch."""
    from compatcheck.surface.surface import Surface

    gc.disable()
    assignment = codec.loads(Assignment, sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    catalog = Catalog(assignment.config, assignment.target, Store(assignment.cache_folder), lambda _: None)
    catalog.admit(assignment.declared_urls)
    surface = Surface(InstalledSet(assignment.releases, catalog), assignment.target)
    for batch in assignment.batches:
        sys.stdout.buffer.write(codec.dumps(reply_to(batch, surface)) + b"\n")
        sys.stdout.buffer.flush()
    os._exit(0)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
