"""Searches over a list of releases that open few of them, since each costs a wheel's directory and some parsing."""

import itertools
from collections.abc import Iterator, Mapping

from compatcheck.model.queries import Verdict

Known = Mapping[int, Verdict]  # by position in the list, oldest first
FEW_RELEASES = 16  # a history this short is searched whole


def nearest_present(known: Known, start: int, count: int) -> tuple[int | None, bool]:
    """The position nearest `start` that has the API, or None, and True; or the one to look at next, and False.

    It steps away from `start` in growing strides until a release has the API, then bisects back.
    """
    for position in probe_order(start, count):
        if position not in known:
            return position, False
        if known[position] is Verdict.PRESENT:
            return _bisect(known, start, position)
    return None, True


def probe_order(start: int, count: int) -> Iterator[int]:
    """The newest first, as most absent APIs are newer than the pin; then upwards, then downwards."""
    if start < count - 1:
        yield count - 1
    for direction, room in ((1, count - 1 - start), (-1, start)):
        stride = 1
        while stride < room:
            yield start + direction * stride
            stride *= 2 if stride < 4 else 4
        if room:
            yield start + direction * room
    if count <= FEW_RELEASES:
        yield from (position for position in range(count) if position != start)


def _bisect(known: Known, lacking: int, having: int) -> tuple[int, bool]:
    while abs(having - lacking) > 1:
        middle = _roundest_between(min(lacking, having), max(lacking, having))
        if middle not in known:
            return middle, False
        if known[middle] is Verdict.PRESENT:
            having = middle
        else:
            lacking = middle
    return having, True


def _roundest_between(low: int, high: int) -> int:
    """The position strictly between two with the most trailing zero bits, so that searches share their probes."""
    shift = (low ^ (high - 1)).bit_length() - 1
    return (high - 1) >> shift << shift


def next_for_history(known: Known, count: int, samples: int) -> int | None:
    """The next position to look at for a whole history: evenly spread samples, then each border between them."""
    spread = {round(number * (count - 1) / (samples - 1)) for number in range(samples)} if count else set()
    if unseen := spread - known.keys():
        return min(unseen)
    seen = sorted(known)
    for low, high in itertools.pairwise(seen):
        if high - low > 1 and known[low] is not known[high]:
            return _roundest_between(low, high)
    return None
