"""Calls of functions, classes and stand-ins."""

import ast
import traceback
import types

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.journal import Table
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import (
    Arguments,
    Bound,
    Class,
    Descriptor,
    Function,
    Instance,
    Keywords,
    Module,
    Native,
)
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Compiled,
    Either,
    External,
    Unknown,
    Value,
    either,
    if_there,
    is_optional,
    more,
    widened,
)
from compatcheck.evaluate.interpreter import attributes, containers, definitions, expressions, statements, widening
from compatcheck.evaluate.outline.source import Definition


def call(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords) -> Value:
    callee = stand_in(machine, machine.force(callee))
    machine.spend(1)
    if type(callee) is Native:
        return _call_native(machine, callee, arguments, keywords)
    if type(callee) is Function:
        return _call_function(machine, callee, arguments, keywords)
    if type(callee) is Bound:
        return call(machine, callee.function, [*callee.arguments, *arguments], {**callee.keywords, **keywords})
    if type(callee) is Class:
        return _instantiate(machine, callee, arguments, keywords)
    if type(callee) is Either and list(map(type, arguments)) == [Class] and (twins := _twins(machine, callee)):
        # The compiled one hides the result anyway, so the other need not spend the steps of a class decorator.
        widening.skip_call(machine, twins[0], arguments, keywords, widened(twins[1]))
        return widening.call_unseen(machine, twins[1], arguments, keywords)
    if type(callee) is Either:
        return machine.each(callee, lambda option: call(machine, option, arguments, keywords))
    if type(callee) is Instance:
        return call_special(machine, callee, "__call__", arguments, keywords)
    if type(callee) is Descriptor and callee.kind is staticmethod:
        return call(machine, callee.function, arguments, keywords)
    if isinstance(callee, type) and issubclass(callee, BaseException):
        return Instance(callee, {"args": tuple(arguments)})
    return widening.call_unseen(machine, callee, arguments, keywords)


def _twins(machine: Machine, callee: Either) -> tuple[Function, Compiled] | None:
    """For a compiled function with a fallback of the same name in Python."""
    match sorted(map(machine.force, callee.options), key=lambda option: type(option) is Compiled):
        case [Function() as source, Compiled() as native] if source.name == native.name:
            return source, native
    return None


def stand_in(machine: Machine, callee: Value) -> Value:
    """Our model of a callable, where we have one."""
    if type(callee) is Function:
        name = f"{callee.scope.module.name}.{callee.name}" if callee.scope.parent is None else ""
    elif type(callee) is Class:
        name = callee.names.label
    else:
        name = f"{callee.__module__}.{callee.__name__}()" if isinstance(callee, type) else ""
    model = machine.models.get(name)
    return model if type(model) is Native else callee


def _call_native(machine: Machine, native: Native, arguments: Arguments, keywords: Keywords) -> Value:
    if not native.takes_deferred:
        arguments = [machine.force(argument) for argument in arguments]
        keywords = {name: machine.force(value) for name, value in keywords.items()}
    try:
        return native.run(machine, arguments, keywords)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        if not _is_raised_by_a_model(error):
            raise
    raise LimitError("calls the standard library in a way that is not evaluated")


