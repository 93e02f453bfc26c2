"""The attributes that a piece of code may set, and on what."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from compatcheck.surface.nodes import edges, last_name

# Any write but a plain assignment has one of these in its text, so other functions need not be parsed.
SIGNS = ("setattr", "__dict__", "vars", "__class__", "update_wrapper", "wraps", "exec")

_READING_METHODS = frozenset({"get", "items", "keys", "values", "copy", "pop", "clear", "__contains__"})
_READING_CALLS = frozenset(
    {"dict", "list", "set", "tuple", "sorted", "len", "iter", "str", "repr", "print", "isinstance"}
    | {"copy", "deepcopy", "update", "format", "format_map", "dumps", "iteritems", "pformat"}
)
_READING_NODES = (ast.Compare, ast.For, ast.comprehension, ast.FormattedValue, ast.BinOp, ast.Starred, ast.Expr)


class AttributeWrite(NamedTuple):
    owner: ast.expr | None  # None where it could be anything
    name: str | None  # None where it is computed


def writes_in(tree: ast.AST) -> list[AttributeWrite]:
    return [write for parent, node in edges(tree) for write in _writes_at(parent, node)]


def _writes_at(parent: ast.AST, node: ast.AST) -> Iterator[AttributeWrite]:
    match node:
        case ast.Attribute(owner, name, ast.Store()):
            yield AttributeWrite(owner, None if name in ("__dict__", "__class__") else name)
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            if isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store):
                yield AttributeWrite(owner, _literal(parent.slice))
            elif not _only_reads(parent, node):
                yield AttributeWrite(owner, None)
        case ast.Call(ast.Name("exec")):
            yield AttributeWrite(None, None)
        case ast.Call(callee, [owner, *_]) if _copies_attributes(callee):
            yield AttributeWrite(owner, None)
        case ast.Name(name, ast.Load()) | ast.Attribute(_, name) if name.rstrip("_").endswith("setattr"):
            yield _of_setattr(parent, node)


def _of_setattr(parent: ast.AST, function: ast.expr) -> AttributeWrite:
    if isinstance(parent, ast.Call) and parent.func is function:
        match parent.args, function:
            case [owner, name, _, *_], _:
                return AttributeWrite(owner, _literal(name))
            case [name, value], ast.Attribute(owner) if not isinstance(value, ast.Starred):
                is_super = isinstance(owner, ast.Call) and last_name(owner.func) == "super"
                return AttributeWrite(ast.Name("self") if is_super else owner, _literal(name))
            case [ast.Constant(str(name)), _], _:
                return AttributeWrite(None, name)
    return AttributeWrite(None, None)


def _copies_attributes(callee: ast.expr) -> bool:
    return last_name(callee) == "update_wrapper" or (isinstance(callee, ast.Call) and last_name(callee.func) == "wraps")


def _literal(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _only_reads(parent: ast.AST, table: ast.AST) -> bool:
    """Whether an object's `__dict__` is used in a way that can't add to it, now or through another name."""
    match parent:
        case ast.Attribute(_, method):
            return method in _READING_METHODS
        case ast.Call(callee):
            return last_name(callee) in _READING_CALLS
        case ast.keyword(None) | ast.Subscript():
            return True
        case ast.Dict(keys, values):
            return any(key is None and value is table for key, value in zip(keys, values, strict=True))
    return isinstance(parent, _READING_NODES)
