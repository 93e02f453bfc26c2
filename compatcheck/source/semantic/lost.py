"""The uses of values that come from an import, where their type was lost on the way. They are only counted."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from compatcheck.model.queries import RESULT, Query
from compatcheck.source.facts import LostUse
from compatcheck.source.semantic.blocks import Binding, Block, Derivation, Imported, Scope
from compatcheck.source.semantic.chains import Chain, ChainResolver
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import spine

MOST_DEPTH = 60
MOST_ORIGINS = 4
MOST_API_CHARACTERS = 120
_OPERAND_FIELDS = {
    ast.Await: ("value", "", "an `await`"),
    ast.Subscript: ("value", "[]", "a subscript or an unpacking"),
    ast.BinOp: ("left", "", "an operator"),
    ast.UnaryOp: ("operand", "", "an operator"),
    ast.NamedExpr: ("value", "", "a `:=` expression"),
}


class _Lost(NamedTuple):
    origins: tuple[tuple[str, str], ...]  # as in `LostUse`
    cause: str

    def then(self, step: str) -> "_Lost":
        return _Lost(tuple([(origin, _shortened(api) + step) for origin, api in self.origins]), self.cause)


_Value = Chain | _Lost | None


def lost_uses(
    unfollowed: Sequence[tuple[ast.expr, ast.expr, Block]], index: SemanticIndex, chains: ChainResolver
) -> tuple[LostUse, ...]:
    """As for those that are followed: one for each call in a reference, and one for what follows the last."""
    tracer, found = _Tracer(index, chains), []
    for outermost, root, block in (*unfollowed, *index.other_references):
        if type(root) is ast.Name and root.id not in tracer.names:
            continue
        for node, value in tracer.steps(outermost, block):
            if isinstance(value, _Lost) and (isinstance(node, ast.Call) or node is outermost):
                line = (node.func if isinstance(node, ast.Call) else node).end_lineno or node.lineno
                origins = tuple([(origin, api.removesuffix(RESULT)) for origin, api in value.origins])
                found.append(LostUse(origins, line, f"the type of a value from {value.cause} isn't followed"))
    return tuple(sorted(found, key=lambda use: use.line))


class _Tracer:
    def __init__(self, index: SemanticIndex, chains: ChainResolver) -> None:
        self._index, self._chains = index, chains
        self._of_binding: dict[Binding, _Value] = {}
        self._of_attribute: dict[tuple[Scope | None, str], _Lost | None] = {}
        self._stored: dict[tuple[Scope | None, str], list[Binding]] = defaultdict(list)  # on `self`, by class and name
        for target, binding in index.stores:
            if isinstance(target, ast.Attribute) and _is_self(target.value):
                self._stored[binding.block.class_scope, target.attr].append(binding)
        self.names = self._derived_names()

    def steps(self, outermost: ast.expr, block: Block, depth: int = 0) -> Iterator[tuple[ast.expr, _Value]]:
        """The value after each attribute and call that is taken on something from an import."""
        first, *rest = nodes = spine(outermost)
        root = first.value if isinstance(first, ast.Attribute) else first.func
        value: _Value
        if isinstance(first, ast.Attribute) and _is_self(root):
            value, nodes = self._attribute(first.attr, block, depth), rest
            if depth:  # the attribute itself is the project's, and no use
                yield first, value
        else:
            value = self._value(root, block, depth + 1)
        for node in nodes:
            if value is None:
                return
            if isinstance(value, _Lost):
                value = value.then(f".{node.attr}" if isinstance(node, ast.Attribute) else RESULT)
            elif isinstance(node, ast.Attribute):
                value = self._chains.member(value, node.attr, block) or _too_long(value, f".{node.attr}")
            else:
                value = self._chains.result(value, node, block) or _too_long(value, RESULT)
                if not depth:  # a call on a chain is a use that is followed
                    continue
            yield node, value

    def _value(self, node: ast.expr, block: Block, depth: int) -> _Value:
        if depth > MOST_DEPTH:
            return None
        if isinstance(node, ast.Name):
            return self._name(node, block, depth) if node.id in self.names else None
        if isinstance(node, (ast.Attribute, ast.Call)):
            return dict(self.steps(node, block, depth)).get(node)
        return _either(self._derived(each, depth) for each in _derivations(node, block))

    def _derived(self, derivation: Derivation, depth: int) -> _Lost | None:
        lost = _lost(self._value(derivation.source, derivation.block, depth + 1), derivation.cause)
        return lost and lost.then(derivation.spelling)

    def _name(self, node: ast.Name, block: Block, depth: int) -> _Value:
        if chain := self._chains.follow(node, block):
            return _lost(chain, "a name that a star import may bind anew") if chain.doubted else chain
        bindings = self._index.bindings_of(node, block)
        cause = "a variable with several bindings" if len(bindings) > 1 else "a variable whose class may change"
        return self._any_of(bindings, cause, depth)

    def _attribute(self, name: str, block: Block, depth: int) -> _Lost | None:
        key = (block.class_scope, name)
        if key not in self._of_attribute:
            self._of_attribute[key] = self._any_of(self._stored.get(key, []), "an attribute of `self`", depth)
        return self._of_attribute[key]

    def _any_of(self, bindings: list[Binding], cause: str, depth: int) -> _Lost | None:
        return _either(_lost(self._bound(binding, depth), cause) for binding in bindings)

    def _bound(self, binding: Binding, depth: int) -> _Value:
        if isinstance(binding.value, Imported):
            return Chain(*binding.value)
        if binding not in self._of_binding:
            self._of_binding[binding] = None  # ends a cycle
            if binding.derivation:
                self._of_binding[binding] = self._derived(binding.derivation, depth)
            elif isinstance(binding.value, ast.expr):
                self._of_binding[binding] = self._value(binding.value, binding.block, depth + 1)
        return self._of_binding[binding]

    def _derived_names(self) -> set[str]:
        """The names that may lead to a library in some scope. All others need no look-up."""
        derived = defaultdict(set)
        for scope in self._index.scopes:
            for name, bindings in scope.bindings.items():
                for binding in bindings:
                    source = binding.derivation.source if binding.derivation else binding.value
                    for head in _heads(source, binding.block) if isinstance(source, ast.expr) else ():
                        derived[head].add(name)
        pending = [each.bound for each in self._index.imports if _may_be_library(Chain(each.module))]
        pending += ["self", "getattr", "__import__", "import_module", "importlib"]
        names = set()
        while pending:
            if (name := pending.pop()) not in names:
                names.add(name)
                pending += derived[name]
        return names


def _derivations(node: ast.expr, block: Block) -> list[Derivation]:
    if isinstance(node, (ast.IfExp, ast.BoolOp)):
        options = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        return [Derivation(option, block, "", "a conditional expression") for option in options]
    if type(node) not in _OPERAND_FIELDS or isinstance(getattr(node, "op", None), ast.Not):
        return []
    field, spelling, cause = _OPERAND_FIELDS[type(node)]
    return [Derivation(getattr(node, field), block, spelling, cause)]


def _heads(node: ast.expr, block: Block) -> Iterator[str]:
    """The names that the value of `node` may come from."""
    pending = [node]
    while pending:
        node = pending.pop()
        while isinstance(node, (ast.Attribute, ast.Call)):
            node = node.value if isinstance(node, ast.Attribute) else node.func
        if isinstance(node, ast.Name):
            yield node.id
        else:
            pending += [derivation.source for derivation in _derivations(node, block)]


def _lost(value: _Value, cause: str) -> _Lost | None:
    """The first cause stands, since nothing after it could have been followed."""
    if not isinstance(value, Chain):
        return value
    return _Lost(((Query(value.module, value.name).text, value.dotted),), cause) if _may_be_library(value) else None


def _either(options: Iterable[_Lost | None]) -> _Lost | None:
    found = list(islice(filter(None, options), MOST_ORIGINS))
    origins: dict[str, str] = {}
    for origin, api in (each for lost in found for each in lost.origins):
        origins.setdefault(origin, api)
    return _Lost(tuple(origins.items())[:MOST_ORIGINS], found[0].cause) if found else None


def _shortened(api: str) -> str:
    return api if len(api) < MOST_API_CHARACTERS else api[: MOST_API_CHARACTERS // 2] + "..."


def _too_long(chain: Chain, step: str) -> _Lost | None:
    lost = _lost(chain, "so many attributes and calls in a row")
    return lost and lost.then(step)


def _may_be_library(chain: Chain) -> bool:
    return chain.module[0] != "." and not chain.is_standard


def _is_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"
