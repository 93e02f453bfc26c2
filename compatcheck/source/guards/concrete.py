"""libcst's reading of one guard statement. Importing this module is slow, so do it only on a miss of the memo."""

from collections.abc import Iterator

import libcst as cst
from libcst.helpers import get_full_name_for_node

from compatcheck.source.guards.statement import GuardStatement
from compatcheck.source.semantic.exceptions import ANY_EXCEPTION


def read_statement(code: str) -> GuardStatement | None:
    """`code` holds one `try` or `with`, inside an `if` that lets it keep its indentation. None if libcst refuses it."""
    try:
        statement: cst.CSTNode = cst.parse_module(code).body[0]
    except cst.ParserSyntaxError:
        return None
    if isinstance(statement, cst.If):
        statement = statement.body.body[0]
    if isinstance(statement, (cst.Try, cst.TryStar)):
        caught = [_classes(handler.type) for handler in statement.handlers]
    elif isinstance(statement, cst.With):
        calls = [item.item for item in statement.items if isinstance(item.item, cst.Call)]
        calls = [call for call in calls if _name(call.func).endswith("suppress")] or calls
        caught = [tuple(name for call in calls for argument in call.args for name in _classes(argument.value))]
    else:
        return None
    attempt, remarks = _Collector(), _Collector()
    statement.body.visit(attempt)
    for part in _explaining_parts(statement):
        part.visit(remarks)
    return GuardStatement(tuple(caught), tuple(attempt.imports), tuple(remarks.comments))


def _explaining_parts(statement: cst.Try | cst.TryStar | cst.With) -> Iterator[cst.CSTNode]:
    """Where a comment is about the guard, and not about the work within it."""
    yield from getattr(statement, "handlers", ())
    if not isinstance(statement.body, cst.IndentedBlock):
        yield statement.body
        return
    yield from (statement.body.header, *statement.body.footer)
    for line in statement.body.body:
        if isinstance(line, cst.SimpleStatementLine) and isinstance(line.body[0], (cst.Import, cst.ImportFrom)):
            yield line


def _classes(expression: cst.BaseExpression | None) -> tuple[str, ...]:
    if isinstance(expression, cst.Tuple):
        return tuple(name for element in expression.elements for name in _classes(element.value))
    return (_name(expression) if isinstance(expression, (cst.Name, cst.Attribute)) else ANY_EXCEPTION,)


def _name(node: cst.CSTNode | None) -> str:
    return (get_full_name_for_node(node) if node else None) or ""


class _Collector(cst.CSTVisitor):
    def __init__(self) -> None:
        self.imports: list[str] = []
        self.comments: list[str] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Comment):
            self.comments.append(node.value)
        self.imports += _imported_by(node)
        return True


def _imported_by(node: cst.CSTNode) -> list[str]:
    if isinstance(node, cst.Import):
        return [alias.evaluated_name for alias in node.names]
    if isinstance(node, cst.ImportFrom):
        module = "." * len(node.relative) + _name(node.module)
        if isinstance(node.names, cst.ImportStar):
            return [module]
        return [f"{module}{'.' if node.module else ''}{alias.evaluated_name}" for alias in node.names]
    if isinstance(node, cst.Call) and node.args and _name(node.func).endswith(("import_module", "__import__")):
        literal = node.args[0].value
        return [literal.raw_value] if isinstance(literal, cst.SimpleString) else []
    return []
