"""Whether a check may keep a use from running without its API. It reads only the summaries of functions."""

import ast
import functools
import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise

from compatcheck.model.guards import Flag, Guard, StandIn
from compatcheck.source.facts import FileFacts
from compatcheck.source.summaries.calls import CallGraph, OwnFunction
from compatcheck.source.summaries.model import BodyKind, Check, FunctionSummary, Position, ReferenceKind, enclosing
from compatcheck.syntax.nodes import dotted_name, last_name, names_in, words_of
from compatcheck.syntax.parsing import parse

# A test or a call with one of these words may well stand for the library's presence.
_CHECKING_WORDS = frozenset(
    {"available", "installed", "supported", "supports", "support", "version", "has", "have", "spec", "checking"}
    | {"require", "requires", "ensure", "needs", "skip", "skipif", "importorskip", "globals", "locals", "modules"}
)
CRASHES = frozenset({"NameError", "UnboundLocalError", "AttributeError", "TypeError", "Exception", "BaseException"})
_FINDS_ANY_MODULE = re.compile(r"find_spec\(\w+\)")  # as in a loop over the libraries that a class needs
_MOST_HOPS = 2  # from a call to the helper that insists on the library
_MOST_CALLERS = 40  # definitions that are searched for a check; past that, one is assumed


def sounds_like_a_check(call: ast.Call) -> bool:
    words = words_of(last_name(call))
    return "check" in words or "verify" in words or not _CHECKING_WORDS.isdisjoint(words - {"skip"})


