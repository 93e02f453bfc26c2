"""Options: the values that a user supplies, traced from a test back to where they enter the program."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple
from weakref import WeakKeyDictionary

from compatcheck.source.guards.values import conjuncts
from compatcheck.source.semantic.blocks import Binding, Scope, ScopeKind
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, is_none, last_name, named_parameters, string_of

_HOLDER = re.compile(r"(^|_)(args|arguments|config|configs|cfg|conf|options|opts?|settings|h?params|flags)$", re.I)
_SWITCH = re.compile(r"(^|_)(use|enable|with|want)_|_enabled?$", re.I)
# Such a setting describes the surroundings, and asks for nothing.
_DESCRIBES = re.compile(
    r"^_*(is|has|in|installed)_|(^|_)(devices?|rank|platform|dtype|model_(type|name)|available|installed|version|world_size)$",
    re.I,
)
# A location or an identity. In the environment, it is the host that sets it.
_LOCATES = re.compile(r"(^|_)(uri|url|path|home|dir|root|p?pid|id|host|hostname|addr|port)$", re.I)
_OFF = frozenset({"", "0", "false", "no", "n", "off", "none", "disable", "disabled", "auto", "default"})
_CONVERSIONS = frozenset({"bool", "int", "str", "strtobool", "str2bool", "to_bool"})
_MOST_HOPS = 3  # from a name to the expression that it was given

_Stores = dict[tuple[str, str], list[Binding]]  # by the names of the class and the attribute
_STORES: WeakKeyDictionary[BoundTree, _Stores] = WeakKeyDictionary()


class OptionKind(Enum):
    CHOICE = auto()  # it exists to be tested
    SETTING = auto()  # a setting that is only tested for being set
    INPUT = auto()  # any other value that the user may supply, such as a parameter that defaults to None


class Option(NamedTuple):
    name: str
    kind: OptionKind = OptionKind.CHOICE
    unset: str | None = None  # for an environment variable: its default, in lower case


def is_switch(name: str) -> bool:
    return _SWITCH.search(name) is not None


def is_held(value: ast.expr) -> bool:
    """Whether this is an attribute of an object that holds options, such as `self.args.lora.rank`."""
    return isinstance(value, ast.Attribute) and any(map(_HOLDER.search, dotted_name(value.value).split(".")))


class OptionFinder(NamedTuple):
    syntax: BoundTree
    scope: Scope
    hops: int = 0
    is_stored: bool = False  # the value is kept on an object, which makes any boolean parameter an option

    def among(self, parts: Iterable[tuple[ast.expr, bool]]) -> list[Option]:
        """The options that must be on for these parts of a test to have these outcomes. Switches come first."""
        found = (option for part, outcome in parts if (option := self._required(part, outcome)))
        asking = (option for option in found if is_switch(option.name) or not _DESCRIBES.search(option.name))
        return sorted(asking, key=lambda option: (not is_switch(option.name), option.kind.value))

    def behind(self, value: ast.expr) -> Option | None:
        """The option that an expression reads."""
        if isinstance(value, ast.Name):
            return self._variable(value.id)
        if isinstance(value, ast.Attribute):
            return _setting(value.attr) if is_held(value) or is_switch(value.attr) else self.stored(value)
        if isinstance(value, ast.Subscript):
            return _entry(value.value, value.slice)
        if isinstance(value, ast.Call):
            return self._call(value)
        is_test = isinstance(value, (ast.BoolOp, ast.Compare, ast.UnaryOp))
        return (
            next((each._replace(unset=None) for each in self.among(conjuncts(value, True))), None) if is_test else None
        )

    def _required(self, part: ast.expr, outcome: bool) -> Option | None:
        if isinstance(part, ast.BoolOp):  # any one of several
            choices = [self.among(conjuncts(value, outcome)) for value in part.values]
            return choices[0][0] if all(choices) else None
        if isinstance(part, ast.Compare):
            return self._compared(part, outcome) if len(part.ops) == 1 else None
        option = self.behind(part) if outcome and not isinstance(part, ast.UnaryOp) else None
        return option if option and (option.unset or "") in _OFF else None

    def _compared(self, test: ast.Compare, outcome: bool) -> Option | None:
        operator, other = test.ops[0], test.comparators[0]
        holds = outcome != isinstance(operator, (ast.NotEq, ast.IsNot, ast.NotIn))
        if isinstance(operator, (ast.In, ast.NotIn)) and (chosen := string_of(test.left)):
            return (
                (_variable_of_host(chosen) if last_name(other) == "environ" else self.behind(other)) if holds else None
            )
        choices = getattr(other, "elts", [other])
        if isinstance(operator, (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
            return None
        if not choices or not all(isinstance(each, ast.Constant) or last_name(each).isupper() for each in choices):
            return None
        values = (choice.value for choice in choices if isinstance(choice, ast.Constant))
        constants = {"0" if type(value) is float and not value else str(value).lower() for value in values}
        option = self.behind(test.left) if holds == _OFF.isdisjoint(constants) else None
        if option is None:
            return None
        if is_none(other):
            is_plain = option.kind is OptionKind.CHOICE and option.unset is None and not is_switch(option.name)
            return option._replace(kind=OptionKind.SETTING) if is_plain else option
        # A variable that lets the code run while it is unset is there to switch it off, and asks for nothing.
        return None if option.unset is not None and (option.unset in constants) == holds else option

    def _call(self, call: ast.Call) -> Option | None:
        name, receiver = last_name(call), getattr(call.func, "value", None)
        if receiver and name in ("lower", "upper", "strip"):
            return self.behind(receiver)
        if not call.args:
            return None
        if name in _CONVERSIONS:
            return self.behind(call.args[0])
        if name == "getattr" and len(call.args) > 1:
            return _entry(call.args[0], call.args[1])
        if re.search(r"getenv|(^|_)env(iron)?($|_)", name) or (name == "get" and last_name(receiver) == "environ"):
            defaults = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "default")]
            return _variable_of_host(string_of(call.args[0]), *defaults[:1])
        if receiver is None or not name.startswith(("get", "pop")):
            return None
        return _entry(receiver, call.args[0]) or self._keyword(receiver, call)

    def _keyword(self, receiver: ast.expr, call: ast.Call) -> Option | None:
        """As in `kwargs.get("trace", False)`."""
        name, rest = string_of(call.args[0]), getattr(getattr(self.scope.body.node, "args", None), "kwarg", None)
        if name is None or rest is None or rest.arg != dotted_name(receiver):
            return None
        default = getattr(call.args[1], "value", ...) if len(call.args) > 1 else None
        if default is False or (default is True and self.is_stored):
            return Option(name)
        return Option(name, OptionKind.INPUT) if default is None else None

    def _variable(self, name: str) -> Option | None:
        owner = self.scope.owner_of(name)
        if owner and (parameter := named_parameters(owner.node).get(name)):
            return self._parameter(parameter, owner)
        bindings = [each for each in (owner.bindings[name] if owner else ()) if isinstance(each.value, ast.expr)]
        if not bindings:
            return Option(name) if is_switch(name) else None
        return self._given([each for each in bindings if not _is_empty(each.value)])

    def _parameter(self, parameter: ast.arg, owner: Scope) -> Option | None:
        default = _default_of(parameter, owner)
        value = default.value if isinstance(default, ast.Constant) else ...
        is_boolean = value is True or dotted_name(parameter.annotation) == "bool"
        if is_switch(parameter.arg) or value is False or (self.is_stored and is_boolean):
            return Option(parameter.arg)
        return Option(parameter.arg, OptionKind.INPUT) if _is_empty(default) else None

    def stored(self, value: ast.Attribute) -> Option | None:
        """An attribute of the object or its class is an option if one is stored there, or if it is a field."""
        if not isinstance(value.value, ast.Name):
            return None
        home = next((scope for scope in self.scope.outwards() if scope.kind is ScopeKind.CLASS), None)
        if home is None or value.value.id not in ("self", "cls", home.name):
            return None
        if stores := _stores(self.syntax).get((home.name, value.attr)):
            return self._replace(is_stored=True)._given([each for each in stores if not _is_empty(each.value)])
        fields = (each.node for each in home.bindings.get(value.attr, ()) if each.value is not None)
        field = next((node for node in fields if isinstance(node, ast.AnnAssign)), None)
        if field is None or not (getattr(home.node, "decorator_list", None) or last_name(field.value) == "Field"):
            return None
        return Option(value.attr, OptionKind.CHOICE if dotted_name(field.annotation) == "bool" else OptionKind.INPUT)

    def _given(self, bindings: list[Binding]) -> Option | None:
        if len(bindings) != 1 or self.hops == _MOST_HOPS or not isinstance(value := bindings[0].value, ast.expr):
            return None
        if isinstance(value, ast.BoolOp) and isinstance(value.op, ast.Or) and _is_empty(value.values[-1]):
            value = value.values[0]
        return self._replace(scope=bindings[0].block.scope, hops=self.hops + 1).behind(value)


def _setting(name: str) -> Option:
    return Option(name, OptionKind.INPUT if _LOCATES.search(name) and not is_switch(name) else OptionKind.CHOICE)


def _variable_of_host(name: str | None, default: ast.expr | None = None) -> Option | None:
    """An environment variable, unless it only describes the host."""
    if not name or (_LOCATES.search(name) and not is_switch(name)):
        return None
    return Option(name, unset=str(default.value).lower() if isinstance(default, ast.Constant) else "none")


def _entry(holder: ast.expr, key: ast.expr) -> Option | None:
    name = string_of(key)
    if last_name(holder) == "environ":
        return _variable_of_host(name)
    return _setting(name) if name and (_HOLDER.search(last_name(holder)) or is_switch(name)) else None


def _is_empty(value: object) -> bool:
    if isinstance(value, ast.Constant):
        return not value.value
    return isinstance(value, (ast.Tuple, ast.List, ast.Dict)) and not getattr(value, "elts", getattr(value, "keys", ()))


def _default_of(parameter: ast.arg, scope: Scope) -> ast.expr | None:
    assert isinstance(scope.node, FUNCTIONS)
    signature = scope.node.args
    positional = zip(reversed([*signature.posonlyargs, *signature.args]), reversed(signature.defaults), strict=False)
    return {**dict(positional), **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))}.get(parameter)


def _stores(syntax: BoundTree) -> _Stores:
    if syntax not in _STORES:
        found: _Stores = defaultdict(list)
        _STORES[syntax] = found
        for target, binding in syntax.index.stores:
            if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name):
                home = binding.block.class_scope if target.value.id in ("self", "cls") else None
                found[home.name if home else target.value.id, target.attr].append(binding)
    return _STORES[syntax]
