"""Which calls are worth following while a library is imported, and what is assumed of the others.

Following every call would take as long as the import itself, many times over. So a call is put off unless its text
shows that it may change a namespace. Whatever else it may change is marked as holding more than we know.
"""

import ast
import re
from dataclasses import dataclass, field

from compatcheck.evaluate import attributes, calls, containers, limits, scopes
from compatcheck.evaluate.limits import LimitError, ScanLimitError
from compatcheck.evaluate.machine import Frame, Machine
from compatcheck.evaluate.objects import (
    Arguments,
    Bound,
    Class,
    Descriptor,
    Function,
    Instance,
    Keywords,
    Module,
    Namespace,
    Native,
    RaisedError,
)
from compatcheck.evaluate.values import (
    MISSING,
    Deferred,
    Either,
    External,
    Unknown,
    Value,
    either,
    maybe,
    options_of,
)

_REACHES = re.compile(
    r"globals\(\)|__globals__|sys\.modules|_getframe|currentframe|stack\(\)|exec\(|meta_path|f_globals"
)
_WRITES_BY_NAME = re.compile(r"setattr\(|\]\s*=[^=]|\.update\(|\.setdefault\(|exec\(")
_CHANGES_NAMESPACE = re.compile(r"(?<!self\.)__(?:all|path)__|setattr\((?!\s*self\b)|exec\(|meta_path")
_GLOBAL = re.compile(r"global +(\w+(?: *, *\w+)*)")
_MUTATES = re.compile(
    r"(?<![\w.])(\w++)((?:\.\w++)*?)(?:\[[^\n=]*\])*"
    r"(?:(?<=\])\s*[+|]?=[^=]|\.(?:append|extend|update|add|setdefault|insert)\()"
)
_SETS_ATTRIBUTE = re.compile(r"\n\s*+(?!self\b)(\w++)(?:\.\w++)++\s*=[^=]")
_CALLS = re.compile(r"(?<![\w.])(\w++)(?:\.(\w++))?\(")
_CALLEE_DEPTH = 2


@dataclass(slots=True)
class Effects:
    """What the text of a function, and of those that it calls, shows that it may do."""

    has_yield: bool = False
    changes_names: bool = False  # of some module or class
    writes_any_name: bool = False  # of its own module or its caller's
    changes_arguments: bool = False
    rebinds: list[str] = field(default_factory=list)  # its `global` names
    collections: list[Value] = field(default_factory=list)  # outside itself, which it may add to
    depth: int = -1  # to which its callees have been read


def effects_of(machine: Machine, function: Function, depth: int = -1) -> Effects:
    effects = machine.effects.get(function.node)
    if effects is None:
        effects = machine.effects[function.node] = Effects("yield" in function.text)
    if depth > effects.depth:
        text = function.text
        if effects.depth < 0:
            _read_own_effects(machine, function, text, effects)
        effects.depth = depth
        for callee in _callees(machine, function, text) if depth else ():
            inner = effects_of(machine, callee, depth - 1)
            effects.changes_names |= inner.changes_names
            effects.changes_arguments |= inner.changes_arguments
            effects.collections += [one for one in inner.collections if all(one is not c for c in effects.collections)]
    return effects


def _read_own_effects(machine: Machine, function: Function, text: str, effects: Effects) -> None:
    effects.rebinds = [name.strip() for names in _GLOBAL.findall(text) for name in names.split(",")]
    reaches = bool(_REACHES.search(text))
    effects.writes_any_name = reaches and bool(_WRITES_BY_NAME.search(text))
    patched = set(_SETS_ATTRIBUTE.findall(text))
    effects.changes_names = bool(
        effects.rebinds
        or effects.writes_any_name
        or (reaches and (patched or "globals()" in text))
        or _CHANGES_NAMESPACE.search(text)
        or any(
            isinstance(scopes.peek(function.scope, root), Module | Class) or f"import {root}" in text
            for root in patched
        )
    )
    for root, path in dict.fromkeys(_MUTATES.findall(text)):
        value = _variable(function, root)
        for name in path.split(".")[1:]:
            value = peek(machine, value, name)
        if isinstance(value, list | dict | set | Deferred):
            effects.collections.append(value)
        else:
            effects.changes_arguments = True
    effects.changes_arguments |= bool(patched)


