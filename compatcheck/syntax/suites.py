"""What a run of statements holds, and whether control leaves it."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from compatcheck.syntax.nodes import DEFINITIONS, dotted_name, last_name

Suite = Sequence[ast.stmt]

# Calls that never return, as they are written. A method such as `browser.quit()` does return.
_EXITS = frozenset(
    {"exit", "quit", "sys.exit", "_sys.exit", "os._exit", "os.abort", "parser.error", "parser.exit"}
    | {"ctx.exit", "ctx.abort", "flask.abort", "pytest.exit", "pytest.skip", "pytest.xfail", "self.skipTest"}
)
_EXIT_NAMES = frozenset(name.rpartition(".")[2] for name in _EXITS)


def is_exit(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node) in _EXIT_NAMES and dotted_name(node.func) in _EXITS


def call_of(statement: ast.stmt) -> ast.Call | None:
    """The call that a statement makes for its effect."""
    value = statement.value if isinstance(statement, ast.Expr) else None
    value = value.value if isinstance(value, ast.Await) else value
    return value if isinstance(value, ast.Call) else None


def inner_suites(statement: ast.stmt) -> list[Suite]:
    """The suites that run as part of a statement, which those of a definition don't."""
    if isinstance(statement, DEFINITIONS):
        return []
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    later = [getattr(statement, field, ()) for field in ("orelse", "finalbody")]
    return [suite for suite in (getattr(statement, "body", ()), *(c.body for c in clauses), *later) if suite]


def flattened(suite: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that run as part of a suite, at any depth."""
    for statement in suite:
        yield statement
        for inner in inner_suites(statement):
            yield from flattened(inner)


def assignments(statement: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Each target with its value, or with the whole value where that can't be taken apart."""
    if not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) or statement.value is None:
        return []
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        parts = target.elts if isinstance(target, (ast.Tuple, ast.List)) else [target]
        values = getattr(statement.value, "elts", []) if parts != [target] else []
        pairs += zip(parts, values if len(values) == len(parts) else [statement.value] * len(parts), strict=True)
    return pairs


def leaves(suite: Suite) -> bool:
    """Whether control never runs off the end of the suite."""
    last = suite[-1] if suite else None
    if isinstance(last, ast.If):
        return leaves(last.body) and leaves(last.orelse)
    if isinstance(last, (ast.With, ast.AsyncWith)):
        return leaves(last.body)
    if isinstance(last, ast.Expr):
        return is_exit(last.value)
    return isinstance(last, (ast.Return, ast.Raise, ast.Continue, ast.Break))
