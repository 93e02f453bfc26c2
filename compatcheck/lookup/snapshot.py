"""The snapshot: all that one check learnt from indexes and wheels, in a file to commit."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from packaging.version import Version

from compatcheck.index.platforms import platform_target
from compatcheck.lookup.result_store import Compute, Entries
from compatcheck.lookup.snapshot_codec import from_plain, to_plain
from compatcheck.lookup.tables import ANSWERS, RESOLVED_VERSIONS, TABLES, Nearest, RangeEnd, Table
from compatcheck.model.queries import AT_IMPORT, Answer, FailureKind, Query, Verdict, unknown
from compatcheck.model.target import Target
from compatcheck.settings.names import SNAPSHOT_FILE
from compatcheck.settings.saved_text import read_saved_text
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.records import Record

T = TypeVar("T")

FORMAT_VERSION = 2  # it only adds optional keys to format 1, so one reader serves both
_OTHERS = "other_pythons"  # the same tables again, for each Python after the first
REFRESH = "run `compatcheck snapshot{}` in its folder, and commit the file"
_NEVER_HELD = unknown("a snapshot of format 1 holds no answer to this kind of question")


class StaleSnapshotError(CompatcheckError):
    def __init__(self, why: str, options: str = "") -> None:
        super().__init__(f"{SNAPSHOT_FILE} is stale, as {why}: {REFRESH.format(options)}")


class DamagedSnapshotError(CompatcheckError):
    def __init__(self, why: str) -> None:
        super().__init__(f"{SNAPSHOT_FILE} is damaged ({why}): {REFRESH.format('')}")


class Snapshot(Record, frozen=True):
    """A `ResultStore` that computes nothing new."""

    python: str
    platform: str
    document: dict[str, Any]

    @property
    def pythons(self) -> tuple[str, ...]:
        return (self.python, *self.document.get(_OTHERS, {}))

    def for_python(self, python: str) -> "Snapshot":
        """The part that holds this Python, if another part does."""
        if (tables := self.document.get(_OTHERS, {}).get(python)) is not None:
            return Snapshot(python, self.platform, {**tables, "version": self.document["version"]})
        return self

    @property
    def is_first_format(self) -> bool:
        return bool(self.document["version"] == 1)

    @property
    def notices(self) -> tuple[str, ...]:
        if not self.is_first_format:
            return ()
        unverified = "deprecations and some uses of objects are unverified"
        return (f"{SNAPSHOT_FILE} has format 1, so {unverified}: {REFRESH.format('')}",)

    def require_target(self, target: Target) -> None:
        if (self.python, self.platform) != (target.python_version, target.platform):
            # One that holds several Pythons gets one more, and otherwise its Python is replaced.
            kept = self.pythons if len(self.pythons) > 1 else ()
            pythons = ",".join((*kept, target.python_version))
            options = f" --python-version {pythons}" * (self.python != target.python_version)
            options += f" --platform {target.platform}" * (self.platform != target.platform)
            raise StaleSnapshotError(f"it is for Python {', '.join(self.pythons)} on {self.platform}", options)

    def get_or_compute(
        self, table: Table[T], section: str, keys: Iterable[str], compute: Compute[T], source: str = ""
    ) -> Mapping[str, T]:
        entries, found = self.document.get(table.name, {}).get(section, {}), dict[str, Any]()
        is_of_old_answers = self.document["version"] == 1 and table.name == ANSWERS.name
        for key in sorted(keys):
            if key not in entries and is_of_old_answers and Query.parse(key).follows_objects:
                found[key] = _NEVER_HELD
                continue
            if key not in entries:
                raise StaleSnapshotError(_what_is_new(table, key))
            try:
                found[key] = _sound(key, from_plain(table.kind, entries[key]))
            except ValueError as error:
                raise DamagedSnapshotError(f"the entry {key!r} under {table.name!r}: {error}") from error
        return found


def _sound(key: str, value: Any) -> Any:
    """Raises ValueError for what has the right shape, and still can't be true."""
    if isinstance(value, Answer):
        failure = value.failure
        is_proven = failure is not None and (bool(failure.raises) or failure.kind is FailureKind.PATCH)
        if (value.verdict is Verdict.ABSENT) != is_proven:
            raise ValueError("an absent API needs its proof, and no other has one")
        steps = [part.step for part in (failure, value.provisional, *value.deprecations) if part]
        if not all(AT_IMPORT <= step < len(Query.parse(key).steps) for step in steps):
            raise ValueError("its proof is for another API")
    if isinstance(value, RangeEnd | Nearest) and value.version is not None:
        Version(value.version)  # it will be compared
    return value


