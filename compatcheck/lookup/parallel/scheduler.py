"""Puts many queries to one set of wheels, with a partner process where there are enough of them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from compatcheck.lookup.parallel.query_queue import Backlog, Batch
from compatcheck.lookup.parallel.replies import Reply, reply_to
from compatcheck.support.progress import Progress
from compatcheck.support.resources import usable_cores

if TYPE_CHECKING:
    from compatcheck.lookup.parallel.worker import Assignment, Partner
    from compatcheck.surface.surface import Surface

MANY_QUERIES = 300  # fewer are answered sooner than a second process has read the libraries that all share


class Inquiry:
    """`owners` map the text of each query to its distribution."""

    def __init__(self, assignment: Callable[[], "Assignment"]) -> None:
        self._assignment = assignment
        self._backlog = Backlog()
        self._partner: Partner | None = None

    def expect(self, owners: Mapping[str, str]) -> None:
        """Returns at once. The partner begins on these as soon as there are enough."""
        self._backlog.add(owners)
        is_large = len(self._backlog.owners) >= MANY_QUERIES and self._backlog.distributions > 1
        if is_large and self._partner is None and usable_cores() > 1:
            from compatcheck.lookup.parallel.worker import Partner

            with contextlib.suppress(OSError):
                self._partner = Partner(self._assignment(), self._backlog)

    def ask(self, owners: Mapping[str, str], surface: "Surface", progress: Progress) -> Reply:
        """Call it once, and then `close`."""
        backlog = self._backlog

        def announced(batch: Batch) -> Iterator[str]:
            for number, text in enumerate(batch, len(backlog.reply.answers) + 1):
                progress(f"checking {backlog.owners[text]}: {number}/{len(backlog.owners)}")
                if text in owners:
                    yield text

        self.expect(owners)
        backlog.seal(surface.distributions_read)
        while batch := backlog.take_for_parent():
            backlog.settle(reply_to(announced(batch), surface))
        if self._partner:
            self._partner.finish()
        backlog.settle(reply_to(announced(backlog.unanswered(owners)), surface))
        return Reply({text: backlog.reply.answers[text] for text in owners}, backlog.reply.children)

    def close(self) -> None:
        if self._partner:
            self._partner.close()
