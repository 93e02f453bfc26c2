"""Cuts the functions' bodies out of source text, line for line, since parsing is most of what a module costs."""

import ast
import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Span = tuple[int, int]

_STRING = "|".join(
    rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+{q * 3}|{q}(?!{q * 2})(?:[^{q}\\\n]++|\\.)*+{q}" for q in "\"'"
)
_INERT = rf"{_STRING}|#[^\n]*+|\\."


def _brackets(depth: int) -> str:
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf"""[(\[{{](?:[^"'#\\()\[\]{{}}]++|{_INERT}{inner})*+[)\]}}]"""


_NEXT_DEF = re.compile(
    rf"""(?:[^"'#\\\n]++|\n(?![ \t]*+(?:async +)?def )|{_INERT})*+"""
    rf"""(?P<head>\n(?P<indent>[ \t]*+)(?P<async>async +)?def +(?P<name>\w+))"""
    rf"""(?P<signature>(?:[^:"'#\\()\[\]{{}}\n]++|{_brackets(7)}|{_INERT})*+):""",
    re.DOTALL,
)
# A signature is run with its `def`. That matters where it reads a variable, or an attribute that may be gone.
# These find every such signature, whatever its layout, and a few others.
_LITERAL = r"""None|True|False|\.\.\.|-?\d[\d.e-]*+|"[\w .-]*+"|'[\w .-]*+'|\(\)"""
_COMPUTED_DEFAULT = re.compile(rf"=\s*+(?!(?:{_LITERAL})\s*+[,)])")
_DOTTED = re.compile(r"(?<![.])\.(?![.\d])")
_STATEMENTS: tuple[type[ast.AST], ...] = (*ast.stmt.__subclasses__(), ast.ExceptHandler, ast.match_case)
_BLOCKS = {
    kind: {"body", "orelse", "finalbody", "handlers", "cases"}.intersection(kind._fields) for kind in _STATEMENTS
}
_NO_PARAMETERS = ast.arguments([], [], None, [], [], None, [])
_NO_BODY: list[ast.stmt] = [ast.Pass()]


class _Cut(NamedTuple):
    span: Span
    # The name, line and span of each bare `def` that follows it. They are left out of the text altogether.
    followers: list[tuple[str, int, Span]]


class Abridgement:
    """In `text`, each function's body is `pass`, and so is its signature empty unless running it may fail."""

    def __init__(self, whole: str, postpones_annotations: bool) -> None:
        self._postpones_annotations = postpones_annotations
        self._cuts: dict[int, _Cut] = {}  # by line
        self.text = "".join(self._pieces("\n" + whole))[1:]

    def complete(self, block: list[Any], spans: dict[ast.AST, Span]) -> None:
        """Put the functions that were left out into a block of the parsed text, and note each function's span."""
        completed = []
        for node in block:
            completed.append(node)
            kind = type(node)
            if (kind is ast.FunctionDef or kind is ast.AsyncFunctionDef) and (cut := self._cuts.get(node.lineno)):
                spans[node] = cut.span
                for name, line, span in cut.followers:
                    completed.append(follower := ast.FunctionDef(name, _NO_PARAMETERS, _NO_BODY, [], None, lineno=line))
                    spans[follower] = span
            else:
                for name in _BLOCKS[kind]:
                    self.complete(getattr(node, name), spans)
        block[:] = completed

    def _pieces(self, text: str) -> Iterator[str]:
        position = line = 0
        last, last_indent = None, ""
        while found := _NEXT_DEF.match(text, position):
            start, indent, name = found.start("head"), found["indent"], found["name"]
            end = _end_of_body(text, found.end(), indent)
            line += text.count("\n", position, start)
            lines, span = text.count("\n", start, end), (start, end - 1)
            signature = found["signature"] if self._is_run(found["signature"]) else ""
            if (
                last
                and start == position
                and indent == last_indent
                and name.isascii()
                and not (signature or found["async"])
            ):
                last.followers.append((name, line + 1, span))
                yield "\n" * lines
            else:
                last, last_indent = self._cuts.setdefault(line + 1, _Cut(span, [])), indent
                padding = "\n" * (lines - 1 - signature.count("\n"))
                yield f"{text[position:start]}{found['head']}{signature or '()'}:pass{padding}"
            position, line = end, line + lines
        yield text[position:]

    def _is_run(self, signature: str) -> bool:
        if "." in signature and not self._postpones_annotations and _DOTTED.search(signature):
            return True
        return "=" in signature and bool(_COMPUTED_DEFAULT.search(signature))


def _end_of_body(text: str, start: int, indent: str) -> int:
    """The first line that is indented no deeper ends it, unless that is in a string or goes on from the line above."""
    dedent, body = _patterns(indent)
    end = found.start() if (found := dedent.search(text, start)) else len(text)
    # Telling strings from code is slow, and only matters up to the last triple quote, which is mostly the docstring's.
    last = max(text.rfind('"""', start, end), text.rfind("'''", start, end))
    line_end = start if last < 0 else text.find("\n", last) % (len(text) + 1)
    if text[end - 1] != "\\" and body.fullmatch(text, start, line_end):
        return end
    return found.end() if (found := body.match(text, start)) else start


@functools.lru_cache
def _patterns(indent: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    goes_on = rf"{indent}[ \t]|[ \t]*+[#\n]"
    return re.compile(rf"\n(?!{goes_on})"), re.compile(rf"""(?:[^"'#\\\n]++|\n(?={goes_on})|{_INERT})*+""", re.DOTALL)
