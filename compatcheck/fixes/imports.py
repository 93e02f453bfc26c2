"""How a fix spells the `warnings` module, and where it imports it."""

import ast
import itertools
import re
from collections.abc import Sequence

from compatcheck.source.project.standard_library import is_standard
from compatcheck.syntax.nodes import IMPORTS, SCOPES, binds, line_of, string_of
from compatcheck.syntax.tree import FileSyntax

_STAR_IMPORT = re.compile(r"\bimport[\s\\]*\*")


def warnings_name(edited: Sequence[ast.AST], syntax: FileSyntax) -> tuple[str, str]:
    """A name that is sure to mean the module in these statements, and the import that it needs, if any."""
    scopes = {parent for node in edited for _, parent in syntax.lineage(node) if isinstance(parent, SCOPES)}
    first = min(map(line_of, edited), default=0)
    aliases = ("_warnings" + "_" * count for count in itertools.count())
    # A star import may bring another `warnings`, but no name with an underscore before it.
    for name in itertools.chain([] if _STAR_IMPORT.search(syntax.text) else ["warnings"], aliases):
        spelled = syntax.spellings(name, syntax.tree)
        stores = [node for node in spelled if binds(node) or isinstance(getattr(node, "ctx", None), ast.Del)]
        homes = {syntax.scope_of(store) for store in stores}
        is_captured = re.search(rf"(?<!import warnings )\b(as|case)\s+{name}\b", syntax.text)
        is_module = all(_is_plain_import(store, syntax) for store in stores) and bool(stores or not spelled)
        if is_module and not is_captured and homes.isdisjoint(scopes - {syntax.tree}):
            statements = map(syntax.statement_of, stores)
            has_run = any(syntax.parent(each) is syntax.tree and each.lineno < first for each in statements)
            return name, "" if has_run else "import warnings" + f" as {name}" * (name != "warnings")
    raise AssertionError("there is no end to the aliases")


def _is_plain_import(store: ast.AST, syntax: FileSyntax) -> bool:
    return isinstance(store, ast.alias) and store.name == "warnings" and isinstance(syntax.parent(store), ast.Import)


def import_place(syntax: FileSyntax) -> tuple[int, str]:
    """The line above which the import goes, and its text with `{}` for the statement.

    That is among the standard library's imports at the top of the file, in the order that isort gives them.
    """
    body = syntax.tree.body
    start = int(isinstance(body[0], ast.Expr) and string_of(body[0].value) is not None)
    imports = list(itertools.takewhile(lambda statement: isinstance(statement, IMPORTS), body[start:]))
    futures = [each for each in imports if getattr(each, "module", None) == "__future__"]
    standard = list(itertools.takewhile(_is_standard, imports[len(futures) :]))
    earlier = [each for each in standard if isinstance(each, ast.Import) and each.names[0].name < "warnings"]
    position = body.index(earlier[-1]) + 1 if earlier else start + len(futures)
    while position and body[position - 1].end_lineno == line_of(body[position]):  # joined by a semicolon
        position += 1
    if earlier:
        return (body[position - 1].end_lineno or 0) + 1, "{}\n"
    if position and len(imports) == len(futures):
        return (body[position - 1].end_lineno or 0) + 1, "\n{}\n"
    line, top = line_of(body[position]), (body[position - 1].end_lineno or 0) if position else 0
    above = line
    while above - 1 > top and syntax.lines[above - 2].startswith("#"):
        above -= 1
    # A comment stays with its statement, unless it is the file's header.
    return above if above > 3 or position else line, "{}\n" if standard else "{}\n\n"


def _is_standard(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return not statement.level and is_standard(statement.module or "")
    return isinstance(statement, ast.Import) and is_standard(statement.names[0].name)
