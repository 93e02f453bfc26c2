"""What a block of code does, and so what is lost when it is skipped."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator

from compatcheck.model.guards import Stake, StandIn, Work
from compatcheck.source.guards.syntax import (
    DEFINITIONS,
    IMPORTS,
    Block,
    assignments,
    binds,
    bound_name,
    call_of,
    dotted,
    flattened,
    inner_blocks,
    last_name,
    leaves,
    names_in,
    quoted,
    words_of,
)
from compatcheck.source.guards.traces import is_message
from compatcheck.source.guards.values import stand_in
from compatcheck.source.project.standard_library import is_standard

IMPORTING_CALLS = frozenset({"import_module", "__import__"})
_TYPE_TESTS = frozenset({"isinstance", "issubclass"})
_COLLECTING = frozenset({"append", "add", "extend", "update", "insert", "setdefault", "pop"})
_ASKS = re.compile(r"_*(get|current|default|is)_")
_COSMETIC_CALLS = frozenset({"addFilter", "removeFilter", "setLevel", "filterwarnings", "simplefilter"})
_COSMETIC_WORDS = frozenset({"logger", "logging", "warnings", "verbosity", "progress", "color", "colored"})


def optional_imports(statement: ast.stmt) -> list[ast.alias]:
    """What a statement imports from outside the standard library."""
    if isinstance(statement, ast.ImportFrom):
        return statement.names if statement.level or is_optional(statement.module or "") else []
    return [alias for alias in statement.names if is_optional(alias.name)] if isinstance(statement, ast.Import) else []


def is_optional(module: str) -> bool:
    return not is_standard(module)


def does_something(block: Block, given: Iterable[str] = ()) -> bool:
    """Whether a fallback has a way of its own, beyond messages, placeholders and returning what it was `given`."""
    for statement in flattened(block):
        call = call_of(statement)
        if optional_imports(statement) or (call and not is_message(call)):
            return True
        values = [value for _, value in assignments(statement)]
        if isinstance(statement, (ast.Return, ast.AugAssign)) and statement.value:
            values.append(statement.value)
        if isinstance(statement, ast.Expr) and isinstance(statement.value, (ast.Yield, ast.YieldFrom)):
            values += filter(None, [statement.value.value])
        if any(stand_in(value) is StandIn.REAL and dotted(value) not in given for value in values):
            return not any(isinstance(other, ast.Raise) for other in block)
    return False


def tests_type(node: ast.AST, names: set[str]) -> bool:
    """Whether `node` asks if something is of a class that these names lead to."""
    calls = (call for call in ast.walk(node) if isinstance(call, ast.Call) and last_name(call) in _TYPE_TESTS)
    return any(len(call.args) == 2 and not names.isdisjoint(names_in(call.args[1])) for call in calls)


def heaviest(losses: Iterable[Work]) -> Work:
    return max(losses, key=lambda work: work.stake, default=Work())


class Scales:
    """Weighs skipped code in order, learning which names come from the library as it goes."""

    def __init__(self, library_names: Iterable[str]) -> None:
        self._names = set(library_names)
        self._defined: set[str] = set()

    def weigh(self, block: Block, *, for_library: bool) -> Work:
        """The weightiest loss. With `for_library`, all of the block is known to be there for the library's sake."""
        return heaviest(self._losses(block, for_library))

    def _losses(self, block: Block, for_library: bool) -> Iterator[Work]:
        for statement in block:
            if not (blocks := inner_blocks(statement)):
                yield self._loss(statement, for_library)
                continue
            heads = [child for child in ast.iter_child_nodes(statement) if isinstance(child, (ast.expr, ast.withitem))]
            depends = any(map(self._involves_library, heads))
            if depends and not isinstance(statement, (ast.If, ast.While)):  # its targets come from the library
                self._names.update(dotted(n) for head in heads for n in ast.walk(head) if binds(n))
            depends = depends or any(map(optional_imports, flattened([statement])))
            for inner in blocks:
                # No object is of a class that can't be imported.
                if not (isinstance(statement, ast.If) and tests_type(statement.test, self._names)):
                    yield from self._losses(inner, for_library or depends)
            for_library = for_library or any(self._is_library_exit(inner) for inner in flattened([statement]))

    def _is_library_exit(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and leaves(statement.body) and self._involves_library(statement.test)

    def _involves_library(self, node: ast.AST) -> bool:
        names = names_in(node)
        return not self._names.isdisjoint(names) or any(name.rpartition(".")[2] in IMPORTING_CALLS for name in names)

    def _loss(self, statement: ast.stmt, for_library: bool) -> Work:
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

    def _lost_call(self, call: ast.Call, for_library: bool) -> Work:
        name, words = last_name(call), f"{quoted(call)} is skipped"
        if name in IMPORTING_CALLS or self._registers_types(call):
            return Work()
        if is_message(call) or name in _COSMETIC_CALLS or _is_cosmetic(call.func):
            return Work(Stake.COSMETIC, words)
        if name == "setattr" or "patch" in words_of(name):
            return Work(Stake.PATCH, words)
        makes_object = any(isinstance(value, ast.Call) and last_name(value)[:1].isupper() for value in call.args)
        if _ASKS.match(name) or (name in _COLLECTING and not makes_object and not self._involves_library(call.func)):
            return Work(Stake.VALUE, words)
        return Work(Stake.WORK if for_library or self._involves_library(call) else Stake.OTHER_WORK, words)

    def _registers_types(self, call: ast.Call) -> bool:
        name = last_name(call.func) if isinstance(call.func, ast.Call) else last_name(call)
        if name not in _COLLECTING and words_of(name).isdisjoint({"register", "type"}):
            return False
        handed = [*call.args, *getattr(call.func, "args", ())]
        return any(self._involves_library(value) and not isinstance(value, ast.Call) for value in handed)

    def _lost_value(self, value: ast.expr) -> Work:
        if not isinstance(value, ast.Call) or not self._involves_library(value):
            return Work()
        if last_name(value) in IMPORTING_CALLS or hasattr(builtins, dotted(value.func)):
            return Work()
        return Work(Stake.COSMETIC if _is_cosmetic(value.func) else Stake.VALUE, f"{quoted(value)} is skipped")

    def _lost_assignment(self, target: ast.expr, value: ast.expr, for_library: bool) -> Work:
        name, from_library = dotted(target), self._involves_library(value)
        changes_library = not isinstance(target, ast.Name) and self._involves_library(getattr(target, "value", target))
        is_improved = isinstance(value, ast.Call) and name not in self._names and name in map(dotted, value.args)
        if from_library and name:
            self._names.add(name)
        if name.rpartition(".")[0] in self._defined:
            return Work()
        is_foreign = isinstance(target, ast.Attribute) and not name.startswith(("self.", "cls."))
        if changes_library or (is_foreign and (from_library or for_library)) or _is_module_entry(target):
            return Work(
                Stake.COSMETIC if _is_cosmetic(target) else Stake.PATCH, f"the patch of {quoted(target)} is skipped"
            )
        lost = self._lost_value(value)
        # As in `model = optimize(model)`.
        return lost._replace(stake=Stake.WORK) if is_improved and lost.stake is Stake.VALUE else lost


def _is_module_entry(target: ast.expr) -> bool:
    return isinstance(target, ast.Subscript) and dotted(target.value) == "sys.modules"


def _is_cosmetic(node: ast.expr) -> bool:
    return not _COSMETIC_WORDS.isdisjoint(words_of(" ".join([*names_in(node), last_name(node)])))


def is_question(function: ast.AST) -> bool:
    """Whether a function only answers yes or no, or reports something about the environment."""
    name, returns = getattr(function, "name", ""), getattr(function, "returns", None)
    asks = re.match(r"_*(is|has|can|should|supports?|detect)(_|$)", name) or words_of(name) & {"available", "version"}
    return bool(asks) or dotted(returns) == "bool"
