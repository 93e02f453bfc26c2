"""The methods of strings, collections and other data."""

import ast
import io
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from types import UnionType
from typing import cast

from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import Arguments, FinderList, Keywords, ModuleTable, Native
from compatcheck.evaluate.domain.values import (
    MISSING,
    SCALARS,
    Mutable,
    Operand,
    Text,
    Unknown,
    Value,
    either,
    if_there,
    is_sure,
    may_be_missing,
    maybe,
    options_of,
)
from compatcheck.evaluate.interpreter import containers, imports, operators, plain
from compatcheck.evaluate.models import files, regex

_DATA = (
    list,
    tuple,
    set,
    frozenset,
    dict,
    re.Pattern,
    re.Match,
    PurePosixPath,
    io.StringIO,
    ast.AST,
    plain.Exposed,
    str,
)
_PADDING = frozenset({"center", "ljust", "rjust", "zfill", "expandtabs", "to_bytes", "truncate", "seek"})
_PLAIN_FIELDS = re.compile(r"(?:[^{]|\{\{|\{\w*(?:![rsa])?(?::[^{}]*)?\})*+")


def look_up(machine: Machine, owner: Value, name: str) -> Value:
    """An attribute of data, which is or may be `MISSING`."""
    if type(owner) is Frame:
        caller = owner.caller or machine.unknown("it depends on who imports the module")
        fields = {"f_globals": owner.globals, "f_locals": owner.names, "f_back": caller}
        return fields[name] if name in fields else machine.unknown("it is part of a stack frame")
    if isinstance(owner, (ModuleTable, FinderList)) or (
        isinstance(owner, PurePosixPath) and name in files.PATH_METHODS
    ):
        return _method(owner, name)
    if isinstance(owner, type):
        model = machine.models.get(
            f"{owner.__module__}.{owner.__name__}.{name}", owner.__name__ if name == "__name__" else None
        )
        return model or (machine.unknown(f"`{name}` is not evaluated") if hasattr(owner, name) else MISSING)
    if type(owner) not in SCALARS and not isinstance(owner, _DATA):
        return maybe(machine.unknown(f"`{name}` is not evaluated"))
    if not hasattr(owner, name):
        is_exact = type(owner) in SCALARS or isinstance(owner, ast.AST)  # a list also stands for an iterator, and so on
        return MISSING if is_exact else maybe(machine.unknown(f"`{name}` is not evaluated"))
    if name.startswith("_") and name not in ("__getitem__", "__contains__", "__setitem__"):
        return machine.unknown(f"`{name}` is not evaluated")
    value = getattr(owner, name)
    return _method(owner, name) if callable(value) else value


def _method(owner: Value, name: str) -> Native:
    keeps = name in ("append", "setdefault", "insert") or (name == "update" and isinstance(owner, dict))
    return Native(lambda machine, *rest: call_method(machine, owner, name, *rest), isinstance(owner, str), keeps)


def call_method(machine: Machine, owner: Value, name: str, arguments: Arguments, keywords: Keywords) -> Value:
    if name in _ITEM_ACCESS:
        return _ITEM_ACCESS[name](machine, owner, *arguments)
    for kind, handler in _BY_TYPE:
        if isinstance(owner, kind):
            return handler(machine, owner, name, arguments, keywords)
    return _plain_method(machine, owner, name, arguments, keywords)


def _plain_method(machine: Machine, owner: Operand, name: str, arguments: Arguments, keywords: Keywords) -> Value:
    if name in _PADDING or name in ("write", "writelines"):
        sizes = [size for size in (*arguments, *keywords.values()) if isinstance(size, int)]
        plain.check_length(machine, max(sizes, default=0) * (len(owner) if name == "expandtabs" else 1))
    return plain.apply(
        machine, lambda data, *rest, **named: getattr(data, name)(*rest, **named), [owner, *arguments], keywords
    )


def _of_text(machine: Machine, text: Operand, name: str, arguments: list[Operand], keywords: Keywords) -> Value:
    if name == "join":
        arguments = [containers.items_of(machine, arguments[0])]
        plain.check_length(machine, len(text) * len(arguments[0]))
    elif name == "replace" and all(isinstance(part, type(text)) for part in arguments[:2]):
        plain.check_length(machine, text.count(arguments[0]) * len(arguments[1]))
    elif name in ("format", "format_map"):
        # A field such as `{0.attribute}` would reach into our own objects.
        if plain.is_costly_format(text) or not _PLAIN_FIELDS.fullmatch(text):
            return machine.unknown("it is formatted in a way that is not evaluated")
    elif name == "translate":
        return machine.unknown("`translate` is not evaluated")
    result = _plain_method(machine, text, name, arguments, keywords)
    return Text(text.partition("{")[0], result) if name == "format" and isinstance(result, Unknown) else result


