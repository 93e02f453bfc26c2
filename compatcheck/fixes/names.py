"""Names for a mended handler that clash with none of the file's."""

import ast
import itertools
import re

from compatcheck.fixes.refusal import NoSafeFixError
from compatcheck.syntax.nodes import binds
from compatcheck.syntax.tree import FileSyntax


def error_name(handler: ast.ExceptHandler | ast.With, syntax: FileSyntax) -> str:
    """Python unbinds the name when the handler ends, so nothing else in its scope may need it."""
    if isinstance(handler, ast.ExceptHandler) and handler.name:
        return handler.name
    names = itertools.chain(("error", "import_error"), (f"import_error_{number}" for number in itertools.count(2)))
    return next(name for name in names if _is_free(name, handler, syntax))


def _is_free(name: str, handler: ast.AST, syntax: FileSyntax) -> bool:
    """Another handler's own use of the name does no harm, unless one holds the other."""
    around = {parent for _, parent in syntax.lineage(handler)}
    for node in syntax.spellings(name, syntax.scope_of(handler)):
        parents = [parent for _, parent in syntax.lineage(node)]
        owners = [parent for parent in parents if isinstance(parent, ast.ExceptHandler) and parent.name == name]
        if not owners or handler in parents or not around.isdisjoint(owners):
            return False
    return True


def warnings_name(handler: ast.AST, syntax: FileSyntax) -> tuple[str, str]:
    """How the handler can spell the `warnings` module, and the import that it needs for that, if any."""
    scope = syntax.scope_of(handler)
    spelled = syntax.spellings("warnings", syntax.tree)
    stores = [node for node in spelled if binds(node)]
    is_module = all(_is_plain_import(store, syntax) for store in stores) and bool(stores or not spelled)
    is_local = scope is not syntax.tree and any(syntax.scope_of(store) is scope for store in stores)
    if is_module and not is_local and any(_has_run_before(store, handler, syntax) for store in stores):
        return "warnings", ""
    if isinstance(scope, ast.ClassDef):
        raise NoSafeFixError("an import of `warnings` there would become a member of the class")
    # An import within a function would hide the module's own `warnings` from the rest of that function.
    if is_module and (is_local or scope is syntax.tree or not syntax.spellings("warnings", scope)):
        return "warnings", "import warnings"
    aliases = ("_warnings" + "_" * count for count in itertools.count())
    alias = next(
        name for name in aliases if not re.search(rf"(?<!import warnings as )\b{name}\b(?!\.warn\()", syntax.text)
    )
    return alias, f"import warnings as {alias}"


def _is_plain_import(store: ast.AST, syntax: FileSyntax) -> bool:
    return isinstance(store, ast.alias) and store.name == "warnings" and isinstance(syntax.parent(store), ast.Import)


def _has_run_before(store: ast.AST, handler: ast.AST, syntax: FileSyntax) -> bool:
    statement = syntax.statement_of(store)
    return syntax.parent(statement) is syntax.tree and statement.lineno < getattr(handler, "lineno", 0)
