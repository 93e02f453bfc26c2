"""Every question for indexes and wheels. The result store answers it if it can, and the engine otherwise."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from compatcheck.lookup import tables
from compatcheck.lookup.explanations import if_stated_together
from compatcheck.lookup.requests import Environment, InstallRequest, Search, SingleRelease, Wheels
from compatcheck.lookup.result_store import ResultStore
from compatcheck.lookup.tables import Branch, Nearest, PackageOwners, RangeEnd, ResolvedVersions, Table
from compatcheck.model.queries import Answer, Query
from compatcheck.pins.model import EffectiveRequirement

if TYPE_CHECKING:
    from compatcheck.lookup.engine import QueryEngine

T = TypeVar("T")


class QueryCache:
    def __init__(self, results: ResultStore, engine: Callable[[], "QueryEngine"]) -> None:
        self._results, self._engine = results, engine
        self.notices: list[str] = []
        self.unread_bounds: set[str] = set()  # the distributions whose floor or newest release was refused

    def resolved(self, request: InstallRequest) -> ResolvedVersions:
        return self._one(
            tables.RESOLVED_VERSIONS, "", request.key, lambda: self._engine().installs.resolved(request), request.source
        )

    def floor(self, request: InstallRequest, requirement: EffectiveRequirement) -> SingleRelease | None:
        """The oldest release that the declared range allows and the target can install."""
        return self._bound(tables.FLOORS, 0, request, requirement)

    def newest(self, request: InstallRequest, requirement: EffectiveRequirement) -> SingleRelease | None:
        return self._bound(tables.NEWEST, -1, request, requirement)

    def claims(self, wheels: Environment, top_level: str) -> PackageOwners:
        return self._one(tables.PACKAGE_OWNERS, wheels.key, top_level, lambda: self._engine().claims(wheels, top_level))

    def expect(self, wheels: Environment, owners: Mapping[str, str]) -> None:
        """Start on these queries in the background."""
        self._engine().expect(wheels, owners)

    def answers(self, wheels: Wheels, owners: Mapping[str, str]) -> Mapping[str, Answer]:
        """The answer to each query in `owners`, which maps its text to the distribution that it belongs to."""

        def compute(texts: list[str]) -> dict[str, Answer]:
            return self._engine().answers(wheels, {text: owners[text] for text in texts})

        answers = self._results.get_or_compute(tables.ANSWERS, wheels.key, owners, compute)
        if not wheels.request.has_commands:
            return answers
        # Not stored, since the key of the wheels doesn't say which file states each.
        return {text: if_stated_together(answer, wheels.request) for text, answer in answers.items()}

    def holds(self, wheels: Wheels, program: str) -> bool | None:
        def compute() -> Branch:
            return Branch(self._engine().holds(wheels, program))

        return self._one(tables.BRANCHES, wheels.key, program, compute).taken

    def homes(self, wheels: Wheels, query: Query, answer: Answer) -> tuple[str, ...]:
        def compute() -> tables.Homes:
            return self._engine().homes(wheels, query, answer)

        return self._one(tables.HOMES, wheels.key, query.text, compute).modules

    def nearest(self, search: Search, texts: Sequence[str]) -> Mapping[str, Nearest]:
        """For each query, the release nearest the search's start that has the API."""

        def compute(unknown: list[str]) -> dict[str, Nearest]:
            from compatcheck.lookup.releases.history import Releases

            releases = Releases(self._engine(), self._results, search.request, search.requirement)
            return releases.nearest(search, unknown, self.notices.append)

        return self._results.get_or_compute(tables.NEAREST, search.key, texts, compute, search.request.source)

    def _bound(
        self, table: Table[RangeEnd], position: int, request: InstallRequest, requirement: EffectiveRequirement
    ) -> SingleRelease | None:
        def compute() -> RangeEnd:
            return self._engine().installs.range_end(request, requirement, position)

        key = f"{requirement.name}{requirement.declared_range}{request.python_suffix}"
        bound = self._one(table, "", key, compute, request.source)
        if bound.refusal:
            self.unread_bounds.add(requirement.name)
            self.notices.append(f"{requirement.name} {bound.version} was not checked, as {bound.refusal}")
            return None
        return SingleRelease(bound.key, request, requirement, bound.version) if bound.version else None

    def _one(self, table: Table[T], section: str, key: str, compute: Callable[[], T], source: str = "") -> T:
        return self._results.get_or_compute(table, section, [key], lambda _: {key: compute()}, source)[key]
