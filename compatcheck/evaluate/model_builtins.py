"""The built-in functions."""

import ast
import builtins
import types
from collections.abc import Callable
from functools import partial

from compatcheck.evaluate import (
    attributes,
    calls,
    containers,
    exceptions,
    expressions,
    finding,
    modules,
    operators,
    outline,
    plain,
    statements,
)
from compatcheck.evaluate.machine import Frame, Machine
from compatcheck.evaluate.objects import (
    Bound,
    Cause,
    Class,
    Descriptor,
    Function,
    Instance,
    Module,
    Namespace,
    Native,
    RaisedError,
    Super,
)
from compatcheck.evaluate.values import (
    MISSING,
    SCALARS,
    Deferred,
    Either,
    More,
    Value,
    either,
    if_there,
    is_optional,
    may_be_missing,
    maybe,
    more,
    options_of,
    vague,
)


def model(function: Callable[..., Value], is_pure: bool = True, takes_deferred: bool = False) -> Native:
    """A stand-in that takes the machine, and then the call's own arguments."""
    return Native(
        lambda machine, arguments, keywords: function(machine, *arguments, **keywords), is_pure, takes_deferred
    )


def type_of(machine: Machine, value: Value) -> Value:
    if isinstance(value, Instance | Module):
        return value.cls or types.ModuleType
    if type(value) is Class:
        return machine.spread(value) if attributes.has_foreign_values(machine, value) else type
    if type(value) is Function:
        return types.FunctionType
    if type(value) in SCALARS or isinstance(value, type | ast.AST | frozenset | set | list | tuple | str):
        return type(value)
    return dict if isinstance(value, dict) else machine.spread(value)


def _type(machine: Machine, value: Value, bases: Value = MISSING, names: Value = None) -> Value:
    if bases is MISSING:
        return type_of(machine, value)
    module = machine.frame.module
    cls = Class(str(value), containers.items_of(machine, bases), Namespace(f"{module.name}.{value}", module), module)
    containers.update(machine, machine.new(cls.names), names)
    return cls if isinstance(value, str) else machine.spread(value)


def _is_instance(machine: Machine, value: Value, kinds: Value) -> Value:
    if type(value) is Deferred and type(value.callee) is Class and calls.is_made_plainly(machine, value.callee):
        return _is_subclass(machine, value.callee, kinds)
    value, kinds = machine.force(value), machine.force(kinds)
    if type(value) is Either:
        return machine.each(value, lambda option: _is_instance(machine, option, kinds))
    return True if type(value) is Class and kinds is type else _is_subclass(machine, type_of(machine, value), kinds)


def _is_subclass(machine: Machine, cls: Value, kinds: Value) -> Value:
    answer = attributes.is_subclass(machine, cls, kinds)
    return machine.spread(cls, kinds) if answer is None else answer


def _find(machine: Machine, owner: Value, name: Value) -> Value:
    """An attribute, which is or may be `MISSING`."""
    if type(name) is Either:
        return machine.each(name, partial(_find, machine, owner))
    if not isinstance(name, str):
        return maybe(machine.spread(name))
    try:
        value = (
            modules.find(machine, owner, name)[0] if type(owner) is Module else attributes.look_up(machine, owner, name)
        )
    except RaisedError as error:
        if exceptions.is_a(machine, error, AttributeError) is False:
            raise
        return MISSING
    if value is MISSING and type(owner) is Module and finding.has_child(machine, owner, name):
        return maybe(modules.get_attribute(machine, owner, name))
    return value


def _has_attribute(machine: Machine, owner: Value, name: Value) -> Value:
    value = _find(machine, owner, name)
    return machine.spread(value) if may_be_missing(value) else value is not MISSING


def _get_attribute(machine: Machine, owner: Value, name: Value, default: Value = MISSING) -> Value:
    value = _find(machine, owner, name)
    if default is not MISSING:
        return either(default if option is MISSING else option for option in options_of(value))
    if value is MISSING:
        return attributes.get_attribute(machine, owner, name)
    if may_be_missing(value):
        machine.doubts += 1
        machine.misses += 1
    return if_there(value)


def _vars(machine: Machine, owner: Value = MISSING) -> Value:
    return machine.frame.names if owner is MISSING else attributes.get_attribute(machine, owner, "__dict__")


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
            result := machine.perhaps(partial(work, vague(item) if type(item) is More else if_there(item)))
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
        return map_items(machine, items, lambda item: (vague(items), item))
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
    if isinstance(value, str | bytes):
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


def _super(machine: Machine, after: Value = None, receiver: Value = MISSING) -> Value:
    frame: Frame | None = machine.frame
    while after is None and frame is not None:
        after, receiver, frame = frame.function and frame.function.scope.cls, frame.receiver, frame.parent
    return Super(after, machine.force(receiver)) if type(after) is Class else machine.spread(after)


