"""The names that an object may have, and those for which the proof of any other name's absence may not hold."""

import ast
import re
from collections.abc import Iterator

from compatcheck.evaluate import (
    MORE,
    Class,
    Function,
    Module,
    Value,
    children_of,
    is_sure,
    items_of,
    metaclasses_of,
    order_of,
)
from compatcheck.support.records import Record
from compatcheck.surface.classes import members
from compatcheck.surface.classes.bodies import classes_of, fields_of, methods_with
from compatcheck.surface.classes.standard_bases import stand_in_for
from compatcheck.surface.classes.writes import SIGNS, writes_in
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations, names
from compatcheck.surface.nodes import is_name, parameters_of, trees_in
from compatcheck.surface.subjects import Typed, class_behind

MOST_SERVED = 150  # of a lazy module with more names, none is followed: each may import a part of the library
_SPECIAL_METHODS = ("__init__", "__call__")
_WORD = re.compile(r"[^\W\d]\w*")
_QUOTED = re.compile(r"""["']([^\W\d]\w*)["']""")
# These patterns only choose the names that a summary leaves undecided, so they match too much.
_GLOBAL = re.compile(r"\bglobal\b((?:[^\n\\]|\\\s*)*)")
_STORED = re.compile(r"\.(?:[\s\\]|#[^\n]*)*(\w+)(?=[\s\\)\]]*(?:[#,:]|=(?!=)|[-+*/|&^%@<>]+=|in\b))")


class ObjectNames(Record, frozen=True):
    described: set[str]
    listed: set[str]  # their presence is cheap to determine, and their values are not
    undecided: set[str] | None  # None where any name may exist
    offers: list[str]


def names_of(library: Library, subject: Value) -> ObjectNames | None:
    if type(subject) is Module:
        return _of_module(library, subject)
    cls = class_behind(subject)
    return _of_class(library, cls, subject) if cls else None


def _of_module(library: Library, module: Module) -> ObjectNames:
    machine = library.machine
    bound = {name for name in module.names if isinstance(name, str)}
    exported = {name for name in items_of(machine, module.names.get("__all__", ())) if isinstance(name, str)}
    is_lazy = bool("__getattr__" in bound or module.cls or module.name in machine.aliases)
    declared = declarations.declared_names(library, module) if is_lazy or MORE in module.names else set()
    tested = _tested_by_hook(library, module) if "__getattr__" in bound else set()
    served = (exported | declared | (tested or set())) - bound - set(children_of(machine, module))
    is_costly = module.scans_files or (is_lazy and MORE not in module.names and len(served) > MOST_SERVED)
    is_open = tested is None or bool(module.cls) or module.name in machine.aliases or module.scans_files
    undecided = None if is_open or MORE in module.names else {*served, *_doubts_of(library, module)}
    return ObjectNames(
        bound if is_costly else bound | served,
        served if module.scans_files else set(),
        undecided,
        [] if undecided is None else names.public_names(library, module),
    )


def _doubts_of(library: Library, module: Module) -> Iterator[str]:
    machine, text, prefix = library.machine, module.source.text if module.source else "", f"{module.name}."
    yield from children_of(machine, module)
    aliases = (alias for alias in machine.aliases if isinstance(alias, str) and alias.startswith(prefix))
    yield from (alias.removeprefix(prefix) for alias in aliases)
    yield from module.unowned_writes
    yield from module.mentions if "__getattr__" in module.names else ()
    yield from (name for other in module.unfinished_stars for name in other.names if isinstance(name, str))
    yield from (name for statement in _GLOBAL.findall(text) for name in _WORD.findall(statement))
    if "globals" in text or "setattr" in text:
        yield from (*_QUOTED.findall(text), *_STORED.findall(text))
    twin = declarations.bytes_of(library, module.path.removesuffix(".py") + ".pxd")
    yield from _WORD.findall(twin.decode(errors="replace"))
    package = module.lineage()[0]
    imported = library.modules_in(package.closure | module.closure)
    yield from (
        f"{start.removeprefix(prefix)}*" for one in imported for start in one.aliased if start.startswith(prefix)
    )
    compiled = [one for one in imported if one.is_compiled and one.name.startswith(f"{package.name}.")]
    beside = [one for one in compiled if one in package.imports and "__path__" in module.names]
    for one in [module, *beside] if compiled else ():
        yield from declarations.declared_names(library, one)
    yield from (one.name.rpartition(".")[2] for one in compiled)


