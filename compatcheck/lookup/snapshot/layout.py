"""The text of a snapshot: one line an entry, in a fixed order, so that a diff shows just what changed."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from compatcheck.lookup.result_store import Entries
from compatcheck.lookup.snapshot.codec import to_plain
from compatcheck.lookup.snapshot.tables import MODULES, PINS, SNAPSHOT_TABLES
from compatcheck.lookup.tables import RESOLVED_VERSIONS
from compatcheck.model.target import Target

FORMAT_VERSION = 2  # it only adds keys to format 1, so one reader serves both
OTHER_PYTHONS = "other_pythons"  # the same tables again, for each Python after the first
# How many levels of an entry get lines of their own.
_LEVELS = {RESOLVED_VERSIONS.name: 2, PINS.name: 2, MODULES.name: 4}
_LEAST_SHARED = 8

_Address = tuple[str, str, str]  # of an object: its set of wheels, its module and its key


def snapshot_text(entries: Mapping[Target, Entries]) -> str:
    """The targets differ only in Python."""
    first, *others = entries
    head = {"version": FORMAT_VERSION, "python": first.python_version, "platform": first.platform}
    members = {key: json.dumps(value) for key, value in head.items()} | _tables(entries[first], depth=1)
    if others:
        parts = {target.python_version: _object(_tables(entries[target], depth=3), depth=2) for target in others}
        members[OTHER_PYTHONS] = _object(parts, depth=1)
    return _object(members, depth=0) + "\n"


def _tables(entries: Entries, depth: int) -> dict[str, str]:
    members = {}
    for table in SNAPSHOT_TABLES:
        sections = {
            section: {key: to_plain(value) for key, value in sorted(values.items())}
            for section, values in sorted(entries.get(table.name, {}).items())
            if values
        }
        if table is MODULES:
            _share_members(sections)
        if sections:
            members[table.name] = _text(sections, 2 + _LEVELS.get(table.name, 0), depth)
    return members


def _text(plain: Any, levels: int, depth: int) -> str:
    if not (levels and plain and isinstance(plain, dict)):
        return json.dumps(plain)
    return _object({key: _text(value, levels - 1, depth + 1) for key, value in plain.items()}, depth)


def _object(members: Mapping[str, str], depth: int) -> str:
    indent = " " * depth
    lines = ",\n".join(f"{indent} {json.dumps(key)}: {text}" for key, text in members.items())
    return f"{{\n{lines}\n{indent}}}"


def _share_members(sections: dict[str, dict[str, Any]]) -> None:
    """Classes inherit and releases repeat most members, so an object lists only how it differs from an earlier one."""
    holders: dict[tuple[str, str], list[_Address]] = defaultdict(list)
    written: dict[_Address, dict[str, str]] = {}
    for section, modules in sections.items():
        for module, summary in modules.items():
            for key, plain in summary.get("objects", {}).items() if isinstance(summary, dict) else ():
                own = {name: json.dumps(member) for name, member in plain.get("members", {}).items()}
                shared = Counter(address for member in own.items() for address in holders[member])
                saved = {other: count - len(written[other].keys() - own.keys()) // 4 for other, count in shared.items()}
                like = max(saved, key=saved.__getitem__, default=None)
                if like and saved[like] >= _LEAST_SHARED:
                    changed = {name: plain["members"][name] for name in own if written[like].get(name) != own[name]}
                    changed |= dict.fromkeys(written[like].keys() - own.keys())
                    summary["objects"][key] = {"like": like, **plain, "members": dict(sorted(changed.items()))}
                    if not changed:
                        continue
                written[section, module, key] = own
                for member in own.items():
                    holders[member].append((section, module, key))


def with_all_members(summary: Any, sections: Mapping[str, Any]) -> Any:
    """A module's entry with each `like` resolved. Raises ValueError where one leads nowhere."""

    def members_of(plain: Any) -> dict[str, Any]:
        inherited = {}
        if "like" in plain:
            section, module, key = plain["like"]
            inherited = members_of(sections[section][module]["objects"][key])
        return {name: member for name, member in (inherited | plain.get("members", {})).items() if member is not None}

    if not isinstance(summary, dict):
        return summary
    try:
        objects = {key: {**plain, "members": members_of(plain)} for key, plain in summary.get("objects", {}).items()}
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("its objects are not tables, or one is like another that is not there") from error
    return {**summary, "objects": objects}
