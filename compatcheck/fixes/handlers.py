"""Makes the silent fallbacks of one file speak, and leaves every other byte alone. The file is parsed twice in all."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from compatcheck.fixes.imports import import_place, warnings_name
from compatcheck.fixes.names import ErrorNames, caught_classes
from compatcheck.fixes.refusal import NoSafeFixError
from compatcheck.fixes.rewrites import Speech, new_statement, rewrite_clause, rewrite_suppress
from compatcheck.model.findings import HandlerFix, WarningSite
from compatcheck.source.guards.statement import bare_statement
from compatcheck.source.text import UnreadableSourceError, decode_source, parse, source_encoding
from compatcheck.syntax.nodes import TRIES
from compatcheck.syntax.tree import FileSyntax

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_QUOTES = re.compile("\"{3}|'{3}")  # which may end a string whose last line looks like a comment
_TAKES_RUNTIME_ERROR = frozenset({"RuntimeError", "Exception", "BaseException"})
_TESTERS = (ast.If, ast.Assign, ast.AnnAssign, ast.Return)


class SpeechRequest(NamedTuple):
    """A warning or a raise for the handler on `line`, or with a site that has a place, for just above that line."""

    line: int
    fix: HandlerFix
    site: WarningSite | None
    may_raise: bool


class FallbackEditor:
    """`old` and `new` stay aligned: an edit keeps its text in the first of the lines that it replaces."""

    def __init__(self, content: bytes, requests: Sequence[SpeechRequest]) -> None:
        text = decode_source("", content).text
        self._syntax = FileSyntax(text, parse(text))
        self._encoding = source_encoding(content).removesuffix("-sig")
        self.old: list[str] = _LINE.findall(content.decode(self._encoding))
        if "".join(self.old).encode(self._encoding) != content:
            raise NoSafeFixError(f"writing the file as {self._encoding} would change other bytes")
        self._mark = "\ufeff" if self.old[0].startswith("\ufeff") else ""
        self.new = [self.old[0].removeprefix(self._mark), *self.old[1:]]
        lines = sorted({request.line for request in requests})
        nodes = (node for node in self._syntax.nodes_on(lines) if isinstance(node, (ast.stmt, ast.ExceptHandler)))
        self._nodes = {node.lineno: node for node in reversed(list(nodes))}  # the outermost of each line
        self._errors = ErrorNames(self._syntax)
        edited = [self._nodes[line] for line in lines if line in self._nodes]
        self._warnings, self._needed_import = warnings_name(edited, self._syntax)
        self._warns = False

    def add(self, request: SpeechRequest) -> None:
        """Call it from the last line up, so that an edit within another comes first."""
        node = self._nodes.get(request.line)
        if request.site and request.site.place:
            if not isinstance(node, _TESTERS):
                raise NoSafeFixError("the test of the option is no longer on that line")
            self._warn_above(node, request.fix, request.site)
        elif isinstance(node, (ast.ExceptHandler, ast.With)):
            self._rewrite(node, request)
        else:
            raise NoSafeFixError("the handler is no longer on that line")

    def finish(self) -> bytes:
        if self._warns and self._needed_import:
            line, template = import_place(self._syntax)
            text = template.format(self._needed_import).replace("\n", self._newline(line))
            self.new[line - 1] = text + self.new[line - 1]
        self.new[0] = self._mark + self.new[0]
        try:
            content = "".join(self.new).encode(self._encoding)
            parse(decode_source("", content).text)
        except (UnreadableSourceError, UnicodeEncodeError) as error:
            raise NoSafeFixError("the rewritten file would not parse") from error
        return content

    def _warn_above(self, statement: ast.stmt, fix: HandlerFix, site: WarningSite) -> None:
        line, lines = statement.lineno, self._syntax.lines
        indentation = lines[line - 1][: statement.col_offset]
        while (
            line > 2
            and indentation
            and lines[line - 2].startswith(f"{indentation}#")
            and not _QUOTES.search(lines[line - 2])
        ):
            line -= 1  # a comment stays with its statement
        speech = self._speech(fix, site, None, raises=False)
        code = new_statement(speech, indentation, self._newline(statement.lineno), self._indent_step(statement))
        self.new[line - 1] = code + self.new[line - 1]
        self._warns = True

    def _rewrite(self, node: ast.ExceptHandler | ast.With, request: SpeechRequest) -> None:
        raises = request.may_raise and not self._would_be_swallowed(node)
        speech = self._speech(request.fix, request.site, self._errors.for_handler(node), raises=raises)
        span = slice(node.lineno - 1, node.end_lineno)
        old = "".join(self.new[span])
        code = old.rstrip("\r\n")  # libcst would drop a final lone carriage return
        newline, step = self._newline(node.lineno), self._indent_step(node)
        if isinstance(node, ast.With):
            new = rewrite_suppress(code, speech, caught_classes(node, self._syntax), newline, step)
        else:
            new = rewrite_clause(code, speech, newline, step)
        self.new[span] = [new + old[len(code) :], *[""] * (len(self.new[span]) - 1)]
        self._warns |= not raises

    def _speech(self, fix: HandlerFix, site: WarningSite | None, error: str | None, *, raises: bool) -> Speech:
        gate, partly = (site.gate, site.partly) if site else (fix.gate, fix.partly)
        outcome = "needs" if raises else "works only in part without" if partly else "has no effect without"
        is_obvious = fix.distribution in ("", fix.api.partition(".")[0])
        source = "" if is_obvious else f" from {fix.distribution}"
        words = f"{f'{gate} {outcome}' if gate else 'Carrying on without'} {fix.api}{source}"
        words = words.encode("unicode_escape").decode().replace('"', '\\"')
        message = 'f"' + words.replace("{", "{{").replace("}", "}}") + f': {{{error}!r}}"' if error else f'"{words}"'
        if raises:
            return Speech(error, "raise RuntimeError({})" + (f" from {error}" if error else ""), (message,))
        arguments = (message, "RuntimeWarning", "stacklevel=1")
        return Speech(error, f"{self._warnings}.warn({{}})", arguments, site.condition if site else "")

    def _would_be_swallowed(self, node: ast.AST) -> bool:
        """Whether an outer handler of the same function would take a raise, and might hide it again."""
        return any(
            isinstance(parent, (*TRIES, ast.With))
            and child in parent.body
            and (isinstance(parent, TRIES) or "suppress" in self._syntax.lines[parent.lineno - 1])
            and any(not _TAKES_RUNTIME_ERROR.isdisjoint(caught) for caught in bare_statement(parent).caught)
            for child, parent in self._syntax.local_lineage(node)
        )

    def _newline(self, line: int) -> str:
        """The nearest line end at or above a line."""
        ends = (text[len(text.rstrip("\r\n")) :] for text in self.old[max(line - 2, 0) : line][::-1])
        return next(filter(None, ends), "\n")

    def _indent_step(self, node: ast.AST) -> str:
        """One level of indentation, as the statement or the code around it has it."""
        for suite in (node, *(parent for _, parent in self._syntax.lineage(node))):
            if isinstance(suite, (ast.stmt, ast.ExceptHandler)) and (body := getattr(suite, "body", None)):
                indentation = self._syntax.lines[body[0].lineno - 1][: body[0].col_offset]
                if indentation.isspace():
                    return indentation[suite.col_offset :] or "    "
        return "    "
