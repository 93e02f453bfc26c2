"""Which names to offer in place of one that is absent."""

import difflib
from collections.abc import Iterable

MOST_OFFERS = 6
CUT = "..."  # ends a list that leaves names out


def closest(name: str, candidates: Iterable[str]) -> tuple[str, ...]:
    """A few of the candidates, close spellings first."""
    offered = [other for other in dict.fromkeys(candidates) if other != name and (name[:1] == "_" or other[:1] != "_")]
    by_case = {other.lower(): other for other in reversed(offered)}
    close = [by_case[word] for word in difflib.get_close_matches(name.lower(), by_case, MOST_OFFERS)]
    # In a long list, only likeness makes a name worth showing.
    shown = tuple(dict.fromkeys([*close, *(offered if len(offered) <= 3 * MOST_OFFERS else ())]))[:MOST_OFFERS]
    return (*shown, CUT) if 0 < len(shown) < len(offered) else shown
