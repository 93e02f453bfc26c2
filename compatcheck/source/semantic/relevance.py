"""Whether a test is about the environment (a version, the platform, what is installed) or is an ordinary one."""

import ast
import builtins
import functools
from collections.abc import Iterable, Sequence
from enum import IntEnum

from compatcheck.source.semantic.blocks import (
    AnyPath,
    Attempt,
    AttemptOutcome,
    Binding,
    Block,
    BranchTest,
    Imported,
    Precondition,
    Scope,
    ScopeKind,
    UnknownDependence,
)
from compatcheck.source.semantic.chains import Chain, ChainResolver, module_loaded_by
from compatcheck.source.semantic.index import RETURN, SemanticIndex
from compatcheck.source.semantic.vocabulary import (
    ENVIRONMENT,
    INSPECTING_CALLS,
    MEMBER_TABLES,
    MISSING_API_ERRORS,
    TRANSPARENT_CALLS,
    names_a_version,
    names_an_environment_test,
)
from compatcheck.syntax.nodes import dotted_name, is_none, last_name, split_attributes

MOST_HELPER_LINES = 60
_INERT = (ast.Constant, ast.Lambda, ast.Dict, ast.cmpop, ast.operator, ast.boolop, ast.unaryop, ast.expr_context)


class Relevance(IntEnum):
    ORDINARY = 0
    IMPORTED = 1  # it depends on what another module defines
    ENVIRONMENT = 2


