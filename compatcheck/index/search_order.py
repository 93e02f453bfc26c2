"""Which indexes are asked for a name, and in what order."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from compatcheck.index.addresses import without_login
from compatcheck.index.config import IndexConfig
from compatcheck.pins.index_options import PUBLIC_INDEX, IndexOptions, IndexStrategy

# What a pin says about its place: the one index that it must come from, or the options of its side file or command.
PinnedPlace = str | IndexOptions | None


class PageSource(NamedTuple):
    address: str
    flat: bool  # a `--find-links` place, which lists all its names together
    ignored_statuses: tuple[int, ...] = ()

    @property
    def front_page(self) -> str:
        base, mark, query = self.address.partition("?")
        return f"{base.rstrip('/')}/{mark}{query}"

    def page_of(self, name: str) -> str:
        base, mark, query = self.address.partition("?")
        return self.address if self.flat else f"{base.rstrip('/')}/{name}/{mark}{query}"


class SearchStep(NamedTuple):
    """Sources whose files are pooled. The search ends at the first step that has a version that fits."""

    sources: tuple[PageSource, ...]
    is_decisive: bool = False  # the search ends here exactly if the last source has the name, at any version


def search_order(config: IndexConfig, name: str, pinned: str | None, public: Callable[[], str]) -> list[SearchStep]:
    """`pinned` is the one index that a declaration names, and `public` gives the public index's address."""
    links = tuple(PageSource(address, flat=True) for address in config.find_links)

    def sources(urls: Iterable[str]) -> tuple[PageSource, ...]:
        found = (_source(config, config.mirror or public() if url == PUBLIC_INDEX else url) for url in urls)
        return tuple({_bare(each.address): each for each in found if each.flat or not config.no_index}.values())

    first: list[SearchStep] = []
    if pinned and (not config.no_index or config.details_of(pinned).flat):
        if pinned == PUBLIC_INDEX or _bare(pinned) != _bare(public()):
            return [SearchStep(sources([pinned]))]
        # A lock names the public index for everything. The main index stands in for it, and the others still count.
        first = [SearchStep((*links, *sources([config.index_url or PUBLIC_INDEX])))]
    elif only := [index.url for index in config.named if _matches(name, index.only_source_of)]:
        return [SearchStep(sources(only))]
    barred = {index.url for index in config.named if _matches(name, index.never_source_of)}
    extra, main = [url for url in config.extra_index_urls if url not in barred], config.index_url or PUBLIC_INDEX
    main_urls = [main] if main not in barred and not (config.no_index and main == PUBLIC_INDEX) else []
    if config.strategy in (None, IndexStrategy.POOLED) or config.no_index:
        steps = [SearchStep((*links, *sources(main_urls + extra)))]
    else:
        is_decisive = config.strategy is IndexStrategy.FIRST_INDEX
        steps = [SearchStep((*links, source), is_decisive) for source in sources(extra + main_urls)]
    return [*first, *steps, *([SearchStep(last)] if (last := sources(config.supplemental)) else [])]


def is_configured(config: IndexConfig, url: str) -> bool:
    return _bare(url) in map(_bare, config.addresses)


def _source(config: IndexConfig, url: str) -> PageSource:
    """A lock spells an address without its login, so the settings' spelling is used where there is one."""
    url = next((address for address in config.addresses if _bare(address) == _bare(url)), url)
    details = config.details_of(url)
    flat = details.flat or url in config.find_links or url.endswith((".html", ".htm"))
    return PageSource(url, flat, details.ignored_statuses)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern.lower().replace("_", "-")) for pattern in patterns)


def _bare(url: str) -> str:
    return without_login(url).rstrip("/")
