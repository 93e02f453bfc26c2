"""The value of an expression, as far as its own file shows it."""

import ast
import sys
from collections.abc import Callable, Sequence

from compatcheck.model.queries import RESULT, Step, position_step
from compatcheck.source.objects.annotations import AnnotationReader
from compatcheck.source.objects.fixtures import FixtureParameters
from compatcheck.source.objects.model import ANY_MEMBER, NOTHING, SUBTYPE, UNKNOWN, ValueKind
from compatcheck.source.objects.narrowing import RECEIVERS, Narrowing
from compatcheck.source.objects.values import ValueTable
from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.semantic.blocks import AttemptOutcome, Binding, Block, Imported, Scope, ScopeKind, start_of
from compatcheck.source.semantic.chains import Chain, ChainResolver
from compatcheck.source.semantic.index import RETURN, YIELD, SemanticIndex
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, is_none, last_name, split_attributes

MOST_DEPTH = 60
PROPERTIES = frozenset({"property", "cached_property"})
_KEEP_RESULT = frozenset({"staticmethod", "classmethod", "cache", "lru_cache", "override", "final", "wraps", "fixture"})
_MANAGERS = {"contextmanager": Step.ENTER, "asynccontextmanager": Step.ASYNC_ENTER}
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")
_PLACEHOLDERS = frozenset({"any", "object", "empty", "missing", "unset", "sentinel"})
_COPIES_ITEMS = frozenset({"list", "tuple", "sorted", "reversed", "iter", "set"})


