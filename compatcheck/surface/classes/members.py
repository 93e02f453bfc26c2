"""Members of classes and of their instances."""

import ast
from functools import partial

from msgspec.structs import replace

from compatcheck.evaluate import (
    MISSING,
    Class,
    Compiled,
    Definition,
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
    metaclass_defines,
    metaclasses_of,
    options_of,
    order_of,
)
from compatcheck.model.queries import CallShape, Deprecation, Step
from compatcheck.surface.calls import compiled, constructors, deprecations
from compatcheck.surface.calls.binding import AcceptedCall, signature_of
from compatcheck.surface.classes import creation, openness
from compatcheck.surface.classes.bodies import classes_of, declared_function, fields_of, methods_named, stores_of
from compatcheck.surface.classes.served import always_served
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations
from compatcheck.surface.nodes import receiver_of, root_name
from compatcheck.surface.objects import annotations, inference, results
from compatcheck.surface.subjects import UNTYPED, Callee, ClassOf, GenericValue, Typed, class_behind, class_of, union
from compatcheck.syntax.nodes import last_name

_NOT_FOLLOWED = Unknown("it is an attribute whose value is not followed")


def member(library: Library, owner: Typed | Class | ClassOf, name: str) -> Value:
    """A member, which is or may be `MISSING`."""
    machine, cls = library.machine, class_behind(owner)
    assert cls is not None
    if isinstance(owner, Typed) and owner.proxy and name.startswith("_"):
        return maybe(Unknown(f"`{owner.proxy.name}` stands for the object, and has private members of its own"))
    if name == "__init__" and any(map(constructors.has_generated_init, classes_of(machine, cls))):
        return _NOT_FOLLOWED
    shared = inherited(machine, cls, name)
    is_shared = shared is not MISSING and not may_be_missing(shared)
    if isinstance(owner, Typed) and not (is_shared and _is_property(shared)):
        own = _instance_attribute(library, owner, name, is_shared)
        if own is not MISSING:
            return own
    if isinstance(owner, Typed) and (built_in := compiled.built_in_method(library, cls, name)):
        return built_in
    if is_shared:
        return _bound(library, shared, owner, cls, name)
    if _is_slot(machine, cls, name) or (not isinstance(owner, Typed) and _metaclass_has(machine, cls, name)):
        return _NOT_FOLLOWED
    for base in order_of(machine, cls):
        if type(base) is Compiled and declarations.stub_class_has(library, base, name):
            return compiled.stub_method(library, base, name) if isinstance(owner, Typed) else _NOT_FOLLOWED
    if isinstance(owner, Typed) and (served := always_served(library, owner, name)) is not MISSING:
        return served if shared is MISSING else _NOT_FOLLOWED
    if isinstance(owner, Typed) and owner.proxy and inherited(machine, owner.proxy, name) is not MISSING:
        return maybe(_NOT_FOLLOWED)
    reason = openness.why_open(library, owner if isinstance(owner, Typed) else cls, name)
    return maybe(Unknown(reason)) if reason else MISSING


def super_member(library: Library, owner: Typed, name: str) -> Value:
    """`super()` finds only what the classes hold, whatever the instance has or serves."""
    of_class = member(library, ClassOf(owner), name)
    if of_class is MISSING or may_be_missing(of_class):
        return of_class
    return _NOT_FOLLOWED if name in ("__new__", "__init_subclass__") else member(library, owner, name)


def intercepts_writes(library: Library, cls: Class) -> bool:
    """Whether an assignment to the class or to an instance runs code of the library."""
    classes = classes_of(library.machine, cls)
    return any("__setattr__" in base.names for base in classes) or metaclass_defines(
        library.machine, cls, "__setattr__"
    )


def is_inferred(value: Value) -> bool:
    return any(isinstance(option, Typed) and option.is_inferred for option in options_of(value))


def deprecated_property(library: Library, step: int, owner: Typed, name: str) -> Deprecation | None:
    shared = inherited(library.machine, owner.cls, name)
    function = declared_function(shared) if _is_property(shared) else None
    if function is None or (node := function.definition) is None:
        return None
    call = AcceptedCall(function, signature_of(name, node), CallShape(1))
    return deprecations.by_decorator(library, step, function) or deprecations.by_call(library, step, call)


def _is_property(value: Value) -> bool:
    return type(value) is Descriptor and value.kind is property


def _metaclass_has(machine: Machine, cls: Class, name: str) -> bool:
    found = [inherited(machine, meta, name) for meta in (*metaclasses_of(machine, cls), type)]
    return any(value is not MISSING and not may_be_missing(value) for value in found)


