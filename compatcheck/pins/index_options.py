"""Where an installer looks for releases, and which of them it considers."""

from enum import StrEnum
from typing import Any, Self

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.support.records import Record

EVERY_NAME = ":all:"  # in a list of distribution names, as pip spells it
PUBLIC_INDEX = ":public:"  # in place of an address: the public index, or the user's mirror of it


class IndexStrategy(StrEnum):
    """How several indexes are combined. Extra indexes come in their order, and then the main index."""

    POOLED = "pooled"  # the files of all of them together
    FIRST_INDEX = "first-index"  # only the first index that has the name
    FIRST_MATCH = "first-match"  # the first index that has a version that fits


class ResolutionMode(StrEnum):
    """Which end of a range is installed, in uv's words."""

    HIGHEST = "highest"
    LOWEST = "lowest"
    LOWEST_DIRECT = "lowest-direct"


class NamedIndex(Record, frozen=True):
    """An index that an installer's settings describe. It is searched only if `IndexOptions` lists its URL too."""

    url: str
    name: str = ""
    flat: bool = False  # one page or folder for all names
    ignored_statuses: tuple[int, ...] = ()  # HTTP errors that only mean that it lacks the name
    only_source_of: tuple[str, ...] = ()  # patterns of the names that are looked up nowhere else
    never_source_of: tuple[str, ...] = ()


class IndexOptions(Record, frozen=True):
    """What one source of settings says, such as a file or an installer's variables. Folders are absolute."""

    index_url: str | None = None  # the main index
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    supplemental: tuple[str, ...] = ()  # asked only if the others have no version that fits
    named: tuple[NamedIndex, ...] = ()
    no_index: bool = False
    strategy: IndexStrategy | None = None
    from_repository: bool = True  # and not from the user's own settings

    prereleases: bool = False
    prereleases_of: tuple[str, ...] = ()
    only_final: tuple[str, ...] = ()
    only_binary: tuple[str, ...] = ()
    prefer_binary: tuple[str, ...] = ()
    cutoffs: tuple[tuple[str, str], ...] = ()  # a name, and an ISO 8601 time, an age in seconds, or "" for none
    resolution: ResolutionMode | None = None
    torch_backend: str | None = None
    ignores_python_caps: bool = False  # only the lower bound of a release's Requires-Python counts
    prefers_stable: bool = False  # even where a specifier names a pre-release
    solves_groups: bool = False  # dependency groups are solved together with the main requirements
    must_support: str | None = None  # the project's oldest Python, where the installer solves for its whole range

    trusted_hosts: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()  # other URLs whose credentials may be used on their host
    ca_bundle: str | None = None
    client_cert: str | None = None
    proxy: str | None = None
    timeout: float | None = None
    retries: int | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"  # an address may hold a login

    def over(self, weaker: "IndexOptions") -> Self:
        """Both together. Lists are joined with these entries first, and a single value is taken from here if set."""
        changes: dict[str, Any] = {}
        for field in IndexOptions.__struct_fields__:
            own, other = getattr(self, field), getattr(weaker, field)
            if isinstance(own, tuple):
                changes[field] = tuple(dict.fromkeys(own + other))
            elif own is None or own is False:
                changes[field] = other
        return replace(self, **changes)

    def then(self, later: "IndexOptions") -> "IndexOptions":
        """As when pip reads `later` after these: lists keep their order, and the later main index wins."""
        return replace(self.over(later), index_url=later.index_url or self.index_url)

    def without_extra_indexes(self) -> Self:
        """The extra indexes become a last resort."""
        return replace(self, extra_index_urls=(), supplemental=self.supplemental + self.extra_index_urls)

    def of_the_user(self) -> Self:
        return replace(self, from_repository=False)

    def allows_prereleases(self, name: str) -> bool:
        """What is said of a name comes before what is said of all."""
        for_all = (self.prereleases or EVERY_NAME in self.prereleases_of) and not covers(self.only_final, name)
        return for_all or name in self.prereleases_of

    def details_of(self, url: str) -> NamedIndex:
        return next((index for index in self.named if index.url == url), NamedIndex(url))


def names(*listed: str) -> tuple[str, ...]:
    """Distribution names, separated by commas or spaces. `:none:` empties the list so far."""
    words = " ".join(listed).rpartition(":none:")[2].replace(",", " ").split()
    return tuple(word if word == EVERY_NAME else canonicalize_name(word) for word in words)


def covers(names: tuple[str, ...], name: str) -> bool:
    return name in names or EVERY_NAME in names
