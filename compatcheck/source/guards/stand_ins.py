"""What a call of a function or class gives, where that is only a stand-in for the real thing."""

import ast
from collections.abc import Collection, Mapping

from compatcheck.model.guards import StandIn
from compatcheck.source.guards.messages import speaks
from compatcheck.source.guards.values import is_idle, stand_in
from compatcheck.syntax.nodes import DEFINITIONS, FUNCTIONS, dotted_name, last_name, parameters_of, walk
from compatcheck.syntax.suites import Suite, assignments

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda

_INSPECTING = frozenset({"callable", "len", "isinstance"})
_MOST_STATEMENTS = 8  # of a stub


def result_of(definition: Definition, given: Collection[str] = ()) -> StandIn:
    """REAL for an implementation. `given` holds the parameters of the functions around it."""
    if isinstance(definition, ast.ClassDef):
        return _instance_of(definition)
    if isinstance(definition, ast.Lambda):
        return _returned(definition.body, _parameters(definition), given, {})
    body = [statement for statement in definition.body[: _MOST_STATEMENTS + 1] if not is_idle(statement)]
    if len(definition.body) > _MOST_STATEMENTS:
        return StandIn.REAL
    if not body:
        if any(map(speaks, definition.body)):
            return StandIn.RAISES
        is_context = any(last_name(each).endswith("contextmanager") for each in definition.decorator_list)
        return StandIn.PASSES if is_context else StandIn.NONE
    if isinstance(body[0], ast.Raise):
        return StandIn.RAISES
    if not isinstance(body[0], (*DEFINITIONS, ast.Return, ast.If)):
        return StandIn.REAL
    results = _results(body, _parameters(definition), given, {})
    if StandIn.REAL in results or not results:
        return StandIn.REAL
    if StandIn.RAISES in results or any(map(speaks, definition.body)):
        return StandIn.RAISES
    if StandIn.PASSES in results:
        return StandIn.PASSES
    return results.pop() if len(results) == 1 else StandIn.REAL


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    return {parameter.arg for parameter in parameters_of(function.args)}


def _results(suite: Suite, own: set[str], given: Collection[str], inner: dict[str, StandIn]) -> set[StandIn]:
    """A stub may only define stubs, look at the kind of its arguments, and return."""
    results: set[StandIn] = set()
    for statement in suite:
        if isinstance(statement, DEFINITIONS):
            inner[statement.name] = result_of(statement, {*given, *own})
        elif isinstance(statement, ast.Return):
            results.add(_returned(statement.value, own, given, inner))
        elif isinstance(statement, ast.If) and _only_inspects(statement.test):
            results |= _results([*statement.body, *statement.orelse], own, given, inner)
        elif not is_idle(statement):
            return {StandIn.REAL}
    return results


def _only_inspects(test: ast.expr) -> bool:
    """As `if args and callable(args[0]):` does, in a decorator that works with or without parentheses."""
    nodes = list(walk(test))
    calls = [last_name(node) for node in nodes if isinstance(node, ast.Call)]
    if "isinstance" in calls and "callable" not in calls:
        return False  # it treats some kinds of input in another way
    return _INSPECTING.issuperset(calls) and not any(isinstance(node, ast.Attribute) for node in nodes)


def _returned(value: ast.expr | None, own: set[str], given: Collection[str], inner: Mapping[str, StandIn]) -> StandIn:
    value = value.value if isinstance(value, ast.Await) else value
    if isinstance(value, ast.IfExp) and _only_inspects(value.test):
        results = {_returned(branch, own, given, inner) for branch in (value.body, value.orelse)}
        return StandIn.PASSES if results == {StandIn.PASSES} else StandIn.REAL
    if isinstance(value, ast.Lambda):
        return _wrapping(result_of(value, {*given, *own}))
    name = dotted_name(value.value if isinstance(value, ast.Subscript) and _is_first(value) else value)
    if name in own or name in given:
        return StandIn.PASSES
    callee = dotted_name(value.func) if isinstance(value, ast.Call) else ""
    if (name or callee) in inner:
        return _wrapping(inner[name or callee])
    if isinstance(value, ast.Call) and callee in given and _only_forwards(value, own):
        return StandIn.PASSES  # a wrapper that just calls what it wraps
    return stand_in(value)


def _is_first(item: ast.Subscript) -> bool:
    return dotted_name(item.value).lstrip("_") in ("args", "a") and getattr(item.slice, "value", None) == 0


def _wrapping(inner: StandIn) -> StandIn:
    """A decorator is as real as its wrapper."""
    return inner if inner in (StandIn.REAL, StandIn.RAISES, StandIn.PASSES) else StandIn.DUMMY


def _only_forwards(call: ast.Call, own: set[str]) -> bool:
    arguments = (getattr(each, "value", each) for each in (*call.args, *call.keywords))
    return all(dotted_name(argument) in own for argument in arguments)


def _instance_of(definition: ast.ClassDef) -> StandIn:
    members = [member for member in definition.body if isinstance(member, DEFINITIONS)]
    results = {_member_result(member) for member in members}
    has_fields = any(
        stand_in(value) is not StandIn.NONE for member in definition.body for _, value in assignments(member)
    )
    has_base = any(
        last_name(base) != "object" and not last_name(base).startswith("Context") for base in definition.bases
    )
    if StandIn.RAISES in results and StandIn.REAL not in results:
        return StandIn.RAISES
    only_holds_data = [member.name for member in members] == ["__init__"] and result_of(members[0]) is StandIn.REAL
    if StandIn.REAL in results or has_fields or has_base or only_holds_data:
        return StandIn.REAL
    return StandIn.PASSES if any(member.name != "__init__" for member in members) else StandIn.DUMMY


def _member_result(member: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> StandIn:
    if isinstance(member, FUNCTIONS) and member.name == "__init__":
        acts = [statement for statement in member.body if not is_idle(statement)]
        kept = [[dotted_name(value) in _parameters(member) for _, value in assignments(each)] for each in acts]
        if kept and all(each and all(each) for each in kept):
            return StandIn.NONE  # it only keeps its arguments
    return result_of(member)
