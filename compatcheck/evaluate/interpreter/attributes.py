"""Attributes of modules, classes, instances and data."""

import abc
import types
from collections.abc import Callable
from functools import partial
from typing import Any

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Bound, Class, Descriptor, Function, Instance, Module, Native, Super
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Deferred,
    Either,
    External,
    Unknown,
    Value,
    either,
    if_there,
    may_be_missing,
    maybe,
    options_of,
    part_of,
    widened,
)
from compatcheck.evaluate.interpreter import calls, containers, enums, imports, modules, widening
from compatcheck.evaluate.models import methods

_MAX_BASES = 200
# Bases from the standard library that add nothing to be found by name.
EMPTY_BASES = frozenset({"abc.ABC", "typing.Generic", "typing.Protocol"})


def order_of(machine: Machine, cls: Value) -> list[Value]:
    """The method resolution order, in which a base that can't be told is an `Unknown`."""
    if type(cls) is not Class:
        return list(cls.__mro__) if isinstance(cls, type) else [cls if isinstance(cls, Unknown) else widened(cls)]
    if cls.order is None:
        cls.order = [cls, Unknown("its bases form a cycle")]
        bases = [machine.force(base) for base in cls.bases]
        orders = [
            order_of(machine, base)
            for base in bases
            if getattr(base, "name", None) not in EMPTY_BASES or type(base) is Class
        ]
        cls.order = [cls, *_linearise([[base for base in order if base is not object] for order in orders]), object]
        above = (one for base in bases if type(base) is Class for one in base.deferred_bases)
        cls.deferred_bases = tuple(dict.fromkeys([*(base for base in cls.bases if type(base) is Deferred), *above]))
    for base in cls.deferred_bases:
        machine.force(base)  # each question must see what its decorator wrote, and not only the first
    return cls.order


def _linearise(orders: list[list[Value]]) -> list[Value]:
    merged: list[Value] = []
    while orders := [order for order in orders if order]:
        if len(merged) > _MAX_BASES:
            return [*merged, Unknown("it has too many bases")]
        heads = (order[0] for order in orders if not any(order[0] in other[1:] for other in orders))
        merged.append(head := next(heads, orders[0][0]))
        orders = [[base for base in order if base is not head] for order in orders]
    return merged


def declared_metaclass(cls: Value) -> Value:
    """The nearest metaclass, as far as it shows without running anything."""
    cls = cls.wrapped if type(cls) is Deferred else cls
    while type(cls) is Class and cls.metaclass is None and cls.bases:
        cls = cls.bases[0]
    return cls.metaclass if type(cls) is Class else None


def metaclasses_of(machine: Machine, cls: Value) -> list[Value]:
    found = [machine.force(base.metaclass) for base in order_of(machine, cls) if type(base) is Class]
    return [meta for meta in found if meta not in (None, type) and getattr(meta, "name", "") != "abc.ABCMeta"]


def metaclass_defines(machine: Machine, cls: Value, name: str) -> bool:
    bases = [base for meta in metaclasses_of(machine, cls) for base in order_of(machine, meta)]
    return any(name in base.names if type(base) is Class else _is_opaque(base) for base in bases)


def _is_opaque(base: Value) -> bool:
    return isinstance(base, Unknown) and getattr(base, "name", "") != "abc.ABCMeta"


def has_foreign_values(machine: Machine, cls: Class) -> bool:
    """Whether the values in a class body may have been replaced, as an enum's are."""
    return any(isinstance(base, Unknown) for base in order_of(machine, cls)) or bool(metaclasses_of(machine, cls))


def is_subclass(machine: Machine, cls: Value, kinds: Value) -> bool | None:
    kinds = machine.force(kinds)
    if isinstance(kinds, tuple):
        answers = {is_subclass(machine, cls, kind) for kind in kinds}
        return True if True in answers else None if None in answers else False
    order = order_of(machine, cls)
    if type(kinds) is not Class and not isinstance(kinds, type):
        return None
    if kinds in order or (isinstance(kinds, type) and isinstance(cls, type) and issubclass(cls, kinds)):
        return True
    if cls is dict and isinstance(kinds, type) and issubclass(kinds, dict):
        return None  # every kind of dict is held as a plain one
    if isinstance(kinds, abc.ABCMeta):
        return (
            None if type(cls) is Class or cls is list or not isinstance(cls, type) else False
        )  # a list may be an iterator
    return None if any(isinstance(base, Unknown) for base in order) or metaclasses_of(machine, kinds) else False


