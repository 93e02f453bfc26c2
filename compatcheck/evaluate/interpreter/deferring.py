"""Which calls are worth following while a library is imported.

Following every call would take as long as the import itself, many times over. So a call is put off, until its result
is needed, unless it may change a namespace or an object that it is given.
"""

import types
from collections.abc import Iterable, Iterator
from functools import partial

from compatcheck.evaluate.domain import inspection, limits
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import (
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
from compatcheck.evaluate.domain.values import Deferred, Either, Unknown, Value, either
from compatcheck.evaluate.interpreter import attributes, calls, effects, widening
from compatcheck.evaluate.interpreter.effects import WriteTarget
from compatcheck.evaluate.outline.footprints import adds_any_name, bound_name
from compatcheck.syntax.parsing import parse


def call_or_defer(
    machine: Machine,
    callee: Value,
    arguments: Arguments,
    keywords: Keywords,
    decorates: bool = False,
    is_statement: bool = False,
) -> Value:
    """A call in a library's top-level code. With `is_statement`, its result is not used."""
    if type(callee) is Bound and type(callee.function) is Native:
        arguments, keywords, callee = callee.arguments + arguments, callee.keywords | keywords, callee.function
    callee, given = calls.stand_in(machine, callee), [*arguments, *keywords.values()]
    if type(callee) is Either:
        side = partial(call_or_defer, machine, arguments=arguments, keywords=keywords, decorates=decorates)
        return either(machine.fork([partial(side, option, is_statement=is_statement) for option in callee.options]))
    if given and type(given[0]) is str and isinstance(callee, Unknown):
        machine.running.unowned_writes.update(_defined_by(given[0]))  # it may be `exec` under another name
    functions = inspection.functions_behind(callee)
    if not machine.running.computes_names and not machine.depth:
        _allow_for_added_names(machine, functions)
        if is_statement and any(type(value) is Class for value in given):
            _allow_for_added_members(machine, callee, arguments, keywords)
    budget = min(machine.steps, limits.CALL_STEPS) if machine.depth else _budget_for(machine, callee, functions)
    is_ours = isinstance(callee, (Function, Class, Bound, Deferred, Instance))
    is_waiting = type(callee) is Native and callee.is_pure and Deferred in map(type, given)
    is_for_imports = is_statement and any(map(effects.loads_modules, functions))
    if is_waiting or (
        is_ours
        and (_is_hook(functions) or not (is_for_imports or _matters(machine, callee, arguments, keywords, decorates)))
    ):
        # Of the entries that a registry is filled with, little more than their names is ever needed.
        make = _skim if machine.running.copies_names and not _is_lazy_table(callee, functions) else _follow
        deferred = machine.defer(partial(make, machine, callee, arguments, keywords, budget))
        _note_put_off(machine, deferred, callee, arguments, keywords)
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


def _defined_by(text: str) -> list[str]:
    tree = parse(text) if "def " in text or "class " in text else None
    return [name for node in (tree.body if tree else ()) if (name := bound_name(node))]


def _allow_for_added_names(machine: Machine, functions: list[Function]) -> None:
    """A module that calls a function to add its names computes them, though its own code doesn't show it."""
    if any(adds_any_name(write) for function in functions for write in function.footprint.writes):
        machine.running.computes_names = machine.running.copies_names = True
        machine.steps = max(machine.steps, machine.running.allowance(limits.STEPS))


def _allow_for_added_members(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords) -> None:
    """A call that fills a class by computed names gets more steps, or every inherited member would be in doubt."""
    targets = widening.targets_of_call(machine, callee, arguments, keywords)
    if any(type(target.value) is Class and target.key is None for target in targets):
        machine.running.computes_names = True
        machine.steps = max(machine.steps, machine.running.allowance(limits.CALL_STEPS))


def _budget_for(machine: Machine, callee: Value, functions: list[Function]) -> int:
    """A table that becomes a module's names is worth more than other values, and may hold thousands."""
    return limits.STEPS if machine.running.copies_names or _is_lazy_table(callee, functions) else limits.CALL_STEPS


def _is_lazy_table(callee: Value, functions: list[Function]) -> bool:
    if type(callee) is Class and types.ModuleType in callee.bases:
        return True
    return any(function.scope.cls is None and function.scope.source.serves_names for function in functions)


def _is_hook(functions: list[Function]) -> bool:
    """A `__getattr__` is asked again when the name is wanted."""
    return [function.name for function in functions] == ["__getattr__"]


def _hides(result: Value, decorated: Value, is_ours: bool) -> bool:
    return result is not decorated and (is_ours or type(result) is Unknown)


def _matters(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, decorates: bool) -> bool:
    if any(isinstance(value, (Module, Namespace)) for value in (*arguments, *keywords.values())):
        return True
    for function in inspection.functions_behind(callee):
        found = effects.effects_of(machine, function)
        if found.changes_names or function.footprint.shared:
            return True
        if _feeds_names(machine, function) and any(map(_is_table, found.targets.values())):
            return True
        for target in _at_hand(machine, effects.effects_on_arguments(machine, callee, function, arguments, keywords)):
            if not (decorates and _is_decorated_class(target, arguments)):
                return True
    return False


def _feeds_names(machine: Machine, function: Function) -> bool:
    """Whether a table that the function fills may become a module's names."""
    return "__getattr__" in function.scope.globals or machine.running.copies_names


def _is_table(target: WriteTarget) -> bool:
    return isinstance(target.value, (list, set, dict)) and type(target.value) is not Namespace


def _at_hand(machine: Machine, targets: Iterable[WriteTarget]) -> Iterator[WriteTarget]:
    return (target for target in widening.settled(machine, targets) if type(target.value) is not Deferred)


def _is_decorated_class(target: WriteTarget, arguments: Arguments) -> bool:
    """A decorated class is only reached through the decorator's result, so the call is made before anything looks."""
    return any(type(cls) is Class and (target.value is cls or target.value is cls.names) for cls in arguments[:1])


def _note_put_off(machine: Machine, call: Deferred, callee: Value, arguments: Arguments, keywords: Keywords) -> None:
    functions = inspection.functions_behind(callee)
    if _is_hook(functions):
        return
    widening.mention(machine, (*arguments, *keywords.values()))
    targets = list(widening.targets_of_call(machine, callee, arguments, keywords))
    if type(callee) is Deferred and callee.root and not functions:
        machine.follow(callee, call)  # a method may change its object
    if targets := [target for target in targets if not _is_decorated_class(target, arguments)]:
        widening.widen(machine, targets, call)


def _follow(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, budget: int) -> Value:
    """Make a call within a budget of its own."""
    functions = inspection.functions_behind(callee)
    attempt = (functions[0].node if functions else None, machine.is_skimming)
    if attempt in machine.running.futile:
        cause = machine.unknown("it comes from code that takes too many steps to evaluate")
        return widening.skip_call(machine, callee, arguments, keywords, cause)
    spare, frame = max(machine.steps - budget, 0), machine.frame
    machine.steps -= spare
    try:
        return calls.call(machine, callee, arguments, keywords)
    except RaisedError as error:
        if error.is_proven or machine.catching:
            raise
        cause = machine.unknown("it is computed by code that could not be followed")
    except limits.GAPS as error:
        if functions and budget >= limits.DECORATOR_STEPS:
            machine.running.futile.add(attempt)
        machine.frame = frame
        cause = machine.gap(error)
    finally:
        machine.steps = max(machine.steps, 0) + spare
    return widening.skip_call(machine, callee, arguments, keywords, cause)


def _skim(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, budget: int) -> Value:
    was_skimming, machine.is_skimming = machine.is_skimming, True
    try:
        return _follow(machine, callee, arguments, keywords, budget)
    finally:
        machine.is_skimming = was_skimming


def note_subclass(machine: Machine, cls: Class) -> None:
    """Allow for a metaclass or an `__init_subclass__` that enters each new class in a table."""
    hooks = [inspection.peek(base, "__init_subclass__") for base in cls.bases]
    for hook in (*hooks, attributes.declared_metaclass(cls)):
        for function in inspection.functions_behind(hook):
            machine.running.mentions.add(cls.name)
            targets = effects.effects_of(machine, function).targets.values()
            if tables := [target for target in targets if not isinstance(target.value, _NAMESPACES)]:
                widening.widen(
                    machine, tables, Unknown(f"classes are entered in it by `{function.name}`", cls.module.path)
                )


# A hook that writes to these does so for few classes, if any. The veto and `modules` look for such writes by name.
_NAMESPACES = (Module, Class, Namespace, effects.ModuleName)
