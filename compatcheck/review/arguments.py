"""The rule `shifted-argument`: an unchanged call whose positional argument binds to another parameter than before."""

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from compatcheck.model.evidence import CheckedVersion
from compatcheck.model.findings import Finding, Place, Severity
from compatcheck.source.facts import ConditionKind
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.text import UnreadableSourceError, parse
from compatcheck.verdicts.lookups import Lookups

RULE = "shifted-argument"
Lines = Callable[[str, int | None], Sequence[str]]  # of a path and a cell


class PositionalCall(NamedTuple):
    """A call that the library accepts."""

    api: str
    place: Place  # of its last positional argument
    scope: str
    bound: tuple[str, ...]  # the parameter that each positional argument binds to
    parameters: tuple[str, ...]
    checked: CheckedVersion


class _Argument(NamedTuple):
    place: Place
    tree: str  # the same however it is laid out


def positional_calls(codebase: Codebase, lookups: Lookups) -> Iterator[PositionalCall]:
    """Calls behind a version test or in a fallback are left out, since they may be meant for one version only."""
    for path, facts in codebase.facts.items():
        table = lookups.table(path)
        for use in codebase.library_uses(path):
            lookup = table[use.query]
            if not (answer := lookups.answer(lookup, None)).bound:
                continue
            query, context = lookup.query, facts.contexts[use.context]
            is_conditional = any(condition.kind is not ConditionKind.SUCCEEDED for condition in context.conditions)
            if query.call and not query.call.unpacks_positional and not is_conditional:
                place = codebase.place(path, *use.mark(len(query.steps) - 1 - use.first_step))
                checked = lookup.provider.views[0].checked
                yield PositionalCall(query.api, place, context.scope, answer.bound, answer.parameters, checked)


def shifted_arguments(
    old_calls: Sequence[PositionalCall],
    old_lines: Lines,
    new_calls: Sequence[PositionalCall],
    new_lines: Lines,
    renames: Mapping[str, str],
) -> list[Finding]:
    """A call that is new, or whose arguments were edited, was written for the new version, and is not reported."""
    earlier = defaultdict(list)
    for old in old_calls:
        earlier[renames.get(old.place.path, old.place.path), old.api, len(old.bound)].append(old)
    old_arguments, new_arguments = (
        functools.cache(functools.partial(_arguments_by_call, lines)) for lines in (old_lines, new_lines)
    )

    @functools.cache
    def by_arguments(key: tuple[str, str, int]) -> dict[tuple[str, ...], PositionalCall]:
        return {_trees(_arguments(old, old_arguments)): old for old in earlier[key]}

    findings = []
    for new in new_calls:
        key = (new.place.path, new.api, len(new.bound))
        if key in earlier and earlier[key][0].bound != new.bound and (arguments := _arguments(new, new_arguments)):
            before = by_arguments(key).get(_trees(arguments))
            if before and (shifted := _shifted(before, new)):
                findings.append(_finding(before, new, shifted, arguments[shifted[0]].place))
    return findings


def _shifted(old: PositionalCall, new: PositionalCall) -> list[int]:
    """A parameter that is gone was renamed. A library that takes `*args` instead usually maps them to the old names."""
    pairs = enumerate(zip(old.bound, new.bound, strict=True))
    return [position for position, (was, now) in pairs if was != now and was in new.parameters and now[0] != "*"]


def _finding(old: PositionalCall, new: PositionalCall, shifted: Sequence[int], place: Place) -> Finding:
    first, checked = shifted[0], new.checked
    was, now = old.bound[first], new.bound[first]
    keywords = ", ".join(f"`{name}=`" for name in old.bound[first:] if name in new.parameters)
    return Finding(
        RULE,
        Severity.WARNING,
        place,
        f"argument {first + 1} of `{new.api}` was `{was}`, and is `{now}` in {checked.distribution} {checked.version}",
        label=f"now `{now}`",
        evidence=tuple(
            f"in {call.checked.distribution} {call.checked.version}, the arguments bind to: {', '.join(call.bound)}"
            for call in (old, new)
        ),
        help=(f"pass by keyword: {keywords}",),
        api=new.api,
        distribution=checked.distribution,
        version=checked.version,
        declared_at=checked.declared_at,
        scope=new.scope,
        cause=f"{new.api} {was} {now}",
    )


_ByCall = dict[tuple[int, int, int], list[_Argument]]


def _arguments(call: PositionalCall, by_call: Callable[[str, int | None], _ByCall]) -> list[_Argument]:
    place = call.place
    return by_call(place.path, place.cell).get((place.line, place.column, len(call.bound)), [])


def _trees(arguments: Sequence[_Argument]) -> tuple[str, ...]:
    return tuple(argument.tree for argument in arguments)


def _arguments_by_call(lines_of: Lines, path: str, cell: int | None) -> _ByCall:
    """The positional arguments of each call in a file, by the line and column of the last, and their number."""
    lines = lines_of(path, cell)

    def column(line: int, offset: int) -> int:
        return len(lines[line - 1].encode(errors="replace")[:offset].decode(errors="ignore")) + 1

    def argument(node: ast.expr) -> _Argument:
        end = column(node.lineno, node.end_col_offset or 0) if node.end_lineno == node.lineno else None
        return _Argument(Place(path, node.lineno, column(node.lineno, node.col_offset), end, cell), ast.dump(node))

    try:
        nodes = ast.walk(parse("\n".join(lines)))
        calls = [list(map(argument, node.args)) for node in nodes if isinstance(node, ast.Call) and node.args]
    except (UnreadableSourceError, RecursionError):
        return {}
    return {(each[-1].place.line, each[-1].place.column, len(each)): each for each in calls}
