"""Variables of modules and classes that the library gives another value after its import."""

from functools import partial

from compatcheck.evaluate import Module, Value
from compatcheck.surface.classes.subclasses import is_set_from_outside
from compatcheck.surface.library import Library
from compatcheck.surface.objects.access import subject_of
from compatcheck.surface.subjects import Typed, class_behind


def may_be_replaced(library: Library, owner: Value, name: str, value: Value) -> bool:
    """If so, `value` is only a default, and what fails on it may work on its replacement."""
    if type(owner) is Module:
        if library.remember((_is_global, owner, name), partial(_is_global, owner, name)):
            return True
        home, receivers = owner, frozenset([owner.name.rpartition(".")[2]])
    elif cls := class_behind(owner):
        home, receivers = cls.module, frozenset([cls.name, "cls"])
    else:
        return False
    held = subject_of(library, value)
    is_default = isinstance(held, Typed) and held.is_exact
    return is_default and is_set_from_outside(library, home, name, receivers)


def _is_global(module: Module, name: str) -> bool:
    functions = module.source.functions_with("global", name) if module.source else ()
    return any(name in footprint.shared for _, footprint in functions)
