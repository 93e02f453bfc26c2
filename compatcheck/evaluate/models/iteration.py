"""The built-in functions that go through items, some of which may be uncertain."""

import ast
from collections.abc import Callable
from functools import partial

from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Module
from compatcheck.evaluate.domain.values import MISSING, More, Value, if_there, is_optional, maybe, more, widened
from compatcheck.evaluate.interpreter import calls, containers, finding, operators, plain
from compatcheck.evaluate.models.built_ins import model


def _dir(machine: Machine, owner: Value = MISSING) -> Value:
    if owner is MISSING:
        return _sorted(machine, machine.frame.names)
    if type(owner) is not Module or owner.cls:
        return [more(machine.spread(owner))]
    if "__dir__" in owner.names:
        return _sorted(machine, calls.call(machine, owner.names["__dir__"], [], {}))
    children = [maybe(name) for name in finding.children_of(machine, owner) if name not in owner.names]
    return _sorted(machine, containers.items_of(machine, owner.names) + children)


def _sorted(machine: Machine, source: Value, key: Value = None, reverse: Value = False) -> Value:
    items = [machine.force(item) for item in containers.items_of(machine, source)]
    keys = [
        if_there(item) if key is None else machine.force(calls.call(machine, key, [if_there(item)], {}))
        for item in items
    ]
    order = plain.apply(
        machine, lambda known: sorted(range(len(known)), key=known.__getitem__, reverse=bool(reverse)), [keys]
    )
    if isinstance(order, list):
        return machine.new([items[place] for place in order])
    # No position is certain, which an unknown in front makes plain. It adds nothing that isn't among the items.
    return machine.new(
        [*(item for item in items if type(item) is More), *items] if More in map(type, items) else [*map(maybe, items)]
    )


def map_items(machine: Machine, source: Value, work: Callable[[Value], Value]) -> list[Value]:
    """Apply `work`, which gives `MISSING` to drop an item, and keep what is uncertain so."""
    results = []
    for item in containers.items_of(machine, source):
        if not is_optional(item):
            results.append(work(item))
        elif (
            result := machine.perhaps(partial(work, widened(item) if type(item) is More else if_there(item)))
        ) is not MISSING:
            results.append(more(item) if type(item) is More else maybe(result))
    return machine.new([result for result in results if result is not MISSING])


def _map(machine: Machine, function: Value, *sources: Value) -> Value:
    if len(sources) == 1:
        return map_items(machine, sources[0], lambda item: calls.call(machine, function, [item], {}))
    return map_items(
        machine,
        _zip(machine, *sources),
        lambda row: calls.call(machine, function, containers.items_of(machine, row), {}),
    )


def _filter(machine: Machine, function: Value, source: Value) -> Value:
    def keep(item: Value) -> Value:
        is_kept = operators.truth(machine, item if function is None else calls.call(machine, function, [item], {}))
        return maybe(item) if is_kept is None else item if is_kept else MISSING

    return map_items(machine, source, keep)


def _zip(machine: Machine, *sources: Value, strict: Value = False) -> Value:
    columns = [containers.items_of(machine, source) for source in sources]
    return (
        [more(columns)]
        if any(map(containers.has_optional, columns))
        else machine.new(list(zip(*columns, strict=False)))
    )


def _enumerate(machine: Machine, source: Value, start: int = 0) -> Value:
    items = containers.items_of(machine, source)
    if containers.has_optional(items):
        return map_items(machine, items, lambda item: (widened(items), item))
    return machine.new(list(enumerate(items, start)))


def _any_is(decisive: bool, machine: Machine, source: Value) -> Value:
    result: Value = not decisive
    for item in containers.items_of(machine, source):
        is_true = operators.truth(machine, item)
        if is_true is decisive and not is_optional(item):
            return decisive
        if is_true in (decisive, None):
            result = machine.spread(item)
    return result


def _len(machine: Machine, value: Value) -> Value:
    if isinstance(value, (str, bytes)):
        return len(value)
    items = containers.exact_items(machine, value)
    return machine.spread(value) if items is None else len(items)


def _next(machine: Machine, items: Value, default: Value = MISSING) -> Value:
    """Iterators are held as lists, so this takes the first item off one."""
    if type(items) is not list or containers.has_optional(items[:1]):
        return machine.spread(items)
    if not items and default is MISSING:
        raise machine.error(StopIteration)
    machine.touch(items)
    return items.pop(0) if items else default


def _sum(machine: Machine, source: Value, start: Value = 0) -> Value:
    for item in containers.items_of(machine, source):
        start = operators.combine(machine, ast.Add, start, maybe_items(machine, item) if is_optional(item) else item)
    return start


def maybe_items(machine: Machine, source: Value) -> list[Value]:
    return [maybe(item) for item in containers.items_of(machine, source)]


def make_dict(machine: Machine, source: Value = (), /, **entries: Value) -> Value:
    table: dict[Value, Value] = machine.new({})
    containers.update(machine, table, source)
    table.update(entries)
    return table


def _from_keys(machine: Machine, keys: Value, value: Value = None) -> Value:
    return make_dict(machine, map_items(machine, keys, lambda key: (key, value)))


def models() -> dict[str, Value]:
    pure: dict[str, Callable[..., Value]] = {
        "sorted": _sorted,
        "zip": _zip,
        "enumerate": _enumerate,
        "filter": _filter,
        "sum": _sum,
        "len": _len,
        "any": partial(_any_is, True),
        "all": partial(_any_is, False),
        "dict.fromkeys": _from_keys,
        "reversed": lambda machine, source: machine.new(containers.items_of(machine, source)[::-1]),
        "iter": lambda machine, source: machine.new(containers.items_of(machine, source)),
    }
    return {
        **{f"builtins.{name}": model(function) for name, function in pure.items()},
        "builtins.dict()": model(make_dict, is_pure=False, takes_deferred=True),
        "builtins.dir": model(_dir, is_pure=False),
        "builtins.map": model(_map, is_pure=False),
        "builtins.next": model(_next, is_pure=False),
    }
