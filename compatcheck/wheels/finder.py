"""A name to its listing, over all the places that may have it."""

import functools
import time
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.index.addresses import is_remote, shown, without_login
from compatcheck.index.config import IndexConfig
from compatcheck.index.failures import OfflineError, OutageError, RefusalError, offline_error
from compatcheck.index.links import FileLink, Fit, reduced
from compatcheck.index.listing import Listing, cutoff_moment, moment_of, offers_of
from compatcheck.index.pages import Page, Pages
from compatcheck.index.search_order import PageSource, PinnedPlace, is_configured, search_order
from compatcheck.index.session import IndexSession, is_fresh
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.pins.index_options import IndexOptions, covers
from compatcheck.pins.versions import exact_version
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.jobs import Memo
from compatcheck.wheels.identity import Identities

_LACKING = "lacking/1"
_RETRY_SECONDS = 3600  # so that a dead index is not waited for on every commit


class _Found(NamedTuple):
    listing: Listing
    pages: list[Page]
    unavailable: dict[PageSource, CompatcheckError]  # out of reach, with no stored page


class Finder:
    """Asks the indexes in the order that the project's installer would."""

    def __init__(self, session: IndexSession, target: Target, identities: Identities) -> None:
        self._session, self._target, self._identities = session, target, identities
        self._pages = Pages(session, target)
        self._pools: Memo[_Found] = Memo()
        self._renewed: set[str] = set()
        self._asked: dict[str, dict[PageSource, None]] = {}

    def listing(self, name: str, index: PinnedPlace, wanted: str, indirect: bool) -> Listing:
        listing, pages, _ = self._search(name, index, wanted, indirect)
        specifier = SpecifierSet(wanted)
        if not wanted or listing.has(specifier):
            return listing
        # We note when an index was last seen to lack this, since an older page alone doesn't prove it.
        store, key = self._session.store, codec.digest(name, listing.places, str(specifier))
        confirmed = store.get(_LACKING, key)
        if not all(page.current for page in pages):
            if indirect and confirmed and is_fresh(float(confirmed), time.time()):
                return listing
            self._renewed.add(name)
            listing, pages, _ = self._search(name, index, wanted, indirect)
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
        links = reduced(name, [link], self._target, self._session.config.ignores_python_caps)
        return Listing(name, offers_of(links, lambda link: self.release_of(name, link)), (), (shown(link.url),))

    def relocated(self, release: Release) -> str | None:
        """The address that the file has now. A signed one expires sooner than its page does."""
        steps = search_order(self._session.config, release.name, None, self._pages.public_index)
        pages = []
        for source in list(self._asked.get(release.name) or (source for step in steps for source in step.sources)):
            pages.append(page := self._pages.page(source, release.name, renew=True))
            if any(link.filename == release.filename for link in page.links):
                break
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

    def _search(self, name: str, place: PinnedPlace, wanted: str, indirect: bool) -> _Found:
        """An index that is out of reach ends the run only if it could have changed a declared library's version."""
        config = self._session.config
        pinned = place if isinstance(place, str) else None
        found = self._follow(config.beside(place) if isinstance(place, IndexOptions) else config, name, pinned, wanted)
        if not found.unavailable:
            return found
        unavailable, own_index = found.unavailable, place.index_url if isinstance(place, IndexOptions) else pinned
        if own_index and not is_configured(config, own_index) and (config.mirror or config.find_links):
            # A lock or a side file may name a mirror that only its author can reach.
            found = self._search(name, None, wanted, indirect)
        if not (found.listing.has(SpecifierSet(wanted)) and (indirect or not wanted or exact_version(wanted))):
            raise next(iter(unavailable.values()))
        for source in unavailable:
            self._session.notices.add(f"{shown(source.address)} is unavailable, so only the other indexes were used")
        self._session.expires(time.time() + _RETRY_SECONDS)
        return found

    def _follow(self, config: IndexConfig, name: str, pinned: str | None, wanted: str) -> _Found:
        """The first step that has what is wanted. Failing that, the first that has the name."""
        # An installer's cut-off is about choosing, and a relative one would else age a lock out of reach.
        cutoff = config.exclude_newer or (None if exact_version(wanted) else config.cutoff_of(name))
        only_wheels, steps = covers(config.only_binary, name), []
        for step in search_order(config, name, pinned, self._pages.public_index):
            key = (name, step.sources, cutoff, only_wheels, name in self._renewed)
            steps.append(found := self._pools.get(key, functools.partial(self._pool, *key)))
            has_it = found.pages[-1].links if step.is_decisive else found.listing.has(SpecifierSet(wanted))
            if has_it or found.unavailable:
                break
        else:
            found = next((each for each in steps if each.listing.offers or each.listing.too_new), steps[0])
        places = tuple(dict.fromkeys(place for each in steps for place in each.listing.places))
        pages = [page for each in steps for page in each.pages]
        return _Found(replace(found.listing, places=places), pages, found.unavailable)

    def _pool(
        self, name: str, sources: tuple[PageSource, ...], cutoff: str | None, only_wheels: bool, renew: bool
    ) -> _Found:
        unavailable: dict[PageSource, CompatcheckError] = {}

        def page_of(source: PageSource) -> Page:
            try:
                return self._pages.page(source, name, renew=renew)
            except (OutageError, OfflineError, RefusalError) as error:
                if isinstance(error, RefusalError) and error.status not in (404, 410):
                    raise
                unavailable[source] = error
                return Page([], time.time(), current=True)

        pages = self._session.background.map(page_of, sources)
        self._asked.setdefault(name, {}).update((source, None) for source in sources if source not in unavailable)
        links: list[FileLink] = []
        too_new: set[Version] = set()
        moment = cutoff_moment(cutoff) if cutoff else None
        for source, page in zip(sources, pages, strict=True):
            for link in page.links:
                if moment and self._is_too_new(link, source, moment):
                    too_new.add(Version(link.version))
                elif not (only_wheels and link.fit == Fit.SDIST):
                    links.append(link)
        offers = offers_of(links, lambda link: self.release_of(name, link))
        places = tuple(shown(source.address) for source in sources)
        listing = Listing(name, offers, tuple(sorted(too_new)), places, moment.isoformat() if moment else None)
        return _Found(listing, pages, {source: unavailable[source] for source in sources if source in unavailable})

    def _is_too_new(self, link: FileLink, source: PageSource, cutoff: datetime) -> bool:
        uploaded = moment_of(link.uploaded)
        if uploaded is None and is_remote(source.address):
            place = shown(source.address)
            self._session.notices.add(f"{place} gives no upload times, so --exclude-newer left its releases in")
        return uploaded is not None and uploaded > cutoff
