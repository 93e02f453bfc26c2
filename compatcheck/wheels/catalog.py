"""The entry point to wheels: a name to its releases, and a release to its files."""

import functools
import json
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Self, TypeVar

from compatcheck.cache.store import Store
from compatcheck.index.addresses import is_remote, local_path, shown
from compatcheck.index.config import IndexConfig
from compatcheck.index.failures import RefusalError
from compatcheck.index.listing import Listing, Offer
from compatcheck.index.page_formats import link_to
from compatcheck.index.search_order import PinnedPlace
from compatcheck.index.session import IndexSession
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release, UnreadableMemberError, Wheel
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.jobs import Job, Memo
from compatcheck.support.progress import Progress
from compatcheck.wheels.archive import Archive, metadata_path
from compatcheck.wheels.contents import Metadata, parse_metadata, top_level_names
from compatcheck.wheels.directory import MEMBER_LIMIT
from compatcheck.wheels.files import SMALL_WHEEL, File, LocalFile, RemoteFile
from compatcheck.wheels.finder import Finder
from compatcheck.wheels.identity import Identities

if TYPE_CHECKING:
    from compatcheck.wheels.environment import InstalledWheel
    from compatcheck.wheels.sdist import Sdist

T = TypeVar("T")
Item = TypeVar("Item")

_METADATA = "metadata/1"
_TOP_LEVELS = "top-levels/1"
_HASHES = "hashes/1"
# Where the index publishes no hash, a larger wheel is not downloaded just to compare it with the declared ones.
HASHING_LIMIT = 32 << 20


