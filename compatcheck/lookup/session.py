"""One run's access to indexes and wheels, through the cache."""

from typing import TYPE_CHECKING, Self

from compatcheck.cache.store import Store
from compatcheck.index.generation import page_generation
from compatcheck.lookup.query_cache import QueryCache
from compatcheck.lookup.result_store import CachedResultStore
from compatcheck.model.queries import Query
from compatcheck.model.target import Target
from compatcheck.settings.model import Settings
from compatcheck.support import codec
from compatcheck.support.progress import Progress

if TYPE_CHECKING:
    from compatcheck.lookup.engine import QueryEngine


class LookupSession:
    """A context manager. Computed results are saved on exit, even if the run fails."""

    def __init__(self, settings: Settings, target: Target, store: Store, code_key: str, progress: Progress) -> None:
        self._target, self._store, self._progress = target, store, progress
        self._engine: QueryEngine | None = None
        generation = None if settings.refresh else page_generation(store)
        self.results = CachedResultStore(store, codec.digest(code_key, target), generation)
        self.query_cache = QueryCache(self.results, self.engine)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._engine is not None:
            self._engine.close()
            self.results.save(
                self._engine.installs.valid_until, page_generation(self._store), self._engine.installs.notices
            )

    def engine(self) -> "QueryEngine":
        if self._engine is None:
            from compatcheck.lookup.engine import QueryEngine

            self._engine = QueryEngine(self._target, self._store, self.results, self._progress)
        return self._engine

    @property
    def notices(self) -> list[str]:
        of_pages = self.results.notices.union(self._engine.installs.notices if self._engine else ())
        return [*self._internal_errors(), *self.query_cache.notices, *sorted(of_pages)]

    @property
    def is_complete(self) -> bool:
        """Whether every question was answered, with no failure and no internal error."""
        return self.results.complete and not self.results.internal_errors

    def _internal_errors(self) -> list[str]:
        apis = sorted({Query.parse(text).api for text in self.results.internal_errors})
        if not apis:
            return []
        others = f" and {len(apis) - 1} more" if len(apis) > 1 else ""
        return [
            f"an internal error of compatcheck left `{apis[0]}`{others} unknown in at least one release: "
            "set COMPATCHECK_DEBUG=1 for the details, and please report it"
        ]

    @property
    def valid_until(self) -> float:
        """Until when a result from this session may be reused. One that includes a failure is never reused."""
        if not self.is_complete:
            return 0
        return (
            min(self.results.valid_until, self._engine.installs.valid_until)
            if self._engine
            else self.results.valid_until
        )
