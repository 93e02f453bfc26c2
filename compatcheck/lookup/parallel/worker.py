"""A second process that answers some of the queries, while this one answers the others.

An answer doesn't depend on what was asked before it, so it doesn't matter which gets which. The partner is a fresh
interpreter, since a fork would inherit the locks of threads that are in the middle of a download.
"""

import contextlib
import gc
import os
import queue
import subprocess
import sys
import threading
from typing import IO

from compatcheck.cache.store import Store
from compatcheck.index.config import IndexConfig
from compatcheck.lookup.installed import InstalledSet
from compatcheck.lookup.parallel.query_queue import Batch, QueryQueue
from compatcheck.lookup.parallel.replies import BatchResult, reply_to
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.support import codec
from compatcheck.support.records import Record
from compatcheck.support.resources import child_command, on_a_deep_stack
from compatcheck.wheels.catalog import Catalog


class Assignment(Record, frozen=True):
    releases: dict[str, Release]
    config: IndexConfig
    declared_urls: tuple[str, ...]
    target: Target
    cache_folder: str


class _Message(Record, frozen=True):
    """From the partner: that it begins to read a distribution, or that it is ready for a batch."""

    reads: str = ""
    reply: BatchResult | None = None  # to the last batch; an empty one at the start


class QueryWorker:
    """If it fails in any way, it answers less, and this process meets the fault by itself."""

    def __init__(self, assignment: Assignment, query_queue: QueryQueue) -> None:
        self._query_queue = query_queue
        # The assignment may hold credentials, so it goes through a pipe. A session of its own keeps Ctrl-C away.
        self._process = subprocess.Popen(
            child_command(serve),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._listener = threading.Thread(target=self._converse, args=(assignment,), daemon=True)
        self._listener.start()

    def finish(self) -> None:
        """Wait until it has no more to do, or has died."""
        self._listener.join()

    def close(self) -> None:
        self._process.kill()
        self._query_queue.seal(set())  # the listener may be waiting for queries
        self._listener.join()
        with contextlib.suppress(OSError):
            self._process.__exit__(None, None, None)

    def _converse(self, assignment: Assignment) -> None:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        with contextlib.suppress(OSError, ValueError):
            _send(assignment, self._process.stdin)
            for line in self._process.stdout:
                message = codec.loads(_Message, line)
                if message.reply is None:
                    self._query_queue.read_by_worker.add(message.reads)
                    continue
                self._query_queue.settle(message.reply)
                batch = self._query_queue.take_for_worker()
                if batch is None:
                    return
                _send(batch, self._process.stdin)


@on_a_deep_stack
def serve() -> None:
    """The partner's side. It runs until it is killed, or its parent is gone."""
    from compatcheck.surface.surface import Surface

    gc.disable()
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(lines,), daemon=True).start()
    assignment, output = codec.loads(Assignment, lines.get()), sys.stdout.buffer
    catalog = Catalog(assignment.config, assignment.target, Store(assignment.cache_folder), lambda _: None)
    catalog.admit(assignment.declared_urls)
    wheels = InstalledSet(assignment.releases, catalog)
    surface = Surface(wheels, assignment.target, on_first_read=lambda name: _send(_Message(reads=name), output))
    reply = BatchResult()
    while True:
        _send(_Message(reply=reply), output)
        reply = reply_to(codec.loads(Batch, lines.get()), surface)


def _listen(lines: "queue.SimpleQueue[bytes]") -> None:
    with open(os.dup(sys.stdin.fileno()), "rb") as stream:
        for line in stream:
            lines.put(line)
    os._exit(1)


def _send(value: object, stream: IO[bytes]) -> None:
    stream.write(codec.dumps(value) + b"\n")
    stream.flush()
