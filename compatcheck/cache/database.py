"""The SQLite file behind the cache: opening it, bounding it and removing it."""

import os
import re
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

# The layout's number is in the name, so that two versions of ours can share a folder.
FILE_NAME = "compatcheck-1.sqlite3"
_ANY_VERSION = re.compile(r"compatcheck-\d+\.sqlite3(-wal|-shm|-journal)?")
_LOCK_SECONDS = 10
_DAY = 86_400
_ABANDONED_DAYS = 30

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (name BLOB PRIMARY KEY, used INTEGER NOT NULL, checksum INTEGER NOT NULL, value BLOB)
"""
_FILE_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_PRUNE = """
DELETE FROM entries WHERE rowid IN (
    SELECT id FROM (
        SELECT rowid AS id, sum(length(value) + 2 * length(name) + 40) OVER (ORDER BY used DESC, rowid DESC) AS total
        FROM entries
    ) WHERE total > ?
)
"""


def today() -> int:
    return int(time.time() // _DAY)


def connect(path: str) -> sqlite3.Connection:
    """Open the file for reading and writing, and create it if need be."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.exists(path) and not os.access(path, os.W_OK):
        # SQLite would leave side files with the same mode, and they would keep out every later writer.
        raise PermissionError("its file is read-only")
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return _prepared(
                sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False)
            )
        except sqlite3.OperationalError as error:
            # SQLite does not wait for the lock that a change of journal mode needs.
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _prepared(connection: sqlite3.Connection) -> sqlite3.Connection:
    try:
        # A power cut may then damage the file, which costs no more than a cold run.
        connection.execute("PRAGMA synchronous = OFF")
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            connection.execute(_SCHEMA)
    except BaseException:
        connection.close()
        raise
    return connection


def connect_read_only(path: str) -> sqlite3.Connection:
    """Open the file without locks or side files, which a read-only folder or a full disk would refuse."""
    return sqlite3.connect(f"{Path(path).as_uri()}?immutable=1", uri=True, check_same_thread=False)


def is_damage(error: Exception) -> bool:
    """Whether the file's content is at fault, and not the disk or another process."""
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def prune(connection: sqlite3.Connection, path: str, limit: int) -> None:
    """Past `limit` bytes, drop the entries that went unused for longest, a quarter of it at a time."""
    kept = limit
    # The file is larger than its entries, by a share that depends on them.
    while kept and connection.execute(_FILE_SIZE).fetchall()[0][0] > limit:
        kept = kept * 3 // 4
        connection.execute(_PRUNE, (kept,))
        connection.executescript("PRAGMA incremental_vacuum")
    for other in files_in(os.path.dirname(path)):
        with suppress(OSError):
            if not other.startswith(path) and time.time() - os.path.getmtime(other) > _ABANDONED_DAYS * _DAY:
                os.unlink(other)


def discard(path: str) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


def files_in(folder: str) -> list[str]:
    """The files in `folder` that any version of ours wrote."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if _ANY_VERSION.fullmatch(name)]
    except (FileNotFoundError, NotADirectoryError):
        return []
