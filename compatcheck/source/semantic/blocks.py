"""The structure of a file: its scopes, the stretches of code within them, and what must hold to get there."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from compatcheck.model.guards import GuardForm

Position = tuple[int, int]


class ScopeKind(Enum):
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()
    COMPREHENSION = auto()


@dataclass(eq=False, slots=True)
class Scope:
    kind: ScopeKind
    node: ast.AST
    parent: "Scope | None" = None
    name: str = ""  # dotted
    bindings: "dict[str, list[Binding]]" = field(default_factory=dict)
    declared: dict[str, type[ast.stmt]] = field(default_factory=dict)  # by `global` or `nonlocal`
    submodules: set[str] = field(default_factory=set)  # `a.b` and `a.b.c` after `import a.b.c`

    def outwards(self) -> "Iterator[Scope]":
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def owner_of(self, name: str) -> "Scope | None":
        """The scope that binds the `name` which is read here. None for a built-in or a name from a star import."""
        scope: Scope | None = self
        while scope:
            if name in scope.bindings and (scope is self or scope.kind is not ScopeKind.CLASS):
                return scope
            is_global = scope.parent and scope.declared.get(name) is ast.Global
            scope = list(scope.outwards())[-1] if is_global else scope.parent
        return None

    @property
    def body(self) -> "Scope":
        """The nearest scope that holds statements, which a lambda or a comprehension doesn't."""
        return self.parent.body if self.parent and isinstance(self.node, ast.expr) else self


@dataclass(eq=False, slots=True)
class Attempt:
    """A `try`, a `suppress` or a probe, which is a guard if it turns out to hold an import or a use."""

    node: ast.stmt | ast.expr
    form: GuardForm
    block: "Block"  # around it
    catches: frozenset[str] = frozenset()
    imports: list[tuple[str, str | None]] = field(default_factory=list)  # module and name
    has_use: bool = False
    has_object_use: bool = False  # which only linking shows to be a library's

    @property
    def is_guard(self) -> bool:
        return bool(self.imports) or self.has_use or self.has_object_use


class BranchTest(NamedTuple):
    expression: ast.expr
    block: "Block"
    wanted: bool


class Demand(NamedTuple):
    """A call or decorator that lets code run only in some environments, such as `require_version(...)`."""

    expression: ast.expr
    block: "Block"


class AttemptOutcome(NamedTuple):
    attempt: Attempt
    succeeded: bool


class AnyPath(NamedTuple):
    """Branches have met again. Each path is all that held along one of them."""

    paths: "tuple[tuple[Precondition, ...], ...]"


class UnknownDependence(NamedTuple):
    """It depends on these requirements in a way that isn't known."""

    requirements: "tuple[Precondition, ...]"


Precondition = BranchTest | Demand | AttemptOutcome | AnyPath | UnknownDependence


@dataclass(eq=False, slots=True)
class Block:
    """A stretch of code. What was bound in its parent before it began is sure to be bound in it."""

    parent: "Block | None"
    scope: Scope
    requires: Precondition | None = None
    attempts: tuple[Attempt, ...] = ()  # within one function, innermost first
    loop: ast.stmt | None = None  # the outermost one in this scope
    import_time: bool = True
    annotation: bool = False
    starts_loop: bool = False

    def child(self, requires: Precondition | None = None) -> "Block":
        return Block(self, self.scope, requires, self.attempts, self.loop, self.import_time, self.annotation)

    def enter(self, kind: ScopeKind, node: ast.AST, name: str = "") -> "Block":
        block = self.child()
        block.scope = Scope(kind, node, self.scope, ".".join(filter(None, [self.scope.name, name])))
        if kind is ScopeKind.FUNCTION:
            block.attempts, block.loop, block.import_time = (), None, False
        return block

    def outwards(self) -> "Iterator[Block]":
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    @property
    def class_scope(self) -> Scope | None:
        scope: Scope | None = self.scope
        while scope and scope.kind is not ScopeKind.CLASS:
            scope = scope.parent
        return scope

    def is_within(self, other: "Block") -> bool:
        block: Block | None = self
        while block is not None and block is not other:
            block = block.parent
        return block is not None

    def requirements_beyond(self, other: "Block") -> tuple[Precondition, ...]:
        """What must hold here, but need not in `other`."""
        found = []
        for block in self.outwards():
            if other.is_within(block):
                break
            if block.requires is not None:
                found.append(block.requires)
        return tuple(reversed(found))


class Imported(NamedTuple):
    module: str
    name: str | None


class Derivation(NamedTuple):
    """What a target gets from the expression of a loop, a `with` or an operator."""

    source: ast.expr
    block: Block
    steps: tuple[str, ...]  # as in `Query`; none for an operator


@dataclass(eq=False, slots=True)
class Binding:
    block: Block
    node: ast.AST  # the statement, where the value is known; or the parameter
    position: Position  # where the name has its value
    value: ast.expr | Imported | Scope | None = None  # a scope stands for its function or class
    derivation: Derivation | None = None  # where there is no `value`


def start_of(node: ast.expr | ast.stmt) -> Position:
    return node.lineno, node.col_offset


def end_of(node: ast.expr | ast.stmt | ast.pattern) -> Position:
    return node.end_lineno or 0, node.end_col_offset or 0


def holds(node: ast.expr | ast.stmt, position: Position) -> bool:
    return start_of(node) <= position <= end_of(node)
