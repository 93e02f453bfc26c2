"""What a module tells type checkers that it has: its stub and its `TYPE_CHECKING` blocks.

That is never proof of absence, and counts as presence only where the code itself can't be followed.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from compatcheck.evaluate import (
    MORE,
    Compiled,
    LimitError,
    Module,
    Value,
    absolute_name,
    bound_name,
    if_there,
    import_from,
    import_quietly,
    locate,
    read_source,
)
from compatcheck.surface.library import Library
from compatcheck.surface.site import ROOT, relative
from compatcheck.surface.sources import module_of
from compatcheck.syntax.nodes import last_name

_STAR_DEPTH = 3
_STARS_READ = 16  # of more, only those whose module is named like the name


class DeclaredOrigin(NamedTuple):
    """Where a declared name comes from. Both parts are empty for one that is declared in place."""

    module: str = ""
    name: str = ""


class _Table(NamedTuple):
    names: dict[str, DeclaredOrigin]
    stars: list[str]
    classes: dict[str, ast.ClassDef]
    functions: list[str]
    annotations: list[ast.AnnAssign]
    bounds: dict[str, ast.expr]  # of its type variables


def flattened(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in statements:
        if isinstance(node, (ast.If, ast.Try, ast.ExceptHandler, ast.With)):
            yield from flattened(ast.iter_child_nodes(node))
        else:
            yield node


def _table_of(statements: Iterable[ast.stmt], path: str) -> _Table:
    table, name = _Table({}, [], {}, [], [], {}), module_of(relative(path))
    package = name if "/__init__." in path else name.rpartition(".")[0]
    for node in flattened(statements):
        if isinstance(node, ast.ImportFrom):
            source = absolute_name(package, node.module or "", node.level) or ""
            table.stars.extend(source for alias in node.names if alias.name == "*")
            table.names.update({alias.asname or alias.name: DeclaredOrigin(source, alias.name) for alias in node.names})
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top_level = alias.name.partition(".")[0]
                table.names[alias.asname or top_level] = DeclaredOrigin(alias.name if alias.asname else top_level)
        else:
            if isinstance(node, ast.ClassDef):
                table.classes[node.name] = node
            elif isinstance(node, ast.FunctionDef):
                table.functions.append(node.name)
            elif isinstance(node, ast.AnnAssign):
                table.annotations.append(node)
            elif (
                isinstance(node, ast.Assign)
                and isinstance(call := node.value, ast.Call)
                and last_name(call) == "TypeVar"
            ):
                table.bounds.update({last_name(node.targets[0]): k.value for k in call.keywords if k.arg == "bound"})
            parts = [*getattr(node, "targets", ()), getattr(node, "target", node)]
            table.names.update({bound: DeclaredOrigin() for part in parts if (bound := bound_name(part))})
    return table


def _file_table(library: Library, path: str) -> _Table:
    def read() -> _Table:
        try:
            return _table_of(read_source(library.machine, path).statements(), path)
        except LimitError:
            return _Table({}, [], {}, [], [], {})

    return library.remember(("declarations", path), read)


def stub_path(library: Library, path: str) -> str:
    folder, _, name = path.rpartition("/")
    stem = f"{folder}/{name.partition('.')[0]}"
    return f"{stem}.pyi" if library.site.wheel_of(f"{stem}.pyi") else f"{stem}/__init__.pyi"


def hinted(library: Library, module: Module, name: str) -> DeclaredOrigin | None:
    """A name that a module's `TYPE_CHECKING` blocks bind."""
    table = library.remember(("hints", module), lambda: _table_of(module.hints, module.path))
    return _search(library, table, name, _STAR_DEPTH)


def stubbed(library: Library, path: str, name: str) -> DeclaredOrigin | None:
    """A name that the stub beside a file declares."""
    return _search(library, _file_table(library, stub_path(library, path)), name, _STAR_DEPTH)


def stubbed_code(library: Library, path: str) -> list[str]:
    """The functions of the stub beside a file, or where it has none, its classes."""
    table = _file_table(library, stub_path(library, path))
    return table.functions or list(table.classes)


