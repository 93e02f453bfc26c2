"""Whether a callable accepts the arguments of a call. It rejects them only where its whole signature is known."""

import ast

from msgspec.structs import replace

from compatcheck.evaluate import (
    MISSING,
    MORE,
    Class,
    Compiled,
    Descriptor,
    Either,
    External,
    Function,
    Machine,
    Unknown,
    Value,
    cause_in,
    inherited,
    metaclass_defines,
    metaclasses_of,
    order_of,
)
from compatcheck.model.queries import CallShape
from compatcheck.surface.calls import compiled, constructors
from compatcheck.surface.calls.binding import (
    Objection,
    Rejection,
    Signature,
    bind,
    signature_of,
    unless_rejected,
    with_receiver,
)
from compatcheck.surface.calls.forwarding import Forward, Forwarding
from compatcheck.surface.classes import annotations
from compatcheck.surface.classes.bodies import classes_of, is_compiled, stores_of
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import is_name, last_name
from compatcheck.surface.subjects import Callee, Typed

_FORWARD_DEPTH = 12
_KEEP_SIGNATURE = ("contextlib.contextmanager", "contextlib.asynccontextmanager")


def objection(library: Library, callee: Value, shape: CallShape) -> Objection:
    is_renamed = any(keyword.startswith("_") and "__" in keyword for keyword in shape.keywords)
    return unless_rejected(
        _of_any(library, callee, shape, 0), "Python renames private keywords" if is_renamed else None
    )


def _of_any(library: Library, callee: Value, shape: CallShape, depth: int) -> Objection:
    machine = library.machine
    if type(callee) is Class:
        return _of_class(library, callee, shape, depth)
    if isinstance(callee, (Compiled, compiled.Described)):
        return compiled.objection(library, callee, shape)
    if isinstance(callee, Typed):
        callee = _method(machine, inherited(machine, callee.cls, "__call__"), callee, callee.cls)
    if not isinstance(callee, Callee):
        return _not_a_function(callee)
    target = machine.force(callee.target)
    if type(target) is Either:
        found = [_of_any(library, Callee(option, None, callee.receiver), shape, depth) for option in target.options]
        return _not_a_function(target) if any(found) else None
    shape = shape if callee.receiver is MISSING else with_receiver(shape)
    if type(target) is External and target.name == "object.__init__":
        return bind(Signature("object.__init__", ["self"], [], []), shape)
    if type(target) is not Function and callee.declared:
        if not _keeps_signature(library, callee.declared):
            return Unknown(f"a decorator of `{callee.declared.name}` could not be followed")
        target = callee.declared
    if type(target) is not Function:
        return _not_a_function(target)
    return _of_function(library, target, callee.receiver, shape, depth)


def _not_a_function(value: Value) -> Unknown:
    return cause_in(value) or Unknown("it is not known to be one function or class")


def _keeps_signature(library: Library, function: Function) -> bool:
    """Whether all its decorators are of the standard library's, and hand each argument on."""
    decorators = getattr(function.node, "decorator_list", ())
    others = [node for node in decorators if last_name(node) not in ("staticmethod", "classmethod", "abstractmethod")]
    found = [annotations.resolve(library, node, function.scope) for node in others]
    return bool(found) and all(type(one) is External and one.name in _KEEP_SIGNATURE for one in found)


def _of_class(library: Library, cls: Class, shape: CallShape, depth: int) -> Objection:
    machine = library.machine
    order = order_of(machine, cls)
    if enumeration := next(filter(constructors.is_enum, order), None):
        return constructors.of_foreign_base(cls, enumeration, shape)  # its own constructors only make the members
    maker = next((base for base in order if type(base) is Class and "__new__" in base.names), None)
    found = _of_initialiser(library, cls, shape, depth, maker is not None)
    if maker:
        new = machine.force(maker.names["__new__"])
        by_new = _of_any(library, Callee(new.function if type(new) is Descriptor else new, None, cls), shape, depth)
        found = by_new or found
        if not by_new or any(type(base) is not Class for base in order[:-1]):
            found = unless_rejected(found, f"`{maker.name}.__new__` may give another kind of object")
    if found is None and any(type(meta) is not Class for meta in metaclasses_of(machine, cls)):
        return Unknown(f"the metaclass of `{cls.name}` could not be followed")
    return unless_rejected(found, _why_replaced(machine, cls)) if found else None


