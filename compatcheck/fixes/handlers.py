"""Makes one silent handler speak, and leaves every other byte of its file alone."""

import ast
import re

from compatcheck.fixes.names import error_name, warnings_name
from compatcheck.fixes.refusal import NoSafeFixError
from compatcheck.fixes.rewrites import Speech, rewrite_clause, rewrite_suppress
from compatcheck.model.findings import HandlerFix
from compatcheck.source.guards.statement import bare_statement
from compatcheck.source.text import UnreadableSourceError, decode_source, parse, source_encoding
from compatcheck.syntax.nodes import TRIES
from compatcheck.syntax.tree import FileSyntax

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_TAKES_RUNTIME_ERROR = frozenset({"RuntimeError", "Exception", "BaseException"})


def mend_handler(content: bytes, line: int, fix: HandlerFix, *, may_raise: bool) -> bytes:
    """`content` with a warning, or a raise, in the `except` clause or `with suppress` that starts on `line`."""
    text = decode_source("", content).text
    syntax = FileSyntax(text, parse(text))
    nodes = (node for node in syntax.nodes_on([line]) if isinstance(node, (ast.ExceptHandler, ast.With)))
    node = next((node for node in nodes if node.lineno == line), None)
    if node is None:
        raise NoSafeFixError("the handler is no longer on that line")
    encoding = source_encoding(content).removesuffix("-sig")
    lines = _LINE.findall(content.decode(encoding))
    if "".join(lines).encode(encoding) != content:
        raise NoSafeFixError(f"writing the file as {encoding} would change other bytes")
    mark = "\ufeff" if lines[0].startswith("\ufeff") else ""
    lines[0] = lines[0].removeprefix(mark)
    raises = may_raise and not _would_be_swallowed(node, syntax)
    speech = _speech(node, fix, raises, syntax)
    rewrite = rewrite_suppress if isinstance(node, ast.With) else rewrite_clause
    span = slice(line - 1, node.end_lineno)
    old = "".join(lines[span])
    code = old.rstrip("\r\n")  # libcst would drop a final lone carriage return
    lines[span] = [rewrite(code, speech, _newline(lines[:line]), _indent_step(node, syntax)), old[len(code) :]]
    mended = (mark + "".join(lines)).encode(encoding)
    try:
        parse(decode_source("", mended).text)
    except UnreadableSourceError as error:
        raise NoSafeFixError("the rewritten handler would not parse") from error
    return mended


def _speech(node: ast.ExceptHandler | ast.With, fix: HandlerFix, raises: bool, syntax: FileSyntax) -> Speech:
    error = error_name(node, syntax)
    source = f" from {fix.distribution}" if fix.distribution not in ("", fix.api) else ""
    consequence = (
        "Carrying on without" if not fix.gate else f"{fix.gate} {'needs' if raises else 'has no effect without'}"
    )
    words = f"{consequence} {fix.api}{source}".encode("unicode_escape").decode()
    message = 'f"' + words.replace('"', '\\"').replace("{", "{{").replace("}", "}}") + f': {{{error}!r}}"'
    if raises:
        return Speech(error, f"raise RuntimeError({{}}) from {error}", (message,))
    module, needed_import = warnings_name(node, syntax)
    return Speech(error, f"{module}.warn({{}})", (message, "RuntimeWarning", "stacklevel=1"), needed_import)


def _would_be_swallowed(node: ast.AST, syntax: FileSyntax) -> bool:
    """Whether an outer handler of the same function would take a raise, and might hide it again."""
    return any(
        isinstance(parent, (*TRIES, ast.With))
        and child in parent.body
        and (isinstance(parent, TRIES) or "suppress" in syntax.lines[parent.lineno - 1])
        and any(not _TAKES_RUNTIME_ERROR.isdisjoint(caught) for caught in bare_statement(parent).caught)
        for child, parent in syntax.local_lineage(node)
    )


def _newline(lines: list[str]) -> str:
    """The nearest line end at or above the handler."""
    return next((line[len(bare) :] for line in reversed(lines) if (bare := line.rstrip("\r\n")) != line), "\n")


def _indent_step(node: ast.ExceptHandler | ast.With, syntax: FileSyntax) -> str:
    """One level of indentation, as the guard or the code around it has it."""
    for suite in (node, *(parent for _, parent in syntax.lineage(node))):
        if isinstance(suite, (ast.stmt, ast.ExceptHandler)) and (body := getattr(suite, "body", None)):
            indentation = syntax.lines[body[0].lineno - 1][: body[0].col_offset]
            if indentation.isspace():
                return indentation[suite.col_offset :] or "    "
    return "    "
