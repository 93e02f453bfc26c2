"""One file's bytes to its facts, in a form that is ready for the cache."""

import ast
import gc
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compatcheck.cache.store import Store
from compatcheck.source.content import UnreadableSourceError, read_content
from compatcheck.source.digests import content_digest
from compatcheck.source.facts import FileFacts, Unreadable
from compatcheck.support import codec
from compatcheck.support.resources import room_for_trees

_RECURSION_LIMIT = 5_000  # each `elif` and each early `return` is one level deeper


class Extract(NamedTuple):
    path: str
    digest: str | None  # of the bytes that were read; None where the result must not be kept
    facts: bytes
    notes: dict[tuple[str, str], bytes]  # what the guards' reader wants kept, by kind and key


class _Notes:
    """Reads through to the store, and holds writes back so that they take one transaction in one process."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.written: dict[tuple[str, str], bytes] = {}

    def get(self, kind: str, key: str) -> bytes | None:
        return self.written.get((kind, key)) or self._store.get(kind, key)

    def put(self, kind: str, key: str, value: bytes) -> None:
        self.written[kind, key] = value


def extract(root: str, paths: Iterable[str], store: Store) -> Iterator[Extract]:
    for path in paths:
        try:
            content = read_content(root, path)
        except UnreadableSourceError as error:
            yield failed(path, error.reason)
            continue
        notes, digest = _Notes(store), content_digest(path, content)
        gc.collect(0)  # what the last file left
        with room_for_trees(_RECURSION_LIMIT):
            facts, tree = _facts(path, content, notes)
        yield Extract(path, digest, codec.dumps_quickly(facts), notes.written)
        del tree  # only now, since freeing a large one would delay its facts


def failed(path: str, reason: str) -> Extract:
    return Extract(path, None, codec.dumps(FileFacts(unreadable=Unreadable(1, reason, lasting=False))), {})


def _facts(path: str, content: bytes, notes: _Notes) -> tuple[FileFacts, ast.Module | None]:
    # Imported here, so that a process which leaves all the parsing to workers never loads the binder.
    from compatcheck.source.file_facts import read_file

    return read_file(path, content, notes)
