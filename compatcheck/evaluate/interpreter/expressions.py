"""Expressions."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any

from compatcheck.evaluate.domain import inspection
from compatcheck.evaluate.domain.machine import Frame
from compatcheck.evaluate.domain.objects import Instance, Keywords, Module
from compatcheck.evaluate.domain.values import MISSING, Deferred, Either, Text, Unknown, Value, either, more
from compatcheck.evaluate.interpreter import (
    attributes,
    calls,
    containers,
    control,
    deferring,
    definitions,
    operators,
    plain,
    scopes,
)


def evaluate(node: ast.expr, frame: Frame) -> Value:
    if type(node) is ast.Constant:
        return node.value
    return _HANDLERS.get(type(node), _unsupported)(node, frame)


def truth_of(node: ast.expr, frame: Frame) -> bool | None:
    """The truth of a condition."""
    if type(node) is ast.BoolOp:
        decisive, result = type(node.op) is ast.Or, type(node.op) is ast.And
        is_sure = True
        for part in node.values:
            value = truth_of(part, frame) if is_sure else frame.machine.perhaps(lambda part=part: truth_of(part, frame))  # type: ignore[misc]
            if value is decisive:
                return decisive
            is_sure = is_sure and value is result
        return result if is_sure else None
    if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
        inner = truth_of(node.operand, frame)
        return None if inner is None else not inner
    return operators.truth(frame.machine, evaluate(node, frame))


def _unsupported(node: ast.expr, frame: Frame) -> Value:
    return frame.machine.unknown("it uses an expression that is not evaluated")


def _is_put_off(frame: Frame, value: Value) -> bool:
    return type(value) is Deferred and frame.is_lazy


def _is_computed(owner: Value, name: str) -> bool:
    """Whether an object's `__getattr__` would have to be run."""
    if type(owner) is not Instance and (type(owner) is not Module or owner.path or not owner.cls):
        return False
    return (
        name not in owner.names
        and name[:2] != "__"
        and inspection.peek(owner.cls, name) is None
        and bool(inspection.peek(owner.cls, "__getattr__"))
    )


def _attribute(node: ast.Attribute, frame: Frame) -> Value:
    machine, owner, name = frame.machine, evaluate(node.value, frame), node.attr
    if frame.is_lazy and (type(owner) is Deferred or _is_computed(owner, name)):
        deferred = machine.defer(lambda: attributes.get_attribute(machine, owner, name), owner)
        deferred.wrapped = inspection.peek(owner, name)
        return deferred
    return attributes.get_attribute(machine, owner, name)


def _subscript(node: ast.Subscript, frame: Frame) -> Value:
    machine, container, key = frame.machine, evaluate(node.value, frame), evaluate(node.slice, frame)
    if _is_put_off(frame, container):
        return machine.defer(lambda: containers.get_item(machine, container, key), container)
    return containers.get_item(machine, container, key)


def _slice(node: ast.Slice, frame: Frame) -> Value:
    return slice(*(part and frame.machine.force(evaluate(part, frame)) for part in (node.lower, node.upper, node.step)))


def sequence(nodes: Sequence[ast.expr], frame: Frame) -> list[Value]:
    items: list[Value] = []
    for node in nodes:
        if type(node) is ast.Constant:
            items.append(node.value)
        elif type(node) is ast.Starred:
            items += containers.items_of(frame.machine, evaluate(node.value, frame))
            plain.check_count(frame.machine, len(items))
        else:
            items.append(evaluate(node, frame))
    frame.machine.steps -= len(nodes) >> 4
    return items


def _dict(node: ast.Dict, frame: Frame) -> Value:
    machine = frame.machine
    table: dict[Value, Value] = machine.new({})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        if key_node is None:
            containers.update(machine, table, evaluate(value_node, frame))
        elif type(key_node) is ast.Constant:
            table[key_node.value] = evaluate(value_node, frame)
        else:
            containers.set_item(machine, table, evaluate(key_node, frame), evaluate(value_node, frame))
    return table


def call(node: ast.Call, frame: Frame, is_statement: bool = False) -> Value:
    machine, callee = frame.machine, evaluate(node.func, frame)
    arguments = sequence(node.args, frame)
    keywords: Keywords = machine.new({})
    for keyword in node.keywords:
        if keyword.arg is None:
            containers.update(machine, keywords, evaluate(keyword.value, frame))
        else:
            keywords[keyword.arg] = evaluate(keyword.value, frame)
    if frame.is_lazy:
        return deferring.call_or_defer(machine, callee, arguments, keywords, is_statement=is_statement)
    return calls.call(machine, callee, arguments, keywords)


def _binary(node: ast.BinOp, frame: Frame) -> Value:
    machine, kind, left, right = frame.machine, type(node.op), evaluate(node.left, frame), evaluate(node.right, frame)
    if (_is_put_off(frame, left) or _is_put_off(frame, right)) and list not in (type(left), type(right)):
        return machine.defer(lambda: operators.combine(machine, kind, left, right))
    return operators.combine(machine, kind, left, right)


