"""What a call gives."""

import ast
from functools import partial

from compatcheck.evaluate import MISSING, Class, Compiled, Function, Unknown, Value, order_of, widened
from compatcheck.surface.calls import compiled
from compatcheck.surface.calls.decorators import context_kind
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import own_nodes, receiver_of, root_name
from compatcheck.surface.objects import annotations, inference
from compatcheck.surface.subjects import UNTYPED, Callee, ClassOf, GenericKind, GenericValue, Typed, class_behind, union


def result_of(library: Library, subject: Value) -> Value:
    if type(subject) is Class:
        return UNTYPED if type in order_of(library.machine, subject) else Typed(subject, True)
    if isinstance(subject, ClassOf):
        return UNTYPED if type in order_of(library.machine, subject.instance.cls) else subject.instance
    if type(subject) is Compiled:
        return compiled.result_of(library, subject)
    if isinstance(subject, GenericValue) and subject.kind in (GenericKind.CALLABLE, GenericKind.DECORATOR):
        return subject.arguments[0]()
    if isinstance(subject, compiled.Described) and subject.result:
        return subject.result()
    if isinstance(subject, Callee) and subject.declared:
        # A decorator that replaces the function may change its result. Its annotation is trusted all the same.
        is_bare = library.machine.force(subject.target) is subject.declared
        return declared_result(library, subject.declared, subject.receiver, may_infer=is_bare)
    return widened(subject) if isinstance(subject, Unknown) else UNTYPED


def declared_result(library: Library, function: Function, receiver: Value, may_infer: bool = False) -> Value:
    """By the return annotation or, where there is none, by the `return` statements."""
    node = function.definition
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return UNTYPED
    returned = partial(_returned, library, function, node, receiver, may_infer and not function.is_generator)
    if not function.is_generator:
        is_async = isinstance(node, ast.AsyncFunctionDef)
        return GenericValue(GenericKind.AWAITABLE, (returned,)) if is_async else returned()
    items = returned()
    if not isinstance(items, GenericValue) or items.kind not in (GenericKind.ITERABLE, GenericKind.ASYNC_ITERABLE):
        return UNTYPED
    kind = context_kind(library, function)
    return GenericValue(kind, items.arguments) if kind else items if may_infer else UNTYPED


def _returned(
    library: Library, function: Function, node: ast.FunctionDef | ast.AsyncFunctionDef, receiver: Value, may_infer: bool
) -> Value:
    if node.returns is None:
        return inference.LocalValues(library, function.scope, node, receiver).returned() if may_infer else UNTYPED
    is_method = receiver is not MISSING and _returns_own_type(node)
    if (
        is_method
        and type(annotations.resolve(library, annotations.unquoted(node.returns), function.scope)) is not Class
    ):
        return annotations.same_kind(receiver, function.scope)
    value = annotations.described_by(library, node.returns, function.scope, receiver)
    cls = class_behind(receiver)
    if isinstance(value, Typed) and cls and value.cls not in order_of(library.machine, cls) and _may_return_own(node):
        return union([value, annotations.same_kind(receiver, function.scope)])  # the annotation is not the whole truth
    return value


def _may_return_own(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether a method has `return self`, or a classmethod returns what it gets from its class."""
    receiver = receiver_of(node)
    for inner in (inner for statement in node.body for inner in own_nodes(statement)):
        match inner:
            case ast.Return(ast.Name(name)) if name == receiver:
                return True
            case ast.Return(ast.Call(callee)) if root_name(callee) == receiver == "cls":
                return True
    return False


def _returns_own_type(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """As in `def copy(self: T) -> T` and `def make(cls: type[T]) -> T`."""
    parameters = [*node.args.posonlyargs, *node.args.args]
    own, returned = (
        annotations.unquoted(parameters[0].annotation if parameters else None),
        annotations.unquoted(node.returns),
    )
    if isinstance(own, ast.Subscript) and annotations.outermost_name(own).lower() == "type":
        own = annotations.unquoted(own.slice)
    return isinstance(own, ast.Name) and isinstance(returned, ast.Name) and own.id == returned.id
