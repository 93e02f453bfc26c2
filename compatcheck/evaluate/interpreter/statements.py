"""Blocks and simple statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.machine import Frame
from compatcheck.evaluate.domain.objects import RaisedError
from compatcheck.evaluate.domain.values import MISSING, Either, Value
from compatcheck.evaluate.interpreter import (
    containers,
    control,
    definitions,
    exceptions,
    expressions,
    imports,
    operators,
    scopes,
    widening,
)
from compatcheck.evaluate.interpreter.flow import BREAK, CONTINUE, Flow, returning, then
from compatcheck.evaluate.models import methods


def run_block(body: Sequence[ast.stmt], frame: Frame) -> Flow | None:
    if frame.resumes:
        _run_resuming(body, frame)
        return None
    machine = frame.machine
    for position, node in enumerate(body):
        try:
            if (flow := _run(node, frame)) is not None:
                rest = body[position + 1 :]
                return then(machine, flow, partial(run_block, rest, frame)) if rest else flow
        except limits.GAPS as error:
            widening.skip_statements(body[position:], frame, machine.gap(error))
            raise
    return None


def _run_resuming(body: Sequence[ast.stmt], frame: Frame) -> None:
    """Each statement has a budget of its own, so that one costly table doesn't hide the rest of a module."""
    machine, module = frame.machine, frame.module
    steps, is_generous = machine.steps, not frame.is_lazy or module.computes_names
    for node in body:
        is_small = not is_generous and type(node) is not ast.ImportFrom
        budget = machine.steps = module.allowance(limits.PLAIN_STEPS if is_small else limits.STEPS)
        machine.files_read = 0
        try:
            _run(node, frame)
        except limits.GAPS as error:
            machine.frame = frame
            widening.skip_statement(node, frame, machine.gap(error))
        module.spent += max(budget - machine.steps, 0)
    machine.steps = steps


def _run(node: ast.stmt, frame: Frame) -> Flow | None:
    machine, frame.line = frame.machine, node.lineno
    machine.spend(1)
    try:
        return _HANDLERS.get(type(node), _unsupported)(node, frame)
    except RaisedError as error:
        if frame.function or machine.catching or machine.depth or exceptions.ends_import(error, frame):
            raise
    # The library presumably imports, so the error is likelier ours than its own.
    widening.skip_statement(node, frame, machine.unknown("it is computed by code that could not be followed"))
    return None


def _unsupported(node: ast.stmt, frame: Frame) -> Flow | None:
    cause = frame.machine.unknown("it is set by a statement that is not evaluated")
    widening.skip_statement(node, frame, cause)
    kinds = set(map(type, ast.walk(node)))
    flow = Flow(True, ast.Break in kinds, ast.Continue in kinds, (cause,) * (ast.Return in kinds))
    return None if frame.resumes or flow == Flow(True) else flow


def _expression(node: ast.Expr, frame: Frame) -> None:
    if type(node.value) is ast.Call:
        expressions.call(node.value, frame, is_statement=True)
    else:
        expressions.evaluate(node.value, frame)


def _assign(node: ast.Assign, frame: Frame) -> None:
    value = expressions.evaluate(node.value, frame)
    for target in node.targets:
        scopes.assign(target, value, frame)


def _annotated(node: ast.AnnAssign, frame: Frame) -> None:
    if node.value is not None:
        scopes.assign(node.target, expressions.evaluate(node.value, frame), frame)


def _augmented(node: ast.AugAssign, frame: Frame) -> None:
    machine, kind = frame.machine, type(node.op)
    current, operand = machine.force(expressions.evaluate(node.target, frame)), expressions.evaluate(node.value, frame)

    def apply(value: Value) -> Value:
        method = _IN_PLACE.get((kind, dict if isinstance(value, dict) else type(value)))
        if method is None:
            return operators.combine(machine, kind, value, operand)
        methods.call_method(machine, value, method, [operand], {})
        return value

    result = machine.each(current, apply) if type(current) is Either else apply(current)
    if result is not current:
        scopes.assign(node.target, result, frame)


def _delete(node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        if frame.machine.catching and isinstance(target, (ast.Name, ast.Attribute)):
            expressions.evaluate(target, frame)  # raises if it isn't there
        elif frame.machine.catching and isinstance(target, ast.Subscript):
            container = expressions.evaluate(target.value, frame)
            containers.get_item(frame.machine, container, expressions.evaluate(target.slice, frame))
        scopes.assign(target, MISSING, frame)


def _assert(node: ast.Assert, frame: Frame) -> None:
    if frame.machine.catching:
        is_true = expressions.truth_of(node.test, frame)
        if is_true is False:
            raise frame.machine.error(AssertionError)
        frame.machine.may_raise += is_true is None


_IN_PLACE: dict[tuple[type, type], str] = {
    (ast.Add, list): "extend",
    (ast.BitOr, set): "update",
    (ast.BitOr, dict): "update",
    (ast.Sub, set): "difference_update",
}
# The lambdas put off looking into modules that import this one.
_HANDLERS: dict[type, Callable[[Any, Frame], Flow | None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.Assert: _assert,
    ast.Pass: lambda node, frame: None,
    ast.Break: lambda node, frame: BREAK,
    ast.Continue: lambda node, frame: CONTINUE,
    ast.Return: lambda node, frame: returning(node.value and expressions.evaluate(node.value, frame)),
    ast.Global: lambda node, frame: scopes.declare(node, frame),
    ast.Nonlocal: lambda node, frame: scopes.declare(node, frame),
    ast.Import: lambda node, frame: imports.run_import(node, frame),
    ast.ImportFrom: lambda node, frame: imports.run_import_from(node, frame),
    ast.FunctionDef: lambda node, frame: definitions.run_def(node, frame),
    ast.AsyncFunctionDef: lambda node, frame: definitions.run_def(node, frame),
    ast.ClassDef: lambda node, frame: definitions.run_class(node, frame),
    ast.If: lambda node, frame: control.run_if(node, frame),
    ast.For: lambda node, frame: control.run_for(node, frame),
    ast.While: lambda node, frame: control.run_while(node, frame),
    ast.Try: lambda node, frame: exceptions.run_try(node, frame),
    ast.With: lambda node, frame: exceptions.run_with(node, frame),
    ast.Raise: lambda node, frame: exceptions.run_raise(node, frame),
}
