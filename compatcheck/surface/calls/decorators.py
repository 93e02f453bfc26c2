"""Decorators that the evaluator can't follow, and whose effect is known all the same."""

import ast

from compatcheck.evaluate import Compiled, External, Function, Value, functions_behind
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import is_name, parameters_of
from compatcheck.surface.objects import annotations
from compatcheck.surface.subjects import GenericKind
from compatcheck.syntax.nodes import dotted_name, last_name

_CONTEXT_MANAGERS = {
    "contextlib.contextmanager": GenericKind.CONTEXT,
    "contextlib.asynccontextmanager": GenericKind.ASYNC_CONTEXT,
}
_INERT = ("staticmethod", "classmethod", "abstractmethod", "override", "final")


def _decorators_of(library: Library, function: Function) -> list[Value]:
    nodes = (node.func if isinstance(node, ast.Call) else node for node in getattr(function.node, "decorator_list", ()))
    return [annotations.resolve(library, node, function.scope) for node in nodes if last_name(node) not in _INERT]


def context_kind(library: Library, function: Function) -> GenericKind | None:
    """For a generator that `contextlib` turns into a context manager, which hands each argument on."""
    found = _decorators_of(library, function)
    return _CONTEXT_MANAGERS.get(found[0].name) if len(found) == 1 and type(found[0]) is External else None


def is_dispatched(library: Library, function: Function) -> bool:
    """Whether its one decorator wraps it in a compiled object that `functools.wraps` presents as the function."""
    found = _decorators_of(library, function)
    makers = functions_behind(found[0]) if len(found) == 1 else []
    if len(makers) != 1 or (definition := makers[0].definition) is None:
        return False
    candidates = (node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef))
    return any(_wraps_in_compiled(library, makers[0], node) for node in candidates)


def _wraps_in_compiled(library: Library, maker: Function, decorator: ast.FunctionDef) -> bool:
    parameters = parameters_of(decorator)
    if len(parameters) != 1 or not isinstance(last := decorator.body[-1], ast.Return):
        return False
    calls = [node for node in ast.walk(decorator) if isinstance(node, ast.Call)]
    given = [call for call in calls if any(is_name(argument, parameters[0]) for argument in call.args)]
    made = (
        node.value.func
        for node in decorator.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call) and node.value in given
        if dotted_name(node.targets[0]) == dotted_name(last.value)
    )
    is_presented = any(last_name(call) in ("wraps", "update_wrapper") for call in given)
    return is_presented and any(type(annotations.resolve(library, one, maker.scope)) is Compiled for one in made)