def _unary(node: ast.UnaryOp, frame: Frame) -> Value:
    machine, value = frame.machine, evaluate(node.operand, frame)
    if type(node.op) is ast.Not:
        return operators.negate(machine, value)
    if _is_put_off(frame, value):
        return machine.spread(value)
    return plain.apply(machine, _SIGNS[type(node.op)], [value])


def _boolean(node: ast.BoolOp, frame: Frame) -> Value:
    machine, decisive = frame.machine, type(node.op) is ast.Or
    results: list[Value] = []
    for part in node.values:
        value = machine.perhaps(lambda part=part: evaluate(part, frame)) if results else evaluate(part, frame)  # type: ignore[misc]
        if value is MISSING:
            break
        is_true = decisive if part is node.values[-1] else operators.truth(machine, value)
        if is_true is None and type(value) is Either:
            results += [option for option in value.options if operators.truth(machine, option) in (decisive, None)]
        elif is_true in (decisive, None):
            results.append(value)
        if is_true is decisive:
            break
    return either(results)


def _compare(node: ast.Compare, frame: Frame) -> Value:
    machine, left = frame.machine, evaluate(node.left, frame)
    result: Value = True
    for kind, right_node in zip(node.ops, node.comparators, strict=True):
        right = evaluate(right_node, frame)
        step = operators.compare(machine, type(kind), left, right)
        if step is False:
            return False
        result, left = step if result is True else machine.spread(result), right
    return result


def _conditional(node: ast.IfExp, frame: Frame) -> Value:
    is_true = truth_of(node.test, frame)
    if is_true is None:
        return either(frame.machine.fork([lambda: evaluate(node.body, frame), lambda: evaluate(node.orelse, frame)]))
    return evaluate(node.body if is_true else node.orelse, frame)


def _formatted(node: ast.FormattedValue, frame: Frame) -> Value:
    value = evaluate(node.value, frame)
    specification = evaluate(node.format_spec, frame) if node.format_spec else ""
    if type(value) is Instance and node.conversion in (-1, ord("s")):
        value = calls.call_special(frame.machine, value, "__str__", [])
    if type(value) is Text and node.conversion < 0:
        return value
    if specification and plain.is_costly_format(f"{{:{specification}}}"):
        return frame.machine.unknown("it is too long a string")
    convert = _CONVERSIONS.get(node.conversion, lambda same: same)
    return plain.apply(frame.machine, lambda shown, how: format(convert(shown), how), [value, specification])


def _joined(node: ast.JoinedStr, frame: Frame) -> Value:
    text: Value = ""
    for part in node.values:
        text = operators.combine(frame.machine, ast.Add, text, evaluate(part, frame))
    return text


def _comprehension(node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, frame: Frame) -> Value:
    machine = frame.machine
    inner = frame.inner(machine.new({}))
    inner.is_lazy = frame.is_lazy
    result: dict[Value, Value] | list[Value] = {} if isinstance(node, ast.DictComp) else []
    machine.new(result)

    def produce() -> None:
        if isinstance(node, ast.DictComp):
            containers.set_item(machine, result, evaluate(node.key, inner), evaluate(node.value, inner))
        elif isinstance(result, list):
            item = evaluate(node.elt, inner)
            machine.touch(result)
            result.append(more(item) if type(item) is Unknown and machine.journal else item)

    control.comprehend(node.generators, evaluate(node.generators[0].iter, frame), inner, produce)
    return containers.make_set(machine, list(result)) if isinstance(node, ast.SetComp) else result


def _named(node: ast.NamedExpr, frame: Frame) -> Value:
    value = evaluate(node.value, frame)
    while frame.parent and frame.function is None and frame.cls is None:
        frame = frame.parent  # a comprehension binds it outside itself
    scopes.bind(frame, node.target.id, value)
    return value


def _yield(node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    value = node.value and evaluate(node.value, frame)
    if frame.yields is not None:
        frame.machine.touch(frame.yields)
        frame.yields += [value] if isinstance(node, ast.Yield) else containers.items_of(frame.machine, value)
    return frame.machine.unknown("it is sent into a generator")


_SIGNS: dict[type, Callable[[Any], Value]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.inv,
}
_CONVERSIONS: dict[int, Callable[[Value], Value]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_HANDLERS: dict[type, Callable[[Any, Frame], Value]] = {
    ast.Name: lambda node, frame: scopes.load(frame, node.id),
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: call,
    ast.List: lambda node, frame: frame.machine.new(sequence(node.elts, frame)),
    ast.Tuple: lambda node, frame: tuple(sequence(node.elts, frame)),
    ast.Set: lambda node, frame: containers.make_set(frame.machine, sequence(node.elts, frame)),
    ast.Dict: _dict,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.JoinedStr: _joined,
    ast.FormattedValue: _formatted,
    ast.Lambda: lambda node, frame: definitions.make_function(node, frame),
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
