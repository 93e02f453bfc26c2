"""The table of a file's classes."""

import ast

from compatcheck.source.facts import ClassFacts
from compatcheck.source.semantic.blocks import Scope
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import dotted_name


def class_table(index: SemanticIndex) -> dict[str, ClassFacts]:
    stored: dict[Scope | None, dict[str, None]] = {}
    for target, binding in index.stores:
        if isinstance(target, ast.Attribute) and dotted_name(target.value) == "self":
            stored.setdefault(binding.block.class_scope, {})[target.attr] = None
    return {
        scope.name: ClassFacts(
            tuple(map(dotted_name, scope.node.bases)), tuple(scope.bindings), tuple(stored.get(scope, ()))
        )
        for scope in index.scopes
        if isinstance(scope.node, ast.ClassDef)
    }
