"""The attribute of a value, whatever kind of value it is."""

import types

from compatcheck.evaluate import (
    MISSING,
    Bound,
    Class,
    Compiled,
    Deferred,
    External,
    Frame,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
    if_there,
    inherited,
    look_up,
    maybe,
    order_of,
    widened,
)
from compatcheck.surface.calls import compiled
from compatcheck.surface.classes import members
from compatcheck.surface.classes.bodies import declared_function
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations, names
from compatcheck.surface.objects import annotations, protocols, results
from compatcheck.surface.subjects import UNTYPED, Callee, ClassOf, GenericValue, SuperOf, Typed

_DATA = (str, bytes, tuple, list, set, dict)


def subject_of(library: Library, value: Value) -> Value:
    """A value in the form that steps are taken from."""
    value = if_there(value)
    if type(value) is Deferred:
        return _of_deferred(library, value)
    if type(value) is Function:
        return Callee(value, value)
    if type(value) is Instance and type(value.cls) is Class:
        return Typed(value.cls, True, value)
    if type(value) is Bound and len(value.arguments) == 1 and not value.keywords and type(value.function) is Function:
        receiver = subject_of(library, library.machine.force(value.arguments[0]))
        if value.function.scope.cls and isinstance(receiver, (Typed, Class)):
            return Callee(value.function, value.function, receiver)
    return value


def _of_deferred(library: Library, value: Deferred) -> Value:
    machine, declared = library.machine, declared_function(value)
    callee = machine.force(value.callee) if value.wrapped is None else None
    if type(callee) is Class and types.ModuleType not in order_of(machine, callee):
        return _proxied(library, value, callee) or Typed(callee, True, maker=value.module)
    result = machine.force(value)
    # A decorator may turn a function into another kind of object, as a command or a task.
    if declared and value.root is None and not isinstance(result, (Instance, Class, Module)):
        return Callee(value, declared)
    if type(result) is Unknown and (maker := declared_function(value.callee)) and value.wrapped is None:
        return results.declared_result(library, maker, MISSING)
    return subject_of(library, result)


def _proxied(library: Library, value: Deferred, cls: Class) -> Typed | None:
    """What a proxy stands for, where its variable is annotated with another class: `request: Request = Proxy()`."""
    module = value.module
    if module.source is None or inherited(library.machine, cls, "__getattr__") is MISSING:
        return None
    scope = Frame(library.machine, module, module.source, module.names, module.names)
    typed = annotations.described_by(library, declarations.annotation_at(library, module, value.line), scope, MISSING)
    if not isinstance(typed, Typed) or typed.cls in order_of(library.machine, cls):
        return None
    return Typed(typed.cls, False, maker=module, proxy=cls)


def attribute_of(library: Library, subject: Value, name: str) -> Value:
    """It is or may be `MISSING`. A module raises for a name that it is proven to lack."""
    if type(subject) is Module:
        return names.module_attribute(library, subject, name)
    if isinstance(subject, (Typed, Class, ClassOf)):
        return members.member(library, subject, name)
    if isinstance(subject, SuperOf):
        return members.super_member(library, subject.instance, name)
    if isinstance(subject, GenericValue):
        return protocols.method_of(library, subject, name)
    if type(subject) is Compiled and declarations.stub_class_has(library, subject, name):
        return compiled.stub_method(library, subject, name)
    if type(subject) in _DATA and (method := compiled.built_in_method(library, type(subject), name)):
        return method
    if isinstance(subject, Callee):
        subject = library.machine.force(subject.target)
    if subject is UNTYPED:
        return maybe(UNTYPED)
    value = look_up(library.machine, subject, name)
    if value is MISSING:
        return maybe(Unknown("it is a variable that may be given another value"))
    return maybe(widened(value)) if type(if_there(value)) is External else value
