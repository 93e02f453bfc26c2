"""Where a function is certain to hand its `**kwargs` on."""

import ast
from functools import cached_property
from typing import NamedTuple

from compatcheck.evaluate import Definition, bound_name
from compatcheck.model.queries import CallShape
from compatcheck.surface.nodes import is_name, own_nodes, root_name, strings_in
from compatcheck.syntax.nodes import walk


class Forward(NamedTuple):
    callee: ast.expr
    root: str | None  # the name that `callee` starts with, unless that is one of the function's own variables
    shape: CallShape


class Forwarding:
    """What one function does with its `**kwargs`, whatever a call puts in them."""

    def __init__(self, function: Definition) -> None:
        self._function, name = function, function.args.kwarg.arg if function.args.kwarg else ""
        body: list[ast.stmt] = function.body if isinstance(function.body, list) else [ast.Return(function.body)]
        self._body, calls = body, _final_calls(body, name) if name else None
        self._nodes = nodes = [node for statement in body for node in walk(statement)] if calls else []
        self._literal_keys = [key for node in nodes if (key := _literal_key(node, name))]
        reads, looks = sum(is_name(node, name) for node in nodes), sum(_looks_at(node, name) for node in nodes)
        self._additions = sum(_adds_to(node, name) for node in nodes)
        self._calls = calls if calls and reads == looks + len(self._literal_keys) + self._additions else []

    def forwards(self, rest: CallShape) -> list[Forward]:
        """The calls, one of which receives `rest`: the arguments that no named parameter takes."""
        if not self._calls or not self._literals.isdisjoint(rest.keywords):
            return []
        forwards = []
        for call in self._calls:
            shape = (
                None if self._literal_keys or self._additions else _exact_shape(self._function, call, rest, self._nodes)
            )
            root = root_name(call.func)
            shape = shape or CallShape(0, rest.keywords, True, True)
            forwards.append(Forward(call.func, None if root in self._variables else root, shape))
        return forwards

    @cached_property
    def _literals(self) -> set[str]:
        return {text for statement in self._body for text in strings_in(statement)}

    @cached_property
    def _variables(self) -> set[str | None]:
        parameters = (node.arg for node in (*walk(self._function.args), *self._nodes) if isinstance(node, ast.arg))
        return {*map(bound_name, self._nodes), *parameters}


def _looks_at(node: ast.AST, name: str) -> bool:
    """Whether a node reads the keywords in a way that can't change them."""
    match node:
        case ast.If(table) | ast.Call(ast.Name("len"), [table]) | ast.comprehension(_, table):
            return is_name(table, name)
        case ast.keyword(None, table) | ast.Call(ast.Attribute(table, "keys" | "values" | "items")) | ast.For(_, table):
            return is_name(table, name)
    return False


def _adds_to(node: ast.AST, name: str) -> bool:
    """Whether a node adds keywords by computed names, which takes none away."""
    match node:
        case ast.Call(ast.Attribute(table, "update")):
            return is_name(table, name)
        case ast.Subscript(table, key, ast.Store()):
            return is_name(table, name) and not isinstance(key, ast.Constant)
    return False


def _literal_key(node: ast.AST, name: str) -> str | None:
    """The key, where a node uses one fixed entry of the keywords."""
    match node:
        case (
            ast.Call(ast.Attribute(table, "get" | "pop" | "setdefault"), [ast.Constant(str(key)), *_])
            | ast.Subscript(table, ast.Constant(str(key)))
            | ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [table])
        ) if is_name(table, name):
            return key
    return None


def _final_calls(body: list[ast.stmt], name: str) -> list[ast.Call] | None:
    """Calls with `**name` of which one is reached on every path, and under no handler that carries on."""
    found: list[ast.Call] = []
    for position, statement in enumerate(body):
        if calls := _calls_of(statement, name):
            later = _final_calls(body[position + 1 :], name)  # the first may only be a check of the arguments
            return found + (later if later and isinstance(statement, ast.Assign) else calls)
        if isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return) and not statement.orelse:
            if not (calls := _final_calls(statement.body, name)):
                return None
            found += calls
        elif any(isinstance(node, (ast.Return, ast.Yield, ast.YieldFrom)) for node in own_nodes(statement)):
            return None
    return None


def _calls_of(statement: ast.stmt, name: str) -> list[ast.Call] | None:
    if isinstance(statement, ast.Try) and all(isinstance(clause.body[-1], ast.Raise) for clause in statement.handlers):
        is_plain = not any(isinstance(node, ast.Return) for clause in statement.handlers for node in own_nodes(clause))
        return _final_calls(statement.body, name) if is_plain else None
    if isinstance(statement, ast.Try) and len(statement.body) == 1 and all(map(_gives_up, statement.handlers)):
        return _final_calls(statement.body, name)
    if isinstance(statement, ast.With):
        return _final_calls(statement.body, name)
    if isinstance(statement, ast.If):
        sides = _final_calls(statement.body, name), _final_calls(statement.orelse, name)
        return sides[0] + sides[1] if sides[0] and sides[1] else None
    value = statement.value if isinstance(statement, (ast.Expr, ast.Return, ast.Assign, ast.AnnAssign)) else None
    is_forward = isinstance(value, ast.Call) and any(
        one.arg is None and is_name(one.value, name) for one in value.keywords
    )
    return [value] if is_forward and isinstance(value, ast.Call) else None


def _gives_up(handler: ast.ExceptHandler) -> bool:
    """Whether a catch-all raises again in some mode, and otherwise returns a default. Either way the call is lost."""
    last, nodes = handler.body[-1], list(own_nodes(handler))
    is_default = isinstance(last, ast.Return) and isinstance(last.value, (ast.Name, ast.Constant))
    is_plain = not any(isinstance(node, (ast.Assign, ast.Starred)) for node in nodes)
    raises = any(isinstance(node, ast.Raise) for node in nodes)
    return is_name(handler.type, "Exception") and is_default and is_plain and raises


def _exact_shape(function: Definition, call: ast.Call, rest: CallShape, nodes: list[ast.AST]) -> CallShape | None:
    """The inner call's arguments, where the outer ones are passed through untouched."""
    name = function.args.vararg and function.args.vararg.arg
    starred = [argument.value for argument in call.args if isinstance(argument, ast.Starred)]
    named = [keyword.arg for keyword in call.keywords if keyword.arg]
    if not name or len(starred) != 1 or not is_name(starred[0], name) or len(call.keywords) != len(named) + 1:
        return None
    if named or sum(is_name(node, name) for node in nodes) != 1:
        return None
    return rest._replace(positional=rest.positional + len(call.args) - 1)
