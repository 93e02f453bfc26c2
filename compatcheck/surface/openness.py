"""The ways in which a class or an instance may have a member that its body doesn't show."""

import ast
import re
from collections.abc import Iterator

from compatcheck.evaluate import attributes, containers, scopes
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Class, Function, Module
from compatcheck.evaluate.values import MISSING, MORE, External, Unknown, Value, is_sure
from compatcheck.surface import annotations
from compatcheck.surface.bodies import classes_of, fields_of, methods_of, outlines_of
from compatcheck.surface.library import Library
from compatcheck.surface.subjects import Typed

_COMPUTED = r"""\s*+(?!["']\w+["']\s*[,\]])"""
_SETS_ANY = re.compile(
    rf"setattr_*\((?:[^,()]|\([^()]*\))++,{_COMPUTED}"
    rf"|(?:__dict__|vars\(\w+\))(?:\.update|\.setdefault| *\|?=[^=]|\[{_COMPUTED}[^\n]*\] *=[^=])"
    r"|= *[\w.]+\.__dict__\s*\n|__class__ *=[^=]|update_wrapper\(\s*self|wraps\(\w+\)\(self|exec\("
)
_SETS_ANY_ON_CLASS = re.compile(
    rf"setattr\(\s*(?:\w*(?:cls|lass)\w*|owner|type\(\w+\)|\w+\.__class__|[A-Z]\w*),{_COMPUTED}"
)
_SETS_ANY_ON_OTHER = re.compile(rf"setattr\(\s*(?!self\b|cls\b)[\w.]++,{_COMPUTED}|\b(?!self\b)\w+\.__dict__\.update")
# These only pass on what was set elsewhere.
_COPYING = frozenset({"__setattr__", "__delattr__", "__setstate__", "__getstate__", "__copy__", "__deepcopy__", "copy"})
_METACLASS_HOOKS = ("__new__", "__init__", "__prepare__", "__call__", "__getattr__", "__getattribute__", "mro")


def why_open(library: Library, owner: Typed | Class, name: str) -> str | None:
    """Why a member that was not found may be there all the same. None is proof that it isn't."""
    return next(_reasons(library, owner, name), None)


def _reasons(library: Library, owner: Typed | Class, name: str) -> Iterator[str]:
    machine = library.machine
    cls = owner.cls if isinstance(owner, Typed) else owner
    if re.match(r"__|_\w+__|_abc_|_is_\w*protocol", name):
        yield "Python itself may provide it"
    yield from _from_bases(machine, cls, name, isinstance(owner, Typed))
    for base in classes_of(machine, cls):
        yield from _from_body(base, name, isinstance(owner, Typed))
    if isinstance(owner, Typed):
        yield from _from_creation(library, owner)
    for base in classes_of(machine, cls):
        yield from _from_outside(library, base, name)


def _from_bases(machine: Machine, cls: Class, name: str, is_instance: bool) -> Iterator[str]:
    for base in attributes.order_of(machine, cls):
        if type(base) is Class:
            if (extra := machine.read(base.names, MORE)) is not MISSING:
                yield f"`{base.name}` gains members at run time: {extra.reason}"
            if not is_sure(containers.items_of(machine, base.names.get("__slots__", ()))):
                yield f"the slots of `{base.name}` are computed"
            if machine.read(base.names, name) is not MISSING or name in fields_of(base):
                yield f"`{base.name}` declares it, and may set it at run time"
        elif isinstance(base, Unknown):
            is_enum_member = (
                type(base) is External and base.name.startswith("enum.") and name.isupper() and not is_instance
            )
            if not is_enum_member:
                yield f"a base of `{cls.name}` may have it: {base.reason}"
    if name == "register" or any(attributes.metaclass_defines(machine, cls, hook) for hook in _METACLASS_HOOKS):
        yield f"the metaclass of `{cls.name}` may add members"


