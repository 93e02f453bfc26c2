"""Syntax newer than the running Python, rewritten line for line into syntax that `ast` reads."""

import ast
import re
import string
from itertools import accumulate

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from compatcheck.support.errors import is_debugging

# Not far beyond these, libcst's parser overflows its stack, which ends the process.
MOST_BRACKETS = 200  # CPython's own limit
MOST_DEPTH = 2_000

_PLAIN_STRING = r"""(?<![fFtT"'])(?<![fFtT][rR])(?:\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3}|"[^"\n]*"|'[^'\n]*')"""
_NESTING_TOKEN = re.compile(
    rf"{_PLAIN_STRING}|#.*|\\\n|(?P<deeper>[-+*/%@&|^~<>.([{{]|\b(?:lambda|if|not|and|or|await|for)\b)|[])}},\n]"
)

_String = cst.FormattedString | cst.TemplatedString | cst.ConcatenatedString


def lower(text: str) -> str | None:
    """`text` with the same lines and, nearly always, the same columns. None if it is no Python that libcst knows."""
    if _is_too_deep(text):
        return None
    try:
        wrapper = MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
        lowerer = _Lowerer(text, wrapper.module)
        wrapper.visit(lowerer)
    except Exception as error:
        if is_debugging() and not _is_about_the_text(error):
            raise
        return None
    return "".join(lowerer.cells)


def _is_about_the_text(error: BaseException | None) -> bool:
    """On a deep tree, libcst's own clean-up turns a RecursionError into others."""
    expected = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, RecursionError, UnicodeError)
    while error is not None and not isinstance(error, expected):
        error = error.__context__
    return error is not None


def _is_too_deep(text: str) -> bool:
    """Estimated from the run of operators within each open bracket."""
    floor = text.count("elif ") // 2
    runs = [floor]
    for match in _NESTING_TOKEN.finditer(text):
        token = match[0]
        if match["deeper"]:
            runs[-1] += 1
            runs += [runs[-1]] * (token in "([{")
            if len(runs) > MOST_BRACKETS or runs[-1] > MOST_DEPTH:
                return True
        elif token in ")]}" and len(runs) > 1:
            runs.pop()
        elif token == "," or (token == "\n" and len(runs) == 1):
            runs[-1] = runs[-2] if len(runs) > 1 else floor
    return False


def _blank(text: str, line_end: str = "\n") -> list[str]:
    """As many bytes as `text` has, since `ast` counts columns in bytes."""
    return [line_end if char == "\n" else " " * len(char.encode()) for char in text]


class _Lowerer(cst.CSTVisitor):
    """Overwrites the new syntax in `cells`, which has one entry for each character of the text."""

    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, text: str, module: cst.Module) -> None:
        super().__init__()
        self.cells = list(text)
        self._text = text
        self._module = module
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        # A name that the file never binds, so that a lowered string has no known value.
        self._unbound = min(set(string.ascii_letters) - set(re.findall(r"\b\w\b", text)), default="_")

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.TypeAlias):
            self._lower_alias(node)
            return False
        if isinstance(node, cst.TypeParameters):
            start, end = self._span(node)
            self.cells[start:end] = _blank(self._text[start:end], "\\\n")
            return False
        if isinstance(node, _String):
            self._lower_string(node)
            return False
        if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            self._bracket_exceptions(node.type)
        elif isinstance(node, cst.LazyImport | cst.LazyImportFrom):
            self._drop_lazy(node)
        elif isinstance(node, cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.StarredDictComp):
            self._drop_unpacking(node)
        return True

    def _span(self, node: cst.CSTNode) -> tuple[int, int]:
        span = self.get_metadata(PositionProvider, node)
        start, end = (self._line_starts[place.line - 1] + place.column for place in (span.start, span.end))
        return start, end

    def _lower_alias(self, node: cst.TypeAlias) -> None:
        start, end = self._span(node)
        name, line_ends = node.name.value, "\n" * self._text.count("\n", start, end)
        self.cells[start:end] = [""] * (end - start)
        self.cells[start] = f"{name} = __import__('typing').TypeAliasType({name!r}, ...{line_ends})"
        if isinstance(node.semicolon, cst.Semicolon) and self._text[start:end].rstrip().endswith(";"):
            self.cells[start] += ";"

    def _bracket_exceptions(self, caught: cst.BaseExpression | None) -> None:
        if isinstance(caught, cst.Tuple) and not caught.lpar:
            start, end = self._span(caught)
            self.cells[start - 1] = self.cells[start - 1].strip() + "("
            self.cells[end - 1] += ")"

    def _drop_lazy(self, node: cst.CSTNode) -> None:
        """The padding goes after the keyword, where it changes neither the indentation nor a column."""
        start, _ = self._span(node)
        if words := re.compile(r"lazy\s+(import|from)").match(self._text, start):
            self.cells[start : words.end()] = words[1].ljust(len(words[0]))

    def _drop_unpacking(self, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.StarredDictComp) -> None:
        """`[*row for ...]` becomes `[+row for ...]`, whose value is unknown where a wrong one would mislead."""
        if isinstance(node, cst.StarredDictComp):
            start = self._text.index("**", self._span(node)[0])
            self.cells[start : start + 2] = "+ "
        elif isinstance(node.elt, cst.StarredElement):
            self.cells[self._span(node.elt)[0]] = "+"

    def _lower_string(self, node: _String) -> None:
        """`f"a{x}b{y}"` becomes `A( [x] [y])`, in which each expression keeps its place."""
        try:
            ast.parse(f"({self._module.code_for_node(node)})")
        except SyntaxError:
            start, end = self._span(node)
            self.cells[start:end] = _blank(self._text[start:end])
            self.cells[start], self.cells[start + 1], self.cells[end - 1] = self._unbound, "(", ")"
            self._restore_expressions(node)

    def _restore_expressions(self, node: cst.CSTNode) -> None:
        if isinstance(node, cst.FormattedStringExpression | cst.TemplatedStringExpression):
            (opening, closing), (start, end) = self._span(node), self._span(node.expression)
            self.cells[opening], self.cells[closing - 1] = "[", "]"
            if not isinstance(node.expression, cst.Yield):
                self.cells[start:end] = self._text[start:end]
                node.expression.visit(self)
            children: list[cst.CSTNode] = list(node.format_spec or ())
        else:
            children = list(node.children)
        for child in children:
            self._restore_expressions(child)