def inherited(machine: Machine, cls: Value, name: str, after: Class | None = None) -> Value:
    """A name in a class or its bases, unbound. It is or may be `MISSING`."""
    order = order_of(machine, cls)
    found: list[Value] = []
    for base in order[order.index(after) + 1 :] if after in order else order:
        value = _own(machine, base, name)
        if value is not MISSING and not may_be_missing(value):
            return either([*found, value]) if found else value
        found += [] if value is MISSING else [if_there(value)]
    return either([*found, MISSING])


def _own(machine: Machine, base: Value, name: str) -> Value:
    if type(base) is Class:
        value = base.names.get(name, MISSING)
        if value is MISSING and not name.startswith("__") and (extra := base.names.get(MORE, MISSING)) is not MISSING:
            return maybe(widened(extra))
        return value
    if isinstance(base, Unknown):
        return machine.models.get(f"{getattr(base, 'name', '')}.{name}") or maybe(widened(base))
    if not isinstance(base, type) or name not in vars(base):
        return MISSING
    return machine.models.get(f"{base.__module__}.{base.__name__}.{name}") or External(f"{base.__name__}.{name}", True)


def bound(machine: Machine, value: Value, instance: Value, cls: Value) -> Value:
    """A class's attribute as an instance sees it, or, where that is `MISSING`, as the class does."""
    value = machine.force(value)
    if type(value) is Either:
        return either(
            option if option is MISSING else bound(machine, option, instance, cls) for option in value.options
        )
    if isinstance(value, (Function, Native)):
        return value if instance is MISSING else Bound(value, [instance])
    if type(value) is Descriptor:
        if value.kind is property:
            return value if instance is MISSING else calls.call(machine, value.function, [instance], {})
        return value.function if value.kind is staticmethod else Bound(value.function, [cls])
    if type(value) is Instance and inherited(machine, value.cls, "__get__") is not MISSING:
        return machine.unknown("it is computed by a descriptor")
    if (
        value is not MISSING
        and not isinstance(value, (Class, Unknown))
        and type(cls) is Class
        and has_foreign_values(machine, cls)
    ):
        return machine.unknown(f"a metaclass or a base of `{cls.name}` may replace it")
    return value


def look_up(machine: Machine, owner: Value, name: str) -> Value:
    """An attribute, which is or may be `MISSING`. A `__getattr__` may raise."""
    owner = machine.force(owner)
    finder = _FINDERS.get(type(owner))
    if finder:
        return finder(machine, owner, name)
    return maybe(part_of(owner)) if isinstance(owner, Unknown) else methods.look_up(machine, owner, name)


def get_attribute(machine: Machine, owner: Value, name: str) -> Value:
    owner = machine.force(owner)
    if type(owner) is Either:
        return machine.each(owner, lambda option: get_attribute(machine, option, name))
    if type(owner) is Module:
        return modules.get_attribute(machine, owner, name)
    if type(owner) is External:
        return imports.external_member(machine, owner, name)
    value = look_up(machine, owner, name)
    if value is MISSING:
        # Our model of an object is too rough for its lack of an attribute to prove that anything raises.
        machine.misses += 1
        return machine.unknown(f"the attribute `{name}` could not be found")
    machine.may_raise += may_be_missing(value)
    return if_there(value)


def _of_external(machine: Machine, owner: External, name: str) -> Value:
    value = imports.external_member(machine, owner, name)
    return maybe(value) if type(value) is External else value


def _of_class(machine: Machine, cls: Class, name: str) -> Value:
    if name in ("__name__", "__qualname__", "__dict__"):
        return cls.names if name == "__dict__" else cls.name
    if name == "__members__" and (members := enums.members_of(machine, cls)) is not None:
        return members
    value = bound(machine, inherited(machine, cls, name), MISSING, cls)
    if value is MISSING and hasattr(type, name):
        return machine.unknown(f"`{name}` is not evaluated")
    if value is MISSING and metaclasses_of(machine, cls):
        return maybe(machine.unknown(f"the metaclass of `{cls.name}` may add it"))
    return value


def _of_instance(machine: Machine, instance: Instance, name: str) -> Value:
    if name in ("__dict__", "__class__"):
        return instance.names if name == "__dict__" else instance.cls
    own = containers.look_up(machine, instance.names, name)
    if own is not MISSING and not may_be_missing(own):
        return own
    shared = bound(machine, inherited(machine, instance.cls, name), instance, instance.cls)
    if shared is MISSING and (hook := inherited(machine, instance.cls, "__getattr__")) is not MISSING:
        return ask_hook(machine, bound(machine, hook, instance, instance.cls), instance, name, own)
    return shared if own is MISSING else either([if_there(own), shared])


