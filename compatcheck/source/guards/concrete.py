"""libcst's reading of one guard statement. Importing this module is slow, so do it only on a miss of the memo."""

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
    collector = _Collector(statement.body)
    statement.visit(collector)
    return GuardStatement(tuple(caught), tuple(collector.imports), tuple(collector.comments))


def _classes(expression: cst.BaseExpression | None) -> tuple[str, ...]:
    if isinstance(expression, cst.Tuple):
        return tuple(name for element in expression.elements for name in _classes(element.value))
    return (_name(expression) if isinstance(expression, (cst.Name, cst.Attribute)) else ANY_EXCEPTION,)


def _name(node: cst.CSTNode | None) -> str:
    return (get_full_name_for_node(node) if node else None) or ""


class _Collector(cst.CSTVisitor):
    """Gathers the attempt's imports, and the whole statement's comments."""

    def __init__(self, attempt: cst.BaseSuite) -> None:
        self._attempt = attempt
        self._in_attempt = False
        self.imports: list[str] = []
        self.comments: list[str] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._in_attempt |= node is self._attempt
        if isinstance(node, cst.Comment):
            self.comments.append(node.value)
        elif self._in_attempt:
            self.imports += _imported_by(node)
        return True

    def on_leave(self, original_node: cst.CSTNode) -> None:
        self._in_attempt &= original_node is not self._attempt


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
