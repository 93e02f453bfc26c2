"""Which calls are worth following while a library is imported, and what is assumed of the others.

Following every call would take as long as the import itself, many times over. So a call is put off unless its text
shows that it may change a namespace. Whatever else it may change is marked as holding more than we know.
"""

import ast
import re
import types
from functools import partial

from compatcheck.evaluate import attributes, calls, containers, limits, reading, scopes
from compatcheck.evaluate.limits import LimitError, ScanLimitError
from compatcheck.evaluate.machine import Frame, Machine
from compatcheck.evaluate.objects import (
    Arguments,
    Bound,
    Class,
    Function,
    Instance,
    Keywords,
    Module,
    Namespace,
    Native,
    RaisedError,
)
from compatcheck.evaluate.values import (
    Deferred,
    Either,
    External,
    Unknown,
    Value,
    either,
    maybe,
    options_of,
    vague,
)

_DEFINITION = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)


def call_or_defer(
    machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, decorates: bool = False
) -> Value:
    """A call in a library's top-level code."""
    callee, given = calls.stand_in(machine, callee), [*arguments, *keywords.values()]
    if given and type(given[0]) is str and isinstance(callee, Unknown):
        machine.running.strays.update(_DEFINITION.findall(given[0]))  # it may be `exec` under another name
    if type(callee) is Either:
        sides = [partial(call_or_defer, machine, option, arguments, keywords, decorates) for option in callee.options]
        return either(machine.fork(sides))
    functions = reading.functions_behind(callee)
    budget = min(machine.steps, limits.CALL_STEPS) if machine.depth else _budget_for(callee, functions)
    is_ours = isinstance(callee, (Function, Class, Bound, Deferred, Instance))
    is_waiting = type(callee) is Native and callee.is_pure and Deferred in map(type, given)
    if is_waiting or (is_ours and not _matters(machine, callee, functions, given, decorates)):
        deferred = machine.defer(lambda: _follow(machine, callee, arguments, keywords, budget))
        _note_skipped(machine, deferred, callee, functions, given)
    else:
        budget = limits.DECORATOR_STEPS if decorates else budget
        result = (
            _skim(machine, callee, arguments, keywords, budget)
            if is_ours
            else calls.call(machine, callee, arguments, keywords)
        )
        if not (_hides(result, given[0], is_ours) if decorates else is_ours and type(result) is Unknown):
            return result
        deferred = machine.defer(lambda: result)  # only so that it is known where the result came from
    deferred.callee = callee
    if decorates:
        deferred.wrapped = given[0].wrapped if type(given[0]) is Deferred else given[0]
    return deferred


def _budget_for(callee: Value, functions: list[Function]) -> int:
    """A lazy table is worth more than other values, and may hold thousands of names."""
    if type(callee) is Class and types.ModuleType in callee.bases:
        return limits.STEPS
    is_lazy_table = any(function.scope.cls is None and function.scope.source.serves_names for function in functions)
    return limits.STEPS if is_lazy_table else limits.CALL_STEPS


def _is_hook(functions: list[Function]) -> bool:
    return [function.name for function in functions] == ["__getattr__"]


def _hides(result: Value, decorated: Value, is_ours: bool) -> bool:
    return result is not decorated and (is_ours or type(result) is Unknown)


def _matters(machine: Machine, callee: Value, functions: list[Function], given: Arguments, decorates: bool) -> bool:
    if _is_hook(functions):
        return False  # it is asked again when the name is wanted
    if any(isinstance(value, (Module, Namespace)) for value in given):
        return True
    is_method = type(callee) is Instance or (type(callee) is Bound and type(callee.function) is Function)
    is_mutable = any(
        isinstance(value, (list, dict, set, Instance)) or (type(value) is Class and not decorates) for value in given
    )
    return any(
        effects.changes_names
        or effects.has_globals
        or (effects.changes_arguments and (is_mutable or is_method))
        or (effects.changes_self and is_method)
        or (effects.collections and "__getattr__" in function.scope.globals)
        for function in functions
        for effects in [reading.effects_of(machine, function)]
    )


def _note_skipped(
    machine: Machine, deferred: Deferred, callee: Value, functions: list[Function], given: Arguments
) -> None:
    for value in () if _is_hook(functions) else given:
        name = value if type(value) is str else value.name if isinstance(value, (Function, Class)) else None
        if name and len(name) < 80:
            machine.running.mentions.add(name)
    if type(callee) is Deferred and callee.root and (not functions or _changes_self(machine, functions)):
        machine.follow(callee, deferred)  # a method may change its object
    for function in functions:
        _blur_collections(machine, function, deferred)


def _blur_collections(machine: Machine, function: Function, cause: Unknown) -> None:
    for names, name in reading.effects_of(machine, function).rebinds:
        if name in names and type(names[name]) is not Unknown:
            names[name] = vague(cause)
    for collection in reading.effects_of(machine, function).collections.values():
        if type(collection) is not Deferred:
            containers.blur(machine, collection, cause)
        elif type(cause) is Deferred and collection.work is not None:
            machine.follow(collection, cause)
        else:
            containers.blur(machine, collection.value, cause)


