"""What a file makes of the flags and placeholders that it imports from another file of the project."""

import ast
import functools
import re
from collections.abc import Callable, Sequence

from compatcheck.model.guards import Flag, FlagUses, StandIn
from compatcheck.source.guards.flag_tracker import FlagTracker
from compatcheck.source.guards.loans import Borrowing, ImportedFlag
from compatcheck.source.text import UnreadableSourceError, decode_source, parse, read_content
from compatcheck.syntax.nodes import bound_name
from compatcheck.syntax.tree import FileSyntax


def read_borrowed(root: str, path: str, borrowings: Sequence[Borrowing]) -> list[FlagUses]:
    """A flag_uses for each. None at all for a file that can't be read."""
    try:
        text = decode_source(path, read_content(root, path)).text
    except UnreadableSourceError:
        return []
    return trails_in(text, functools.cache(lambda: FileSyntax(text, parse(text))), borrowings)


def trails_in(text: str, syntax: Callable[[], FileSyntax], borrowings: Sequence[Borrowing]) -> list[FlagUses]:
    try:
        return [
            _flag_uses(syntax(), loans, libraries) if any(_is_used(loan, text) for loan in loans) else _passed_on(loans)
            for loans, libraries in borrowings
        ]
    except (UnreadableSourceError, RecursionError):
        return []


def _is_used(loan: ImportedFlag, text: str) -> bool:
    """Most files that import a module, or all of one, never spell the flag, and needn't be parsed."""
    if loan.through_module:
        return f".{loan.binding.name}" in text
    return re.search(rf"{re.escape(loan.bound)}\b(?<![\w.].{{{len(loan.bound)}}})", text) is not None


def _passed_on(loans: tuple[ImportedFlag, ...]) -> FlagUses:
    return FlagUses(exports=tuple(loan.binding for loan in loans if not loan.through_module))


def _flag_uses(syntax: FileSyntax, loans: tuple[ImportedFlag, ...], libraries: tuple[str, ...]) -> FlagUses:
    tracker = FlagTracker(syntax, libraries)
    for line, bound, through_module, binding in loans:
        aliases = (node for node in syntax.nodes_on([line]) if isinstance(node, ast.alias))
        alias = next((alias for alias in aliases if alias.name == "*" or bound_name(alias) == bound), None)
        if alias is None:
            continue
        name = f"{alias.asname or alias.name}.{binding.name}" if through_module else bound
        home = syntax.home_of(name, alias)
        if any(store is not alias for store in syntax.stores(name, home)):
            binding = binding._replace(is_api=False)  # the file has another source for it
        elif binding.value is StandIn.UNBOUND and binding.is_api and alias.name != "*" and not through_module:
            tracker.risk(alias, Flag(name, binding.value))
        tracker.bind(binding._replace(name=name), home)
    return tracker.flag_uses()