def _variable(function: Function, name: str) -> Value:
    owner = function.scope.cls
    return owner if owner and name in ("self", "cls") else scopes.peek(function.scope, name)


def _callees(machine: Machine, function: Function, text: str) -> list[Function]:
    found = []
    for root, name in dict.fromkeys(_CALLS.findall(text)):
        value = _variable(function, root)
        if value is not MISSING:
            found += _functions_behind(machine, peek(machine, value, name) if name else value)
    return found


def peek(machine: Machine, owner: Value, name: str) -> Value:
    """An attribute as far as it can be told without running anything, else None."""
    if type(owner) is Deferred:
        owner = owner.wrapped or (owner.callee if type(owner.callee) is Class else None)
    if type(owner) is Instance:
        return owner.names[name] if name in owner.names else peek(machine, owner.cls, name)
    if not isinstance(owner, Module | Class):
        return None
    if name in owner.names or isinstance(owner, Module):
        return owner.names.get(name)
    return next((found for base in owner.bases if (found := peek(machine, base, name)) is not None), None)


def _functions_behind(machine: Machine, callee: Value) -> list[Function]:
    """The functions that a call is likely to run."""
    if type(callee) is Function:
        return [callee]
    if isinstance(callee, Bound | Descriptor):
        return _functions_behind(machine, callee.function)
    if type(callee) is Either:
        parts = list(callee.options)
    elif type(callee) is Class:
        parts = [peek(machine, callee, "__init__"), peek(machine, callee, "__new__")]
    elif type(callee) is Deferred:
        parts = [callee.wrapped or (peek(machine, callee, "__call__") if type(callee.callee) is Class else None)]
    else:
        parts = [peek(machine, callee, "__call__")] if type(callee) is Instance else []
    return [function for part in parts if part is not None for function in _functions_behind(machine, part)]


def call_or_defer(
    machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, decorates: bool = False
) -> Value:
    """A call in a library's top-level code."""
    callee, given = calls.stand_in(machine, callee), [*arguments, *keywords.values()]
    if type(callee) is Native:
        if not (callee.is_pure and Deferred in map(type, given)):
            return calls.call(machine, callee, arguments, keywords)
    elif type(callee) is Either:
        return either(
            machine.fork(
                [
                    lambda option=option: call_or_defer(machine, option, arguments, keywords, decorates)  # type: ignore[misc]
                    for option in callee.options
                ]
            )
        )
    elif not isinstance(callee, Function | Class | Bound | Deferred | Instance):
        return calls.call(machine, callee, arguments, keywords)
    functions = _functions_behind(machine, callee)
    if type(callee) is not Native and _matters(machine, callee, functions, given, decorates):
        result = _follow(machine, callee, arguments, keywords)
        if not (result is not given[0] if decorates else type(result) is Unknown):
            return result
        deferred = machine.defer(lambda: result)  # only so that it is known where the result came from
    else:
        deferred = machine.defer(lambda: _follow(machine, callee, arguments, keywords, limits.STEPS))
        _note_skipped(machine, deferred, callee, functions, given)
    deferred.callee = callee
    if decorates:
        deferred.wrapped = given[0].wrapped if type(given[0]) is Deferred else given[0]
    return deferred


def _matters(machine: Machine, callee: Value, functions: list[Function], given: Arguments, decorates: bool) -> bool:
    if any(isinstance(value, Module | Namespace) for value in given):
        return True
    is_method = type(callee) is Instance or (type(callee) is Bound and type(callee.function) is Function)
    may_change = is_method or any(
        isinstance(value, list | dict | set) or (type(value) is Class and not decorates) for value in given
    )
    for function in functions:
        effects = effects_of(machine, function, _CALLEE_DEPTH)
        if effects.changes_names or (
            may_change and effects.changes_arguments and (is_method or function.name != "__init__")
        ):
            return True
        if effects.collections and "__getattr__" in function.scope.globals:
            return True
    return False