def _tested_by_hook(library: Library, module: Module) -> set[str] | None:
    """The names that `__getattr__` singles out. None unless it only compares, and raises for all the others."""
    hook = library.machine.force(module.names["__getattr__"])
    node = hook.definition if type(hook) is Function else None
    if type(hook) is not Function or not isinstance(node, ast.FunctionDef) or len(parameters_of(node)) != 1:
        return None
    tested: set[str] = set()
    pending = list(node.body)
    for statement in pending:
        match statement:
            case ast.If(ast.Compare(left, [ast.Eq() | ast.In() as test], [right])) if is_name(
                left, parameters_of(node)[0]
            ):
                found = _entries(library, hook, ast.Tuple([right]) if isinstance(test, ast.Eq) else right)
                if found is None:
                    return None
                tested |= found
                pending += statement.orelse
            case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.Raise():
                pass
            case ast.Assign([ast.Name()], ast.JoinedStr() | ast.Constant()):
                pass
            case _:
                return None
    return tested


def _entries(library: Library, hook: Function, table: ast.expr) -> set[str] | None:
    items: list[Value] = [None]
    match table:
        case ast.Tuple(entries) | ast.List(entries) | ast.Set(entries):
            items = [entry.value if isinstance(entry, ast.Constant) else None for entry in entries]
        case ast.Name(name):
            value = library.machine.force(hook.scope.peek(name))
            if isinstance(value, (dict, set, frozenset, list, tuple)) and is_sure(list(value)):
                items = list(value)
    return set(map(str, items)) if all(isinstance(item, str) for item in items) else None


def _of_class(library: Library, cls: Class, subject: Value) -> ObjectNames:
    machine, is_instance = library.machine, isinstance(subject, Typed)
    classes, offers = classes_of(machine, cls), members.member_names(library, cls, is_instance)
    bound = {name for base in classes for name in (*base.names, *fields_of(base)) if isinstance(name, str)}
    described = {name for name in (*bound, *offers) if name[0] != "_" or name in _SPECIAL_METHODS}
    foreign = [stand_in_for(base) or base for base in order_of(machine, cls) if type(base) is not Class]
    is_served = any(name in bound for name in ("__getattr__", "__getattribute__"))
    if is_served or metaclasses_of(machine, cls) or not all(isinstance(base, type) for base in foreign):
        return ObjectNames(described, set(), None, [])
    undecided = {"register", *(name for base in (*foreign, type) for name in dir(base))}
    for base in classes:
        undecided.update(library.remember((ObjectNames, base), lambda: set(_written_by(library, base))))  # noqa: B023
    if isinstance(subject, Typed):
        undecided.update(name for name in (subject.instance.names if subject.instance else ()) if isinstance(name, str))
        undecided.update(_patterns_in(library, subject.maker) if subject.maker else ())
    return ObjectNames(described, set(), None if isinstance(subject, Typed) and subject.proxy else undecided, offers)


def _written_by(library: Library, cls: Class) -> Iterator[str]:
    """A write of any name at all is left out, since it would have kept the absence from being proven."""
    slots = cls.names.get("__slots__", ())
    yield from (slot for slot in (slots, *items_of(library.machine, slots)) if isinstance(slot, str))
    yield from cls.module.unowned_writes
    yield from (
        write.pattern for method in methods_with(cls, "") for write in writes_in(method) if write.pattern != "*"
    )


def _patterns_in(library: Library, module: Module) -> list[str]:
    def read() -> list[str]:
        trees = trees_in(module.path, module.source.text, SIGNS) if module.source else ()
        return [one.pattern for tree in trees for one in writes_in(tree) if one.is_computed and one.pattern != "*"]

    return library.remember((ObjectNames, module), read)
