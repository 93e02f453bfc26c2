"""The versions of one distribution, and which of them an installer would consider."""

import functools
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.index.links import HASH_PREFIX, FileLink, Fit
from compatcheck.model.wheel import Release
from compatcheck.pins.versions import exact_version
from compatcheck.support.records import Record


class Offer(Record, frozen=True):
    """One version, with what there is of it for the target."""

    version: Version
    links: tuple[FileLink, ...]  # the best first
    release: Release | None  # from the best link, if that is a wheel that fits or an sdist

    @property
    def best(self) -> FileLink:
        return self.links[0]

    @property
    def installable(self) -> bool:
        """Whether an installer on the target would take it, if only by building it."""
        return any(link.fit in (Fit.NATIVE, Fit.SDIST) for link in self.links)

    @property
    def yanked(self) -> bool:
        return self.best.yanked

    def has_any(self, hashes: Iterable[str]) -> bool:
        """Whether one of these sha256 hashes is that of a file of this version, for whatever target."""
        known = {digest for link in self.links for digest in (link.sha256, *link.siblings.split())}
        return any(digest in known or digest[:HASH_PREFIX] in known for digest in hashes)


class Listing(Record, frozen=True, dict=True):
    """With no offers, and nothing too new, the name is unknown."""

    name: str
    offers: tuple[Offer, ...]  # oldest first
    too_new: tuple[Version, ...]  # left out by `--exclude-newer` or the installer's cut-off
    places: tuple[str, ...]  # where we looked, without credentials
    cutoff: str | None = None  # what `too_new` came after

    @functools.cached_property
    def releases(self) -> tuple[Release, ...]:
        """The fitting wheel of each version that has one, oldest first, yanked ones too."""
        return tuple(offer.release for offer in self.offers if offer.release)

    def has(self, specifier: SpecifierSet) -> bool:
        """Whether any file is listed for a version that `specifier` allows."""
        versions = (*(offer.version for offer in reversed(self.offers)), *self.too_new)
        return any(specifier.contains(version, prereleases=True) for version in versions)

    def matching(self, specifier: SpecifierSet) -> list[Offer]:
        """Oldest first, whatever they have for the target."""
        return [offer for offer in self.offers if specifier.contains(offer.version, prereleases=True)]


def as_pip_allows(offers: Iterable[Offer], specifier: SpecifierSet, prereleases: bool) -> list[Offer]:
    """Of offers that match: yanked ones only for an exact pin, pre-releases only if asked for or if that's all."""
    offers = list(offers)
    kept = [offer for offer in offers if not offer.yanked] or (offers if exact_version(str(specifier)) else [])
    if prereleases or specifier.prereleases:
        return kept
    return [offer for offer in kept if not offer.version.is_prerelease] or kept


def offers_of(links: Iterable[FileLink], release_of: Callable[[FileLink], Release]) -> tuple[Offer, ...]:
    """Between equal files, the earlier link wins."""
    by_version: dict[Version, list[FileLink]] = {}
    for link in links:
        by_version.setdefault(Version(link.version), []).append(link)
    offers = []
    for version in sorted(by_version):
        ordered = sorted(by_version[version], key=lambda link: (link.fit > Fit.SDIST, link.yanked, link.fit, link.rank))
        offers.append(Offer(version, tuple(ordered), release_of(ordered[0]) if ordered[0].url else None))
    return tuple(offers)


def cutoff_moment(cutoff: str) -> datetime | None:
    """A cut-off is a time, or an age in seconds."""
    if not cutoff.isdecimal():
        return moment_of(cutoff)
    return datetime.fromtimestamp(max(0, int(time.time()) - int(cutoff)), UTC)


def moment_of(text: str | None) -> datetime | None:
    """An ISO 8601 time, in UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
