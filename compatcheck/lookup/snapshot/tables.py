"""The tables that format 2 adds to those of `lookup.tables`. The field names are part of the format."""

from dataclasses import dataclass, field

from compatcheck.lookup.tables import TABLES, Table
from compatcheck.surface.summaries.model import ModuleSummary


@dataclass(frozen=True)
class RecordedPins:
    """The declarations behind one entry of `installs`."""

    pins: dict[str, str] = field(default_factory=dict)  # by distribution, as in a requirements file
    needed: tuple[str, ...] = ()  # the distributions that an import depends on
    contents: dict[str, str] = field(default_factory=dict)  # for each of those: its file's name, and a digest
    top_levels: tuple[str, ...] = ()  # every name that the wheels make importable
    unchecked: tuple[str, ...] = ()


@dataclass(frozen=True)
class NameList:
    names: tuple[str, ...] = ()


PINS = Table("pins", RecordedPins)
MODULES = Table("modules", ModuleSummary)
# What the veto needs: for each distribution of a set, the wheels whose code may add to it, and what each may set.
PATCHERS = Table("patchers", NameList)
STORED_NAMES = Table("stored", NameList)

SNAPSHOT_TABLES = (PINS, *TABLES, MODULES, PATCHERS, STORED_NAMES)
