"""The ways in which a class or an instance may have a member that its body doesn't show."""

import ast
import re
from collections.abc import Iterator

from compatcheck.evaluate import (
    MISSING,
    MORE,
    Binaries,
    Class,
    Compiled,
    Definition,
    External,
    Function,
    Unknown,
    Value,
    cause_of_more,
    is_sure,
    items_of,
    metaclass_defines,
    order_of,
)
from compatcheck.surface.calls import compiled
from compatcheck.surface.classes import computed, creation, standard_bases, stubbed
from compatcheck.surface.classes.bodies import (
    classes_of,
    fields_of,
    is_compiled,
    methods_named,
    methods_with,
)
from compatcheck.surface.classes.writes import SIGNS
from compatcheck.surface.library import Library
from compatcheck.surface.modules import binaries
from compatcheck.surface.nodes import arguments_of, is_name, receiver_of, root_name, strings_in
from compatcheck.surface.objects import annotations
from compatcheck.surface.subjects import Typed
from compatcheck.syntax.nodes import last_name, walk

# Handing a class to one of these doesn't change it.
_READERS = frozenset(
    {"__init_subclass__", "super", "getattr", "hasattr", "issubclass", "isinstance", "vars", "dir", "append", "add"}
)
# These only pass on what was set elsewhere.
_COPYING = frozenset({"__setattr__", "__delattr__", "__setstate__", "__getstate__", "__copy__", "__deepcopy__", "copy"})


def why_open(library: Library, owner: Typed | Class, name: str) -> str | None:
    """Why a member that was not found may be there all the same. None is proof that it isn't."""
    return next(_reasons(library, owner, name), None)


def _reasons(library: Library, owner: Typed | Class, name: str) -> Iterator[str]:
    machine = library.machine
    cls = owner.cls if isinstance(owner, Typed) else owner
    if re.match(r"__(?!get__)\w+__$|_[^_]\w*__|_abc_|_is_\w*protocol", name):
        yield "Python itself may provide it"
    yield from _from_bases(library, cls, name, isinstance(owner, Typed))
    for base in classes_of(machine, cls):
        yield from _from_body(library, base, name, owner if isinstance(owner, Typed) else None)
    if isinstance(owner, Typed):
        yield from _from_creation(library, owner, name)
    for base in classes_of(machine, cls):
        yield from _from_outside(library, base, name)
    yield from _from_binaries(library, cls, name, not isinstance(owner, Typed) or owner.is_exact or bool(owner.derived))


def _from_binaries(library: Library, cls: Class, name: str, is_exact: bool) -> Iterator[str]:
    """These come last, since they fetch large files."""
    for base in order_of(library.machine, cls):
        if type(base) is Compiled and not stubbed.lacks(library, base, name, is_exact):
            yield f"a base of `{cls.name}` may have it: {base.reason}"
        elif type(base) is Class and type(cause := base.names.get(MORE)) is Binaries:
            # The compiled code may also take a name from the class, such as that of a field.
            words = {*strings_in(base.node), *fields_of(base)} if base.node else {name}
            if {name, name.strip("_")} & words or not binaries.lack_beside(library, cause.paths, name, cause.called):
                yield f"`{base.name}` gains members at run time: {cause.reason}"


def _from_bases(library: Library, cls: Class, name: str, is_instance: bool) -> Iterator[str]:
    machine = library.machine
    for base in order_of(machine, cls):
        if type(base) is Class:
            if MORE in base.names and type(base.names[MORE]) is not Binaries:
                yield f"`{base.name}` gains members at run time: {cause_of_more(base.names).reason}"
            if not is_sure(items_of(machine, base.names.get("__slots__", ()))):
                yield f"the slots of `{base.name}` are computed"
            if base.names.get(name, MISSING) is not MISSING or name in fields_of(base):
                yield f"`{base.name}` declares it, and may set it at run time"
        elif type(base) is Compiled:
            if not stubbed.is_described(library, base) or compiled.takes_any_keyword(library, base):
                yield f"a base of `{cls.name}` may have it: {base.reason}"
        elif isinstance(base, Unknown):
            is_enum_member = (
                type(base) is External and base.name.startswith("enum.") and name.isupper() and not is_instance
            )
            if not is_enum_member and standard_bases.may_have(machine, base, name):
                yield f"a base of `{cls.name}` may have it: {base.reason}"
    hooks = ("__call__",) if is_instance else ("__getattr__", "__getattribute__")
    is_served = name == "register" or any(metaclass_defines(machine, cls, hook) for hook in hooks)
    if is_served or creation.metaclass_may_add(library, cls, name):
        yield f"the metaclass of `{cls.name}` may add members"


