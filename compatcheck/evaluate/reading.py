"""What the text of a function shows that it may change. Reading it costs far less than parsing and following it."""

import re
from dataclasses import dataclass, field

from compatcheck.evaluate import scopes
from compatcheck.evaluate.journal import Table
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Bound, Class, Descriptor, Function, Instance, Module
from compatcheck.evaluate.values import MISSING, Deferred, Either, Value

_CALLEE_DEPTH = 2

# The ways for a function to get hold of some module's names.
_HANDLE = r"globals\(\)|\.f_globals|\.f_locals|\.__globals__|sys\.modules|import_module\(|__import__\(|getmodule\("
_HAS_HANDLE = re.compile(r"globals|f_locals|sys\.modules|import_module|__import__|getmodule")
_ASSIGNMENT = re.compile(r"\n\s*+(\w++) *=([^=].*)")
_READERS = (
    "getattr|hasattr|isinstance|eval|dict|dir|list|sorted|len|__import__|vars|get_type_hints|FunctionType|if|in|return"
)
_EXPORTS = re.compile(r"__(?<!self\.__)(?<!\w__)(?:all|path)__(?:[.,)\[]| *\+?=)|meta_path")
_ALIAS = re.compile(r"\s(\w++) (?:=|in) (?:vars\()?(\w++)")
_GLOBAL = re.compile(r"global +(\w+(?: *, *\w+)*)")
_MUTATES = re.compile(
    r"(?<![\w.])(\w++)((?:\.\w++)*?)(?:\[[^\n=]*\])*"
    r"(?:(?<=\])\s*[+|]?=[^=]|\.(?:append|extend|update|add|setdefault|insert)\()"
)
_SETS_ATTRIBUTE = re.compile(r"\n\s*+(\w++)(?:\.(?!__(?:doc|name|qualname|module)__)\w++)++\s*=[^=]|setattr\(\s*(\w+)")
_CALLS = re.compile(r"(?<![\w.])(\w++)(?:\(\))?(?:\.(\w++))?\((?=([^()]*+))")
_PARAMETERS = re.compile(r"\((?:[^()]++|\([^()]*\))*+\)|lambda[^:]*:")
_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class Effects:
    """What a function, and those that it calls, may do."""

    changes_names: bool = False  # of some module or class that it isn't given
    writes_any_name: bool = False  # of its own module or its caller's
    changes_arguments: bool = False
    changes_self: bool = False
    has_globals: bool = False  # a `global` statement of its own
    rebinds: list[tuple[Table, str]] = field(default_factory=list)
    collections: dict[int, Value] = field(default_factory=dict)  # outside itself, which it may add to
    depth: int = -1  # to which its callees have been read


def effects_of(machine: Machine, function: Function, depth: int = _CALLEE_DEPTH) -> Effects:
    effects = machine.effects.get(function.node)
    if effects is None:
        effects = machine.effects[function.node] = _own_effects(function)
    if depth > effects.depth:
        effects.depth = depth
        for callee, passes_on in callees(function) if depth else ():
            inner = effects_of(machine, callee, depth - 1)
            effects.changes_names |= inner.changes_names
            effects.changes_arguments |= inner.changes_arguments and passes_on
            effects.changes_self |= inner.changes_self
            effects.collections |= inner.collections
            effects.rebinds = effects.rebinds + inner.rebinds[:20]
    return effects


