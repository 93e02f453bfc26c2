"""The condition under which a fix may warn that an option has no effect. Testing it must change nothing."""

import ast
import copy
from collections.abc import Container, Sequence

from compatcheck.source.guards.gates import Parts, gate_among
from compatcheck.source.guards.values import conjuncts
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import dotted_name, last_name, named_parameters
from compatcheck.syntax.suites import assignments

_PURE_FUNCTIONS = frozenset({"getattr", "hasattr", "isinstance", "bool", "len", "callable", "os.getenv"})
_PURE_METHODS = frozenset({"get", "lower", "upper", "strip"})
_IMPURE = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.GeneratorExp, ast.ListComp, ast.JoinedStr)
_MOST_PASSED = 3  # earlier tests that a fix repeats: more would be hard to read
_OPPOSITES: dict[type, type[ast.cmpop]] = {ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In}


def is_pure(test: ast.expr) -> bool:
    return not any(
        isinstance(node, _IMPURE) or (isinstance(node, ast.Call) and not _is_pure_call(node)) for node in ast.walk(test)
    )


def _is_pure_call(call: ast.Call) -> bool:
    is_method = isinstance(call.func, ast.Attribute)
    return dotted_name(call.func) in _PURE_FUNCTIONS or (is_method and last_name(call) in _PURE_METHODS)


def early_test(gate: str, parts: Parts, at: ast.AST, syntax: BoundTree) -> list[tuple[ast.expr, bool]] | None:
    """The test of `gate` among parts that the code never evaluates without the API, in a form that can't raise."""
    for part, outcome in parts:
        if gate_among([(part, outcome)], at, syntax) == gate or last_name(part).lstrip("_") == gate.lstrip("_"):
            sure = {*named_parameters(syntax.scope_of(at)), *_fields(at, syntax)}
            safe = _defensive(part, sure) if is_pure(part) else None
            return [(safe, outcome)] if safe else None
    return None


def _fields(at: ast.AST, syntax: BoundTree) -> list[str]:
    """The attributes of `self` to which the body of its class gives a value."""
    method = syntax.scope_of(at)
    home = syntax.parent(method) if "self" in named_parameters(method) else None
    members = home.body if isinstance(home, ast.ClassDef) else []
    return [f"self.{dotted_name(target)}" for member in members for target, _ in assignments(member)]


def _defensive(part: ast.expr, sure: Container[str]) -> ast.expr | None:
    """The attribute may be set only where the library is installed, as an option of `argparse` often is."""
    if dotted_name(part) in sure:
        return part
    if isinstance(part, ast.Compare) and all(_is_literal(other) for other in part.comparators):
        left, changed = _defensive(part.left, sure), copy.copy(part)
        changed.left = left or part.left
        return changed if left else None
    if isinstance(part, ast.Attribute) and dotted_name(part):
        owner = _defensive(part.value, sure) if isinstance(part.value, ast.Attribute) else part.value
        return owner and ast.Call(ast.Name("getattr"), [owner, ast.Constant(part.attr), ast.Constant(None)], [])
    if isinstance(part, ast.Call):
        reads_environment = ast.unparse(part).startswith(("os.environ.get(", "os.getenv("))
        has_default = dotted_name(part.func) == "getattr" and len(part.args) == 3
        return part if reads_environment or (has_default and dotted_name(part.args[0]) in sure) else None
    return None


def _is_literal(node: ast.expr) -> bool:
    return all(isinstance(each, ast.Constant) for each in getattr(node, "elts", [node]))


def spelled(parts: Sequence[tuple[ast.expr, bool]]) -> str:
    """The code for all these parts having these outcomes."""
    tests = [part if outcome else _negated(part) for part, outcome in parts]
    is_loose = [len(tests) > 1 and isinstance(test, (ast.BoolOp, ast.IfExp, ast.Lambda)) for test in tests]
    code = " and ".join(
        f"({ast.unparse(t)})" if loose else ast.unparse(t) for t, loose in zip(tests, is_loose, strict=True)
    )
    return code if '"' in code or "\\" in code else code.replace("'", '"')


def _negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _OPPOSITES:
        return ast.Compare(test.left, [_OPPOSITES[type(test.ops[0])]()], test.comparators)
    return ast.UnaryOp(ast.Not(), test)


def leading_statement(test: ast.expr, syntax: BoundTree) -> tuple[ast.stmt, list[tuple[ast.expr, bool]]] | None:
    """The statement above which a new one can test what `test` does, and what must hold there for `test` to be reached.

    For an `elif`, that is the first `if`, and the failure of each test on the way.
    """
    user = syntax.parent(test)
    if isinstance(user, ast.IfExp) and user.test is test:
        test, user = user, syntax.parent(user)
    if not isinstance(user, (ast.If, ast.Assign, ast.AnnAssign, ast.Return)):
        return None
    if test is not getattr(user, "test", getattr(user, "value", None)):
        return None
    passed: list[tuple[ast.expr, bool]] = []
    while isinstance(user, ast.If) and syntax.lines[user.lineno - 1].lstrip().startswith("elif"):
        outer = syntax.parent(user)
        if not isinstance(outer, ast.If) or not is_pure(outer.test) or len(passed) >= _MOST_PASSED:
            return None
        user, passed = outer, [*conjuncts(outer.test, False), *passed]
    return None if syntax.lines[user.lineno - 1][: user.col_offset].strip() else (user, passed)
