"""The kinds of things that we learn from indexes and wheels.

The cache and the snapshot both hold these, so the field names are part of the snapshot's format.
"""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from compatcheck.model.queries import Answer
from compatcheck.resolver.model import Conflict, Missing
from compatcheck.support.records import Record

T = TypeVar("T")


@dataclass(frozen=True)
class ResolvedVersions:
    """The versions that one set of declarations installs."""

    key: str  # the same for the same wheels
    versions: dict[str, str] = field(default_factory=dict)
    outright: tuple[str, ...] = ()  # what the main declarations install, dependencies of dependencies too
    missing: dict[str, Missing] = field(default_factory=dict)
    notices: dict[str, str] = field(default_factory=dict)  # by distribution, for the summary once it is read
    conflicts: tuple[Conflict, ...] = ()
    unread_dependencies: dict[str, str] = field(default_factory=dict)  # those with no wheel, and who requires each
    failure: str = ""  # why nothing was resolved; only for a request with install commands, which can't end the run


@dataclass(frozen=True)
class RangeEnd:
    """The oldest or the newest release that a range allows."""

    version: str | None = None
    key: str = ""  # the same for the same wheel
    refusal: str = ""  # why the index won't hand it out


@dataclass(frozen=True)
class PackageOwners:
    """Which distributions hold each regular package under one top-level name. Several are rival builds."""

    packages: dict[str, tuple[str, ...]] = field(default_factory=dict)
    is_namespace: bool = False  # so a child that no wheel holds may belong to another release of one of them


@dataclass(frozen=True)
class Branch:
    taken: bool | None = None  # None where it can't be told


@dataclass(frozen=True)
class Nearest:
    version: str | None = None  # the nearest release that has an API, where one was found
    unverified: str | None = None  # failing that, the nearest one that may have it
    is_exhaustive: bool = False  # every other release that the target can install is proven to lack it


@dataclass(frozen=True)
class Homes:
    modules: tuple[str, ...] = ()


class Table(Record, Generic[T], frozen=True):
    name: str
    kind: type[T]
    dated: bool = False  # it rests on index pages, so a new release may change it


RESOLVED_VERSIONS = Table("installs", ResolvedVersions, dated=True)
FLOORS = Table("floors", RangeEnd, dated=True)
NEWEST = Table("newest", RangeEnd, dated=True)
NEAREST = Table("nearest", Nearest, dated=True)
PACKAGE_OWNERS = Table("packages", PackageOwners)
ANSWERS = Table("apis", Answer)
BRANCHES = Table("branches", Branch)
HOMES = Table("moved", Homes)

TABLES = (RESOLVED_VERSIONS, FLOORS, NEWEST, NEAREST, PACKAGE_OWNERS, ANSWERS, BRANCHES, HOMES)