def _execute(is_expression: bool, machine: Machine, text: Value, globals_: Value = None, names: Value = None) -> Value:
    outer = machine.frame
    names = next(table for table in (names, globals_, outer.names) if table is not None)
    globals_ = outer.globals if globals_ is None else globals_
    text = outline.decode(text) if isinstance(text, bytes) else text
    tree = outline.parse(text.strip() if is_expression else text) if isinstance(text, str) else None
    if tree is None or not isinstance(names, dict) or not isinstance(globals_, dict):
        for table in () if is_expression else options_of(names):
            containers.blur(machine, table, machine.spread(text))
        return machine.spread(text)
    machine.spend(len(text) // 32)
    frame = machine.frame = Frame(machine, outer.module, outline.Source(outer.source.path, text), names, globals_)
    frame.caller, frame.is_lazy = outer, outer.is_lazy
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            node.lineno = frame.line = outer.line
    try:
        if is_expression:
            return expressions.evaluate(tree.body[0].value, frame)  # type: ignore[attr-defined]
        statements.run_block(tree.body, frame)
    finally:
        machine.frame = outer
    return None


def _callable(machine: Machine, value: Value) -> Value:
    if isinstance(value, Function | Class | Bound | Native | type):
        return True
    return False if type(value) in SCALARS or type(value) is Module else machine.spread(value)


def _str(machine: Machine, *arguments: Value) -> Value:
    if arguments and type(arguments[0]) is Instance:
        return calls.call_special(machine, arguments[0], "__str__", [])
    return plain.apply(machine, str, list(arguments))


def _bool(machine: Machine, value: Value = False) -> Value:
    return operators.negate(machine, operators.negate(machine, value))


def _name_module(machine: Machine, module: Module, name: Value, doc: Value = None) -> None:
    module.name = module.names.label = name if isinstance(name, str) else ""
    module.names.update(__name__=name, __doc__=doc, __package__=None, __loader__=None, __spec__=None)


def _new_module(machine: Machine, name: Value, doc: Value = None) -> Module:
    module = Module("")
    machine.new(module.names)
    _name_module(machine, module, name, doc)
    return module


def _exit(machine: Machine, code: Value = "") -> Value:
    error = machine.error(SystemExit, code, Cause.RAISE)
    error.is_proven, error.owner = machine.host.is_eager, machine.frame.module
    raise error


def _set_attribute(machine: Machine, owner: Value, name: Value, value: Value = MISSING) -> None:
    attributes.set_attribute(machine, owner, name, value)


def _constructors() -> dict[Value, Native]:
    def descriptor(kind: type) -> Native:
        return model(lambda _, fget=None, *rest, **named: Descriptor(kind, fget), False, True)

    return {
        **{kind: plain.native(kind) for kind in (int, float, range, slice)},
        **{kind: descriptor(kind) for kind in (staticmethod, classmethod, property)},
        bool: model(_bool),
        str: model(_str),
        type: model(_type),
        dict: model(make_dict, False, True),
        list: model(lambda machine, source=(): machine.new(containers.items_of(machine, source))),
        tuple: model(lambda machine, source=(): tuple(containers.items_of(machine, source))),
        set: model(lambda machine, source=(): containers.make_set(machine, containers.items_of(machine, source))),
        frozenset: model(
            lambda machine, source=(): frozenset(containers.make_set(machine, containers.items_of(machine, source)))
        ),
        object: model(lambda _: Instance(object)),
        types.ModuleType: model(_new_module),
    }


def models() -> dict[str, Value]:
    constructors = _constructors()
    errors = [
        value for value in vars(builtins).values() if isinstance(value, type) and issubclass(value, BaseException)
    ]
    pure: dict[str, Callable[..., Value]] = {
        "issubclass": _is_subclass,
        "callable": _callable,
        "len": _len,
        "sorted": _sorted,
        "zip": _zip,
        "enumerate": _enumerate,
        "filter": _filter,
        "sum": _sum,
        "any": partial(_any_is, True),
        "all": partial(_any_is, False),
        "hasattr": _has_attribute,
        "getattr": _get_attribute,
        "reversed": lambda machine, source: machine.new(containers.items_of(machine, source)[::-1]),
        "iter": lambda machine, source: machine.new(containers.items_of(machine, source)),
        "compile": lambda _, source, *rest, **named: source,
        "dict.fromkeys": lambda machine, keys, value=None: make_dict(
            machine, map_items(machine, keys, lambda key: (key, value))
        ),
    }
    impure: dict[str, Callable[..., Value]] = {
        "vars": _vars,
        "locals": _vars,
        "dir": _dir,
        "map": _map,
        "next": _next,
        "super": _super,
        "exec": partial(_execute, False),
        "eval": partial(_execute, True),
        "exit": _exit,
        "globals": lambda machine: machine.frame.globals,
        "module.__init__": _name_module,
        "object.__init__": lambda *_, **__: None,
    }
    setters = ("setattr", "delattr", "object.__setattr__", "module.__setattr__")
    found = {
        **{kind.__name__: kind for kind in (*constructors, *errors, bytes, complex) if kind is not types.ModuleType},
        **{f"{kind.__name__}()": constructor for kind, constructor in constructors.items()},
        **{function.__name__: plain.native(function) for function in (min, max, abs, repr, ord, chr, divmod)},
        **{name: model(function) for name, function in pure.items()},
        **{name: model(function, is_pure=False) for name, function in impure.items()},
        **dict.fromkeys(setters, model(_set_attribute, False, True)),
        **{f"str.{name}": plain.native(getattr(str, name)) for name in ("strip", "lower", "upper", "split", "rstrip")},
        **dict.fromkeys(("IOError", "EnvironmentError"), OSError),
        "print": model(lambda *_, **__: None, False, True),
        "isinstance": model(_is_instance, takes_deferred=True),
        "__debug__": True,
    }
    return {**{f"builtins.{name}": value for name, value in found.items()}, "sys.exit": found["exit"]}
