"""Gates: the options and environment variables that ask for a feature."""

import ast
import re
from collections.abc import Iterable, Iterator

from compatcheck.source.guards.values import conjuncts
from compatcheck.source.semantic.blocks import Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import FUNCTIONS, IMPORTS, dotted_name, last_name, named_parameters, string_of, words_of
from compatcheck.syntax.suites import Suite, assignments, flattened, leaves

_HOLDER = re.compile(r"(^|_)(args|arguments|config|configs|cfg|conf|options|opts?|settings|h?params|flags)$", re.I)
_SWITCH = re.compile(r"(^|_)(use|enable|with|want)_|_enabled?$", re.I)
# Such a setting describes the surroundings, and asks for nothing.
_DESCRIBES = re.compile(
    r"(^|_)(uri|url|devices?|rank|platform|dtype|model_(type|name)|path|home|available|installed)$", re.I
)
_OFF = frozenset({"", "0", "false", "no", "n", "off", "none", "disable", "disabled", "auto", "default"})
_COMMON_WORDS = frozenset({"use", "enable", "enabled", "has", "have", "is", "with", "available", "self", "get"})
_CONVERSIONS = frozenset({"bool", "int", "str", "strtobool", "str2bool", "to_bool"})
_MOST_HOPS = 3  # from a name to the expression that it was given


def gate_among(parts: Iterable[tuple[ast.expr, bool]], scope: Scope, hops: int = 0) -> str | None:
    """The option that must be on for these parts of a test to have these outcomes. A switch beats a setting."""
    gates = [gate for part, outcome in parts if (gate := _gate(part, outcome, scope, hops))]
    gates = [gate for gate in gates if is_switch(gate) or not _DESCRIBES.search(gate)]
    return next(filter(is_switch, gates), gates[0] if gates else None)


def is_switch(gate: str) -> bool:
    return _SWITCH.search(gate) is not None


def is_about(gate: str, names: Iterable[str]) -> bool:
    """Whether an option's name shares a telling word with any of these."""
    return bool((words_of(gate) - _COMMON_WORDS) & words_of(" ".join(names)))


def gates_around(node: ast.AST, syntax: BoundTree) -> Iterator[tuple[str, ast.If]]:
    """The options without which `node` isn't reached, the nearest first, each with the statement that tests it."""
    for child, parent in syntax.local_lineage(node):
        for earlier in reversed(syntax.siblings(child)[0]):
            if isinstance(earlier, ast.If) and is_early_exit(earlier):
                yield from _tested(earlier, False, syntax)
        if isinstance(parent, ast.If) and child is not parent.test:
            yield from _tested(parent, child in parent.body, syntax)


def is_early_exit(statement: ast.If) -> bool:
    return isinstance(statement.body[-1], (ast.Return, ast.Continue)) and not leaves(statement.orelse)


def _tested(statement: ast.If, outcome: bool, syntax: BoundTree) -> Iterator[tuple[str, ast.If]]:
    if gate := gate_among(conjuncts(statement.test, outcome), syntax.scope_at(statement)):
        yield gate, statement


def gate_within(suite: Suite, scope: Scope) -> str | None:
    """The option under which alone a suite does anything but import."""
    acts = [statement for statement in suite if not isinstance(statement, IMPORTS)]
    if len(acts) != 1 or not isinstance(acts[0], ast.If) or acts[0].orelse or isinstance(acts[0].body[0], ast.Raise):
        return None
    return gate_among(conjuncts(acts[0].test, True), scope)


def switched_off(suite: Suite, scope: Scope) -> str | None:
    """The option that a suite overwrites with False."""
    for statement in flattened(suite):
        for target, value in assignments(statement):
            is_off = isinstance(value, ast.Constant) and value.value is False
            if is_off and (_is_held(target) or _parameter(target, scope)) and (gate := _option(target, scope, 0)):
                return gate
    return None


