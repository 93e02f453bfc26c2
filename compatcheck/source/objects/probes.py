"""Tests that ask what an object has. Code behind one was written for a release that may not be the one that runs."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from compatcheck.source.semantic.blocks import (
    AnyPath,
    Block,
    BranchTest,
    Precondition,
    Scope,
    ScopeKind,
    UnknownDependence,
)
from compatcheck.source.semantic.index import RETURN, SemanticIndex
from compatcheck.source.semantic.vocabulary import INSPECTING_CALLS, MEMBER_TABLES
from compatcheck.syntax.nodes import last_name, walk

_MOST_HOPS = 2  # from a tested flag to the probe that it was given


class ProbeFinder:
    def __init__(self, index: SemanticIndex) -> None:
        self._is_probing: dict[ast.AST, bool] = {}
        self._is_behind_probe: dict[Block, bool] = {}
        self._stored: dict[str, list[tuple[ast.expr, Scope]]] = defaultdict(list)
        for target, binding in index.stores:
            if isinstance(target, ast.Attribute) and isinstance(binding.value, ast.expr):
                self._stored[target.attr].append((binding.value, binding.block.scope))

    def is_behind_probe(self, block: Block, requires: Iterable[Precondition]) -> bool:
        """Whether `hasattr`, a look at a signature or the like decides if the block runs."""
        if any(self._probes(test.expression, test.block.scope) for test in tests_in(requires)):
            return True
        unseen = []
        for outer in block.outwards():
            if outer in self._is_behind_probe:
                break
            unseen.append(outer)
        for outer in reversed(unseen):
            inherited = outer.parent is not None and self._is_behind_probe[outer.parent]
            tests = tests_in([outer.requires] if outer.requires else [])
            self._is_behind_probe[outer] = inherited or any(self._probes(t.expression, t.block.scope) for t in tests)
        return self._is_behind_probe[block]

    def _probes(self, node: ast.AST, scope: Scope, hops: int = 0) -> bool:
        if node not in self._is_probing:
            self._is_probing[node] = False
            self._is_probing[node] = any(self._is_probe(part, scope, hops) for part in walk(node))
        return self._is_probing[node]

    def _is_probe(self, node: ast.AST, scope: Scope, hops: int) -> bool:
        sources: list[tuple[ast.expr, Scope]] = []
        if type(node) is ast.Call:
            name = last_name(node)
            return name in INSPECTING_CALLS or (name == "getattr" and len(node.args) == 3 and _is_method_test(node))
        if type(node) is ast.Attribute:
            if node.attr in MEMBER_TABLES:
                return True
            sources = self._stored.get(node.attr, [])
            classes = [each for each in scope.outwards() if each.kind is ScopeKind.CLASS]
            sources = sources + (values_of(node.attr, classes[0]) if classes else [])
        elif type(node) is ast.Name and (owner := scope.owner_of(node.id)):
            sources = values_of(node.id, owner)
        return hops < _MOST_HOPS and any(
            self._probes(value, home, hops + 1) for value, home in sources if _may_be_flag(value)
        )


def values_of(name: str, owner: Scope) -> list[tuple[ast.expr, Scope]]:
    """What a variable is given, or what a helper returns."""
    found = []
    for binding in owner.bindings.get(name, ()):
        returned = binding.value.bindings.get(RETURN, []) if isinstance(binding.value, Scope) else [binding]
        for each in returned:
            if isinstance(each.value, ast.Constant) and isinstance(test := each.block.requires, BranchTest):
                found.append((test.expression, test.block.scope))
            elif isinstance(each.value, ast.expr):
                found.append((each.value, each.block.scope))
    return found


def _may_be_flag(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return last_name(value) in INSPECTING_CALLS or last_name(value) in ("getattr", "bool", "any", "all", "set")
    return isinstance(value, (ast.BoolOp, ast.UnaryOp, ast.Compare, ast.Name, ast.Attribute))


def _is_method_test(call: ast.Call) -> bool:
    """With any other default than None, `getattr` reads an option."""
    return getattr(call.args[2], "value", False) is None


def tests_in(requirements: Iterable[Precondition]) -> Iterator[BranchTest]:
    for requirement in requirements:
        if isinstance(requirement, BranchTest):
            yield requirement
        elif isinstance(requirement, AnyPath):
            for path in requirement.paths:
                yield from tests_in(path)
        elif isinstance(requirement, UnknownDependence):
            yield from tests_in(requirement.requirements)
