"""Names for a fixed handler that clash with none of the file's."""

import ast
import builtins
import functools
import itertools
import re

from compatcheck.fixes.refusal import NoSafeFixError
from compatcheck.syntax.nodes import binds, dotted_name, last_name
from compatcheck.syntax.suites import assignments
from compatcheck.syntax.tree import FileSyntax

_CLASS_NAME = re.compile(r"_*[A-Z]\w*(Error|Exception|Warning)")


class ErrorNames:
    """Python unbinds a handler's name when the handler ends, so nothing else in its scope may need that name."""

    def __init__(self, syntax: FileSyntax) -> None:
        self._syntax = syntax
        self._is_taken = functools.cache(self._is_used_outside_handlers)

    def for_handler(self, handler: ast.ExceptHandler | ast.With) -> str | None:
        """None where a new name would be seen: as a member of a class, or through `locals()`."""
        if isinstance(handler, ast.ExceptHandler) and handler.name:
            return handler.name
        scope, inner = self._syntax.scope_of(handler), list(ast.walk(handler))
        if isinstance(scope, ast.ClassDef) or any(dotted_name(node) in ("locals", "vars") for node in inner):
            return None
        around = (parent for _, parent in self._syntax.lineage(handler))
        related = {node.name for node in (*inner, *around) if isinstance(node, ast.ExceptHandler)}
        numbered = (f"import_error_{number}" for number in itertools.count(2))
        names = itertools.chain(("error", "import_error"), numbered)
        return next(name for name in names if name not in related and not self._is_taken(name, scope))

    def _is_used_outside_handlers(self, name: str, scope: ast.AST) -> bool:
        """Another handler's own use of the name does no harm."""
        for node in self._syntax.spellings(name, scope):
            parents = (parent for _, parent in self._syntax.lineage(node))
            if not any(isinstance(parent, ast.ExceptHandler) and parent.name == name for parent in parents):
                return True
        return False


def caught_classes(statement: ast.With, syntax: FileSyntax) -> list[str]:
    """The items of the `except` clause that catches what `suppress` did. Unlike it, a clause takes no nested tuple."""
    call = statement.items[0].context_expr
    if len(statement.items) != 1 or statement.items[0].optional_vars or not isinstance(call, ast.Call):
        raise NoSafeFixError("this `with` does more than suppress")
    return [item for argument in call.args for item in _items(argument, syntax)]


def _items(argument: ast.expr, syntax: FileSyntax) -> list[str]:
    if isinstance(argument, ast.Tuple):
        return [item for element in argument.elts for item in _items(element, syntax)]
    if _is_class(argument, syntax):
        return [dotted_name(argument)]
    name = dotted_name(argument.value if isinstance(argument, ast.Starred) else argument)
    values = _values(name, syntax) if name else []
    if values and all(_is_class(value, syntax) for value in values):
        return [name]
    is_flat = (isinstance(each, ast.Tuple) and all(_is_class(item, syntax) for item in each.elts) for each in values)
    if values and all(is_flat):
        return [f"*{name}"]
    raise NoSafeFixError("an argument of `suppress` may hold nested tuples, which an `except` clause rejects")


def _is_class(node: ast.expr | None, syntax: FileSyntax) -> bool:
    name = dotted_name(node)
    is_named_so = isinstance(getattr(builtins, name, None), type) or _CLASS_NAME.fullmatch(last_name(node))
    return bool(name and is_named_so) and not any(_values(name, syntax))


def _values(name: str, syntax: FileSyntax) -> list[ast.expr | None]:
    """What the file assigns to a name. None for any other kind of binding."""
    return [
        next((value for target, value in assignments(syntax.parent(store)) if target is store), None)
        for store in syntax.spellings(name, syntax.tree)
        if binds(store)
    ]