def _what_is_new(table: Table[Any], key: str) -> str:
    if table.name == RESOLVED_VERSIONS.name:
        return "the declarations have changed"
    if table.name == ANSWERS.name:
        return f"it lacks `{key.replace(':', '.').replace(' ', '')}`"
    last_line = key.rstrip().rpartition("\n")[2]
    return f"it lacks `{last_line}` under {table.name!r}"


def read_snapshot(root: str) -> Snapshot | None:
    path = os.path.join(root, SNAPSHOT_FILE)
    if not os.path.lexists(path):
        return None
    try:
        document = json.loads(read_saved_text(path))
    except (ValueError, RecursionError) as error:
        raise DamagedSnapshotError(str(error)) from error
    version = document.get("version") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise DamagedSnapshotError("it has no format version")
    if version > FORMAT_VERSION:
        raise CompatcheckError(f"{SNAPSHOT_FILE} has format version {version}: upgrade compatcheck to read it")
    others = document.get(_OTHERS, {})
    if not isinstance(others, dict) or not all(isinstance(tables, dict) for tables in others.values()):
        raise DamagedSnapshotError(f"{_OTHERS!r} is not a table of tables")
    if not all(_names_a_target(python, document.get("platform")) for python in (document.get("python"), *others)):
        raise DamagedSnapshotError("it doesn't name its Python and platform")
    for tables, table in itertools.product((document, *others.values()), TABLES):
        sections = tables.get(table.name, {})
        if not isinstance(sections, dict) or not all(isinstance(entries, dict) for entries in sections.values()):
            raise DamagedSnapshotError(f"{table.name!r} is not a table of tables")
    return Snapshot(document["python"], document["platform"], document)


def _names_a_target(python: object, platform: object) -> bool:
    """They become the defaults, and a later refusal of either would blame a setting and block a new snapshot."""
    if not (isinstance(python, str) and isinstance(platform, str) and re.fullmatch(r"3(\.[0-9]{1,2}){1,2}", python)):
        return False
    try:
        platform_target(platform)
    except CompatcheckError:
        return False
    return True


def snapshot_text(entries: Mapping[Target, Entries]) -> str:
    """One line an entry, in a fixed order, so that a diff shows just what changed. Targets differ only in Python."""
    first, *others = entries
    head = {"version": FORMAT_VERSION, "python": first.python_version, "platform": first.platform}
    members = {key: json.dumps(value) for key, value in head.items()} | _tables(entries[first], depth=1)
    if others:
        parts = {target.python_version: _object(_tables(entries[target], depth=3), depth=2) for target in others}
        members[_OTHERS] = _object(parts, depth=1)
    return _object(members, depth=0) + "\n"


def _tables(entries: Entries, depth: int) -> dict[str, str]:
    members = {}
    for table in TABLES:
        sections = {
            section: _object({key: _value(table, value, depth) for key, value in sorted(values.items())}, depth + 1)
            for section, values in sorted(entries.get(table.name, {}).items())
            if values
        }
        if sections:
            members[table.name] = _object(sections, depth)
    return members


def _value(table: Table[Any], value: Any, depth: int) -> str:
    if table.name == RESOLVED_VERSIONS.name:
        return json.dumps(to_plain(value), indent=1).replace("\n", "\n" + " " * (depth + 2))
    return json.dumps(to_plain(value))


def _object(members: Mapping[str, str], depth: int) -> str:
    indent = " " * depth
    lines = ",\n".join(f"{indent} {json.dumps(key)}: {text}" for key, text in members.items())
    return f"{{\n{lines}\n{indent}}}"
