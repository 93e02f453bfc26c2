"""Puts many queries to one surface, with a partner process where there are enough of them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from compatcheck.resolve.replies import Reply, reply_to
from compatcheck.resources import usable_cores

if TYPE_CHECKING:
    from compatcheck.resolve.partner import Assignment, Partner
    from compatcheck.surface.surface import Surface

Batches = tuple[tuple[str, ...], ...]

MANY_QUERIES = 300  # fewer are answered sooner than a second process has read the libraries that all share


def ask_all(
    owners: Mapping[str, str],
    surface: Callable[[], "Surface"],
    assignment: Callable[[Batches], "Assignment"],
    progress: Callable[[str], None],
) -> Reply:
    """`owners` maps the text of each query to its distribution. This process starts on the most used distribution.

    The partner goes on down the list, and this one then works up from its end until they meet.
    """
    by_owner: dict[str, list[str]] = {}
    for text, owner in owners.items():
        by_owner.setdefault(owner, []).append(text)
    batches = tuple(sorted(map(tuple, by_owner.values()), key=len, reverse=True))
    whole = Reply()

    def announced(batch: tuple[str, ...]) -> Iterator[str]:
        for number, text in enumerate(batch, len(whole.answers) + 1):
            progress(f"checking {owners[text]}: {number}/{len(owners)}")
            yield text

    with _partner(batches, assignment) as partner:
        for position, batch in enumerate((*batches[:1], *batches[:0:-1])):
            reply = partner.reply_to(batch) if partner and position else None
            reply = reply or reply_to(announced(batch), surface())
            whole.answers.update(reply.answers)
            whole.children.update(reply.children)
    return whole


@contextlib.contextmanager
def _partner(batches: Batches, assignment: Callable[[Batches], "Assignment"]) -> Iterator["Partner | None"]:
    partner = None
    if len(batches) > 1 and sum(map(len, batches)) >= MANY_QUERIES and usable_cores() > 1:
        from compatcheck.resolve.partner import Partner

        with contextlib.suppress(OSError):
            partner = Partner(assignment(batches[1:]))
    try:
        yield partner
    finally:
        if partner:
            partner.close()
