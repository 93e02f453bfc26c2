"""Reads a snapshot. Each entry is decoded and checked when it is first needed."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from packaging.version import Version

from compatcheck.index.platforms import platform_target
from compatcheck.lookup.snapshot.codec import from_plain
from compatcheck.lookup.snapshot.errors import DamagedSnapshotError, StaleSnapshotError
from compatcheck.lookup.snapshot.layout import FORMAT_VERSION, OTHER_PYTHONS, with_all_members
from compatcheck.lookup.snapshot.tables import MODULES, SNAPSHOT_TABLES
from compatcheck.lookup.tables import Nearest, RangeEnd, ResolvedVersions, Table
from compatcheck.model.queries import AT_IMPORT, Answer, FailureKind, Query, Verdict
from compatcheck.model.target import Target
from compatcheck.settings.names import SNAPSHOT_FILE
from compatcheck.settings.saved_text import read_saved_text
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.records import Record
from compatcheck.surface.summaries.model import ModuleSummary

T = TypeVar("T")

_PYTHON = r"3(?:\.[0-9]{1,2}){1,2}"


class Snapshot(Record, frozen=True):
    python: str
    platform: str
    document: dict[str, Any]

    @property
    def pythons(self) -> tuple[str, ...]:
        return (self.python, *self.document.get(OTHER_PYTHONS, {}))

    def for_python(self, python: str) -> "Snapshot":
        """The part that holds this Python, if another part does."""
        if (tables := self.document.get(OTHER_PYTHONS, {}).get(python)) is not None:
            return Snapshot(python, self.platform, {**tables, "version": self.document["version"]})
        return self

    @property
    def is_first_format(self) -> bool:
        return bool(self.document["version"] == 1)

    def require_target(self, target: Target) -> None:
        if (self.python, self.platform) != (target.python_version, target.platform):
            # One that holds several Pythons gets one more, and otherwise its Python is replaced.
            kept = self.pythons if len(self.pythons) > 1 else ()
            pythons = ",".join((*kept, target.python_version))
            options = f" --python-version {pythons}" * (self.python != target.python_version)
            options += f" --platform {target.platform}" * (self.platform != target.platform)
            raise StaleSnapshotError(f"it is for Python {', '.join(self.pythons)} on {self.platform}", options)

    def sections(self, table: Table[T]) -> dict[str, "Section[T]"]:
        sections = self.document.get(table.name, {})
        return {name: Section(table, entries, sections) for name, entries in sections.items()}


class Section(Mapping[str, T]):
    def __init__(self, table: Table[T], entries: Mapping[str, Any], siblings: Mapping[str, Any]) -> None:
        self._table, self._entries, self._siblings = table, entries, siblings
        self._decoded: dict[str, T] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> T:
        if key not in self._decoded:
            plain, table = self._entries[key], self._table
            try:
                plain = with_all_members(plain, self._siblings) if table.name == MODULES.name else plain
                self._decoded[key] = _sound(key, from_plain(table.kind, plain))
            except ValueError as error:
                raise DamagedSnapshotError(f"the entry {key!r} under {table.name!r}: {error}") from error
        return self._decoded[key]


def _sound(key: str, value: Any) -> Any:
    """Raises ValueError for what has the right shape, and still can't be true."""
    if isinstance(value, ModuleSummary):
        _sound(key, value.imported)
    if isinstance(value, Answer):
        failure = value.failure
        is_proven = bool(failure and failure.missing and (failure.raises or failure.kind is FailureKind.PATCH))
        if (value.verdict is Verdict.ABSENT) != is_proven:
            raise ValueError("an absent API needs its proof, and no other has one")
        steps = [part.step for part in (failure, value.provisional, *value.deprecations) if part]
        if not all(AT_IMPORT <= step < len(Query.parse(key).steps) for step in steps):
            raise ValueError("its proof is for another API")
    if isinstance(value, RangeEnd | Nearest) and value.version is not None:
        Version(value.version)  # it will be compared
    for version in value.versions.values() if isinstance(value, ResolvedVersions) else ():
        Version(version)
    return value


def read_snapshot(root: str, *, only_target: bool = False) -> Snapshot | None:
    """With `only_target`, a damaged file gives an empty snapshot for the target that its text still names."""
    path = os.path.join(root, SNAPSHOT_FILE)
    if not os.path.lexists(path):
        return None
    text = read_saved_text(path)
    try:
        return _parsed(text)
    except DamagedSnapshotError:
        if not only_target:
            raise
    # Where the two sides of a merge conflict name different targets, the first is the current branch's.
    python, platform = (next(iter(re.findall(rf'"{key}"\s*:\s*"([^"]*)"', text)), "") for key in ("python", "platform"))
    others = {other: dict[str, Any]() for other in re.findall(rf'"({_PYTHON})"\s*:\s*\{{', text)}
    document = {"version": FORMAT_VERSION, OTHER_PYTHONS: others}
    return Snapshot(python, platform, document) if _names_a_target(python, platform) else None


def _parsed(text: str) -> Snapshot:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        has_conflict = re.search(r"^<{7}", text, re.MULTILINE)
        raise DamagedSnapshotError("it has a merge conflict" if has_conflict else str(error)) from error
    version = document.get("version") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise DamagedSnapshotError("it has no format version")
    if version > FORMAT_VERSION:
        raise CompatcheckError(f"{SNAPSHOT_FILE} has format version {version}: upgrade compatcheck to read it")
    others = document.get(OTHER_PYTHONS, {})
    if not isinstance(others, dict) or not all(isinstance(tables, dict) for tables in others.values()):
        raise DamagedSnapshotError(f"{OTHER_PYTHONS!r} is not a table of tables")
    if not all(_names_a_target(python, document.get("platform")) for python in (document.get("python"), *others)):
        raise DamagedSnapshotError("it doesn't name its Python and platform")
    for tables, table in itertools.product((document, *others.values()), SNAPSHOT_TABLES):
        sections = tables.get(table.name, {})
        if not isinstance(sections, dict) or not all(isinstance(entries, dict) for entries in sections.values()):
            raise DamagedSnapshotError(f"{table.name!r} is not a table of tables")
    return Snapshot(document["python"], document["platform"], document)


def _names_a_target(python: object, platform: object) -> bool:
    """They become the defaults, and a later refusal of either would blame a setting and block a new snapshot."""
    if not (isinstance(python, str) and isinstance(platform, str) and re.fullmatch(_PYTHON, python)):
        return False
    try:
        platform_target(platform)
    except CompatcheckError:
        return False
    return True
