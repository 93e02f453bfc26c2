"""Compiled classes that a stub or a twin in Python describes. A member is absent only if the binary lacks it too."""

import ast

from compatcheck.evaluate import COMPILED_SUFFIXES, Class, Compiled, Function, Namespace, Value, options_of
from compatcheck.surface.library import Library
from compatcheck.surface.modules import binaries, declarations
from compatcheck.surface.site import relative
from compatcheck.surface.sources import module_of
from compatcheck.surface.subjects import UNTYPED, Typed
from compatcheck.syntax.nodes import last_name

_EMPTY_BASES = ("object", "Generic")
_HOOKS = frozenset({"__getattr__", "__getattribute__", "__setattr__", "__init_subclass__", "__dict__"})
_MOST_NEIGHBOURS = 12


def instance_of(library: Library, compiled: Compiled, is_exact: bool) -> Value:
    """An instance of a class that adds nothing to the compiled one."""
    module = library.machine.modules.get(module_of(relative(compiled.path)))
    node = declarations.stub_classes(library, compiled.path).get(compiled.name)
    if module is None or node is None:
        return UNTYPED
    label = f"{module.name}.{compiled.name}"
    cls = library.remember((Compiled, label), lambda: Class(compiled.name, [compiled], Namespace(label, None), module))
    return Typed(cls, is_exact or "final" in map(last_name, node.decorator_list))


def is_described(library: Library, cls: Compiled) -> bool:
    """Whether the stub has the class with all its bases, and shows no way for it to get other members."""
    nodes = _lineage(library, cls)
    return bool(nodes) and not any(
        node.keywords or _HOOKS.intersection(declarations.stub_members(library, cls.path, node)) for node in nodes
    )


def lacks(library: Library, cls: Compiled, name: str, is_exact: bool) -> bool:
    """For a class that `is_described`. A binary beside its own may hold a subclass."""
    nodes = _lineage(library, cls)
    methods = [one.name for node in nodes for one in node.body if isinstance(one, ast.FunctionDef)]
    if not binaries.lack_beside(library, [cls.path], name, [method for method in methods if method[0] != "_"]):
        return False
    folder = cls.path.rpartition("/")[0]
    entries = () if is_exact else library.site.entries(folder) or ()
    beside = [f"{folder}/{entry}" for entry in entries if entry.endswith(COMPILED_SUFFIXES)]
    return is_exact or (len(beside) <= _MOST_NEIGHBOURS and binaries.lack_beside(library, beside, name, [cls.name]))


def _lineage(library: Library, cls: Compiled) -> list[ast.ClassDef]:
    """Empty unless the stub defines every one of them."""
    classes, names = declarations.stub_classes(library, cls.path), [cls.name]
    for name in names:
        if name not in classes:
            return []
        bases = (ast.unparse(base).partition("[")[0] for base in classes[name].bases)
        names += [base for base in bases if base.removeprefix("typing.") not in (*_EMPTY_BASES, *names)]
    return [classes[name] for name in names]


def stands_for(cls: Value, base: Value) -> bool:
    """Whether `instance_of` made the class for this base."""
    own = cls.bases[0] if type(cls) is Class and cls.node is None and cls.bases else None
    return type(own) is Compiled and type(base) is Compiled and (own.path, own.name) == (base.path, base.name)


def twins_in(value: Value) -> tuple[Class, Compiled] | None:
    """For a class that is compiled, with a fallback of the same name in Python."""
    match sorted(options_of(value), key=lambda option: type(option) is Compiled):
        case [Class() as source, Compiled() as native] if source.name == native.name:
            return source, native
    return None


def twin_lacks(library: Library, source: Class, native: Compiled, name: str) -> bool:
    methods = [key for key, value in source.names.items() if type(value) is Function and str(key)[0] != "_"]
    return binaries.lack_beside(library, [native.path], name, [native.name, *map(str, methods)])