def _gate(part: ast.expr, outcome: bool, scope: Scope, hops: int) -> str | None:
    if isinstance(part, ast.BoolOp):  # any one of several
        gates = [gate_among(conjuncts(value, outcome), scope, hops) for value in part.values]
        return gates[0] if all(gates) else None
    if isinstance(part, ast.Compare):
        return _compared_option(part, outcome, scope, hops) if len(part.ops) == 1 else None
    return _option(part, scope, hops) if outcome else None


def _compared_option(test: ast.Compare, outcome: bool, scope: Scope, hops: int) -> str | None:
    operator, other = test.ops[0], test.comparators[0]
    holds = outcome != isinstance(operator, (ast.NotEq, ast.IsNot, ast.NotIn))
    if isinstance(operator, (ast.In, ast.NotIn)) and (chosen := string_of(test.left)):
        return (chosen if last_name(other) == "environ" else _option(other, scope, hops)) if holds else None
    choices = getattr(other, "elts", [other])
    if isinstance(operator, (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
        return None
    if not choices or not all(isinstance(choice, ast.Constant) or last_name(choice).isupper() for choice in choices):
        return None
    is_off = any(isinstance(choice, ast.Constant) and str(choice.value).lower() in _OFF for choice in choices)
    return _option(test.left, scope, hops) if holds != is_off else None


def _option(value: ast.expr, scope: Scope, hops: int) -> str | None:
    if isinstance(value, ast.Name):
        return _named_option(value, scope, hops)
    if isinstance(value, ast.Attribute):
        return value.attr if _is_held(value) or is_switch(value.attr) else None
    if isinstance(value, ast.Subscript):
        return _entry(value.value, value.slice)
    if not isinstance(value, ast.Call):
        return None
    name, receiver = last_name(value), getattr(value.func, "value", None)
    if receiver and name in ("lower", "upper", "strip"):
        return _option(receiver, scope, hops)
    if not value.args:
        return None
    if name in _CONVERSIONS:
        return gate_among(conjuncts(value.args[0], True), scope, hops)
    if name == "getattr" and len(value.args) > 1:
        return _entry(value.args[0], value.args[1])
    if re.search(r"getenv|(^|_)env(iron)?($|_)", name):
        return string_of(value.args[0])
    return _entry(receiver, value.args[0]) if receiver and name.startswith(("get", "pop")) else None


def _entry(holder: ast.expr, key: ast.expr) -> str | None:
    name = string_of(key)
    is_holder = last_name(holder) == "environ" or _HOLDER.search(last_name(holder))
    return name if name and (is_holder or is_switch(name)) else None


def _is_held(value: ast.expr) -> bool:
    """Whether this is an attribute of an object that holds options, such as `self.args.lora.rank`."""
    return isinstance(value, ast.Attribute) and any(map(_HOLDER.search, dotted_name(value.value).split(".")))


def _named_option(name: ast.Name, scope: Scope, hops: int) -> str | None:
    owner = scope.owner_of(name.id)
    if owner and (parameter := _parameter(name, owner)):
        return name.id if is_switch(name.id) or _is_off_by_default(parameter, owner) else None
    bindings = owner.bindings[name.id] if owner else ()
    values = [(binding.value, binding.block.scope) for binding in bindings if isinstance(binding.value, ast.expr)]
    if not values:
        return name.id if is_switch(name.id) else None
    computed = [(value, home) for value, home in values if not (isinstance(value, ast.Constant) and not value.value)]
    if len(computed) != 1 or hops == _MOST_HOPS:
        return None
    return gate_among(conjuncts(computed[0][0], True), computed[0][1], hops + 1)


def _parameter(name: ast.expr, scope: Scope) -> ast.arg | None:
    return named_parameters(scope.node).get(name.id) if isinstance(name, ast.Name) else None


def _is_off_by_default(parameter: ast.arg, scope: Scope) -> bool:
    assert isinstance(scope.node, FUNCTIONS)
    signature = scope.node.args
    positional = zip(reversed([*signature.posonlyargs, *signature.args]), reversed(signature.defaults), strict=False)
    default = {**dict(positional), **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))}.get(parameter)
    return isinstance(default, ast.Constant) and default.value is False
