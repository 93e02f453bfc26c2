"""One file's bytes to its facts. The file is parsed once and bound once, and every reader works from that index."""

import ast

from msgspec.structs import replace

from compatcheck.source.facts import FileFacts, Unreadable
from compatcheck.source.guards.reader import read_guards
from compatcheck.source.guards.statement import StatementMemo
from compatcheck.source.semantic.binder import bind_module
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.file import semantic_facts
from compatcheck.source.summaries.functions import summarise_functions
from compatcheck.source.summaries.imported_flags import imported_flags
from compatcheck.source.text import SourceText, UnreadableSourceError, decode_source, parse
from compatcheck.support import codec


def read_file(path: str, content: bytes, memo: StatementMemo) -> tuple[FileFacts, ast.Module | None]:
    """The tree is returned too, so that the caller can choose when it is freed."""
    source = SourceText("")
    try:
        source = decode_source(path, content)
        tree = parse(source.text)
        return _facts(source, tree, memo), tree
    except UnreadableSourceError as error:
        unreadable = Unreadable(error.line, error.reason)
    except RecursionError:
        unreadable = Unreadable(1, "it is nested too deeply to be followed")
    return FileFacts(cell_starts=source.cell_starts, unreadable=unreadable), None


def _facts(source: SourceText, tree: ast.Module, memo: StatementMemo) -> FileFacts:
    index = bind_module(source.text, tree, [line for _, line in source.cell_starts])
    syntax = BoundTree(source.text, tree, index)
    facts, sites = semantic_facts(syntax)
    facts = replace(
        facts,
        cell_starts=source.cell_starts,
        guards=read_guards(syntax, sites, memo),
        functions=codec.dumps_quickly(summarise_functions(syntax)).decode(),
        imported_flags=codec.dumps(imported_flags(syntax)).decode(),
    )
    index.dismantle()
    return facts
