"""One file's bytes to its facts, in a form that is ready for the cache."""

import ast
import gc
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from compatcheck.cache.store import Store
from compatcheck.source.content import UnreadableSourceError, read_content
from compatcheck.source.digests import content_digest
from compatcheck.source.facts import FileFacts, Unreadable
from compatcheck.source.guards.loans import LAST_ASKED, TRAILS, Borrowing, last_asked_key, trail_key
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
        borrowings = codec.loads(tuple[Borrowing, ...], store.get(LAST_ASKED, last_asked_key(root, path)) or b"[]")
        gc.collect(0)  # what the last file left
        with room_for_trees(_RECURSION_LIMIT):
            facts, tree = _facts(path, content, notes, {trail_key(digest, each): each for each in borrowings})
        yield Extract(path, digest, codec.dumps(facts), notes.written)
        del tree  # only now, since freeing a large one would delay its facts


def failed(path: str, reason: str) -> Extract:
    return Extract(path, None, codec.dumps(FileFacts(unreadable=Unreadable(1, reason, lasting=False))), {})


def _facts(
    path: str, content: bytes, notes: _Notes, expected: dict[str, Borrowing]
) -> tuple[FileFacts, ast.Module | None]:
    """`expected` is what the file was last asked about flags that it imports. An answer now spares a second parse."""
    # Imported here, so that a process which leaves all the parsing to workers never loads them.
    from compatcheck.source.semantic.file import file_facts
    from compatcheck.source.text import decode_source, parse

    cell_starts: tuple[tuple[int, int], ...] = ()
    try:
        source = decode_source(path, content)
        cell_starts = source.cell_starts
        tree = parse(source.text)
        facts, sites = file_facts(source.text, tree, cell_starts)
    except UnreadableSourceError as error:
        return FileFacts(cell_starts=cell_starts, unreadable=Unreadable(error.line, error.reason)), None
    except RecursionError:
        return FileFacts(
            cell_starts=cell_starts, unreadable=Unreadable(1, "it is nested too deeply to be followed")
        ), None
    if not sites and not expected:
        return facts, tree
    from compatcheck.source.guards.borrowed import trails_in
    from compatcheck.source.guards.reader import read_guards
    from compatcheck.syntax.tree import FileSyntax

    syntax = FileSyntax(source.text, tree)
    for key, trail in zip(expected, trails_in(source.text, lambda: syntax, list(expected.values())), strict=False):
        notes.put(TRAILS, key, codec.dumps(trail))
    return replace(facts, guards=read_guards(syntax, sites, notes)), tree