class RelevanceFinder:
    def __init__(self, index: SemanticIndex, chains: ChainResolver) -> None:
        self._index = index
        self._chains = chains
        self._of_binding: dict[Binding, Relevance] = {}
        self._of_test: dict[ast.expr, Relevance] = {}

    def of(self, node: ast.AST, block: Block) -> Relevance:
        if isinstance(node, _INERT):
            return Relevance.ORDINARY
        if isinstance(node, ast.Name):
            return self._name(node, block)
        if isinstance(node, ast.Attribute):
            return self._attribute(node, block)
        if isinstance(node, ast.Call):
            return self._call(node, block)
        if isinstance(node, ast.Compare) and (_compares_a_version(node) or self._looks_into_a_library(node, block)):
            return Relevance.ENVIRONMENT
        return self._most([node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node), block)

    def attribute_bindings(self, node: ast.Attribute, block: Block) -> list[Binding]:
        """What this file assigns to `self.name`, `args.name` and their like."""
        owner = dotted_name(node.value)
        found = self._stores.get((owner, node.attr), [])
        if owner in ("self", "cls") and (owner_class := block.class_scope):
            found = [binding for binding in found if binding.block.class_scope is owner_class]
            found += owner_class.bindings.get(node.attr, ())
        return found

    def decides_presence(self, attempt: Attempt) -> bool:
        """Whether the attempt's outcome tells of an API, and not just of what happened at run time."""
        if attempt.imports or not isinstance(attempt.node, ast.stmt):
            return True
        return attempt.has_use and not attempt.catches.isdisjoint(MISSING_API_ERRORS)

    @functools.cached_property
    def _stores(self) -> dict[tuple[str, str], list[Binding]]:
        stores: dict[tuple[str, str], list[Binding]] = {}
        for target, binding in self._index.stores:
            if isinstance(target, ast.Attribute) and (owner := dotted_name(target.value)):
                stores.setdefault((owner, target.attr), []).append(binding)
        return stores

    def _looks_into_a_library(self, node: ast.Compare, block: Block) -> bool:
        table = node.comparators[0]
        return last_name(table) in MEMBER_TABLES and self._chains.follow(table, block) is not None

    def _most(self, nodes: Iterable[ast.AST], block: Block) -> Relevance:
        return max([Relevance.ORDINARY, *[self.of(node, block) for node in nodes]])

    def _name(self, node: ast.Name, block: Block) -> Relevance:
        if bindings := self._index.bindings_of(node, block):
            is_flag = bindings[0].value is None and node.id.endswith(("_available", "_installed"))
            return Relevance.ENVIRONMENT if is_flag else self._bindings(bindings, block, len(bindings) > 1)
        if self._index.stars and not hasattr(builtins, node.id):
            return _by_name([node.id])
        return Relevance.ORDINARY

    def _attribute(self, node: ast.Attribute, block: Block) -> Relevance:
        root, names = split_attributes(node)
        chain = self._chains.follow(root, block)
        if chain and not chain.is_result:
            return _of_chain(chain._replace(steps=(*chain.steps, *(f".{name}" for name in names))))
        if names_an_environment_test(node.attr):
            return Relevance.ENVIRONMENT
        # An option that is overruled where an API is missing stands for that API from then on.
        stored = self._bindings(self.attribute_bindings(node, block), block, varies=True)
        is_plain = not isinstance(root, ast.Name) or len(self._index.bindings_of(root, block)) == 1
        return _if_sure(max(stored, self.of(node.value, block) if is_plain else Relevance.ORDINARY))

    def _call(self, node: ast.Call, block: Block) -> Relevance:
        name = last_name(node)
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if name in INSPECTING_CALLS or (name == "getattr" and len(arguments) == 3 and not _reads_a_setting(arguments)):
            subject = self._chains.follow(arguments[0], block) if arguments else None
            if subject and (not subject.is_standard or not subject.dotted.startswith("sys.std")):
                return Relevance.ENVIRONMENT
        if names_a_version(name) or names_an_environment_test(name):
            return Relevance.ENVIRONMENT
        if name in TRANSPARENT_CALLS:
            return max(self._most(arguments, block), _if_sure(self._callee(node, block)))
        callee = self._callee(node, block)
        if all(isinstance(argument, ast.Constant) for argument in arguments):
            return callee
        if callee is not Relevance.ENVIRONMENT:
            return Relevance.ORDINARY
        # A function that merely looks at the platform while it works on its arguments is no test of it.
        is_function = isinstance(node.func, ast.Name) and not self._is_standard(node.func, block)
        return _if_sure(self._most(arguments, block)) if is_function else callee

    def _is_standard(self, node: ast.expr, block: Block) -> bool:
        chain = self._chains.follow(node, block)
        return chain is not None and chain.is_standard

    def _callee(self, call: ast.Call, block: Block) -> Relevance:
        """To call a name that a guard binds is no test of that guard."""
        if chain := self._chains.follow(call.func, block):
            if not chain.is_result:
                return Relevance.IMPORTED if module_loaded_by(chain, call) else _of_chain(chain)
        elif isinstance(call.func, ast.Name) and (bindings := self._index.bindings_of(call.func, block)):
            is_flag = all(_returns_constants(binding) for binding in bindings)
            return self._bindings(bindings, block, is_flag and len(bindings) > 1)
        return self.of(call.func, block)

    def _bindings(self, bindings: Sequence[Binding], block: Block, varies: bool) -> Relevance:
        """By the values, and by the branches that choose among them where they are flags or placeholders."""
        found = max(map(self._value, bindings), default=Relevance.ORDINARY)
        for binding in bindings if varies else ():
            if isinstance(binding.value, (ast.Constant, Imported)) or _returns_constants(binding):
                found = max(found, self._requirements(_choosing(binding, block)))
                attempts = (attempt for attempt in binding.block.attempts if attempt not in block.attempts)
                found = max(found, self._requirements([AttemptOutcome(attempt, True) for attempt in attempts]))
        return found

    def _value(self, binding: Binding) -> Relevance:
        if binding not in self._of_binding:
            self._of_binding[binding] = Relevance.ORDINARY  # ends a cycle
            value = binding.value
            if isinstance(value, Imported):
                self._of_binding[binding] = _of_chain(Chain(*value))
            elif isinstance(value, ast.expr):
                self._of_binding[binding] = self.of(value, binding.block)
            elif isinstance(value, Scope) and is_helper(value):
                returns = value.bindings.get(RETURN, [])
                self._of_binding[binding] = self._bindings(returns, binding.block, len(returns) > 1)
        return self._of_binding[binding]

    def _requirements(self, requirements: Iterable[Precondition]) -> Relevance:
        return max(map(self._requirement, requirements), default=Relevance.ORDINARY)

    def _requirement(self, requirement: Precondition) -> Relevance:
        if isinstance(requirement, BranchTest):
            return self._once(requirement.expression, requirement.block)
        if isinstance(requirement, AttemptOutcome):
            return self._attempt(requirement.attempt)
        if isinstance(requirement, (AnyPath, UnknownDependence)):
            return Relevance.ORDINARY  # the branch that a value is in says enough
        return Relevance.ENVIRONMENT

    def _once(self, test: ast.expr, block: Block) -> Relevance:
        """A test may depend on a name that is bound behind it."""
        if test not in self._of_test:
            self._of_test[test] = Relevance.ORDINARY
            self._of_test[test] = self.of(test, block)
        return self._of_test[test]

    def _attempt(self, attempt: Attempt) -> Relevance:
        if attempt.imports or (attempt.has_use and "AttributeError" in attempt.catches):
            return Relevance.ENVIRONMENT
        values = (
            (getattr(node, "value", None), self._index.blocks.get(node)) for node in getattr(attempt.node, "body", ())
        )
        return _if_sure(max((self._once(v, block) for v, block in values if v and block), default=Relevance.ORDINARY))


