"""The names that a class's `__getattr__` serves whatever the object holds, as a namespace of marks or a proxy does."""

import ast

from compatcheck.evaluate import MISSING, Class, Definition, Function, Unknown, Value, inherited, truth_of
from compatcheck.surface.classes import openness
from compatcheck.surface.classes.bodies import classes_of, stores_of
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import arguments_of, is_name, own_nodes, parameters_of
from compatcheck.surface.objects import annotations
from compatcheck.surface.subjects import Typed
from compatcheck.syntax.nodes import last_name

_SERVED = Unknown("it is computed by a `__getattr__`")


def always_served(library: Library, owner: Typed, name: str) -> Value:
    """What `__getattr__` gives for the name, or `MISSING` unless every path builds a value without a look-up."""
    hook = library.machine.force(inherited(library.machine, owner.cls, "__getattr__"))
    node = hook.definition if type(hook) is Function else None
    if type(hook) is not Function or not isinstance(node, ast.FunctionDef) or len(parameters_of(node)) != 2:
        return MISSING
    if any("__getattribute__" in base.names for base in classes_of(library.machine, owner.cls)):
        return MISSING
    paths = _Paths(library, hook, node, name)
    if not paths.are_safe(node.body):
        return MISSING
    made = {paths.class_made_by(result) for result in paths.results}
    return Typed(cls, True, maker=hook.scope.module) if len(made) == 1 and (cls := made.pop()) else _SERVED


def is_only_data(library: Library, owner: Typed, name: str) -> bool:
    """Whether nothing could supply the name but a `__getattr__` that serves the object's items, such as columns."""
    hook = library.machine.force(inherited(library.machine, owner.cls, "__getattr__"))
    node = hook.definition if type(hook) is Function else None
    if not isinstance(node, ast.FunctionDef) or len(parameters_of(node)) != 2:
        return False
    returned = [one.value for statement in node.body for one in own_nodes(statement) if isinstance(one, ast.Return)]
    items = [
        value for value in returned if isinstance(value, ast.Subscript) and is_name(value.value, parameters_of(node)[0])
    ]
    refusals = [value for value in returned if isinstance(value, ast.Call) and last_name(value) == "__getattribute__"]
    is_stored = any(stores_of(base, name) for base in classes_of(library.machine, owner.cls))
    is_data = bool(items) and len(items) + len(refusals) == len(returned)
    return is_data and not is_stored and openness.why_open(library, owner.cls, name) is None


class _Paths:
    """The ways through one `__getattr__` for one name."""

    def __init__(self, library: Library, hook: Function, node: ast.FunctionDef, name: str) -> None:
        self._library, self._scope, self._name = library, hook.scope, name
        self._receiver, self._parameter = parameters_of(node)
        self._functions = {inner.name for inner in node.body if isinstance(inner, ast.FunctionDef)}
        self.results: list[ast.expr | None] = []

    def are_safe(self, block: list[ast.stmt]) -> bool:
        for statement in block:
            if isinstance(statement, ast.Return):
                self.results.append(statement.value)
                return statement.value is None or self._is_built(statement.value)
            if not isinstance(statement, ast.If):
                if any(isinstance(node, ast.Return) for node in own_nodes(statement)) or self._may_refuse(statement):
                    return False
                continue
            truth = self._truth(statement.test)
            sides = [
                side for side, when in ((statement.body, True), (statement.orelse, False)) if truth in (when, None)
            ]
            if (truth is None and self._may_refuse(statement.test)) or not all(map(self.are_safe, sides)):
                return False
            if all(side and isinstance(side[-1], ast.Return) for side in sides):
                break
        return True

    def class_made_by(self, node: ast.expr | None) -> Class | None:
        made = annotations.resolve(self._library, node.func, self._scope) if isinstance(node, ast.Call) else None
        return made if type(made) is Class else None

    def _truth(self, test: ast.expr) -> bool | None:
        """That of a test on the name alone."""
        if {node.id for node in ast.walk(test) if isinstance(node, ast.Name)} != {self._parameter}:
            return None
        frame = self._scope.inner({self._parameter: self._name})
        return self._library.machine.attempt(lambda: truth_of(test, frame)).result

    def _may_refuse(self, tree: ast.AST) -> bool:
        """Whether it raises, or does more with the name than to compare it or to put it in a message."""
        for node in own_nodes(tree):
            if isinstance(node, (ast.Raise, ast.Assert)) or last_name(node) in ("getattr", "__getattribute__"):
                return True
            if isinstance(node, ast.Subscript) and any(is_name(one, self._parameter) for one in ast.walk(node.slice)):
                return True
            is_harmless = isinstance(node, (ast.Compare, ast.FormattedValue, ast.Attribute, ast.Subscript, Definition))
            if not is_harmless and any(is_name(child, self._parameter) for child in ast.iter_child_nodes(node)):
                return True
        return False

    def _is_built(self, node: ast.expr) -> bool:
        match node:
            case ast.Constant() | ast.JoinedStr() | ast.Lambda() | ast.Dict([]):
                return True
            case ast.Name(name):
                return name in (self._receiver, self._parameter, *self._functions)
            case ast.Attribute(ast.Name(name)):
                return name == self._receiver
            case ast.Tuple(items) | ast.List(items):
                return all(map(self._is_built, items))
            case ast.BinOp(left, _, right):
                return self._is_built(left) and self._is_built(right)
            case ast.Call():
                is_maker = self.class_made_by(node) or last_name(node) in ("partial", "__class__")
                return bool(is_maker) and all(map(self._is_built, arguments_of(node)))
        return False
