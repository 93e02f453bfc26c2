"""Gaps in an evaluation. Whatever a skipped statement or call could have written is marked as unknown.

Every gap ends in `widen`: a call that is put off or not entered, a budget that runs out, an exception that we don't
trust, and a bug of our own. So a gap can turn a verdict into unknown, and never into absent.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from compatcheck.evaluate.domain import inspection
from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import (
    Arguments,
    Class,
    FinderList,
    Function,
    Instance,
    Keywords,
    Module,
    ModuleTable,
    Namespace,
    RaisedError,
)
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Binaries,
    Compiled,
    Deferred,
    External,
    Skipped,
    Unknown,
    Value,
    may_be_missing,
    maybe,
    options_of,
    skipped,
    widened,
)
from compatcheck.evaluate.interpreter import containers, effects, finding, imports, scopes
from compatcheck.evaluate.interpreter.effects import ModuleName, WriteTarget
from compatcheck.evaluate.outline.footprints import Change, bound_name


def widen(machine: Machine, targets: Iterable[WriteTarget], cause: Unknown) -> None:
    """Note that each of these writes may have happened. A cause that is a deferred call is made when it is needed."""
    for target in settled(machine, targets):
        value = target.value
        if type(value) is ModuleName:
            value = imports.import_quietly(machine, value.name) if value.name else machine.running
            widen(machine, effects.reached_from(value, target), cause)
        elif type(value) is not Deferred:
            with _unmetered(machine):
                _widen_one(machine, target, widened(cause))
        elif isinstance(cause, Deferred) and value is not cause:
            machine.follow(value, cause)
        else:
            machine.follow(value, machine.defer(partial(_widen_later, machine, target, widened(cause))))


def settled(machine: Machine, targets: Iterable[WriteTarget]) -> Iterator[WriteTarget]:
    """Goes on through each deferred value for which a write can no longer wait."""
    for target in targets:
        if type(target.value) is Deferred and not target.value.can_wait:
            yield from settled(machine, effects.reached_from(machine.force(target.value), target))
        else:
            yield target


def _widen_later(machine: Machine, target: WriteTarget, cause: Unknown) -> None:
    widen(machine, effects.reached_from(machine.force(target.value), target), cause)


def _widen_one(machine: Machine, target: WriteTarget, cause: Unknown) -> None:
    value, _, change, key = target
    if type(value) is ModuleTable:
        imports.set_loaded(machine, key or cause, MISSING if change is Change.REMOVAL else maybe(cause))
    elif type(value) is FinderList:
        imports.add_finder(machine, cause)
    elif isinstance(value, (Module, Class, Instance)):
        if change is Change.ATTRIBUTE:
            _widen_key(machine, value.names, key, cause)
        for held in value.names.values() if change is not Change.ATTRIBUTE and type(value) is Instance else ():
            containers.havoc(machine, held, cause)
    elif change is Change.ITEM and isinstance(value, dict) and (key or type(value) is Namespace):
        _widen_key(machine, value, key, cause)
    elif change is Change.ITEM:
        containers.havoc(machine, value, cause)
    elif change is Change.REMOVAL and isinstance(value, (dict, list, set)) and (key or type(value) is not Namespace):
        containers.weaken(machine, value, key)


def _widen_key(machine: Machine, table: dict[Value, Value], key: str | None, cause: Unknown) -> None:
    if key is None or key == "__class__":
        machine.open_up(table, cause)
    elif key not in table or may_be_missing(table[key]):
        machine.store(table, key, maybe(cause))
    elif type(table[key]) is not Unknown or type(cause) is Skipped:
        machine.store(table, key, cause)


@contextmanager
def _unmetered(machine: Machine) -> Iterator[None]:
    steps, machine.steps = machine.steps, sys.maxsize
    try:
        yield
    finally:
        machine.steps = steps


def targets_of_call(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords) -> Iterator[WriteTarget]:
    for function in inspection.functions_behind(callee):
        yield from effects.effects_of(machine, function).targets.values()
        yield from effects.effects_on_arguments(machine, callee, function, arguments, keywords)


def skip_call(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords, cause: Unknown) -> Unknown:
    """Allow for a call that is not made, or not to its end."""
    machine.misses += 1
    namespaces = [value for value in (*arguments, *keywords.values()) if _is_running_namespace(value)]
    widen(machine, [*targets_of_call(machine, callee, arguments, keywords), *_handed_over(namespaces)], cause)
    for function in filter(effects.loads_modules, inspection.functions_behind(callee)):
        _import_anyway(function.scope, function.footprint.imports)
    return cause


def _is_running_namespace(value: Value) -> bool:
    return type(value) is Namespace or (type(value) is Module and value.is_running)


def call_unseen(machine: Machine, callee: Value, arguments: Arguments, keywords: Keywords) -> Unknown:
    """Allow for a call of something whose code we don't have."""
    cause, given = machine.spread(callee), [*arguments, *keywords.values()]
    if isinstance(callee, type) or (type(callee) is External and callee.is_standard):
        is_built_in = getattr(callee, "name", "").startswith("builtins.")
        given = [value for value in given if is_built_in and type(value) is Namespace]
    elif type(callee) is Compiled and len(given) == 1 and type(cls := given[0]) is Class:
        known = cls.names.get(MORE)
        if not (type(known) is Binaries and callee.path in known.paths):  # else it would count as a patch
            machine.open_up(cls.names, Binaries(callee.reason, (callee.path,), (callee.name,)))
        return cause
    elif type(callee) is Skipped:
        given.append(machine.running.names)  # it may reach its caller's names through a stack frame
    if given:
        widen(machine, _handed_over(given), cause)
    return cause


