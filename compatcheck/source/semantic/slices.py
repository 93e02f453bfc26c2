"""An expression, cut out of its file with the statements that it depends on."""

import ast
import bisect
import builtins
import operator
from collections.abc import Sequence
from typing import Any

from compatcheck.source.facts import ImportedValue, Slice
from compatcheck.source.semantic.blocks import Binding, Block, Imported, Scope, end_of, holds, start_of
from compatcheck.source.semantic.chains import ChainResolver, module_loaded_by
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.semantic.relevance import is_helper
from compatcheck.syntax.nodes import last_name, split_attributes, string_at, walk

MOST_STATEMENTS = 40
_CACHING_DECORATORS = {"cache", "lru_cache"}
_MODULE_LOOKUPS = {"find_spec", "find_loader", "version", "distribution", "get_distribution"}


class _EntangledError(Exception):
    """The code depends on something that is known only at run time."""


def cut(node: ast.expr, block: Block, environmental: bool, index: SemanticIndex, chains: ChainResolver) -> Slice:
    try:
        return _Slicer(node, index, chains).cut(block, environmental)
    except _EntangledError:
        return Slice("", environmental)


class _Slicer:
    def __init__(self, node: ast.expr, index: SemanticIndex, chains: ChainResolver) -> None:
        self._node = node
        self._index = index
        self._chains = chains
        self._wanted: dict[ast.stmt, Scope] = {}
        self._owners: dict[str, Scope] = {}
        self._needs: dict[ImportedValue, int] = {}
        self._imports: set[str] = set()

    def cut(self, block: Block, environmental: bool) -> Slice:
        value = self._copy(self._node, block, _bound_within(self._node))
        statements: list[ast.stmt] = []
        count = 0
        while count < len(self._wanted):  # each round may want more
            count = len(self._wanted)
            scopes = sorted(dict.fromkeys(self._wanted.values()), key=lambda scope: len(list(scope.outwards())))
            statements = [kept for scope in scopes for kept in self._prune(getattr(scope.node, "body", []))]
        text = "".join(ast.unparse(statement) + "\n" for statement in statements)
        code = ast.unparse(value) if isinstance(value, (ast.Name, ast.Call)) else f"({ast.unparse(value)})"
        return Slice(code, environmental, text, tuple(self._needs), tuple(sorted(self._imports)))

    def _prune(self, suite: Sequence[ast.stmt]) -> list[ast.stmt]:
        """The wanted statements of `suite`, within the branches that lead to them."""
        kept = []
        lines = [statement.lineno for statement in self._wanted]
        for node in _on_lines(suite, lines):
            if node in self._wanted:
                kept.append(self._statement(node))
            elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) or not hasattr(node, "body"):
                continue
            else:
                kept += self._flatten(node) if holds(node, start_of(self._node)) else [self._compound(node)]
        return kept

    def _flatten(self, node: ast.stmt) -> list[ast.stmt]:
        """The test is within `node`, so the way there has been taken."""
        position = start_of(self._node)
        handlers = [handler.body for handler in getattr(node, "handlers", ())]
        suites = [getattr(node, "body", []), *handlers, getattr(node, "orelse", [])]
        taken = [suite for suite in suites if suite and start_of(suite[0]) <= position <= end_of(suite[-1])]
        if isinstance(node, ast.Try) and (not taken or taken[0] is not node.body):
            raise _EntangledError
        return [statement for suite in taken for statement in self._prune(suite)]

    def _compound(self, node: ast.stmt) -> ast.stmt:
        block = self._index.blocks[node]
        if isinstance(node, ast.If):
            test = self._copy(node.test, block, _bound_within(node.test))
            return ast.If(test, self._prune(node.body) or [ast.Pass()], self._prune(node.orelse))
        if isinstance(node, ast.Try):
            handlers = [
                ast.ExceptHandler(self._copy(h.type, block, set()), None, self._prune(h.body) or [ast.Pass()])
                for h in node.handlers
            ]
            finally_body = self._prune(node.finalbody) or [ast.Pass()] * (not handlers)
            return ast.Try(self._whole(node.body), handlers, self._prune(node.orelse), finally_body)
        manager = node.items[0].context_expr if isinstance(node, ast.With) else None
        if isinstance(node, ast.With) and isinstance(manager, ast.Call) and last_name(manager) == "suppress":
            caught = ast.Tuple(self._copy(manager.args, block, set()), ast.Load())
            return ast.Try(self._whole(node.body), [ast.ExceptHandler(caught, None, [ast.Pass()])], [], [])
        raise _EntangledError

    def _whole(self, attempt: Sequence[ast.stmt]) -> list[ast.stmt]:
        """Any statement of an attempt may be the one that fails."""
        return [self._statement(node) for node in attempt if node in self._index.blocks]

    def _statement(self, node: ast.stmt) -> ast.stmt:
        block = self._index.blocks[node]
        if isinstance(node, ast.FunctionDef):
            if any(last_name(decorator) not in _CACHING_DECORATORS for decorator in node.decorator_list):
                raise _EntangledError
            block = self._index.blocks[node.body[0]]
        copied: ast.stmt = self._copy(node, block, _bound_within(node))
        return copied

    def _copy(self, node: Any, block: Block, local: set[str]) -> Any:
        """`node`, with a call in the place of each value that comes from an import."""
        if isinstance(node, list):
            return [self._copy(item, block, local) for item in node]
        if not isinstance(node, ast.AST):
            return node
        if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
            root, attributes = split_attributes(node)
            if isinstance(root, ast.Name):
                return node if root.id in local else self._read(node, root, attributes, block)
        self._note(node, block)
        if isinstance(node, ast.AnnAssign):
            node = ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)
        fields = {name: self._copy(value, block, local) for name, value in ast.iter_fields(node) if _runs(name)}
        return ast.copy_location(
            type(node)(**{name: _EMPTY[name] for name in node._fields if not _runs(name)}, **fields), node
        )

    def _note(self, node: ast.AST, block: Block) -> None:
        if isinstance(node, (ast.Global, ast.Nonlocal, ast.Await, ast.Yield, ast.YieldFrom, ast.ClassDef)):
            raise _EntangledError
        if isinstance(node, ast.Import):
            self._imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            self._imports.add("." * node.level + (node.module or ""))
        elif isinstance(node, ast.Call) and (module := string_at(node, 0)):
            callee = self._chains.follow(node.func, block)
            if callee and (module_loaded_by(callee, node) or last_name(node) in _MODULE_LOOKUPS):
                self._imports.add(module)

    def _read(self, node: ast.expr, root: ast.Name, attributes: tuple[str, ...], block: Block) -> ast.expr:
        bindings = self._index.bindings_of(root, block)
        is_import = any(isinstance(binding.value, Imported) for binding in bindings)
        chain = self._chains.follow(node, block) if is_import and (attributes or len(bindings) == 1) else None
        if chain and not chain.is_result:
            return self._need(ImportedValue(chain.module, chain.name, tuple(step[1:] for step in chain.steps)))
        if not bindings and not (hasattr(builtins, root.id) and root.id != "__name__"):
            return self._need(ImportedValue("", root.id, attributes))
        for binding in bindings:
            self._want(root.id, binding)
        return node

    def _need(self, need: ImportedValue) -> ast.expr:
        number = self._needs.setdefault(need, len(self._needs))
        return ast.Call(ast.Name(f"_need{number}", ast.Load()), [], [])

    def _want(self, name: str, binding: Binding) -> None:
        scope, value = binding.block.scope, binding.value
        if (
            value is None
            or not isinstance(binding.node, ast.stmt)
            or (isinstance(value, Scope) and not is_helper(value))
            or name in scope.declared
            or (binding.block.loop and binding.position > start_of(self._node))
            or self._owners.setdefault(name, scope) is not scope
            or len(self._wanted) > MOST_STATEMENTS
        ):
            raise _EntangledError
        self._wanted[binding.node] = scope


