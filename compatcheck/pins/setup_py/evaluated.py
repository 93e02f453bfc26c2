"""A setup script's `setup()` calls as plain data, with a `Gap` for whatever can't be worked out."""

from collections.abc import Iterator

from compatcheck.evaluate.objects import Instance
from compatcheck.evaluate.values import MISSING, MORE, Either, Unknown, Value, cause_in, options_of
from compatcheck.pins.setup_py.host import SetupHost
from compatcheck.pins.setup_py.script import WANTED, Evaluation, Gap, SetupCall, without_statement
from compatcheck.pins.setup_py.stand_ins import describe
from compatcheck.pins.sheet import Sheet

# A statement that is certain to raise, such as a check for a compiler, says nothing about the requirements.
MAX_STATEMENTS_SKIPPED = 4


def evaluate(sheet: Sheet, path: str, text: str) -> Evaluation:
    failure = None
    for _ in range(MAX_STATEMENTS_SKIPPED + 1):
        host = SetupHost(sheet, path, text)
        error = host.run()
        if error is None or host.calls:
            break
        failure = failure or Gap(describe(error), path, error.trace[0].line)
        text = without_statement(text, error.trace[0].line) or ""
    calls = [SetupCall(call.line, _arguments(host, call.arguments)) for call in host.calls]
    return Evaluation(calls, list(host.documents.values()), failure)


def _arguments(host: SetupHost, given: dict[Value, Value]) -> dict[str, Value]:
    """Keywords that come from an unknown table may be any, unless they are given as well."""
    found = {name: given[name] for name in WANTED if name in given}
    if MORE in given:
        found.setdefault("install_requires", given[MORE])
    if "install_requires" in found:
        found["install_requires"] = list(_texts(host, found["install_requires"]))
    if "extras_require" in found:
        found["extras_require"] = _extras(host, found["extras_require"])
    return found


def _extras(host: SetupHost, value: Value) -> dict[Value, list[str | Gap]]:
    extras: dict[Value, list[str | Gap]] = {}
    for table in options_of(value):
        for name, listed in table.items() if isinstance(table, dict) else [(MORE, table)]:
            extras.setdefault(name if isinstance(name, str) else "", []).extend(_texts(host, listed))
    return extras


def _texts(host: SetupHost, value: Value, depth: int = 6) -> Iterator[str | Gap]:
    """Every string that may be among the requirements. setuptools flattens nested lists."""
    if isinstance(value, Instance) and isinstance(value.names.get("_text"), str):
        yield value.names["_text"]
    elif isinstance(value, str):
        yield value
    elif depth and isinstance(value, Either | list | tuple | set | frozenset):
        items = value.options if isinstance(value, Either) else value
        for item in sorted(items, key=str) if isinstance(items, set | frozenset) else items:
            yield from _texts(host, item, depth - 1)
    elif value is not MISSING and value is not None:
        cause = cause_in(value) or Unknown("it is not a list of strings")
        yield Gap(cause.reason, host.relative(cause.path), cause.line)
