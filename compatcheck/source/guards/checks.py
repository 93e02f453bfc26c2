"""Whether a check may keep a use from running without its API. It reads only the summaries of the file's functions."""

import ast
import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from compatcheck.source.summaries.model import BodyKind, Check, FunctionSummary, Position, ReferenceKind, enclosing
from compatcheck.syntax.nodes import last_name, names_in, words_of
from compatcheck.syntax.parsing import parse

# A test or a call with one of these words may well stand for the library's presence.
_CHECKING_WORDS = frozenset(
    {"available", "installed", "supported", "supports", "support", "version", "has", "have", "spec", "checking"}
    | {"require", "requires", "ensure", "skipif", "importorskip", "globals", "locals", "modules"}
)
CRASHES = frozenset({"NameError", "UnboundLocalError", "AttributeError", "TypeError", "Exception", "BaseException"})
_MOST_CALLERS = 40  # definitions that are searched for a check; past that, one is assumed


def sounds_like_a_check(call: ast.Call) -> bool:
    words = words_of(last_name(call))
    return "check" in words or "verify" in words or not _CHECKING_WORDS.isdisjoint(words)


class Checks:
    """Finds anything on the way to a use that may keep it from running without the API. In doubt, it does."""

    def __init__(
        self,
        functions: Sequence[FunctionSummary],
        flags: set[str],
        libraries: Iterable[str],
        guard_lines: tuple[int, int] | None,
    ) -> None:
        self._functions = functions
        self._flags = flags
        self._libraries = [words for library in libraries if (words := words_of(library))]
        self._guard_lines = guard_lines
        self._covered: dict[Position, bool] = {}  # by the start of a definition
        self._relevant: dict[Position, list[tuple[Check, bool]]] = {}

    def cover(self, at: Position) -> bool:
        if self._guard_lines and self._guard_lines[0] <= at[0] <= self._guard_lines[1]:
            return True
        bodies = enclosing(self._functions, at)
        for check, stops in (found for body in bodies for found in self._checks_in(body)):
            if check.first <= at and (stops or at <= check.last):
                return True
        if any(first <= at <= last for first, last in bodies[0].caught):
            return True
        owners = (body for body, outer in pairwise(bodies) if outer.kind is not BodyKind.CLASS)
        return any(map(self._cover_definition, owners))

    def _checks_in(self, body: FunctionSummary) -> list[tuple[Check, bool]]:
        """Each with whether it covers the rest of the body. At module level, it must name the library to do so."""
        if body.first not in self._relevant:
            self._relevant[body.first] = found = []
            for check, test in _tests(body):
                if self._is_check(test):
                    is_lasting = body.kind is not BodyKind.MODULE or self._is_sure_check(test)
                    found.append((check, check.stops and is_lasting))
                elif body.kind is BodyKind.MODULE and check.stops and self._is_sure_check(test):
                    found.append((check, True))
                elif _tests_foreign_type(test):
                    found.append((check, False))
        return self._relevant[body.first]

    def _cover_definition(self, owner: FunctionSummary) -> bool:
        """Whether a class checks in any of its methods, or the file reaches a definition behind a check."""
        if owner.first not in self._covered and len(self._covered) < _MOST_CALLERS:
            self._covered[owner.first] = False  # until it is known, for definitions that mention each other
            members = (each for each in self._functions if owner.first < each.first <= owner.last)
            tests = (test for each in members for _, test in _tests(each)) if owner.kind is BodyKind.CLASS else ()
            self._covered[owner.first] = any(map(self._is_sure_check, tests)) or any(
                map(self.cover, owner.mentioned_at)
            )
        return self._covered.get(owner.first, True)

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

    def _names_library(self, words: frozenset[str]) -> bool:
        return any(library <= words for library in self._libraries)


def _tests(body: FunctionSummary) -> Iterator[tuple[Check, ast.expr]]:
    """Its checks, and its calls of helpers that may be one."""
    calls = (each for each in body.references if each.kind is ReferenceKind.CALL_STATEMENT)
    helpers = (each for each in calls if "." not in each.name.removeprefix("self."))
    for check in (*body.checks, *(Check(each.name, (each.at[0] + 1, 0), each.at, True) for each in helpers)):
        yield check, _expression(check.text)


@functools.lru_cache(4096)
def _expression(text: str) -> ast.expr:
    """A test in a syntax that this Python can't parse is taken for a check."""
    tree = parse(f"({text})")
    return tree.body[0].value if tree and isinstance(tree.body[0], ast.Expr) else ast.Name("available")


def _is_bare(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) and not (call.args or call.keywords)


def _tests_foreign_type(test: ast.expr) -> bool:
    """An object of another library's class may exist only where this one is installed."""
    is_type_test = isinstance(test, ast.Call) and last_name(test) == "isinstance"
    return is_type_test and any(isinstance(kind, ast.Attribute) for kind in getattr(test, "args", [])[1:])


def _words(test: ast.expr) -> frozenset[str]:
    texts = [node.value for node in ast.walk(test) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return words_of(" ".join([*names_in(test), *texts]))