def _of_list(machine: Machine, items: list[Value], name: str, arguments: Arguments, keywords: Keywords) -> Value:
    if name == "copy":
        return machine.new(list(items))
    if name in ("index", "count"):
        return _plain_method(machine, items, name, arguments, keywords)
    added = containers.items_of(machine, arguments[0]) if name == "extend" else arguments[-1:]
    machine.touch(items)
    if name in ("append", "extend"):
        items += added
    elif name == "sort":
        items[:] = containers.items_of(
            machine, cast(Native, machine.models["builtins.sorted"]).run(machine, [items], keywords)
        )
    elif name == "remove":
        _remove(machine, items, arguments[0])
    elif name in ("reverse", "clear"):
        getattr(items, name)()
    elif name == "insert":
        items.insert(arguments[0] if isinstance(arguments[0], int) else 0, *added)
    elif containers.has_optional(items) or not is_sure(arguments):
        containers.weaken(machine, items)
        return machine.spread(items)
    else:
        return plain.apply(machine, items.pop, arguments)
    return None


def _remove(machine: Machine, collection: Mutable, item: Value) -> None:
    if not containers.is_key(item):
        containers.weaken(machine, collection)
    elif item in collection:
        collection.remove(item)
    else:
        machine.may_raise += 1
        if not is_sure(collection):
            for other in [other for other in collection if may_be_missing(other) and if_there(other) == item][:1]:
                collection.remove(other)


def _of_set(machine: Machine, items: Operand, name: str, arguments: Arguments, keywords: Keywords) -> Value:
    kind = _SET_OPERATIONS.get(name.removesuffix("_update") if name != "update" else "union")
    if name in ("add", "update"):
        added = (
            arguments if name == "add" else [one for other in arguments for one in containers.items_of(machine, other)]
        )
        machine.touch(items)
        items |= containers.make_set(machine, added)
    elif kind or name == "copy":
        result = machine.new(items.copy())
        for other in arguments:
            result = operators.combine_sets(machine, kind or ast.BitOr, result, other)
        if not name.endswith("update"):
            return result
        machine.touch(items)
        items.clear()
        items |= result
    elif name.startswith("is"):
        return _plain_method(machine, items, name, arguments, keywords)
    else:
        machine.touch(items)
        _remove(machine, items, arguments[0] if name in ("remove", "discard") else machine.spread(items))
        return machine.spread(items) if name == "pop" else None
    return None


def _of_dict(machine: Machine, table: dict[Value, Value], name: str, arguments: Arguments, keywords: Keywords) -> Value:
    if name in _VIEWS:
        machine.spend(len(table) // 8)
        entries = containers.entries_of(machine, table, _VIEWS[name])
        return machine.new(entries)
    if name == "copy":
        plain.check_count(machine, len(table))
        return machine.new(dict(table))
    if name == "update":
        for other in (*arguments, keywords):
            containers.update(machine, table, other)
        return None
    if name in ("get", "pop", "setdefault"):
        return _take(machine, table, name, *arguments)
    containers.weaken(machine, table)
    return machine.spread(table)


def _take(machine: Machine, table: dict[Value, Value], how: str, key: Value, *default: Value) -> Value:
    if how == "pop" and not default:
        value = containers.get_item(machine, table, key)
    else:
        found = containers.look_up(machine, table, key)
        value = either((default or (None,))[0] if option is MISSING else option for option in options_of(found))
    if how != "get":
        containers.set_item(machine, table, key, MISSING if how == "pop" else value)
    return value


def _of_module_table(
    machine: Machine, table: ModuleTable, name: str, arguments: Arguments, keywords: Keywords
) -> Value:
    if name == "update":
        containers.update(machine, table, arguments[0])
    elif name == "setdefault":
        containers.set_item(machine, table, *arguments)
    elif name == "get" and imports.is_loaded(machine, arguments[0]):
        return imports.loaded_module(machine, arguments[0])
    return machine.unknown("it depends on what has been imported before")


def _of_finder_list(machine: Machine, _: FinderList, name: str, arguments: Arguments, keywords: Keywords) -> Value:
    if name in ("append", "insert", "extend"):
        imports.add_finder(machine, arguments[-1])
    return machine.unknown("it depends on the import hooks")


_SET_OPERATIONS: dict[str, type] = {"union": ast.BitOr, "difference": ast.Sub, "intersection": ast.BitAnd}
_VIEWS: dict[str, Callable[[Value, Value], Value]] = {
    "keys": lambda key, _: key,
    "values": lambda _, value: value,
    "items": lambda *pair: pair,
}
_ITEM_ACCESS: dict[str, Callable[..., Value]] = {
    "__getitem__": lambda *arguments: containers.get_item(*arguments),
    "__setitem__": lambda *arguments: containers.set_item(*arguments),
    "__contains__": lambda *arguments: containers.contains(*arguments),
}
_BY_TYPE: list[tuple[type | UnionType, Callable[..., Value]]] = [
    (str | bytes, _of_text),
    (list, _of_list),
    (dict, _of_dict),
    (set | frozenset, _of_set),
    (ModuleTable, _of_module_table),
    (FinderList, _of_finder_list),
    (re.Pattern, lambda *arguments: regex.call_method(*arguments)),
    (PurePosixPath, lambda *arguments: files.call_method(*arguments)),
]
