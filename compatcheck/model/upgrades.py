"""What `upgrade` reports."""

from compatcheck.model.findings import Feature, Finding, Summary
from compatcheck.support.records import Record


class Revival(Record, frozen=True):
    """A dead guard that works at the target."""

    feature: Feature  # as it is at the target
    first_version: str  # the oldest release in which it works


class Upgrade(Record, frozen=True):
    """What newer releases of one library would do to the project."""

    distribution: str
    current: str
    target: str  # the newest release that was asked for
    safe: str  # the newest one with no new error, warning or conflict; `current` if there is none
    held_by: tuple[str, ...]  # why `safe` is older than the target
    findings: tuple[Finding, ...]  # new at the target
    revived: tuple[Revival, ...]
    unverified: int  # the uses that are verified today, but not at `safe`


class UpgradePlan(Record, frozen=True):
    upgrades: tuple[Upgrade, ...]
    up_to_date: tuple[str, ...]
    summary: Summary  # of the check with today's pins