def annotation_at(library: Library, module: Module, line: int) -> ast.expr | None:
    """That of the module's variable which is assigned on this line."""
    nodes = _file_table(library, module.path).annotations
    return next((node.annotation for node in nodes if node.lineno == line), None)


def bound_of(library: Library, module: Module, name: str) -> ast.expr | None:
    """That of a type variable which the module defines."""
    may_define = module.source is not None and "TypeVar" in module.source.text
    return _file_table(library, module.path).bounds.get(name) if may_define else None


def imported_names(library: Library, module: Module) -> set[str]:
    return {name for name, origin in _file_table(library, module.path).names.items() if origin.name}


def stub_classes(library: Library, path: str) -> dict[str, ast.ClassDef]:
    return _file_table(library, stub_path(library, path)).classes


def stub_members(library: Library, path: str, cls: ast.ClassDef) -> Collection[str]:
    return library.remember(cls, lambda: _table_of(cls.body, path)).names


def stub_class_has(library: Library, cls: Compiled, member: str | None, depth: int = 8) -> bool:
    """Whether the stub of a compiled module declares a class, and in it or its bases this member."""
    node = stub_classes(library, cls.path).get(cls.name)
    if node is None or not depth:
        return False
    if member is None or member in stub_members(library, cls.path, node):
        return True
    bases = [Compiled(ast.unparse(base).partition("[")[0], cls) for base in node.bases[:3]]
    return any(stub_class_has(library, base, member, depth - 1) for base in bases)


def _search(library: Library, table: _Table, name: str, depth: int) -> DeclaredOrigin | None:
    if name in table.names:
        return table.names[name]
    for source in _likely(table.stars, name) if depth else ():
        folder, _, last = f"{ROOT}/{source.replace('.', '/')}".rpartition("/")
        location = locate(library.site, [folder], last)
        path = location.path if location and location.path.endswith(".py") else stub_path(library, f"{folder}/{last}")
        # Parsing costs far more than looking.
        if "/__init__." in path or path.endswith(".pyi") or name.encode() in bytes_of(library, path):
            origin = _search(library, _file_table(library, path), name, depth - 1)
            if origin is not None and ("/__init__." in path or not origin.module):
                return origin if origin.module else DeclaredOrigin(source, name)
    return None


def bytes_of(library: Library, path: str) -> bytes:
    try:
        return library.site.read(path) or b""
    except LimitError:
        return b""


def _likely(sources: list[str], name: str) -> list[str]:
    if len(sources) <= _STARS_READ:
        return sources
    squashed = {source: source.rpartition(".")[2].replace("_", "").lower() for source in sources}
    wanted = name.replace("_", "").lower()
    alike = [source for source, word in squashed.items() if word in wanted]
    return sorted(alike, key=lambda source: (not wanted.startswith(squashed[source]), -len(source)))[:4]


def value_at(library: Library, origin: DeclaredOrigin) -> Value:
    machine = library.machine
    if not origin.module:
        return machine.unknown("it is only declared for type checkers, and its code can't be followed")
    module = import_quietly(machine, origin.module)
    if not origin.name:
        return module
    outcome = machine.attempt(lambda: import_from(machine, module, origin.module, origin.name))
    return machine.unknown(f"`{origin.module}` could not be followed") if outcome.error else if_there(outcome.result)


def declared_names(library: Library, module: Module) -> set[str]:
    """The names in a module's `TYPE_CHECKING` blocks and stub, and in the stubs that those import with a star."""
    tables = [_table_of(module.hints, module.path), _file_table(library, stub_path(library, module.path))]
    starred = [f"{ROOT}/{source.replace('.', '/')}" for table in tables for source in table.stars]
    paths = [*starred, *getattr(module.names.get(MORE), "paths", ())]
    tables += [_file_table(library, stub_path(library, path)) for path in paths]
    return {name for table in tables for name in table.names} - {"*"}


def hinted_names(library: Library, module: Module) -> list[str]:
    """The names that a lazy module declares."""
    if "__getattr__" not in module.names and module.name not in library.machine.aliases:
        return []
    return [name for name in _table_of(module.hints, module.path).names if name != "*"]
