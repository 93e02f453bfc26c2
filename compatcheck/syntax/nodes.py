"""What a node shows by itself, without its surroundings."""

import ast
import functools
import re
from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
SCOPES = (*DEFINITIONS, ast.Lambda, ast.Module)
IMPORTS = (ast.Import, ast.ImportFrom)
TRIES = (ast.Try, ast.TryStar)
LOOPS = (ast.For, ast.AsyncFor, ast.While)


def walk(root: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, in under half the time."""
    nodes = [root]
    for node in nodes:
        yield node
        for name in node._fields:
            value = getattr(node, name, None)
            if type(value) is list:
                nodes += [item for item in value if isinstance(item, ast.AST)]
            elif isinstance(value, ast.AST):
                nodes.append(value)


def last_name(node: ast.AST | None) -> str:
    """`b` for `a.b`, `b` and `a.b(...)`; else empty."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def split_attributes(node: ast.expr) -> tuple[ast.expr, tuple[str, ...]]:
    """`a` and `("b", "c")` for `a.b.c`."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return node, tuple(reversed(names))


def spine(node: ast.expr) -> list[ast.Attribute | ast.Call]:
    """The attributes and calls of a reference, in the order in which they run."""
    nodes = []
    while isinstance(node, (ast.Attribute, ast.Call)):
        nodes.append(node)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return nodes[::-1]


def dotted_name(node: ast.AST | None) -> str:
    """`a.b.c` as it is written; empty for any other kind of expression."""
    suffix = ""
    while type(node) is ast.Attribute:
        suffix, node = f".{node.attr}{suffix}", node.value
    return node.id + suffix if type(node) is ast.Name else ""


def string_at(call: ast.Call, position: int, keyword: str = "") -> str | None:
    """The argument, if it is a literal string."""
    named = (argument.value for argument in call.keywords if argument.arg == keyword)
    return string_of(call.args[position] if position < len(call.args) else next(named, None))


def string_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_none(node: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    listed = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in listed if parameter]


def named_parameters(scope: ast.AST) -> dict[str, ast.arg]:
    """A function's named parameters. Any other scope has none."""
    if not isinstance(scope, FUNCTIONS):
        return {}
    return {each.arg: each for each in (*scope.args.posonlyargs, *scope.args.args, *scope.args.kwonlyargs)}


def line_of(node: ast.AST) -> int:
    """The first line, which for a definition is that of its decorators."""
    decorators = getattr(node, "decorator_list", None)
    return int(getattr(decorators[0] if decorators else node, "lineno", 1))


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def binds(node: ast.AST) -> bool:
    return isinstance(node, (ast.alias, ast.arg, *DEFINITIONS)) or isinstance(getattr(node, "ctx", None), ast.Store)


def reads(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def names_in(node: ast.AST) -> set[str]:
    """Every name, and every dotted chain of names, in `node`."""
    return {dotted_name(child) for child in walk(node) if isinstance(child, (ast.Name, ast.Attribute))} - {""}


@functools.lru_cache(8192)
def words_of(text: str) -> frozenset[str]:
    """The lower-case words of snake_case and CamelCase names."""
    return frozenset(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text))


def quoted(node: ast.AST) -> str:
    """A name or a call, short enough for a message."""
    if isinstance(node, ast.Call):
        return f"`{dotted_name(node.func) or last_name(node) or '...'}()`"
    return f"`{dotted_name(node) or dotted_name(getattr(node, 'value', None)) or last_name(node) or '...'}`"
