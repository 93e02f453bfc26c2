"""The releases that one distribution could be installed at, the likeliest first."""

import os
from collections.abc import Iterator

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.index.addresses import is_remote, local_path
from compatcheck.index.config import IndexConfig
from compatcheck.index.failures import RefusalError
from compatcheck.index.links import Fit, admits_python
from compatcheck.index.listing import Listing, Offer, as_pip_allows
from compatcheck.model.wheel import Release
from compatcheck.pins.index_options import IndexOptions, ResolutionMode, covers
from compatcheck.pins.model import EffectiveRequirement, PinKind
from compatcheck.resolver.missing import names_a_wheel, no_wheel, why
from compatcheck.resolver.model import Missing
from compatcheck.support.records import Record
from compatcheck.wheels.catalog import Catalog

ANY_VERSION = ">=0.dev0"
# Where pages don't give Requires-Python, this many releases are opened in search of one that admits the target.
_MOST_UNFIT = 30
_LAST: list[tuple[int, tuple[int, ...]]] = [(len(Fit), ())]


class Choice(Record, frozen=True):
    """A version that an installer could take. It has a release to read, or a reason why not."""

    name: str
    version: Version | None  # None where nothing at all could be installed
    release: Release | None = None
    missing: Missing | None = None


def choices(
    name: str,
    declared: EffectiveRequirement | None,
    required: SpecifierSet,
    catalog: Catalog,
    inherited: IndexOptions | None = None,
) -> Iterator[Choice]:
    """Those that satisfy the declaration, if there is one, and what other releases require. The likeliest first.

    `inherited` are the options of the side file or command that the distribution is installed for.
    """
    specifier = required & ("" if declared is None or declared.decided_by.url else declared.specifier)
    listing = listing_for(name, declared, catalog, inherited)
    if listing is None:
        return
    if declared is None and listing.offers and not listing.has(specifier):
        listing = catalog.releases(name, index=inherited, wanted=str(specifier), indirect=True)
    matching, hashes = listing.matching(specifier), declared.decided_by.hashes if declared else ()
    if hashes:  # they distinguish `1.0` from another index's `1.0+cpu`
        matching = [offer for offer in matching if offer.has_any(hashes)] or matching
    config = _config_for(declared.decided_by.indexes if declared else inherited, catalog)
    prereleases = config.allows_prereleases(name)
    offers = as_pip_allows((offer for offer in matching if offer.installable), specifier, prereleases)
    offers = offers or as_pip_allows((offer for offer in matching if offer.release), specifier, prereleases)
    ordered = _admitting_target(_by_preference(name, offers, declared, config), catalog)
    # A marker narrows the Pythons that the library has to support.
    if config.must_support and not (declared and declared.decided_by.marker):
        ordered = _supporting_first(ordered, config.must_support, catalog)
    for offer in ordered:
        release = catalog.vouched(name, offer, hashes)
        missing = None if release else no_wheel(name, offer, catalog.target, problem=catalog.problem(offer.release))
        yield Choice(name, offer.version, release, missing)


def _config_for(options: IndexOptions | None, catalog: Catalog) -> IndexConfig:
    return catalog.config.beside(options) if options else catalog.config


def _by_preference(
    name: str, offers: list[Offer], declared: EffectiveRequirement | None, config: IndexConfig
) -> list[Offer]:
    """`offers` come oldest first."""
    is_direct = declared is not None and (declared.outright or declared.alternative is not None)
    lowest = config.resolution is ResolutionMode.LOWEST or (
        config.resolution is ResolutionMode.LOWEST_DIRECT and is_direct
    )
    ordered = offers if lowest else offers[::-1]
    if covers(config.prefer_binary, name):
        ordered = sorted(ordered, key=lambda offer: offer.best.fit != Fit.NATIVE)
    if config.prefers_stable and not config.allows_prereleases(name):
        ordered = sorted(ordered, key=lambda offer: offer.version.is_prerelease)
    return ordered


def _supporting_first(offers: Iterator[Offer], oldest_python: str, catalog: Catalog) -> Iterator[Offer]:
    """The releases that also run on the project's oldest Python, and then the rest."""
    oldest, rest = (*Version(oldest_python).release, 0, 0)[:3], []
    for offer in offers:
        if admits_python(_requires_python(offer, catalog), oldest):
            yield offer
        else:
            rest.append(offer)
            if len(rest) >= _MOST_UNFIT and offer.best.requires_python is None:
                break
    yield from rest
    yield from offers


