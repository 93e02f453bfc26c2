"""The facts of all source files: from the cache, or parsed on every core."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

from compatcheck.cache.store import Store
from compatcheck.source.extraction import Extract, extract, failed
from compatcheck.source.facts import FileFacts
from compatcheck.support import codec
from compatcheck.support.resources import usable_cores
from compatcheck.support.workers import Channel, WorkerPool

BYTES_PER_WORKER = 60_000  # for less than this, starting a process costs more than it saves
MOST_WORKERS = 8
_KIND = "source-facts"


class Reading:
    """A context manager. Workers start parsing on entry, and are stopped on exit."""

    def __init__(self, root: str, digests: dict[str, str], store: Store, code_key: str) -> None:
        self.digests = digests
        self._root = root
        self.store = store
        self._code_key = code_key
        cached = store.get_many(_KIND, [self._key(digest) for digest in digests.values()])
        self._cached = {path: cached[key] for path, digest in digests.items() if (key := self._key(digest)) in cached}
        self.unread = sorted(digests.keys() - self._cached.keys())
        self.has_workers = False
        self._pool = WorkerPool(parse_files)
        self._facts: dict[str, FileFacts] = {}

    def __enter__(self) -> Self:
        sizes = {path: _size(self._root, path) for path in self.unread}
        count = min(sum(sizes.values()) // BYTES_PER_WORKER, len(sizes), usable_cores(), MOST_WORKERS)
        # Even one worker pays off, since this process has the rest of the check to load meanwhile.
        if count and usable_cores() > 1:
            largest_first = sorted(sizes, key=lambda path: -sizes[path])
            self.has_workers = self._pool.start(self._job(largest_first[number::count]) for number in range(count))
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.stop()

    def arrivals(self) -> Iterator[tuple[str, FileFacts]]:
        """Each path with its facts: cached files first, then the others as they are parsed. May be called again."""
        yield from list(self._facts.items())
        for path, encoded in self._encoded_facts():
            self._facts[path] = codec.loads(FileFacts, encoded)
            yield path, self._facts[path]

    def facts_of(self, digest: str) -> FileFacts | None:
        """Those of an earlier content of a file, if they are still in the cache."""
        encoded = self.store.get(_KIND, self._key(digest))
        return codec.loads(FileFacts, encoded) if encoded else None

    def _encoded_facts(self) -> Iterator[tuple[str, bytes]]:
        while self._cached:
            yield self._cached.popitem()
        entries: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for path, digest, encoded, notes in self._extracts():
            if digest:
                entries[_KIND][self._key(digest)] = encoded
            for (kind, key), value in notes.items():
                entries[kind][key] = value
            yield path, encoded
        for kind, items in entries.items():
            self.store.put_many(kind, items)
        self.unread, self.has_workers = [], False

    def _key(self, digest: str) -> str:
        return f"{digest} {self._code_key}"

    def _job(self, paths: list[str]) -> tuple[str, list[str], str]:
        return self._root, paths, self.store.folder

    def _extracts(self) -> Iterator[Extract]:
        if not self.has_workers:
            yield from extract(self._root, self.unread, self.store)
            return
        undone = dict.fromkeys(self.unread)
        for result in map(Extract._make, self._pool.messages()):
            del undone[result.path]
            yield result
        yield from self._retry(list(undone))

    def _retry(self, paths: list[str]) -> Iterator[Extract]:
        """Parse what dead workers left undone, with one worker at a time, to identify a file that kills the parser."""
        done, suspect = 0, None
        while done < len(paths):
            self._pool.stop()
            if not self._pool.start([self._job(paths[done:])]):
                yield from extract(self._root, paths[done:], self.store)
                return
            for result in map(Extract._make, self._pool.messages()):
                done += 1
                yield result
            if done == suspect:
                yield failed(paths[done], "reading it killed the parser's process twice")
                done += 1
            else:
                suspect = done


def parse_files(channel: Channel) -> None:
    """A worker's task: send the facts of each file in its job, in order."""
    root, paths, cache_folder = channel.receive()
    for result in extract(root, paths, Store(cache_folder, quiet=True)):
        channel.send(tuple(result))


def _size(root: str, path: str) -> int:
    try:
        return os.path.getsize(os.path.join(root, path))
    except OSError:
        return 0
