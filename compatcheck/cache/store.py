"""Bytes by kind and key, kept between runs. A failure costs one warning, never the run."""

import os
import sqlite3
import sys
import threading
import weakref
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Self, TypeVar

from compatcheck.cache import database
from compatcheck.support.errors import CompatcheckError

T = TypeVar("T")

SIZE_LIMIT = 1 << 30
_NAMES_PER_QUERY = 500


class Store:
    """Safe to share between threads. Each process opens its own."""

    def __init__(self, folder: str, size_limit: int = SIZE_LIMIT, *, quiet: bool = False) -> None:
        """A worker's is `quiet`, since its parent gives the warning."""
        self.folder = folder
        self._path = os.path.join(os.path.abspath(folder), database.FILE_NAME)
        self._size_limit = size_limit
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._used_again: set[bytes] = set()
        self._writable = self._readable = True
        self._wrote = self._rebuilt = False
        self._warned = quiet
        _stores.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get(self, kind: str, key: str) -> bytes | None:
        return self.get_many(kind, (key,)).get(key)

    def get_many(self, kind: str, keys: Iterable[str]) -> dict[str, bytes]:
        """The values that are there and intact."""
        wanted = {_name(kind, key): key for key in keys}
        found = self._attempt(lambda connection: self._select(connection, list(wanted))) or {}
        return {key: found[name] for name, key in wanted.items() if name in found}

    def put(self, kind: str, key: str, value: bytes) -> None:
        self.put_many(kind, {key: value})

    def put_many(self, kind: str, items: Mapping[str, bytes]) -> None:
        """Write all of `items`, or none."""
        named = ((_name(kind, key), value) for key, value in items.items())
        rows = [(name, database.today(), _checksum(name, value), value) for name, value in named]
        self._write("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def close(self) -> None:
        """Keep the cache within its bound. Later reads find nothing, and later writes are dropped."""
        with self._lock:
            self._write("UPDATE entries SET used = ? WHERE name = ?", [(database.today(), n) for n in self._used_again])
            if self._wrote and self._writable:
                self._attempt(lambda connection: database.prune(connection, self._path, self._size_limit))
            self._writable = self._readable = False
            self._disconnect()

    def _select(self, connection: sqlite3.Connection, names: list[bytes]) -> dict[bytes, bytes]:
        found, today = {}, database.today()
        for start in range(0, len(names), _NAMES_PER_QUERY):
            batch = names[start : start + _NAMES_PER_QUERY]
            query = f"SELECT name, used, checksum, value FROM entries WHERE name IN ({','.join('?' * len(batch))})"
            for name, used, checksum, value in connection.execute(query, batch).fetchall():
                if isinstance(name, bytes) and isinstance(value, bytes) and checksum == _checksum(name, value):
                    found[name] = value
                    if used != today:
                        self._used_again.add(name)
        return found

    def _write(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        def transact(connection: sqlite3.Connection) -> None:
            if self._writable:
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    connection.executemany(statement, rows)
                self._wrote = True

        if rows and self._writable:
            self._attempt(transact)

    def _attempt(self, operation: Callable[[sqlite3.Connection], T]) -> T | None:
        """Run `operation`. Each failure steps down: rebuild the file, then only read it, then do without."""
        with self._lock:
            while self._readable:
                try:
                    if self._connection is None:
                        connect = database.connect if self._writable else database.connect_read_only
                        self._connection = connect(self._path)
                    return operation(self._connection)
                except (sqlite3.Error, OSError, ValueError, OverflowError, MemoryError) as error:
                    self._step_down(error)
            return None

    def _step_down(self, error: Exception) -> None:
        self._disconnect()
        damaged = database.is_damage(error) or isinstance(error, UnicodeError | MemoryError)
        if damaged and self._writable and not self._rebuilt:
            self._rebuilt = True
            with suppress(OSError):
                database.discard(self._path)
                self._warn("was damaged, and is being rebuilt")
            return
        self._warn(f"can't be written ({getattr(error, 'strerror', None) or error}), so this run is not saved")
        self._readable, self._writable = self._writable, False

    def _warn(self, problem: str) -> None:
        if not self._warned:
            with suppress(OSError):
                print(f"warning: the cache in {self.folder} {problem}", file=sys.stderr)
        self._warned = True

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(sqlite3.Error):
                connection.close()


def clean(folder: str) -> None:
    """Remove our files from `folder`, and nothing else."""
    try:
        for path in database.files_in(folder):
            with suppress(FileNotFoundError):
                os.unlink(path)
    except OSError as error:
        raise CompatcheckError(f"can't empty the cache in {folder}: {error.strerror}") from error


def _name(kind: str, key: str) -> bytes:
    return f"{kind}\0{key}".encode(errors="surrogatepass")


def _checksum(name: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(name))


# SQLite's locks don't survive a fork, so no connection may be open during one. Each reopens when it is next needed.
_stores: "weakref.WeakSet[Store]" = weakref.WeakSet()
_paused: list[Store] = []


def _pause_all() -> None:
    for store in list(_stores):
        store._lock.acquire()
        _paused.append(store)
        store._disconnect()


def _resume_all() -> None:
    while _paused:
        _paused.pop()._lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause_all, after_in_parent=_resume_all, after_in_child=_resume_all)
