"""Which import an expression leads back to, where that is sure."""

import ast
import functools
import importlib.util
from typing import NamedTuple

from compatcheck.model.queries import RESULT
from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.semantic.blocks import (
    AnyPath,
    AttemptOutcome,
    Binding,
    Block,
    Imported,
    Precondition,
    holds,
    start_of,
)
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import is_none, string_at

MOST_STEPS = 10
MOST_CALLS = 3
BUILTINS = frozenset({"getattr", "hasattr", "setattr", "isinstance", "vars", "__import__"})


class Chain(NamedTuple):
    module: str  # with its leading dots
    name: str | None = None
    steps: tuple[str, ...] = ()
    requires: tuple[Precondition, ...] = ()  # for the name at its start to have this value
    doubted: bool = False  # a later star import may have bound that name anew

    @property
    def dotted(self) -> str:
        name = "" if self.name is None else self.name if self.module[-1] == "." else f".{self.name}"
        return self.module + name + "".join(self.steps)

    @property
    def is_standard(self) -> bool:
        return is_standard(self.module)

    @property
    def is_result(self) -> bool:
        return RESULT in self.steps

    def then(self, step: str) -> "Chain | None":
        if len(self.steps) >= MOST_STEPS or (step == RESULT and self.steps.count(RESULT) >= MOST_CALLS):
            return None
        return Chain(self.module, self.name, (*self.steps, step), self.requires, self.doubted)


class ChainResolver:
    def __init__(self, index: SemanticIndex) -> None:
        self._index = index
        self._of_binding: dict[Binding, Chain | None] = {}
        self._unfollowed: set[Binding] = set()

    @functools.cached_property
    def roots(self) -> frozenset[str]:
        """The names that may lead to an import in some scope. All others need no look-up."""
        names = {imported.bound for imported in self._index.imports} | BUILTINS
        sources = set()
        for scope in self._index.scopes:
            for name, bindings in scope.bindings.items():
                for binding in bindings:
                    node = binding.value
                    while type(node) is ast.Attribute or type(node) is ast.Call:
                        node = node.value if type(node) is ast.Attribute else node.func  # type: ignore[union-attr]
                    if type(node) is ast.Name:
                        sources.add((name, node.id))
        while added := {name for name, source in sources if source in names} - names:
            names |= added
        return frozenset(names)

    def follow(self, node: ast.expr, block: Block) -> Chain | None:
        if isinstance(node, ast.Name):
            return self._name(node, block) if node.id in self.roots else None
        if isinstance(node, ast.Attribute):
            owner = self.follow(node.value, block)
            return owner and self.member(owner, node.attr, block)
        if isinstance(node, ast.Call):
            callee = self.follow(node.func, block)
            return callee and self.result(callee, node, block)
        return None

    def unfollow(self, bindings: list[Binding]) -> None:
        self._unfollowed.update(bindings)
        self._of_binding.clear()

    def member(self, owner: Chain, name: str, block: Block) -> Chain | None:
        if not owner.steps and not owner.name:
            module = f"{owner.module}.{name}"
            if any(module in scope.submodules for scope in block.scope.outwards()):
                return owner._replace(module=module)
        return owner.then(f".{name}")

    def result(self, callee: Chain, call: ast.Call, block: Block) -> Chain | None:
        if module := module_loaded_by(callee, call):
            is_whole = callee.name != "__import__" or "." not in module
            return Chain(module) if is_whole else None
        if callee.dotted == "builtins.getattr" and len(call.args) == 2:
            return self.named_member(call, block)
        return None if callee.is_standard else callee.then(RESULT)

    def named_member(self, call: ast.Call, block: Block) -> Chain | None:
        """What `getattr(owner, "name")` or its like asks for."""
        name = string_at(call, 1)
        owner = self.follow(call.args[0], block) if name and name.isidentifier() else None
        return owner and owner.then(f".{name}")

    def _name(self, node: ast.Name, block: Block) -> Chain | None:
        bindings = self._index.bindings_of(node, block)
        if len(bindings) == 1 and type(imported := bindings[0].value) is Imported and self._is_plain(bindings[0]):
            return Chain(*imported)
        if not bindings:
            return Chain("builtins", node.id) if node.id in BUILTINS else None
        followed = {binding: chain for binding in bindings if (chain := self._bound(binding))}
        if len({chain[:3] for chain in followed.values()}) != 1 or not self._unfollowed.isdisjoint(bindings):
            return None
        first, chain = next(iter(followed.items()))
        if (chain.name or chain.steps) and any((s.node.lineno, 0) > first.position for s in self._index.stars):
            chain = chain._replace(doubted=True)
        requires = chain.requires
        for other in (binding for binding in bindings if binding not in followed):
            if guard := _guard_between(first, other):
                requires += () if holds(guard.attempt.node, start_of(node)) else (guard,)
            elif not is_none(other.value):
                return None
        if len(bindings) > 1 or chain.name or chain.steps or "." in chain.module:
            paths = tuple(binding.block.requirements_beyond(block) for binding in followed)
            requires += (AnyPath(paths),) if all(paths) else ()
        return chain._replace(requires=requires) if requires else chain

    def _is_plain(self, binding: Binding) -> bool:
        """Nearly every name is imported once at the top of its file, which needs no more thought."""
        return binding.block is self._index.top and not self._index.stars

    def _bound(self, binding: Binding) -> Chain | None:
        if isinstance(binding.value, Imported):
            return Chain(*binding.value)
        if not isinstance(binding.value, ast.expr):
            return None
        if binding not in self._of_binding:
            self._of_binding[binding] = None  # ends a cycle
            self._of_binding[binding] = self.follow(binding.value, binding.block)
        return self._of_binding[binding]


def _guard_between(attempted: Binding, fallback: Binding) -> AttemptOutcome | None:
    """The success under which the first binding holds, where the second is a stand-in that its handler makes."""
    if not isinstance(fallback.value, Imported):
        for requirement in fallback.block.requirements_beyond(attempted.block):
            if isinstance(requirement, AttemptOutcome) and requirement.attempt in attempted.block.attempts:
                return None if requirement.succeeded else AttemptOutcome(requirement.attempt, True)
    return None


def module_loaded_by(callee: Chain, call: ast.Call) -> str | None:
    """The module that `import_module`, `__import__` or `importorskip` is asked for by a literal."""
    if callee.dotted not in ("importlib.import_module", "builtins.__import__", "pytest.importorskip"):
        return None
    module = string_at(call, 0, "name") or string_at(call, 0, "modname") or ""
    if not is_module_name(module.lstrip(".")):
        return None
    if module[0] != ".":
        return module
    if (package := string_at(call, 1, "package")) and is_module_name(package):
        fits = len(module) - len(module.lstrip(".")) <= package.count(".") + 1
        return importlib.util.resolve_name(module, package) if fits else None
    anchors = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
    return module if any(getattr(anchor, "id", "") in ("__package__", "__name__") for anchor in anchors) else None


def is_module_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
