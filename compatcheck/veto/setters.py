"""Calls that may give an object an absent name, through a method that sets what its caller names."""

import ast
from collections.abc import Iterator

from compatcheck.model.queries import Setter
from compatcheck.model.wheel import Wheel
from compatcheck.veto.files import bytes_of, last_name, text_of, tree_of
from compatcheck.veto.model import Trace
from compatcheck.veto.scan import searched_paths

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def call_in(wheel: Wheel, is_own: bool, setter: Setter, name: str) -> Trace | None:
    """Methods are known by their names alone, so a namesake can be a trace too."""
    wheel.prefetch(paths := searched_paths(wheel, is_own))
    for path in paths:
        data = bytes_of(wheel, path) or b""
        if setter.method.encode() in data:
            tree = tree_of(data)
            if line := min(_lines_that_may_set(tree, setter, name), default=0) if tree else 1:
                return Trace(wheel.release.name, path, line, f"may set `{name}` through `{setter.method}`")
    return None


def _lines_that_may_set(tree: ast.Module, setter: Setter, name: str) -> Iterator[int]:
    judged: set[ast.AST] = set()
    pending: list[tuple[ast.AST, ast.AST]] = [(tree, tree)]
    while pending:
        node, function = pending.pop()
        match node:
            case ast.Call(ast.Attribute(attr=setter.method) as callee, arguments) | ast.Call(
                ast.Name("partial") | ast.Attribute(attr="partial"),
                [ast.Attribute(attr=setter.method) as callee, *arguments],
            ):
                judged.add(callee)
                if _may_give(callee, arguments, node, function, setter, name):
                    yield node.lineno
            case ast.Attribute(attr=setter.method) if node not in judged:
                yield node.lineno  # it is kept for a call that can't be seen
            case ast.Call(ast.Name("getattr"), [_, key, *_]) if text_of(key) == setter.method:
                yield node.lineno
            case ast.Assign(_, ast.Name(setter.method)):
                yield node.lineno  # another name for it, in its class
        inner = node if isinstance(node, _FUNCTIONS) else function
        pending += [(child, inner) for child in ast.iter_child_nodes(node)]


def _may_give(
    callee: ast.Attribute, arguments: list[ast.expr], call: ast.Call, function: ast.AST, setter: Setter, name: str
) -> bool:
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    is_partial = callee is not call.func
    if setter.parameter == "**":
        return is_partial or None in keywords or name in keywords
    given = keywords.get(setter.parameter)
    is_unbound = last_name(callee.value).lstrip("_")[:1].isupper()
    if given is None and not is_unbound and not any(isinstance(one, ast.Starred) for one in arguments):
        given = next(iter(arguments[setter.position :]), None)
    if given is None:
        return True
    return text_of(given) == name if isinstance(given, ast.Constant) else not _is_read(callee.value, given, function)


def _is_read(owner: ast.expr, key: ast.expr, function: ast.AST) -> bool:
    """Whether the function has read that attribute with no default, so that it can't be a new one."""
    wanted = [ast.dump(owner), ast.dump(key)]
    for statement in function.body if isinstance(function, _FUNCTIONS) else ():
        match statement:
            case ast.Assign(_, ast.Call(ast.Name("getattr"), arguments)) if statement.lineno < key.lineno:
                if list(map(ast.dump, arguments)) == wanted:
                    return True
    return False
