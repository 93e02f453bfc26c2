"""Which functions are pytest fixtures, and which parameters receive one."""

import ast
import functools

from compatcheck.source.semantic.blocks import Scope, ScopeKind
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import FUNCTIONS, last_name, string_at


def fixture_name(function: ast.AST) -> str | None:
    for decorator in function.decorator_list if isinstance(function, FUNCTIONS) else ():
        if last_name(decorator) == "fixture":
            chosen = string_at(decorator, 1, "name") if isinstance(decorator, ast.Call) else None
            return chosen or getattr(function, "name", None)
    return None


class FixtureParameters:
    def __init__(self, index: SemanticIndex) -> None:
        self._index = index

    def may_be_overridden(self, function: Scope, parameter: ast.arg) -> bool | None:
        """None if pytest passes no fixture for it. True where the function may also run for tests in other files."""
        node, owner = function.node, function.parent
        if not isinstance(node, FUNCTIONS) or owner is None or owner.kind is ScopeKind.FUNCTION:
            return None
        is_fixture = fixture_name(node) is not None
        if not (is_fixture or node.name.startswith("test")) or parameter.arg in self._parametrized:
            return None
        names = [_written(each) for each in node.decorator_list]
        mocks = sum(name.endswith((".patch", ".patch.object")) for name in names)  # each may fill the next parameter
        first = mocks + (owner.kind is ScopeKind.CLASS)
        required = node.args.args[first : len(node.args.args) - len(node.args.defaults)]
        # Another decorator, such as one of hypothesis, may pass any argument.
        is_plain = mocks + sum(name.endswith(".fixture") or ".mark." in name for name in names) == len(names)
        return (is_fixture or owner.kind is ScopeKind.CLASS) if is_plain and parameter in required else None

    @functools.cached_property
    def _parametrized(self) -> set[str]:
        calls = (node for node, _, _ in self._index.references if last_name(node) == "parametrize")
        firsts = (first for call in calls for first in [*getattr(call, "args", ()), *getattr(call, "keywords", ())][:1])
        texts = (node.value for first in firsts for node in ast.walk(first) if isinstance(node, ast.Constant))
        return {name.strip() for text in texts for name in str(text).split(",")}


def _written(decorator: ast.expr) -> str:
    return "." + ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
