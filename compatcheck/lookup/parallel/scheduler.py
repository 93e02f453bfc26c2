"""Puts many queries to one set of wheels, and shares them with a worker process if there are enough."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from compatcheck.lookup.parallel.query_queue import Batch, QueryQueue
from compatcheck.lookup.parallel.replies import BatchResult, reply_to
from compatcheck.lookup.parallel.worker import Assignment, QueryWorker
from compatcheck.model.queries import Answer
from compatcheck.support.progress import Progress
from compatcheck.support.resources import usable_cores

if TYPE_CHECKING:
    from compatcheck.surface.surface import Surface

FollowUp = Callable[[dict[str, Answer]], object]

MANY_QUERIES = 300  # fewer are answered before a second process could read the shared libraries


class Scheduler:
    """`owners` map the text of each query to its distribution."""

    def __init__(self, assignment: Callable[[], Assignment]) -> None:
        self._assignment = assignment
        self._query_queue = QueryQueue()
        self._worker: QueryWorker | None = None

    def expect(self, owners: Mapping[str, str], surface: Callable[[], "Surface"]) -> None:
        """As soon as there are enough, the worker starts, and this process follows the largest library's import."""
        self._query_queue.add(owners)
        if self._starts_worker():
            self._query_queue.settle(reply_to(self._query_queue.take_most_used(), surface()))

    def _starts_worker(self) -> bool:
        is_large = len(self._query_queue.owners) >= MANY_QUERIES and self._query_queue.distributions > 1
        if is_large and self._worker is None and usable_cores() > 1:
            with contextlib.suppress(OSError):
                self._worker = QueryWorker(self._assignment(), self._query_queue)
                return True
        return False

    def ask(
        self, owners: Mapping[str, str], surface: "Surface", progress: Progress, follow_up: FollowUp | None = None
    ) -> BatchResult:
        """Call it once, and then `close`. The result may hold queries that were only expected.

        `follow_up` gets answers while the worker is still busy, for work that would later leave a core idle.
        """
        query_queue = self._query_queue

        def announced(batch: Batch) -> Iterator[str]:
            for number, text in enumerate(batch, len(query_queue.reply.answers) + 1):
                progress(f"checking {query_queue.owners[text]}: {number}/{len(query_queue.owners)}")
                if text in owners:
                    yield text

        query_queue.add(owners)
        self._starts_worker()
        query_queue.seal(surface.distributions_read)
        while batch := query_queue.take_for_parent():
            query_queue.settle(reply_to(announced(batch), surface))
            if self._worker and follow_up:
                follow_up(query_queue.answers_beside(batch[0]))
        if self._worker:
            self._worker.finish()
        query_queue.settle(reply_to(announced(query_queue.unanswered(owners)), surface))
        return query_queue.reply

    def close(self) -> None:
        if self._worker:
            self._worker.close()
