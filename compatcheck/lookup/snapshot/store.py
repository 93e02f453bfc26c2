"""A snapshot as a `ResultStore`. It answers new queries from its summaries, and notes what it can't answer."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from compatcheck.lookup.result_store import Compute
from compatcheck.lookup.snapshot.errors import StaleSnapshotError
from compatcheck.lookup.snapshot.file import Snapshot
from compatcheck.lookup.snapshot.tables import MODULES, PATCHERS, STORED_NAMES
from compatcheck.lookup.tables import ANSWERS, BRANCHES, HOMES, NEAREST, Branch, Homes, Nearest, Table
from compatcheck.model.queries import NO_SIGNATURE, Answer, FailureKind, Query, Verdict, unknown
from compatcheck.surface.summaries.answers import answer_from

T = TypeVar("T")

_NOT_HELD = "the snapshot holds no answer to this"
_NEVER_HELD = unknown("a snapshot of format 1 holds no answer to this kind of question")


class SnapshotStore:
    def __init__(self, snapshot: Snapshot) -> None:
        self.is_first_format = snapshot.is_first_format
        self._sections: Any = functools.cache(snapshot.sections)
        self.gaps: set[str] = set()  # what the indexes could add, each in words that follow "it has no answer for"

    def section(self, table: Table[T], name: str = "") -> Mapping[str, T]:
        found: Mapping[str, T] = self._sections(table).get(name, {})
        return found

    def get_or_compute(
        self, table: Table[T], section: str, keys: Iterable[str], compute: Compute[T], source: str = ""
    ) -> Mapping[str, T]:
        entries = self.section(table, section)
        return {key: entries[key] if key in entries else self._new(table, section, key) for key in sorted(keys)}

    def _new(self, table: Table[Any], section: str, key: str) -> Any:
        if table is ANSWERS:
            return self._answer(section, Query.parse(key))
        if table is BRANCHES:
            self.gaps.add(f"the test `{key.rstrip().splitlines()[-1]}`")
            return Branch()
        if table is HOMES or table is NEAREST:
            self.gaps.add(f"where else `{Query.parse(key).api}` exists")
            return Homes() if table is HOMES else Nearest()
        raise StaleSnapshotError(f"it lacks the releases of `{key}`")

    def _answer(self, section: str, query: Query) -> Answer:
        if self.is_first_format:
            if query.follows_objects:
                return _NEVER_HELD
            raise StaleSnapshotError(f"the project now uses `{query.api}`{' with other arguments' * bool(query.call)}")
        if answer := self._from_summaries(section, query):
            return answer
        if query.module not in self._known_modules:
            raise StaleSnapshotError(f"the project now imports `{query.module}`")
        summary = self.section(MODULES, section).get(query.module)
        if summary and summary.imported.verdict is Verdict.UNKNOWN:
            return summary.imported
        self.gaps.add(f"`{query.api}`")
        name = self._from_summaries(section, query.up_to(len(query.steps) - 2)) if query.call else None
        found = unknown(f"{NO_SIGNATURE}: {_NOT_HELD}" if name and name.exists else _NOT_HELD)
        # What the import adds to other modules keeps their names from being reported.
        return replace(found, patches=summary.imported.patches) if summary and not query.steps else found

    def _from_summaries(self, section: str, query: Query) -> Answer | None:
        summaries = self.section(MODULES, section)
        answer = answer_from(summaries, query)
        failure = answer.failure if answer else None
        if failure is None or failure.kind not in (FailureKind.NAME, FailureKind.ATTRIBUTE):
            return answer
        return None if self._may_be_set(section, failure.distribution, failure.missing.rpartition(".")[2]) else answer

    def _may_be_set(self, section: str, distribution: str, name: str) -> bool:
        """Whether the veto could find a trace of the name."""
        patchers, stored = self.section(PATCHERS, section).get(distribution), self.section(STORED_NAMES)
        if patchers is None or not all(wheel in stored for wheel in patchers.names):
            return True
        patterns = (pattern for wheel in patchers.names for pattern in stored[wheel].names)
        return any(pattern == name or ("*" in pattern and fnmatchcase(name, pattern)) for pattern in patterns)

    @functools.cached_property
    def _known_modules(self) -> set[str]:
        sections = (*self._sections(MODULES).values(), *self._sections(ANSWERS).values())
        return {Query.parse(key).module for section in sections for key in section}
