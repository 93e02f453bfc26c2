"""Conditions as clauses: all of them hold, and in each at least one literal does."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from compatcheck.source.facts import Slice
from compatcheck.source.semantic.blocks import Attempt

MOST_CLAUSES = 32
MOST_OPTIONS = 3  # in one clause


class Literal(NamedTuple):
    subject: Slice | Attempt | str  # the text of an ordinary test, such as an option's
    wanted: bool


Clause = tuple[Literal, ...]
Clauses = tuple[Clause, ...]

ALWAYS: Clauses = ()
UNDECIDABLE: Clauses = ((Literal(Slice("", environmental=True), True),),)


def only(subject: Slice | Attempt | str, wanted: bool) -> Clauses:
    return ((Literal(subject, wanted),),)


def all_of(parts: Iterable[Clauses]) -> Clauses:
    return tuple(dict.fromkeys(clause for part in parts for clause in part))


def extended(clauses: Clauses, more: Clauses) -> Clauses:
    """Bounded for a long run of early exits: the old tests of options are dropped, and too many others are unknown."""
    if len(clauses) <= 3 * MOST_CLAUSES:
        return clauses + more
    old = _mixed_clauses(clauses[:-MOST_CLAUSES])
    return (*(old if len(old) <= MOST_CLAUSES else UNDECIDABLE), *clauses[-MOST_CLAUSES:], *more)


def any_of(parts: Iterable[Clauses]) -> Clauses:
    first, *others = parts
    for other in others:
        merged = (tuple(dict.fromkeys((*left, *right))) for left, right in product(first, other))
        first = _without_implied([clause for clause in merged if _can_fail(clause)])
        if len(first) > MOST_CLAUSES:
            return UNDECIDABLE if is_environmental(first) else ALWAYS
    return first


def is_environmental(clauses: Clauses) -> bool:
    subjects = (literal.subject for clause in without_options(clauses) for literal in clause)
    return any(not isinstance(subject, Slice) or subject.environmental for subject in subjects)


def without_options(clauses: Clauses) -> Clauses:
    """An option can be set either way, unless another clause has settled it."""
    return tuple(dict.fromkeys(clause for clause in _mixed_clauses(clauses) if not _options_in(clause)))


def _mixed_clauses(clauses: Clauses) -> list[Clause]:
    """Those that are about more than options, each less the literals that another clause denies."""
    mixed = [clause for clause in clauses if _options_in(clause) < len(clause)]
    denied = {(clause[0].subject, not clause[0].wanted) for clause in clauses if len(clause) == 1} if mixed else ()
    return [tuple(literal for literal in clause if literal not in denied) or clause for clause in mixed]


def _options_in(clause: Clause) -> int:
    return sum([type(subject) is str for subject, _ in clause])


def _can_fail(clause: Clause) -> bool:
    return len({literal.subject for literal in clause}) == len(clause) and _options_in(clause) <= MOST_OPTIONS


def _without_implied(clauses: list[Clause]) -> Clauses:
    kept: dict[frozenset[Literal], Clause] = {}
    for clause in sorted(clauses, key=len):
        literals = frozenset(clause)
        if not any(shorter <= literals for shorter in kept):
            kept[literals] = clause
    return tuple(kept.values())