class Catalog:
    """Safe to share between threads. `progress` may be called from any of them, one call at a time."""

    def __init__(self, config: IndexConfig, target: Target, store: Store, progress: Progress) -> None:
        self.config, self.target = config, target
        self._store = store
        self._session = IndexSession(config, store, progress)
        self._identities = Identities(self._session)
        self._finder = Finder(self._session, target, self._identities)
        self._installed = Job(self._find_installed)
        self._wheels: Memo[Archive | InstalledWheel] = Memo()
        self._sdists: Memo[Sdist] = Memo()
        self._metadata: Memo[Metadata] = Memo()
        self._top_levels: dict[str, tuple[str, ...]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def notices(self) -> tuple[str, ...]:
        """What the user should know about the pages that were used."""
        return tuple(sorted(self._session.notices.copy()))

    @property
    def valid_until(self) -> float:
        """When this run's listings go stale: infinite if it used none, 0 if they can't be reused at all."""
        return self._session.valid_until

    def retry_after(self, seconds: float) -> None:
        """Results of this run rest on a failure, so they are kept no longer than this."""
        self._session.expires(time.time() + seconds if seconds else 0)

    def close(self) -> None:
        """Returns at once. Work in the background is dropped."""
        self._session.close()

    def admit(self, urls: Iterable[str | None]) -> None:
        """Take the credentials in declared URLs, which a stored release lacks, for the length of this run."""
        for url in filter(None, urls):
            self._session.admit(url)

    def retry_next_time(self) -> None:
        """Something was refused, so this run's result must not be reused."""
        self._session.expires(0)

    def side_by_side(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """`work` on each item, with the waits for the network overlapped."""
        return self._session.background.map(work, items)

    def in_background(self, work: Callable[[], object]) -> None:
        """Start `work` for the sake of what it caches."""
        self._session.background.start(work)

    def releases(self, name: str, *, index: PinnedPlace = None, wanted: str = "", indirect: bool = False) -> Listing:
        """A stored page that lacks the specifier `wanted` is fetched again: for an `indirect` need, once a day."""
        return self._finder.listing(name, index, wanted, indirect)

    def linked(self, name: str, url: str) -> Listing:
        """The listing of the one file that a direct reference names."""
        link = link_to(url)
        if is_remote(url):
            self.admit([url])
            link = link._replace(url=shown(url))
        else:
            link = link._replace(sha256=None)  # the file itself can say
            self._session.expires(0)  # neither the configuration's key nor the pages cover it
        return self._finder.linked(name, link)

    def installed(self) -> dict[str, Release]:
        """The distributions of the `--python` environment, by name."""
        return self._installed.result()

    def vouched(self, name: str, offer: Offer, hashes: Collection[str]) -> Release | None:
        """The offer's wheel, and among several that fit, one that the declared hashes allow."""
        is_sdist = offer.release is not None and offer.release.is_sdist
        if is_sdist and (name in self.installed() or self.problem(offer.release)):
            return None  # an installed copy has what the build added
        if offer.release is None or not hashes:
            return offer.release
        same_kind = (link for link in offer.links if link.filename.endswith(".whl") != is_sdist)
        if allowed := next((link for link in same_kind if link.sha256 in hashes), None):
            return self._finder.release_of(name, allowed)
        # The hashes may be those of this release's sdist, or of its wheels for another platform.
        if offer.has_any(hashes):
            return offer.release
        digest = offer.release.sha256 or self._sha256(offer.release)
        if digest and digest not in hashes:
            place = shown(offer.release.location)
            raise CompatcheckError(f"{place} has sha256 {digest}, which is not among the hashes declared for {name}")
        return offer.release

    def open(self, release: Release) -> Wheel:
        """Reads nothing until the wheel is asked something."""
        return self.sdist(release) if release.is_sdist else self._open(release)

    def sdist(self, release: Release) -> "Sdist":
        from compatcheck.wheels.sdist import Sdist

        opened = functools.partial(self._identities.opened, release)
        return self._sdists.get(release, lambda: Sdist(release, self._session, self._file(release, None), opened))

    def problem(self, release: Release | None) -> str:
        """Why an sdist can't be read, if so. That leaves its library unverified, and never ends the run."""
        try:
            return self.sdist(release).problem if release and release.is_sdist else ""
        except CompatcheckError as error:
            self._session.expires(0)
            return f"could not be fetched ({error})"

    def metadata(self, release: Release) -> Metadata:
        return self._metadata.get(release.identity, lambda: self._load_metadata(release))

    def requires(self, release: Release) -> tuple[str, ...]:
        """Its Requires-Dist lines, whatever their markers."""
        return self.metadata(release).requires

    def top_levels(self, release: Release) -> tuple[str, ...]:
        """The top-level modules that it makes importable."""
        return self.top_levels_of([release])[0]

    def top_levels_of(self, releases: Iterable[Release]) -> list[tuple[str, ...]]:
        """`top_levels` of each, in order, fetched side by side."""
        releases, known = list(releases), self._top_levels
        stored = self._store.get_many(_TOP_LEVELS, [each.identity for each in releases if each.identity not in known])
        known.update({identity: tuple(names.decode().split()) for identity, names in stored.items()})
        self.side_by_side(self._find_top_levels, [release for release in releases if release.identity not in known])
        return [known[release.identity] for release in releases]

    def _find_top_levels(self, release: Release) -> None:
        names = self._top_levels[release.identity] = top_level_names(release.name, self.open(release).sizes)
        if not self.problem(release):
            self._store.put(_TOP_LEVELS, release.identity, " ".join(names).encode())

    def _open(self, release: Release) -> "Archive | InstalledWheel":
        return self._wheels.get(release, lambda: self._new_wheel(release))

    def _new_wheel(self, release: Release) -> "Archive | InstalledWheel":
        if release.is_installed:
            from compatcheck.wheels.environment import InstalledWheel

            return InstalledWheel(release)
        return Archive(
            release,
            self._session,
            lambda size: self._file(release, size),
            lambda file: self._identities.opened(release, file),
        )

    def _file(self, release: Release, size: int | None) -> File:
        if local_path(release.location) is not None:
            return LocalFile(release.location)
        return RemoteFile(
            self._session,
            release.location,
            f"{release.name} {release.version}",
            size=size,
            sha256=release.sha256,
            relocate=lambda: self._finder.relocated(release),
        )

    def _load_metadata(self, release: Release) -> Metadata:
        if stored := self._store.get(_METADATA, release.identity):
            requires, requires_python = json.loads(stored)
            return Metadata(tuple(requires), requires_python)
        if self.problem(release):
            return Metadata((), None)
        metadata = self._metadata_file(release) or self._metadata_inside(release)
        self._store.put(_METADATA, release.identity, json.dumps(metadata).encode())
        return metadata

    def _metadata_file(self, release: Release) -> Metadata | None:
        """The copy beside the wheel (PEP 658). A small wheel costs no more to fetch, and is needed next."""
        is_small = release.is_sdist or (release.size is not None and release.size <= SMALL_WHEEL)
        if release.has_metadata_file and is_remote(release.location) and not is_small and not self.config.offline:
            base, mark, query = release.location.partition("?")
            url, what = f"{base}.metadata{mark}{query}", f"the metadata of {release.name} {release.version}"
            with suppress(RefusalError):  # mirrors copy the page's claim, and not always the file
                return parse_metadata(self._session.get(url, what, {}, lambda reply: reply.body(MEMBER_LIMIT)))
        return None

    def _metadata_inside(self, release: Release) -> Metadata:
        wheel = self.sdist(release) if release.is_sdist else self._open(release)
        if not isinstance(wheel, Archive):
            return wheel.metadata()
        with suppress(UnreadableMemberError):
            if metadata := parse_metadata(wheel.read(metadata_path(wheel.sizes) or "")):
                return metadata
        raise wheel.malformed("its METADATA can't be read")

    def _sha256(self, release: Release) -> str | None:
        if stored := self._store.get(_HASHES, release.identity):
            return stored.decode()
        wheel = self.open(release)
        if not isinstance(wheel, Archive) or (is_remote(release.location) and wheel.file_size > HASHING_LIMIT):
            return None
        digest = wheel.file.sha256()
        self._store.put(_HASHES, release.identity, digest.encode())
        return digest

    def _find_installed(self) -> dict[str, Release]:
        if not self.config.site_folders:
            return {}
        from compatcheck.wheels.environment import installed_releases

        return installed_releases(self.config.site_folders)
