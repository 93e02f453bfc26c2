"""What a check reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    """Errors are proven from the wheel, warnings are likely, and notes are advice."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Place:
    """A stretch of one line. Lines and columns start at 1, and columns count code points."""

    path: str  # relative to the root, with `/`
    line: int
    column: int = 1
    end_column: int | None = None  # exclusive; None for the rest of the line
    cell: int | None = None  # in a notebook, the cell (from 1) within which `line` counts

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.cell is None else f"{self.path}:cell {self.cell}:{self.line}"


@dataclass(frozen=True)
class Label:
    """A remark on another line of the finding's code frame."""

    place: Place
    text: str


@dataclass(frozen=True)
class WarningSite:
    """Where an option is tested, so that a warning there reaches only those who set it."""

    gate: str
    condition: str  # Python code that is true where the warning is due
    place: Place | None = None  # the statement above which it goes; None for the handler
    partly: bool = False  # some of the option's work runs all the same


@dataclass(frozen=True)
class HandlerFix:
    """Make the silent handler at the finding's place warn or, where there is a gate, raise."""

    api: str
    distribution: str
    gate: str | None
    may_raise: bool  # the handler runs only when the gate is on
    partly: bool = False  # some of the gate's work runs all the same
    sites: tuple[WarningSite, ...] | None = None  # where to warn instead; empty where no place is safe


@dataclass(frozen=True)
class FloorFix:
    """Raise the floor of the declaration at `declared_at`."""

    distribution: str
    declared_at: Place
    old_floor: str
    new_floor: str
    safe: bool  # the use runs at import time, so no older release can work


@dataclass(frozen=True)
class Finding:
    """One fault at one place. Only the first four fields are needed."""

    rule: str
    severity: Severity
    place: Place
    message: str
    label: str = ""  # stands under `place` in the code frame
    labels: tuple[Label, ...] = ()
    evidence: tuple[str, ...] = ()  # what is pinned, what the wheel offers, what is lost
    help: tuple[str, ...] = ()  # the ways to fix it
    gate: str | None = None
    api: str | None = None
    distribution: str | None = None
    version: str | None = None
    declared_at: Place | None = None
    scope: str = ""  # the enclosing function or class, which keeps a fingerprint steady when lines move
    cause: str | None = None  # findings of one rule with the same cause fold into one entry
    rank: int = 0  # within one severity, 0 is a fault in what runs today, and higher ones come later
    handler_fix: HandlerFix | None = None
    floor_fix: FloorFix | None = None
    fingerprint: str = ""  # this and the next three fields are filled in after the rules have run
    pythons: tuple[str, ...] = ()  # the Pythons that have it, if only some of those checked do
    vendored_folder: str | None = None  # the folder of copied third-party code that it is in
    sole_model: str | None = None  # for a floor: the one model, of many, that needs a newer version
    former_rule: str | None = None  # the rule under which a baseline or a comment may have accepted the same fault


class Unverified(NamedTuple):
    """A use of an API whose verdict is unknown."""

    path: str
    line: int
    cell: int | None
    api: str
    reason: str


@dataclass(frozen=True)
class UnverifiedLibrary:
    """A library with uses that went unchecked."""

    name: str  # the import name
    uses: int
    reason: str  # the commonest one
    remedy: str | None  # the settings line that would get it checked, such as `with = ["kit==VERSION"]`


class FeatureState(StrEnum):
    LIVE = "live"
    DEAD = "dead"
    UNVERIFIED = "unverified"


@dataclass(frozen=True)
class Feature:
    """One guard on the map of optional features."""

    state: FeatureState
    place: Place
    api: str
    library: str  # the distribution, or the import name where none is known
    version: str | None
    declared_at: Place | None
    gate: str | None
    fallback: str  # loud, alternative, probe or silent
    detail: str  # why it is dead or unverified


@dataclass(frozen=True)
class VersionChange:
    """A library whose checked version differs between two commits. None means that it is not installed."""

    distribution: str
    old: str | None
    new: str | None
    imported: bool  # by the project itself


@dataclass(frozen=True)
class Comparison:
    """What `--since` learns besides the new findings."""

    revision: str
    commit: str  # the merge base
    versions: tuple[VersionChange, ...]
    older: int  # errors and warnings that both sides have
    fixed: int  # those that only the merge base has
    died: tuple[Feature, ...]
    revived: tuple[Feature, ...]


@dataclass(frozen=True)
class Summary:
    """Uses are counted once each, by their verdict at the version that runs."""

    files: int
    present: int
    absent: int
    unknown: int
    unverified_libraries: tuple[UnverifiedLibrary, ...] = ()  # those with a remedy first, then the most used
    notices: tuple[str, ...] = ()  # such as a Linux wheel read in place of the target's
    accepted: int = 0  # findings that an ignore or the baseline hides
    pythons: tuple[str, ...] = ()  # those that were checked, oldest first
    platform: str = ""
    since: Comparison | None = None


@dataclass(frozen=True)
class Result:
    """The outcome of a check. Findings are in a stable order: the most urgent first, then by place."""

    findings: tuple[Finding, ...]
    unverified: tuple[Unverified, ...]
    summary: Summary
    features: tuple[Feature, ...] = ()


@dataclass(frozen=True)
class ReleaseSpan:
    """Neighbouring releases that give one verdict on an API."""

    first: str
    last: str
    verdict: str
    reason: str = ""
