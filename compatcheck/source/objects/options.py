"""The keywords that a call takes from a literal dict, as in `options = {"size": 1}; start(**options)`."""

import ast
from collections.abc import Iterator

from compatcheck.source.semantic.blocks import Block, Precondition, ScopeKind, start_of
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import dotted_name, string_of

_KEEP_KEYS = frozenset({"get", "update", "setdefault", "items", "keys", "values", "copy"})


def unpacked_keywords(
    value: ast.expr, block: Block, syntax: BoundTree
) -> Iterator[tuple[list[str], tuple[Precondition, ...]]]:
    """Each group of keys that `**value` is sure to pass, with what must hold for that."""
    if not isinstance(value, ast.Name):
        yield _keys(value), ()
        return
    bindings, owner = syntax.index.bindings_of(value, block), block.scope.owner_of(value.id)
    if len(bindings) != 1 or owner is None or owner.kind is ScopeKind.CLASS:
        return
    literal, statement = bindings[0].value, bindings[0].node
    if not isinstance(literal, ast.expr) or not _is_dict(literal) or len(getattr(statement, "targets", ())) > 1:
        return
    stores = []
    for use in syntax.occurrences(value.id, owner.node):
        user = syntax.parent(use)
        if isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Store):
            stores.append(user)
        elif not _keeps_keys(use, user):
            return
    yield _keys(literal), bindings[0].block.requirements_beyond(block)
    for store in stores:
        around = syntax.index.blocks[syntax.statement_of(store)]
        is_between = bindings[0].position < start_of(store) < start_of(value) and around.scope is block.scope
        # Where the call has conditions of its own, they may exclude those of the store.
        is_apart = bool(around.requirements_beyond(block) and block.requirements_beyond(around))
        if is_between and not is_apart and not around.attempts and (key := string_of(store.slice)):
            yield [key] * key.isidentifier(), around.requirements_beyond(block)


def _is_dict(node: ast.expr) -> bool:
    return isinstance(node, ast.Dict) or (isinstance(node, ast.Call) and dotted_name(node.func) == "dict")


def _keys(node: ast.expr) -> list[str]:
    if not _is_dict(node):
        return []
    keys = map(string_of, node.keys) if isinstance(node, ast.Dict) else (k.arg for k in getattr(node, "keywords", ()))
    return [key for key in keys if key and key.isidentifier()]


def _keeps_keys(use: ast.AST, user: ast.AST) -> bool:
    """Any other use, such as handing the dict to a function, may remove a key."""
    if isinstance(user, ast.Subscript):
        return isinstance(user.ctx, ast.Load)
    if isinstance(user, ast.Attribute):
        return user.attr in _KEEP_KEYS
    if isinstance(user, ast.keyword):
        return user.arg is None
    return isinstance(getattr(use, "ctx", None), ast.Store) or isinstance(user, (ast.Compare, ast.FormattedValue))
