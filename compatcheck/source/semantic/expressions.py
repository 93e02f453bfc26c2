"""The walk over expressions and the targets of assignments."""

import ast
import re
from collections.abc import Callable, Iterable
from typing import Any

from compatcheck.model.queries import Step, position_step
from compatcheck.source.semantic.blocks import (
    Binding,
    Block,
    BranchTest,
    Demand,
    Derivation,
    Position,
    ScopeKind,
    end_of,
)
from compatcheck.source.semantic.index import YIELD, SemanticIndex
from compatcheck.source.semantic.vocabulary import EXPECTS_FAILURE
from compatcheck.syntax.nodes import last_name, parameters_of

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_DEFINED_NAMES = [re.compile(rf"{word} (\w+)") for word in ("def", "class")]  # a literal start is searched faster
_NOT_EXPRESSIONS = {"ctx", "op", "ops", "conversion", "kind", "str"}
_CHILD_FIELDS = {
    kind: tuple(name for name in kind._fields if name not in _NOT_EXPRESSIONS) for kind in ast.expr.__subclasses__()
}


class ExpressionBinder:
    def __init__(self, text: str, index: SemanticIndex) -> None:
        self.index = index
        self.aliases: dict[str, str] = {}  # the names that `from ... import ... as ...` has changed
        self._function_names = {name for pattern in _DEFINED_NAMES for name in pattern.findall(text)}

    def scan(self, block: Block, *expressions: ast.expr | None) -> None:
        """Most of a file's nodes pass through here, hence one flat loop."""
        pending: list[Any] = list(expressions)
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                if node.id in self._function_names:
                    self.index.mentions[node.id].append((node, block))
            elif kind is ast.Attribute or kind is ast.Call:
                self._reference(node, block, pending)
            elif kind is ast.Constant:
                if type(node.value) is str and node.value.isidentifier():
                    self.index.words.add(node.value)
            elif kind is list or node is None:
                pending += node or ()
            elif kind is ast.Subscript:
                pending += (node.value, node.slice)
                if type(node.value) is ast.Name:
                    self.index.subscripted.append((node.value, block))
            elif kind in _BRANCHING:
                _BRANCHING[kind](self, node, block)
            else:
                for name in _CHILD_FIELDS[kind]:
                    pending.append(getattr(node, name))

    def _reference(self, outermost: ast.expr, block: Block, pending: list[Any]) -> None:
        node = outermost
        while True:
            if type(node) is ast.Attribute:
                self.index.attributes.add(node.attr)
                if node.attr in self._function_names:
                    self.index.mentions["." + node.attr].append((node, block))
                node = node.value
            elif type(node) is ast.Call:
                if node.args and type(node.args[-1]) is ast.Lambda and self.called(node) in EXPECTS_FAILURE:
                    self.scan(block.child(Demand(node, block)), *node.args)
                else:
                    pending += node.args
                for keyword in node.keywords:
                    pending.append(keyword.value)
                    if keyword.arg is None:
                        self.index.unpacking_calls.append((node, block))
                node = node.func
            else:
                break
        pending.append(node)
        if type(node) is ast.Name and node.id != "self":
            self.index.references.append((outermost, node, block))
        else:
            self.index.other_references.append((outermost, node, block))

    def bind(self, name: str, binding: Binding) -> None:
        binding.block.scope.bindings.setdefault(name, []).append(binding)

    def assign(self, target: ast.expr, binding: Binding) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, binding)
        elif isinstance(target, (ast.Attribute, ast.Subscript)):
            self.index.stores.append((target, binding))
            self.scan(binding.block, target.value, target.slice if isinstance(target, ast.Subscript) else None)
        elif isinstance(target, ast.Starred):
            self.assign(target.value, binding)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for position, element in enumerate(target.elts):
                self.assign(element, _part(binding, target.elts, position))

    def forget(self, target: ast.expr, block: Block, position: Position, derivation: Derivation) -> None:
        """Bind `target` to something that isn't known."""
        self.assign(target, Binding(block, target, position, derivation=derivation))

    def enter(self, block: Block, kind: ScopeKind, node: ast.AST, name: str = "") -> Block:
        inner = block.enter(kind, node, name)
        self.index.scopes.append(inner.scope)
        return inner

    def enter_function(self, block: Block, node: ast.AST, arguments: ast.arguments, name: str = "") -> Block:
        self.scan(block, *arguments.defaults, *arguments.kw_defaults)
        inner = self.enter(block, ScopeKind.FUNCTION, node, name)
        for parameter in parameters_of(arguments):
            inner.scope.bindings[parameter.arg] = [Binding(inner, parameter, (0, 0))]
        return inner

    def called(self, node: ast.AST | None) -> str:
        """The last name of `node`, as its module spells it."""
        name = last_name(node)
        return self.aliases.get(name, name)

    def branch(self, test: ast.expr, block: Block, wanted: bool) -> Block | None:
        """Where code runs if `test` comes out as wanted. None if it never does."""
        return None if self._truth(test) is (not wanted) else block.child(BranchTest(test, block, wanted))

    def _truth(self, test: ast.expr) -> bool | None:
        if type(test) is ast.Compare or type(test) is ast.Call:
            return None  # as most are
        if isinstance(test, (ast.Name, ast.Attribute)):
            return False if self.called(test) in ("TYPE_CHECKING", "MYPY") else None
        if isinstance(test, ast.Constant):
            return bool(test.value)
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self._truth(test.operand)
            return None if inner is None else not inner
        if isinstance(test, ast.BoolOp):
            truths, decisive = {self._truth(value) for value in test.values}, isinstance(test.op, ast.Or)
            return decisive if decisive in truths else None if None in truths else not decisive
        return None

    def _scan_while(self, tests: Iterable[ast.expr], block: Block, wanted: bool) -> Block | None:
        for test in tests:
            self.scan(block, test)
            following = self.branch(test, block, wanted)
            if following is None:
                return None
            block = following
        return block

    def _bool_op(self, node: ast.BoolOp, block: Block) -> None:
        self.index.choices.append((node, block))
        self._scan_while(node.values, block, isinstance(node.op, ast.And))

    def _ternary(self, node: ast.IfExp, block: Block) -> None:
        self.index.choices.append((node, block))
        self.scan(block, node.test)
        for value, wanted in (node.body, True), (node.orelse, False):
            if inner := self.branch(node.test, block, wanted):
                self.scan(inner, value)

    def _lambda(self, node: ast.Lambda, block: Block) -> None:
        self.scan(self.enter_function(block, node, node.args), node.body)

    def _yield(self, node: ast.Yield | ast.YieldFrom, block: Block) -> None:
        self.scan(block, node.value)
        if isinstance(node, ast.YieldFrom):
            self.bind(YIELD, Binding(block, node, end_of(node), None, Derivation(node.value, block, (Step.ITERATE,))))
        else:
            self.bind(YIELD, Binding(block, node, end_of(node), node.value))

    def _walrus(self, node: ast.NamedExpr, block: Block) -> None:
        self.scan(block, node.value)
        scope = next(scope for scope in block.scope.outwards() if scope.kind is not ScopeKind.COMPREHENSION)
        scope.bindings.setdefault(node.target.id, []).append(Binding(block, node, end_of(node), node.value))

    def _comprehension(self, node: _Comprehension, block: Block) -> None:
        inner = self.enter(block, ScopeKind.COMPREHENSION, node)
        self.index.choices.append((node, inner))
        for clause in node.generators:
            around = block if clause is node.generators[0] else inner
            self.scan(around, clause.iter)
            step = Step.ASYNC_ITERATE if clause.is_async else Step.ITERATE
            self.forget(clause.target, inner, (0, 0), Derivation(clause.iter, around, (step,)))
            passed = self._scan_while(clause.ifs, inner, True)
            if passed is None:
                return
            inner = passed
        self.scan(inner, *([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]))


