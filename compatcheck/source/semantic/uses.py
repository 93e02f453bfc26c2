"""The uses and probes in a file's imports and references."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from compatcheck.model.guards import GuardForm
from compatcheck.model.queries import AT_IMPORT, CallShape
from compatcheck.source.project.standard_library import is_in_some_pythons, is_standard
from compatcheck.source.semantic.blocks import Attempt, Block, Precondition
from compatcheck.source.semantic.chains import Chain, ChainResolver, is_module_name, module_loaded_by
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.columns import Columns
from compatcheck.syntax.nodes import spine, string_at

Mark = tuple[int, int, int]

_ATTRIBUTE_PROBES = {("builtins.hasattr", 2): GuardForm.HASATTR, ("builtins.getattr", 3): GuardForm.GETATTR}
_MODULE_PROBES = {"importlib.util.find_spec", "importlib.find_loader", "pkgutil.find_loader"}


class FoundUse(NamedTuple):
    marks: Sequence[Mark]
    query: str
    first_step: int
    block: Block
    requires: tuple[Precondition, ...]


class FoundImport(NamedTuple):
    mark: Mark
    module: str
    name: str | None
    bound: str
    block: Block


class UseFinder:
    def __init__(self, index: SemanticIndex, chains: ChainResolver, columns: Columns) -> None:
        self._chains = chains
        self._columns = columns
        self.uses: list[FoundUse] = []
        self.imports: list[FoundImport] = []
        self.standard_imports: list[FoundImport] = []  # of the modules that only some Pythons have
        self.probes: dict[ast.AST, Attempt] = {}
        # Each reference that isn't followed to its end, with the count of its attributes and calls that are.
        self.unfollowed: list[tuple[ast.expr, int, Block]] = []
        self.on_results: list[tuple[ast.expr, ast.Name, Block]] = []  # the others that start from a call's result
        for module, name, bound, node, block in index.imports:
            self._import(FoundImport(columns.word(node, node.name), module, name, bound, block))
        for outermost, root, block in index.references:
            chain = chains.follow(root, block) if root.id in chains.roots else None
            is_absolute = chain and chain.module[0] != "." and not chain.doubted
            followed = self._reference(chain, outermost, block) if chain and is_absolute else 0
            if followed is not None:
                self.unfollowed.append((outermost, followed, block))
            elif chain and chain.is_result:
                self.on_results.append((outermost, root, block))

    def _import(self, found: FoundImport) -> None:
        for attempt in found.block.attempts:
            attempt.imports.append((found.module, found.name))
        if found.module[0] != "." and is_in_some_pythons(found.module):
            self.standard_imports.append(found)
        elif not is_standard(found.module):
            self.imports.append(found)
            self._use(
                Chain(found.module, None if found.name == "*" else found.name), [found.mark], AT_IMPORT, found.block
            )

    def _use(self, chain: Chain, marks: Sequence[Mark], first_step: int, block: Block) -> None:
        if chain.module[0] == "." or chain.is_standard or chain.doubted:
            return
        for attempt in block.attempts:
            attempt.has_use = True
        query = " ".join([f"{chain.module}:{chain.name}" if chain.name else chain.module, *chain.steps])
        self.uses.append(FoundUse(marks, query, first_step, block, chain.requires))

    def _reference(self, start: Chain, outermost: ast.expr, block: Block) -> int | None:
        """One use for each call in the run of attributes and calls, and one for what follows the last.

        Returns how many of them were followed, unless all were.
        """
        chain: Chain | None = start
        marks: list[Mark] = []
        followed = 0
        for count, node in enumerate(spine(outermost), 1):
            if chain is None or chain.module[0] == ".":
                return followed
            if isinstance(node, ast.Attribute):
                chain = self._chains.member(chain, node.attr, block)
                marks += [self._columns.attribute(node)] if chain and chain.steps else []
                continue
            self._call(chain, node, marks, block)
            reads_member = chain.dotted == "builtins.getattr" and len(node.args) == 2
            marks = [self._columns.span(node.args[1])] if reads_member else []
            chain, followed = self._chains.result(chain, node, block), count
        if chain and marks:
            self._use(chain, marks, len(chain.steps) - len(marks), block)
        return None if chain else followed

    def _call(self, callee: Chain, call: ast.Call, marks: list[Mark], block: Block) -> None:
        dotted = callee.dotted
        if module := module_loaded_by(callee, call):
            inner = self._probe(call, GuardForm.IMPORTORSKIP, block) if dotted.endswith("importorskip") else block
            self._import(FoundImport(self._first_argument(call), module, None, "", inner))
        elif dotted in _MODULE_PROBES and is_module_name(sought := string_at(call, 0, "name") or ""):
            self._find_spec(sought, call, block)
        elif form := _ATTRIBUTE_PROBES.get((dotted, len(call.args))):
            self._has_member(form, call, block)
        elif (callee.name or callee.steps) and not callee.is_standard:  # `a.b()` may mean a function that hides `a.b`
            shape, call_marks = call_shape(call, self._columns)
            called = callee._replace(steps=(*callee.steps, shape.step))
            self._use(called, [*marks, *call_marks], len(callee.steps) - len(marks), block)

    def _find_spec(self, module: str, call: ast.Call, block: Block) -> None:
        if not is_standard(module):
            inner = self._probe(call, GuardForm.FIND_SPEC, block)
            self._import(FoundImport(self._first_argument(call), module, None, "", inner))

    def _has_member(self, form: GuardForm, call: ast.Call, block: Block) -> None:
        """To probe what a call returned is duck typing, and says nothing of a version."""
        asked = self._chains.named_member(call, block)
        if asked and not (asked.is_standard or asked.is_result or asked.doubted or asked.module[0] == "."):
            self._use(asked, [self._columns.span(call.args[1])], len(asked.steps) - 1, self._probe(call, form, block))

    def _probe(self, call: ast.Call, form: GuardForm, block: Block) -> Block:
        self.probes[call] = Attempt(call, form, block)
        inner = block.child()
        inner.attempts = (self.probes[call], *block.attempts)
        return inner

    def _first_argument(self, call: ast.Call) -> Mark:
        return self._columns.span(call.args[0] if call.args else call.keywords[0].value)


def call_shape(call: ast.Call, columns: Columns) -> tuple[CallShape, list[Mark]]:
    positional = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
    keywords = {keyword.arg: columns.word(keyword, keyword.arg) for keyword in call.keywords if keyword.arg}
    unpacks = len(positional) < len(call.args), any(keyword.arg is None for keyword in call.keywords)
    surplus = columns.span(positional[-1]) if positional else columns.parentheses(call)
    return CallShape(len(positional), tuple(keywords), *unpacks), [surplus, *keywords.values()]


def joined_marks(marks: Sequence[Mark]) -> str:
    return " ".join([f"{line}:{column}:{end}" for line, column, end in marks])
