"""Members of classes and of their instances."""

import ast
from functools import partial

from compatcheck.evaluate import (
    MISSING,
    Class,
    Compiled,
    Deferred,
    Descriptor,
    Function,
    Instance,
    Machine,
    Unknown,
    Value,
    has_foreign_values,
    if_there,
    inherited,
    items_of,
    may_be_missing,
    maybe,
    metaclasses_of,
    order_of,
)
from compatcheck.surface.calls import compiled
from compatcheck.surface.classes import annotations, openness
from compatcheck.surface.classes.annotations import UNTYPED
from compatcheck.surface.classes.bodies import classes_of, fields_of, methods_named, stores_of
from compatcheck.surface.classes.served import always_served
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations
from compatcheck.surface.nodes import last_name, root_name
from compatcheck.surface.subjects import Callee, Typed

_NOT_FOLLOWED = Unknown("it is an attribute whose value is not followed")


def member(library: Library, owner: Typed | Class, name: str) -> Value:
    """A member, which is or may be `MISSING`."""
    machine = library.machine
    cls = owner.cls if isinstance(owner, Typed) else owner
    shared = inherited(machine, cls, name)
    is_shared = shared is not MISSING and not may_be_missing(shared)
    if isinstance(owner, Typed) and not (is_shared and _is_property(shared)):
        own = _instance_attribute(library, owner, name, is_shared)
        if own is not MISSING:
            return own
    if is_shared:
        built_in = compiled.built_in_method(library, cls, name) if isinstance(owner, Typed) else None
        return built_in or _bound(library, shared, owner, cls)
    if _is_slot(machine, cls, name) or (isinstance(owner, Class) and _metaclass_has(machine, cls, name)):
        return _NOT_FOLLOWED
    for base in order_of(machine, cls):
        if type(base) is Compiled and declarations.stub_class_has(library, base, name):
            return compiled.stub_method(library, base, name) if isinstance(owner, Typed) else _NOT_FOLLOWED
    if isinstance(owner, Typed) and (served := always_served(library, owner, name)) is not MISSING:
        return served if shared is MISSING else _NOT_FOLLOWED
    reason = openness.why_open(library, owner, name)
    return maybe(Unknown(reason)) if reason else MISSING


def _is_property(value: Value) -> bool:
    return type(value) is Descriptor and value.kind is property


def _metaclass_has(machine: Machine, cls: Class, name: str) -> bool:
    found = [inherited(machine, meta, name) for meta in (*metaclasses_of(machine, cls), type)]
    return any(value is not MISSING and not may_be_missing(value) for value in found)


def _instance_attribute(library: Library, owner: Typed, name: str, is_shared: bool) -> Value:
    machine = library.machine
    classes = classes_of(machine, owner.cls)
    stores = [(cls, store) for cls in classes for store in library.remember((cls, name), partial(stores_of, cls, name))]
    declaring = next((cls for cls in classes if name in fields_of(cls)), None)
    is_field = declaring is not None and (declaring.dataclass_options is not None or is_shared)
    if stores or is_field:
        if declaring and declaring.scope:
            return annotations.instance_of(library, fields_of(declaring)[name].annotation, declaring.scope, owner)
        return _stored_value(library, *stores[0], owner) if len(stores) == 1 and not is_shared else _NOT_FOLLOWED
    return _NOT_FOLLOWED if owner.instance and name in owner.instance.names else MISSING


def _is_slot(machine: Machine, cls: Class, name: str) -> bool:
    listed = [base.names["__slots__"] for base in classes_of(machine, cls) if "__slots__" in base.names]
    return any(slots == name or name in items_of(machine, slots) for slots in listed)


def _stored_value(library: Library, cls: Class, store: ast.AST, owner: Typed) -> Value:
    if cls.scope is None:
        return _NOT_FOLLOWED
    if isinstance(store, ast.AnnAssign):
        return annotations.instance_of(library, store.annotation, cls.scope, owner)
    if isinstance(store, ast.Assign) and isinstance(store.value, ast.Call):
        made = annotations.resolve(library, store.value.func, cls.scope)
        if type(made) is Class:
            return Typed(made, False, maker=cls.module)
    return _NOT_FOLLOWED


def declared_function(value: Value) -> Function | None:
    """The `def` under any decorators."""
    while isinstance(value, (Deferred, Descriptor)):
        value = value.wrapped if isinstance(value, Deferred) else value.function
    return value if type(value) is Function else None


def _bound(library: Library, value: Value, owner: Typed | Class, cls: Class) -> Value:
    machine = library.machine
    declared, value = declared_function(value), if_there(machine.force(value))
    receiver = owner if isinstance(owner, Typed) else MISSING
    if type(value) is Descriptor and value.kind is not property:
        return Callee(value.function, declared, cls if value.kind is classmethod else MISSING)
    if type(value) is Function:
        return Callee(value, declared or value, receiver)
    if declared and declared.definition:
        if _is_property(value) or _is_decorated_as_property(declared):
            return _NOT_FOLLOWED if receiver is MISSING else annotations.result_of(library, declared, owner)
        return Callee(_NOT_FOLLOWED, declared, receiver) if len(declared.definition.args.args) > 1 else UNTYPED
    is_descriptor = type(value) is Instance and inherited(machine, value.cls, "__get__") is not MISSING
    is_kept = type(value) is Class or not (is_descriptor or has_foreign_values(machine, cls))
    return value if is_kept and isinstance(value, (Class, Instance)) else _NOT_FOLLOWED


def _is_decorated_as_property(function: Function) -> bool:
    decorators = getattr(function.node, "decorator_list", ())
    callees = (node.func if isinstance(node, ast.Call) else node for node in decorators)
    return any("property" in f"{root_name(node)}.{last_name(node)}".lower() for node in callees)


def member_names(library: Library, owner: Typed | Class) -> list[str]:
    classes = classes_of(library.machine, owner.cls if isinstance(owner, Typed) else owner)
    names = [name for cls in classes for name in cls.names if isinstance(name, str) and name not in cls.names.patches]
    if isinstance(owner, Typed):
        nodes = (node for cls in classes for method in methods_named(cls, "__init__") for node in ast.walk(method))
        names += [node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
        names += [name for cls in classes for name in fields_of(cls)]
    return [name for name in names if not name.startswith("__")]
