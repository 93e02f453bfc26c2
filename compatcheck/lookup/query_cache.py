"""Every question that `resolve` puts to indexes and wheels, answered from memory where it can be."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from compatcheck.lookup import tables
from compatcheck.lookup.requests import Alone, InstallRequest, Search, Together, Wheels
from compatcheck.lookup.result_store import Memory
from compatcheck.lookup.tables import Bound, Branch, Claims, Lineup, Nearest, Table
from compatcheck.model.queries import Answer, Query
from compatcheck.pins.model import Need

if TYPE_CHECKING:
    from compatcheck.lookup.engine import Wheelhouse

T = TypeVar("T")


class Oracle:
    def __init__(self, memory: Memory, wheelhouse: Callable[[], "Wheelhouse"]) -> None:
        self._memory, self._wheelhouse = memory, wheelhouse
        self.notices: list[str] = []

    def lineup(self, request: InstallRequest) -> Lineup:
        return self._one(tables.LINEUPS, "", request.key, lambda: self._wheelhouse().lineup(request), request.source)

    def floor(self, request: InstallRequest, need: Need) -> Alone | None:
        """The oldest release that the declared range allows and the target can install."""
        return self._bound(tables.FLOORS, 0, request, need)

    def newest(self, request: InstallRequest, need: Need) -> Alone | None:
        return self._bound(tables.NEWEST, -1, request, need)

    def claims(self, wheels: Together, top_level: str) -> Claims:
        return self._one(tables.CLAIMS, wheels.key, top_level, lambda: self._wheelhouse().claims(wheels, top_level))

    def expect(self, wheels: Together, owners: Mapping[str, str]) -> None:
        """Start on these queries in the background."""
        self._wheelhouse().expect(wheels, owners)

    def answers(self, wheels: Wheels, owners: Mapping[str, str]) -> Mapping[str, Answer]:
        """The answer to each query in `owners`, which maps its text to the distribution that it belongs to."""

        def learn(texts: list[str]) -> dict[str, Answer]:
            return self._wheelhouse().answers(wheels, {text: owners[text] for text in texts})

        return self._memory.recall(tables.ANSWERS, wheels.key, owners, learn)

    def holds(self, wheels: Wheels, program: str) -> bool | None:
        def learn() -> Branch:
            return Branch(self._wheelhouse().holds(wheels, program))

        return self._one(tables.BRANCHES, wheels.key, program, learn).taken

    def homes(self, wheels: Wheels, query: Query, answer: Answer) -> tuple[str, ...]:
        def learn() -> tables.Homes:
            return self._wheelhouse().homes(wheels, query, answer)

        return self._one(tables.HOMES, wheels.key, query.text, learn).modules

    def nearest(self, search: Search, texts: Sequence[str]) -> Mapping[str, Nearest]:
        """For each query, the release nearest the search's start that has the API."""

        def learn(unknown: list[str]) -> dict[str, Nearest]:
            from compatcheck.lookup.releases.history import Releases

            releases = Releases(self._wheelhouse(), self._memory, search.request, search.need)
            return releases.nearest(search, unknown, self.notices.append)

        return self._memory.recall(tables.NEAREST, search.key, texts, learn, search.request.source)

    def _bound(self, table: Table[Bound], position: int, request: InstallRequest, need: Need) -> Alone | None:
        def learn() -> Bound:
            from compatcheck.lookup.engine import wheel_key

            releases = self._wheelhouse().candidates(request, need, need.promised)
            return Bound(releases[position].version, wheel_key(releases[position])) if releases else Bound()

        bound = self._one(table, "", f"{need.name}{need.promised}", learn, request.source)
        return Alone(bound.key, request, need, bound.version) if bound.version else None

    def _one(self, table: Table[T], section: str, key: str, learn: Callable[[], T], source: str = "") -> T:
        return self._memory.recall(table, section, [key], lambda _: {key: learn()}, source)[key]
