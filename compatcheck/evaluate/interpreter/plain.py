"""Operations on fully known data, which Python's own functions do, within bounds."""

import ast
import io
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import cast

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Arguments, Keywords, Native
from compatcheck.evaluate.domain.values import SCALARS, Deferred, Either, Value


class Exposed:
    """A base for stand-ins whose public attributes and methods evaluated code may use."""


_ATOMS = (range, re.Pattern, re.Match, re.RegexFlag, PurePosixPath, io.StringIO, ast.AST, Exposed, str)
_WIDE_FORMAT = re.compile(r"%[-+ #0]*(?:\d*\.)?(?:\*|\d{5})|\{[^{}:]*+:[^{}]*(?:\d{5}|\{)")


def is_plain(value: Value) -> bool:
    """Whether a value is known through and through, and of a modest size."""
    if type(value) in SCALARS:
        return True
    pending, budget = [value], limits.ITEMS
    while pending and budget > 0:
        value = pending.pop()
        budget -= 1 + (len(value) // 64 if isinstance(value, (str, bytes)) else 0)
        if isinstance(value, (list, tuple, set, frozenset, dict)):
            budget -= len(value)
            pending += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, slice):
            pending += [value.start, value.stop, value.step]
        elif type(value) not in SCALARS and not isinstance(value, _ATOMS):
            return False
    return budget > 0


def apply(
    machine: Machine, function: Callable[..., Value], arguments: Arguments, keywords: Keywords | None = None
) -> Value:
    """Call one of Python's own functions, if all its arguments are known."""
    keywords = keywords or {}
    if not SCALARS.issuperset(map(type, arguments)):
        arguments = [_settled(machine, argument) for argument in arguments]
        for position, argument in enumerate(arguments):
            if type(argument) is Either:
                before, after = arguments[:position], arguments[position + 1 :]
                return machine.each(argument, lambda one: apply(machine, function, [*before, one, *after], keywords))  # noqa: B023
        if not all(map(is_plain, arguments)):
            return machine.spread(*arguments)
    if keywords and not is_plain(keywords):
        return machine.spread(keywords)
    machine.spend(sum(len(part) // 2048 if isinstance(part, str) else _weight(part) for part in arguments))
    try:
        return _bounded(machine, function(*arguments, **by_name(keywords)))
    except (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError, re.error) as error:
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        raise machine.error(kind, str(error)[:200]) from None


def by_name(keywords: Keywords) -> dict[str, Value]:
    """For a call with `**`, which raises `TypeError` where there may be more keywords."""
    return cast(dict[str, Value], keywords)


def _weight(value: Value) -> int:
    return len(value) // 8 if isinstance(value, (list, tuple, set, frozenset, dict)) else 0


def _settled(machine: Machine, value: Value) -> Value:
    value = machine.force(value)
    if (type(value) is list or type(value) is tuple) and Deferred in map(type, value):
        return type(value)(map(machine.force, value))
    return value


def _bounded(machine: Machine, result: Value) -> Value:
    if isinstance(result, (str, bytes)):
        check_length(machine, len(result))
    elif isinstance(result, int) and result.bit_length() > limits.INTEGER_BITS:
        raise LimitError("computes too large a number")
    elif isinstance(result, (list, tuple, range)):
        check_count(machine, len(result[: limits.ITEMS + 1]))  # a huge range is free to make, but not to go through
    return result


def check_length(machine: Machine, length: int) -> None:
    if length > limits.TEXT_LENGTH:
        raise LimitError("builds too long a string")
    machine.spend(max(length, 0) // 512)


def check_count(machine: Machine, count: int) -> None:
    if count > limits.ITEMS:
        raise LimitError("builds too large a collection")
    machine.spend(max(count, 0) // 64)


def is_costly_format(template: Value) -> bool:
    text = template.decode("latin-1") if isinstance(template, bytes) else template
    return isinstance(text, str) and (text.count("%") + text.count("{") > 200 or bool(_WIDE_FORMAT.search(text)))


def native(function: Callable[..., Value]) -> Native:
    """A stand-in that is one of Python's own pure functions."""
    return Native(lambda machine, arguments, keywords: apply(machine, function, arguments, keywords), is_pure=True)
