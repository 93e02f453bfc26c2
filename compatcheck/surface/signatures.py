"""Whether a callable accepts the arguments of a call. It rejects them only where its whole signature is known."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from compatcheck.evaluate import attributes, definitions, reading, scopes
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Class, Descriptor, Function
from compatcheck.evaluate.outline import Definition
from compatcheck.evaluate.values import MISSING, MORE, External, Value
from compatcheck.queries import CallShape
from compatcheck.records import record
from compatcheck.surface import annotations
from compatcheck.surface.bodies import classes_of, fields_of
from compatcheck.surface.forwarding import Forward, Forwarding
from compatcheck.surface.library import Library
from compatcheck.surface.subjects import Callee, Typed

_FORWARD_DEPTH = 12
_MAKES_CONSTRUCTOR = re.compile(
    r"""\.__(?:init|new)__ *=|["']__(?:init|new)__["']|dataclass\(|\battrs?\.(?:s|define|frozen)\b"""
)


@record
class Rejection:
    message: str
    keyword: str | None = None
    accepted: tuple[str, ...] = ()  # the keywords that it does take


@record
class _Signature:
    name: str
    positional: list[str]
    keywords: list[str]
    required: list[str]
    has_more_positional: bool = False
    has_more_keywords: bool = False


def rejection(library: Library, callee: Value, shape: CallShape, depth: int = 0) -> Rejection | None:
    machine = library.machine
    if depth > _FORWARD_DEPTH or any("__" in keyword for keyword in shape.keywords):  # Python renames `__private` ones
        return None
    if type(callee) is Class:
        return _of_class(library, callee, shape, depth)
    if isinstance(callee, Typed):
        callee = Callee(attributes.inherited(machine, callee.cls, "__call__"), None, callee)
    if not isinstance(callee, Callee):
        return None
    target = machine.force(callee.target)
    shape = shape if callee.receiver is MISSING else shape._replace(positional=shape.positional + 1)
    if type(target) is External and target.name == "object.__init__":
        return _check(_Signature("object.__init__", ["self"], [], []), shape)
    return _of_function(library, target, callee.receiver, shape, depth) if type(target) is Function else None


def _of_class(library: Library, cls: Class, shape: CallShape, depth: int) -> Rejection | None:
    machine = library.machine
    classes, order = classes_of(machine, cls), attributes.order_of(machine, cls)
    if any(attributes.metaclass_defines(machine, cls, hook) for hook in ("__call__", "__new__", "__init__")):
        return None
    if any(MORE in base.names or "__new__" in base.names or _replaces_constructors(base) for base in classes):
        return None
    for base in order[:-1]:
        if type(base) is not Class:
            return None
        if "__init__" in base.names:
            break
        if base.dataclass_options is not None:
            signature = _of_dataclass(machine, base)
            return _check(signature, shape) if signature else None
    else:
        return _check(_Signature(cls.name, [], [], []), shape)
    return rejection(
        library, Callee(attributes.inherited(machine, cls, "__init__"), None, Typed(cls, True)), shape, depth
    )


def _replaces_constructors(cls: Class) -> bool:
    if "__init_subclass__" not in cls.names:
        return False
    hooks = reading.functions_behind(cls.names["__init_subclass__"])
    functions = [*hooks, *(callee for hook in hooks for callee, _ in reading.callees(hook))]
    return not hooks or any(_MAKES_CONSTRUCTOR.search(function.text) for function in functions)


def _of_dataclass(machine: Machine, cls: Class) -> _Signature | None:
    bases = [base for base in reversed(classes_of(machine, cls)) if base.dataclass_options is not None]
    if (
        len(classes_of(machine, cls)) + 1 != len(attributes.order_of(machine, cls))
        or (cls.dataclass_options or {}).get("init", True) is not True
    ):
        return None
    fields = {name: node for base in bases for name, node in fields_of(base).items()}
    names = [
        name
        for name, node in fields.items()
        if not any(word in ast.unparse(node.annotation) for word in ("ClassVar", "KW_ONLY"))
    ]
    required = [name for name in names if attributes.inherited(machine, cls, name) is MISSING]
    is_by_position = not any("kw_only" in (base.dataclass_options or {}) for base in bases) and not any(
        word in ast.unparse(node) for node in fields.values() for word in ("KW_ONLY", "kw_only", "init=")
    )
    return _Signature(
        cls.name, names if is_by_position else [], names, required if is_by_position else [], not is_by_position
    )