def _handed_over(given: Iterable[Value]) -> Iterator[WriteTarget]:
    for value in (option for one in given for option in options_of(one)):
        if isinstance(value, (list, set, dict)):
            yield WriteTarget(value, (), Change.ITEM, None)
        # Another library's module is handed over to be read, as a rule.
        elif isinstance(value, (Class, Instance)) or (type(value) is Module and (value.is_running or not value.path)):
            yield WriteTarget(value, (), Change.ATTRIBUTE, None)


def skip_statements(nodes: Sequence[ast.stmt], frame: Frame, cause: Unknown) -> None:
    """Allow for statements that are not run, or not to their end."""
    machine, footprint = frame.machine, frame.source.footprint_of_statements(nodes)
    machine.misses += 1
    widen(machine, list(effects.effects_of_statements(frame, footprint).targets.values()), cause)
    _import_anyway(frame, footprint.imports)
    inner = [inner for node in nodes for inner in ast.walk(node)]
    mention(machine, [node.value for node in inner if type(node) is ast.Constant])
    callables = {bound_name(node) for node in inner if type(node) is not ast.Name}  # imported or defined
    for name in footprint.bound:
        table = frame.outer.get(name, frame.names) if frame.outer else frame.names
        if name == "*" or name in callables:
            _widen_key(machine, table, None if name == "*" else name, skipped(cause))
        else:
            _widen_key(machine, table, name, cause)


def skip_statement(node: ast.stmt, frame: Frame, cause: Unknown) -> None:
    """The same for one statement, after which the block goes on. So the names that it must bind are there."""
    skip_statements([node], frame, cause)
    for part in (*getattr(node, "targets", ()), *getattr(node, "names", ()), node):
        if (name := bound_name(part)) and name != "*":
            scopes.bind(frame, name, cause if type(part) is ast.Name else skipped(cause))


def mention(machine: Machine, values: Iterable[Value]) -> None:
    """Code that is not run may enter these names in a table which the module's `__getattr__` serves."""
    for value in values:
        name = value if type(value) is str else value.name if isinstance(value, (Function, Class)) else ""
        if 0 < len(name) < 80:
            machine.running.mentions.add(name)


def _import_anyway(scope: Frame, nodes: Iterable[ast.Import | ast.ImportFrom]) -> None:
    """Importing a module of the same library may fill a table of another."""
    machine, package = scope.machine, scope.globals.get("__package__")
    for node in nodes:
        base = finding.absolute_name(package, node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ""
        for name in (f"{base}.{alias.name}".lstrip(".") for alias in node.names):
            if name.partition(".")[0] == scope.module.name.partition(".")[0]:
                with _unmetered(machine), suppress(RaisedError):
                    machine.attempt(partial(imports.import_module, machine, name))
