"""Truth, comparison and arithmetic."""

import ast
import operator
from collections.abc import Callable

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Class, FinderList, Function, Instance, Module, ModuleTable
from compatcheck.evaluate.domain.values import (
    MISSING,
    SCALARS,
    AssumedVersion,
    Either,
    External,
    Operand,
    Text,
    Unknown,
    Value,
    is_optional,
    maybe,
    more,
)
from compatcheck.evaluate.interpreter import attributes, containers, plain

Operation = Callable[[Operand, Operand], Value]

_ARITHMETIC: dict[type, Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul,
}
ORDERINGS: dict[type, Operation] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_BY_IDENTITY = (Module, Class, Function, type)


def truth(machine: Machine, value: Value) -> bool | None:
    if type(value) in SCALARS:
        return bool(value)
    value = machine.force(value)
    if type(value) is Either:
        truths = {truth(machine, option) for option in value.options if option is not MISSING}
        return truths.pop() if len(truths) == 1 else None
    if isinstance(value, (Unknown, ModuleTable, FinderList)):
        return True if getattr(value, "prefix", "") else None
    if isinstance(value, (list, tuple, set, frozenset, dict)) and value:
        items = containers.items_of(machine, value) if isinstance(value, dict) else value
        return None if all(map(is_optional, items)) else True
    if type(value) is Instance:
        is_custom = any(
            attributes.inherited(machine, value.cls, name) is not MISSING for name in ("__bool__", "__len__")
        )
        return None if is_custom else True
    return bool(value)


def negate(machine: Machine, value: Value) -> Value:
    is_true = truth(machine, value)
    return machine.spread(value) if is_true is None else not is_true


def compare(machine: Machine, kind: type, left: Value, right: Value) -> Value:
    left, right = machine.force(left), machine.force(right)
    if kind is ast.In:
        return containers.contains(machine, right, left)
    if kind is ast.NotIn or kind is ast.IsNot:
        return negate(machine, compare(machine, ast.In if kind is ast.NotIn else ast.Is, left, right))
    if type(left) is Either:
        return machine.each(left, lambda option: compare(machine, kind, option, right))
    if type(right) is Either:
        return machine.each(right, lambda option: compare(machine, kind, left, option))
    if kind is ast.Is:
        return _is(machine, left, right)
    if kind in (ast.Eq, ast.NotEq) and any(isinstance(side, _BY_IDENTITY) for side in (left, right)):
        return compare(machine, ast.Is if kind is ast.Eq else ast.IsNot, left, right)
    if AssumedVersion in (type(left), type(right)) and kind not in (ast.Eq, ast.NotEq):
        return machine.unknown("it compares a version of unknown type")
    return plain.apply(machine, ORDERINGS[kind], [left, right])


def _is(machine: Machine, left: Value, right: Value) -> Value:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        # An imported module is not None, whatever else it is.
        is_module = type(left) is External and "." not in left.name
        return False if is_module and right is None else machine.spread(left, right)
    if type(left) in SCALARS and type(left) is type(right):
        return left == right
    return left is right


def combine(machine: Machine, kind: type, left: Value, right: Value) -> Value:
    """A binary operator."""
    if kind is ast.Add and type(left) is str and type(right) is str:
        plain.check_length(machine, len(left) + len(right))
        return left + right
    left, right = machine.force(left), machine.force(right)
    if type(left) is Either and type(right) is Either:
        return machine.spread(left, right)
    if type(left) is Either:
        return machine.each(left, lambda option: combine(machine, kind, option, right))
    if type(right) is Either:
        return machine.each(right, lambda option: combine(machine, kind, left, option))
    result = _combine_collections(machine, kind, left, right)
    if result is not MISSING:
        return result
    if kind is ast.Add and type(left) is Text:
        return left
    if kind is ast.Add and isinstance(left, str) and isinstance(right, Unknown):
        return Text(left + right.prefix, machine.spread(right))
    _check_cost(machine, kind, left, right)
    if kind is ast.Mod and plain.is_costly_format(left):
        return machine.unknown("it is too long a string")
    result = plain.apply(machine, _ARITHMETIC[kind], [left, right])
    if kind is ast.Mod and isinstance(left, str) and isinstance(result, Unknown):
        return Text(left.partition("%")[0], result)
    return result


def _combine_collections(machine: Machine, kind: type, left: Value, right: Value) -> Value:
    sides = [side for side in (left, right) if not isinstance(side, Unknown)]
    if kind is ast.Add and sides and any(all(isinstance(side, t) for side in sides) for t in (list, tuple)):
        items = containers.items_of(machine, left) + containers.items_of(machine, right)
        plain.check_count(machine, len(items))
        return machine.new(items) if isinstance(sides[0], list) else tuple(items)
    if kind is ast.BitOr and isinstance(left, dict):
        merged = machine.new(dict(left))
        containers.update(machine, merged, right)
        return merged
    if kind in (ast.BitOr, ast.Sub, ast.BitAnd) and any(isinstance(side, containers.SETS) for side in sides):
        return combine_sets(machine, kind, left, right)
    return MISSING


def combine_sets(machine: Machine, kind: type, left: Value, right: Value) -> Value:
    items, others = containers.items_of(machine, left), containers.items_of(machine, right)
    if kind is ast.BitOr:
        items += others
    else:
        other_set = containers.make_set(machine, others)
        tests = [(item, truth(machine, containers.contains(machine, other_set, item))) for item in items]
        items = [maybe(item) if test is None else item for item, test in tests if test is not (kind is ast.Sub)]
    plain.check_count(machine, len(items))
    result = containers.make_set(machine, [more(item) if type(item) is Unknown else item for item in items])
    return frozenset(result) if isinstance(left, frozenset) else result


def _check_cost(machine: Machine, kind: type, left: Value, right: Value) -> None:
    if kind is ast.Mult:
        for sized, count in ((left, right), (right, left)):
            if isinstance(count, int) and isinstance(sized, (str, bytes, list, tuple)):
                check = plain.check_length if isinstance(sized, (str, bytes)) else plain.check_count
                check(machine, len(sized) * count)
    elif kind in (ast.Pow, ast.LShift) and isinstance(left, int) and isinstance(right, int):
        bits = right * left.bit_length() if kind is ast.Pow else right
        if bits > 2 * limits.INTEGER_BITS:
            raise LimitError("computes too large a number")