def _own_effects(function: Function) -> Effects:
    text, effects = function.text, Effects()
    names = [name.strip() for listed in _GLOBAL.findall(text) for name in listed.split(",")]
    effects.rebinds, effects.has_globals = [(function.scope.globals, name) for name in names], bool(names)
    effects.writes_any_name = bool(_HAS_HANDLE.search(text)) and _writes_through_handle(text)
    roots = {first or second for first, second in _SETS_ATTRIBUTE.findall(text)}
    is_patcher = any(
        isinstance(scopes.peek(function.scope, root), (Module, Class)) or f"import {root}" in text for root in roots
    )
    effects.changes_names = effects.writes_any_name or is_patcher or bool(_EXPORTS.search(text))
    for root, path in dict.fromkeys(_MUTATES.findall(text)):
        value = _variable(function, root)
        for name in path.split(".")[1:]:
            value = peek(value, name)
        if isinstance(value, (list, dict, set, Deferred)):
            effects.collections[id(value)] = value
        else:
            roots.add(root)
    effects.changes_self = "self" in roots
    # A loop or an assignment may stand between a parameter and the variable that is written.
    given = _parameters(text)
    given |= {name for name, source in _ALIAS.findall(text) if source in given}
    effects.changes_arguments = not given.isdisjoint(roots) or "exec(" in text
    return effects


def _parameters(text: str) -> set[str]:
    found = _PARAMETERS.search(text)
    return set(_WORD.findall(found[0])) - {"self"} if found else set()


def _writes_through_handle(text: str) -> bool:
    """Whether a module's names are written or handed on, directly or by way of a variable."""
    handle = _HANDLE
    for variable, value in _ASSIGNMENT.findall(text)[:200]:
        if re.search(handle, value) and not re.match(r"\s*(?:getattr|dict|list|sorted)\(", value):
            handle += rf"|(?<![\w.]){variable}\b"
    path = rf"(?:{handle})(?:[^\n=,]*[\])]|\.__dict__)?"
    written = rf"{path}(?:\[[^\n]*\] *=[^=]|\.(?!__(?:doc|name|qualname|module)__)\w+ *=[^=]|\.update\(|\.setdefault\()"
    handed_on = (
        rf"(?<![\w.])(?!(?:{_READERS})\b)[\w.]++(?<!\.update)\((?:[^()]|\([^()]*\))*?"
        rf"(?:vars\()?(?:{handle})(?:\[[^\]]*\])?(?:\.__dict__)?\s*[,)]"
    )
    return bool(
        re.search(written, text) or re.search(handed_on, text) or re.search(rf"self\.\w+ *=[^\n=]*(?:{_HANDLE})", text)
    )


def _variable(function: Function, name: str) -> Value:
    owner = function.scope.cls
    return owner if owner and name in ("self", "cls") else scopes.peek(function.scope, name)


def callees(function: Function) -> list[tuple[Function, bool]]:
    """Each with whether it is given one of the caller's own parameters."""
    found, text = [], function.text
    parameters = _parameters(text)
    for root, name, arguments in dict.fromkeys(_CALLS.findall(text)):
        value = _variable(function, root)
        if value is not MISSING:
            passes_on = not parameters.isdisjoint(_WORD.findall(arguments))
            found += [(callee, passes_on) for callee in functions_behind(peek(value, name) if name else value)]
    return found


def peek(owner: Value, name: str) -> Value:
    """An attribute as far as it can be told without running anything, else None."""
    if type(owner) is Deferred:
        owner = owner.wrapped or (owner.callee if type(owner.callee) is Class else None)
    if type(owner) is Instance:
        return owner.names[name] if name in owner.names else peek(owner.cls, name)
    if not isinstance(owner, (Module, Class)):
        return None
    if name in owner.names or isinstance(owner, Module):
        return owner.names.get(name)
    return next((found for base in owner.bases if (found := peek(base, name)) is not None), None)


def functions_behind(callee: Value) -> list[Function]:
    """The functions that a call is likely to run."""
    if type(callee) is Function:
        return [callee]
    if isinstance(callee, (Bound, Descriptor)):
        return functions_behind(callee.function)
    if type(callee) is Either:
        parts = list(callee.options)
    elif type(callee) is Class:
        parts = [peek(callee, "__init__"), peek(callee, "__new__")]
    elif type(callee) is Deferred:
        parts = [callee.wrapped or (peek(callee, "__call__") if type(callee.callee) is Class else None)]
    else:
        parts = [peek(callee, "__call__")] if type(callee) is Instance else []
    return [function for part in parts if part is not None for function in functions_behind(part)]