def _from_body(library: Library, cls: Class, name: str, instance: Typed | None) -> Iterator[str]:
    is_instance = instance is not None
    if is_instance and ("__getattr__" in cls.names or "__getattribute__" in cls.names):
        yield f"`{cls.name}` computes attributes in `__getattr__`"
    if any(_calls_given_receiver(hook, _READERS) for hook in methods_named(cls, "__init_subclass__")):
        yield f"`{cls.name}.__init_subclass__` hands each subclass to code that may add to it"
    has_descriptors = is_compiled(library.machine, cls)  # such a class has one for each attribute of its instances
    for method in methods_with(cls, name, *SIGNS):
        label = getattr(method, "name", "<lambda>")
        for write in (write for write in computed.writes_of(library, method) if write.may_set(name)):
            if write.is_computed:
                may_set = label not in _COPYING and (
                    computed.may_reach_instance(write, method, cls)
                    and not computed.setter_of(write, method, cls)
                    and not computed.copies_a_peer(library, write, method, cls, instance)
                    if instance
                    else computed.may_be_class(write.owner)
                )
            else:
                may_set = is_instance or not is_name(write.owner, "self") or has_descriptors
            if may_set:
                yield f"`{cls.name}.{label}` may set it"


def _calls_given_receiver(method: Definition, harmless: frozenset[str] = frozenset()) -> list[ast.Call]:
    """The calls to which a method passes its `self` or `cls`."""
    calls = (node for node in walk(method) if isinstance(node, ast.Call) and last_name(node) not in harmless)
    return [call for call in calls if any(is_name(argument, receiver_of(method)) for argument in arguments_of(call))]


def _from_creation(library: Library, owner: Typed, name: str) -> Iterator[str]:
    machine, cls = library.machine, owner.cls
    is_protocol = any(getattr(machine.force(base), "name", "") == "typing.Protocol" for base in cls.bases)
    if is_protocol and not (owner.is_exact or owner.derived):
        yield f"`{cls.name}` is a protocol, and what stands for it may have more"
    if (owner.is_exact or owner.derived) and not creation.makes_own_instance(library, cls):
        yield f"`{cls.name}.__new__` may give another kind of object"
    if type in order_of(machine, cls):
        yield f"`{cls.name}` is a metaclass, and the class that it makes has members of its own"
    if owner.instance and MORE in owner.instance.names:
        yield "the object gains attributes at run time"
    if owner.maker and computed.may_fill(library, owner.maker, cls, name):
        yield f"`{owner.maker.name}` sets attributes by computed names"
    for base in classes_of(machine, cls):
        for helper in _given_self(library, base):
            if _may_set_any(library, helper):
                yield f"`{base.name}.__init__` hands the object to code that may add to it"


def _given_self(library: Library, cls: Class) -> Iterator[Value]:
    """The functions and classes to which a constructor passes the new object."""
    for method in methods_named(cls, "__init__"):
        for call in _calls_given_receiver(method):
            if cls.scope and cls.scope.peek(root_name(call.func)) is not MISSING:
                yield annotations.resolve(library, call.func, cls.scope)


def _may_set_any(library: Library, helper: Value) -> bool:
    if type(helper) is Function:
        return helper.definition is None or any(
            write.is_computed for write in computed.writes_of(library, helper.definition)
        )
    if type(helper) is Class:
        methods = (method for base in classes_of(library.machine, helper) for method in methods_with(base, *SIGNS))
        return any(
            computed.is_computed_on_other(write) for method in methods for write in computed.writes_of(library, method)
        )
    return not (type(helper) is External and helper.is_standard)


def _from_outside(library: Library, cls: Class, name: str) -> Iterator[str]:
    """Code beside the class that may set the member."""
    if name in cls.module.unowned_writes:
        yield "the library sets it on an object that can't be determined"
    if any(last_name(write.owner) == cls.name for _, write in computed.computed_writes(library, cls.module)):
        yield f"the library sets members of `{cls.name}` by computed names"
