"""Under `--untrusted`, removes each server and each outside file that a repository's declarations name."""

from msgspec.structs import replace

from compatcheck.pins.index_options import PUBLIC_INDEX, IndexOptions
from compatcheck.pins.model import DeclarationScope, EffectiveRequirement, Pin, UnusedPin
from compatcheck.settings.model import Settings
from compatcheck.support.paths import is_outside, path_of_url

# The options that only choose among the releases of an index. Any other is dropped, also one that is added later.
_HARMLESS = (
    *("prereleases", "prereleases_of", "only_final", "only_binary", "prefer_binary", "cutoffs", "resolution"),
    *("ignores_python_caps", "prefers_stable", "solves_groups", "must_support"),
)


def without_own_sources(scope: DeclarationScope, settings: Settings, left_out: dict[str, None]) -> DeclarationScope:
    """A library that is pinned to a URL is unverified: the user's index may have another one of that name."""
    options = tuple(_harmless(each) if each.from_repository else each for each in scope.options)
    if any(_addresses(each) for each in scope.options if each.from_repository):
        left_out["the indexes that the repository names"] = None
    ours = IndexOptions(settings.index_url, settings.extra_index_urls, settings.find_links)
    known = {PUBLIC_INDEX, *(url for each in (ours, *options) for url in _addresses(each))}
    unused = list(scope.unused_pins)

    def kept(requirements: tuple[EffectiveRequirement, ...]) -> tuple[EffectiveRequirement, ...]:
        result = []
        for requirement in requirements:
            pin = requirement.decided_by
            if _has_foreign_url(pin, settings.root) and pin.path != "--with":
                left_out[f"the URL of {pin.name} ({pin.place})"] = None
                unused.append(UnusedPin(pin, "--untrusted doesn't follow its URL", is_binding=True))
            else:
                index = pin.index if pin.index and pin.index.rstrip("/") in known else None
                if index != pin.index or (pin.indexes and _addresses(pin.indexes) - known) or pin.files:
                    left_out["the indexes that the repository names"] = None
                confined = replace(pin, index=index, files=(), indexes=pin.indexes and _harmless(pin.indexes))
                result.append(replace(requirement, decided_by=confined))
        return tuple(result)

    requirements, limits = kept(scope.requirements), kept(scope.limits)
    return replace(scope, options=options, requirements=requirements, limits=limits, unused_pins=tuple(unused))


def _harmless(options: IndexOptions) -> IndexOptions:
    return replace(IndexOptions(), **{name: getattr(options, name) for name in _HARMLESS})


def _addresses(options: IndexOptions) -> set[str]:
    named = (index.url for index in options.named)
    urls = (options.index_url, *options.extra_index_urls, *options.find_links, *options.supplemental, *named)
    return {url.rstrip("/") for url in urls if url}


def _has_foreign_url(pin: Pin, root: str) -> bool:
    return pin.url is not None and (not pin.url.startswith("file:") or is_outside(path_of_url(pin.url), root))
