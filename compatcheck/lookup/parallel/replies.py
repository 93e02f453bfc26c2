"""A surface's answers to a batch of queries."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import field

from compatcheck.model.queries import Answer, Query, Verdict
from compatcheck.support.records import Record
from compatcheck.surface.dependencies import Dependencies
from compatcheck.surface.modules.children import Children

if TYPE_CHECKING:
    from compatcheck.surface.surface import Surface


class BatchResult(Record, frozen=True):
    answers: dict[str, Answer] = field(default_factory=dict)
    # The submodules of each imported package. With these, a later run proves a module absent without a surface.
    children: dict[str, Children] = field(default_factory=dict)
    dependencies: dict[str, Dependencies] = field(default_factory=dict)  # of those two, by top-level name

    def add(self, other: "BatchResult") -> None:
        self.answers.update(other.answers)
        self.children.update(other.children)
        for top_level, dependencies in other.dependencies.items():
            self.dependencies[top_level] = dependencies.union(self.dependencies.get(top_level, dependencies))


def reply_to(texts: Iterable[str], surface: "Surface") -> BatchResult:
    answers = {text: surface.ask(Query.parse(text)) for text in texts}
    imported = {Query.parse(text).module for text, answer in answers.items() if answer.verdict is Verdict.PRESENT}
    children = {name: found for name in sorted(imported) if (found := surface.children(name))}
    top_levels = {Query.parse(text).top_level for text in answers}
    return BatchResult(answers, children, {name: surface.dependencies([name]) for name in top_levels})
