"""A setup script's `setup()` calls as plain data, with a `Gap` for whatever can't be worked out."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from compatcheck.evaluate import MISSING, MORE, Either, Instance, Unknown, Value, cause_in, either, options_of
from compatcheck.pins.formats.table import REQUIREMENTS_ENDINGS, is_main_file
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.setup_py.host import SetupHost
from compatcheck.pins.setup_py.origins import name_of
from compatcheck.pins.setup_py.script import WANTED, Evaluation, Gap, MissingFile, SetupCall, without_statement
from compatcheck.pins.setup_py.stand_ins import describe

# A statement that is certain to raise, such as a check for a compiler, says nothing about the requirements.
MAX_STATEMENTS_SKIPPED = 4
MAX_MISSING_FILES = 8  # each costs an evaluation
_TRACER = "from-the-missing-file"
_UNNAMED = "unknown"  # an extra whose name can't be worked out


def evaluate(parsed: ParsedFile, path: str, text: str) -> Evaluation:
    failure = None
    for _ in range(MAX_STATEMENTS_SKIPPED + 1):
        host = SetupHost(parsed, path, text)
        error = host.run()
        if error is None or host.calls:
            break
        failure = failure or Gap(describe(error), path, error.trace[0].line)
        text = without_statement(text, error.trace[0].line) or ""
    call = SetupCall(host.calls[0].line, _arguments(host, _merged(host.calls))) if host.calls else None
    missing = _missing_files(host, parsed.folder) if call and host.not_found else ()
    return Evaluation(call, list(host.documents.values()), failure, missing)


def _missing_files(host: SetupHost, folder: str) -> tuple[MissingFile, ...]:
    """Those whose requirements are lost. A name doesn't tell, so each is supposed to hold one, to see where it goes.

    A file is optional if another source takes its place, or if it is no main file and only adds to a list.
    """
    lost: dict[str, MissingFile] = {}
    for path in [path for path in host.not_found if path.endswith(REQUIREMENTS_ENDINGS)][:MAX_MISSING_FILES]:
        trial = host.supposing(path, f"{_TRACER}==1\n")
        trial.run()
        supposed = _lists(trial)
        for extra, real in _lists(host).items():
            added = supposed.get(extra, set())
            is_fed = any(isinstance(item, str) and item.startswith(_TRACER) for item in added)
            if is_fed and real <= added and (not real or is_main_file(path, folder)):
                lost.setdefault(extra, MissingFile(path, extra))
    return tuple(lost.values())


def _lists(host: SetupHost) -> dict[str, set[str | Gap]]:
    """The requirements of each extra, and under the empty name those required outright."""
    given = _arguments(host, _merged(host.calls))
    lists = {**given.get("extras_require", {}), "": given.get("install_requires", [])}
    return {extra: set(listed) - {""} for extra, listed in lists.items()}


def _merged(calls: list[SetupCall]) -> dict[Value, Value]:
    """The arguments of whichever of these calls is made."""
    names = dict.fromkeys(name for call in calls for name in call.arguments)
    return {name: either(call.arguments.get(name, MISSING) for call in calls) for name in names}


def _arguments(host: SetupHost, given: dict[Value, Value]) -> dict[str, Any]:
    """Keywords that come from an unknown table may be any, unless they are given as well."""
    found = {name: given[name] for name in WANTED if name in given}
    if MORE in given:
        found.setdefault("install_requires", given[MORE])
    if "install_requires" in found:
        found["install_requires"] = _requirements(host, found["install_requires"])
    if "extras_require" in found:
        found["extras_require"] = _extras(host, found["extras_require"])
    return found


def _extras(host: SetupHost, value: Value) -> dict[Value, list[str | Gap]]:
    options: dict[str, list[Value]] = defaultdict(list)
    for table in options_of(value):
        for name, listed in table.items() if isinstance(table, dict) else [(MORE, table)]:
            options[name if isinstance(name, str) else _UNNAMED].append(listed)
    return {name: _requirements(host, either(lists)) for name, lists in options.items()}


def _requirements(host: SetupHost, value: Value) -> list[str | Gap]:
    """A library that may be required is taken to be, unless its version is in doubt too."""
    items = list(_items(host, value, set()))
    spellings: dict[str, set[str]] = defaultdict(set)
    for item, is_sure in items:
        if isinstance(item, str) and not is_sure and ";" not in item:
            spellings[name_of(item)].add(item)
    doubtful = {text for texts in spellings.values() if len(texts) > 1 for text in texts}
    reason = "its version depends on a condition that is only known at build time"
    return [Gap(reason, spelling=item) if item in doubtful and isinstance(item, str) else item for item, _ in items]


def _items(
    host: SetupHost, value: Value, seen: set[tuple[int, bool]], is_sure: bool = True, depth: int = 8
) -> Iterator[tuple[str | Gap, bool]]:
    """Each string that may be among the requirements, and whether it surely is. setuptools flattens nested lists."""
    if isinstance(value, Instance) and isinstance(text := value.names.get("_text"), str):
        yield text, is_sure
    elif isinstance(value, str):
        yield value, is_sure
    elif depth and isinstance(value, Either | list | tuple | set | frozenset):
        if (id(value), is_sure) in seen:  # lists that hold each other would multiply
            return
        seen.add((id(value), is_sure))
        items = value.options if isinstance(value, Either) else value
        for item in sorted(items, key=str) if isinstance(items, set | frozenset) else items:
            yield from _items(host, item, seen, is_sure and not isinstance(value, Either), depth - 1)
    elif value is not MISSING and value is not None:
        cause = cause_in(value) or Unknown("it is not a list of strings")
        reason = cause.reason.replace("is not among the checked wheels", "is not part of the project")
        yield Gap(reason, host.relative(cause.path), cause.line, cause.prefix), False
