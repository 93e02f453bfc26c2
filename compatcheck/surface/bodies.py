"""The text of a class: its methods and its annotated fields."""

import ast
import re
from collections.abc import Iterator

from compatcheck.evaluate import attributes
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Class, Function
from compatcheck.evaluate.outline import Definition, Source


def classes_of(machine: Machine, cls: Class) -> list[Class]:
    """A class and those of its bases whose source we have."""
    return [base for base in attributes.order_of(machine, cls) if type(base) is Class]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if isinstance(child, (ast.If, ast.Try, ast.ExceptHandler, ast.With, ast.For)):
            yield from _statements(child)


def outlines_of(cls: Class) -> list[tuple[Source, Definition]]:
    """The functions in a class's body, and those that are put in it from elsewhere."""
    found = {value.node: value.scope.source for value in cls.names.values() if type(value) is Function}
    if cls.node and cls.scope:
        found |= {node: cls.scope.source for node in _statements(cls.node) if isinstance(node, Definition)}
    return [(source, node) for node, source in found.items()]


def methods_of(cls: Class, pattern: str) -> list[Definition]:
    """The methods in whose text a pattern is found, parsed."""
    search = re.compile(pattern).search
    found = (source.definition(node) for source, node in outlines_of(cls) if search(source.text_of(node)))
    return [method for method in found if method]


def fields_of(cls: Class) -> dict[str, ast.AnnAssign]:
    nodes = _statements(cls.node) if cls.node else ()
    return {
        node.target.id: node for node in nodes if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
    }