def _from_body(cls: Class, name: str, is_instance: bool) -> Iterator[str]:
    if is_instance and ("__getattr__" in cls.names or "__getattribute__" in cls.names):
        yield f"`{cls.name}` computes attributes in `__getattr__`"
    receiver = "" if is_instance else r"(?<!self)"
    mention = re.compile(
        rf"""(?:setattr|__dict__|vars\()[^\n]*["']{name}["']|{receiver}\.{name}\b(?: *[,:][^\n=(]*)? *=[^=]"""
    )
    for source, node in outlines_of(cls):
        text, method = source.text_of(node), getattr(node, "name", "")
        if method == "__init_subclass__" and _hands_class_on(text):
            yield f"`{cls.name}.__init_subclass__` hands each subclass to code that may add to it"
        if mention.search(text) or (
            method not in _COPYING and (_SETS_ANY if is_instance else _SETS_ANY_ON_CLASS).search(text)
        ):
            yield f"`{cls.name}.{method}` may set it"


def _hands_class_on(text: str) -> bool:
    """Whether a function passes `cls` to code that may do more than look at it."""
    readers = (
        "__init_subclass__",
        "super",
        "getattr",
        "hasattr",
        "issubclass",
        "isinstance",
        "vars",
        "dir",
        "append",
        "add",
    )
    return any(callee not in readers for callee in re.findall(r"(\w+)\((?:[^()]*[\s,=])?cls\s*[,)]", text))


def _from_creation(library: Library, owner: Typed) -> Iterator[str]:
    machine, cls = library.machine, owner.cls
    classes = classes_of(machine, cls)
    if not owner.is_exact and any(getattr(machine.force(base), "name", "") == "typing.Protocol" for base in cls.bases):
        yield f"`{cls.name}` is a protocol, and what stands for it may have more"
    if any("__new__" in base.names for base in classes):
        yield f"`{cls.name}.__new__` may give another kind of object"
    if owner.instance and MORE in owner.instance.names:
        yield "the object gains attributes at run time"
    source = owner.maker.source if owner.maker else None
    if (
        owner.maker
        and source
        and library.remember(("sets any", source), lambda: _SETS_ANY_ON_OTHER.search(source.text))
    ):
        yield f"`{owner.maker.name}` sets attributes by computed names"
    for base in classes:
        for helper in _given_self(library, base):
            if _may_set_any(machine, helper):
                yield f"`{base.name}.__init__` hands the object to code that may add to it"


def _given_self(library: Library, cls: Class) -> Iterator[Value]:
    """The functions and classes to which a constructor passes the new object."""
    for method in methods_of(cls, "def __init__"):
        for node in ast.walk(method):
            if isinstance(node, ast.Call) and any(getattr(argument, "id", "") == "self" for argument in node.args):
                root = ast.unparse(node.func).partition(".")[0]
                if cls.scope and scopes.peek(cls.scope, root) is not MISSING:
                    yield annotations.resolve(library, node.func, cls.scope)


def _may_set_any(machine: Machine, helper: Value) -> bool:
    if type(helper) is Function:
        return bool(_SETS_ANY.search(helper.text))
    if type(helper) is Class:
        texts = (source.text_of(node) for base in classes_of(machine, helper) for source, node in outlines_of(base))
        return any(map(_SETS_ANY_ON_OTHER.search, texts))
    return not (type(helper) is External and helper.is_standard)


def _from_outside(library: Library, cls: Class, name: str) -> Iterator[str]:
    """Code elsewhere in the library that sets the member on something whose type we don't know."""
    if name in cls.module.strays:
        yield "the library sets it on an object that can't be told"
    if _is_set_by_others(library, cls.module, name):
        yield "code elsewhere in the library may set it"
    by_name = re.compile(rf"setattr\(\s*[\w.]*\b{cls.name},{_COMPUTED}")
    if any(map(by_name.search, library.lines_near(cls.module, cls.name))):
        yield f"the library sets members of `{cls.name}` by computed names"


def _is_set_by_others(library: Library, module: Module, name: str) -> bool:
    pattern = re.compile(
        rf"""\.{name}\b(?<!\bself\.{name})(?: *[,:][^\n=(]*)? *=[^=]|setattr\([^,\n]+,\s*["']{name}["']"""
    )
    return any(map(pattern.search, library.lines_near(module, name)))
