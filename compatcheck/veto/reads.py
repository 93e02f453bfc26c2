"""Code that may read a name which the project patches in. A patch that something reads is not dead."""

import ast
import fnmatch
from collections.abc import Iterator

from compatcheck.model.wheel import Wheel
from compatcheck.veto.files import bytes_of, last_name, text_of, tree_of
from compatcheck.veto.model import Relation, Trace
from compatcheck.veto.owners import ClassOwner, Owner
from compatcheck.veto.scan import searched_paths
from compatcheck.veto.stores import name_patterns

_GETTERS = ("getattr", "hasattr")


def read_in(wheel: Wheel, relation: Relation, owner: Owner) -> Trace | None:
    name = owner.absent.name
    words = [word.encode() for word in (owner.classes if isinstance(owner, ClassOwner) else [owner.absent.owner_name])]
    for path in searched_paths(wheel, relation is Relation.OWN):
        data = bytes_of(wheel, path) or b""
        is_home = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") == owner.absent.owner
        may_compute = is_home or (b"getattr" in data and any(word in data for word in words))
        tree = tree_of(data) if name.encode() in data or may_compute else None
        if tree and (line := min(_lines_that_read(tree, owner, is_home), default=0)):
            return Trace(wheel.release.name, path, line, f"may read `{name}`")
    return None


def _lines_that_read(tree: ast.Module, owner: Owner, is_home: bool) -> Iterator[int]:
    name, is_class = owner.absent.name, isinstance(owner, ClassOwner)
    classes = owner.classes if isinstance(owner, ClassOwner) else frozenset()
    aliases = {
        node.asname
        for node in ast.walk(tree)
        if isinstance(node, ast.alias) and node.name.rpartition(".")[2] == owner.absent.owner_name
    }
    spellings = {owner.absent.owner_name, *classes, *aliases}
    pending: list[tuple[ast.AST, ast.ClassDef | None]] = [(tree, None)]
    while pending:
        node, cls = pending.pop()
        match node:
            case ast.Attribute(receiver, attribute, ast.Load()) if attribute == name:
                is_own = (
                    last_name(receiver) in ("self", "cls")
                    and cls
                    and (not is_class or (cls.name not in classes and _defines(cls, name)))
                )
                if not is_own:
                    yield node.lineno
            case ast.Name(variable, ast.Load()) if is_home and variable in (name, "globals"):
                yield node.lineno
            case ast.ImportFrom(module, names) if not is_class and any(alias.name == name for alias in names):
                if (module or owner.absent.owner_name).rpartition(".")[2] == owner.absent.owner_name:
                    yield node.lineno
            case ast.Call(ast.Name(getter), [receiver, key, *_]) if getter in _GETTERS:
                is_self = (
                    last_name(receiver) in ("self", "cls", "__class__") and cls is not None and cls.name in classes
                )
                if (is_self or last_name(receiver) in spellings) and any(
                    fnmatch.fnmatchcase(name, one) for one in name_patterns(key)
                ):
                    yield node.lineno
            case ast.Constant() if text_of(node) == name:
                yield node.lineno
        pending += [(child, node if isinstance(node, ast.ClassDef) else cls) for child in ast.iter_child_nodes(node)]


def _defines(cls: ast.ClassDef, name: str) -> bool:
    """Then `self.name` in that class means its own."""
    return any(getattr(statement, "name", None) == name for statement in cls.body)
