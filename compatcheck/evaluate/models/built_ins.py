"""The built-in functions."""

import ast
import builtins
import types
from collections.abc import Callable
from functools import partial

from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import (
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
from compatcheck.evaluate.domain.values import (
    MISSING,
    SCALARS,
    Deferred,
    Either,
    Value,
    either,
    if_there,
    may_be_missing,
    maybe,
    options_of,
)
from compatcheck.evaluate.interpreter import (
    attributes,
    calls,
    containers,
    exceptions,
    expressions,
    finding,
    modules,
    operators,
    plain,
    statements,
)
from compatcheck.evaluate.outline.source import Source, decode
from compatcheck.syntax.parsing import parse


def model(function: Callable[..., Value], is_pure: bool = True, takes_deferred: bool = False) -> Native:
    """A stand-in that takes the machine, and then the call's own arguments."""
    return Native(
        lambda machine, arguments, keywords: function(machine, *arguments, **plain.by_name(keywords)),
        is_pure,
        takes_deferred,
    )


def type_of(machine: Machine, value: Value) -> Value:
    if isinstance(value, (Instance, Module)):
        return value.cls or types.ModuleType
    if type(value) is Class:
        return machine.spread(value) if attributes.has_foreign_values(machine, value) else type
    if type(value) is Function:
        return types.FunctionType
    if type(value) in SCALARS or isinstance(value, (type, ast.AST, frozenset, set, list, tuple, str)):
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
            modules.find_name(machine, owner, name)[0]
            if type(owner) is Module
            else attributes.look_up(machine, owner, name)
        )
    except RaisedError as error:
        if exceptions.is_a(machine, error, AttributeError) is False:
            raise
        return maybe(machine.unknown("looking it up raises")) if error.cause is Cause.OPERATION else MISSING
    if value is MISSING and isinstance(owner, (Module, Class)):
        machine.note_read(owner.names, name)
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
        return attributes.get_attribute(machine, owner, str(name))
    if may_be_missing(value):
        machine.may_raise += 1
        machine.misses += 1
    return if_there(value)


def _vars(machine: Machine, owner: Value = MISSING) -> Value:
    return machine.frame.names if owner is MISSING else attributes.get_attribute(machine, owner, "__dict__")


def _super(machine: Machine, after: Value = None, receiver: Value = MISSING) -> Value:
    frame: Frame | None = machine.frame
    while after is None and frame is not None:
        after, receiver, frame = frame.function and frame.function.scope.cls, frame.receiver, frame.parent
    return Super(after, machine.force(receiver)) if type(after) is Class else machine.spread(after)


def _execute(is_expression: bool, machine: Machine, text: Value, globals_: Value = None, names: Value = None) -> Value:
    outer = machine.frame
    names = next(table for table in (names, globals_, outer.names) if table is not None)
    globals_ = outer.globals if globals_ is None else globals_
    text = decode(text) if isinstance(text, bytes) else text
    tree = parse(text.strip() if is_expression else text) if isinstance(text, str) else None
    if tree is None or not isinstance(text, str) or not isinstance(names, dict) or not isinstance(globals_, dict):
        for table in () if is_expression else options_of(names):
            containers.havoc(machine, table, machine.spread(text))
        return machine.spread(text)
    machine.spend(len(text) // 32)
    frame = machine.frame = Frame(machine, outer.module, Source(outer.source.path, text), names, globals_)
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
    if isinstance(value, (Function, Class, Bound, Native, type)):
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


def _new(machine: Machine, cls: Value, *_: Value, **__: Value) -> Value:
    is_plain = type(cls) is Class and calls.is_made_plainly(machine, cls)
    if not is_plain or types.ModuleType in attributes.order_of(machine, cls):
        return machine.spread(cls)
    return Instance(cls, machine.new({}))


def _exit(machine: Machine, code: Value = "") -> Value:
    error = machine.error(SystemExit, code, Cause.RAISE)
    error.is_proven, error.owner = machine.host.is_eager, machine.frame.module
    raise error


def _set_attribute(machine: Machine, owner: Value, name: Value, value: Value = MISSING) -> None:
    attributes.set_attribute(machine, owner, name, value)


def _constructors() -> dict[type, Native]:
    def descriptor(kind: type) -> Native:
        return model(lambda _, fget=None, *rest, **named: Descriptor(kind, fget), False, True)

    return {
        **{kind: plain.native(kind) for kind in (int, float, range, slice)},
        **{kind: descriptor(kind) for kind in (staticmethod, classmethod, property)},
        bool: model(_bool),
        str: model(_str),
        type: model(_type),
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
        "hasattr": _has_attribute,
        "getattr": _get_attribute,
        "compile": lambda _, source, *rest, **named: source,
    }
    impure: dict[str, Callable[..., Value]] = {
        "vars": _vars,
        "locals": _vars,
        "super": _super,
        "exec": partial(_execute, False),
        "eval": partial(_execute, True),
        "exit": _exit,
        "globals": lambda machine: machine.frame.globals,
        "module.__init__": _name_module,
        "object.__new__": _new,
        "object.__init__": lambda *_, **__: None,
    }
    setters = ("setattr", "delattr", "object.__setattr__", "module.__setattr__")
    found = {
        **{
            kind.__name__: kind
            for kind in (*constructors, *errors, dict, bytes, complex)
            if kind is not types.ModuleType
        },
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