class Checks:
    """Finds anything on the way to a use that may keep it from running without the API. In doubt, it does."""

    def __init__(
        self, calls: CallGraph, guard: Guard, home: str, flags: Callable[[str], set[str]], missing: Collection[Flag]
    ) -> None:
        """`flags` gives the names of the guard's flags in a file. The `missing` ones raise when they are used."""
        self._calls, self._guard, self._home, self._own_flags = calls, guard, home, flags
        self._missing = {flag.name: flag.value for flag in missing}
        self._subjects = _subjects(guard, calls.codebase.facts[home])
        # A library is spoken of by its name, and a part of a library that is there by the part's name.
        names = {name.partition(".")[0] if name.partition(".")[0] in self._subjects else name for name in guard.imports}
        self._libraries = [words for name in names if (words := words_of(name.rpartition(".")[2]))]
        self._may_check = functools.cache(self._knows_subject)
        self._left_file = False
        self._prefixes = tuple([f"{subject}." for subject in self._subjects])
        self._flags = functools.cache(self._with_sibling_flags)
        self._covered: dict[tuple[str, Position], bool] = {}  # by the start of a definition
        self._relevant: dict[tuple[str, Position], list[tuple[Check, bool]]] = {}
        self._insisting: dict[tuple[str, Position], bool] = {}

    def cover(self, path: str, at: Position, *, is_call: bool = False) -> bool:
        """`is_call` where the use itself is in a function that is called there."""
        lines = self._guard.summary.flag_uses.guard_lines
        if path == self._home and lines and lines[0] <= at[0] <= lines[1]:
            return True
        bodies = [OwnFunction(path, each) for each in enclosing(self._calls.codebase.functions(path), at)]
        for check, stops in (found for body in bodies for found in self._checks_in(body)):
            if check.first <= at and (stops or at <= check.last):
                return True
        # A caller's catch-all only hides the crash.
        if not is_call and any(first <= at <= last for first, last in bodies[0].summary.caught):
            return True
        if any(
            self._insists(callee) for body in bodies[:-1] for callee in self._calls.callees(body, at, self._may_check)
        ):
            return True
        return any(self._cover_definition(body, outer) for body, outer in pairwise(bodies))

    def _with_sibling_flags(self, path: str) -> set[str]:
        """A file may guard one library's imports in several statements, and test only one of their flags."""
        guards = self._calls.codebase.facts[path].guards if path == self._home else ()
        siblings = (each for each in guards if not each.site.scope and any(map(self._is_subject, each.imports)))
        flags = (flag for each in siblings for flag in each.summary.flag_uses.exports)
        return self._own_flags(path) | {flag.name for flag in flags if flag.value is not StandIn.UNBOUND}

    def _checks_in(self, body: OwnFunction) -> list[tuple[Check, bool]]:
        """Each with whether it covers the rest of the body. At module level, it must name the library to do so."""
        key, is_module = (body.path, body.summary.first), body.summary.kind is BodyKind.MODULE
        if key not in self._relevant:
            self._relevant[key] = found = []
            for check in _checks(body.summary):
                test = _expression(check.text)
                if self._is_check(test, body.path):
                    found.append((check, check.stops and (not is_module or self._is_sure_check(test, body.path))))
                elif is_module and check.stops and self._is_sure_check(test, body.path):
                    found.append((check, True))
                elif _tests_foreign_type(test):
                    found.append((check, False))
        return self._relevant[key]

    def _cover_definition(self, owner: OwnFunction, outer: OwnFunction) -> bool:
        key = (owner.path, owner.summary.first)
        if key not in self._covered and len(self._covered) < _MOST_CALLERS:
            self._covered[key] = False  # until it is known, for definitions that mention each other
            outside = [at for at in owner.summary.mentioned_at if not owner.summary.first <= at <= owner.summary.last]
            mentions = [self.cover(owner.path, at, is_call=True) for at in outside[:_MOST_CALLERS]]
            is_method = outer.summary.kind is BodyKind.CLASS and owner.summary.kind is BodyKind.FUNCTION
            # Where the flag is tested at all, one covered mention shows that the author thought of this definition.
            is_tested = bool(self._guard.summary.flag_uses.effects) and not is_method
            is_covered = any(mentions) and (is_tested or all(mentions))
            self._covered[key] = is_covered or (
                not is_method and (self._class_checks(owner) or self._other_files_check(owner))
            )
        return self._covered.get(key, True)

    def _class_checks(self, owner: OwnFunction) -> bool:
        """Whether a class or one of its bases checks in any method, or a base is skipped or stands behind a check."""
        if owner.summary.kind is not BodyKind.CLASS:
            return False
        bases = list(self._calls.bases(owner, self._may_check))
        for path, summary in (owner, *bases):
            members = (
                each for each in self._calls.codebase.functions(path) if summary.first <= each.first <= summary.last
            )
            if any(self._has_sure_check(each, path) or self._answers(each, path) for each in members):
                return True
            loud = (each for each in self._calls.codebase.facts[path].guards if each.summary.loud)
            own = (each for each in loud if each.site.scope.startswith(f"{summary.name}."))  # as in a validator
            if any(self._is_subject(name) for each in own for name in each.imports):
                return True
        for path, summary in bases:
            module = self._calls.at(path, 0)
            if any(check.first <= summary.first <= check.last for check, _ in self._checks_in(module)):
                return True
        constructors = (self._calls.member(each, "__init__", self._may_check) for each in (owner, *bases))
        return any(self._insists(each) or self._insists_on_sibling(each) for each in constructors if each)

    def _insists_on_sibling(self, constructor: OwnFunction) -> bool:
        """Libraries that are installed together often get a `None` each, and one check for all."""
        if constructor.path != self._home or not constructor.summary.speaks:
            return False
        guards = self._calls.codebase.facts[self._home].guards
        flags = {name for each in guards if not each.site.scope for name in each.summary.flag_uses.names}
        tests = (_expression(check.text) for check in constructor.summary.checks if check.stops)
        return StandIn.UNBOUND not in self._missing.values() and any(not flags.isdisjoint(_names(t)) for t in tests)

    def _answers(self, method: FunctionSummary, path: str) -> bool:
        """Whether the method returns the flag, so that the users of its class can check."""
        return f"self.{method.name.rpartition('.')[2]}" in self._flags(path)

    def _other_files_check(self, owner: OwnFunction) -> bool:
        """Whether every call from another file is covered there."""
        if self._left_file:
            return False
        sites = [site for site in self._calls.callers(owner) if site.caller.path != owner.path]
        self._left_file = True
        are_covered = all(self.cover(site.caller.path, site.reference.at, is_call=True) for site in sites)
        self._left_file = False
        return bool(sites) and are_covered

    def _knows_subject(self, path: str) -> bool:
        facts = self._calls.codebase.facts[path]
        if self._flags(path) or any(self._is_subject(f"{each.module}.{each.name}") for each in facts.imports):
            return True
        return self._may_name_library(facts.functions)

    def _may_name_library(self, text: str) -> bool:
        lower = text.lower()
        return any(all(word in lower for word in library) for library in self._libraries)

    def _has_sure_check(self, body: FunctionSummary, path: str) -> bool:
        """Most tests are ruled out by their text, which spares parsing them."""
        flags = {name.rpartition(".")[2] for name in self._flags(path)}
        texts = [check.text for check in _checks(body)]
        if body.speaks and any(map(_FINDS_ANY_MODULE.search, texts)):
            return True
        likely = (text for text in texts if any(flag in text for flag in flags) or self._may_name_library(text))
        return any(self._is_sure_check(_expression(text), path) for text in likely)

    def _insists(self, function: OwnFunction, hops: int = 0) -> bool:
        """Whether a call of the function fails or complains where the library is missing."""
        path, summary = function
        if (path, summary.first) not in self._insisting:
            facts = self._calls.codebase.facts[path]
            guards = (each for each in facts.guards if each.site.scope == summary.name and each.summary.loud)
            imports = (each for each in facts.imports if self._is_subject(f"{each.module}.{each.name}"))
            contexts = (facts.contexts[each.context] for each in imports)
            self._insisting[path, summary.first] = (
                any(self._is_subject(name) for each in guards for name in each.imports)
                or any(context.scope == summary.name and not context.guards for context in contexts)
                or (summary.speaks and self._has_sure_check(summary, path))
            )
        callees = self._calls.callees(function, None, self._may_check) if hops + 1 < _MOST_HOPS else ()
        return self._insisting[path, summary.first] or any(self._insists(callee, hops + 1) for callee in callees)

    def _is_subject(self, name: str) -> bool:
        return f"{name}.".startswith(self._prefixes)

    def _is_check(self, test: ast.expr, path: str) -> bool:
        if self._tests_flag(test, path):
            return True
        if not self._missing.keys().isdisjoint(_names(test)):
            return False  # the use itself, as in `if kit.version > 2:`
        words = _words(test)
        # A question with no arguments, like `is_npu()`, can only be about the environment.
        is_question = isinstance(test, ast.Call) and "is" in words and (self._names_library(words) or _is_bare(test))
        return is_question or not _CHECKING_WORDS.isdisjoint(words)

    def _is_sure_check(self, test: ast.expr, path: str) -> bool:
        if self._tests_flag(test, path):
            return True
        words = _words(test)
        is_check = "version" not in words and not words.isdisjoint({"check", *_CHECKING_WORDS})
        return is_check and self._names_library(words) and self._missing.keys().isdisjoint(_names(test))

    def _tests_flag(self, test: ast.expr, path: str) -> bool:
        """To read an unbound name, or to call None or take an attribute of it, is no test."""
        flags = self._flags(path)
        if flags.isdisjoint(name.removeprefix("self.") for name in _names(test)) and flags.isdisjoint(_names(test)):
            return False
        nodes = list(ast.walk(test))
        used = {getattr(node, "func", None) or getattr(node, "value", None) for node in nodes if _dereferences(node)}
        return any(
            name not in self._missing or (self._missing[name] is StandIn.NONE and node not in used)
            for node in nodes
            for name in {dotted_name(node), dotted_name(node).removeprefix("self.")} & flags  # a class may keep a copy
        )

    def _names_library(self, words: frozenset[str]) -> bool:
        return any(library <= words for library in self._libraries)


