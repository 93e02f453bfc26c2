"""Whose a missing child of a namespace package would be.

Any distribution may add to a namespace. So a missing child is absent only where another release of a distribution in
the set has it.
"""

import logging
from collections.abc import Callable, Iterable, Sequence

from packaging.version import Version

from compatcheck.lookup.releases.search import probe_order
from compatcheck.model.queries import Query
from compatcheck.model.wheel import Release
from compatcheck.support.errors import CompatcheckError
from compatcheck.surface.modules.namespaces import supplies
from compatcheck.wheels.catalog import Catalog

log = logging.getLogger(__name__)


def may_supply(distributions: Iterable[str], child: str) -> bool:
    """Whether one of these distributions, whose files we can't see, is named as if it held the child."""
    words = child.lower().replace("_", "-").split(".")
    return any(words[0] in name or words[-1].strip("-") in name for name in distributions)


def another_release_has(
    child: str, query: Query, release: Release, list_releases: Callable[[], Sequence[Release]], catalog: Catalog
) -> bool:
    """It reads the directories of the releases that a search would open."""
    try:
        releases, version = list_releases(), Version(release.version)
        older = [other for other in releases if Version(other.version) < version]
        ordered = [*older, release, *(other for other in releases if Version(other.version) > version)]
        sampled = [ordered[position] for position in dict.fromkeys(probe_order(len(older), len(ordered)))]
        return any(catalog.side_by_side(lambda other: supplies(catalog.open(other), child, query), sampled))
    except CompatcheckError as error:
        # The import stays unverified, as it is without this search.
        log.debug("could not search the other releases of %s for %s: %s", release.name, child, error)
        return False
