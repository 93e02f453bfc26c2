"""Which modules are worth summarising, once an edit has made us follow their import again.

A summary costs about half as much as the import. A cold run takes none, since its cache may never be used again.
"""

import itertools
from collections import Counter
from collections.abc import Container, Iterable

from compatcheck.model.queries import Query
from compatcheck.surface.wheel_set import WheelSet
from compatcheck.veto.files import file_of

MOST_MODULES = 3  # in one run, so that a large merge doesn't pay for many


def worth_summarising(queries: Iterable[Query], wheels: WheelSet, summarised: Container[str]) -> list[Query]:
    """For the modules that most of these queries take a name from, a query that leads to the module."""
    paths = Counter(path for query in queries if (path := _module_path(query, wheels)) and path.api not in summarised)
    return [path for path, _ in paths.most_common(MOST_MODULES)]


def _module_path(query: Query, wheels: WheelSet) -> Query | None:
    """None where no summary of a module could answer the query."""
    steps = [*([f".{query.name}"] if query.name else []), *query.steps]
    names = list(itertools.takewhile(lambda step: step[0] == ".", steps))
    if not names or len(names) + bool(query.call) < len(steps):
        return None
    path = Query(query.module, None, tuple(names[:-1]))
    return path if file_of(path.api, wheels.wheels_with(query.top_level)) else None