def _follow(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, budget: int) -> Value:
    """Make a call within a budget of its own."""
    functions = reading.functions_behind(callee)
    attempt = (functions[0].node if functions else None, machine.is_skimming)
    if attempt in machine.running.futile:
        cause = machine.unknown("it comes from code that takes too many steps to evaluate")
        return abandon_call(machine, callee, [*arguments, *keywords.values()], cause)
    spare = max(machine.steps - budget, 0)
    machine.steps -= spare
    try:
        return calls.call(machine, callee, arguments, keywords)
    except (LimitError, RecursionError) as error:
        if functions and machine.running.is_running and budget >= limits.DECORATOR_STEPS:
            machine.running.futile.add(attempt)
        return reason_for(machine, error)
    except RaisedError as error:
        if error.is_proven or machine.catching:
            raise
        cause = machine.unknown("it is computed by code that could not be followed")
        return abandon_call(machine, callee, [*arguments, *keywords.values()], cause)
    finally:
        machine.steps = max(machine.steps, 0) + spare


def reason_for(machine: Machine, error: Exception) -> Unknown:
    machine.running.scans_files |= isinstance(error, ScanLimitError)
    return machine.unknown(
        f"it comes from code that {error if isinstance(error, LimitError) else 'could not be followed'}"
    )


def call_unseen(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords) -> Value:
    """A call of something whose code we don't have."""
    cause = machine.spread(callee)
    is_standard = isinstance(callee, type) or (type(callee) is External and callee.is_standard)
    for value in [*arguments, *keywords.values()]:
        if not is_standard or (type(value) is Namespace and getattr(callee, "name", "").startswith("builtins.")):
            _escape(machine, value, cause)
    return cause


def _escape(machine: Machine, value: Value, cause: Unknown) -> None:
    for option in options_of(value):
        if isinstance(option, (Module, Class, Instance)):
            # Another library's module is handed over to be read, as a rule.
            if not isinstance(option, Module) or option.is_running or not option.path:
                machine.open_up(option.names, cause)
        else:
            containers.blur(machine, option, cause)


def abandon_call(machine: Machine, callee: Value, given: Arguments, cause: Unknown) -> Unknown:
    """Allow for whatever the rest of a call might have done."""
    machine.misses += 1
    steps, machine.steps = machine.steps, limits.STEPS
    for function in reading.functions_behind(callee):
        effects = reading.effects_of(machine, function)
        _blur_collections(machine, function, cause)
        if effects.writes_any_name:
            machine.open_up(function.scope.globals if "globals()" in function.text else machine.running.names, cause)
        for value in given:
            is_own = effects.changes_self and not isinstance(value, (Class, Module))
            if effects.changes_arguments or is_own or type(value) is Namespace:
                _escape(machine, value, cause)
    machine.steps = steps
    return cause


def _forget(machine: Machine, names: dict[Value, Value], name: str, cause: Unknown) -> None:
    machine.store(names, name, cause if name in names else maybe(cause))


def abandon_statement(statement: ast.stmt, frame: Frame, cause: Unknown) -> None:
    """Allow for whatever the rest of a statement might have done."""
    machine = frame.machine
    is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
    sets_any = any(isinstance(node, ast.Name) and node.id == "setattr" for node in ast.walk(statement))
    for node in ast.walk(statement):
        if sets_any and isinstance(node, ast.Name):
            _open_owner(machine, scopes.peek(frame, node.id), cause)
        if name := bound_name(node):
            if name == "*":
                machine.open_up(frame.names, cause)
            elif is_compound and node is not statement:
                _forget(machine, frame.names, name, cause)
            else:
                scopes.bind(frame, name, cause)
        elif isinstance(node, ast.Name):
            _abandon_use(node.id, frame, cause, is_compound)


def _open_owner(machine: Machine, value: Value, cause: Unknown) -> None:
    if isinstance(value, (Module, Class, Instance)):
        machine.open_up(value.names, cause)


def _abandon_use(name: str, frame: Frame, cause: Unknown, is_compound: bool) -> None:
    machine, value = frame.machine, scopes.peek(frame, name)
    if name in ("globals", "locals", "vars", "exec", "__name__"):
        machine.open_up(frame.names, cause)
    elif isinstance(value, (list, dict, set)):
        containers.blur(machine, value, cause)
    elif is_compound:
        abandon_call(machine, value, [], cause)


def bound_name(node: ast.AST) -> str | None:
    """The name that a node binds by itself."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar)):
        return node.name
    return None


def note_subclass(machine: Machine, cls: Class) -> None:
    """Allow for a metaclass or an `__init_subclass__` that enters each new class in a table."""
    hooks = [reading.peek(base, "__init_subclass__") for base in cls.bases]
    for function in [
        found for hook in (*hooks, attributes.declared_metaclass(cls)) for found in reading.functions_behind(hook)
    ]:
        machine.running.mentions.add(cls.name)
        _blur_collections(
            machine, function, Unknown(f"classes are entered in it by `{function.name}`", cls.module.path)
        )


def _changes_self(machine: Machine, functions: list[Function]) -> bool:
    return any(reading.effects_of(machine, function).changes_self for function in functions)


def _skim(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, budget: int) -> Value:
    was_skimming, machine.is_skimming = machine.is_skimming, True
    try:
        return _follow(machine, callee, arguments, keywords, budget)
    finally:
        machine.is_skimming = was_skimming
