"""Flags and placeholders: names whose value tells whether a guard's attempt succeeded."""

import ast
from collections.abc import Sequence

from compatcheck.source.semantic.blocks import AttemptOutcome, Binding, Imported, Scope, start_of
from compatcheck.syntax.nodes import is_none, last_name


def none_test(node: ast.expr) -> tuple[ast.expr, bool | None]:
    """What `node` compares with None, and whether it is true of None. For any other test: `node` and None."""
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and is_none(node.comparators[0]):
        return node.left, isinstance(node.ops[0], (ast.Is, ast.Eq))
    if isinstance(node, ast.Call) and last_name(node) == "callable" and len(node.args) == 1:
        return node.args[0], False
    return node, None


def flag_of(bindings: Sequence[Binding], against_none: bool) -> AttemptOutcome | None:
    """The outcome under which a name with these bindings is true, or is not None."""
    if not 2 <= len(bindings) <= 4:
        return None
    sides = [(_side(binding), binding) for binding in bindings]
    attempt = max((side.attempt for side, _ in sides if side), key=lambda found: start_of(found.node), default=None)
    if attempt is None:
        return None
    truths: dict[bool | None, set[bool | None]] = {True: set(), False: set(), None: set()}
    for side, binding in sides:
        is_default = attempt.block.is_within(binding.block) and binding.position <= start_of(attempt.node)
        if not is_default and (side is None or side.attempt is not attempt):
            return None
        truths[side.succeeded if side and not is_default else None].add(_truth(binding, against_none))
    on_success, on_failure = truths[True] or truths[None], truths[False] or truths[None]
    if sorted([on_success, on_failure], key=str) != [{False}, {True}]:
        return None
    return AttemptOutcome(attempt, on_success == {True})


def _side(binding: Binding) -> AttemptOutcome | None:
    """The attempt, `else` or handler that the binding stands directly in."""
    block = binding.block
    if isinstance(block.requires, AttemptOutcome):
        return block.requires
    if block.parent and len(block.attempts) > len(block.parent.attempts):
        return AttemptOutcome(block.attempts[0], True)
    return None


def _truth(binding: Binding, against_none: bool) -> bool | None:
    if isinstance(binding.value, ast.Constant):
        return binding.value.value is not None if against_none else bool(binding.value.value)
    return True if isinstance(binding.value, (Imported, Scope)) else None
