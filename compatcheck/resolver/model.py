"""What a fresh install of some declarations would get."""

from dataclasses import dataclass
from enum import StrEnum

from compatcheck.model.wheel import Release
from compatcheck.support.records import Record


class MissingKind(StrEnum):
    NAME = "name"  # no index knows the distribution
    VERSION = "version"  # no release satisfies the declaration
    WHEEL = "wheel"  # the release has wheels, and none that we can read for the target
    SDIST = "sdist"  # the release has only a source distribution, which its user can't fix
    DIRECT = "direct"  # a git URL, a folder or an archive that would have to be built
    CONDA = "conda"  # conda installs it, so the index needn't have that version
    BLOCKED = "blocked"  # the index refused or failed us, for a library that the main declarations don't install


@dataclass(frozen=True)
class Missing:
    """Why a declared distribution has no wheel to read."""

    kind: MissingKind
    message: str  # which is missing
    help: str  # which setting would help


@dataclass(frozen=True)
class Conflict:
    """Two declarations that can't be installed together."""

    library: str  # the one that they disagree on
    between: tuple[str, ...]
    reason: str


class Install(Record, frozen=True):
    """One consistent set of wheels. Every key is a normalised name, and keys are sorted."""

    releases: dict[str, Release]
    missing: dict[str, Missing]  # the requirements that have no release
    requires: dict[str, dict[str, str]]  # each release's active requirements: name to specifier
    conflicts: tuple[Conflict, ...] = ()  # among the main declarations
