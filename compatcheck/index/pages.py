"""The links for one name, from each index and folder. A remote page is reused for a day."""

import json
import os
import time
import zlib
from typing import TYPE_CHECKING, NamedTuple

from compatcheck.index.addresses import file_url, local_path, shown, without_login
from compatcheck.index.failures import MalformedError, OfflineError, OutageError, RefusalError
from compatcheck.index.generation import PAGES, doubted_since, put_page
from compatcheck.index.links import FileLink, reduced
from compatcheck.index.page_formats import ACCEPT, link_to, parse_page
from compatcheck.index.search_order import PageSource
from compatcheck.index.session import FRESH_SECONDS, IndexSession, is_fresh
from compatcheck.model.target import Target
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.jobs import Memo

if TYPE_CHECKING:
    from compatcheck.index.client import Response

PAGE_LIMIT = 64 << 20


class Page(NamedTuple):
    links: list[FileLink]
    fetched: float
    current: bool  # read in this run
    failure: CompatcheckError | None = None  # why an older one had to do


class Pages:
    """Each page is read from the cache at most once a run, and fetched at most once."""

    def __init__(self, session: IndexSession, target: Target) -> None:
        self._session, self._target = session, target
        self._ignores_caps = session.config.ignores_python_caps
        self._stored: Memo[Page | None] = Memo()
        self._renewed: Memo[Page] = Memo()
        self._whole: Memo[list[FileLink]] = Memo()
        self._plain_folders: Memo[bool] = Memo()
        self._default: Memo[str] = Memo()
        self._open_to_us: Memo[bool] = Memo()

    def page(self, source: PageSource, name: str, *, renew: bool = False) -> Page:
        if (path := local_path(source.address)) is not None:
            return self._renewed.get((source, name), lambda: self._read_local(source, path, name))
        self._session.admit(source.address)
        key = codec.digest(without_login(source.page_of(name)), name, self._target, self._ignores_caps)
        page = self._stored.get(key, lambda: self._load(key, name))
        if page is None or renew or self._session.config.refresh or not is_fresh(page.fetched, time.time()):
            stored = page
            page = self._renewed.get(key, lambda: self._renew(source, name, key, stored))
        self._session.expires(0 if page.failure else page.fetched + FRESH_SECONDS)
        return page

    def public_index(self) -> str:
        def look_up() -> str:
            if known := self._session.store.get(PAGES, "default"):
                return known.decode()
            from unearth import PackageFinder

            url = PackageFinder().sources[0]["url"]
            self._session.store.put(PAGES, "default", url.encode())
            return url

        return self._default.get(None, look_up)

    def _load(self, key: str, name: str) -> Page | None:
        data = self._session.store.get(PAGES, key)
        if data is None:
            return None
        fetched, rows = json.loads(zlib.decompress(data))
        if fetched <= doubted_since(self._session.store, name):
            fetched = 0
        return Page(
            [link._replace(rank=tuple(link.rank)) for link in map(FileLink._make, rows)], fetched, current=False
        )

    def _renew(self, source: PageSource, name: str, key: str, stored: Page | None) -> Page:
        try:
            found = reduced(name, self._fetch(source, name), self._target, self._ignores_caps)
        except (OutageError, OfflineError) as failure:
            if stored is None:
                raise
            if isinstance(failure, OutageError):
                self._session.notices.add(f"{shown(source.address)} is out of reach, so its older pages were used")
            return stored._replace(failure=failure)
        links = [self._without_login(link) for link in found]
        page = Page(links, time.time(), current=True)
        data = zlib.compress(json.dumps([page.fetched, links]).encode(), 1)
        put_page(self._session.store, key, data, changed=stored is None or stored.links != links)
        return page

    def _without_login(self, link: FileLink) -> FileLink:
        if (bare := without_login(link.url)) == link.url:
            return link
        self._session.admit(link.url)
        return link._replace(url=bare)

    def _fetch(self, source: PageSource, name: str) -> list[FileLink]:
        url = source.page_of(name)
        if source.flat:
            is_file = shown(url).endswith(".whl")
            return [link_to(url)] if is_file else self._whole.get(url, lambda: self._download(url, name))
        try:
            return self._download(url, name)
        except RefusalError as refusal:
            if refusal.status in (404, 410, *source.ignored_statuses):
                return []
            if refusal.status == 403 and self._hides_unknown_names(source):
                return []
            raise

    def _download(self, url: str, name: str) -> list[FileLink]:
        def read(reply: "Response") -> tuple[bytes, str, str]:
            return reply.body(PAGE_LIMIT), reply.headers.get("Content-Type", ""), reply.url

        # Without the second header, a CDN may hand back the very page that we want renewed.
        headers = {"Accept": ACCEPT, "Cache-Control": "max-age=0"}
        return _parsed(*self._session.get(url, f"the releases of {name}", headers, read))

    def _hides_unknown_names(self, source: PageSource) -> bool:
        """An index in a storage bucket answers 403 for a name that it lacks, but shows us its front page."""

        def probe() -> bool:
            try:
                return self._session.get(source.front_page, "the index", {"Accept": ACCEPT}, lambda _: True)
            except RefusalError:
                return False

        return self._open_to_us.get(source, probe)

    def _read_local(self, source: PageSource, path: str, name: str) -> Page:
        if not (source.flat and self._plain_folders.get(path, lambda: _is_plain_folder(path))):
            self._session.expires(0)  # the configuration's key doesn't cover what is in it
        try:
            os.stat(path)
            place = path if source.flat else os.path.join(path, name)
            links = self._whole.get(place, lambda: _local_links(place))
            if not source.flat and not links:  # a lock may name a plain folder of wheels as an index
                links = self._whole.get(path, lambda: _local_links(path))
        except FileNotFoundError:
            self._session.notices.add(f"{shown(path)} does not exist, so no wheels were found there")
            links = []
        except OSError as error:
            raise CompatcheckError(f"can't read {shown(error.filename or path)}: {error.strerror}") from None
        return Page(reduced(name, links, self._target, self._ignores_caps), time.time(), current=True)


def _is_plain_folder(path: str) -> bool:
    """Whether it has no page, which may link to wheels elsewhere."""
    try:
        return not any(name.endswith((".html", ".htm")) for name in os.listdir(path))
    except OSError:
        return False


def _local_links(path: str) -> list[FileLink]:
    if os.path.isdir(path):
        paths = [os.path.join(path, name) for name in sorted(os.listdir(path))]
        return [link for inner in paths if os.path.isfile(inner) for link in _local_links(inner)]
    if not path.endswith((".html", ".htm")):
        return [link_to(file_url(path))] if os.path.exists(path) else []
    with open(path, "rb") as stream:
        return _parsed(stream.read(PAGE_LIMIT), "text/html", file_url(path))


def _parsed(content: bytes, content_type: str, url: str) -> list[FileLink]:
    try:
        return parse_page(content, content_type, url)
    except MalformedError as error:
        raise CompatcheckError(f"{shown(url)} is not an index page: {error}") from None
