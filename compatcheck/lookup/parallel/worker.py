"""A second process that answers some of the queries while this one answers the rest.

An answer doesn't depend on what was asked before it, so either process may take any query.
"""

import contextlib
import gc
import os
import threading

from compatcheck.cache.store import Store
from compatcheck.index.config import IndexConfig
from compatcheck.lookup.installed import InstalledSet
from compatcheck.lookup.parallel.query_queue import QueryQueue
from compatcheck.lookup.parallel.replies import BatchResult, reply_to
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.support import codec
from compatcheck.support.records import Record
from compatcheck.support.workers import Channel, Worker, WorkerError
from compatcheck.wheels.catalog import Catalog

# Most of the parent's work can't start until all files are parsed, so the parsers should get the cores first.
_NICENESS = 8


class Assignment(Record, frozen=True):
    """What the worker needs to open the same wheels as its parent."""

    releases: dict[str, Release]
    config: IndexConfig
    declared_urls: tuple[str, ...]
    target: Target
    cache_folder: str


class QueryWorker:
    """If the worker fails in any way, its queries stay unanswered in the queue, and this process takes them."""

    def __init__(self, assignment: Assignment, query_queue: QueryQueue) -> None:
        self._query_queue = query_queue
        self._worker = Worker(answer_queries)
        self._feeder = threading.Thread(target=self._feed, args=(assignment,), daemon=True)
        self._feeder.start()

    def finish(self) -> None:
        """Wait until the worker has no more to do, or has died."""
        self._feeder.join()

    def close(self) -> None:
        self._worker.stop()
        self._query_queue.seal(set())  # the feeder may be waiting for queries
        self._feeder.join()

    def _feed(self, assignment: Assignment) -> None:
        self._worker.send(codec.dumps(assignment))
        with contextlib.suppress(WorkerError):
            for message in self._worker.messages():
                if isinstance(message, str):
                    self._query_queue.read_by_worker.add(message)
                    continue
                self._query_queue.settle(codec.loads(BatchResult, message))
                if (batch := self._query_queue.take_for_worker()) is None:
                    return
                self._worker.send(batch)


def answer_queries(channel: Channel) -> None:
    """The worker's task. It sends the name of each distribution that it starts to read, and each batch's result."""
    from compatcheck.surface.surface import Surface

    gc.disable()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    assignment = codec.loads(Assignment, channel.receive())
    store = Store(assignment.cache_folder, quiet=True)
    catalog = Catalog(assignment.config, assignment.target, store, lambda _: None)
    catalog.admit(assignment.declared_urls)
    surface = Surface(InstalledSet(assignment.releases, catalog), assignment.target, on_first_read=channel.send)
    channel.send(codec.dumps(BatchResult()))  # asks for the first batch
    while True:
        channel.send(codec.dumps(reply_to(channel.receive(), surface)))
