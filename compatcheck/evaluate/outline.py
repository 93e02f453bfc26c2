"""Source text, parsed without its function bodies, which are most of a library and are seldom needed."""

import ast
import io
import re
import tokenize
from functools import cached_property

from compatcheck.evaluate.abridging import Abridgement, Span
from compatcheck.evaluate.limits import LimitError
from compatcheck.evaluate.parsing import parse

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_POSTPONED = re.compile(r"from __future__ import [\w, (\n]*annotations")
_SIGNS_OF_MAKING_NAMES = ("\ndef __getattr__", "__getattr__ =", "globals(", "locals(", "vars()", "sys.modules", "exec(")
_COMPUTED_ALL = re.compile(r"""__all__(?! *(?::[^=\n]*)?= *[\[(]\s*["'#\])])""")
_NOT_CODE = re.compile(r'"""(?:[^"]++|"(?!""))*+"""|#[^\n"\']*+\n')


def decode(data: bytes) -> str:
    """Source bytes as CPython reads them."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        text = data.decode(encoding)
    except (SyntaxError, ValueError, LookupError):
        raise LimitError("can't be decoded") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _parse_any_version(text: str) -> ast.Module | None:
    if tree := parse(text):
        return tree
    from compatcheck.lowering import lower

    lowered = lower(text)
    return None if lowered is None else parse(lowered)


def _yields(node: ast.AST) -> bool:
    children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, Definition)]
    return any(isinstance(child, (ast.Yield, ast.YieldFrom)) or _yields(child) for child in children)


class Source:
    """One file's text."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.postpones_annotations = "__future__" in text and bool(_POSTPONED.search(text))
        self._outermost: list[Span] = []
        self._spans: dict[ast.AST, Span] = {}  # of the functions that are outlines
        self._texts: dict[ast.AST, str] = {}
        self._generators: dict[ast.AST, bool] = {}
        self._definitions: dict[ast.AST, Definition | None] = {}

    @cached_property
    def makes_names(self) -> bool:
        """Whether the file shows any sign of computing its names."""
        return any(sign in self.text for sign in _SIGNS_OF_MAKING_NAMES) or bool(_COMPUTED_ALL.search(self.text))

    @cached_property
    def serves_names(self) -> bool:
        """Whether a function of the file makes a `__getattr__` for modules."""
        return "    def __getattr__(name" in self.text

    def statements(self) -> list[ast.stmt]:
        """The top-level statements, in which a function is an outline that `definition` exchanges."""
        abridgement = Abridgement(self.text, self.postpones_annotations)
        self._outermost = abridgement.spans
        if tree := parse(abridgement.text):
            abridgement.complete(tree.body, self._spans)
        elif not (tree := _parse_any_version(self.text)):
            raise LimitError("can't be parsed")
        return tree.body

    def is_generator(self, node: Definition) -> bool:
        if node not in self._generators:
            definition = "yield" in self.text_of(node) and self.definition(node)
            self._generators[node] = bool(definition and _yields(definition))
        return self._generators[node]

    def definition(self, node: Definition) -> Definition | None:
        """A function with its signature and its body, or None if it can't be parsed."""
        if node not in self._definitions:
            span = self._spans.get(node)
            self._definitions[node] = node if span is None else self._parse_function(node.lineno, *span)
        return self._definitions[node]

    def _parse_function(self, line: int, start: int, end: int) -> Definition | None:
        is_indented = self.text[start] in " \t"
        tree = _parse_any_version("if 1:" * is_indented + "\n" * (line - 1) + self.text[start:end] + "\n")
        found = tree and tree.body[0]
        found = found.body[0] if isinstance(found, ast.If) else found
        return found if isinstance(found, (ast.FunctionDef, ast.AsyncFunctionDef)) else None

    def text_of(self, node: Definition) -> str:
        """A function's code, less most comments and docstrings."""
        if node not in self._texts:
            span = self._spans.get(node)
            self._texts[node] = _NOT_CODE.sub("\n", self.text[span[0] : span[1]] if span else ast.unparse(node))
        return self._texts[node]

    def functions_with(self, pattern: re.Pattern[str]) -> list[str]:
        """The text of each outermost function in which the pattern is found."""
        return [self.text[start:end] for start, end in self._outermost if pattern.search(self.text, start, end)]

    def line(self, number: int) -> str:
        lines = self.text.split("\n", number)
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""