class ValueInference:
    def __init__(
        self,
        index: SemanticIndex,
        chains: ChainResolver,
        narrowing: Narrowing,
        condition: Callable[[Block], int | None],
    ) -> None:
        """`condition` gives the number of a block's context, unless it is reached in every environment."""
        self._index, self._chains, self._narrowing, self._condition = index, chains, narrowing, condition
        self.values = ValueTable()
        self.classes = {scope: n for n, scope in enumerate(s for s in index.scopes if s.kind is ScopeKind.CLASS)}
        self._fixtures = FixtureParameters(index)
        self._tested_names = narrowing.last_names
        self._of_binding: dict[Binding, int] = {}
        self._of_call: dict[ast.Call, int] = {}
        self._depth = 0

    @property
    def annotations(self) -> AnnotationReader:
        """Not kept, since the cycle would leave the whole tree to the garbage collector."""
        return AnnotationReader(self._index, self.values, self._annotated_name, self._own_instance)

    def of(self, node: ast.expr | None, block: Block) -> int:
        if type(node) is ast.Name:
            value = self._name(node, block)
            return self.narrowed(node, value, block) if node.id in self._tested_names else value
        if type(node) is ast.Attribute:
            return self._attribute(node, block)
        if type(node) is ast.Call:
            if node not in self._of_call:
                self._of_call[node] = self._call(node, block)
            return self._of_call[node]
        return self._other(node, block)

    def of_unnarrowed(self, node: ast.expr, block: Block) -> int:
        value = self.of(node, block)
        found = self.values.nodes[value]
        return found.parts[0] if found.kind is ValueKind.LOST else value

    def is_narrowed(self, node: ast.Attribute, block: Block) -> bool:
        return node.attr in self._tested_names and self._narrowing.is_in_doubt(dotted_name(node), block)

    def narrowed(self, node: ast.expr, value: int, block: Block) -> int:
        name = dotted_name(node)
        if not self._narrowing.is_in_doubt(name, block):
            denied = (self.annotations.value(each, block) for each in self._narrowing.denied_classes(name, block))
            is_denied = value > NOTHING and value in denied
            return self.values.lost(value, "a variable that is not of its annotated class") if is_denied else value
        proven = self._narrowing.proven_class(name, block)
        if proven and isinstance(node, ast.Name) and name not in RECEIVERS:
            bindings = self._index.bindings_of(node, block)
            if all(binding.position <= start_of(proven[0]) for binding in bindings):
                return self.annotations.value(*proven) or self.values.lost(value, "a variable whose class is tested")
        return self.values.lost(value, "a variable whose class is tested or may change")

    def of_bindings(self, bindings: Sequence[Binding], block: Block | None = None) -> int:
        """`block` is where the name is read, if that is known. The conditions that hold there need no record."""
        found = []
        for binding in bindings:
            if len(bindings) > 1 and _is_placeholder(binding):
                continue
            value = self.of_binding(binding)
            if value > NOTHING and not (block and block.is_within(binding.block)):
                value = self.conditional(value, binding.block)
            found.append(value)
        return found[0] if len(found) == 1 else self.values.any_of(found)

    def of_variable(self, name: str) -> int:
        """What a module-level name holds once the module has run."""
        bindings = self._index.bindings_of(ast.Name(name, lineno=sys.maxsize, col_offset=0), self._index.end)
        return self._checked(self.of_bindings(bindings), bindings) if bindings else UNKNOWN

    def conditional(self, value: int, block: Block) -> int:
        context = self._condition(block) if value > NOTHING else None
        return value if context is None else self.values.add(ValueKind.CONDITIONAL, "", value, context)

    def of_binding(self, binding: Binding) -> int:
        if binding not in self._of_binding:
            if self._depth > MOST_DEPTH:
                return UNKNOWN
            self._of_binding[binding] = UNKNOWN  # ends a cycle
            self._depth += 1
            self._of_binding[binding] = self._bound(binding)
            self._depth -= 1
        return self._of_binding[binding]

    def of_import(self, module: str, name: str | None = None) -> int:
        if is_standard(module):
            return UNKNOWN
        return self.values.add(ValueKind.IMPORT, f"{module}:{name}" if name else module)

    def result_of(self, function: Scope, block: Block) -> int:
        """What a call gives, without its decorators and before any `await`."""
        assert isinstance(function.node, FUNCTIONS)
        annotation = self.annotations.value(function.node.returns, block)
        if YIELD in function.bindings:
            step = Step.ASYNC_ITERATE if isinstance(function.node, ast.AsyncFunctionDef) else Step.ITERATE
            is_iterator = self.values.nodes[annotation].kind is ValueKind.TABLE  # and not just what it yields
            return annotation if is_iterator else self.values.table({step: self.of_bindings(function.bindings[YIELD])})
        returned = self.of_bindings(function.bindings[RETURN]) if RETURN in function.bindings else UNKNOWN
        return self.values.declared(annotation, returned) if annotation else returned if returned > NOTHING else UNKNOWN

    def given_by(self, function: Scope, block: Block) -> int:
        """What it returns, or else what it yields."""
        result = self.result_of(function, block)
        if YIELD not in function.bindings:
            return result
        step = Step.ASYNC_ITERATE if isinstance(function.node, ast.AsyncFunctionDef) else Step.ITERATE
        return self.values.step(result, step)

    def _name(self, node: ast.Name, block: Block) -> int:
        bindings = self._index.bindings_of(node, block)
        if not bindings:
            return self.values.add(ValueKind.IMPORT, f":{node.id}") if self._index.may_come_from_star(node.id) else 0
        if any(isinstance(each.node, FUNCTIONS) and each.block.scope in self.classes for each in bindings):
            return UNKNOWN  # within its class's body, a property is not yet its value
        return self._checked(self.of_bindings(bindings, block), bindings)

    def _checked(self, value: int, bindings: Sequence[Binding]) -> int:
        stars = self._index.stars
        if stars and any(b.block.scope.parent is None and b.position < (stars[-1].node.lineno, 0) for b in bindings):
            return self.values.lost(value, "a name that a star import may bind anew")
        return value

    def _attribute(self, node: ast.Attribute, block: Block) -> int:
        owner = self.of(node.value, block)
        if owner > NOTHING and self.values.nodes[owner].kind is ValueKind.IMPORT:
            chain = self._chains.follow(node, block)
            if chain and not chain.steps:
                return self._of_chain(chain)  # a submodule that the file imports
        value = self.values.step(owner, f".{node.attr}")
        return self.narrowed(node, value, block) if node.attr in self._tested_names else value

    def _of_chain(self, chain: Chain) -> int:
        return self.values.step(self.of_import(chain.module, chain.name), *chain.steps)

    def _call(self, call: ast.Call, block: Block) -> int:
        called, arguments, values = last_name(call), call.args, self.values
        if called == "cast" and len(arguments) == 2 and self.is_standard(call.func, block):
            return self.annotations.value(arguments[0], block)
        if called in ("import_module", "importorskip", "__import__", "getattr"):
            chain = self._chains.follow(call, block)
            owner = self.of(arguments[0], block) if called == "getattr" and arguments else UNKNOWN
            return self._of_chain(chain) if chain else values.lost(owner, "`getattr`")
        if called == "__new__" and len(arguments) == 1 and dotted_name(arguments[0]) == "cls":
            return values.step(self.of(arguments[0], block), Step.INSTANCE)
        if called in ("copy", "deepcopy") and arguments and self.is_standard(call.func, block):
            return self.of(arguments[0], block)
        if isinstance(call.func, ast.Name) and not block.scope.owner_of(called) and called.islower():
            if called == "super":
                return self._super(call, block)
            if arguments and (called in _COPIES_ITEMS or called in ("next", "enumerate", "zip")):
                return self._iterated(called, call, block)
        callee = self.of(call.func, block)
        if called in ("get", "pop") and len(arguments) > 1 and not is_none(arguments[1]):
            owner = self.of(getattr(call.func, "value", None), block)
            if values.nodes[owner].kind is ValueKind.TABLE:
                return values.any_of([values.step(callee, RESULT), self.of(arguments[1], block)])
        return values.step(callee, RESULT)

    def _iterated(self, called: str, call: ast.Call, block: Block) -> int:
        sources = call.args if called == "zip" else call.args[:1]
        if any(isinstance(each, ast.Starred) for each in call.args):
            return UNKNOWN
        items = [self.values.step(self.of(each, block), Step.ITERATE) for each in sources]
        if called == "next":
            return self.values.any_of([items[0], *(self.of(each, block) for each in call.args[1:])])
        if called in _COPIES_ITEMS:
            return self.annotations.sequence(items[0])
        item = self.annotations.fixed_tuple([UNKNOWN, *items] if called == "enumerate" else items)
        return self.values.table({Step.ITERATE: item})

    def _super(self, call: ast.Call, block: Block) -> int:
        """Only in an instance's method, and for that method's own class."""
        method, owner = block.scope, block.scope.parent
        if owner not in self.classes or not isinstance(method.node, FUNCTIONS) or not self._takes_instance(method):
            return UNKNOWN
        if call.args and dotted_name(call.args[0]) not in (getattr(owner.node, "name", ""), owner.name):
            return UNKNOWN
        return self.values.add(ValueKind.SUPER, "", self.classes[owner])

    def _other(self, node: ast.expr | None, block: Block) -> int:
        values = self.values
        match node:
            case None | ast.Constant(value=None):
                return NOTHING
            case ast.Await(value=inner):
                return values.step(self.of(inner, block), Step.AWAIT)
            case ast.NamedExpr(value=inner):
                return self.of(inner, block)
            case ast.Subscript(value=owner, slice=key):
                return self._item(self.of(owner, block), key)
            case ast.IfExp(body=first, orelse=second):
                return values.any_of([self.of(first, block), self.of(second, block)])
            case ast.BoolOp(op=ast.And(), values=options):
                return self.of(options[-1], block)  # the others are false, and so nothing is asked of them
            case ast.BoolOp(values=options):
                return values.any_of([self.of(option, block) for option in options])
            case ast.Tuple(elts=items) if not any(isinstance(item, ast.Starred) for item in items):
                return self.annotations.fixed_tuple([self.of(item, block) for item in items])
            case ast.BinOp(left=operand) | ast.UnaryOp(op=ast.USub() | ast.Invert(), operand=operand):
                while isinstance(operand, ast.BinOp):
                    operand = operand.left
                return values.lost(self.of(operand, block), "an operator")
        return UNKNOWN

    def _item(self, owner: int, key: ast.expr) -> int:
        if isinstance(key, ast.Slice):
            return self.values.lost(owner, "a slice")
        position = key.value if isinstance(key, ast.Constant) else None
        return self.values.step(owner, position_step(position) if type(position) is int else Step.ITEM)

    def _bound(self, binding: Binding) -> int:
        value, block = binding.value, binding.block
        if isinstance(value, Imported):
            return self.of_import(*value)
        if isinstance(value, Scope):
            if value in self.classes:
                return self.values.add(ValueKind.CLASS, "", self.classes[value])
            return self._function(value, block)
        if isinstance(binding.node, ast.arg):
            return self._parameter(binding.node, block)
        if isinstance(binding.node, ast.ExceptHandler):
            return self.annotations.value(binding.node.type, block)
        if derivation := binding.derivation:
            source = self.of(derivation.source, derivation.block)
            steps = derivation.steps
            return self.values.step(source, *steps) if steps else self.values.lost(source, "an operator")
        if value is None:
            return NOTHING if isinstance(binding.node, ast.Return) else UNKNOWN
        assigned = self.of(value, block)
        if isinstance(binding.node, ast.AnnAssign) and (
            annotation := self.annotations.value(binding.node.annotation, block)
        ):
            return self.values.declared(annotation, assigned)
        return assigned

    def _function(self, function: Scope, block: Block) -> int:
        node, values = function.node, self.values
        assert isinstance(node, FUNCTIONS)
        names = [last_name(each) for each in node.decorator_list]
        others = [name for name in names if name not in _KEEP_RESULT]
        if "overload" in names or names[:1] in (["setter"], ["deleter"]):
            return NOTHING
        if len(others) == 1 and others[0] in _MANAGERS:
            return values.table({RESULT: values.table({_MANAGERS[others[0]]: self.given_by(function, block)})})
        if others and not (len(others) == 1 and others[0] in PROPERTIES):
            if block.scope.kind is ScopeKind.CLASS:
                return UNKNOWN
            return values.table({ANY_MEMBER: values.step(self.of(node.decorator_list[0], block), RESULT)})
        result = self.result_of(function, block)
        if isinstance(node, ast.AsyncFunctionDef) and YIELD not in function.bindings:
            result = values.table({Step.AWAIT: result})
        return result if others else values.table({RESULT: result})

    def _parameter(self, parameter: ast.arg, block: Block) -> int:
        function, around = block.scope, block.parent
        if not isinstance(function.node, FUNCTIONS) or around is None:
            return UNKNOWN
        signature = function.node.args
        if parameter is signature.vararg or parameter is signature.kwarg:
            return UNKNOWN
        if function.parent in self.classes and [parameter] == [*signature.posonlyargs, *signature.args][:1]:
            own = self.values.add(ValueKind.CLASS, "", self.classes[function.parent])
            if parameter.arg == "self" and parameter.annotation is None and self._takes_instance(function):
                return self.values.step(own, Step.INSTANCE)
            if parameter.arg == "cls" and self._takes_class(function):
                return self.values.step(own, SUBTYPE)
        annotation = self.annotations.value(parameter.annotation, around)
        if parameter.arg == "self" and function.parent not in self.classes and function.node.decorator_list:
            return self.values.lost(annotation, "a function that its decorator may add to a class, with other members")
        if annotation <= NOTHING and (is_shared := self._fixtures.may_be_overridden(function, parameter)) is not None:
            return self.values.add(ValueKind.FIXTURE, parameter.arg, int(is_shared))
        return annotation if annotation > NOTHING else UNKNOWN

    def _takes_instance(self, method: Scope) -> bool:
        names = map(last_name, getattr(method.node, "decorator_list", ()))
        return not self._takes_class(method) and not any("static" in name or "class" in name for name in names)

    def _takes_class(self, method: Scope) -> bool:
        names = map(last_name, getattr(method.node, "decorator_list", ()))
        return "classmethod" in names or getattr(method.node, "name", "") in _IMPLICIT_CLASS_METHODS

    def _own_instance(self, block: Block) -> int:
        if (owner := block.class_scope) is None:
            return UNKNOWN
        return self.values.step(self.values.add(ValueKind.CLASS, "", self.classes[owner]), Step.INSTANCE)

    def _annotated_name(self, node: ast.expr, block: Block) -> int:
        """An annotation may name what is defined later, or is imported only for type checkers."""
        root, attributes = split_attributes(node)
        if not isinstance(root, ast.Name):
            return UNKNOWN
        owner = block.scope.owner_of(root.id)
        if owner and owner.kind is ScopeKind.CLASS and not isinstance(owner.bindings[root.id][0].value, Scope):
            owner = owner.parent and owner.parent.owner_of(root.id)
        bindings = owner.bindings[root.id] if owner else []
        imported = self._index.typing_imports.get(root.id) or (bindings[0].value if len(bindings) == 1 else None)
        if isinstance(imported, Imported):
            module, known = imported.module, self._index.top.scope.submodules | self._index.typing_submodules
            while attributes and not imported.name and f"{module}.{attributes[0]}" in known:
                module, attributes = f"{module}.{attributes[0]}", attributes[1:]
            start = self.of_import(module, imported.name)
        elif bindings:
            start = self.of_bindings(bindings)
        else:
            start = self.values.add(ValueKind.IMPORT, f":{root.id}") if self._index.may_come_from_star(root.id) else 0
        return self.values.step(start, *(f".{name}" for name in attributes))

    def is_standard(self, node: ast.expr, block: Block) -> bool:
        chain = self._chains.follow(node, block)
        return chain is not None and (chain.is_standard or chain.module == "typing_extensions")


def _is_placeholder(binding: Binding) -> bool:
    """As in `except ImportError: kit = Empty`. Like `None`, it is there to be tested for and not to be used."""
    outcome = binding.block.requires
    is_fallback = isinstance(outcome, AttemptOutcome) and not outcome.succeeded and bool(outcome.attempt.imports)
    return is_fallback and isinstance(binding.value, ast.Name) and binding.value.id.strip("_").lower() in _PLACEHOLDERS
