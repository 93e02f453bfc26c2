"""Whether reading a name that is unbound or None raises."""

import ast
from collections.abc import Set

from compatcheck.model.guards import Flag, StandIn
from compatcheck.syntax.nodes import FUNCTIONS, dotted_name, last_name, string_of
from compatcheck.syntax.tree import FileSyntax


def fails(use: ast.expr, binding: Flag, syntax: FileSyntax) -> bool:
    """Whether reading the name here raises."""
    if not binding.is_api or binding.called or _is_never_evaluated(use, syntax):
        return False
    if binding.value is not StandIn.NONE:
        return binding.value is StandIn.UNBOUND
    match syntax.parent(use):
        case ast.Call(func=function, args=arguments) as call:
            return function is use or (last_name(call) in ("isinstance", "issubclass") and use in arguments[1:])
        case ast.Subscript(value=value):
            return value is use
        case ast.Attribute() | ast.ClassDef() | ast.withitem():
            return True
        case ast.FunctionDef(decorator_list=decorators) | ast.AsyncFunctionDef(decorator_list=decorators):
            return use in decorators
    return False


def is_handed_an_object(use: ast.expr, names: Set[str], libraries: Set[str], syntax: FileSyntax) -> bool:
    """Whether a function around the use needs an argument that only the library can make.

    The parameter is annotated with one of the guard's `names`, or is named after the library, as in a hook.
    """
    for child, function in syntax.lineage(use):
        if isinstance(function, FUNCTIONS) and isinstance(child, ast.stmt):
            positional = [*function.args.posonlyargs, *function.args.args]
            for parameter in positional[: len(positional) - len(function.args.defaults)]:
                annotation = string_of(parameter.annotation) or dotted_name(parameter.annotation)
                if annotation.partition(".")[0] in names or parameter.arg in map(str.lower, libraries):
                    return True
    return False


def _is_never_evaluated(use: ast.expr, syntax: FileSyntax) -> bool:
    for child, parent in syntax.lineage(use):
        if child is getattr(parent, "annotation", None) or child is getattr(parent, "returns", None):
            is_local = isinstance(parent, ast.AnnAssign) and isinstance(syntax.scope_of(parent), FUNCTIONS)
            return is_local or _postpones_annotations(syntax.tree)
    return False


def _postpones_annotations(tree: ast.Module) -> bool:
    futures = (node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in futures for alias in node.names)
