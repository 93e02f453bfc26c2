"""A surface's answers to a batch of queries."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import field

from compatcheck.model.queries import Answer, Query, Verdict
from compatcheck.support.records import Record
from compatcheck.surface.modules.children import Children

if TYPE_CHECKING:
    from compatcheck.surface.surface import Surface


class BatchResult(Record, frozen=True):
    answers: dict[str, Answer] = field(default_factory=dict)
    # The submodules of each imported package. With these, a later run proves a module absent without a surface.
    children: dict[str, Children] = field(default_factory=dict)


def reply_to(texts: Iterable[str], surface: "Surface") -> BatchResult:
    answers = {text: surface.ask(Query.parse(text)) for text in texts}
    imported = {Query.parse(text).module for text, answer in answers.items() if answer.verdict is Verdict.PRESENT}
    return BatchResult(answers, {name: children for name in sorted(imported) if (children := surface.children(name))})
