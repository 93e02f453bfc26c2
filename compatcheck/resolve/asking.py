"""Puts many queries to one surface, with a partner process where there are enough of them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from compatcheck.progress import Progress
from compatcheck.resolve.backlog import Backlog, Batch
from compatcheck.resolve.replies import Reply, reply_to
from compatcheck.resources import usable_cores

if TYPE_CHECKING:
    from compatcheck.resolve.partner import Assignment, Partner
    from compatcheck.surface.surface import Surface

MANY_QUERIES = 300  # fewer are answered sooner than a second process has read the libraries that all share


def ask_all(
    owners: Mapping[str, str],
    surface: "Surface",
    assignment: Callable[[], "Assignment"],
    progress: Progress,
) -> Reply:
    """`owners` maps the text of each query to its distribution."""
    backlog = Backlog(owners)

    def announced(batch: Batch) -> Iterator[str]:
        for number, text in enumerate(batch, len(backlog.reply.answers) + 1):
            progress(f"checking {owners[text]}: {number}/{len(owners)}")
            yield text

    partner = _partner(assignment, backlog, surface) if len(owners) >= MANY_QUERIES else None
    with contextlib.closing(partner) if partner else contextlib.nullcontext():
        while batch := backlog.take(surface.distributions_read, partner.distributions_read if partner else ()):
            backlog.settle(reply_to(announced(batch), surface))
        if partner:
            partner.finish()
    for batch in backlog.unanswered():
        backlog.settle(reply_to(announced(batch), surface))
    return backlog.reply


def _partner(assignment: Callable[[], "Assignment"], backlog: Backlog, surface: "Surface") -> "Partner | None":
    if len(backlog.batches) == 1 or usable_cores() == 1:
        return None
    from compatcheck.resolve.partner import Partner

    try:
        return Partner(assignment(), backlog, surface.distributions_read)
    except OSError:
        return None
