"""Looks at values without running anything: attributes, the functions behind a call, and where a path leads."""

from collections.abc import Iterator

from compatcheck.evaluate.domain.objects import Bound, Class, Descriptor, Function, Instance, Module, Namespace
from compatcheck.evaluate.domain.values import Deferred, Either, Value
from compatcheck.evaluate.outline.paths import ITEM

CONTAINERS = (list, tuple, set, frozenset, dict)
_HOLDERS = (*CONTAINERS, Instance, Class, Module, Function, Deferred, Either)


def peek(owner: Value, name: str) -> Value:
    """An attribute as far as it can be determined without running anything, else None."""
    if type(owner) is Deferred:
        owner = owner.wrapped or (owner.callee if type(owner.callee) is Class else None)
    if type(owner) is Instance:
        return owner.names[name] if name in owner.names else peek(owner.cls, name)
    if not isinstance(owner, (Module, Class)):
        return None
    if name in owner.names or isinstance(owner, Module):
        return owner.names.get(name)
    return next((found for base in owner.bases if (found := peek(base, name)) is not None), None)


def step_from(owner: Value, step: str) -> list[Value]:
    """The values that one step of a path may lead to."""
    if step == ITEM:
        items = list(_held_by(owner))
        return items + [inner for item in items if isinstance(item, CONTAINERS) for inner in _held_by(item)]
    if step == "__dict__" and isinstance(owner, (Module, Class, Instance)):
        return [owner.names]
    return [owner.cls if step == "__class__" and isinstance(owner, (Module, Instance)) else peek(owner, step)]


def _held_by(owner: Value) -> Iterator[Value]:
    """What a module or a class holds is left out: code that goes through all of it only looks, as a rule."""
    owner = owner.names if type(owner) is Instance else owner
    if isinstance(owner, CONTAINERS) and type(owner) is not Namespace:
        yield from (
            item for item in (owner.values() if isinstance(owner, dict) else owner) if isinstance(item, _HOLDERS)
        )


def functions_behind(callee: Value) -> list[Function]:
    """The functions that a call is likely to run."""
    if type(callee) is Function:
        return [callee]
    if isinstance(callee, (Bound, Descriptor)):
        return functions_behind(callee.function)
    if type(callee) is Either:
        parts = list(callee.options)
    elif type(callee) is Class:
        parts = [peek(callee, "__init__"), peek(callee, "__new__")]
    elif type(callee) is Deferred:
        parts = [callee.wrapped or (peek(callee, "__call__") if type(callee.callee) is Class else None)]
    else:
        parts = [peek(callee, "__call__")] if type(callee) is Instance else []
    return [function for part in parts if part is not None for function in functions_behind(part)]


def callees(function: Function) -> list[Function]:
    """The functions that a function calls by name."""
    found = []
    for root, *steps in (call.callee for call in function.footprint.calls if call.callee):
        value = function.scope.cls if root in ("self", "cls") else function.scope.peek(root)
        for step in steps:
            value = peek(value, step)
        found += functions_behind(value)
    return found
