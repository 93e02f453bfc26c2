"""A cache key for a wheel's content. What is stored under it never expires."""

import hashlib
import json
import time
from contextlib import suppress
from typing import NamedTuple

from compatcheck.index.addresses import is_remote, local_path, shown
from compatcheck.index.generation import PAGES, doubted_since, put_page
from compatcheck.index.links import FileLink, wheel_name
from compatcheck.index.local import wheel_digest
from compatcheck.index.session import FRESH_SECONDS, IndexSession, is_fresh
from compatcheck.model.wheel import Release
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.jobs import Memo
from compatcheck.wheels.files import File, RemoteFile

_END_BYTES = 16 << 10


class _LastSeen(NamedTuple):
    """What a remote wheel with no published hash looked like. Such a file can be replaced without a trace."""

    fingerprint: str
    checked: float
    replaced: bool


class Identities:
    def __init__(self, session: IndexSession) -> None:
        self._session = session
        self._known: Memo[str] = Memo()

    def of(self, link: FileLink) -> str:
        if link.sha256 and is_remote(link.url):
            return link.sha256
        identify = self._of_remote if is_remote(link.url) else _of_local
        return self._known.get(link, lambda: identify(link))

    def opened(self, release: Release, file: File) -> None:
        """Note what a wheel looked like when its directory was read, unless its identity says so already."""
        if is_remote(release.location) and not release.sha256:
            self._session.expires(time.time() + FRESH_SECONDS)
            self._record(release.location, _fingerprint(file))

    def _of_remote(self, link: FileLink) -> str:
        seen = self._last_seen(link.url)
        if seen and (
            self._session.config.refresh or not is_fresh(seen.checked, time.time()) or self._is_doubted(link, seen)
        ):
            with suppress(CompatcheckError):  # as with a page, the older one will do
                file = RemoteFile(self._session, link.url, link.filename, size=link.size)
                seen = self._record(link.url, _fingerprint(file))
        if seen:
            self._session.expires(seen.checked + FRESH_SECONDS)
        return codec.digest(
            shown(link.url), link.size, link.uploaded, seen.fingerprint if seen and seen.replaced else ""
        )

    def _is_doubted(self, link: FileLink, seen: _LastSeen) -> bool:
        return seen.checked <= doubted_since(self._session.store, wheel_name(link.filename) or "")

    def _last_seen(self, url: str) -> _LastSeen | None:
        data = self._session.store.get(PAGES, codec.digest(shown(url)))
        return _LastSeen(*json.loads(data)) if data else None

    def _record(self, url: str, fingerprint: str) -> _LastSeen:
        before = self._last_seen(url) or _LastSeen(fingerprint, 0, replaced=False)
        changed = before.fingerprint != fingerprint
        seen = _LastSeen(fingerprint, time.time(), before.replaced or changed)
        put_page(self._session.store, codec.digest(shown(url)), json.dumps(seen).encode(), changed=changed)
        return seen


def _of_local(link: FileLink) -> str:
    """By content, so that two checkouts agree. A file that can't be read is reported only if it is needed."""
    return wheel_digest(local_path(link.url) or link.url) or codec.digest(link.url)


def _fingerprint(file: File) -> str:
    """The end of a wheel holds the checksum of its RECORD, which holds the hash of every other file."""
    size, end = file.tail(_END_BYTES)
    return hashlib.sha256(b"%d:%b" % (size, end[-_END_BYTES:])).hexdigest()[:40]