_BRANCHING: dict[type, Callable[[ExpressionBinder, Any, Block], None]] = {
    ast.BoolOp: ExpressionBinder._bool_op,
    ast.IfExp: ExpressionBinder._ternary,
    ast.Lambda: ExpressionBinder._lambda,
    **dict.fromkeys([ast.Yield, ast.YieldFrom], ExpressionBinder._yield),
    ast.NamedExpr: ExpressionBinder._walrus,
    **dict.fromkeys([ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp], ExpressionBinder._comprehension),
}


def _part(whole: Binding, targets: list[ast.expr], position: int) -> Binding:
    """What one of several targets gets. For `major, minor = version_info[:2]`, the item stands for it."""
    part, value = Binding(whole.block, whole.node, whole.position), whole.value
    if any(isinstance(target, ast.Starred) for target in targets[: position + 1]):
        return part
    if whole.derivation:
        part.derivation = whole.derivation._replace(steps=(*whole.derivation.steps, position_step(position)))
    elif isinstance(value, ast.Tuple) and len(value.elts) == len(targets):
        is_plain = not any(isinstance(item, ast.Starred) for item in (*value.elts, *targets))
        part.value = value.elts[position] if is_plain else None
    elif isinstance(value, ast.expr):
        part.value = ast.copy_location(ast.Subscript(value, ast.Constant(position), ast.Load()), value)
    return part
