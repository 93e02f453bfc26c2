"""Which exception classes a handler catches, through the aliases and tuples that its file defines."""

import ast
import re
from collections.abc import Iterable

from compatcheck.source.semantic.blocks import Imported, Scope
from compatcheck.syntax.nodes import dotted_name

ANY_EXCEPTION = "BaseException"  # what a bare handler catches, and one whose classes can't be determined
_MOST_HOPS = 4
_CLASS_NAME = re.compile(r"_*[A-Z]\w*[a-z]\w*(?<!Errors)(?<!Exceptions)|error|timeout")


def spelled_classes(classes: ast.expr | None) -> tuple[str, ...]:
    if isinstance(classes, (ast.Tuple, ast.List)):
        return tuple(name for element in classes.elts for name in spelled_classes(element))
    if isinstance(classes, ast.BinOp):
        return spelled_classes(classes.left) + spelled_classes(classes.right)
    if isinstance(classes, ast.Starred):
        return spelled_classes(classes.value)
    return (dotted_name(classes) or ANY_EXCEPTION,)


def caught_by(handled: Iterable[ast.expr | None], scope: Scope) -> frozenset[str]:
    return frozenset(resolved_classes([name for each in handled for name in spelled_classes(each)], scope))


def resolved_classes(spelled: Iterable[str], scope: Scope, hops: int = 0) -> tuple[str, ...]:
    """The classes' own names, without their modules."""
    return tuple(dict.fromkeys(name for each in spelled for name in _behind(each, scope, hops)))


def _behind(spelled: str, scope: Scope, hops: int) -> Iterable[str]:
    owner, name = scope.owner_of(spelled), spelled.rpartition(".")[2]
    for binding in owner.bindings[spelled] if owner else ():
        if isinstance(binding.value, ast.expr) and hops < _MOST_HOPS:
            yield from resolved_classes(spelled_classes(binding.value), binding.block.scope, hops + 1)
        elif isinstance(binding.value, Imported):
            yield _class_name(binding.value.name or name)
        else:
            yield name if isinstance(binding.value, Scope) else ANY_EXCEPTION
    if owner is None:
        yield _class_name(name)


def _class_name(name: str) -> str:
    return name if _CLASS_NAME.fullmatch(name) else ANY_EXCEPTION