def _choosing(binding: Binding, block: Block) -> Sequence[Precondition]:
    """What made a binding run. For state that another function sets, only the branch that it stands in counts."""
    scope, direct = binding.block.scope, binding.block.requires
    if scope.kind is not ScopeKind.FUNCTION or scope in block.scope.outwards() or isinstance(binding.node, ast.Return):
        return binding.block.requirements_beyond(block)
    is_branch = (isinstance(direct, BranchTest) and direct.wanted) or (
        isinstance(direct, AttemptOutcome) and not direct.succeeded
    )
    return [direct] if direct and is_branch else []


def is_helper(scope: Scope) -> bool:
    node = scope.node
    return isinstance(node, ast.FunctionDef) and (node.end_lineno or 0) - node.lineno <= MOST_HELPER_LINES


def _returns_constants(binding: Binding) -> bool:
    returns = binding.value.bindings.get(RETURN) if isinstance(binding.value, Scope) else None
    return returns is not None and all(isinstance(returned.value, ast.Constant) for returned in returns)


def _if_sure(relevance: Relevance) -> Relevance:
    return relevance if relevance is Relevance.ENVIRONMENT else Relevance.ORDINARY


def _of_chain(chain: Chain) -> Relevance:
    if chain.is_standard:
        return Relevance.ENVIRONMENT if ENVIRONMENT.match(chain.dotted) else Relevance.ORDINARY
    modules = chain.module.split(".")[-1:] if chain.steps and not chain.name else []
    return _by_name([*modules, chain.name or "", *(step[1:] for step in chain.steps)])


def _by_name(names: Iterable[str]) -> Relevance:
    is_plain = any(names_a_version(name) or names_an_environment_test(name) for name in names)
    return Relevance.ENVIRONMENT if is_plain else Relevance.IMPORTED


def _compares_a_version(node: ast.Compare) -> bool:
    sides = [node.left, *node.comparators]
    names = (dotted_name(side.value if isinstance(side, ast.Subscript) else side) for side in sides)
    return any(map(names_a_version, names)) and not any(map(is_none, sides))


def _reads_a_setting(arguments: Sequence[ast.expr]) -> bool:
    """As in `getattr(settings, "STRICT", True)`. A false default may stand for a setting that a release lacks."""
    return last_name(arguments[0]) == "settings" and bool(getattr(arguments[2], "value", False))