def _subjects(guard: Guard, facts: FileFacts) -> set[str]:
    """What a check must be about: the library, or where the file can't load without that, the guarded module."""
    contexts = ((each, facts.contexts[each.context]) for each in facts.imports)
    plain = (each for each, context in contexts if context.import_time and not (context.guards or context.conditions))
    present = {each.module.partition(".")[0] for each in plain}
    return {
        library if library not in present else name.rpartition(".")[0] if name.count(".") > 1 else name
        for name in guard.imports
        if (library := name.partition(".")[0])
    }


def _checks(body: FunctionSummary) -> Iterator[Check]:
    """Its checks, and its calls of helpers that may be one."""
    calls = (each for each in body.references if each.kind is ReferenceKind.CALL_STATEMENT)
    helpers = (each for each in calls if "." not in each.name.removeprefix("self."))
    yield from body.checks
    yield from (Check(f"{each.name}()", (each.at[0] + 1, 0), each.at, True) for each in helpers)


def _dereferences(node: ast.AST) -> bool:
    return isinstance(node, (ast.Call, ast.Attribute, ast.Subscript))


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


_names = functools.lru_cache(4096)(names_in)


@functools.lru_cache(4096)
def _words(test: ast.expr) -> frozenset[str]:
    texts = [node.value for node in ast.walk(test) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return words_of(" ".join([*_names(test), *texts]))
