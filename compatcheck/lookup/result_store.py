"""Stores results from indexes and wheels, so that nothing is computed twice."""

import json
import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from compatcheck.cache.store import Store
from compatcheck.lookup.tables import Table
from compatcheck.model.queries import INTERNAL_ERROR
from compatcheck.support import codec

T = TypeVar("T")
Compute = Callable[[list[str]], Mapping[str, T]]
Entries = dict[str, dict[str, dict[str, Any]]]  # by table, section and key

KIND = "knowledge"

log = logging.getLogger(__name__)


class ResultStore(Protocol):
    def get_or_compute(
        self, table: Table[T], section: str, keys: Iterable[str], compute: Compute[T], source: str = ""
    ) -> Mapping[str, T]:
        """The value of each key. `compute` gets the keys that aren't stored, and leaves out any that it failed on.

        `source` identifies the indexes that a dated table rests on.
        """


@dataclass
class _Page:
    values: dict[str, Any] = field(default_factory=dict)
    valid_until: float = math.inf
    notices: list[str] = field(default_factory=list)
    stored: list[bytes] = field(default_factory=list)  # a line for each run that has added to it
    computed: dict[str, Any] = field(default_factory=dict)  # in this run
    tainted: set[str] = field(default_factory=set)  # keys whose values rest on an internal error, and aren't stored


class CachedResultStore:
    """A `ResultStore` in the cache. Each section is one cache entry, since a run asks for most of it."""

    def __init__(self, store: Store, salt: str, generation: str | None) -> None:
        """`salt` stands for our code and the target. `generation` is that of the index pages; None to trust none."""
        self._store, self._salt, self._generation = store, salt, generation
        self._pages: dict[tuple[Table[Any], str, str], _Page] = {}
        self.recalled: Entries = {}
        self.complete = True  # every value could be computed
        self.internal_errors: list[str] = []  # the key of each value with one, every time that it is recalled

    def get_or_compute(
        self, table: Table[T], section: str, keys: Iterable[str], compute: Compute[T], source: str = ""
    ) -> Mapping[str, T]:
        page, wanted = self._page(table, section, source), set(keys)
        unknown = sorted(wanted - page.values.keys())
        if unasked := wanted - self.recalled.get(table.name, {}).get(section, {}).keys():
            hits = len(unasked.difference(unknown))
            log.debug("cache: %s: %d hit, %d missed", f"{table.name} {section}".strip(), hits, len(unasked) - hits)
        if unknown:
            self._compute(page, unknown, compute)
        self.internal_errors += sorted(wanted & page.tainted)
        found = {key: page.values[key] for key in wanted if key in page.values}
        self.complete &= len(found) == len(wanted)
        self.recalled.setdefault(table.name, {}).setdefault(section, {}).update(found)
        return found

    def put(self, table: Table[T], section: str, values: Mapping[str, T]) -> None:
        page = self._page(table, section, "")
        new = {key: value for key, value in values.items() if key not in page.values and value != INTERNAL_ERROR}
        page.values.update(new)
        page.computed.update(new)

    def has_stored(self, table: Table[Any], section: str) -> bool:
        """Whether the section holds a value from an earlier run."""
        return bool(self._page(table, section, "").stored)

    def known(self, table: Table[T], section: str) -> Mapping[str, T]:
        return self._page(table, section, "").values

    @property
    def valid_until(self) -> float:
        """When the first index page behind what was recalled from the cache goes stale."""
        return min((page.valid_until for page in self._pages.values()), default=math.inf)

    @property
    def notices(self) -> set[str]:
        """What was said of the index pages behind what was recalled from the cache."""
        return {notice for page in self._pages.values() for notice in page.notices}

    def save(self, valid_until: float, generation: str, notices: list[str]) -> None:
        """Store what was computed from index pages of `generation`, which are fresh until `valid_until`."""
        entries = {}
        for (table, section, source), page in self._pages.items():
            if page.computed:
                dates = [min(page.valid_until, valid_until), generation, sorted({*page.notices, *notices})]
                stamp = dates if table.dated else [math.inf, "", []]
                lines = [codec.dumps(stamp), *page.stored, codec.dumps(page.computed)]
                entries[self._key(table, section, source)] = b"\n".join(lines)
        self._store.put_many(KIND, entries)

    def _compute(self, page: _Page, keys: list[str], compute: Compute[T]) -> None:
        errors_before = len(self.internal_errors)
        computed = compute(keys)
        page.values.update(computed)
        # A search of releases recalls answers on its way, and is only as good as they are.
        met_error = len(self.internal_errors) > errors_before
        for key, value in computed.items():
            if met_error or value == INTERNAL_ERROR:
                page.tainted.add(key)
            else:
                page.computed[key] = value

    def _page(self, table: Table[Any], section: str, source: str) -> _Page:
        address = (table, section, source)
        if address not in self._pages:
            self._pages[address] = self._load(*address)
        return self._pages[address]

    def _key(self, table: Table[Any], section: str, source: str) -> str:
        return codec.digest(self._salt, table.name, section, source)

    def _load(self, table: Table[Any], section: str, source: str) -> _Page:
        stamp, *lines = (self._store.get(KIND, self._key(table, section, source)) or b"").split(b"\n")
        if not lines:
            return _Page()
        valid_until, generation, notices = json.loads(stamp)
        if table.dated and (generation != self._generation or valid_until <= time.time()):
            return _Page()
        values: dict[str, Any] = {}
        for line in lines:
            values.update(codec.loads(dict[str, table.kind], line))  # type: ignore[name-defined]
        return _Page(values, valid_until, notices, lines)
