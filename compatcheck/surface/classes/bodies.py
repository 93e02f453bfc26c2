"""The text of a class: its methods and its annotated fields."""

import ast
import re
from collections.abc import Iterator

from compatcheck.evaluate import (
    COMPILED_SUFFIXES,
    Class,
    Deferred,
    Definition,
    Descriptor,
    Function,
    Machine,
    Source,
    Value,
    order_of,
)
from compatcheck.surface.nodes import receiver_attributes


def classes_of(machine: Machine, cls: Value) -> list[Class]:
    """A class and those of its bases whose source we have."""
    return [base for base in order_of(machine, cls) if type(base) is Class]


def declared_function(value: Value) -> Function | None:
    """The `def` under any decorators."""
    while isinstance(value, (Deferred, Descriptor)):
        value = value.wrapped if isinstance(value, Deferred) else value.function
    return value if type(value) is Function else None


def is_compiled(machine: Machine, cls: Class) -> bool:
    """Whether what runs is a compiled form of its source, as mypyc and Cython make."""
    folder, _, file = cls.module.path.rpartition("/")
    stem = file.partition(".")[0]
    beside = machine.host.entries_for(folder, stem)
    return any(entry.startswith(f"{stem}.") and entry.endswith(COMPILED_SUFFIXES) for entry in beside)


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


def methods_with(cls: Class, *words: str) -> list[Definition]:
    """The methods whose text holds one of the words, parsed. A word may be in a comment: only the tree can decide."""
    chosen = (
        (source, node) for source, node in outlines_of(cls) if any(word in source.text_of(node) for word in words)
    )
    return [method for source, node in chosen if (method := source.definition(node))]


def methods_named(cls: Class, name: str) -> list[Definition]:
    chosen = ((source, node) for source, node in outlines_of(cls) if getattr(node, "name", "") == name)
    return [method for source, node in chosen if (method := source.definition(node))]


def stores_of(cls: Class, name: str) -> list[tuple[Definition, ast.AST]]:
    """The statements of a class's methods that set an attribute of `self`, each after its method."""
    may_store = re.compile(rf"{re.escape(name)}(?![\w(.\[])").search
    methods = (source.definition(node) for source, node in outlines_of(cls) if may_store(source.text_of(node)))
    return [
        (method, parent)
        for method in filter(None, methods)
        for parent, node in receiver_attributes(method).get(name, ())
        if isinstance(node.ctx, ast.Store)
    ]


def fields_of(cls: Class) -> dict[str, ast.AnnAssign]:
    nodes = _statements(cls.node) if cls.node else ()
    return {
        node.target.id: node for node in nodes if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
    }
