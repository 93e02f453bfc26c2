"""Stores what was learnt of a library under the wheels that it rests on, so that other sets of wheels can use it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from compatcheck.lookup.installed import InstalledSet
from compatcheck.lookup.result_store import CachedResultStore, Compute
from compatcheck.lookup.tables import Table
from compatcheck.support import codec
from compatcheck.surface.dependencies import Dependencies

T = TypeVar("T")

# For one subject, each list of dependencies under which something is stored.
DEPENDENCIES = Table("dependencies", Dependencies)


class LibraryStore:
    """The view from one set of wheels. A subject is a top-level name, or the text of a program.

    Looking a subject up takes two steps: its lists of dependencies, and then for each list the values that are stored
    under what this set of wheels has for those names.
    """

    def __init__(self, results: CachedResultStore, wheels: InstalledSet, python_suffix: str) -> None:
        self._results, self._wheels, self._python_suffix = results, wheels, python_suffix
        self._known: dict[tuple[Table[Any], str], dict[str, Any]] = {}

    def known(self, table: Table[T], subject: str) -> Mapping[str, T]:
        if (table, subject) not in self._known:
            values = self._known[table, subject] = {}
            for section in self._sections(subject):
                values.update(self._results.known(table, section))
        return self._known[table, subject]

    def is_from_earlier_run(self, table: Table[Any], subject: str) -> bool:
        """Whether an earlier run has stored a value that holds for these wheels."""
        return any(self._results.has_stored(table, section) for section in self._sections(subject))

    def put(self, table: Table[T], subject: str, dependencies: Dependencies, values: Mapping[str, T]) -> None:
        if values:
            self._results.put(DEPENDENCIES, self._subject_key(subject), {codec.digest(dependencies): dependencies})
            self._results.put(table, self._section(subject, dependencies), values)
            self._known.pop((table, subject), None)

    def of_files(self, table: Table[T], basis: object, keys: Iterable[str], compute: Compute[T]) -> Mapping[str, T]:
        """For values that rest only on the files of known wheels, which `basis` identifies."""
        return self._results.get_or_compute(table, codec.digest(basis), keys, compute)

    def stored(self, table: Table[T], basis: object) -> Mapping[str, T]:
        """What `of_files` has computed so far."""
        return self._results.known(table, codec.digest(basis))

    def _subject_key(self, subject: str) -> str:
        return codec.digest(subject, self._wheels.identity_of(subject), self._python_suffix)

    def _sections(self, subject: str) -> list[str]:
        lists = self._results.known(DEPENDENCIES, self._subject_key(subject)).values()
        return [self._section(subject, dependencies) for dependencies in lists]

    def _section(self, subject: str, dependencies: Dependencies) -> str:
        holders = list(map(self._wheels.identity_of, dependencies.top_levels))
        versions = list(map(self._wheels.version_of, dependencies.versions))
        return codec.digest(self._subject_key(subject), dependencies, holders, versions)
