"""What stands in for a missing API, and what tests make of it."""

import ast
from collections.abc import Container, Iterator

from compatcheck.model.guards import StandIn
from compatcheck.source.guards.messages import is_message
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, last_name, words_of
from compatcheck.syntax.suites import Suite, call_of, flattened

TRUTH = {StandIn.NONE: False, StandIn.FALSE: False, StandIn.TRUE: True}
_EMPTY_MAKERS = frozenset({"dict", "list", "set", "tuple", "frozenset"})
_DUMMY_NAMES = frozenset({"object", "Any", "NotImplemented", "SimpleNamespace"})
_DUMMY_WORDS = frozenset({"dummy", "mock", "noop", "placeholder", "stub", "missing", "unavailable"})
_PASSING_NAMES = frozenset({"nullcontext"})


def stand_in(value: ast.expr | None) -> StandIn:
    """A constant that isn't empty counts as a dummy, since only its user can say whether it is the real value."""
    if value is None or isinstance(value, ast.Constant):
        constant = value and value.value
        if constant is None:
            return StandIn.NONE
        return StandIn.TRUE if constant is True else StandIn.DUMMY if constant else StandIn.FALSE
    if isinstance(value, (ast.List, ast.Tuple, ast.Set)):
        return _stand_in_for_all(value.elts)
    if isinstance(value, ast.Dict):
        return _stand_in_for_all(value.values)
    if isinstance(value, ast.Call):
        return _stand_in_from_call(value)
    if isinstance(value, ast.JoinedStr) or (isinstance(value, ast.UnaryOp) and isinstance(value.operand, ast.Constant)):
        return StandIn.DUMMY
    return named_stand_in(last_name(value))


def named_stand_in(name: str) -> StandIn:
    if name in _PASSING_NAMES:
        return StandIn.PASSES
    return StandIn.DUMMY if name in _DUMMY_NAMES or not _DUMMY_WORDS.isdisjoint(words_of(name)) else StandIn.REAL


def _stand_in_for_all(items: list[ast.expr]) -> StandIn:
    if not items:
        return StandIn.FALSE
    return StandIn.REAL if any(stand_in(item) is StandIn.REAL for item in items) else StandIn.DUMMY


def _stand_in_from_call(call: ast.Call) -> StandIn:
    name = last_name(call)
    if name == "cast" and len(call.args) == 2:
        return stand_in(call.args[1])
    if name in _EMPTY_MAKERS and not (call.args or call.keywords):
        return StandIn.FALSE
    return StandIn.DUMMY if name == "type" else named_stand_in(name)


def is_idle(statement: ast.stmt) -> bool:
    if call := call_of(statement):
        return is_message(call)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Yield):
        return not isinstance(statement.value.value, ast.Call) or stand_in(statement.value.value) is not StandIn.REAL
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, (ast.Pass, ast.Delete))


def conjuncts(test: ast.expr, outcome: bool) -> Iterator[tuple[ast.expr, bool]]:
    """The parts of a test, each with the truth that it must have for the whole to have `outcome`."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from conjuncts(test.operand, not outcome)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        for value in test.values:
            yield from conjuncts(value, outcome)
    elif isinstance(test, ast.NamedExpr):
        yield from conjuncts(test.value, outcome)
    elif isinstance(test, ast.Call) and dotted_name(test.func) == "bool" and test.args:
        yield from conjuncts(test.args[0], outcome)
    elif (items := joined_items(test)) and (dotted_name(getattr(test, "func", None)) == "all") == outcome:
        for item in items:
            yield from conjuncts(item, outcome)
    else:
        yield test, outcome


def joined_items(test: ast.AST) -> list[ast.expr]:
    """The items of `all([...])` or `any([...])`."""
    if isinstance(test, ast.Call) and len(test.args) == 1 and getattr(test.func, "id", "") in ("all", "any"):
        return getattr(test.args[0], "elts", [])
    return []


def is_computed_truth(value: ast.expr) -> bool:
    """Whether a value is plainly True or False, and no constant."""
    if isinstance(value, ast.BoolOp):
        return all(map(is_computed_truth, value.values[-1:]))
    if isinstance(value, ast.Call):
        is_question = last_name(value).lstrip("_").startswith(("is_", "has_", "supports_"))
        return is_question or dotted_name(value.func) in (
            "bool",
            "all",
            "any",
            "isinstance",
            "issubclass",
            "hasattr",
            "callable",
        )
    return isinstance(value, ast.Compare) or (isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not))


def compared(comparison: ast.Compare, value: StandIn) -> bool | None:
    """The outcome of `name is None` and its like, where the name holds `value`."""
    other = comparison.comparators[0]
    if len(comparison.ops) != 1 or not isinstance(other, ast.Constant) or value not in TRUTH:
        return None
    if not isinstance(comparison.ops[0], (ast.Is, ast.IsNot, ast.Eq, ast.NotEq)):
        return None
    return (stand_in(other) is value) == isinstance(comparison.ops[0], (ast.Is, ast.Eq))


def returned_at_once(suite: Suite) -> StandIn | None:
    """What a suite returns, if it does nothing else."""
    rest = [statement for statement in suite if not is_idle(statement)]
    return stand_in(rest[0].value) if rest and isinstance(rest[0], ast.Return) else None


def only_answers(function: ast.AST, names: Container[str]) -> bool:
    """Whether a function returns nothing but constants, comparisons and these names, so that it can serve as a flag."""
    if not isinstance(function, FUNCTIONS):
        return False
    results = (statement.value for statement in flattened(function.body) if isinstance(statement, ast.Return))
    return all(
        value is None
        or isinstance(value, (ast.Constant, ast.Compare))
        or dotted_name(value) in names
        or last_name(value) in ("hasattr", "is_available")
        for value in results
    )
