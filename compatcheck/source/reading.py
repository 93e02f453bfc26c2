"""The facts of all source files: from the cache, or read anew on every core."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from compatcheck.cache.store import Store
from compatcheck.source.facts import FileFacts
from compatcheck.support import codec
from compatcheck.support.resources import usable_cores

if TYPE_CHECKING:
    from compatcheck.source.extraction import Extract
    from compatcheck.source.workers import Workers

BYTES_PER_WORKER = 60_000  # less than this is read sooner than a process pays off
MOST_WORKERS = 8
_KIND = "source-facts"


class Reading:
    """A reading that is under way. `close` ends its workers, and is safe to call at any time."""

    def __init__(self, root: str, digests: dict[str, str], store: Store, code_key: str) -> None:
        self.digests = digests
        self._root = root
        self._store = store
        self._code_key = code_key
        cached = store.get_many(_KIND, [self._key(digest) for digest in digests.values()])
        self._cached = {path: cached[key] for path, digest in digests.items() if (key := self._key(digest)) in cached}
        self.unread = sorted(digests.keys() - self._cached.keys())
        self._workers: Workers | None = None

    def start(self) -> None:
        sizes = {path: _size(self._root, path) for path in self.unread}
        count = min(sum(sizes.values()) // BYTES_PER_WORKER, len(sizes), usable_cores(), MOST_WORKERS)
        # Even one worker pays, since this process has the rest of the check to load meanwhile.
        if count == 0 or usable_cores() == 1:
            return
        from compatcheck.source.workers import ParseJob, Workers

        largest_first = sorted(sizes, key=lambda path: -sizes[path])
        jobs = [ParseJob(self._root, largest_first[number::count], self._store.folder) for number in range(count)]
        self._workers = Workers()
        self._workers.start(jobs, may_fork=True)

    @property
    def has_workers(self) -> bool:
        return self._workers is not None

    def arrivals(self) -> Iterator[tuple[str, FileFacts]]:
        """Each path with its facts: the cached ones first, and then the others as soon as they are read."""
        while self._cached:
            path, encoded = self._cached.popitem()
            yield path, codec.loads(FileFacts, encoded)
        entries: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for path, digest, encoded, notes in self._extracts():
            if digest:
                entries[_KIND][self._key(digest)] = encoded
            for (kind, key), value in notes.items():
                entries[kind][key] = value
            yield path, codec.loads(FileFacts, encoded)
        for kind, items in entries.items():
            self._store.put_many(kind, items)

    def close(self) -> None:
        if self._workers:
            self._workers.stop()

    def _key(self, digest: str) -> str:
        return f"{digest} {self._code_key}"

    def _extracts(self) -> Iterator["Extract"]:
        if self._workers:
            from compatcheck.source.workers import extract_carefully

            undone = dict.fromkeys(self.unread)
            for result in self._workers.results():
                del undone[result.path]
                yield result
            yield from extract_carefully(self._root, list(undone), self._store)
        elif self.unread:
            from compatcheck.source.extraction import extract

            yield from extract(self._root, self.unread, self._store)


def start_reading(root: str, digests: dict[str, str], store: Store, code_key: str) -> Reading:
    """Returns at once. Call it before any thread is started, since it may fork."""
    reading = Reading(root, digests, store, code_key)
    try:
        reading.start()
    except BaseException:
        reading.close()
        raise
    return reading


def _size(root: str, path: str) -> int:
    try:
        return os.path.getsize(os.path.join(root, path))
    except OSError:
        return 0
