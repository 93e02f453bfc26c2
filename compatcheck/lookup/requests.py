"""What is to be installed, and the sets of wheels that questions are put to."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from compatcheck.index.addresses import local_path
from compatcheck.index.config import IndexConfig
from compatcheck.index.local import find_links_digests, wheel_digest
from compatcheck.pins.index_options import EVERY_NAME
from compatcheck.pins.model import DeclarationScope, DependencyOverride, EffectiveRequirement, Pin
from compatcheck.support import codec
from compatcheck.support.records import Record


@dataclass(frozen=True, eq=False)
class InstallRequest:
    """One alternative of a scope's declarations: at most one requirement for each distribution."""

    requirements: tuple[EffectiveRequirement, ...]
    limits: tuple[EffectiveRequirement, ...]
    skip: tuple[str, ...]
    config: IndexConfig
    overrides: tuple[DependencyOverride, ...] = ()

    @classmethod
    def of(
        cls, scope: DeclarationScope, alternative: str | None, unchecked: Iterable[str], config: IndexConfig
    ) -> Self:
        """With what `alternative` asks of each distribution, else with that distribution's first requirement."""
        skip = tuple(sorted({*unchecked, *scope.own_distributions}))
        requirements, limits = (_one_each(each, alternative) for each in (scope.requirements, scope.limits))
        return cls(requirements, limits, skip, config, scope.overrides)

    @functools.cached_property
    def key(self) -> str:
        """Holds nothing of this machine or of line numbers, since a snapshot stores it."""
        requirements = [(n.name, n.specifier, n.extras, n.outright, _file_name(n)) for n in self.requirements]
        limits = sorted((limit.name, limit.specifier) for limit in self.limits)
        # A general override is among those already. Both are left out unless set, so that older snapshots still match.
        rest = [each for each in self.overrides if each.parent != EVERY_NAME or each.specifier is None]
        more = [each for each in (rest, self.config.python) if each]
        return codec.digest(sorted(requirements), limits, self.skip, *more)[:16]

    @functools.cached_property
    def source(self) -> str:
        """Identifies where the wheels come from."""
        return codec.digest(self.config.key, wheel_sources(self._pins), self.overrides)

    @functools.cached_property
    def urls(self) -> tuple[str, ...]:
        """Those that the pins name, with any credentials."""
        own = (options for pin in self._pins if (options := pin.indexes))
        listed = (url for each in own for url in (each.index_url, *each.extra_index_urls, *each.find_links))
        named = (url for pin in self._pins for url in (pin.url, pin.index, *pin.files))
        return tuple(dict.fromkeys(filter(None, (*named, *listed))))

    @property
    def has_commands(self) -> bool:
        return any(requirement.is_from_command for requirement in self.requirements)

    @property
    def python_suffix(self) -> str:
        """For the keys of what depends on the target, where that is not the root's."""
        return " on {}.{}.{}".format(*self.config.python) if self.config.python else ""

    @property
    def _pins(self) -> list[Pin]:
        return [requirement.decided_by for requirement in (*self.requirements, *self.limits)]

    def requirement_of(self, distribution: str) -> EffectiveRequirement | None:
        return next(
            (requirement for requirement in (*self.requirements, *self.limits) if requirement.name == distribution),
            None,
        )


@dataclass(frozen=True, eq=False)
class Environment:
    """All the wheels of an install."""

    key: str
    request: InstallRequest
    prefer: str | None = None  # the rival build to read, in place of the first


@dataclass(frozen=True, eq=False)
class SingleRelease:
    """One release by itself. Only what is absent inside it matters, so its dependencies needn't be resolved."""

    key: str
    request: InstallRequest
    requirement: EffectiveRequirement
    version: str


Wheels = Environment | SingleRelease


class Search(Record, frozen=True):
    """A search of one distribution's releases, from one that lacks an API."""

    request: InstallRequest
    requirement: EffectiveRequirement
    start: str
    end: str | None = None  # a later release that is known to have the API

    @property
    def key(self) -> str:
        return (
            f"{self.requirement.name} {self.start}"
            + (f" to {self.end}" if self.end else "")
            + self.request.python_suffix
        )


def wheel_sources(pins: Iterable[Pin]) -> str:
    """Identifies what the pins that name their own file, index or hashes stand for."""
    placed = [pin for pin in pins if pin.url or pin.index or pin.hashes or pin.files or pin.indexes]
    links = sorted({link for pin in placed if pin.indexes for link in pin.indexes.find_links})
    folders = [find_links_digests(path, None) for path in map(local_path, links) if path]
    return codec.digest([(p.url, p.index, p.hashes, p.files, p.indexes, _content(p.url)) for p in placed], folders)


def _one_each(
    requirements: Iterable[EffectiveRequirement], alternative: str | None
) -> tuple[EffectiveRequirement, ...]:
    chosen: dict[str, EffectiveRequirement] = {}
    for each in sorted(
        requirements,
        key=lambda each: (each.name, not alternative or each.alternative != alternative, not each.outright),
    ):
        chosen.setdefault(each.name, each)
    return tuple(chosen.values())


def _file_name(requirement: EffectiveRequirement) -> str:
    return urlsplit(requirement.decided_by.url or "").path.rpartition("/")[2]


def _content(url: str | None) -> str:
    """A wheel on disk may be rebuilt under the same name."""
    return wheel_digest(local_path(url) or "") if url and url.startswith("file:") else ""
