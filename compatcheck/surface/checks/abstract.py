"""The abstract methods that a subclass has to define."""

from compatcheck.evaluate import MORE, Class, Unknown, Value, metaclasses_of, order_of
from compatcheck.surface.classes import creation
from compatcheck.surface.classes.bodies import classes_of, declared_function
from compatcheck.surface.library import Library
from compatcheck.syntax.nodes import last_name

_ABSTRACT = frozenset({"abstractmethod", "abstractproperty", "abstractclassmethod", "abstractstaticmethod"})
_KEEP_ABSTRACT = frozenset({"property", "classmethod", "staticmethod"})
_ENFORCING = frozenset({"abc.ABC", "abc.ABCMeta", "typing.Protocol"})


def missing_methods(library: Library, cls: Class, defined: tuple[str, ...]) -> list[str] | Unknown:
    """Those that keep a subclass which defines these names from being instantiated."""
    machine, members = library.machine, dict[Value, Value]()
    classes = classes_of(machine, cls)
    for base in reversed(classes):
        members.update(base.names)
    missing = sorted(
        name for name, value in members.items() if isinstance(name, str) and name not in defined and _is_abstract(value)
    )
    parents = (machine.force(parent) for base in classes for parent in (*base.bases, base.metaclass))
    if not missing or not any(getattr(parent, "name", "") in _ENFORCING for parent in parents):
        return []
    is_open = MORE in members or "__init_subclass__" in members or bool(metaclasses_of(machine, cls))
    if is_open or len(order_of(machine, cls)) > len(classes) + 1 or not creation.makes_own_instance(library, cls):
        return Unknown(f"the abstract methods of `{cls.name}` may be supplied at run time")
    return missing


def _is_abstract(value: Value) -> bool:
    function = declared_function(value)
    decorators = set(map(last_name, getattr(function.node, "decorator_list", ()))) if function else set()
    return bool(decorators & _ABSTRACT) and decorators <= _ABSTRACT | _KEEP_ABSTRACT
