"""Source text, parsed without its function bodies, which are most of a library and are seldom needed."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import decode_source

from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.outline.abridging import Abridgement, Span
from compatcheck.evaluate.outline.footprints import (
    ANYTHING,
    Footprint,
    adds_any_name,
    footprint_of_function,
    footprint_of_statements,
)
from compatcheck.evaluate.outline.footprints import Definition as Definition
from compatcheck.evaluate.outline.paths import is_module_table
from compatcheck.syntax.parsing import parse

_NAMESPACE_FUNCTIONS = frozenset({"globals", "locals", "vars", "exec"})
_SIGNS_OF_COMPUTED_NAMES = (*_NAMESPACE_FUNCTIONS, "modules", "__getattr__", "__all__")


def decode(data: bytes) -> str:
    """Source bytes as CPython reads them."""
    try:
        return decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        raise LimitError("can't be decoded") from None


def _parse_any_version(text: str) -> ast.Module | None:
    if tree := parse(text):
        return tree
    from compatcheck.syntax.lowering import lower

    lowered = lower(text)
    return None if lowered is None else parse(lowered)


def _yields(node: ast.AST) -> bool:
    children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, Definition)]
    return any(isinstance(child, (ast.Yield, ast.YieldFrom)) or _yields(child) for child in children)


def _is_sign_of_computed_names(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            return name in _NAMESPACE_FUNCTIONS
        case ast.Name("__all__" | "__getattr__") | ast.FunctionDef("__getattr__"):
            return True
    return isinstance(node, ast.Attribute) and is_module_table(node)


def _module_level_nodes(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Less the classes, and an `__all__` that is a plain list."""
    for node in body:
        value = node.value if isinstance(node, (ast.Assign, ast.AnnAssign)) else None
        if isinstance(value, (ast.List, ast.Tuple)) and all(type(item) is ast.Constant for item in value.elts):
            continue
        yield node
        if not isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.ImportFrom, ast.Constant, ast.Name)):
            yield from _module_level_nodes(list(ast.iter_child_nodes(node)))


def _postpones_annotations(body: list[ast.stmt]) -> bool:
    imports = (node for node in body[:12] if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in imports for alias in node.names)


class Source:
    """One file's text. A search of the text may choose what to parse, but only a tree decides anything."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.postpones_annotations = False
        self.computes_names = False  # its top-level code shows a sign of it
        self.copies_names = False  # it also adds names by computed keys, or serves them
        self._spans: dict[ast.AST, Span] = {}  # of the functions that are outlines
        self._functions: list[Definition] = []  # the outermost ones
        self._generators: dict[ast.AST, bool] = {}
        self._definitions: dict[ast.AST, Definition | None] = {}
        self._footprints: dict[object, Footprint] = {}

    @cached_property
    def serves_names(self) -> bool:
        """Whether a function of the file makes a `__getattr__` for modules."""
        bodies = (self.definition(node) for node in self._functions if "__getattr__" in self.text_of(node))
        nested = (node for body in bodies if body for node in ast.walk(body) if node is not body)
        return any(isinstance(node, ast.FunctionDef) and node.name == "__getattr__" for node in nested)

    def statements(self) -> list[ast.stmt]:
        """The top-level statements, in which a function is an outline that `definition` exchanges."""
        future = self.text.find("__future__")
        head = parse(self.text[: self.text.find("\n", future) + 1]) if future >= 0 else None
        abridgement = Abridgement(self.text, bool(head and _postpones_annotations(head.body)))
        if tree := parse(abridgement.text):
            abridgement.complete(tree.body, self._spans)
            self._functions = [node for node in self._spans if isinstance(node, Definition)]
        elif tree := _parse_any_version(self.text):
            self._functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        else:
            raise LimitError("can't be parsed")
        self.postpones_annotations = _postpones_annotations(tree.body)
        if any(word in abridgement.text for word in _SIGNS_OF_COMPUTED_NAMES) or "__getattr__" in self.text:
            signs = [node for node in tree.body if any(map(_is_sign_of_computed_names, _module_level_nodes([node])))]
            footprint = footprint_of_statements(signs, lambda _: None)
            self.computes_names = bool(signs)
            self.copies_names = "__getattr__" in footprint.bound or any(map(adds_any_name, footprint.writes))
        return tree.body

    def footprint(self, node: Definition) -> Footprint:
        if node not in self._footprints:
            definition = self.definition(node)
            self._footprints[node] = footprint_of_function(definition) if definition else ANYTHING
        return self._footprints[node]

    def footprint_of_statements(self, nodes: Sequence[ast.stmt]) -> Footprint:
        key = (nodes[0], len(nodes))
        if key not in self._footprints:
            self._footprints[key] = footprint_of_statements(nodes, self.definition)
        return self._footprints[key]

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
        """A function's text, in which a word may be looked for to see whether it is worth parsing."""
        span = self._spans.get(node)
        return self.text[span[0] : span[1]] if span else ast.unparse(node)

    def functions_with(self, *words: str) -> Iterator[tuple[str, Footprint]]:
        """The name and the footprint of each outermost function whose text holds all these words."""
        for node in self._functions if all(word in self.text for word in words) else ():
            if all(word in self.text_of(node) for word in words):
                yield getattr(node, "name", ""), self.footprint(node)

    def line(self, number: int) -> str:
        lines = self.text.split("\n", number)
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""
