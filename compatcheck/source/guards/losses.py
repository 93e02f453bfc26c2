"""What a suite of code does, and so what is lost when it is skipped."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator

from compatcheck.model.guards import Loss, LossLevel, StandIn
from compatcheck.source.guards.messages import is_message
from compatcheck.source.guards.values import is_idle, stand_in
from compatcheck.source.project.standard_library import is_standard
from compatcheck.syntax.nodes import (
    DEFINITIONS,
    IMPORTS,
    binds,
    bound_name,
    dotted_name,
    last_name,
    names_in,
    quoted,
    reads,
    string_of,
    walk,
    words_of,
)
from compatcheck.syntax.suites import Suite, assignments, call_of, flattened, inner_suites, leaves

IMPORTING_CALLS = frozenset({"import_module", "__import__"})
_TYPE_TESTS = frozenset({"isinstance", "issubclass"})
_COLLECTING = frozenset({"append", "add", "extend", "update", "insert", "setdefault", "pop"})
_ASKS = re.compile(r"_*(get|current|default|is)_")
_PATCHING_WORDS = frozenset({"patch", "wrap", "instrument"})
# Without the library, there is nothing of its own to undo or release.
_UNDOES = re.compile(
    r"_*(un(do|patch|wrap|install|instrument|register|hook|load)|restore|revert|reset|clean_?up|tear_?down|close"
    r"|shutdown|destroy|release|dispose|empty_cache|clear_cache|(a?exit|del)__)(_|$)",
    re.I,
)
_SAVED_WORDS = frozenset({"orig", "original", "saved", "previous", "prev", "old", "backup"})
_COSMETIC_CALLS = frozenset({"addFilter", "removeFilter", "setLevel", "setFormatter", "filterwarnings", "simplefilter"})
_COSMETIC_WORDS = frozenset({"logger", "logging", "warnings", "verbosity", "progress", "color", "colored"})


def optional_imports(statement: ast.stmt) -> list[ast.alias]:
    """What a statement imports from outside the standard library."""
    if isinstance(statement, ast.ImportFrom):
        return statement.names if statement.level or is_optional(statement.module or "") else []
    return [alias for alias in statement.names if is_optional(alias.name)] if isinstance(statement, ast.Import) else []


def is_optional(module: str) -> bool:
    return not is_standard(module)


def does_something(suite: Suite, given: Iterable[str] = ()) -> bool:
    """Whether a fallback has a way of its own, beyond messages, placeholders and returning what it was `given`."""
    for statement in flattened(suite):
        call = call_of(statement)
        if optional_imports(statement) or (call and not is_message(call)):
            return True
        values = [value for _, value in assignments(statement)]
        if isinstance(statement, (ast.Return, ast.AugAssign)) and statement.value:
            values.append(statement.value)
        if isinstance(statement, ast.Expr) and isinstance(statement.value, (ast.Yield, ast.YieldFrom)):
            values += filter(None, [statement.value.value])
        parts = (part for value in values for part in (value.elts if isinstance(value, ast.Tuple) else [value]))
        if any(stand_in(part) is StandIn.REAL and dotted_name(part) not in given for part in parts):
            return not any(isinstance(other, ast.Raise) for other in suite)
    return False


def works_anyway(before: Suite, lost: Suite) -> bool:
    """Whether the statements before some lost code do anything but prepare for it."""
    needed = {name for statement in lost for name in names_in(statement)}
    for statement in reversed(before):
        targets = {dotted_name(target) for each in flattened([statement]) for target, _ in assignments(each)}
        if not needed.isdisjoint(targets) and not any(map(call_of, flattened([statement]))):
            needed |= names_in(statement)
        elif does_something([statement]) and not (isinstance(statement, ast.If) and leaves(statement.body)):
            return True
    return False


def tests_type(node: ast.AST, names: set[str]) -> bool:
    """Whether `node` asks if something is of a class that these names lead to."""
    calls = (call for call in walk(node) if isinstance(call, ast.Call) and last_name(call) in _TYPE_TESTS)
    return any(len(call.args) == 2 and not names.isdisjoint(names_in(call.args[1])) for call in calls)


def only_tests_types(suite: Suite, names: set[str]) -> bool:
    """Whether code reads these names only to look for objects of their classes, of which there can be none."""
    nodes = [node for statement in suite for node in walk(statement)]
    tests = (node for node in nodes if isinstance(node, ast.Call) and last_name(node) in _TYPE_TESTS)
    classes = {node for test in tests for argument in test.args[1:] for node in walk(argument)}
    uses = [node for node in nodes if isinstance(node, ast.Name) and reads(node) and node.id in names]
    return bool(uses) and classes.issuperset(uses)


def heaviest(losses: Iterable[Loss]) -> Loss:
    return max(losses, key=lambda work: work.level, default=Loss())


class LossEstimator:
    """Weighs skipped code in order, learning which names come from the library as it goes."""

    def __init__(self, library_names: Iterable[str], serving: Iterable[str] = ()) -> None:
        """A call that has one of the `serving` names in it may be there for the library's sake."""
        self._names = set(library_names)
        self._serving = set(serving)
        self._defined: set[str] = set()  # new functions, classes and instances: to change them is no patch
        self.values: list[Loss] = []  # those of all that it has weighed, even where a lost message weighs more
        self._objects: set[str] = set()  # what the library's calls have made

    def weigh(self, suite: Suite, *, for_library: bool) -> Loss:
        """The weightiest loss. With `for_library`, all of the suite is known to be there for the library's sake."""
        losses = list(self._losses(suite, for_library))
        self.values += (loss for loss in losses if loss.level is LossLevel.VALUE)
        return heaviest(losses)

    def _losses(self, suite: Suite, for_library: bool) -> Iterator[Loss]:
        for statement in suite:
            if not (suites := inner_suites(statement)):
                yield self._loss(statement, for_library)
                continue
            heads = [child for child in ast.iter_child_nodes(statement) if isinstance(child, (ast.expr, ast.withitem))]
            depends = any(map(self._involves_library, heads))
            if depends and not isinstance(statement, (ast.If, ast.While)):  # its targets come from the library
                self._names.update(dotted_name(n) for head in heads for n in walk(head) if binds(n))
            depends = depends or any(map(optional_imports, flattened([statement])))
            for inner in suites:
                # No object is of a class that can't be imported.
                if not (isinstance(statement, ast.If) and tests_type(statement.test, self._names)):
                    yield from self._losses(inner, for_library or depends)
            for_library = for_library or any(self._is_library_exit(inner) for inner in flattened([statement]))

    def _is_library_exit(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and leaves(statement.body) and self._involves_library(statement.test)

    def _involves_library(self, node: ast.AST) -> bool:
        names = names_in(node)
        return not self._names.isdisjoint(names) or any(name.rpartition(".")[2] in IMPORTING_CALLS for name in names)

    def _loss(self, statement: ast.stmt, for_library: bool) -> Loss:
        if isinstance(statement, IMPORTS):
            self._names.update(map(bound_name, optional_imports(statement)))
        elif isinstance(statement, DEFINITIONS):
            self._names.add(statement.name)
            self._defined.add(statement.name)
        elif call := call_of(statement):
            return self._lost_call(call, for_library)
        elif isinstance(statement, ast.Return) and isinstance(statement.value, ast.Call):
            return self._lost_value(statement.value)
        losses = [self._lost_assignment(target, value, for_library) for target, value in assignments(statement)]
        return heaviest(losses)

    def _lost_call(self, call: ast.Call, for_library: bool) -> Loss:
        name = last_name(call)
        words = f"{quoted(call.func if isinstance(call.func, ast.Call) else call)} is skipped"
        if name in IMPORTING_CALLS or name == "sleep" or self._registers_types(call):
            return Loss()
        # As `mlflow.log_params()` shows, a library's own function does work even if it is named like a message.
        is_own_work = self._involves_library(call.func) and not _takes_text(call)
        if (is_message(call) and not is_own_work) or name in _COSMETIC_CALLS or _is_cosmetic(call.func):
            return Loss(LossLevel.COSMETIC, words)
        if _UNDOES.match(name):
            return Loss(LossLevel.VALUE, words)
        if name == "setattr" or "patch" in words_of(name):
            return Loss(LossLevel.PATCH, words)
        makes_object = any(isinstance(value, ast.Call) and last_name(value)[:1].isupper() for value in call.args)
        records = (name in _COLLECTING and not makes_object) or _registers_a_name(call)
        if _ASKS.match(name) or (records and not self._involves_library(call.func)):
            return Loss(LossLevel.VALUE, words)
        is_related = for_library or self._involves_library(call) or not self._serving.isdisjoint(names_in(call))
        return Loss(LossLevel.WORK if is_related else LossLevel.OTHER_WORK, words)

    def _registers_types(self, call: ast.Call) -> bool:
        name = last_name(call.func) if isinstance(call.func, ast.Call) else last_name(call)
        handed = [value for value in (*call.args, *getattr(call.func, "args", ())) if self._may_be_type(value)]
        if name in _COLLECTING or not words_of(name).isdisjoint({"register", "type"}):
            return bool(handed)
        # As in `copyreg.pickle(Shape, reduce)`: someone else is told what to do with objects of the library's class.
        is_pair = len(call.args) == 2 and call.args[0] in handed and bool(dotted_name(call.args[0]))
        is_foreign = not self._involves_library(call.func) and _PATCHING_WORDS.isdisjoint(words_of(name))
        return is_pair and is_foreign and isinstance(call.args[1], (ast.Lambda, ast.Name))

    def _may_be_type(self, value: ast.expr) -> bool:
        is_object = isinstance(value, ast.Call) or dotted_name(value) in self._objects
        return self._involves_library(value) and not is_object

    def _lost_value(self, value: ast.expr) -> Loss:
        if not isinstance(value, ast.Call) or not self._involves_library(value):
            return Loss()
        if last_name(value) in (*IMPORTING_CALLS, "cast") or hasattr(builtins, dotted_name(value.func)):
            return Loss()
        return Loss(LossLevel.COSMETIC if _is_cosmetic(value.func) else LossLevel.VALUE, f"{quoted(value)} is skipped")

    def _lost_assignment(self, target: ast.expr, value: ast.expr, for_library: bool) -> Loss:
        name, from_library = dotted_name(target), self._involves_library(value)
        changes_library = not isinstance(target, ast.Name) and self._involves_library(getattr(target, "value", target))
        is_improved = isinstance(value, ast.Call) and name not in self._names and name in map(dotted_name, value.args)
        if from_library and name:
            self._names.add(name)
            is_looked_up = dotted_name(value) or last_name(value) in (*IMPORTING_CALLS, "getattr", "type")
            self._defined |= {name} if isinstance(value, ast.Call) and last_name(value)[:1].isupper() else set()
            self._objects |= set() if is_looked_up or isinstance(value, ast.Tuple) else {name}
        if name == "_" or name.rpartition(".")[0] in self._defined or _puts_back(target, value):
            return Loss()
        is_foreign = isinstance(target, ast.Attribute) and not name.startswith(("self.", "cls."))
        is_mark = isinstance(value, ast.Constant) and value.value is True  # as in `layer.has_kernel = True`
        if (
            changes_library
            or (is_foreign and (from_library or for_library) and not is_mark)
            or _is_module_entry(target)
        ):
            return Loss(
                LossLevel.COSMETIC if _is_cosmetic(target) else LossLevel.PATCH,
                f"the patch of {quoted(target)} is skipped",
            )
        lost = self._lost_value(value)
        # As in `model = optimize(model)`.
        return lost._replace(level=LossLevel.WORK) if is_improved and lost.level is LossLevel.VALUE else lost


def _registers_a_name(call: ast.Call) -> bool:
    """As `features.register("kit")` does, which only records that the library is there."""
    return (
        last_name(call) == "register" and not call.keywords and [bool(string_of(each)) for each in call.args] == [True]
    )


def _takes_text(call: ast.Call) -> bool:
    return bool(call.args) and (isinstance(call.args[0], ast.JoinedStr) or " " in (string_of(call.args[0]) or ""))


def _puts_back(target: ast.expr, value: ast.expr) -> bool:
    """Whether an attribute or item gets a value that was saved from it earlier."""
    source = value.func if isinstance(value, ast.Call) and last_name(value) in ("pop", "get") else value
    if isinstance(target, ast.Name) or not isinstance(source, (ast.Name, ast.Attribute, ast.Subscript)):
        return False
    is_saved = [not _SAVED_WORDS.isdisjoint(words_of(" ".join(names_in(each)))) for each in (source, target)]
    return is_saved == [True, False]


def is_clean_up(function: ast.AST) -> bool:
    return _UNDOES.match(getattr(function, "name", "")) is not None


def only_cleans_up(suite: Suite) -> bool:
    """Whether code does nothing but release or undo something, and say so."""
    simple = [each for each in flattened(suite) if not (inner_suites(each) or is_idle(each))]
    return bool(simple) and all(_UNDOES.match(last_name(call_of(each))) for each in simple)


def _is_module_entry(target: ast.expr) -> bool:
    return isinstance(target, ast.Subscript) and dotted_name(target.value) == "sys.modules"


def _is_cosmetic(node: ast.expr) -> bool:
    return not _COSMETIC_WORDS.isdisjoint(words_of(" ".join([*names_in(node), last_name(node)])))


def is_question(function: ast.AST) -> bool:
    """Whether a function's name says that it only answers yes or no, or reports something about the environment."""
    name = getattr(function, "name", "")
    asks = re.match(r"_*(is|has|can|should|supports?|detect)(_|$)", name) or words_of(name) & {"available", "version"}
    return bool(asks)
