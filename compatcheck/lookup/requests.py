"""What is to be installed, and the sets of wheels that questions are put to."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from compatcheck.index.addresses import local_path
from compatcheck.index.config import IndexConfig
from compatcheck.index.local import wheel_digest
from compatcheck.pins.model import EffectiveRequirement, Pin
from compatcheck.support import codec
from compatcheck.support.records import Record


@dataclass(frozen=True, eq=False)
class InstallRequest:
    """One alternative of a scope's declarations: at most one requirement for each distribution."""

    requirements: tuple[EffectiveRequirement, ...]
    limits: tuple[EffectiveRequirement, ...]
    skip: tuple[str, ...]
    config: IndexConfig

    @functools.cached_property
    def key(self) -> str:
        """Holds nothing of this machine or of line numbers, since a snapshot stores it."""
        requirements = [(n.name, n.specifier, n.extras, n.outright, _file_name(n)) for n in self.requirements]
        return codec.digest(sorted(requirements), sorted((n.name, n.specifier) for n in self.limits), self.skip)[:16]

    @functools.cached_property
    def source(self) -> str:
        """Identifies where the wheels come from."""
        return codec.digest(
            self.config.key, wheel_sources(requirement.decided_by for requirement in (*self.requirements, *self.limits))
        )

    @functools.cached_property
    def urls(self) -> tuple[str, ...]:
        """Those that the pins name, with any credentials."""
        pins = (requirement.decided_by for requirement in (*self.requirements, *self.limits))
        return tuple(url for pin in pins for url in (pin.url, pin.index) if url)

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
        return f"{self.requirement.name} {self.start}" + (f" to {self.end}" if self.end else "")


def wheel_sources(pins: Iterable[Pin]) -> str:
    """Identifies what the pins that name their own file, index or hashes stand for."""
    return codec.digest([(p.url, p.index, p.hashes, _content(p.url)) for p in pins if p.url or p.index or p.hashes])


def _file_name(requirement: EffectiveRequirement) -> str:
    return urlsplit(requirement.decided_by.url or "").path.rpartition("/")[2]


def _content(url: str | None) -> str:
    """A wheel on disk may be rebuilt under the same name."""
    return wheel_digest(local_path(url) or "") if url and url.startswith("file:") else ""
