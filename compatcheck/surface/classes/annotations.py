"""The class that an annotation names."""

import ast

from compatcheck.evaluate import MISSING, Class, Deferred, Frame, Function, Unknown, Value, get_attribute, if_there
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations
from compatcheck.surface.nodes import last_name
from compatcheck.surface.subjects import Typed
from compatcheck.syntax.parsing import parse

UNTYPED = Unknown("the type of this value is not declared")


def result_of(library: Library, function: Function, receiver: Value) -> Typed | Unknown:
    """What calling a function gives, by its return annotation."""
    node = function.definition
    if not isinstance(node, ast.FunctionDef) or function.is_generator:
        return UNTYPED
    return instance_of(library, node.returns, function.scope, receiver)


def instance_of(library: Library, annotation: ast.expr | None, scope: Frame, receiver: Value) -> Typed | Unknown:
    node = _core(annotation)
    if last_name(node) == "Self" and isinstance(receiver, (Typed, Class)):
        return Typed(receiver.cls if isinstance(receiver, Typed) else receiver, False, maker=scope.module)
    cls = resolve(library, node, scope)
    return Typed(cls, False, maker=scope.module) if type(cls) is Class else UNTYPED


def outermost_name(annotation: ast.expr | None) -> str:
    """`ClassVar` for `"typing.ClassVar[int]"`."""
    node = _unquoted(annotation)
    return last_name(node.value if isinstance(node, ast.Subscript) else node)


def _unquoted(node: ast.expr | None) -> ast.expr | None:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return node
    tree = parse(f"({node.value}\n)")
    return _unquoted(getattr(tree.body[0], "value", None)) if tree and tree.body else None


def _core(node: ast.expr | None) -> ast.expr | None:
    """The one class in an annotation, without quotes, `None` or type arguments."""
    match node := _unquoted(node):
        case ast.BinOp(only, _, ast.Constant(None)) | ast.BinOp(ast.Constant(None), _, only):
            return _core(only)
        case ast.Subscript(generic, inner) if last_name(generic) in ("Optional", "Final", "ClassVar"):
            return _core(inner)
        case ast.Subscript(generic):
            return generic
    return node


def resolve(library: Library, node: ast.expr | None, scope: Frame) -> Value:
    """The value of a dotted name in a scope, where what is imported only for type checkers counts too."""
    machine = library.machine
    value: Value = UNTYPED
    if isinstance(node, ast.Attribute):
        owner = resolve(library, node.value, scope)
        outcome = machine.attempt(lambda: get_attribute(machine, owner, node.attr))
        value = UNTYPED if outcome.error else outcome.result
    elif isinstance(node, ast.Name):
        value = scope.peek(node.id)
        if type(value) is not Class and scope.cls and scope.parent:
            value = scope.parent.peek(node.id)  # a method's name hides nothing from other methods
        if value is MISSING:
            origin = declarations.hinted(library, scope.module, node.id)
            value = declarations.value_at(library, origin) if origin else UNTYPED
    value = if_there(value)
    return machine.force(value) if type(value) is Deferred else value
