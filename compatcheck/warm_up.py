"""Work that the later stages will need, done while a worker still parses what has changed."""

import importlib
from collections.abc import Iterator

from compatcheck.source.facts import FileFacts
from compatcheck.source.own_imports import Splitter


def warm_up(ready: dict[str, FileFacts], splitter: Splitter) -> Iterator[None]:
    """Fills caches and changes no result. It pauses between steps, so that its caller can stop at any time."""
    for path, facts in ready.items():
        splitter.split(path, facts)
    yield
    importlib.import_module("compatcheck.resolve.history")  # an edit usually brings a new query
    yield
