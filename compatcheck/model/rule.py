"""A rule: a function from evidence to findings, with a name and a page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from compatcheck.model.evidence import Evidence
from compatcheck.model.findings import Finding


@dataclass(frozen=True)
class Rule:
    """Register one under the entry-point group `compatcheck.rules`."""

    name: str
    summary: str  # one sentence
    page: Callable[[], str]  # Markdown, which `explain` and SARIF show
    check: Callable[[Evidence], Iterable[Finding]]


def page_beside(module_file: str) -> Callable[[], str]:
    """The page that has the same name as a rule's module, with `.md`: pass `__file__`."""
    return lambda: Path(module_file).with_suffix(".md").read_text(encoding="utf-8")
