"""What a `__new__` or a metaclass may make of a class."""

import ast
from collections.abc import Set

from compatcheck.evaluate import MORE, Class, Definition, Function, Unknown, Value, metaclasses_of, order_of
from compatcheck.surface.classes.bodies import classes_of, declared_function, methods_with
from compatcheck.surface.classes.writes import READING_CALLS, READING_METHODS, writes_in
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import arguments_of, edges, is_name, own_nodes, receiver_of, strings_in
from compatcheck.syntax.nodes import dotted_name, last_name

_HOOKS = ("__new__", "__init__", "__call__")
_FUNCTION_TESTS = ("callable", "isfunction", "iscoroutinefunction", "isroutine", "FunctionType")
_READERS = READING_CALLS | {"super", "getattr", "hasattr", "issubclass", "reversed", "any", "all", "append", "add"}
_READING_PARENTS = (
    ast.Compare,
    ast.For,
    ast.comprehension,
    ast.Return,
    ast.FormattedValue,
    ast.If,
    ast.UnaryOp,
    ast.BoolOp,
)


def makes_own_instance(library: Library, cls: Class) -> bool:
    """Whether each `__new__` of a class and its bases only returns what the next one makes for that class."""
    hooks = (base.names["__new__"] for base in classes_of(library.machine, cls) if "__new__" in base.names)
    functions = (declared_function(library.machine.force(hook)) for hook in hooks)
    return all(function and function.definition and _returns_new(function.definition) for function in functions)


def _returns_new(function: Definition) -> bool:
    cls, nodes = receiver_of(function), list(ast.walk(function))

    def is_new(node: ast.expr | None) -> bool:
        match node:
            case ast.Call(ast.Attribute(base, "__new__"), [first, *_]):
                return is_name(first, cls) and (isinstance(base, ast.Call) or last_name(base).islower())
        return False

    stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    made = [last_name(node.targets[0]) for node in nodes if isinstance(node, ast.Assign) and is_new(node.value)]
    body = function.body if isinstance(function.body, list) else []
    returned = [node.value for statement in body for node in own_nodes(statement) if isinstance(node, ast.Return)]
    variables = {name for name in made if made.count(name) == stored.count(name)}
    is_plain = all(is_new(value) or (isinstance(value, ast.Name) and value.id in variables) for value in returned)
    return bool(returned) and is_plain and cls not in stored


def metaclass_may_add(library: Library, cls: Class, name: str) -> bool:
    """Whether a metaclass may put this name in a class while it creates it."""
    for meta in metaclasses_of(library.machine, cls):
        for base in order_of(library.machine, meta):
            if isinstance(base, Unknown) and getattr(base, "name", "") != "abc.ABCMeta":
                return True
            if type(base) is not Class:
                continue
            if base.names.keys() & {MORE, "mro", "__prepare__"}:
                return True
            hooks = (library.machine.force(base.names[hook]) for hook in _HOOKS if hook in base.names)
            if any(_may_add(library, declared_function(hook), name) for hook in hooks):
                return True
    return False


def metaclass_may_replace(library: Library, cls: Class, name: str) -> bool:
    """Whether a metaclass may put something else in the place of a method: by its name, or as one of all functions."""
    bases = (base for meta in metaclasses_of(library.machine, cls) for base in classes_of(library.machine, meta))
    for base in bases:
        for method in methods_with(base, name, *_FUNCTION_TESTS):
            if name in strings_in(method) or any(
                getattr(node, "attr", "") == name or last_name(node) in _FUNCTION_TESTS for node in ast.walk(method)
            ):
                return True
    return False


def _may_add(library: Library, hook: Function | None, name: str) -> bool:
    node = hook.definition if hook else None
    if hook is None or node is None or _may_write(node, name):
        return True
    calls = (one for one in ast.walk(node) if isinstance(one, ast.Call) and isinstance(one.func, ast.Name))
    readers = {last_name(call) for call in calls if _only_reads(hook.scope.peek(last_name(call)), name)}
    return not _keeps_class_to_itself(node, _READERS | readers)


def _may_write(function: Definition, name: str) -> bool:
    return name in strings_in(function) or any(write.may_set(name) for write in writes_in(function))


def _only_reads(helper: Value, name: str) -> bool:
    node = helper.definition if type(helper) is Function else None
    if node is None or _may_write(node, name):
        return False
    return _are_harmless(node, {one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg)}, _READERS)


def _are_harmless(function: Definition, variables: set[str], readers: Set[str]) -> bool:
    """Whether each use of these variables, and of what the call of a base's hook gives, can add no name to it."""
    parents = {node: parent for parent, node in edges(function)}
    uses = (
        node
        for node in parents
        if (isinstance(node, ast.Name) and node.id in variables and type(node.ctx) is ast.Load)
        or (isinstance(node, ast.Call) and _is_upward(node))
    )
    return all(_is_harmless(node, parents, readers) for node in uses)


def _keeps_class_to_itself(hook: Definition, readers: Set[str]) -> bool:
    """Whether the new class, its bases and its namespace are only read, written by fixed names, and handed up."""
    parameters = [node.arg for node in ast.walk(hook.args) if isinstance(node, ast.arg)]
    pairs = list(edges(hook))
    upward = [node for _, node in pairs if isinstance(node, ast.Call) and _is_upward(node)]
    given = (one.value if isinstance(one, ast.Starred) else one for call in upward for one in arguments_of(call))
    if not upward or not all(isinstance(one, ast.Name) and one.id in parameters for one in given):
        return False
    stores = [(parent, node) for parent, node in pairs if isinstance(node, ast.Name) and type(node.ctx) is ast.Store]
    if any(node.id in parameters for _, node in stores):
        return False
    made = {node.id for parent, node in stores if isinstance(parent, ast.Assign) and parent.value in upward}
    has_name = len(hook.args.args) > 1 and getattr(hook, "name", "") != "__call__"
    watched = made | set(parameters) - ({hook.args.args[1].arg} if has_name else set())
    returned = (node.value for _, node in pairs if isinstance(node, ast.Return) and node.value)
    return all(value in upward or dotted_name(value) in made for value in returned) and _are_harmless(
        hook, watched, readers
    )


def _is_upward(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Call(ast.Name("super")) | ast.Name("type"), hook):
            return hook in _HOOKS
    return False


def _is_harmless(node: ast.AST, parents: dict[ast.AST, ast.AST], readers: Set[str]) -> bool:
    match parent := parents[node]:
        case ast.Starred() | ast.keyword():
            return _is_harmless(parent, parents, readers)
        case ast.Call(callee):
            return callee is not node and (_is_upward(parent) or last_name(parent) in readers - {"update"})
        case ast.Attribute(_, method):
            call = parents[parent]
            return not (isinstance(call, ast.Call) and call.func is parent) or method in READING_METHODS | {"mro"}
        case ast.Subscript(container, key, context):
            return container is not node or not isinstance(context, ast.Store) or isinstance(key, ast.Constant)
        case ast.Assign(targets):
            return isinstance(node, ast.Call) or not any(isinstance(target, ast.Name) for target in targets)
    return isinstance(parent, (*_READING_PARENTS, ast.Expr))
