"""Why a declaration has no wheel to read, and which setting would help."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from compatcheck.index.addresses import is_remote, local_path, shown
from compatcheck.index.links import Fit
from compatcheck.index.listing import Listing, Offer
from compatcheck.model.target import Target
from compatcheck.pins.model import EffectiveRequirement
from compatcheck.resolver.model import Missing, MissingKind
from compatcheck.wheels.catalog import Catalog

_NEAREST = 3
_ELSEWHERE = "name the place that has it with --extra-index-url or --find-links"
_INSTALLED = "read an environment where it is installed with --python PATH"


def names_a_wheel(url: str) -> bool:
    return (is_remote(url) or url.startswith("file:")) and shown(url).endswith(".whl")


def why(requirement: EffectiveRequirement, listing: Listing | None, catalog: Catalog) -> Missing:
    """For a declaration of which no version could be installed."""
    name, url = requirement.name, requirement.decided_by.url
    if url or listing is None:
        if listing is None or not listing.offers:
            return _bad_reference(name, url or "", found=listing is not None)
        return no_wheel(name, listing.offers[0], catalog.target, catalog)
    if not listing.offers and not listing.too_new:
        message = f"no distribution named {name} was found on the index"
        if not listing.places:
            message = f"no distribution named {name} was found, since --no-index is set and no --find-links"
        return Missing(MissingKind.NAME, message, f"{_ELSEWHERE}, or {_unchecked(name)}")
    specifier = SpecifierSet(requirement.specifier)
    matching = listing.matching(specifier)
    if kept := [offer for offer in matching if not offer.yanked or not (offer.installable or offer.release)]:
        return no_wheel(name, kept[-1], catalog.target, catalog)
    if matching:
        message = f"every version of {name}{requirement.specifier} is yanked"
        return Missing(MissingKind.VERSION, message, "allow a version that is not, or pin a yanked one exactly")
    if listing.has(specifier):
        message = f"every version of {name}{requirement.specifier} was uploaded after {listing.cutoff}"
        return Missing(MissingKind.VERSION, message, "give a later date to --exclude-newer")
    message = f"the index has no version of {name} that matches {requirement.specifier}{_nearest(listing, specifier)}"
    return Missing(MissingKind.VERSION, message, f"correct the pin, {_ELSEWHERE}, or {_unchecked(name)}")


def no_wheel(name: str, offer: Offer, target: Target, catalog: Catalog | None = None, problem: str = "") -> Missing:
    """For a version that exists. With `catalog`, a wheel of it fits by its tags and not by its own metadata."""
    by_fit, release = {link.fit: link for link in offer.links}, f"{name} {offer.version}"
    retarget = f"set --python-version or --platform to what the project runs on, or {_unchecked(name)}"
    if offer.release and catalog:
        required = catalog.metadata(offer.release).requires_python
    elif Fit.OTHER_TAGS in by_fit:
        message = f"{release} has no wheel for Python {target.python_version} on {target.platform}"
        return Missing(MissingKind.WHEEL, f"{message}, only such as {by_fit[Fit.OTHER_TAGS].filename}", retarget)
    elif Fit.SDIST in by_fit:
        message = f"{release} has only a source distribution (sdist), which {problem or 'was not read'}"
        return Missing(MissingKind.SDIST, message, _INSTALLED)
    else:
        required = offer.best.requires_python
    message = f"{release} has no wheel for Python {target.python_version}: it requires Python {required}"
    return Missing(
        MissingKind.WHEEL, message, f"set --python-version to what the project runs on, or {_unchecked(name)}"
    )


def for_conda(requirement: EffectiveRequirement) -> Missing:
    message = f"{requirement.name}{requirement.specifier} comes from conda, and no wheel of that version was found"
    return Missing(MissingKind.CONDA, message, _INSTALLED)


def _bad_reference(name: str, url: str, found: bool) -> Missing:
    filename = shown(url).rstrip("/").rpartition("/")[2]
    if names_a_wheel(url):
        problem = f"is not named as a wheel of {name}" if found else "does not exist"
        return Missing(MissingKind.WHEEL, f"the wheel {filename} {problem}", f"correct the path, or {_unchecked(name)}")
    if system := re.match(r"(git|hg|svn|bzr)[+:@]", url):
        source = f"a {system[1]} URL"
    elif re.search(r"\.(tar\.\w+|zip|tgz|tar)$", filename):
        source = "a source archive (sdist)"
    else:
        source = "a folder" if local_path(url) else "a URL that is not a wheel's"
    return Missing(
        MissingKind.DIRECT, f"{name} comes from {source}, which is never built, so there is no wheel", _INSTALLED
    )


def _nearest(listing: Listing, specifier: SpecifierSet) -> str:
    versions = [offer.version for offer in listing.offers if not offer.yanked]
    try:
        asked = max(Version(part.version.removesuffix(".*")) for part in specifier)
        end = sum(version <= asked for version in versions) + 1
    except (InvalidVersion, ValueError):
        end = len(versions)
    nearest = versions[: max(end, _NEAREST)][-_NEAREST:]
    return f" (nearest: {', '.join(map(str, nearest))})" if nearest else ""


def _unchecked(name: str) -> str:
    return f"leave it unverified with --unchecked {name}"
