"""`raise`, `try` and `with`."""

import ast
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from compatcheck.evaluate.domain.journal import Journal
from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.objects import Cause, Class, Instance, RaisedError, SourceLine
from compatcheck.evaluate.domain.values import MISSING, External, Value, either
from compatcheck.evaluate.interpreter import attributes, expressions, scopes, statements, widening
from compatcheck.evaluate.interpreter.flow import Flow, join, then

Block = Callable[[], Flow | None]

_OWN_MANAGERS = (io.StringIO, list)  # what `open` and `os.scandir` give


@dataclass(frozen=True)
class Suppress:
    """A context manager that swallows these exceptions and no others."""

    kinds: tuple[Value, ...] = ()


@dataclass(frozen=True)
class _Handler:
    kinds: Callable[[], Value]
    run: Callable[[RaisedError], Flow | None]


def is_a(machine: Machine, error: RaisedError, kinds: Value) -> bool | None:
    if kinds is BaseException:
        return True
    return attributes.is_subclass(machine, error.value.cls, kinds) if type(error.value) is Instance else None


def ends_import(error: RaisedError, frame: Frame) -> bool:
    """Whether we trust an error enough to let it fail the running module."""
    return error.is_proven or (error.cause is Cause.RAISE and frame.machine.journal is not None)


def run_raise(node: ast.Raise, frame: Frame) -> None:
    machine, handled = frame.machine, frame.handling
    if node.exc is None:
        raise handled or machine.error(RuntimeError, "no active exception")
    value = _exception(node.exc, frame)
    if handled and value is handled.value:
        raise handled
    error = RaisedError(value, Cause.RAISE, (SourceLine(frame.source, node.lineno),), owner=frame.module)
    # A function's complaint often rests on state that calls which we put off would have changed.
    error.is_proven = frame.function is None or bool(is_a(machine, error, ImportError))
    if handled and handled.cause is Cause.OPERATION:
        error.is_proven = False
    elif handled and handled.is_proven and handled.owner and is_a(machine, error, AttributeError) is False:
        error = replace(handled, value=value)
    raise error


def _exception(node: ast.expr, frame: Frame) -> Value:
    """What is raised. A constructor is not run, since only the class and the message matter."""
    machine = frame.machine
    call = node if isinstance(node, ast.Call) else None
    value = machine.force(expressions.evaluate(call.func if call else node, frame))
    if type(value) is Class or isinstance(value, type):
        return Instance(
            value, {"args": tuple(map(machine.force, expressions.sequence(call.args if call else [], frame)))}
        )
    return machine.force(expressions.evaluate(node, frame)) if call else value


def run_try(node: ast.Try, frame: Frame) -> Flow | None:
    handlers = [
        _Handler(
            partial(expressions.evaluate, clause.type, frame) if clause.type else lambda: BaseException,
            partial(_run_clause, clause, frame),
        )
        for clause in node.handlers
    ]
    body, orelse = (partial(statements.run_block, block, frame) for block in (node.body, node.orelse))
    try:
        flow = _guard(frame.machine, body, handlers, orelse) if handlers else body()
    except RaisedError:
        final = statements.run_block(node.finalbody, frame)
        if final is None:
            raise
        return final
    final = statements.run_block(node.finalbody, frame)
    return flow if final is None else join([final, flow]) if final.falls else final


def _run_clause(clause: ast.ExceptHandler, frame: Frame, error: RaisedError) -> Flow | None:
    outer, frame.handling = frame.handling, error
    if clause.name:
        scopes.bind(frame, clause.name, error.value)
    try:
        return statements.run_block(clause.body, frame)
    finally:
        frame.handling = outer
        if clause.name:
            scopes.bind(frame, clause.name, MISSING)


def _guard(machine: Machine, body: Block, handlers: Sequence[_Handler], orelse: Block) -> Flow | None:
    may_raise = machine.may_raise
    machine.catching += 1
    try:
        flow, error, changes = machine.attempt(body)
    finally:
        machine.catching -= 1
    is_doubtful = machine.may_raise != may_raise
    takers = _takers(machine, error, handlers) if error else []

    def as_seen(handler: _Handler | None) -> Flow | None:
        machine.merge([changes, Journal()] if error and is_doubtful else [changes])
        if error is None:
            return then(machine, flow, orelse)
        if handler is None:
            raise error
        return handler.run(error)

    def interrupted(handler: _Handler) -> Flow | None:
        machine.merge([changes, Journal()])
        for table, key, value in changes.passed:
            machine.store(table, key, either([table.get(key, MISSING), value]))
        return handler.run(RaisedError(machine.unknown("it is an exception"), Cause.RAISE))

    seen = [partial(as_seen, handler) for handler in takers or [None]]
    unseen = [partial(interrupted, handler) for handler in handlers if is_doubtful and handler not in takers]
    return join(machine.fork([*seen, *unseen], len(seen))) if len(seen) + len(unseen) > 1 else seen[0]()


def _takers(machine: Machine, error: RaisedError, handlers: Sequence[_Handler]) -> list[_Handler | None]:
    """The handlers that may take an error, with None last if it may escape them all."""
    takers: list[_Handler | None] = []
    for handler in handlers:
        matches = is_a(machine, error, handler.kinds())
        if matches is not False:
            takers.append(handler)
        if matches:
            return takers
    return [*takers, None]


def run_with(node: ast.With, frame: Frame) -> Flow | None:
    machine = frame.machine
    kinds: list[Value] = []
    is_opaque = False
    for item in node.items:
        manager = expressions.evaluate(item.context_expr, frame)
        if isinstance(manager, Suppress):
            kinds += manager.kinds
        elif not isinstance(manager, _OWN_MANAGERS):
            is_opaque = is_opaque or not _is_standard(item.context_expr, frame)
        if item.optional_vars:
            entered = manager if isinstance(manager, _OWN_MANAGERS) else machine.spread(manager)
            scopes.assign(item.optional_vars, entered, frame)
    body = partial(statements.run_block, node.body, frame)
    if kinds:
        return _guard(machine, body, [_Handler(lambda: tuple(kinds), lambda _: None)], lambda: None)
    try:
        return body()
    except RaisedError:
        if not is_opaque:
            raise
    # The manager may swallow the error, or may have set things up so that there is none.
    widening.skip_statement(node, frame, machine.unknown("it is set under a context manager that may hide an error"))
    return None


def _is_standard(node: ast.expr, frame: Frame) -> bool:
    while isinstance(node, (ast.Call, ast.Attribute)):
        node = node.func if isinstance(node, ast.Call) else node.value
    root = frame.peek(node.id) if isinstance(node, ast.Name) else None
    return root is MISSING or (type(root) is External and root.is_standard and root.name != "contextlib")