def _is_raised_by_a_model(error: Exception) -> bool:
    """A model covers the usual arguments only. An error from anywhere else in the evaluator is a bug."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return not {"models", "stand_ins"}.isdisjoint(frame.f_globals["__name__"].split("."))


def call_special(
    machine: Machine, instance: Instance, name: str, arguments: Arguments, keywords: Keywords | None = None
) -> Value:
    method = attributes.inherited(machine, instance.cls, name)
    if method is MISSING:
        return machine.unknown("it is an operation on an object that is not evaluated")
    return call(machine, attributes.bound(machine, if_there(method), instance, instance.cls), arguments, keywords or {})


def _is_hopeless(machine: Machine, arguments: Arguments) -> bool:
    """Whether a call lies so deep, or in so much doubt, that following it would tell nothing."""
    if machine.host.is_eager or machine.depth < 2 or machine.depth >= limits.CALL_DEPTH:
        return machine.depth >= limits.CALL_DEPTH
    if machine.journal and machine.journal.depth + machine.depth > limits.DOUBT_DEPTH:
        return True
    return bool(arguments) and all(type(argument) in (Unknown, Compiled) for argument in arguments)


def _call_function(machine: Machine, function: Function, arguments: Arguments, keywords: Keywords) -> Value:
    node = None if _is_hopeless(machine, arguments) else function.definition
    is_followed = node is not None and not isinstance(node, ast.AsyncFunctionDef)
    names = _bind_arguments(machine, function, node, arguments, keywords) if node and is_followed else None
    if node is None or names is None:
        cause = machine.unknown(f"it comes from `{function.name}`, which could not be followed")
        return widening.skip_call(machine, function, arguments, keywords, cause)
    frame = function.scope.inner(machine.new(names))
    frame.function, frame.caller, frame.line = function, machine.frame, node.lineno
    frame.receiver, frame.is_lazy = arguments[0] if arguments else MISSING, machine.is_skimming
    if function.is_generator:
        frame.yields = machine.new([])
    if not frame.module.is_frozen:
        frame.module.followed.add(function.name)
    machine.frame = frame
    machine.depth += 1
    try:
        if isinstance(node, ast.Lambda):
            return expressions.evaluate(node.body, frame)
        flow = statements.run_block(node.body, frame)
    finally:
        machine.frame = frame.caller
        machine.depth -= 1
    if frame.yields is not None:
        return frame.yields
    return None if flow is None else either([*flow.returns, *[None] * (flow.falls or not flow.returns)])


def _bind_arguments(
    machine: Machine, function: Function, node: Definition, arguments: Arguments, keywords: Keywords
) -> Table | None:
    """None where the arguments don't fit. The call is then skipped, as our model is likelier wrong than the library."""
    signature = node.args
    positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
    by_name = [parameter.arg for parameter in (*signature.args, *signature.kwonlyargs)]
    rest: Value = keywords.get(MORE)
    if containers.has_optional(arguments):
        rest, sure = widened(arguments), next(place for place, item in enumerate(arguments) if is_optional(item))
        extra = arguments[len(positional) :] if sure >= len(positional) else [more(rest)]
        arguments = arguments[:sure]
    else:
        extra = arguments[len(positional) :]
    names: Table = dict(zip(positional, arguments, strict=False))
    others = machine.new({name: value for name, value in keywords.items() if name not in by_name})
    names.update({name: if_there(value) for name, value in keywords.items() if name in by_name})
    if rest is None and ((extra and not signature.vararg) or (others and not signature.kwarg)):
        return None
    for name in (*positional, *by_name):
        if name not in names:
            names[name] = rest or _defaults(function, node).get(name, MISSING)
            if names[name] is MISSING:
                return None
    for parameter, value in ((signature.vararg, tuple(extra)), (signature.kwarg, others)):
        if parameter:
            names[parameter.arg] = value
    return names


def _defaults(function: Function, node: Definition) -> dict[str, Value]:
    if function.defaults is None:
        defaults = definitions.defaults_of(node.args)
        function.defaults = {key: expressions.evaluate(default, function.scope) for key, default in defaults.items()}
    return function.defaults


def _instantiate(machine: Machine, cls: Class, arguments: Arguments, keywords: Keywords) -> Value:
    order = attributes.order_of(machine, cls)
    initialiser = attributes.inherited(machine, cls, "__init__")
    if not is_made_plainly(machine, cls):
        cause = machine.unknown(f"it is an instance of `{cls.name}`, whose creation is not followed")
        for method in (initialiser, attributes.inherited(machine, cls, "__new__")):
            widening.skip_call(machine, method, [None, *arguments], keywords, cause)
        return cause
    instance: Module | Instance = Module("", cls=cls) if types.ModuleType in order else Instance(cls)
    machine.new(instance.names)
    if BaseException in order:
        instance.names["args"] = tuple(arguments)
    if initialiser is not MISSING:
        call(machine, attributes.bound(machine, if_there(initialiser), instance, cls), arguments, keywords)
    return instance


def is_made_plainly(machine: Machine, cls: Class) -> bool:
    """Whether calling a class gives an instance of it that only `__init__` has set up."""
    for base in attributes.order_of(machine, cls):
        if type(base) is Class:
            if (
                "__new__" in base.names
                or MORE in base.names
                or (base.dataclass_options is not None and "__init__" not in base.names)
            ):
                return False
        elif type(base) is External:
            if not base.name.startswith(("abc.", "ast.", "importlib.", "typing.Generic", "typing.Protocol")):
                return False
        elif not isinstance(base, type) or not _is_plain_base(base):
            return False
    return not attributes.metaclass_defines(machine, cls, "__call__")


def _is_plain_base(base: type) -> bool:
    return base in (object, types.ModuleType) or issubclass(base, BaseException) or base.__module__ == "collections.abc"