def _why_replaced(machine: Machine, cls: Class) -> str | None:
    """Why the constructor that a class shows may not be the one that is called."""
    if any(metaclass_defines(machine, cls, hook) for hook in ("__call__", "__new__", "__init__")):
        return f"the metaclass of `{cls.name}` may change its constructor"
    for base in classes_of(machine, cls):
        if MORE in base.names or constructors.replaces_constructors(base):
            return f"`{base.name}` may be given another constructor at run time"
    return None


def _of_initialiser(library: Library, cls: Class, shape: CallShape, depth: int, has_new: bool) -> Objection:
    machine = library.machine
    for base in order_of(machine, cls)[:-1]:
        if type(base) is not Class:
            if has_new and isinstance(base, type) and "__init__" not in vars(base):
                continue  # an immutable type, which is set up by `__new__` alone
            if constructors.has_constructor(base):
                return constructors.of_foreign_base(cls, base, shape)
        elif "__init__" in base.names:
            initialiser = inherited(machine, cls, "__init__")
            return _of_any(library, Callee(initialiser, None, Typed(cls, True)), shape, depth)
        elif base.dataclass_options is not None:
            return constructors.of_dataclass(machine, base, shape)
        elif base.node is None and MORE in base.names:
            return Unknown(f"a decorator of `{base.name}` could not be followed")
    if has_new:
        return None
    if doubt := _why_replaced(machine, cls):
        return Unknown(doubt)
    found = bind(Signature(cls.name, [], [], []), shape)
    is_lenient = found and any(is_compiled(machine, base) for base in classes_of(machine, cls))
    return Unknown(f"`{cls.name}` is compiled, and may ignore its arguments") if is_lenient else found


def _of_function(library: Library, function: Function, receiver: Value, shape: CallShape, depth: int) -> Objection:
    node, owner = function.definition, function.scope.cls
    if node is None:
        return Unknown(f"`{function.name}` can't be parsed")
    if {"__code__", "__defaults__", "__kwdefaults__"} & (function.attributes or {}).keys():
        return Unknown(f"the parameters of `{function.name}` are changed at run time")
    signature = signature_of(f"{owner.name}.{function.name}" if owner else function.name, node)
    if found := bind(signature, shape):
        return found
    extra = tuple(keyword for keyword in shape.keywords if keyword not in signature.keywords)
    rest = shape._replace(positional=max(shape.positional - len(signature.positional), 0), keywords=extra)
    if not signature.has_more_keywords or not (extra or signature.has_more_positional) or depth >= _FORWARD_DEPTH:
        return None
    forwards = library.remember((Forwarding, node), lambda: Forwarding(node)).forwards(rest)
    objections = [_forwarded(library, function, receiver, forward, depth + 1) for forward in forwards]
    rejections = [one for one in objections if isinstance(one, Rejection)]
    if not rejections or len(rejections) < len(objections) or rejections[0].keyword not in (None, *shape.keywords):
        return None
    return replace(rejections[0], accepted=(*signature.keywords, *rejections[0].accepted))


def _forwarded(library: Library, function: Function, receiver: Value, forward: Forward, depth: int) -> Objection:
    """Follow arguments that a function hands on."""
    machine, owner = library.machine, function.scope.cls
    cls = receiver.cls if isinstance(receiver, Typed) else receiver
    callee: Value
    match forward.callee:
        case ast.Attribute(ast.Call(ast.Name("super"), arguments), name) if owner and type(cls) is Class:
            if name == "__new__" or (arguments and not is_name(arguments[0], owner.name)):
                return None
            callee = _method(machine, inherited(machine, cls, name, owner), receiver, cls)
        case ast.Attribute(ast.Name("self"), name) if isinstance(receiver, Typed) and receiver.is_exact and owner:
            is_replaced = any(stores_of(base, name) for base in classes_of(machine, cls))
            callee = None if is_replaced else _method(machine, inherited(machine, cls, name), receiver, cls)
        case ast.Name("cls") if type(receiver) is Class:
            callee = receiver
        case _ if forward.root and function.scope.peek(forward.root) is not MISSING:
            callee = annotations.resolve(library, forward.callee, function.scope)
            if type(callee) is Function:
                # The receiver is among the arguments now, but a method under a decorator still has its `super()`.
                return _of_function(library, callee, receiver if callee.scope.cls else MISSING, forward.shape, depth)
        case _:
            return None
    return _of_any(library, callee, forward.shape, depth)


def _method(machine: Machine, value: Value, receiver: Value, cls: Class) -> Callee:
    value = machine.force(value)
    if type(value) is Descriptor and value.kind is not property:
        return Callee(value.function, None, cls if value.kind is classmethod else MISSING)
    return Callee(value, None, receiver)
