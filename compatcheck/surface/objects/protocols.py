"""What `with`, `await`, `for` and a subscript take out of a value."""

import ast
from collections.abc import Callable

from compatcheck.evaluate import Class, Value, may_be_missing, maybe, metaclasses_of
from compatcheck.model.queries import Step
from compatcheck.surface.calls import compiled
from compatcheck.surface.classes import members
from compatcheck.surface.classes.bodies import classes_of
from compatcheck.surface.library import Library
from compatcheck.surface.objects import results
from compatcheck.surface.subjects import UNTYPED, GenericKind, GenericValue, Typed, union

_METHODS: dict[str, str] = {
    Step.ENTER: "__enter__",
    Step.ASYNC_ENTER: "__aenter__",
    Step.AWAIT: "__await__",
    Step.ITERATE: "__iter__",
    Step.ASYNC_ITERATE: "__aiter__",
}
# The steps that give a generic type's first argument.
_FIRST_ARGUMENT: dict[GenericKind, tuple[Step, ...]] = {
    GenericKind.SEQUENCE: (Step.ITERATE, Step.ITEM),
    GenericKind.ITERABLE: (Step.ITERATE,),
    GenericKind.MAPPING: (Step.ITERATE,),
    GenericKind.ASYNC_ITERABLE: (Step.ASYNC_ITERATE,),
    GenericKind.AWAITABLE: (Step.AWAIT,),
    GenericKind.CONTEXT: (Step.ENTER,),
    GenericKind.ASYNC_CONTEXT: (Step.ASYNC_ENTER,),
}


def special_method(step: str) -> str:
    return _METHODS.get(step, "__getitem__")


def taken_from(library: Library, subject: Value, step: str) -> Value:
    if step[1:-1].isdigit() and not (isinstance(subject, GenericValue) and subject.kind is GenericKind.TUPLE):
        # Such a step stands both for a subscript and for unpacking.
        return union(taken_from(library, subject, one) for one in (Step.ITEM, Step.ITERATE))
    if isinstance(subject, GenericValue):
        return _of_generic(subject, step)
    if type(subject) is Class and step == Step.ITEM and _is_generic(library, subject):
        return subject
    if not isinstance(subject, Typed) or step == Step.AWAIT:
        return UNTYPED
    result = _special_result(library, subject, special_method(step))
    if step == Step.ASYNC_ENTER:
        return taken_from(library, result, Step.AWAIT)
    if step not in (Step.ITERATE, Step.ASYNC_ITERATE):
        return result
    if not isinstance(result, Typed):
        return taken_from(library, result, step)
    if step == Step.ITERATE:
        return _special_result(library, result, "__next__")
    return taken_from(library, _special_result(library, result, "__anext__"), Step.AWAIT)


def _is_generic(library: Library, cls: Class) -> bool:
    """Whether `cls[...]` only gives it type arguments."""
    classes = classes_of(library.machine, cls)
    is_subscripted = any(isinstance(node, ast.Subscript) for base in classes if base.node for node in base.node.bases)
    has_hook = any("__class_getitem__" in base.names for base in classes)
    return is_subscripted and not has_hook and not metaclasses_of(library.machine, cls)


def _special_result(library: Library, owner: Typed, name: str) -> Value:
    method = members.member(library, owner, name)
    return UNTYPED if may_be_missing(method) else results.result_of(library, method)


def _of_generic(generic: GenericValue, step: str) -> Value:
    kind, arguments = generic.kind, generic.arguments
    if kind is GenericKind.TUPLE and step[1:-1].isdigit():
        position = int(step[1:-1])
        return arguments[position]() if position < len(arguments) else UNTYPED
    if kind is GenericKind.TUPLE and step in (Step.ITERATE, Step.ITEM):
        return union(argument() for argument in arguments)
    if kind is GenericKind.MAPPING and step == Step.ITEM:
        return arguments[-1]()
    return arguments[0]() if step in _FIRST_ARGUMENT.get(kind, ()) else UNTYPED


def method_of(library: Library, generic: GenericValue, name: str) -> Value:
    """Any other member is unknown, as the value may be of a subclass that no wheel shows."""
    method = compiled.built_in_method(library, generic.built_in, name) if generic.built_in else None
    if method is None:
        return maybe(UNTYPED)
    if generic.kind is GenericKind.MAPPING:
        key, value = generic.arguments[0], generic.arguments[-1]
        items: dict[str, Callable[[], Value]] = {
            "keys": key,
            "values": value,
            "items": lambda: GenericValue(GenericKind.TUPLE, (key, value), tuple),
        }
        if name in items:
            method.result = lambda: GenericValue(GenericKind.ITERABLE, (items[name],))
    return method
