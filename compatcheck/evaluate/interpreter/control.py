"""Branches and loops, over conditions and items that may be unknown."""

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.journal import Journal
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Frame, Machine
from compatcheck.evaluate.domain.values import (
    MISSING,
    SCALARS,
    Marker,
    More,
    Text,
    Unknown,
    Value,
    if_there,
    may_be_missing,
    more,
    same,
    widened,
)
from compatcheck.evaluate.interpreter import containers, expressions, scopes, statements
from compatcheck.evaluate.interpreter.flow import Flow, join, then

Turn = Callable[[Value], Flow | None]


def run_if(node: ast.If, frame: Frame) -> Flow | None:
    is_true = expressions.truth_of(node.test, frame)
    if is_true is None and _imports_unless_lazy(node, frame):
        # Either way the names are these, but only the lazy way can't fail the import.
        frame.machine.perhaps(lambda: statements.run_block(node.body, frame))
        imported = (alias for inner in node.body if isinstance(inner, ast.ImportFrom) for alias in inner.names)
        for name in (alias.asname or alias.name for alias in imported):
            if "__getattr__" in frame.names and name in frame.names:
                scopes.bind(frame, name, if_there(frame.names[name]))
        return None
    if is_true is None:
        sides = [lambda: _run_narrowed(node, frame), lambda: statements.run_block(node.orelse, frame)]
        return join(frame.machine.fork(sides))
    if frame.names is frame.module.names and _is_about_type_checking(node.test):
        frame.module.hints += node.orelse if is_true else node.body
    return statements.run_block(node.body if is_true else node.orelse, frame)


def _imports_unless_lazy(node: ast.If, frame: Frame) -> bool:
    """As `if TYPE_CHECKING or not install_lazy_loader():` does at the top level of a module."""
    match node:
        case ast.If(ast.BoolOp(ast.Or(), [first, ast.UnaryOp(ast.Not(), ast.Call())]), _, []):
            return frame.names is frame.module.names and _is_about_type_checking(first)
    return False


def _run_narrowed(node: ast.If, frame: Frame) -> Flow | None:
    _narrow([node.test], frame)
    return statements.run_block(node.body, frame)


def _narrow(tests: Iterable[ast.expr], frame: Frame) -> None:
    """Where `name.startswith("A")` holds, a key made of that name can only be one that starts so."""
    for test in tests:
        match test:
            case ast.BoolOp(ast.And(), parts):
                _narrow(parts, frame)
            case ast.Call(ast.Attribute(ast.Name(name), "startswith"), [ast.Constant(str(prefix))]):
                if type(value := frame.names.get(name)) is Unknown:
                    scopes.bind(frame, name, Text(prefix, value))


def _is_about_type_checking(test: ast.expr) -> bool:
    words = (getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(test))
    return any(word.endswith(("TYPE_CHECKING", "MYPY")) for word in words)


def run_for(node: ast.For, frame: Frame) -> Flow | None:
    def turn(item: Value) -> Flow | None:
        scopes.assign(node.target, item, frame)
        return statements.run_block(node.body, frame)

    items = containers.items_of(frame.machine, expressions.evaluate(node.iter, frame))
    return _finish(_loop_statement(frame, items, turn), node.orelse, frame)


def run_while(node: ast.While, frame: Frame) -> Flow | None:
    def turns() -> Iterable[Value]:
        for _ in range(limits.LOOP_TURNS):
            is_true = expressions.truth_of(node.test, frame)
            if is_true is False:
                return
            if is_true is None or machine.may_raise > may_raise + 50:
                yield more(machine.unknown("it is computed by a loop of unknown length"))
                return
            yield None
        raise LimitError("takes too many steps to evaluate")

    def turn(_: Value) -> Flow | None:
        flow = statements.run_block(node.body, frame)
        machine.may_raise += 25 * bool(flow and flow.falls)  # it may have ended, so more turns tell little
        return flow

    machine, may_raise = frame.machine, frame.machine.may_raise
    return _finish(_loop_statement(frame, turns(), turn), node.orelse, frame)


def _loop_statement(frame: Frame, items: Iterable[Value], turn: Turn) -> Flow:
    """All the turns share one budget."""
    resumes, frame.resumes = frame.resumes, False
    try:
        return _loop(frame.machine, items, turn)
    finally:
        frame.resumes = resumes


def _loop(machine: Machine, items: Iterable[Value], turn: Turn) -> Flow:
    """Run the turns of a loop. The result falls through if the items may run out."""
    breaks = False
    returns: tuple[Value, ...] = ()
    for item in items:
        machine.spend(1)
        is_optional = type(item) is More or may_be_missing(item)
        flow: Flow | Literal[Marker.MISSING] | None
        if type(item) is More:
            flow = _any_number_of_turns(machine, item, turn)
        elif is_optional or breaks or returns:
            flow = machine.perhaps(lambda item=item: turn(if_there(item)))  # type: ignore[misc]
        else:
            flow = turn(item)
        if flow is None:
            continue
        flow = Flow() if flow is MISSING else flow
        breaks, returns = breaks or flow.breaks, returns + flow.returns
        if not (is_optional or flow.falls or flow.continues):
            return Flow(False, breaks, False, returns)
    return Flow(True, breaks, False, returns)


def _any_number_of_turns(machine: Machine, item: More, turn: Turn) -> Flow | None:
    """Run a turn, forget the variables that it changes, and if there were any, run one more."""
    flows = []
    machine.may_raise += 1
    for _ in range(2):
        outcome = machine.attempt(lambda: turn(widened(item)))
        machine.misses += outcome.error is not None
        flows.append(outcome.result)
        is_stable = True
        for (identity, key), (table, value) in outcome.changes.entries.items():
            before = table.get(key, MISSING)
            if type(before) in SCALARS | {tuple, list} and value is not MISSING and not same(before, value):
                outcome.changes.entries[identity, key], is_stable = (table, _widened(value, item)), False
        machine.merge([outcome.changes, Journal()])
        if is_stable:
            break
    return join(flows)


def _widened(value: Value, item: More) -> Value:
    return [*value, item] if type(value) is list else widened(item)


def _finish(flow: Flow, orelse: list[ast.stmt], frame: Frame) -> Flow | None:
    """Run a loop's `else`, and turn its `break` into falling through."""
    exits = flow._replace(breaks=False)
    if not flow.falls:
        after = exits
    elif flow.breaks or flow.returns:
        after = then(frame.machine, exits, lambda: statements.run_block(orelse, frame)) or exits
    else:
        return statements.run_block(orelse, frame)
    after = after._replace(falls=after.falls or flow.breaks)
    return after if after.returns or after.breaks or after.continues else None


def comprehend(clauses: Sequence[ast.comprehension], source: Value, frame: Frame, produce: Callable[[], None]) -> None:
    clause, *rest = clauses

    def go_on() -> None:
        if rest:
            comprehend(rest, expressions.evaluate(rest[0].iter, frame), frame, produce)
        else:
            produce()

    def go_on_narrowed() -> None:
        _narrow(clause.ifs, frame)
        go_on()

    def turn(item: Value) -> None:
        scopes.assign(clause.target, item, frame)
        is_kept = expressions.truth_of(ast.BoolOp(ast.And(), clause.ifs), frame) if clause.ifs else True
        if is_kept:
            go_on()
        elif is_kept is None:
            frame.machine.perhaps(go_on_narrowed)

    _loop(frame.machine, containers.items_of(frame.machine, source), turn)
