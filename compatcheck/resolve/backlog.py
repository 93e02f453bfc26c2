"""The queries that are still to be answered, and which of two processes should take which."""

import threading
from collections.abc import Container, Mapping

from compatcheck.resolve.replies import Reply

Batch = tuple[str, ...]


class Backlog:
    """A batch is the queries to one distribution. Safe to share between threads.

    Following a library's import is nearly all the cost of its batch, and libraries import each other. So a batch is
    left to the process that has already begun to read its distribution.
    """

    def __init__(self, owners: Mapping[str, str]) -> None:
        """`owners` maps the text of each query to its distribution."""
        texts: dict[str, list[str]] = {}
        for text, owner in owners.items():
            texts.setdefault(owner, []).append(text)
        self.batches = {owner: tuple(texts[owner]) for owner in sorted(texts, key=lambda owner: -len(texts[owner]))}
        self.reply = Reply()
        self._untaken = list(self.batches)
        self._lock = threading.Lock()

    def take(self, read_here: Container[str], read_elsewhere: Container[str]) -> Batch | None:
        """Libraries that nobody has read come first, so that the cheap batches are left to even out the end."""
        with self._lock:
            unread = (owner for owner in self._untaken if owner not in read_here and owner not in read_elsewhere)
            owner = next(unread, None) or next((owner for owner in self._untaken if owner in read_here), None)
            if owner is not None:
                self._untaken.remove(owner)
        return None if owner is None else self.batches[owner]

    def settle(self, reply: Reply) -> None:
        with self._lock:
            self.reply.answers.update(reply.answers)
            self.reply.children.update(reply.children)

    def unanswered(self) -> list[Batch]:
        return [batch for batch in self.batches.values() if batch[0] not in self.reply.answers]
