"""The facts of all source files: from the cache, or read anew on every core."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from compatcheck import codec
from compatcheck.cache.store import Store
from compatcheck.resources import usable_cores
from compatcheck.source.facts import FileFacts

if TYPE_CHECKING:
    from compatcheck.source.extraction import Extract
    from compatcheck.source.workers import Worker

Meanwhile = Callable[[dict[str, FileFacts]], Iterable[None]]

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
        self._paths = sorted(digests)
        cached = store.get_many(_KIND, [self._key(digest) for digest in digests.values()])
        self._encoded = {path: cached[key] for path in self._paths if (key := self._key(digests[path])) in cached}
        self._workers: list[Worker] = []

    def start(self) -> None:
        sizes = {path: _size(self._root, path) for path in self._missing()}
        count = min(sum(sizes.values()) // BYTES_PER_WORKER, len(sizes), usable_cores(), MOST_WORKERS)
        # Even one worker pays, since this process has the rest of the check to load meanwhile.
        if count == 0 or usable_cores() == 1:
            return
        from compatcheck.source.workers import Worker

        largest_first = sorted(sizes, key=lambda path: -sizes[path])
        with suppress(OSError):  # where no process can be started, this one does the work
            for number in range(count):
                self._workers.append(Worker(self._root, largest_first[number::count], self._store.folder))

    def finish(self, meanwhile: Meanwhile) -> dict[str, FileFacts]:
        """By path, sorted. `meanwhile` gets the cached facts, and runs until a worker is done."""
        cached = {path: codec.loads(FileFacts, encoded) for path, encoded in self._encoded.items()}
        for _ in meanwhile(cached) if self._workers else ():
            if self._workers[0].has_results:
                break
        for worker in self._workers:
            self._keep(worker.results())
        if missing := self._missing():
            self._keep(self._extract(missing))
        encoded, self._encoded = self._encoded, {}
        return {path: cached.get(path) or codec.loads(FileFacts, encoded.pop(path)) for path in self._paths}

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def _key(self, digest: str) -> str:
        """What `ast` accepts depends on the running Python."""
        return f"{digest} {self._code_key} {sys.version_info.minor}"

    def _missing(self) -> list[str]:
        return [path for path in self._paths if path not in self._encoded]

    def _extract(self, paths: list[str]) -> Iterator["Extract"]:
        if self._workers:
            from compatcheck.source.workers import extract_carefully

            return extract_carefully(self._root, paths, self._store)
        from compatcheck.source.extraction import extract

        return (extract(self._root, path, self._store) for path in paths)

    def _keep(self, extracts: Iterable["Extract"]) -> None:
        entries: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for path, digest, facts, notes in extracts:
            self._encoded[path] = facts
            if digest:
                entries[_KIND][self._key(digest)] = facts
            for (kind, key), value in notes.items():
                entries[kind][key] = value
        for kind, items in entries.items():
            self._store.put_many(kind, items)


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
