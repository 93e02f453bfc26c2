"""The file of findings that a team has accepted, one a line so that it diffs and merges well."""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Iterable

from compatcheck.model.findings import Finding, Severity, Unverified
from compatcheck.settings.model import Settings
from compatcheck.settings.names import BASELINE_FILE
from compatcheck.settings.saved_text import read_saved_text
from compatcheck.settings.spelling import unknown_word
from compatcheck.support.atomic import write_within
from compatcheck.support.errors import CompatcheckError
from compatcheck.suppress.fingerprints import subject_of
from compatcheck.suppress.model import Baseline, BaselineEntry
from compatcheck.suppress.selection import exclusion, in_paths, is_selected

SCHEMA = 1
_ENTRY_KEYS = tuple(field.name for field in dataclasses.fields(BaselineEntry))


def read_baseline(root: str) -> Baseline | None:
    """The baseline at `root`, where there is one."""
    path = os.path.join(root, BASELINE_FILE)
    if not os.path.lexists(path):
        return None
    text = read_saved_text(path)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise _damaged(error.lineno, f"not valid JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(1, "not valid JSON") from error
    entries = tuple(_entry(item, text) for item in _items(document, text))
    found = ((number, re.search(r'"fingerprint":\s*"(\w+)"', line)) for number, line in enumerate(text.split("\n"), 1))
    return Baseline(entries, {match[1]: number for number, match in found if match})


def write_baseline(settings: Settings, findings: Iterable[Finding], unverified: Iterable[Unverified] = ()) -> int:
    """Accept the errors and warnings among `findings`, keep what this run did not look at, and return the total."""
    entries = {
        BaselineEntry(finding.place.path, finding.rule, finding.scope, subject_of(finding), finding.fingerprint)
        for finding in findings
        if finding.severity is not Severity.NOTE
    }
    # A full run replaces the file unread, which is also the way to repair a damaged one.
    partial = settings.paths or settings.select or settings.ignore or settings.exclude or settings.unchecked
    if partial and (old := read_baseline(settings.root)):
        looked_at = entry_filter(settings, unverified)
        entries.update(entry for entry in old.entries if not looked_at(entry))
    lines = ",".join(f"\n    {json.dumps(dataclasses.asdict(entry))}" for entry in sorted(entries))
    text = f'{{\n  "schema": {SCHEMA},\n  "findings": [{lines}\n  ]\n}}\n'
    write_within(settings.root, BASELINE_FILE, text.encode())
    return len(entries)


def entry_filter(settings: Settings, unverified: Iterable[Unverified]) -> Callable[[BaselineEntry], bool]:
    """A test of whether this run would have come upon an entry's finding."""
    excluded = exclusion(settings.exclude)
    unknown: dict[str, list[str]] = {}
    for use in unverified:
        unknown.setdefault(use.path, []).append(f"{use.api}.")
    return lambda entry: (
        in_paths(settings.paths, entry.path)
        and is_selected(settings, entry.rule)
        and not excluded(entry.path)
        and not any(api.startswith(f"{entry.api}.") for api in unknown.get(entry.path, ()))
    )


def _items(document: object, text: str) -> list[object]:
    if isinstance(document, dict) and isinstance(schema := document.get("schema"), int) and schema != SCHEMA:
        raise CompatcheckError(
            f"{BASELINE_FILE} has schema {schema}, and this compatcheck reads schema {SCHEMA}: "
            "upgrade compatcheck, or delete the file and run `compatcheck check --write-baseline`"
        )
    table = _with_keys(document, ("schema", "findings"), text)
    if table["schema"] != SCHEMA:
        raise _damaged(_line_of("schema", text), f"`schema` must be {SCHEMA}")
    if not isinstance(items := table["findings"], list):
        raise _damaged(_line_of("findings", text), "`findings` must be a list")
    return items


def _entry(item: object, text: str) -> BaselineEntry:
    table = _with_keys(item, _ENTRY_KEYS, text)
    for key, value in table.items():
        if not isinstance(value, str):
            raise _damaged(_line_of(table["fingerprint"], text), f"`{key}` must be a string")
    return BaselineEntry(*(str(table[key]) for key in _ENTRY_KEYS))


def _with_keys(item: object, keys: tuple[str, ...], text: str) -> dict[str, object]:
    if not isinstance(item, dict):
        raise _damaged(_line_of(item, text), f"expected an object with the keys {', '.join(keys)}")
    for key in item:
        if key not in keys:
            raise _damaged(_line_of(key, text), unknown_word("key", key, keys).removesuffix("?"))
    for key in keys:
        if key not in item:
            raise _damaged(_line_of(item.get("fingerprint") or item.get("path"), text), f"the key `{key}` is missing")
    return item


def _line_of(value: object, text: str) -> int:
    return text.count("\n", 0, max(text.find(json.dumps(value)), 0)) + 1 if isinstance(value, str) else 1


def _damaged(line: int, fault: str) -> CompatcheckError:
    remedy = "Restore the file, or delete it and run `compatcheck check --write-baseline`"
    return CompatcheckError(f"{BASELINE_FILE}:{line}: {fault}. {remedy}")
