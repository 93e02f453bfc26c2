"""Everything that a renderer knows besides the result."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import click

from compatcheck.model.findings import Finding, Place, Severity
from compatcheck.support.paths import relative_path
from compatcheck.support.records import Record

DEPRECATION = "deprecated-api"
SEVERITY_COLORS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}


class RulePage(NamedTuple):
    summary: str
    text: str


class View(Record, frozen=True):
    """The reader's folder, and what they asked to see. The callables keep renderers free of I/O."""

    root: str
    folder: str  # paths are shown relative to this
    source_lines: Callable[[str, int | None], Sequence[str]]  # of a path relative to the root, and a cell
    rule_pages: Callable[[], dict[str, RulePage]]
    paths: tuple[str, ...] = ()  # what the report is narrowed to
    color: bool = False
    show_all: bool = False
    strict: bool = False
    show_deprecations: bool = False  # a review shows these notes without `--all`

    def path(self, path: str) -> str:
        """`path`, which is relative to the root, as the reader would type it."""
        return path if self.root == self.folder or is_option(path) else _rebased(self.root, path, self.folder)

    def place(self, place: Place) -> str:
        return place.path if is_option(place.path) else str(replace(place, path=self.path(place.path)))

    def position(self, place: Place) -> str:
        """The place with its column, in the form that editors and terminals follow."""
        return place.path if is_option(place.path) else f"{self.place(place)}:{place.column}"

    def shown(self, findings: Sequence[Finding]) -> list[Finding]:
        shown_note = DEPRECATION if self.show_deprecations else None
        return [f for f in findings if self.show_all or f.severity is not Severity.NOTE or f.rule == shown_note]

    def paint(self, text: str, color: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
        return click.style(text, fg=color, bold=bold or None, dim=dim or None) if self.color and text else text


def is_option(path: str) -> bool:
    """Whether a declaration's path stands for the command line."""
    return path == "--with"


@functools.cache
def _rebased(root: str, path: str, folder: str) -> str:
    return relative_path(os.path.join(root, path), folder)
