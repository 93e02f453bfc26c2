"""Work that the later stages will need, done while a worker still parses what has changed."""

import importlib
from collections.abc import Iterator

from compatcheck.source.facts import FileFacts
from compatcheck.source.own_imports import Splitter

MOST_PARSED_AHEAD = 2


def warm_up(root: str, ready: dict[str, FileFacts], pending: list[str], splitter: Splitter) -> Iterator[None]:
    """Fills caches and changes no result. It pauses between steps, so that its caller can stop at any time."""
    for path, facts in ready.items():
        splitter.split(path, facts)
    yield
    # An edit usually brings a new query, and a file that is large enough for a worker usually imports a guard's flag.
    importlib.import_module("compatcheck.resolve.history")
    yield
    from compatcheck.source.guards.borrowed import parse_ahead

    for path in pending if len(pending) <= MOST_PARSED_AHEAD else ():
        parse_ahead(root, path)
        yield
