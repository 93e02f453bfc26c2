"""Questions about syntax trees, to which comments and layout make no difference."""

import ast
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from compatcheck.evaluate import Definition, LimitError, Source
from compatcheck.syntax.nodes import walk


def root_name(node: ast.AST) -> str:
    """`a` for `a.b.c`, and nothing for what is not a dotted name."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def is_name(node: ast.AST | None, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def parameters_of(function: Definition) -> list[str]:
    """Those that may be given by position."""
    return [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]


def receiver_of(function: Definition) -> str:
    return next(iter(parameters_of(function)), "")


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def edges(tree: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node below the root, after its parent."""
    return ((parent, child) for parent in walk(tree) for child in ast.iter_child_nodes(parent))


@functools.lru_cache(1024)
def receiver_attributes(method: Definition) -> Mapping[str, Sequence[tuple[ast.AST, ast.Attribute]]]:
    """Each `self.name` in a method, after its parent, by the name."""
    receiver, found = receiver_of(method), dict[str, list[tuple[ast.AST, ast.Attribute]]]()
    for parent, node in edges(method):
        if isinstance(node, ast.Attribute) and is_name(node.value, receiver):
            found.setdefault(node.attr, []).append((parent, node))
    return found


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those below it, less the insides of functions."""
    yield node
    for child in () if isinstance(node, Definition) else ast.iter_child_nodes(node):
        yield from own_nodes(child)


def statements_in(suite: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Those of a suite and of the suites in it, less the insides of functions."""
    for node in suite:
        yield node
        for name in () if isinstance(node, Definition) else ("body", "handlers", "cases", "orelse", "finalbody"):
            if inner := getattr(node, name, None):
                yield from statements_in(inner)


def strings_in(tree: ast.AST) -> set[str]:
    """Those that the code uses, which a docstring is not."""
    used = (node for parent, node in edges(tree) if isinstance(node, ast.Constant) and type(parent) is not ast.Expr)
    return {node.value for node in used if isinstance(node.value, str)}


def trees_in(path: str, text: str, words: Iterable[str]) -> list[ast.AST]:
    """A file's statements, with empty functions. Then, in full, the functions whose text holds one of the words."""
    return source_trees(Source(path, text), lambda function: any(word in function for word in words))


def source_trees(source: Source, is_chosen: Callable[[str], object]) -> list[ast.AST]:
    """The same, for the functions that `is_chosen` picks by their text."""
    try:
        statements = source.statements()
    except LimitError:
        return []
    functions = (node for node in statements_in(statements) if isinstance(node, Definition))
    chosen = (source.definition(node) for node in functions if is_chosen(source.text_of(node)))
    return [*statements, *filter(None, chosen)]
