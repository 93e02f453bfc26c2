"""Regular expressions, refused where matching could take very long."""

import re
import warnings
from functools import partial
from re import _parser  # type: ignore[attr-defined]

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Arguments, Keywords, Native
from compatcheck.evaluate.domain.values import Operand, Value
from compatcheck.evaluate.interpreter import plain

_LONGEST_PATTERN = 2_000
_ALWAYS_QUICK = 14  # characters, even in exponential time
_FLAGS_AT = {"match": 1, "fullmatch": 1, "search": 1, "findall": 1, "finditer": 1, "split": 2, "sub": 3, "subn": 3}


def _compile(pattern: Operand, flags: int = 0) -> Value:
    if isinstance(pattern, (str, bytes)) and len(pattern) > _LONGEST_PATTERN:
        raise LimitError("uses too costly a regular expression")
    with warnings.catch_warnings(action="ignore"):
        return re.compile(pattern, flags & ~re.DEBUG)


def _degree(nodes: Operand) -> float:
    """Roughly the power of a line's length that bounds the backtracking."""
    degree, is_after_repeat = 0.0, False
    for kind, value in nodes:
        is_repeat = kind.name.endswith("_REPEAT") and value[1] > 3
        if is_repeat and _is_ambiguous(value[2]):
            return float("inf")
        if is_repeat:
            degree += 1 if is_after_repeat or value[2][0][0].name == "ANY" else 0.25
        else:
            degree += max(map(_degree, _parts(value)), default=0)
        is_after_repeat = is_repeat or (is_after_repeat and kind.name != "LITERAL")
    return degree


def _parts(value: Value) -> list[Value]:
    if isinstance(value, _parser.SubPattern):
        return [value]
    return [part for item in value for part in _parts(item)] if isinstance(value, (tuple, list)) else []


def _is_ambiguous(repeated: Operand) -> bool:
    """Whether the turns of a repeat can split a text in many ways. A separator in front rules that out."""
    while len(repeated) == 1 and repeated[0][0].name == "SUBPATTERN":
        repeated = repeated[0][1][-1]
    shape = repr(repeated)
    if not repeated or ("REPEAT" not in shape and "BRANCH" not in shape):
        return not repeated
    kind, first = repeated[0]
    is_separated = kind.name == "LITERAL" and not chr(first).isalnum() and shape.count(f"LITERAL, {first})") == 1
    return not is_separated or "ANY" in shape or "NOT_" in shape or "NEGATE" in shape


def _check_cost(machine: Machine, pattern: re.Pattern[str], text: Value) -> None:
    if isinstance(text, (str, bytes)) and len(text) > _ALWAYS_QUICK:
        with warnings.catch_warnings(action="ignore"):
            degree = _degree(_parser.parse(pattern.pattern, pattern.flags))
        width = len(text) if pattern.flags & re.DOTALL else max(map(len, text.splitlines()))
        if degree > 20 or max(width, 2) ** degree * len(text) > limits.REGEX_WORK:
            raise LimitError("uses too costly a regular expression")
        machine.spend(20)


def call_method(
    machine: Machine, pattern: re.Pattern[str], name: str, arguments: Arguments, keywords: Keywords
) -> Value:
    if name not in _FLAGS_AT:
        return machine.unknown(f"`{name}` is not evaluated")

    def run(*given: Operand, **named: Operand) -> Value:
        text = named["string"] if "string" in named else given[name.startswith("sub")]
        _check_cost(machine, pattern, text)
        if name.startswith("sub") and given and len(given[0]) > 20:
            plain.check_length(machine, len(given[0]) * len(pattern.findall(text)))
        result = getattr(pattern, name)(*given, **named)
        return list(result) if name == "finditer" else result

    return plain.apply(machine, run, arguments, keywords)


def _call_function(name: str, machine: Machine, arguments: Arguments, keywords: Keywords) -> Value:
    source, *rest = arguments
    flags = rest.pop() if len(rest) > _FLAGS_AT[name] else keywords.pop("flags", 0)
    pattern = plain.apply(machine, _compile, [source, flags])
    return (
        call_method(machine, pattern, name, rest, keywords)
        if isinstance(pattern, re.Pattern)
        else machine.spread(pattern)
    )


def _compile_later(machine: Machine, arguments: Arguments, keywords: Keywords) -> Value:
    """Libraries compile many patterns on import, and we need next to none."""
    work = partial(plain.apply, machine, _compile, arguments, keywords)
    return machine.defer(work) if machine.frame.is_lazy else work()


def models() -> dict[str, Value]:
    return {
        **{f"re.{name}": Native(partial(_call_function, name), is_pure=True) for name in _FLAGS_AT},
        **{f"re.{name}": flag for name, flag in re.RegexFlag.__members__.items()},
        "re.compile": Native(_compile_later, is_pure=True),
        "re.escape": plain.native(re.escape),
    }