def _of_function(
    library: Library, function: Function, receiver: Value, shape: CallShape, depth: int
) -> Rejection | None:
    node = function.definition
    if node is None or {"__code__", "__defaults__", "__kwdefaults__"} & (function.attributes or {}).keys():
        return None
    signature = _signature_of(function, node)
    if found := _check(signature, shape):
        return found
    extra = tuple(keyword for keyword in shape.keywords if keyword not in signature.keywords)
    rest = shape._replace(positional=max(shape.positional - len(signature.positional), 0), keywords=extra)
    if not signature.has_more_keywords or not (extra or signature.has_more_positional):
        return None
    forwards = library.remember((Forwarding, node), lambda: Forwarding(node)).forwards(rest)
    found_in_each = [_forwarded(library, function, receiver, forward, depth) for forward in forwards]
    if not found_in_each or not all(found_in_each) or found_in_each[0] is None:
        return None
    found = found_in_each[0]
    return (
        replace(found, accepted=(*signature.keywords, *found.accepted))
        if found.keyword in (None, *shape.keywords)
        else None
    )


def _signature_of(function: Function, node: Definition) -> _Signature:
    parameters, owner = node.args, function.scope.cls
    positional = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
    keywords = [parameter.arg for parameter in (*parameters.args, *parameters.kwonlyargs)]
    defaults = definitions.defaults_of(parameters)
    required = [name for name in dict.fromkeys([*positional, *keywords]) if name not in defaults]
    name = f"{owner.name}.{function.name}" if owner else function.name
    return _Signature(name, positional, keywords, required, bool(parameters.vararg), bool(parameters.kwarg))


def _check(signature: _Signature, shape: CallShape) -> Rejection | None:
    return next(_complaints(signature, shape), None)


def _complaints(signature: _Signature, shape: CallShape) -> Iterator[Rejection]:
    """What CPython would say."""
    name, filled = f"{signature.name}()", signature.positional[: shape.positional]
    for keyword in shape.keywords:
        if keyword not in signature.keywords and not signature.has_more_keywords:
            yield Rejection(
                f"{name} got an unexpected keyword argument '{keyword}'", keyword, tuple(signature.keywords)
            )
        if keyword in filled and keyword in signature.keywords:
            yield Rejection(f"{name} got multiple values for argument '{keyword}'", keyword)
    if shape.positional > len(signature.positional) and not signature.has_more_positional:
        most = len(signature.positional)
        yield Rejection(
            f"{name} takes at most {most} positional argument{'s' * (most != 1)} but {shape.positional} were given"
        )
    missing = [parameter for parameter in signature.required if parameter not in (*filled, *shape.keywords)]
    if missing and not shape.unpacks_positional and not shape.unpacks_keywords:
        listed = ", ".join(f"'{parameter}'" for parameter in missing)
        yield Rejection(f"{name} is missing {len(missing)} required argument{'s' * (len(missing) != 1)}: {listed}")


def _forwarded(library: Library, function: Function, receiver: Value, forward: Forward, depth: int) -> Rejection | None:
    """Follow arguments that a function hands on."""
    machine, owner = library.machine, function.scope.cls
    cls = receiver.cls if isinstance(receiver, Typed) else receiver
    callee: Value
    match forward.callee:
        case ast.Attribute(ast.Call(ast.Name("super"), arguments), name) if owner and type(cls) is Class:
            if arguments and getattr(arguments[0], "id", "") != owner.name:
                return None
            callee = _method(machine, attributes.inherited(machine, cls, name, owner), receiver, cls)
        case ast.Attribute(ast.Name("self"), name) if isinstance(receiver, Typed) and receiver.is_exact and owner:
            is_replaced = any(
                f"self.{name} =" in base.module.source.text for base in classes_of(machine, cls) if base.module.source
            )
            callee = None if is_replaced else _method(machine, attributes.inherited(machine, cls, name), receiver, cls)
        case ast.Name("cls") if type(receiver) is Class:
            callee = receiver
        case _ if forward.root and scopes.peek(function.scope, forward.root) is not MISSING:
            callee = annotations.resolve(library, forward.callee, function.scope)
            if type(callee) is Function:
                # The receiver is among the arguments now, but a method under a decorator still has its `super()`.
                return (
                    _of_function(library, callee, receiver if callee.scope.cls else MISSING, forward.shape, depth + 1)
                    if depth < _FORWARD_DEPTH
                    else None
                )
        case _:
            return None
    return rejection(library, callee, forward.shape, depth + 1)


def _method(machine: Machine, value: Value, receiver: Value, cls: Class) -> Callee:
    value = machine.force(value)
    if type(value) is Descriptor and value.kind is not property:
        return Callee(value.function, None, cls if value.kind is classmethod else MISSING)
    return Callee(value, None, receiver)
