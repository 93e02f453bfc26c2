"""Byte ranges of a wheel or an sdist, on disk or on a server that may or may not serve ranges."""

import hashlib
import io
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Protocol, TypeVar

from compatcheck.index.addresses import local_path, shown
from compatcheck.index.failures import BadFileError, OversizeError, RefusalError
from compatcheck.index.session import IndexSession
from compatcheck.support.errors import CompatcheckError

if TYPE_CHECKING:
    from compatcheck.index.client import Response

T = TypeVar("T")

SMALL_WHEEL = 96 << 10  # fetched whole, in one request
DOWNLOAD_LIMIT = 8 << 30
_PROBE = 32 << 10
_IN_MEMORY = 1 << 20
_MOST_PARTS = 16
_RANGE_REFUSALS = (400, 405, 406, 416, 501)
_MOVED = (400, 401, 403, 404, 410)


class File(Protocol):
    def tail(self, length: int) -> tuple[int, bytes]:
        """The file's size, and at least its last `length` bytes."""

    def read(self, start: int, end: int) -> bytes: ...

    def sha256(self) -> str:
        """Reads all of it."""

    def whole(self, limit: int) -> bytes:
        """Raises `OversizeError` as soon as the file turns out to have more than `limit` bytes."""


class LocalFile:
    def __init__(self, location: str) -> None:
        self._path = local_path(location) or location

    def tail(self, length: int) -> tuple[int, bytes]:
        with self._opened() as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(0, size - length))
            return size, stream.read()

    def read(self, start: int, end: int) -> bytes:
        with self._opened() as stream:
            stream.seek(start)
            return stream.read(end - start)

    def sha256(self) -> str:
        with self._opened() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def whole(self, limit: int) -> bytes:
        with self._opened() as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise OversizeError(f"{self._path} is over the limit of {limit:,} bytes")
            return stream.read()

    @contextmanager
    def _opened(self) -> Iterator[io.BufferedReader]:
        try:
            with open(self._path, "rb") as stream:
                yield stream
        except OSError as error:
            raise CompatcheckError(f"can't read {self._path}: {error.strerror}") from None


class RemoteFile:
    """Only absolute ranges and GET are used, since servers get suffix ranges and HEAD wrong in many ways."""

    def __init__(
        self,
        session: IndexSession,
        url: str,
        what: str,
        *,
        size: int | None = None,
        sha256: str | None = None,
        relocate: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._session, self._url, self._what, self._relocate = session, url, what, relocate
        self._size, self._expected = size, sha256
        self._lock = threading.RLock()
        self._serves_ranges = False
        self._tail = b""
        self._whole: IO[bytes] | None = None
        self._digest = ""
        self._limit = DOWNLOAD_LIMIT

    def held_from(self) -> int | None:
        """From which byte on the file can be read without a request."""
        return 0 if self._whole else self._size - len(self._tail) if self._size and self._tail else None

    def tail(self, length: int) -> tuple[int, bytes]:
        with self._lock:
            if self._size is None:
                self._read_range(0, _PROBE)
            elif self._size <= SMALL_WHEEL:
                self.download()
            while len(self._tail) < min(length, size := self._size or 0):
                tail = self._tail
                tail = self.read(max(0, size - length), size - len(tail)) + tail
                if size == self._size:  # else the page's size was wrong
                    self._tail = tail
                    break
            return self._size or 0, self._tail

    def read(self, start: int, end: int) -> bytes:
        held = self.held_from()
        if self._whole is None and held is not None and start >= held:
            return self._tail[start - held : end - held]
        if self._serves_ranges and self._whole is None:
            return self._read_range(start, end)
        # Until ranges are known to work, one request at a time: each might bring the whole file.
        with self._lock:
            if self._whole is not None:
                self._whole.seek(start)
                return self._whole.read(end - start)
            if not self._serves_ranges:
                return self._read_range(start, end)
        return self._read_range(start, end)

    def sha256(self) -> str:
        self.download()
        return self._digest

    def whole(self, limit: int) -> bytes:
        self._limit = limit
        self.download()
        return self.read(0, limit)

    def download(self) -> None:
        """Fetch all of it, and check it against its hash."""
        with self._lock:
            if self._whole is None:
                self._keep(*self._get({}, self._spool))

    def _read_range(self, start: int, end: int) -> bytes:
        data = b""
        for _ in range(_MOST_PARTS):
            part = self._request_range(start + len(data), end)
            if not part:
                break
            data += part
            if start + len(data) >= min(end, self._size or end):
                return data
        self.download()
        return self.read(start, end)

    def _request_range(self, start: int, end: int) -> bytes | None:
        """The first bytes of the range, or None if the whole file must be downloaded instead."""

        def read(reply: "Response") -> tuple[IO[bytes], str] | bytes | None:
            return self._part(reply, start, end) if reply.status == 206 else self._spool(reply)

        try:
            answer = self._get({"Range": f"bytes={start}-{end - 1}"}, read)
        except RefusalError as refusal:
            if refusal.status in _RANGE_REFUSALS:
                return None
            raise
        if isinstance(answer, tuple):
            self._keep(*answer)
            return None
        return answer

    def _part(self, reply: "Response", start: int, end: int) -> bytes | None:
        found = re.fullmatch(r"bytes (\d{1,15})-(\d{1,15})/(\d{1,15})", reply.headers.get("Content-Range", ""))
        if not found or reply.headers.get("Content-Encoding", "identity") != "identity":
            return None
        first, last, size = map(int, found.groups())
        if self._size not in (None, size) or not first <= start <= last or last - first > end - start + _IN_MEMORY:
            return None
        body = reply.body(last - first + _IN_MEMORY)
        if len(body) != last - first + 1:
            return None
        if len(body) == size:
            self._verify(hashlib.sha256(body).hexdigest())
            self._tail = body
        self._size, self._serves_ranges = size, True
        return body[start - first : end - first]

    def _spool(self, reply: "Response") -> tuple[IO[bytes], str]:
        spool, digest = tempfile.SpooledTemporaryFile(_IN_MEMORY), hashlib.sha256()  # noqa: SIM115
        weakref.finalize(self, spool.close)
        length = reply.headers.get("Content-Length", "")
        for piece in reply.pieces(DOWNLOAD_LIMIT):
            if max(spool.tell() + len(piece), int(length[:18]) if length.isdecimal() else 0) > self._limit:
                raise OversizeError(f"{shown(self._url)} is over the limit of {self._limit:,} bytes")
            digest.update(piece)
            try:
                spool.write(piece)
                spool.flush()
            except OSError as error:
                raise CompatcheckError(f"can't download {self._what} to a temporary file: {error.strerror}") from None
        return spool, digest.hexdigest()

    def _keep(self, whole: IO[bytes], digest: str) -> None:
        self._verify(digest)
        with self._lock:
            self._size, self._tail, self._digest, self._whole = whole.tell(), b"", digest, whole

    def _verify(self, digest: str) -> None:
        if self._expected not in (None, digest):
            raise BadFileError(f"{shown(self._url)} has sha256 {digest}, where {self._expected} was promised")

    def _get(self, headers: Mapping[str, str], read: "Callable[[Response], T]") -> T:
        headers = {"Accept-Encoding": "identity", **headers}
        try:
            return self._session.get(self._url, self._what, headers, read)
        except RefusalError as refusal:
            may_have_expired = refusal.status == 401 or (refusal.status in _MOVED and "?" in self._url)
            if not (may_have_expired and (url := self._relocate())):
                raise
        self._url = url
        return self._session.get(url, self._what, headers, read)
