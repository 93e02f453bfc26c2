"""The queries that are still to be answered, and which of two processes should take which."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set

from compatcheck.lookup.parallel.replies import BatchResult
from compatcheck.model.queries import Answer, Query

Batch = tuple[str, ...]


class QueryQueue:
    """A batch is the open queries to one distribution. Safe to share between threads.

    Following a library's import is nearly all the cost of its batch, and libraries import each other. So a batch is
    left to the process that has already begun to read its distribution.
    """

    def __init__(self) -> None:
        self.owners: dict[str, str] = {}  # the distribution of each query, by its text
        self.reply = BatchResult()
        self.read_by_worker: set[str] = set()
        self._read_by_parent: Set[str] | None = None  # None while queries are still being added
        self._counts: Counter[str] = Counter()
        self._top_levels: dict[str, set[str]] = defaultdict(set)  # of each distribution
        self._submodule_owners: dict[str, set[str]] = defaultdict(set)  # by the submodule's own name
        self._untaken: dict[str, list[str]] = {}
        self._changed = threading.Condition()

    @property
    def distributions(self) -> int:
        return len(self._counts)

    def add(self, owners: Mapping[str, str]) -> None:
        with self._changed:
            for text, owner in owners.items():
                if text not in self.owners:
                    self.owners[text] = owner
                    self._counts[owner] += 1
                    self._untaken.setdefault(owner, []).append(text)
                    top_level, *submodules = Query.parse(text).module.split(".")
                    self._top_levels[owner].add(top_level)
                    for name in submodules:
                        self._submodule_owners[name].add(owner)
            self._changed.notify_all()

    def seal(self, read_by_parent: Set[str]) -> None:
        """No more will be added. The parent keeps `read_by_parent` up to date."""
        with self._changed:
            self._read_by_parent = read_by_parent
            self._changed.notify_all()

    def take_most_used(self) -> Batch:
        with self._changed:
            return tuple(self._untaken.pop(self._counts.most_common(1)[0][0], ()))

    def answers_beside(self, text: str) -> dict[str, Answer]:
        """All that have been given for the distribution of this query."""
        with self._changed:
            return {each: found for each, found in self.reply.answers.items() if self.owners[each] == self.owners[text]}

    def take_for_parent(self) -> Batch | None:
        """The most used library is the parent's even if the worker has read it, as its many queries take long too."""
        with self._changed:
            return self._take(self._read_by_parent or set(), self.read_by_worker - self._most_used())

    def take_for_worker(self) -> Batch | None:
        """Waits while more may come. A library that both have read is the parent's."""
        with self._changed:
            while True:
                parents = self._most_used().union(self._read_by_parent or ())
                batch = self._take(self.read_by_worker - parents, parents)
                if batch or self._read_by_parent is not None:
                    return batch
                self._changed.wait()

    def settle(self, reply: BatchResult) -> None:
        with self._changed:
            self.reply.add(reply)

    def unanswered(self, texts: Iterable[str]) -> Batch:
        return tuple(text for text in texts if text not in self.reply.answers)

    def _most_used(self) -> set[str]:
        """With those that have a module named after it, such as `formats.kit`, which is likely to import `kit`."""
        owners = {owner for owner, _ in self._counts.most_common(1)}
        return owners.union(*(self._submodule_owners[name] for owner in owners for name in self._top_levels[owner]))

    def _take(self, own: Set[str], others: Set[str]) -> Batch | None:
        """Libraries that nobody has read come first, so that the cheap batches are left to even out the end."""
        unread = [owner for owner in self._untaken if owner not in own and owner not in others]
        owners = unread or [owner for owner in self._untaken if owner in own]
        return tuple(self._untaken.pop(max(owners, key=self._counts.__getitem__))) if owners else None
