"""`def`, `lambda` and `class`."""

import ast

from compatcheck.evaluate.domain.machine import Frame
from compatcheck.evaluate.domain.objects import Class, Function, Namespace
from compatcheck.evaluate.domain.values import Value
from compatcheck.evaluate.interpreter import calls, deferring, expressions, scopes, statements
from compatcheck.evaluate.outline.source import Definition


def defaults_of(signature: ast.arguments) -> dict[str, ast.expr]:
    positional = [*signature.posonlyargs, *signature.args]
    pairs = [
        *zip(positional[len(positional) - len(signature.defaults) :], signature.defaults, strict=True),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default is not None}


def make_function(node: Definition, frame: Frame) -> Function:
    signature, defaults = node.args, None
    if signature.defaults or signature.kw_defaults:
        defaults = {name: expressions.evaluate(default, frame) for name, default in defaults_of(signature).items()}
    return Function(getattr(node, "name", "<lambda>"), node, frame, defaults)


def run_def(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> None:
    decorators = expressions.sequence(node.decorator_list, frame) if node.decorator_list else []
    function = make_function(node, frame)
    if (
        (node.args.args or node.args.kwonlyargs or node.returns)
        and frame.is_lazy
        and not frame.machine.depth
        and not frame.source.postpones_annotations
        and frame.machine.host.target.python < (3, 14)
    ):
        for parameter in (*node.args.args, *node.args.kwonlyargs):
            _read_annotation(parameter.annotation, frame)
        _read_annotation(node.returns, frame)
    scopes.bind(frame, node.name, _decorate(function, decorators, frame) if decorators else function)


def _read_annotation(node: ast.expr | None, frame: Frame) -> None:
    """Read the attributes in an annotation, since one that is gone fails the import."""
    if type(node) is ast.Attribute:
        expressions.evaluate(node, frame)
    elif type(node) is ast.Subscript:
        _read_annotation(node.slice, frame)
    elif isinstance(node, (ast.Tuple, ast.BinOp)):
        for part in node.elts if isinstance(node, ast.Tuple) else (node.left, node.right):
            _read_annotation(part, frame)


def run_class(node: ast.ClassDef, frame: Frame) -> None:
    machine = frame.machine
    decorators, bases = expressions.sequence(node.decorator_list, frame), expressions.sequence(node.bases, frame)
    keywords = {keyword.arg: expressions.evaluate(keyword.value, frame) for keyword in node.keywords}
    label = f"{frame.cls.names.label if frame.cls else frame.module.name}.{node.name}"
    names = machine.new(Namespace(label, machine.running))
    names.update(__module__=frame.globals.get("__name__", ""), __doc__=machine.models["__doc__"])
    body = frame.inner(names)
    body.cls = cls = Class(node.name, bases, names, frame.module, keywords.get("metaclass"), node, body)
    body.is_lazy, body.resumes, body.caller = frame.is_lazy, frame.resumes, frame
    outer, machine.frame = machine.frame, body
    try:
        statements.run_block(node.body, body)
    finally:
        machine.frame = outer
    if bases or cls.metaclass:
        deferring.note_subclass(machine, cls)
    scopes.bind(frame, node.name, _decorate(cls, decorators, frame))


def _decorate(value: Value, decorators: list[Value], frame: Frame) -> Value:
    for decorator in reversed(decorators):
        if frame.is_lazy:
            value = deferring.call_or_defer(frame.machine, decorator, [value], {}, decorates=True)
        else:
            value = calls.call(frame.machine, decorator, [value], {})
    return value
