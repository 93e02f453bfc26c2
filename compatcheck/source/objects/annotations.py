"""The value that an annotation describes."""

import ast
from collections.abc import Callable

from compatcheck.model.queries import RESULT, Step, position_step
from compatcheck.source.objects.model import NOTHING, SUBTYPE, UNKNOWN
from compatcheck.source.objects.values import ValueTable
from compatcheck.source.semantic.blocks import Block, Imported
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import is_none, last_name, split_attributes, string_of
from compatcheck.syntax.parsing import parse

_MOST_DEPTH = 12
_TYPING = ("typing", "typing_extensions", "collections", "contextlib", "builtins", "asyncio", "dataclasses")
_WRAPPERS = {"annotated", "classvar", "final", "required", "notrequired", "readonly"}
_SEQUENCES = {"list", "sequence", "mutablesequence", "deque"}
_ITERABLES = {"set", "frozenset", "abstractset", "mutableset", "collection", "iterable", "iterator", "generator"}
_MAPPINGS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"}
_ONE_STEP: dict[str, str] = {
    **dict.fromkeys(_ITERABLES, Step.ITERATE),
    **dict.fromkeys(["asynciterable", "asynciterator", "asyncgenerator"], Step.ASYNC_ITERATE),
    **dict.fromkeys(["contextmanager", "abstractcontextmanager"], Step.ENTER),
    **dict.fromkeys(["asynccontextmanager", "abstractasynccontextmanager"], Step.ASYNC_ENTER),
}
_AWAITABLES = {"awaitable", "coroutine", "future", "task"}


class AnnotationReader:
    def __init__(
        self,
        index: SemanticIndex,
        values: ValueTable,
        named: Callable[[ast.expr, Block], int],
        own_instance: Callable[[Block], int],
    ) -> None:
        """`named` gives the class that a dotted name stands for, and `own_instance` what `Self` does."""
        self._index, self._values, self._named, self._own_instance = index, values, named, own_instance

    def value(self, node: ast.expr | None, block: Block, depth: int = 0) -> int:
        if node is None or depth > _MOST_DEPTH:
            return UNKNOWN
        if is_none(node):
            return NOTHING
        if (text := string_of(node)) is not None:
            tree = parse(f"({text}\n)")
            return self.value(getattr(tree.body[0], "value", None), block, depth + 1) if tree else UNKNOWN
        if isinstance(node, ast.Tuple):  # as in `except` and `isinstance`
            return self._values.any_of([self.value(each, block, depth + 1) for each in node.elts] or [UNKNOWN])
        if isinstance(node, ast.BinOp):
            return self._values.any_of([self.value(each, block, depth + 1) for each in (node.left, node.right)])
        if isinstance(node, ast.Subscript):
            if form := self._form(node.value, block):
                arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                return self._generic(form, arguments, block, depth + 1) if arguments else UNKNOWN
            node = node.value
        if form := self._form(node, block):
            return self._own_instance(block) if form == "self" else UNKNOWN
        if alias := self._alias(node, block):
            return self.value(*alias, depth + 1)
        return self._values.step(self._named(node, block), Step.INSTANCE)

    def sequence(self, item: int) -> int:
        taken = self._values.table({RESULT: item})
        return self._values.table({Step.ITERATE: item, Step.ITEM: item, ".pop": taken, ".popleft": taken})

    def fixed_tuple(self, items: list[int]) -> int:
        return self._values.table({position_step(position): item for position, item in enumerate(items)})

    def _generic(self, form: str, arguments: list[ast.expr], block: Block, depth: int) -> int:
        values = self._values
        if form == "literal":
            return UNKNOWN
        if form == "type":
            return values.step(self._named(arguments[0], block), SUBTYPE)
        parts = [self.value(each, block, depth) for each in (arguments[:1] if form in _WRAPPERS else arguments)]
        if form in _WRAPPERS or form in ("optional", "union"):
            return values.any_of(parts)
        if form in _SEQUENCES or (form == "tuple" and getattr(arguments[-1], "value", None) is ...):
            return self.sequence(parts[0])
        if form == "tuple" and not any(isinstance(each, ast.Starred) for each in arguments):
            return self.fixed_tuple(parts)
        if form in _MAPPINGS and len(parts) == 2:
            return self._mapping(*parts)
        if form in _AWAITABLES or form == "callable":
            return values.table({RESULT if form == "callable" else Step.AWAIT: parts[-1]})
        return values.table({_ONE_STEP[form]: parts[0]}) if form in _ONE_STEP else UNKNOWN

    def _mapping(self, key: int, item: int) -> int:
        table = self._values.table
        views = {".keys": key, ".values": item, ".items": self.fixed_tuple([key, item])}
        methods = {name: table({Step.ITERATE: each}) for name, each in views.items()} | {".get": item, ".pop": item}
        return table({Step.ITERATE: key, Step.ITEM: item, **{n: table({RESULT: v}) for n, v in methods.items()}})

    def _form(self, node: ast.expr, block: Block) -> str:
        """The name, in lower case, of a built-in class or of one of `typing` and its kin."""
        root, attributes = split_attributes(node)
        if not isinstance(root, ast.Name):
            return ""
        owner = block.scope.owner_of(root.id)
        source = self._index.typing_imports.get(root.id) or (owner.bindings[root.id][0].value if owner else None)
        if isinstance(source, Imported) and source.module.partition(".")[0] in _TYPING:
            return (last_name(node) if attributes else source.name or "").lower()
        return root.id.lower() if source is None and not owner and not (self._index.stars and root.id.istitle()) else ""

    def _alias(self, node: ast.expr, block: Block) -> tuple[ast.expr, Block] | None:
        owner = block.scope.owner_of(node.id) if isinstance(node, ast.Name) else None
        bindings = owner.bindings[last_name(node)] if owner else []
        if len(bindings) == 1 and isinstance(bindings[0].value, (ast.Subscript, ast.BinOp, ast.Tuple)):
            return bindings[0].value, bindings[0].block
        return None
