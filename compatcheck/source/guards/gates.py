"""Gates: the tests of an option that decide whether some code runs."""

import ast
from collections.abc import Iterable, Iterator

from compatcheck.source.guards.options import Option, OptionFinder, OptionKind, is_held
from compatcheck.source.guards.values import conjuncts
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import IMPORTS, dotted_name, last_name, named_parameters, string_of, words_of
from compatcheck.syntax.suites import Suite, assignments, flattened, leaves

Parts = Iterable[tuple[ast.expr, bool]]  # of a test, each with the truth that it must have

_COMMON_WORDS = frozenset({"use", "enable", "enabled", "has", "have", "is", "with", "available", "self", "get"})


def gate_among(parts: Parts, at: ast.AST, syntax: BoundTree, work: Suite = ()) -> str | None:
    """The option that must be on for these parts of the test `at` to have these outcomes.

    `work` is what the test decides on. A value that is merely supplied asks for that work if nothing else consumes it.
    """
    options = OptionFinder(syntax, syntax.scope_at(at)).among(parts)
    return next((option.name for option in options if _asks_for(option, work, syntax)), None)


def _asks_for(option: Option, work: Suite, syntax: BoundTree) -> bool:
    if option.kind is OptionKind.CHOICE or not work:
        return option.kind is not OptionKind.INPUT
    read = {last_name(node).lstrip("_") for statement in work for node in ast.walk(statement)}
    if option.kind is OptionKind.SETTING:
        return is_about(option.name, read)
    if option.name.lstrip("_") not in read:
        return False
    within = set(flattened(work))
    others = (each for each in flattened(getattr(syntax.scope_of(work[0]), "body", ())) if each not in within)
    simple = (each for each in others if not hasattr(each, "body"))
    return not any(option.name in (last_name(node), string_of(node)) for each in simple for node in ast.walk(each))


def is_about(gate: str, names: Iterable[str]) -> bool:
    """Whether an option's name shares a telling word with any of these."""
    return bool((words_of(gate) - _COMMON_WORDS) & words_of(" ".join(names)))


def gates_around(node: ast.AST, syntax: BoundTree, work: Suite = ()) -> Iterator[tuple[str, ast.If]]:
    """The options without which `node` isn't reached, the nearest first, each with the statement that tests it."""
    for child, parent in syntax.local_lineage(node):
        # No early exit stands at module level, where a file may have very many statements.
        for earlier in reversed(syntax.siblings(child)[0]) if parent is not syntax.tree else ():
            if isinstance(earlier, ast.If) and is_early_exit(earlier):
                yield from _tested(earlier, False, syntax, work)
        if isinstance(parent, ast.If) and child is not parent.test:
            yield from _tested(parent, child in parent.body, syntax, work)


def is_early_exit(statement: ast.If) -> bool:
    return isinstance(statement.body[-1], (ast.Return, ast.Continue)) and not leaves(statement.orelse)


def _tested(statement: ast.If, outcome: bool, syntax: BoundTree, work: Suite) -> Iterator[tuple[str, ast.If]]:
    if gate := gate_among(conjuncts(statement.test, outcome), statement, syntax, work):
        yield gate, statement


def beside(node: ast.stmt, gating: ast.If | None, syntax: BoundTree) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The other statements that a gate switches on, before `node` and after it. With no gate, its whole function's."""
    earlier: list[ast.stmt] = []
    later: list[ast.stmt] = []
    for child, parent in syntax.local_lineage(node):
        before, after = syntax.siblings(child)
        later += after
        if gating is not None and gating in before:
            return [*earlier, *before[before.index(gating) + 1 :]], later
        earlier += before
        if parent is gating:
            break
    return earlier, later


def gate_within(suite: Suite, syntax: BoundTree) -> tuple[str, Parts] | None:
    """The option under which alone a suite does anything but import, and its test."""
    acts = [statement for statement in suite if not isinstance(statement, IMPORTS)]
    if len(acts) != 1 or not isinstance(acts[0], ast.If) or acts[0].orelse or isinstance(acts[0].body[0], ast.Raise):
        return None
    parts = list(conjuncts(acts[0].test, True))
    gate = gate_among(parts, acts[0], syntax, acts[0].body)
    return (gate, parts) if gate else None


def switched_off(suite: Suite, at: ast.AST, syntax: BoundTree) -> tuple[str, Parts] | None:
    """The option that a suite overwrites with False, and a test of it."""
    for statement in flattened(suite):
        for target, value in assignments(statement):
            if not (isinstance(value, ast.Constant) and value.value is False):
                continue
            is_option = is_held(target) or dotted_name(target) in named_parameters(syntax.scope_of(at))
            if is_option and (gate := gate_among([(target, True)], at, syntax)):
                return gate, [(target, True)]
            if isinstance(target, ast.Attribute) and (kept := OptionFinder(syntax, syntax.scope_at(at)).stored(target)):
                return kept.name, [(target, True)]
    return None
