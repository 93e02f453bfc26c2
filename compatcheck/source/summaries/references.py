"""What each function calls and reads, of the names that may lead to other code of the project."""

import ast
from collections import defaultdict
from collections.abc import Container, Iterator

from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.semantic.blocks import Block, Imported, Scope, start_of
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.summaries.model import Reference, ReferenceKind
from compatcheck.syntax.nodes import DEFINITIONS, dotted_name

_TYPE_TESTS = ("isinstance", "issubclass")


def references_by_body(index: SemanticIndex, statement_calls: Container[ast.Call]) -> dict[Scope, list[Reference]]:
    found: dict[Scope, list[Reference]] = defaultdict(list)
    seen: set[tuple[str, ReferenceKind, Block]] = set()
    followed: dict[tuple[str, Scope], bool] = {}
    for root, name, kind, block in _candidates(index, statement_calls):
        scope = block.scope
        if (root.id, scope) not in followed:
            followed[root.id, scope] = is_followed(root.id, scope, index)
        is_method = kind >= ReferenceKind.CALL and root.id in ("self", "cls") and name.count(".") == 1
        if (is_method or followed[root.id, scope]) and (name, kind, block) not in seen:
            seen.add((name, kind, block))
            found[scope.body].append(Reference(name, kind, start_of(root)))
    for references in found.values():
        references.sort(key=lambda reference: reference.at)
    return found


def _candidates(
    index: SemanticIndex, statement_calls: Container[ast.Call]
) -> Iterator[tuple[ast.Name, str, ReferenceKind, Block]]:
    operands = [*index.subscripted]
    for outermost, root, block in (*index.references, *index.other_references):
        if type(root) is not ast.Name:
            continue
        node, suffix, kind = outermost, "", ReferenceKind.READ
        while node is not root:  # inwards, so that the first call ends the name
            if isinstance(node, ast.Call):
                if node.func is root and root.id in _TYPE_TESTS:
                    operands += [(argument, block) for argument in node.args[1:]]
                kind = ReferenceKind.CALL_STATEMENT if node in statement_calls else ReferenceKind.CALL
                node, suffix = node.func, ""
            elif isinstance(node, ast.Attribute):
                suffix, node = f".{node.attr}{suffix}", node.value
        yield root, root.id + suffix, kind, block
    operands += [(node, index.blocks[statement]) for node, statement in index.wrapped.items()]
    for scope in index.scopes:
        if isinstance(scope.node, ast.ClassDef):
            operands += [(base, index.blocks[scope.node]) for base in scope.node.bases]
    for operand, block in operands:
        start = operand
        while isinstance(start, ast.Attribute):
            start = start.value
        if isinstance(start, ast.Name):
            yield start, dotted_name(operand), ReferenceKind.OPERAND, block


def is_followed(name: str, scope: Scope, index: SemanticIndex) -> bool:
    """Whether the name is only ever imported, from outside the standard library, or is defined in this file."""
    owner = scope.owner_of(name)
    if owner is None:
        return bool(index.stars)
    values = [binding.value for binding in owner.bindings[name]]
    if all(isinstance(value, Imported) and not is_standard(value.module) for value in values):
        return True
    return all(isinstance(value, Scope) and isinstance(value.node, DEFINITIONS) for value in values)
