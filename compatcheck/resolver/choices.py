"""The releases that one distribution could be installed at, the likeliest first."""

import os
from collections.abc import Iterator

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck.index.addresses import is_remote, local_path
from compatcheck.index.links import Fit, admits_python
from compatcheck.index.listing import Listing, Offer, as_pip_allows
from compatcheck.model.wheel import Release
from compatcheck.pins.model import EffectiveRequirement
from compatcheck.resolver.missing import names_a_wheel, no_wheel, why
from compatcheck.resolver.model import Missing
from compatcheck.support.records import Record
from compatcheck.wheels.catalog import Catalog

ANY_VERSION = ">=0.dev0"
# Where pages don't give Requires-Python, this many releases are opened in search of one that admits the target.
_MOST_UNFIT = 30


class Choice(Record, frozen=True):
    """A version that an installer could take. It has a release to read, or a reason why not."""

    name: str
    version: Version | None  # None where nothing at all could be installed
    release: Release | None = None
    missing: Missing | None = None


def choices(
    name: str, declared: EffectiveRequirement | None, required: SpecifierSet, catalog: Catalog
) -> Iterator[Choice]:
    """Those that satisfy the declaration, if there is one, and what other releases require. Newest first."""
    specifier = required & ("" if declared is None or declared.decided_by.url else declared.specifier)
    listing = listing_for(name, declared, catalog)
    if listing is None:
        return
    if declared is None and listing.offers and not listing.has(specifier):
        listing = catalog.releases(name, wanted=str(specifier), indirect=True)
    matching, hashes = listing.matching(specifier), declared.decided_by.hashes if declared else ()
    if hashes:  # they tell `1.0` from another index's `1.0+cpu`
        matching = [offer for offer in matching if offer.has_any(hashes)] or matching
    prereleases = catalog.config.prereleases
    offers = as_pip_allows((offer for offer in matching if offer.installable), specifier, prereleases)
    offers = offers or as_pip_allows((offer for offer in matching if offer.release), specifier, prereleases)
    for offer in _admitting_target(offers, catalog):
        release = catalog.vouched(name, offer, hashes)
        missing = None if release else no_wheel(name, offer, catalog.target, problem=catalog.problem(offer.release))
        yield Choice(name, offer.version, release, missing)


def first_choice(requirement: EffectiveRequirement, catalog: Catalog) -> Choice:
    """What the declaration alone would get. Where that is no wheel, the `--python` environment may stand in."""
    choice = next(choices(requirement.name, requirement, SpecifierSet(), catalog), None)
    if choice is None:
        choice = Choice(
            requirement.name, None, None, why(requirement, listing_for(requirement.name, requirement, catalog), catalog)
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


def listing_for(name: str, declared: EffectiveRequirement | None, catalog: Catalog) -> Listing | None:
    """None for a direct reference to anything but a wheel that is there."""
    if declared is None:
        return catalog.releases(name)
    url = declared.decided_by.url
    if url is None:
        return catalog.releases(name, index=declared.decided_by.index, wanted=declared.specifier or ANY_VERSION)
    if not names_a_wheel(url):
        return None
    listing = catalog.linked(name, url)
    return listing if is_remote(url) or os.path.isfile(local_path(url) or "") else None


def candidates(requirement: EffectiveRequirement, specifier: str, catalog: Catalog) -> tuple[Release, ...]:
    """The releases that `specifier` allows and that we can read, oldest first. An empty one allows all."""
    allowed, own = SpecifierSet(specifier), SpecifierSet(requirement.specifier)
    if requirement.decided_by.url:
        listing = listing_for(requirement.name, requirement, catalog)
    else:
        listing = catalog.releases(
            requirement.name, index=requirement.decided_by.index, wanted=specifier or ANY_VERSION, indirect=True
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
        catalog.config.prereleases or own.prereleases or SpecifierSet(requirement.declared_range).prereleases
    )
    offers = as_pip_allows(offers, allowed, prereleases)
    newest = next(_admitting_target(offers, catalog), None)
    return tuple(offer.release for offer in offers if offer.release and newest and offer.version <= newest.version)


def _admitting_target(offers: list[Offer], catalog: Catalog) -> Iterator[Offer]:
    """Newest first, less those whose wheel has a Requires-Python that the page didn't mention."""
    unfit = 0
    for offer in reversed(offers):
        unstated = offer.release if offer.best.requires_python is None else None
        if unstated is None or admits_python(catalog.metadata(unstated).requires_python, catalog.target):
            yield offer
        elif (unfit := unfit + 1) >= _MOST_UNFIT:
            return
