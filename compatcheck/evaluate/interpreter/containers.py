"""Items of lists, tuples, sets and dicts, some of which may be uncertain."""

import io
import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import PurePosixPath

from compatcheck.evaluate.domain import inspection, limits
from compatcheck.evaluate.domain.journal import Table, merge_lists, refill
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Class, DefaultDict, Instance, ModuleTable, Namespace
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    UNSURE_TYPES,
    Deferred,
    Either,
    External,
    More,
    Mutable,
    Skipped,
    Unknown,
    Value,
    cause_of_more,
    either,
    if_there,
    is_optional,
    is_sure,
    may_be_missing,
    maybe,
    more,
    options_of,
    widened,
)
from compatcheck.evaluate.interpreter import attributes, calls, enums, imports, plain

SEQUENCES = (list, tuple)
SETS = (set, frozenset)


def items_of(machine: Machine, value: Value) -> list[Value]:
    """What iterating gives, as a new list."""
    value = machine.force(value)
    if isinstance(value, (*SEQUENCES, *SETS, dict, str, bytes, range)):
        machine.spend(len(value[: limits.ITEMS * 64] if isinstance(value, range) else value) // 16)
        _note_whole_read(machine, value)
    if isinstance(value, dict):
        return entries_of(machine, value, lambda key, _: key)
    if isinstance(value, SETS):
        return sorted(value, key=_rank)
    if isinstance(value, (*SEQUENCES, str, bytes, range, io.StringIO)):
        return list(value)
    if type(value) is Either:
        return merge_lists([items_of(machine, option) for option in value.options if option is not MISSING])
    if type(value) is Instance and type(value.cls) is Class and inspection.peek(value.cls, "__iter__"):
        iterator = machine.force(calls.call_special(machine, value, "__iter__", []))
        return [more(machine.spread(iterator))] if type(iterator) is Instance else items_of(machine, iterator)
    members = enums.members_of(machine, value)
    return [more(machine.spread(value))] if members is None else enums.iterated(members)


def _note_whole_read(machine: Machine, collection: Value) -> None:
    if machine.running.copies_names and type(collection) is not Namespace:
        machine.note_read(collection)


def _rank(item: Value) -> tuple[str, str]:
    """An order for a set's items that is the same in every run."""
    first = options_of(item)[0]
    if isinstance(first, SETS):
        return ("set", repr(sorted(map(_rank, first))))
    return (type(item).__name__, repr(first) if plain.is_plain(first) else getattr(first, "name", ""))


def entries_of(machine: Machine, table: Table, pick: Callable[[Value, Value], Value]) -> list[Value]:
    _note_whole_read(machine, table)
    entries: list[Value] = []
    for key, value in table.items():
        if key is MORE:
            entries.append(more(value))
        else:
            entries.append(maybe(pick(key, if_there(value))) if may_be_missing(value) else pick(key, value))
    return entries


def exact_items(machine: Machine, value: Value) -> list[Value] | None:
    """The items, where their number is certain."""
    items = items_of(machine, value)
    return None if has_optional(items) else items


def has_optional(items: Collection[Value]) -> bool:
    return not is_sure(items) and any(map(is_optional, items))


def is_key(value: Value) -> bool:
    """Whether a value can be compared, and hashed, as the real one would be."""
    if isinstance(value, (tuple, frozenset)):
        return (
            plain.is_plain(value) or (len(value) < 16 and not any(isinstance(part, tuple) for part in value))
        ) and all(map(is_key, value))
    return type(value) not in UNSURE_TYPES and not isinstance(value, (list, dict, set, Instance, slice))


def make_set(machine: Machine, items: list[Value]) -> set[Value]:
    items = items if machine.frame.is_lazy else [machine.force(item) for item in items]
    return machine.new({item if is_key(item) or isinstance(item, (Either, Deferred)) else more(item) for item in items})


def look_up(machine: Machine, table: Table, key: Value) -> Value:
    """The value at a key, which is or may be `MISSING`."""
    key = machine.force(key)
    if type(key) is Either:
        return either(look_up(machine, table, option) for option in key.options if option is not MISSING)
    if not is_key(key):
        return maybe(machine.spread(key)) if table else MISSING
    value = table.get(key, MISSING)
    if value is MISSING and machine.running is machine.outside:
        _note_whole_read(machine, table)
    if value is MISSING and MORE in table and may_hold(machine, cause_of_more(table), key):
        return maybe(widened(table[MORE]))
    return value


def may_hold(machine: Machine, unknown: Unknown, key: Value) -> bool:
    if not isinstance(key, str):
        return True
    return key.startswith(unknown.prefix) and not (machine.rules_out and machine.rules_out(unknown, key))


def contains(machine: Machine, container: Value, item: Value) -> Value:
    if machine.running.copies_names or not machine.depth:
        machine.note_read(container, item if type(container) is Namespace and type(item) is str else "")
    if type(container) is Either:
        return machine.each(container, lambda option: contains(machine, option, item))
    if type(item) is Either:
        return machine.each(item, lambda option: contains(machine, container, option))
    if isinstance(container, dict):
        found = look_up(machine, container, item)
        return machine.spread(found) if may_be_missing(found) else found is not MISSING
    if isinstance(container, (*SEQUENCES, *SETS)):
        return _is_among(machine, container, item)
    if type(container) is ModuleTable:
        return imports.is_loaded(machine, item) or machine.unknown("it depends on what has been imported before")
    if type(container) is Instance:
        return calls.call_special(machine, container, "__contains__", [item])
    if type(container) is Unknown and not may_hold(machine, container, item):
        return False
    return plain.apply(machine, lambda left, right: right in left, [container, item])


def _is_among(machine: Machine, items: Collection[Value], item: Value) -> Value:
    machine.spend(len(items) // 256)
    if not is_key(item):
        return machine.spread(item) if items else False
    if item in items:
        return True
    if type(item) is str and is_sure(items):
        return False
    for other in items:
        for option in map(machine.force, options_of(other)):
            if may_hold(machine, option, item) if isinstance(option, Unknown) else not is_key(option) or option == item:
                return machine.spread(option)
    return False


def get_item(machine: Machine, container: Value, key: Value) -> Value:
    container = machine.force(container)
    if type(container) is External or type(container) is Class or isinstance(container, type):
        return _specialise(machine, container)
    key = machine.force(key)
    if isinstance(container, dict):
        return _get_key(machine, container, key)
    if type(container) is Either:
        return machine.each(container, lambda option: get_item(machine, option, key))
    if type(key) is Either:
        return machine.each(key, lambda option: get_item(machine, container, option))
    if type(container) is ModuleTable:
        return imports.loaded_module(machine, key)
    if type(container) is Instance:
        return calls.call_special(machine, container, "__getitem__", [key])
    if isinstance(container, SEQUENCES) and plain.is_plain(key):
        return _get_position(machine, container, key)
    if isinstance(container, (str, bytes, range, re.Match, type(PurePosixPath().parents))):
        return plain.apply(machine, lambda index: container[index], [key])
    unknown = machine.spread(container, key)
    return container if type(container) is Skipped else unknown


def _specialise(machine: Machine, generic: Value) -> Value:
    """`Generic[T]` serves as `Generic` does. `os.environ["X"]` and `Colour["RED"]` are something else."""
    if type(generic) is External:
        return generic if generic.name.startswith(("typing.", "collections.")) else machine.spread(generic)
    if type(generic) is Class and attributes.has_foreign_values(machine, generic):
        is_enum = any(getattr(base, "name", "").startswith("enum.") for base in attributes.order_of(machine, generic))
        if is_enum or attributes.metaclass_defines(machine, generic, "__getitem__"):
            return machine.unknown(f"`{generic.name}[...]` is computed by a metaclass")
    return generic


def _get_key(machine: Machine, table: Table, key: Value) -> Value:
    value = look_up(machine, table, key)
    if value is not MISSING and not may_be_missing(value):
        return value
    if isinstance(table, DefaultDict) and table.factory is not None:
        made = calls.call(machine, table.factory, [], {})
        value = made if value is MISSING else either([if_there(value), made])
        set_item(machine, table, key, value)
        return value
    if value is MISSING:
        raise machine.error(KeyError, key)
    machine.may_raise += 1
    machine.misses += 1
    return if_there(value)


def _get_position(machine: Machine, items: list[Value] | tuple[Value, ...], index: Value) -> Value:
    if has_optional(items):
        if isinstance(index, slice):
            return machine.new(type(items)(map(maybe, items)) if type(items) in SEQUENCES else machine.spread(items))
        if not isinstance(index, int) or has_optional(items[: index + 1] if index >= 0 else items[index:]):
            return machine.spread(items)
    return plain.apply(machine, lambda position: items[position], [index])


def set_item(machine: Machine, container: Value, key: Value, value: Value) -> None:
    """Write an item. `MISSING` deletes it."""
    container = machine.force(container)
    if machine.running.copies_names or not (machine.frame.is_lazy and type(container) is dict):
        key = machine.force(key)
    if type(container) is Either:
        machine.each(container, lambda option: set_item(machine, option, key, value))
    elif type(key) is Either:
        machine.each(key, lambda option: set_item(machine, container, option, value))
    elif isinstance(container, dict):
        _set_key(machine, container, key, value)
    elif type(container) is ModuleTable:
        imports.set_loaded(machine, key, value)
    elif type(container) is Instance:
        arguments = [key] if value is MISSING else [key, value]
        calls.call_special(machine, container, "__delitem__" if value is MISSING else "__setitem__", arguments)
    elif isinstance(container, list):
        _set_position(machine, container, key, value)
    else:
        write_to_unknown(machine, container, key)


def write_to_unknown(machine: Machine, owner: Value, key: Value) -> None:
    machine.may_raise += 1
    if type(owner) is Skipped:
        machine.open_up(machine.running.names, owner)  # it may be `sys.modules`, or a part of it
    elif isinstance(key, str) and type(owner) is not External:
        machine.running.unowned_writes.add(key)


def _set_key(machine: Machine, table: Table, key: Value, value: Value) -> None:
    if len(table) > limits.ITEMS:
        raise LimitError("builds too large a collection")
    if is_key(key):
        machine.store(table, key, value)
    elif value is not MISSING:
        machine.open_up(table, key)
    elif type(table) is not Namespace:
        weaken(machine, table)


def _set_position(machine: Machine, items: list[Value], index: Value, value: Value) -> None:
    machine.touch(items)
    is_slice = isinstance(index, slice)
    added = [] if value is MISSING else items_of(machine, value) if is_slice else [value]
    if index != slice(None) and (has_optional(items) or not plain.is_plain(index)):
        items[:] = map(maybe, items + added)
    elif value is MISSING:
        plain.apply(machine, items.__delitem__, [index])
    else:
        plain.apply(machine, lambda position: items.__setitem__(position, added if is_slice else value), [index])


def update(machine: Machine, table: Value, other: Value) -> None:
    """`dict.update`."""
    other = machine.force(other)
    if type(other) is Either:
        machine.each(other, lambda option: update(machine, table, option))
        return
    if type(other) is Instance and attributes.inherited(machine, other.cls, "keys") is not MISSING:
        other = _as_table(machine, other)
    for entry in (
        entries_of(machine, other, lambda *pair: pair) if isinstance(other, dict) else items_of(machine, other)
    ):
        machine.spend(1)
        pair = None if type(entry) is More else exact_items(machine, if_there(entry))
        if pair is None or len(pair) != 2:
            set_item(machine, table, widened(entry), widened(entry))
        elif may_be_missing(entry):
            machine.perhaps(lambda pair=pair: set_item(machine, table, *pair))  # type: ignore[misc]
        else:
            set_item(machine, table, *pair)


def _as_table(machine: Machine, mapping: Instance) -> Table:
    """The keys of an object that serves as a mapping. Each value is worked out once it is needed."""
    has_own_keys = inspection.peek(mapping.cls, "keys") is not None
    table: Table = machine.new({})
    for key in items_of(machine, calls.call_special(machine, mapping, "keys", []) if has_own_keys else mapping):
        value = machine.defer(partial(get_item, machine, mapping, if_there(key)))
        set_item(machine, table, if_there(key), maybe(value) if may_be_missing(key) else value)
    return table


def weaken(machine: Machine, collection: Table | Mutable, only: str | None = None) -> None:
    """Note that any item may have been removed, or of a table only this key."""
    if isinstance(collection, dict):
        for key in [key for key in collection if key is not MORE and only in (None, key)]:
            machine.store(collection, key, maybe(collection[key]))
    else:
        machine.touch(collection)
        refill(collection, [maybe(item) for item in collection])


def havoc(machine: Machine, value: Value, cause: Unknown, depth: int = 1) -> None:
    """Note that code which we don't follow may have added to a collection, or to those that it holds."""
    if isinstance(value, dict):
        if type(value.get(MORE)) not in (Unknown, Skipped) or id(value) in machine.patches.labels:
            for inner in list(value.values()) if depth and type(value) is not Namespace else ():
                havoc(machine, inner, cause, depth - 1)
            machine.open_up(value, cause)
    elif isinstance(value, (list, set)) and More not in map(type, value):
        machine.touch(value)
        (value.append if isinstance(value, list) else value.add)(more(cause))
