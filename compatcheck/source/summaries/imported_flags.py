"""What a file makes of each imported name that it tests, in case that name turns out to be a guard's flag."""

import ast
import builtins
from collections.abc import Iterator

from compatcheck.model.guards import Flag, ImportedFlag
from compatcheck.source.guards.flag_tracker import FlagTracker, JudgedTests
from compatcheck.source.guards.values import TRUTH, joined_items
from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.semantic.blocks import Imported, Scope, ScopeKind
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.index import RETURN, SemanticIndex
from compatcheck.syntax.nodes import dotted_name

_MOST_HOPS = 3  # from a tested variable back to the import


def imported_flags(syntax: BoundTree) -> tuple[ImportedFlag, ...]:
    finder, found = _FlagFinder(syntax.index), []
    for (name, called, home), module in finder.flags.items():
        related = finder.imported_from(module) | {name.partition(".")[0]}
        outcomes, judged = {}, JudgedTests()
        for value in TRUTH:
            tracker = FlagTracker(syntax, (), related=related)
            tracker.bind(Flag(name, value, called), home.node)
            uses = tracker.flag_uses(judged)
            uses = uses._replace(exports=tuple(flag for flag in uses.exports if flag.name != name))
            if uses.effects or uses.exports:
                outcomes[value] = uses
        if outcomes:
            found.append(ImportedFlag(name, called, outcomes))
    return tuple(found)


class _FlagFinder:
    """Finds the imported names that a condition tests, or that a variable or helper hands on to other files."""

    def __init__(self, index: SemanticIndex) -> None:
        self._index = index
        self._seen: set[tuple[str, bool, Scope]] = set()
        self._stored: dict[str, list[tuple[ast.expr, Scope]]] = {}
        self.flags: dict[tuple[str, bool, Scope], str] = {}  # by name, whether it is called, and home; the module
        for target, binding in index.stores:
            if isinstance(binding.value, ast.expr) and isinstance(target, ast.Attribute):
                self._stored.setdefault(dotted_name(target), []).append((binding.value, binding.block.scope))
        for node, block in index.blocks.items():
            if isinstance(node, (ast.If, ast.While, ast.Assert)):
                self._tested(node.test, block.scope, 0)
        for choice, block in index.choices:
            tests = [test for clause in getattr(choice, "generators", ()) for test in clause.ifs]
            for test in tests or [getattr(choice, "test", choice)]:
                self._tested(test, block.scope, 0)
        for name in index.top.scope.bindings:
            self._sources(name, index.top.scope, 1)

    def imported_from(self, module: str) -> set[str]:
        """A guard's flag is mostly imported together with the API that it stands for."""
        return {each.bound for each in self._index.imports if each.module == module and each.name}

    def _tested(self, node: ast.expr, scope: Scope, hops: int) -> None:
        for operand in _operands(node):
            called = isinstance(operand, ast.Call)
            if hops and isinstance(operand, ast.Call) and (operand.args or operand.keywords):
                continue  # a value that is made from something, as nearly all are
            name = dotted_name(operand.func if isinstance(operand, ast.Call) else operand)
            if name and (name, called, scope) not in self._seen:
                self._seen.add((name, called, scope))
                self._name(name, called, scope, hops)

    def _name(self, name: str, called: bool, scope: Scope, hops: int) -> None:
        root, *attributes = name.split(".")
        owner = scope.owner_of(root)
        if owner is None:
            if self._index.stars and not attributes and not hasattr(builtins, root):
                self.flags[name, called, self._index.top.scope] = self._index.stars[0].module
            return
        for binding in owner.bindings[root]:
            if isinstance(value := binding.value, Imported) and not is_standard(value.module):
                is_member = len(attributes) <= 1 or name.rpartition(".")[0] in owner.submodules
                if is_member and (attributes or value.name):
                    self.flags[name, called, owner] = value.module
        if hops < _MOST_HOPS:
            for source, around in self._stored.get(name, ()):
                self._tested(source, around, hops + 1)
            if not attributes:
                self._sources(root, owner, hops + 1)
            elif root in ("self", "cls") and len(attributes) == 1:
                classes = (each for each in scope.outwards() if each.kind is ScopeKind.CLASS)
                self._sources(attributes[0], next(classes, scope), hops + 1)

    def _sources(self, name: str, owner: Scope, hops: int) -> None:
        """What a variable is given, or what a helper returns or tests."""
        for binding in owner.bindings.get(name, ()):
            if isinstance(binding.value, ast.expr):
                self._tested(binding.value, binding.block.scope, hops)
            elif isinstance(binding.value, Scope):
                self._sources(RETURN, binding.value, hops)


def _operands(test: ast.expr) -> Iterator[ast.expr]:
    """The parts of a test whose truth, or whose being None, decides it."""
    if isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from _operands(value)
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _operands(test.operand)
    elif isinstance(test, ast.NamedExpr):
        yield from _operands(test.value)
    elif isinstance(test, ast.Compare):
        other = test.comparators[0]
        if isinstance(other, ast.Constant) and isinstance(other.value, bool | None):
            yield test.left
    elif items := joined_items(test):
        for item in items:
            yield from _operands(item)
    elif isinstance(test, ast.Call) and test.args and dotted_name(test.func) in ("bool", "callable"):
        yield from _operands(test.args[0])
    else:
        yield test
