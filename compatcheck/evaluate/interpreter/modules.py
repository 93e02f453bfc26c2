"""The names of a module: its own, its submodules, and those that a `__getattr__` serves."""

import types
from dataclasses import replace

from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Cause, Function, Instance, Module, RaisedError, SourceLine
from compatcheck.evaluate.domain.values import (
    MISSING,
    MORE,
    Compiled,
    Either,
    External,
    Unknown,
    Value,
    cause_of_more,
    either,
    if_there,
    may_be_missing,
    maybe,
    part_of,
)
from compatcheck.evaluate.interpreter import attributes, containers, exceptions, finding, imports
from compatcheck.evaluate.outline.footprints import Change, Footprint
from compatcheck.evaluate.outline.paths import NAMED_MODULE, OWN_MODULE
from compatcheck.evaluate.outline.source import Source

OUTDATED = "it may be computed from a table that another import has added to"
_NO_SUCH_NAME = "no_such_name_"


def look_up(machine: Machine, module: Module, name: str) -> Value:
    """An attribute, which is or may be `MISSING`. A `__getattr__` may raise."""
    own = module.names.get(name, MISSING)
    if own is not MISSING and not may_be_missing(own):
        return own
    if name in ("__dict__", "__class__"):
        return module.names if name == "__dict__" else module.cls or types.ModuleType
    shared = attributes.inherited(machine, module.cls or types.ModuleType, name)
    if shared is not MISSING and not may_be_missing(shared):
        return attributes.bound(machine, shared, module, module.cls)
    possible = own if own is not MISSING else shared if shared is not MISSING else _unseen(machine, module, name)
    hook = hook_of(machine, module)
    if hook is MISSING:
        return possible
    if (
        possible is not MISSING
        and (own is MISSING or MORE in module.names)
        and (refusal := _refusal(machine, module, hook, name))
    ):
        raise refusal
    return attributes.ask_hook(machine, hook, module, name, possible)


def hook_of(machine: Machine, module: Module) -> Value:
    hooks = [module.names.get("__getattr__", MISSING)]
    if module.cls:
        if type(attributes.inherited(machine, module.cls, "__getattribute__")) is not External:
            return Unknown("its class computes every attribute", module.path)
        hooks += [
            attributes.bound(machine, attributes.inherited(machine, module.cls, "__getattr__"), module, module.cls)
        ]
    return either([hook for hook in hooks if hook is not MISSING] or [MISSING])


def _refusal(machine: Machine, module: Module, hook: Value, name: str) -> RaisedError | None:
    """The error of a `__getattr__` that singles out this name, which shows that the module can't hold it."""
    errors = [
        machine.attempt(lambda asked=asked: attributes.ask_hook(machine, hook, module, asked)).error  # type: ignore[misc]
        for asked in (name, _NO_SUCH_NAME)
    ]
    refusal, usual = errors
    if refusal and usual and refusal.cause is Cause.RAISE and refusal.trace[-1] != usual.trace[-1]:
        return None if name.startswith("__") else refusal
    return None


def _unseen(machine: Machine, module: Module, name: str) -> Value:
    """A value that the module may have though we saw none bound, or `MISSING`."""
    if MORE in module.names and containers.may_hold(machine, extra := cause_of_more(module.names), name):
        return maybe(Compiled(name, extra) if extra.path.endswith(finding.COMPILED_SUFFIXES) else part_of(extra))
    if reason := _why_unsure(machine, module, name):
        return maybe(Unknown(reason, module.path))
    return MISSING


def _why_unsure(machine: Machine, module: Module, name: str) -> str | None:
    if module.is_running and module is not machine.running:
        return "it is part of an import cycle"
    if name in module.unowned_writes or (name in module.mentions and "__getattr__" in module.names):
        return "it may be registered by a call that was not followed"
    if machine.patches.outdates(module):
        return OUTDATED
    if any(name in other.names or MORE in other.names for other in module.unfinished_stars):
        return "it depends on the order of imports in a cycle"
    return _set_by_a_function(module, module.source, name) if module.source and not module.is_running else None


def _set_by_a_function(module: Module, source: Source, name: str) -> str | None:
    """A function that we did not see called may yet be: by a user, a metaclass or compiled code."""
    for _, footprint in source.functions_with(name, "global"):
        if name in footprint.shared:
            return "it is only set once a function has been called"
    hook = module.names.get("__getattr__")
    caching = (
        {hook.name, *(call.callee[-1] for call in hook.footprint.calls if call.callee)}
        if type(hook) is Function
        else ()
    )
    for word in ("globals", "setattr"):
        for function, footprint in source.functions_with(word):
            if function not in module.followed and function not in caching and _writes_to(footprint, module, name):
                return f"`{function}` adds names when it is called"
    return None


def _writes_to(footprint: Footprint, module: Module, name: str) -> bool:
    itself = ((OWN_MODULE,), (NAMED_MODULE, module.name), (module.name.rpartition(".")[2],))
    places = {*((path, Change.ATTRIBUTE) for path in itself), *(((*path, "__dict__"), Change.ITEM) for path in itself)}
    return any((write.path, write.change) in places and write.key in (None, name) for write in footprint.writes)


def find_name(machine: Machine, module: Module, name: str) -> tuple[Value, RaisedError | None]:
    """An attribute, with the `AttributeError` of a `__getattr__` as a result."""
    try:
        return look_up(machine, module, name), None
    except RaisedError as error:
        if error.cause is not Cause.OPERATION and exceptions.is_a(machine, error, AttributeError):
            return MISSING, error
        if error.cause is Cause.OPERATION or exceptions.is_a(machine, error, ImportError) is None:
            return maybe(machine.unknown("its `__getattr__` could not be followed")), None
        raise


def get_attribute(machine: Machine, module: Module, name: str) -> Value:
    value, error = find_name(machine, module, name)
    if value is MISSING or may_be_missing(value):
        machine.may_raise += value is not MISSING
        if finding.has_child(machine, module, name):
            # Whether something has imported it by now depends on more than we see.
            machine.may_raise += 1
            value = either(
                [imports.import_quietly(machine, f"{module.name}.{name}"), *[value] * (value is not MISSING)]
            )
    if value is MISSING:
        raise absence_error(machine, module, name, Cause.ATTRIBUTE, error)
    return imports.as_standard(machine, module, name, if_there(value) if type(value) is Either else value)


def absence_error(
    machine: Machine, module: Module, name: str, cause: Cause, refusal: RaisedError | None
) -> RaisedError:
    """The error for a name that a module lacks."""
    error = machine.error(AttributeError if cause is Cause.ATTRIBUTE else ImportError, "", cause)
    if refusal and refusal.cause is Cause.RAISE and type(error.value) is Instance:
        error.value.names["args"] = refusal.arguments
    host, frame = machine.host, machine.frame
    # A library that lacks a name of its own would not have been released: we have missed how it gets there.
    is_proven = bool(module.path) and (
        not frame.module.path or host.owner_of(module.path) != host.owner_of(frame.module.path)
    )
    trace = (SourceLine(frame.source, frame.line),)
    return replace(error, trace=trace, missing=f"{module.name}.{name}", owner=module, is_proven=is_proven)