def _note_skipped(
    machine: Machine, deferred: Deferred, callee: Value, functions: list[Function], given: Arguments
) -> None:
    for value in given:
        name = value if type(value) is str else value.name if isinstance(value, Function | Class) else None
        if name and len(name) < 80:
            machine.running.mentions.add(name)
    if type(callee) is Deferred and callee.root and (not functions or _changes_arguments(machine, functions)):
        machine.follow(callee, deferred)  # a method may change its object
    for function in functions:
        _blur_collections(machine, function, deferred)


def _blur_collections(machine: Machine, function: Function, cause: Unknown) -> None:
    for collection in effects_of(machine, function, _CALLEE_DEPTH).collections:
        if type(collection) is not Deferred:
            containers.blur(machine, collection, cause)
        elif type(cause) is Deferred and collection.work is not None:
            machine.follow(collection, cause)
        else:
            containers.blur(machine, collection.value, cause)


def _follow(
    machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, budget: int = limits.EFFECT_STEPS
) -> Value:
    """Make a call within a budget of its own."""
    spare = max(machine.steps - budget, 0)
    machine.steps -= spare
    try:
        return calls.call(machine, callee, arguments, keywords)
    except (LimitError, RecursionError) as error:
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
    return machine.unknown(f"it comes from code that {error if isinstance(error, LimitError) else 'nests too deeply'}")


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
        if isinstance(option, Module | Class | Instance):
            # Another library's module is handed over to be read, as a rule.
            if not isinstance(option, Module) or option.is_running or not option.path:
                machine.open_up(option.names, cause)
        else:
            containers.blur(machine, option, cause)


def abandon_call(machine: Machine, callee: Value, given: Arguments, cause: Unknown) -> Unknown:
    """Allow for whatever the rest of a call might have done."""
    machine.misses += 1
    steps, machine.steps = machine.steps, limits.STEPS
    for function in _functions_behind(machine, callee):
        effects = effects_of(machine, function, _CALLEE_DEPTH)
        _blur_collections(machine, function, cause)
        for name in effects.rebinds:
            _forget(machine, function.scope.globals, name, cause)
        if effects.writes_any_name:
            machine.open_up(function.scope.globals if "globals()" in function.text else machine.running.names, cause)
        for value in given:
            if effects.changes_arguments or effects.changes_names or type(value) is Namespace:
                _escape(machine, value, cause)
    machine.steps = steps
    return cause


def _forget(machine: Machine, names: dict[Value, Value], name: str, cause: Unknown) -> None:
    machine.store(names, name, cause if name in names else maybe(cause))


def abandon_statement(statement: ast.stmt, frame: Frame, cause: Unknown) -> None:
    """Allow for whatever the rest of a statement might have done."""
    machine = frame.machine
    is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
    for node in ast.walk(statement):
        if name := bound_name(node):
            if name == "*":
                machine.open_up(frame.names, cause)
            elif is_compound and node is not statement:
                _forget(machine, frame.names, name, cause)
            else:
                scopes.bind(frame, name, cause)
        elif isinstance(node, ast.Name):
            _abandon_use(node.id, frame, cause, is_compound)


def _abandon_use(name: str, frame: Frame, cause: Unknown, is_compound: bool) -> None:
    machine, value = frame.machine, scopes.peek(frame, name)
    if name in ("globals", "locals", "vars", "exec", "setattr"):
        machine.open_up(frame.names, cause)
    elif isinstance(value, list | dict | set):
        containers.blur(machine, value, cause)
    elif is_compound:
        abandon_call(machine, value, [], cause)


def bound_name(node: ast.AST) -> str | None:
    """The name that a node binds by itself."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.MatchAs | ast.MatchStar):
        return node.name
    return None


def note_subclass(machine: Machine, cls: Class) -> None:
    """Allow for a metaclass or an `__init_subclass__` that enters each new class in a table."""
    hooks = [peek(machine, base, "__init_subclass__") for base in cls.bases]
    for function in [
        found for hook in (*hooks, attributes.declared_metaclass(cls)) for found in _functions_behind(machine, hook)
    ]:
        machine.running.mentions.add(cls.name)
        _blur_collections(
            machine, function, Unknown(f"classes are entered in it by `{function.name}`", cls.module.path)
        )


def _changes_arguments(machine: Machine, functions: list[Function]) -> bool:
    return any(effects_of(machine, function, _CALLEE_DEPTH).changes_arguments for function in functions)
