"""Access paths: the variables that an expression's value may come from, with the steps that lead to it.

`table[key].names` has the path `("table", ITEM, "names")`. A literal, or the result of arithmetic, has none.
"""

import ast

from compatcheck.syntax.nodes import last_name

Path = tuple[str, ...]

# Steps other than an attribute's name.
ITEM = "[]"  # any item, or an item of one
RESULT = "()"
BOX = "[...]"  # a new collection that holds the value, which ITEM takes out again

# Roots other than a variable's name.
OWN_MODULE = "<own module>"
SOME_MODULE = "<some module>"  # found by a computed name, or through a stack frame
NAMED_MODULE = "<module>"  # the next step is its name, with a dot for each level of a relative import
LOCALS = "<locals>"
SUPER = "<super>"
MODULE_ROOTS = frozenset({OWN_MODULE, SOME_MODULE, NAMED_MODULE})

_LONGEST = 6
_FRAME_NAMES = frozenset({"f_globals", "f_locals", "__globals__"})
_MODULE_FINDERS = frozenset({"import_module", "__import__", "getmodule"})
_COPYING_FUNCTIONS = frozenset(
    {"list", "tuple", "set", "dict", "sorted", "reversed", "iter", "enumerate", "zip", "chain", "filter"}
)
_METHOD_STEPS: dict[str, Path] = {
    **dict.fromkeys(("get", "setdefault", "pop"), (ITEM,)),
    **dict.fromkeys(("values", "items", "copy"), (ITEM, BOX)),
}


def joined(path: Path, steps: Path) -> Path:
    for step in steps:
        if step == ITEM and path[-1] in (BOX, ITEM):
            path = path[:-1] if path[-1] == BOX else path
        elif len(path) < _LONGEST:
            path = (*path, step)
    return path


def paths_of(node: ast.AST | None, *steps: str) -> list[Path]:
    """The paths of an expression, each continued by `steps`."""
    found: list[Path] = [(node.id,)] if type(node) is ast.Name else _paths_of(node)
    return [joined(path, steps) for path in found] if steps else found


def _paths_of(node: ast.AST | None) -> list[Path]:
    match node:
        case ast.Attribute(owner, name):
            return [(SOME_MODULE, "__dict__")] if name in _FRAME_NAMES else paths_of(owner, name)
        case ast.Call():
            return _of_call(node)
        case ast.Subscript(container, key):
            return [module_path(key)] if is_module_table(container) else paths_of(container, ITEM)
        case ast.IfExp() | ast.BoolOp():
            options = node.values if isinstance(node, ast.BoolOp) else (node.body, node.orelse)
            return [path for option in options for path in paths_of(option)]
        case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
            return [path for item in items if type(item) is not ast.Constant for path in paths_of(item, BOX)]
        case ast.ListComp(item) | ast.GeneratorExp(item) | ast.DictComp(_, item):
            return paths_of(item, BOX)
        case ast.Starred(inner):
            return paths_of(inner, ITEM)
        case ast.NamedExpr(_, inner) | ast.Await(inner):
            return paths_of(inner)
    return []


def _of_call(call: ast.Call) -> list[Path]:
    callee, arguments = call.func, call.args
    if last_name(call) in _MODULE_FINDERS and arguments:
        return [module_path(arguments[0])]
    if isinstance(callee, ast.Attribute) and callee.attr in _METHOD_STEPS:
        if arguments and is_module_table(callee.value):
            return [module_path(arguments[0])]
        return paths_of(callee.value, *_METHOD_STEPS[callee.attr])
    if last_name(call) in _COPYING_FUNCTIONS:
        return [path for argument in arguments for path in paths_of(argument, ITEM, BOX)]
    return _of_built_in(last_name(call), arguments) or paths_of(callee, RESULT)


def _of_built_in(name: str, arguments: list[ast.expr]) -> list[Path]:
    match name, arguments:
        case "globals", []:
            return [(OWN_MODULE, "__dict__")]
        case "locals" | "vars", []:
            return [(LOCALS,)]
        case "super", _:
            return [(SUPER,)]
        case "vars" | "type", [owner]:
            return paths_of(owner, "__dict__" if name == "vars" else "__class__")
        case "getattr", [owner, key, *_]:
            return paths_of(owner, literal_text(key) or ITEM)
        case ("cast", [_, value]) | ("partial", [value, *_]):
            return paths_of(value)
    return []


def module_path(name: ast.expr) -> Path:
    """The module that an expression names."""
    if type(name) is ast.Name and name.id == "__name__":
        return (OWN_MODULE,)
    return (NAMED_MODULE, text) if (text := literal_text(name)) else (SOME_MODULE,)


def is_module_table(node: ast.expr) -> bool:
    """`sys.modules`, under the names that it goes by."""
    if type(node) is ast.Attribute:
        return node.attr == "modules" and "sys" in last_name(node.value)
    return type(node) is ast.Name and node.id == "modules"


def literal_text(node: ast.AST) -> str | None:
    return node.value if type(node) is ast.Constant and type(node.value) is str else None
