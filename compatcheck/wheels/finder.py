"""A name to its listing, over all the places that may have it."""

import time

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.index.addresses import is_remote, shown, without_login
from compatcheck.index.failures import OfflineError, offline_error
from compatcheck.index.links import FileLink, Fit, reduced
from compatcheck.index.listing import Listing, moment_of, offers_of
from compatcheck.index.pages import Page, Pages, PageSource
from compatcheck.index.session import IndexSession, is_fresh
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.support import codec
from compatcheck.support.jobs import Memo
from compatcheck.wheels.identity import Identities

_LACKING = "lacking/1"


class Finder:
    """As in pip, the files of all indexes and folders are pooled."""

    def __init__(self, session: IndexSession, target: Target, identities: Identities) -> None:
        self._session, self._target, self._identities = session, target, identities
        self._pages = Pages(session, target)
        self._listings: Memo[tuple[Listing, list[Page]]] = Memo()
        self._renewed: set[tuple[str, str | None]] = set()

    def listing(self, name: str, index: str | None, wanted: str, indirect: bool) -> Listing:
        listing, pages = self._listing(name, index)
        specifier = SpecifierSet(wanted)
        if not wanted or listing.has(specifier):
            return listing
        # We note when an index was last seen to lack this, since an older page alone doesn't prove it.
        store, key = self._session.store, codec.digest(name, listing.places, str(specifier))
        confirmed = store.get(_LACKING, key)
        if not all(page.current for page in pages):
            if indirect and confirmed and is_fresh(float(confirmed), time.time()):
                return listing
            self._renewed.add((name, index))
            listing, pages = self._listing(name, index)
            if listing.has(specifier):
                return listing
        failure = next((page.failure for page in pages if page.failure), None)
        if failure is None:
            store.put(_LACKING, key, str(time.time()).encode())
        elif not confirmed and not indirect:
            raise offline_error(f"a release of {name}{wanted}") if isinstance(failure, OfflineError) else failure
        if not indirect and any(map(is_remote, listing.places)):
            self._session.expires(0)  # it may be published at any moment
        return listing

    def linked(self, name: str, link: FileLink) -> Listing:
        """The listing of a single file that a declaration points at."""
        links = reduced(name, [link], self._target)
        return Listing(name, offers_of(links, lambda link: self.release_of(name, link)), (), (shown(link.url),))

    def relocated(self, release: Release) -> str | None:
        """The address that the file has now. A signed one expires sooner than its page does."""
        pages = [self._pages.page(source, release.name, renew=True) for source in self._pages.sources(None)]
        same = (link for page in pages for link in page.links if link.url and link.sha256 == release.sha256)
        return next((link.url for link in same if shown(link.url) == shown(release.location)), None)

    def release_of(self, name: str, link: FileLink) -> Release:
        lacks = f"{name} {link.version} has no wheel for"
        notices: dict[int, str] = {
            Fit.STAND_IN: f"{lacks} {self._target.platform}, so a Linux one was read",
            Fit.SDIST: f"{lacks} Python {self._target.python_version}, so its sdist was read without a build",
        }
        return Release(
            name=name,
            version=link.version,
            filename=link.filename,
            location=without_login(link.url),
            identity=self._identities.of(link),
            sha256=link.sha256,
            size=link.size,
            has_metadata_file=link.has_metadata_file,
            yanked=link.yanked,
            notice=notices.get(link.fit),
        )

    def _listing(self, name: str, index: str | None) -> tuple[Listing, list[Page]]:
        renew = (name, index) in self._renewed
        return self._listings.get((name, index, renew), lambda: self._gather(name, self._pages.sources(index), renew))

    def _gather(self, name: str, sources: list[PageSource], renew: bool) -> tuple[Listing, list[Page]]:
        pages = self._session.background.map(lambda source: self._pages.page(source, name, renew=renew), sources)
        links: list[FileLink] = []
        too_new: set[Version] = set()
        for source, page in zip(sources, pages, strict=True):
            for link in page.links:
                if self._is_too_new(link, source):
                    too_new.add(Version(link.version))
                else:
                    links.append(link)
        offers = offers_of(links, lambda link: self.release_of(name, link))
        return Listing(name, offers, tuple(sorted(too_new)), tuple(shown(source.address) for source in sources)), pages

    def _is_too_new(self, link: FileLink, source: PageSource) -> bool:
        cutoff = self._session.config.exclude_newer and moment_of(self._session.config.exclude_newer)
        if not cutoff:
            return False
        uploaded = moment_of(link.uploaded)
        if uploaded is None and is_remote(source.address):
            place = shown(source.address)
            self._session.notices.add(f"{place} gives no upload times, so --exclude-newer left its releases in")
        return uploaded is not None and uploaded > cutoff
