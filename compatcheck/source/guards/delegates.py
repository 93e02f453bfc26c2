"""What a handler hands over to: the functions that it calls, imports or assigns, which may be the project's own.

Only linking shows what they do. So a handler that has any is summarised twice, once as if they did nothing.
"""

import ast

from compatcheck.source.guards.losses import optional_imports
from compatcheck.source.semantic.blocks import Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.summaries.references import is_followed
from compatcheck.syntax.nodes import bound_name, dotted_name
from compatcheck.syntax.suites import Suite, call_of

Delegate = tuple[str, str]  # as in `Guard.delegates`


def without_delegates(handler: Suite, syntax: BoundTree) -> tuple[tuple[Delegate, ...], Suite]:
    """The delegates, and the handler with a stand-in for each."""
    delegates: list[Delegate] = []
    idle: list[ast.stmt] = []
    for statement in handler:
        value = call_of(statement) or getattr(statement, "value", None)
        name = dotted_name(value.func if isinstance(value, ast.Call) else value)
        if isinstance(statement, ast.ImportFrom) and optional_imports(statement):
            delegates += [("." * statement.level + (statement.module or ""), each.name) for each in statement.names]
            idle += [_stub(bound_name(alias), statement) for alias in statement.names]
        elif not name or not _may_be_own(name, syntax.scope_at(statement), syntax):
            idle.append(statement)
        elif isinstance(statement, ast.Assign) and all(map(dotted_name, statement.targets)):
            delegates.append(("", name))
            idle += [_stub(dotted_name(target), statement) for target in statement.targets]
        elif isinstance(statement, (ast.Expr, ast.Return)) and isinstance(value, ast.Call):
            delegates.append(("", name))
            idle.append(_placed("return None" if isinstance(statement, ast.Return) else "pass", statement))
        else:
            idle.append(statement)
    return tuple(dict.fromkeys(delegates)), idle


def _may_be_own(name: str, scope: Scope, syntax: BoundTree) -> bool:
    root, *attributes = name.split(".")
    if root in ("self", "cls"):
        return len(attributes) == 1
    return "logger" not in root.lower() and is_followed(root, scope, syntax.index)


def _stub(name: str, statement: ast.stmt) -> ast.stmt:
    return _placed(f"{name} = lambda given: given", statement) if name != "*" else statement


def _placed(code: str, statement: ast.stmt) -> ast.stmt:
    return ast.increment_lineno(ast.parse(code).body[0], statement.lineno - 1)
