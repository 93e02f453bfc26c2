"""The value of an expression in a library's function, where no annotation gives it."""

import ast
from collections import defaultdict

from compatcheck.evaluate import MISSING, Class, Definition, Frame, Value, bound_name, may_be_missing
from compatcheck.model.queries import Step
from compatcheck.surface.classes import creation
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import edges, own_nodes, receiver_of
from compatcheck.surface.objects import access, annotations, protocols, results
from compatcheck.surface.subjects import UNTYPED, Callee, ClassOf, Typed, class_of, union
from compatcheck.syntax.nodes import last_name

_DEEPEST = 12  # nested expressions, variables and calls together
_COST = 40  # steps of the question's budget, for each expression


class LocalValues:
    """A variable stands for all that is assigned to it. One binding that is not followed makes it unknown."""

    def __init__(self, library: Library, scope: Frame, function: Definition, receiver: Value) -> None:
        self._library, self._scope, self._function, self._receiver = library, scope, function, receiver
        self._bindings = library.remember((LocalValues, function), lambda: _bindings_in(function))

    def returned(self) -> Value:
        body = self._function.body if isinstance(self._function.body, list) else []
        returns = (node for statement in body for node in own_nodes(statement) if isinstance(node, ast.Return))
        return union(self.value_of(node.value) for node in returns if node.value)

    def value_of(self, node: ast.expr) -> Value:
        library = self._library
        if library.depth >= _DEEPEST:
            return UNTYPED
        library.machine.spend(_COST)
        library.depth += 1
        try:
            return self._value_of(node)
        finally:
            library.depth -= 1

    def _value_of(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(None):
                return None
            case ast.Name(name) if name in self._bindings:
                values = [self._bound_by(binding) for binding in self._bindings[name]]
                return values[0] if len(values) == 1 else union(values)
            case ast.Name():
                return self._global(node)
            case ast.Attribute(instance, "__class__") | ast.Call(ast.Name("type"), [instance]):
                value = self.value_of(instance)
                return class_of(value) if isinstance(value, Typed) else UNTYPED
            case ast.Attribute(owner, name):
                return self._attribute(self.value_of(owner), name)
            case ast.Call(_, [annotation, _]) if last_name(node) == "cast":
                return annotations.described_by(self._library, annotation, self._scope, self._receiver)
            case ast.Call(callee):
                return self._result(self.value_of(callee))
            case ast.IfExp(_, one, other) | ast.BoolOp(ast.Or(), [one, other]):
                return union([self.value_of(one), self.value_of(other)])
            case ast.Await(inner):
                return protocols.taken_from(self._library, self.value_of(inner), Step.AWAIT)
        return UNTYPED

    def _global(self, node: ast.Name) -> Value:
        """A variable that holds data may be assigned again by any function."""
        value = access.subject_of(self._library, annotations.resolve(self._library, node, self._scope))
        return UNTYPED if value is None or isinstance(value, Typed) else value

    def _bound_by(self, binding: ast.AST) -> Value:
        match binding:
            case ast.arg(name) if name == receiver_of(self._function) and self._receiver is not MISSING:
                return self._receiver
            case ast.arg(_, annotation) | ast.AnnAssign(_, annotation):
                return annotations.described_by(self._library, annotation, self._scope, self._receiver)
            case ast.Assign(_, value):
                return self.value_of(value)
            case ast.withitem(manager):
                return protocols.taken_from(self._library, self.value_of(manager), Step.ENTER)
        return UNTYPED

    def _attribute(self, owner: Value, name: str) -> Value:
        value, error, _ = self._library.machine.attempt(lambda: access.attribute_of(self._library, owner, name))
        if error or value is MISSING or value is None or may_be_missing(value):
            return UNTYPED
        value = access.subject_of(self._library, value)
        if not _is_open(owner):
            return value
        # A subclass may override it, and is bound only by an annotation.
        if isinstance(value, Callee):
            is_annotated = value.declared and getattr(value.declared.definition, "returns", None)
            return value if is_annotated else UNTYPED
        return (
            UNTYPED
            if isinstance(value, Class) or (isinstance(value, Typed) and (value.is_exact or value.is_inferred))
            else value
        )

    def _result(self, callee: Value) -> Value:
        value = results.result_of(self._library, callee)
        if isinstance(callee, ClassOf):
            is_plain = creation.makes_own_instance(self._library, callee.instance.cls)
            return annotations.same_kind(callee, self._scope) if is_plain else UNTYPED
        if isinstance(callee, Class) and isinstance(value, Typed):
            return Typed(callee, True, maker=self._scope.module)
        return value


def _is_open(owner: Value) -> bool:
    return isinstance(owner, ClassOf) or (isinstance(owner, Typed) and not owner.is_exact)


def _bindings_in(function: Definition) -> dict[str, list[ast.AST]]:
    """For each variable, the nodes that bind it. Those of nested functions count too, which only adds doubt."""
    found: dict[str, list[ast.AST]] = defaultdict(list)
    own = {*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs}
    body = function.body if isinstance(function.body, list) else []
    followed = {node for statement in body for node in own_nodes(statement)}
    followed -= {item for node in followed if isinstance(node, ast.AsyncWith) for item in node.items}
    for parent, node in edges(function):
        if isinstance(node, ast.arg):
            found[node.arg].append(node if node in own else parent)
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            for name in node.names:
                found[name].append(node)
        elif name := bound_name(node) or (isinstance(node, ast.ExceptHandler) and node.name) or "":
            found[name].append(parent if isinstance(node, ast.Name) and parent in followed else node)
    return dict(found)
