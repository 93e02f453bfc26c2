"""The names that a module promises: in a lazy table, in `__all__`, under `TYPE_CHECKING` or in its stub."""

import ast
from collections.abc import Iterator

from compatcheck.veto.files import last_name, text_of

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def serves_names(tree: ast.Module) -> bool:
    """Whether the module has a way to gain names at run time. Without one, a promise is only a mistake."""
    if "__getattr__" in bound_names(tree):
        return True
    imported = {node.asname or node.name.rpartition(".")[2] for node in ast.walk(tree) if isinstance(node, ast.alias)}
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id="setattr"), args=[target, key, _]) if text_of(key) is None:
                # A module may import itself, in a function that only compiled code calls.
                if last_name(target) in imported:
                    return True
            case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Name(id="__name__")):
                return True
            case ast.Subscript(value=ast.Call(func=ast.Name(id="globals")), ctx=ast.Store()):
                return True
            case ast.Attribute(value=ast.Call(func=ast.Name(id="globals")), attr="update" | "setdefault"):
                return True
            case ast.Call(args=arguments) if any(map(_is_globals, arguments)):
                return True
    return False


def _is_globals(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == "globals"


def promised_names(tree: ast.Module) -> dict[str, int]:
    """Each name that the module lists or imports for type checkers, with its line."""
    promised: dict[str, int] = {}
    for node in _at_module_level(tree):
        if isinstance(node, ast.If) and any(last_name(part) == "TYPE_CHECKING" for part in ast.walk(node.test)):
            promised |= _imported_for_checkers(node, tree)
        for entry in _entries(node):
            if (text := text_of(entry)) is not None:
                promised.setdefault(text, entry.lineno)
    return promised


def _imported_for_checkers(test: ast.If, tree: ast.Module) -> dict[str, int]:
    """An import that the module's own annotations use is there for them, and is no promise."""
    is_negated = isinstance(test.test, ast.UnaryOp)
    imported = bound_names(ast.Module(test.orelse if is_negated else test.body, []))
    annotations = (getattr(node, field, None) for node in ast.walk(tree) for field in ("annotation", "returns"))
    used = {last_name(part) or text_of(part) for node in annotations if node for part in ast.walk(node)}
    return {name: line for name, line in imported.items() if name not in used}


def _entries(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.List(elts=entries) | ast.Tuple(elts=entries) | ast.Set(elts=entries):
            return entries
        case ast.Dict(keys=keys):
            return [key for key in keys if key]
        case ast.Subscript(slice=key, ctx=ast.Store()) | ast.Call(func=ast.Attribute(attr="append"), args=[key]):
            return [key]
    return []


def refused_names(tree: ast.Module) -> set[str]:
    """The names for which `__getattr__` has a branch that raises, as in `if name in REMOVED: raise ...`."""
    hooks = (node for node in _at_module_level(tree) if getattr(node, "name", "") == "__getattr__")
    tested: list[ast.AST] = []
    for node in (node for hook in hooks for node in ast.walk(hook)):
        match node:
            case ast.If(test=ast.Compare(ops=[ast.In() | ast.Eq()], comparators=[table]), body=[*_, ast.Raise()]):
                if not any(isinstance(part, ast.Return) for part in ast.walk(ast.Module(node.body, []))):
                    tested.append(table)
    tables = {table.id for table in tested if isinstance(table, ast.Name)}
    for node in _at_module_level(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if name in tables:
                tested += [node.value] if node.value else []
    return {text for table in tested for part in ast.walk(table) if (text := text_of(part))}


def bound_names(tree: ast.Module) -> dict[str, int]:
    """The names that a module or a stub binds, with their lines."""
    bound: dict[str, int] = {}
    for node in _at_module_level(tree):
        match node:
            case ast.alias(name=name, asname=alias):
                bound.setdefault(alias or name.partition(".")[0], node.lineno)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                bound.setdefault(node.name, node.lineno)
            case ast.Name(ctx=ast.Store()):
                bound.setdefault(node.id, node.lineno)
    return bound


def stub_exports(stub: ast.Module) -> dict[str, int]:
    """A stub's private names are its own helpers, and so is what it imports from other libraries without `as`."""
    imports = (node for node in _at_module_level(stub) if isinstance(node, (ast.Import, ast.ImportFrom)))
    absolute = (alias for node in imports if not getattr(node, "level", 0) for alias in node.names)
    helpers = {alias.asname or alias.name for alias in absolute if alias.asname != alias.name}
    exports = {name: line for name, line in bound_names(stub).items() if name[0] != "_" and name not in helpers}
    listed = (entry for node in stub.body if isinstance(node, ast.Assign) for entry in _entries(node.value))
    return exports | {text: entry.lineno for entry in listed if (text := text_of(entry))}


def _at_module_level(tree: ast.Module) -> Iterator[ast.AST]:
    pending: list[ast.AST] = [tree]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            pending += reversed(list(ast.iter_child_nodes(node)))
