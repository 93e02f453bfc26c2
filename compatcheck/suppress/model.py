"""The two ways to accept a finding: a comment, and an entry in the baseline."""

from dataclasses import dataclass

from compatcheck.model.findings import Finding, Place
from compatcheck.support.records import Record


class InlineIgnore(Record, frozen=True):
    """A `# compatcheck: ignore[...]` comment at `place`, and the lines of its statement or clause."""

    place: Place
    rules: tuple[str, ...]
    first_line: int
    last_line: int
    on_declaration: bool = False

    def lines(self) -> list[tuple[str, int | None, int]]:
        """Each with its path and cell."""
        return [(self.place.path, self.place.cell, line) for line in range(self.first_line, self.last_line + 1)]

    def covers(self, finding: Finding) -> bool:
        if finding.rule not in self.rules and finding.former_rule not in self.rules:
            return False
        places = [finding.place, *(label.place for label in finding.labels)]
        if self.on_declaration and finding.declared_at:
            places.append(finding.declared_at)
        here = (self.place.path, self.place.cell)
        return any((p.path, p.cell) == here and self.first_line <= p.line <= self.last_line for p in places)


@dataclass(frozen=True, order=True)
class BaselineEntry:
    """One accepted finding. The fingerprint matches it; the rest tells a reviewer what it is."""

    path: str
    rule: str
    scope: str
    api: str
    fingerprint: str


class Baseline(Record, frozen=True):
    entries: tuple[BaselineEntry, ...]
    lines: dict[str, int]  # of each fingerprint, in the file