def _on_lines(suite: Sequence[ast.stmt], lines: Sequence[int]) -> list[ast.stmt]:
    """The statements that span one of these lines. A suite may have thousands, and is searched for each test."""
    positions: set[int] = set()
    for line in lines:
        first = bisect.bisect_left(suite, line, key=operator.attrgetter("end_lineno"))
        positions.update(range(first, bisect.bisect_right(suite, line, key=operator.attrgetter("lineno"))))
    return [suite[position] for position in sorted(positions)]


_EMPTY: dict[str, Any] = {"annotation": None, "returns": None, "decorator_list": []}


def _runs(field: str) -> bool:
    return field not in _EMPTY


def _bound_within(node: ast.AST) -> set[str]:
    """The names that belong to a function, a lambda or a comprehension in `node`."""
    names = set()
    for scope in walk(node):
        if isinstance(scope, (ast.FunctionDef, ast.Lambda, ast.comprehension)):
            for part in walk(scope):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    names.add(part.id)
                elif isinstance(part, ast.arg):
                    names.add(part.arg)
                elif isinstance(part, ast.alias):
                    names.add(part.asname or part.name.partition(".")[0])
                elif isinstance(part, (ast.FunctionDef, ast.ExceptHandler)) and part.name:
                    names.add(part.name)
    return names