def _requires_python(offer: Offer, catalog: Catalog) -> str | None:
    if offer.best.requires_python is None and offer.release:
        return catalog.metadata(offer.release).requires_python
    return offer.best.requires_python


def first_choice(requirement: EffectiveRequirement, catalog: Catalog, inherited: IndexOptions | None = None) -> Choice:
    """What the declaration alone would get. Where that is no wheel, the `--python` environment may stand in."""
    choice = next(choices(requirement.name, requirement, SpecifierSet(), catalog, inherited), None)
    if choice is None:
        choice = Choice(
            requirement.name,
            None,
            None,
            why(requirement, listing_for(requirement.name, requirement, catalog, inherited), catalog),
        )
    if choice.release is None and (installed := installed_choice(requirement.name, requirement, catalog)):
        return installed
    return choice


def installed_choice(name: str, declared: EffectiveRequirement | None, catalog: Catalog) -> Choice | None:
    release = catalog.installed().get(name)
    if release is None:
        return None
    if declared and not SpecifierSet(declared.specifier).contains(release.version, prereleases=True):
        notice = f"{name} was read from the environment, which has {release.version} and not the declared"
        release = replace(release, notice=f"{notice} {name}{declared.specifier}")
    return Choice(name, Version(release.version), release)


def listing_for(
    name: str, declared: EffectiveRequirement | None, catalog: Catalog, inherited: IndexOptions | None = None
) -> Listing | None:
    """None for a direct reference to anything but a wheel that is there."""
    if declared is None:
        return catalog.releases(name, index=inherited)
    pin, url = declared.decided_by, declared.decided_by.url
    if url is None and pin.files and not catalog.config.no_index:
        listings = (catalog.linked(name, address) for address in pin.files)
        return min(listings, key=lambda listing: [(each.best.fit, each.best.rank) for each in listing.offers] or _LAST)
    if url is None:
        wanted = declared.specifier or ANY_VERSION
        # A version that these lack is no finding, so the index is not asked for it again on every run.
        indirect = pin.from_conda or pin.kind is PinKind.COMMAND
        return catalog.releases(name, index=pin.index or pin.indexes or inherited, wanted=wanted, indirect=indirect)
    if not names_a_wheel(url):
        return None
    listing = catalog.linked(name, url)
    return listing if is_remote(url) or os.path.isfile(local_path(url) or "") else None


def candidates(requirement: EffectiveRequirement, specifier: str, catalog: Catalog) -> tuple[Release, ...]:
    """The releases that `specifier` allows and that we can read, oldest first. An empty one allows all."""
    allowed, own = SpecifierSet(specifier), SpecifierSet(requirement.specifier)
    pin = requirement.decided_by
    if pin.url or pin.files:
        listing = listing_for(requirement.name, requirement, catalog)
    else:
        listing = catalog.releases(
            requirement.name, index=pin.index or pin.indexes, wanted=specifier or ANY_VERSION, indirect=True
        )
    if listing is None:
        return ()
    readable = [offer for offer in listing.matching(allowed) if offer.release]
    wheels = [release.filename for release in listing.releases if not release.is_sdist]
    if not all(filename.endswith("-any.whl") for filename in wheels):
        # The old sdists of a compiled library seldom build for a Python that they have no wheel for.
        readable = [offer for offer in readable if offer.best.fit != Fit.SDIST] or readable
    # Wheels that only stand in count where the declaration itself has nothing better.
    stand_in = not any(offer.best.fit == Fit.NATIVE for offer in listing.matching(own))
    offers = [offer for offer in readable if offer.installable or stand_in] or readable
    prereleases = bool(
        _config_for(pin.indexes, catalog).allows_prereleases(requirement.name)
        or own.prereleases
        or SpecifierSet(requirement.declared_range).prereleases
    )
    offers = as_pip_allows(offers, allowed, prereleases)
    try:
        newest = next(_admitting_target(offers[::-1], catalog), None)
    except RefusalError:  # a mirror may hold back the newest release, and the older ones are still of use
        newest = offers[-1]
    return tuple(offer.release for offer in offers if offer.release and newest and offer.version <= newest.version)


def _admitting_target(offers: list[Offer], catalog: Catalog) -> Iterator[Offer]:
    """Less those whose wheel has a Requires-Python that the page didn't mention."""
    unfit, rule = 0, (catalog.target.python, catalog.config.ignores_python_caps)
    for offer in offers:
        unstated = offer.release if offer.best.requires_python is None else None
        if unstated is None or admits_python(catalog.metadata(unstated).requires_python, *rule):
            yield offer
        elif (unfit := unfit + 1) >= _MOST_UNFIT:
            return