def ask_hook(machine: Machine, hook: Value, owner: Module | Instance, name: str, otherwise: Value = MISSING) -> Value:
    """What a `__getattr__` gives. `otherwise` is a value that may be found without it."""
    if (id(owner), name) in machine.asking:
        return otherwise
    if owner.cls is None or machine.running is machine.outside or getattr(owner, "name", "") in machine.modules:
        return _ask(machine, hook, owner, name, otherwise)
    fruitless = machine.running.fruitless
    if fruitless.get(owner.cls, 0) >= limits.FRUITLESS_ASKS:
        cause = machine.unknown("it is computed by a `__getattr__`")
        return maybe(widening.skip_call(machine, if_there(hook), [name], {}, cause))
    fruitless[owner.cls] = fruitless.get(owner.cls, 0) + 1
    value = _ask(machine, hook, owner, name, otherwise)
    if not may_be_missing(value):
        fruitless[owner.cls] = 0
    return value


def _ask(machine: Machine, hook: Value, owner: Value, name: str, otherwise: Value) -> Value:
    key = (id(owner), name)

    misses = machine.misses
    ask = partial(calls.call, machine, if_there(hook), [name], {})
    machine.asking.add(key)
    was_skimming, machine.is_skimming = machine.is_skimming, False
    try:
        value = machine.force(ask() if otherwise is MISSING and not may_be_missing(hook) else machine.perhaps(ask))
    finally:
        machine.asking.discard(key)
        machine.is_skimming = was_skimming
    if value is MISSING:
        return maybe(widened(hook)) if otherwise is MISSING else otherwise
    is_unsure = machine.misses != misses or Unknown in map(type, options_of(value)) or may_be_missing(hook)
    value = value if otherwise is MISSING else either([value, if_there(otherwise)])
    return maybe(value) if is_unsure else value


def _of_function(machine: Machine, function: Function, name: str) -> Value:
    if function.attributes and name in function.attributes:
        return function.attributes[name]
    if name in ("__name__", "__globals__", "__module__"):
        names = function.scope.globals
        return {"__name__": function.name, "__globals__": names, "__module__": names.get("__name__")}[name]
    value = machine.unknown("it is an attribute of a function")
    return value if hasattr(types.FunctionType, name) else maybe(value)


def _of_super(machine: Machine, proxy: Super, name: str) -> Value:
    is_class = type(proxy.receiver) is Class
    cls = proxy.receiver if is_class else getattr(proxy.receiver, "cls", None)
    if cls is None:
        return maybe(widened(proxy.receiver))
    return bound(machine, inherited(machine, cls, name, proxy.after), MISSING if is_class else proxy.receiver, cls)


def _of_descriptor(machine: Machine, descriptor: Descriptor, name: str) -> Value:
    if name in ("setter", "deleter"):
        return Native(lambda *_: descriptor, takes_deferred=True)
    return descriptor.function if name in ("fget", "__func__") else maybe(machine.unknown("it is part of a descriptor"))


def set_attribute(machine: Machine, owner: Value, name: Value, value: Value) -> None:
    """Write an attribute. `MISSING` deletes it."""
    owner, name = machine.force(owner), machine.force(name)
    if type(owner) is Either:
        machine.each(owner, lambda option: set_attribute(machine, option, name, value))
    elif name == "__class__" and isinstance(owner, (Module, Instance)):
        owner.cls = (
            machine.force(value)
            if machine.journal is None
            else machine.unknown("its class is replaced under a condition")
        )
    elif isinstance(owner, (Module, Class, Instance)):
        containers.set_item(machine, owner.names, name, value)
    elif type(owner) is Function:
        owner.attributes = {} if owner.attributes is None else owner.attributes
        containers.set_item(machine, owner.attributes, name, value)
    else:
        containers.write_to_unknown(machine, owner, name)


_FINDERS: dict[type, Callable[[Machine, Any, str], Value]] = {
    Module: lambda machine, module, name: modules.look_up(machine, module, name),
    Either: lambda machine, value, name: machine.each(value, lambda option: look_up(machine, option, name)),
    External: _of_external,
    Native: lambda machine, native, name: _of_external(machine, External(native.name, True), name),
    Class: _of_class,
    Instance: _of_instance,
    Function: _of_function,
    Super: _of_super,
    Descriptor: _of_descriptor,
}
