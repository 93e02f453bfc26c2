"""Variables: reading and binding them."""

import ast
import builtins

from compatcheck.evaluate.domain.machine import Frame
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Deferred,
    Either,
    External,
    Value,
    either,
    if_there,
    part_of,
    widened,
)
from compatcheck.evaluate.interpreter import attributes, containers, expressions

# Built in on some platforms or versions, or once `site` or `gettext.install` has run.
_SOMETIMES_BUILT_IN = frozenset({"WindowsError", "PythonFinalizationError", "__builtins__", "__IPYTHON__", "_"})
_BUILT_IN = frozenset(dir(builtins)) | _SOMETIMES_BUILT_IN


def load(frame: Frame, name: str) -> Value:
    value = frame.names.get(name, MISSING)
    if value is MISSING:
        value = frame.peek(name)
    if type(value) is Either and if_there(value) is not value:
        frame.machine.may_raise += 1
        return either([if_there(value), _built_in(frame, name)]) if name in _BUILT_IN else if_there(value)
    if value is not MISSING:
        return value
    if name in _BUILT_IN:
        return _built_in(frame, name)
    for table in (frame.names, frame.globals):
        if MORE in table:
            frame.machine.may_raise += 1
            return part_of(table[MORE])
    if frame.machine.catching and frame.function is None:
        raise frame.machine.error(NameError, name)
    return frame.machine.unknown(f"`{name}` has no value that can be told")


def _built_in(frame: Frame, name: str) -> Value:
    value = frame.machine.models.get(f"builtins.{name}", MISSING)
    frame.machine.may_raise += name in _SOMETIMES_BUILT_IN
    return External(f"builtins.{name}", True, frame.source.path, frame.line) if value is MISSING else value


def bind(frame: Frame, name: str, value: Value) -> None:
    frame.machine.store(frame.outer.get(name, frame.names) if frame.outer else frame.names, name, value)


def declare(node: ast.Global | ast.Nonlocal, frame: Frame) -> None:
    frame.outer = frame.outer or {}
    for name in node.names:
        scope = frame.parent if isinstance(node, ast.Nonlocal) else None
        while scope and (scope.cls or name not in scope.names):
            scope = scope.parent
        frame.outer[name] = scope.names if scope else frame.globals if isinstance(node, ast.Global) else frame.names


def assign(target: ast.expr, value: Value, frame: Frame) -> None:
    """Bind a target. `MISSING` deletes it."""
    machine = frame.machine
    if type(target) is ast.Name:
        bind(frame, target.id, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        parts = [MISSING] * len(target.elts) if value is MISSING else _unpack(target.elts, value, frame)
        for inner, part in zip(target.elts, parts, strict=True):
            assign(inner.value if isinstance(inner, ast.Starred) else inner, part, frame)
    elif isinstance(target, (ast.Attribute, ast.Subscript)):
        owner = expressions.evaluate(target.value, frame)
        key = target.attr if isinstance(target, ast.Attribute) else expressions.evaluate(target.slice, frame)
        write = attributes.set_attribute if isinstance(target, ast.Attribute) else containers.set_item
        if type(owner) is Deferred and frame.is_lazy and key not in ("__class__", "__getattr__"):
            machine.follow(owner, machine.defer(lambda: write(machine, owner, key, value), owner))
        else:
            write(machine, owner, key, value)


def _unpack(targets: list[ast.expr], value: Value, frame: Frame) -> list[Value]:
    machine = frame.machine
    value = machine.force(value)
    if type(value) is Either:
        rows = machine.fork([lambda one=one: _unpack(targets, one, frame) for one in value.options])
        return [either(column) for column in zip(*rows, strict=True)]
    items = containers.items_of(machine, value)
    if containers.has_optional(items):
        machine.may_raise += 1
        return [widened(items)] * len(targets)
    star = next((position for position, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        return [*items[:star], machine.new(items[star:end]), *items[end:]]
    if len(items) != len(targets):
        raise machine.error(ValueError, "wrong number of values to unpack")
    return items
