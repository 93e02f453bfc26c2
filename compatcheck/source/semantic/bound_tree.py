"""A syntax tree whose names are resolved by the binder."""

import ast

from compatcheck.source.semantic.blocks import Scope
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import binds
from compatcheck.syntax.tree import FileSyntax


class BoundTree(FileSyntax):
    """A name's home is the node of the scope that owns it. Code that can never run holds no names."""

    def __init__(self, text: str, tree: ast.Module, index: SemanticIndex) -> None:
        super().__init__(text, tree)
        self.index = index
        self._scopes = {scope.node: scope for scope in index.scopes}
        self._occurrences: dict[tuple[str, ast.AST], list[ast.AST]] = {}

    def scope_at(self, node: ast.AST) -> Scope:
        """The scope in which `node` is evaluated."""
        inner = (parent for _, parent in self.local_lineage(node) if isinstance(parent, ast.expr))
        owner = next((parent for parent in inner if parent in self._scopes), None) or self.scope_of(node)
        return self._scopes.get(owner, self.index.top.scope)

    def home_of(self, name: str, node: ast.AST) -> ast.AST:
        """Where `name` lives, if `node` binds it. An attribute of `self` lives in its class."""
        if name.startswith(("self.", "cls.")):
            classes = (parent for _, parent in self.lineage(node) if isinstance(parent, ast.ClassDef))
            return next(classes, self.scope_of(node))
        owner = self.scope_at(node).owner_of(name)
        return owner.node if owner else self.scope_of(node)

    def occurrences(self, name: str, home: ast.AST) -> list[ast.AST]:
        """All that reads or binds the `name` that lives in `home`."""
        if (name, home) not in self._occurrences:
            running = (node for node in self.spellings(name, home) if self.statement_of(node) in self.index.blocks)
            self._occurrences[name, home] = [node for node in running if self._lives_in(home, name, node)]
        return self._occurrences[name, home]

    def stores(self, name: str, home: ast.AST) -> list[ast.AST]:
        return [node for node in self.occurrences(name, home) if binds(node)]

    def _lives_in(self, home: ast.AST, name: str, node: ast.AST) -> bool:
        return "." in name or (self.scope_at(node).owner_of(name) or self.index.top.scope).node is home
