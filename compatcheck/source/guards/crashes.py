"""Whether a name that is unbound or None is used with no check."""

import ast
import itertools
from collections.abc import Iterator

from compatcheck.model.guards import Flag, StandIn
from compatcheck.source.guards.messages import speaks
from compatcheck.syntax.nodes import DEFINITIONS, FUNCTIONS, TRIES, dotted_name, last_name, names_in, reads, words_of
from compatcheck.syntax.suites import call_of, flattened, leaves
from compatcheck.syntax.tree import FileSyntax

# A test or a call with one of these words may well stand for the library's presence.
_CHECKING_WORDS = frozenset(
    {"available", "installed", "supported", "supports", "support", "version", "has", "have", "spec", "checking"}
    | {"require", "requires", "ensure", "skipif", "importorskip", "globals", "locals", "modules"}
)
_CRASHES = frozenset({"NameError", "UnboundLocalError", "AttributeError", "TypeError", "Exception", "BaseException"})
_MOST_CALLERS = 40  # definitions that are searched for a check; past that, one is assumed


def fails(use: ast.expr, binding: Flag, syntax: FileSyntax) -> bool:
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
            return is_local or _postpones_annotations(syntax.tree)
    return False


def _postpones_annotations(tree: ast.Module) -> bool:
    futures = (node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in futures for alias in node.names)


class Checks:
    """Finds anything on the way to a use that may keep it from running without the API. In doubt, it does."""

    def __init__(self, syntax: FileSyntax, flags: set[str], libraries: set[str], guard: ast.AST | None) -> None:
        self._syntax = syntax
        self._flags = flags
        self._libraries = [words for library in libraries if (words := words_of(library))]
        self._guard = guard
        self._covered: dict[ast.AST, bool] = {}
        self._checking: dict[ast.stmt, bool] = {}  # `functools.cache` on a method would keep the tree in a cycle

    def cover(self, use: ast.AST) -> bool:
        for child, parent in self._syntax.lineage(use):
            if parent is self._guard or any(self._is_check(test) for test in _tests_on_the_way(child, parent)):
                return True
            if isinstance(parent, ast.If) and child in parent.body and _tests_foreign_type(parent.test):
                return True
            if any(map(self._stops_unless_present, self._syntax.siblings(child)[0])):
                return True
        owners = (owner for child, owner in self._syntax.lineage(use) if isinstance(child, ast.stmt))
        return self._is_caught(use) or any(self._cover_definition(o) for o in owners if isinstance(o, DEFINITIONS))

    def _cover_definition(self, owner: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
        """Whether a class checks in any of its methods, or the file reaches a definition behind a check."""
        home = self._syntax.scope_of(owner)
        if owner not in self._covered and not isinstance(home, ast.ClassDef) and len(self._covered) < _MOST_CALLERS:
            self._covered[owner] = False  # until it is known, for definitions that mention each other
            methods = [
                member for member in owner.body if isinstance(owner, ast.ClassDef) and isinstance(member, FUNCTIONS)
            ]
            tests = (_test_of(statement) for method in methods for statement in flattened(method.body))
            mentions = filter(reads, self._syntax.occurrences(owner.name, home))
            self._covered[owner] = any(test and self._is_sure_check(test) for test in tests) or any(
                map(self.cover, mentions)
            )
        return self._covered.get(owner, not isinstance(home, ast.ClassDef))

    def _is_caught(self, use: ast.AST) -> bool:
        for child, parent in self._syntax.local_lineage(use):
            if isinstance(parent, TRIES) and child in parent.body:
                caught = [names_in(handler.type) if handler.type else _CRASHES for handler in parent.handlers]
                if any(not _CRASHES.isdisjoint(names) for names in caught):
                    return True
            if isinstance(parent, ast.With) and any(last_name(i.context_expr) == "suppress" for i in parent.items):
                return True
        return False

    def _stops_unless_present(self, statement: ast.stmt) -> bool:
        if statement not in self._checking:
            self._checking[statement] = self._is_checking_statement(statement)
        return self._checking[statement]

    def _is_checking_statement(self, statement: ast.stmt) -> bool:
        """At module level, a check is taken to be about this library only if it says so."""
        is_check = self._is_sure_check if self._syntax.parent(statement) is self._syntax.tree else self._is_check
        tests = ((inner, _test_of(inner)) for inner in flattened([statement]))
        return any(test and is_check(test) and _may_stop(inner) for inner, test in tests)

    def _is_check(self, test: ast.expr) -> bool:
        words = _words(test)
        # A question with no arguments, like `is_npu()`, can only be about the environment.
        is_question = isinstance(test, ast.Call) and "is" in words and (self._names_library(words) or _is_bare(test))
        return is_question or not self._flags.isdisjoint(names_in(test)) or not _CHECKING_WORDS.isdisjoint(words)

    def _is_sure_check(self, test: ast.expr) -> bool:
        if not self._flags.isdisjoint(names_in(test)):
            return True
        words = _words(test)
        return (
            "version" not in words and not words.isdisjoint({"check", *_CHECKING_WORDS}) and self._names_library(words)
        )

    def _names_library(self, words: set[str]) -> bool:
        return any(library <= words for library in self._libraries)


def _tests_on_the_way(child: ast.AST, parent: ast.AST) -> Iterator[ast.expr]:
    """The tests and decorators that decide whether `parent` runs `child`."""
    if isinstance(parent, (ast.If, ast.IfExp, ast.While)) and child is not parent.test:
        yield parent.test
    elif isinstance(parent, ast.BoolOp):
        yield from itertools.takewhile(lambda value: value is not child, parent.values)
    elif isinstance(parent, DEFINITIONS) and isinstance(child, ast.stmt):
        yield from parent.decorator_list
    for generator in getattr(parent, "generators", ()):
        yield from (test for test in generator.ifs if child is not generator)


def _is_bare(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) and not (call.args or call.keywords)


def _tests_foreign_type(test: ast.expr) -> bool:
    """An object of another library's class may exist only where this one is installed."""
    is_type_test = isinstance(test, ast.Call) and last_name(test) == "isinstance"
    return is_type_test and any(isinstance(kind, ast.Attribute) for kind in getattr(test, "args", [])[1:])


def _test_of(statement: ast.stmt) -> ast.expr | None:
    """The condition of a statement, or a call that sounds like a check, or a helper that may be one."""
    if isinstance(statement, (ast.If, ast.Assert)):
        return statement.test
    call = call_of(statement)
    if call and not words_of(last_name(call)).isdisjoint({"check", "verify", *_CHECKING_WORDS}):
        return call
    return (
        call.func if call and (isinstance(call.func, ast.Name) or dotted_name(call.func).startswith("self.")) else None
    )


def _words(test: ast.expr) -> set[str]:
    texts = [node.value for node in ast.walk(test) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return words_of(" ".join([*names_in(test), *texts]))


def _may_stop(statement: ast.stmt) -> bool:
    if call_of(statement) or isinstance(statement, ast.Assert):
        return True
    return any(isinstance(inner, ast.Assert) or leaves([inner]) or speaks(inner) for inner in flattened([statement]))
