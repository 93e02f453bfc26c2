"""Whether a name that is unbound or None is used with no check."""

import ast
from collections.abc import Iterator

from compatcheck.source.guards.model import Binding, StandIn
from compatcheck.source.guards.syntax import (
    DEFINITIONS,
    FUNCTIONS,
    TRIES,
    FileSyntax,
    dotted,
    flattened,
    last_name,
    names_in,
    reads,
    words_of,
)
from compatcheck.source.guards.traces import call_of

# A test or a call with one of these words may well stand for the library's presence.
_CHECKING_WORDS = frozenset(
    {"available", "installed", "supported", "supports", "support", "version", "has", "have", "spec", "checking"}
    | {"require", "requires", "ensure", "skipif", "importorskip", "globals", "locals", "modules"}
)
_CRASHES = frozenset({"NameError", "UnboundLocalError", "AttributeError", "TypeError", "Exception", "BaseException"})
_MOST_CALLERS = 3  # how far up a chain of calls a check is looked for


def fails(use: ast.expr, binding: Binding, syntax: FileSyntax) -> bool:
    """Whether reading the name here raises."""
    if not binding.is_api or binding.called or _is_never_evaluated(use, syntax):
        return False
    if binding.value is not StandIn.NONE:
        return binding.value is StandIn.UNBOUND
    match syntax.parent(use):
        case ast.Call(func=function, args=arguments) as call:
            return function is use or (last_name(call) in ("isinstance", "issubclass") and use in arguments[1:])
        case ast.Subscript(value=value):
            return value is use
        case ast.Attribute() | ast.ClassDef() | ast.withitem():
            return True
        case ast.FunctionDef(decorator_list=decorators) | ast.AsyncFunctionDef(decorator_list=decorators):
            return use in decorators
    return False


def _is_never_evaluated(use: ast.expr, syntax: FileSyntax) -> bool:
    for child, parent in syntax.lineage(use):
        if child is getattr(parent, "annotation", None) or child is getattr(parent, "returns", None):
            is_local = isinstance(parent, ast.AnnAssign) and isinstance(syntax.scope_of(parent), FUNCTIONS)
            return is_local or "import annotations" in syntax.text
    return False


class Checks:
    """Finds anything on the way to a use that may keep it from running without the API. In doubt, it does."""

    def __init__(self, syntax: FileSyntax, flags: set[str], libraries: set[str]) -> None:
        self._syntax = syntax
        self._flags = flags
        self._libraries = [words for library in libraries if (words := words_of(library))]

    def cover(self, use: ast.AST, callers: int = _MOST_CALLERS) -> bool:
        if any(map(self._is_check, self._tests_before(use))):
            return True
        owners = [parent for _, parent in self._syntax.lineage(use) if isinstance(parent, DEFINITIONS)]
        if not owners or not callers or self._syntax.scope_of(use) is self._syntax.tree:
            return self._is_caught(use)
        return self._is_caught(use) or self._cover_definition(owners[-1], callers)

    def _cover_definition(self, owner: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, callers: int) -> bool:
        """Whether a class checks in any of its methods, or the file reaches a definition behind a check."""
        if isinstance(owner, ast.ClassDef):
            methods = (member.body for member in owner.body if isinstance(member, FUNCTIONS))
            tests = (test for body in methods for statement in flattened(body) for test in _tests_of(statement))
            if any(not self._flags.isdisjoint(self._names_tested(test)) for test in tests):
                return True
        mentions = filter(reads, self._syntax.occurrences(owner.name, self._syntax.tree))
        return any(self.cover(mention, callers - 1) for mention in mentions)

    def _names_tested(self, test: ast.expr) -> set[str]:
        is_statement = isinstance(test, ast.Call) and isinstance(self._syntax.parent(test), ast.Expr)
        return {dotted(getattr(test, "func", None))} if is_statement else names_in(test)

    def _is_caught(self, use: ast.AST) -> bool:
        for child, parent in self._syntax.local_lineage(use):
            if isinstance(parent, TRIES) and child in parent.body:
                caught = [names_in(handler.type) if handler.type else _CRASHES for handler in parent.handlers]
                if any(not _CRASHES.isdisjoint(names) for names in caught):
                    return True
            if isinstance(parent, ast.With) and any(last_name(i.context_expr) == "suppress" for i in parent.items):
                return True
        return False

    def _tests_before(self, use: ast.AST) -> Iterator[ast.AST]:
        for child, parent in self._syntax.lineage(use):
            if isinstance(parent, (ast.If, ast.IfExp, ast.While)) and child is not parent.test:
                yield parent.test
            elif isinstance(parent, ast.BoolOp):
                yield from parent.values[: [*map(id, parent.values)].index(id(child))]
            elif isinstance(parent, DEFINITIONS) and isinstance(child, ast.stmt):
                yield from parent.decorator_list
            for generator in getattr(parent, "generators", ()):
                yield from (test for test in generator.ifs if child is not generator)
            earlier = self._syntax.siblings(child)[0]
            if parent is self._syntax.tree:  # where little but an exit has a bearing on what follows
                earlier = [statement for statement in earlier if _may_stop(statement)]
            for statement in flattened(earlier):
                yield from (test for test in _tests_of(statement) if _may_stop(statement))

    def _is_check(self, test: ast.AST) -> bool:
        names = names_in(test)
        texts = [node.value for node in ast.walk(test) if isinstance(node, ast.Constant) and type(node.value) is str]
        words = words_of(" ".join([*names, *texts]))
        if isinstance(test, ast.Call) and isinstance(self._syntax.parent(test), ast.Expr):
            is_helper = dotted(test.func) in self._flags
            return is_helper or not words_of(last_name(test)).isdisjoint({"check", "verify", *_CHECKING_WORDS})
        if not self._flags.isdisjoint(names) or not _CHECKING_WORDS.isdisjoint(words):
            return True
        return any(library <= words for library in self._libraries)


def _tests_of(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, (ast.If, ast.Assert)):
        return [statement.test]
    call = call_of(statement)
    return [call] if call else []


def _may_stop(statement: ast.stmt) -> bool:
    stops = (ast.Raise, ast.Return, ast.Continue, ast.Break, ast.Assert)
    if call_of(statement):
        return True
    return any(
        isinstance(inner, stops) or (isinstance(inner, ast.Expr) and last_name(inner.value) in ("exit", "skip"))
        for inner in flattened([statement])
    )