def _instance_attribute(library: Library, owner: Typed, name: str, is_shared: bool) -> Value:
    machine = library.machine
    classes = classes_of(machine, owner.cls)
    stores = [
        (cls, *store) for cls in classes for store in library.remember((cls, name), partial(stores_of, cls, name))
    ]
    declaring = next((cls for cls in classes if name in fields_of(cls)), None)
    is_field = declaring is not None and (declaring.dataclass_options is not None or is_shared)
    if stores or is_field:
        if declaring and declaring.scope:
            value = annotations.described_by(library, fields_of(declaring)[name].annotation, declaring.scope, owner)
            # A descriptor is annotated with its own class, and gives something else.
            is_descriptor = isinstance(value, Typed) and inherited(machine, value.cls, "__get__") is not MISSING
            return _NOT_FOLLOWED if is_descriptor else value
        return _NOT_FOLLOWED if is_shared else _stored_value(library, stores, owner)
    return _NOT_FOLLOWED if owner.instance and name in owner.instance.names else MISSING


def _is_slot(machine: Machine, cls: Class, name: str) -> bool:
    listed = [base.names["__slots__"] for base in classes_of(machine, cls) if "__slots__" in base.names]
    return any(slots == name or name in items_of(machine, slots) for slots in listed)


def _stored_value(library: Library, stores: list[tuple[Class, Definition, ast.AST]], owner: Typed) -> Value:
    """By the annotation of a store, or else by all that the class stores there."""
    for cls, _, store in stores:
        if cls.scope and isinstance(store, ast.AnnAssign):
            return annotations.described_by(library, store.annotation, cls.scope, owner)
    values = []
    for cls, method, store in stores:
        if cls.scope is None or not isinstance(store, ast.Assign):
            return _NOT_FOLLOWED
        values.append(inference.LocalValues(library, cls.scope, method, owner).value_of(store.value))
    options = options_of(union(values))
    if not all(isinstance(option, (Typed, GenericValue)) for option in options):
        return _NOT_FOLLOWED
    return union(replace(one, is_inferred=True) if isinstance(one, Typed) else one for one in options)


def _bound(library: Library, value: Value, owner: Typed | Class | ClassOf, cls: Class, name: str) -> Value:
    found = _as_seen_from(library, value, owner, cls)
    instance = owner.instance if isinstance(owner, ClassOf) else owner
    if (
        isinstance(found, Callee)
        and isinstance(instance, Typed)
        and instance.derived is Step.MIXED
        and name not in cls.names
    ):
        return replace(found, doubt=f"another base may come before the one that defines `{name}`")
    if isinstance(found, Callee) and creation.metaclass_may_replace(library, cls, name):
        return replace(found, doubt=f"the metaclass of `{cls.name}` may replace `{name}`")
    if isinstance(found, Callee) and isinstance(found.receiver, Typed) and not found.receiver.is_exact:
        node = found.declared and found.declared.definition
        if node and receiver_of(node) != "self" and not node.args.vararg:
            return replace(found, doubt=f"`{cls.name}` only describes its objects, as `{name}` takes no `self`")
    return found


def _as_seen_from(library: Library, value: Value, owner: Typed | Class | ClassOf, cls: Class) -> Value:
    machine = library.machine
    declared, value = declared_function(value), if_there(machine.force(value))
    receiver = owner if isinstance(owner, Typed) else MISSING
    if type(value) is Descriptor and value.kind is not property:
        own_class = class_of(owner) if isinstance(owner, Typed) else owner
        return Callee(value.function, declared, own_class if value.kind is classmethod else MISSING)
    if type(value) is Function:
        return Callee(value, declared or value, receiver)
    if declared and declared.definition:
        if _is_property(value) or _is_decorated_as_property(declared):
            return (
                _NOT_FOLLOWED
                if receiver is MISSING
                else results.declared_result(
                    library, declared, owner, may_infer=type(value) is Descriptor and value.function is declared
                )
            )
        return Callee(_NOT_FOLLOWED, declared, receiver) if len(declared.definition.args.args) > 1 else UNTYPED
    is_descriptor = type(value) is Instance and inherited(machine, value.cls, "__get__") is not MISSING
    is_kept = type(value) is Class or not (is_descriptor or has_foreign_values(machine, cls))
    return value if is_kept and isinstance(value, (Class, Instance)) else _NOT_FOLLOWED


def _is_decorated_as_property(function: Function) -> bool:
    decorators = getattr(function.node, "decorator_list", ())
    callees = (node.func if isinstance(node, ast.Call) else node for node in decorators)
    return any("property" in f"{root_name(node)}.{last_name(node)}".lower() for node in callees)


def member_names(library: Library, cls: Class, of_instance: bool) -> list[str]:
    classes = classes_of(library.machine, cls)
    names = [name for cls in classes for name in cls.names if isinstance(name, str) and name not in cls.names.patches]
    if of_instance:
        nodes = (node for cls in classes for method in methods_named(cls, "__init__") for node in ast.walk(method))
        names += [node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
        names += [name for cls in classes for name in fields_of(cls)]
    return [name for name in names if not name.startswith("__")]
