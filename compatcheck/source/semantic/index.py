"""What the walk over a file collects, and which bindings a name can have at a place."""

import ast
import builtins
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from compatcheck.source.semantic.blocks import (
    Attempt,
    Binding,
    Block,
    Imported,
    Position,
    Scope,
    ScopeKind,
    holds,
    start_of,
)

RETURN = "return"  # what a function returns is kept as bindings of this name
YIELD = "yield"
MOST_BINDINGS = 32  # that may reach one read of a name


class ImportedName(NamedTuple):
    module: str  # with its leading dots
    name: str | None
    bound: str
    node: ast.alias
    block: Block


@dataclass
class SemanticIndex:
    top: Block
    end: Block  # where the module's last statement leaves off
    imports: list[ImportedName] = field(default_factory=list)
    stars: list[ImportedName] = field(default_factory=list)
    # Each longest run of attributes and calls, with the name that it starts from.
    references: list[tuple[ast.expr, ast.Name, Block]] = field(default_factory=list)
    # The runs that start from `self` or from no name, with what they start from.
    other_references: list[tuple[ast.expr, ast.expr, Block]] = field(default_factory=list)
    # The statement of each `with` item and decorator.
    wrapped: dict[ast.expr, ast.stmt] = field(default_factory=dict)
    # Assignments to attributes and items.
    stores: list[tuple[ast.Attribute | ast.Subscript, Binding]] = field(default_factory=list)
    # Where the name of each function and class is read; with a dot before it, where it is read as an attribute.
    mentions: defaultdict[str, list[tuple[ast.expr, Block]]] = field(default_factory=lambda: defaultdict(list))
    choices: list[tuple[ast.expr, Block]] = field(default_factory=list)  # `and`, `or`, `if ... else`, comprehensions
    subscripted: list[tuple[ast.expr, Block]] = field(default_factory=list)  # the names before a `[`
    suite_ends: dict[ast.If, Position] = field(default_factory=dict)  # where the statements beside each `if` end
    attributes: set[str] = field(default_factory=set)  # every one that is read
    words: set[str] = field(default_factory=set)  # the strings that could be an attribute's name
    unpacking_calls: list[tuple[ast.Call, Block]] = field(default_factory=list)  # those with `**`
    typing_imports: dict[str, Imported] = field(
        default_factory=dict
    )  # under `TYPE_CHECKING`, by the name that they bind
    typing_submodules: set[str] = field(default_factory=set)
    scopes: list[Scope] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    blocks: dict[ast.AST, Block] = field(default_factory=dict)  # of each statement that can run

    def bindings_of(self, name: ast.Name, block: Block) -> list[Binding]:
        """Every binding that `name` may have there. None for a built-in or a name from a star import."""
        found: list[Binding] = []
        in_order = True  # the scope runs up to the name, and hasn't finished some time before
        scope: Scope | None = block.scope
        while scope:
            bindings = scope.bindings.get(name.id)
            if bindings and (scope is block.scope or scope.kind is not ScopeKind.CLASS):
                if not in_order or scope.kind is ScopeKind.COMPREHENSION:
                    return found + bindings
                found += _reaching(bindings, scope, start_of(name), block)
                if scope.kind is not ScopeKind.CLASS or any(block.is_within(b.block) for b in found):
                    return found
            if scope.declared and scope.declared.get(name.id) is ast.Global:
                return found + self.top.scope.bindings.get(name.id, [])
            in_order, scope = in_order and scope.kind is not ScopeKind.FUNCTION, scope.parent
        return found

    def mark_behind(self, decorator: ast.expr) -> ast.expr:
        """The call behind a name such as `needs_kit` in `needs_kit = skipif(...)`; else the decorator itself."""
        named = self.top.scope.bindings.get(decorator.id) if isinstance(decorator, ast.Name) else None
        return named[-1].value if named and isinstance(named[-1].value, ast.Call) else decorator

    def may_come_from_star(self, name: str) -> bool:
        return bool(self.stars) and not hasattr(builtins, name)

    def settle_declared_names(self) -> None:
        """Move what is bound under `global` and `nonlocal` to the scope that owns the name."""
        for scope in self.scopes:
            for name, declaration in scope.declared.items():
                functions = (s for s in scope.outwards() if s.kind is ScopeKind.FUNCTION and s is not scope)
                owners = (s for s in functions if name in s.bindings and declaration is ast.Nonlocal)
                owner = next(owners, self.top.scope)
                if owner is not scope and name in scope.bindings:
                    owner.bindings.setdefault(name, []).extend(scope.bindings.pop(name))

    def dismantle(self) -> None:
        """Break the cycles, so that the tree is freed at once. The garbage collector takes thrice as long."""
        for scope in self.scopes:
            scope.bindings.clear()


def _reaching(bindings: list[Binding], scope: Scope, position: Position, block: Block) -> list[Binding]:
    found = []
    last_sure = None
    for binding in reversed(bindings):
        if binding.block.scope is not scope and binding.block.scope.kind is not ScopeKind.COMPREHENSION:
            found.append(binding)  # another function may be called at any time
        elif last_sure is None and binding.position <= position:
            found.append(binding)
            last_sure = binding if block.is_within(binding.block) else None
        if len(found) > MOST_BINDINGS:
            return [*found, Binding(binding.block, scope.node, binding.position)]  # any value stands for the others
    if block.loop and not (last_sure and _is_fresh(last_sure, block)):
        found += [b for b in bindings if b.position > position and holds(block.loop, b.position) and b not in found]
    return found


def _is_fresh(binding: Binding, block: Block) -> bool:
    """Whether the binding is made anew in each round of every loop around `block`."""
    for inner in block.outwards():
        if inner is binding.block:
            break
        if inner.starts_loop:
            return False
    return True
