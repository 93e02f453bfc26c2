"""Code that may read a name which the project patches in. A patch that something reads is not dead."""

import ast
import fnmatch
import re
from collections.abc import Iterator, Sequence

from compatcheck.model.wheel import Wheel
from compatcheck.veto.files import bytes_of, last_name, text_of, tree_of
from compatcheck.veto.model import AbsentName, Relation, Trace
from compatcheck.veto.owners import ClassOwner, Owner
from compatcheck.veto.scan import searched_paths
from compatcheck.veto.stores import name_patterns

_GETTERS = ("getattr", "hasattr")
# This only chooses the files to parse: it passes over a getter whose name is plainly written out.
_COMPUTED_READ = re.compile(rb"""(?:get|has)attr\b(?!\(\s*+[\w.]++,\s*+(["'])\w++\1\s*+[,)])""")

_Placed = tuple[ast.AST, ast.ClassDef | None]  # with the class that it is in


def reads_in(wheel: Wheel, relation: Relation, owners: Sequence[Owner]) -> dict[AbsentName, Trace]:
    """The first read of each name that has one. A file is parsed once for all of them."""
    traces: dict[AbsentName, Trace] = {}
    for path in searched_paths(wheel, relation is Relation.OWN) if owners else ():
        data, module = (
            bytes_of(wheel, path) or b"",
            path.removesuffix(".py").removesuffix("/__init__").replace("/", "."),
        )
        computes = bool(_COMPUTED_READ.search(data))
        suspects = [
            owner
            for owner in owners
            if owner.absent not in traces
            and (
                module == owner.absent.owner or owner.absent.name.encode() in data or (computes and _names(data, owner))
            )
        ]
        nodes = list(_with_classes(tree)) if suspects and (tree := tree_of(data)) else []
        for owner in suspects:
            if line := min(_lines_that_read(nodes, owner, module == owner.absent.owner), default=0):
                traces[owner.absent] = Trace(wheel.release.name, path, line, f"may read `{owner.absent.name}`")
    return traces


def _names(data: bytes, owner: Owner) -> bool:
    words = owner.classes if isinstance(owner, ClassOwner) else [owner.absent.owner_name]
    return any(word.encode() in data for word in words)


def _with_classes(tree: ast.Module) -> Iterator[_Placed]:
    pending: list[_Placed] = [(tree, None)]
    while pending:
        yield (placed := pending.pop())
        node, cls = placed
        pending += [(child, node if isinstance(node, ast.ClassDef) else cls) for child in ast.iter_child_nodes(node)]


def _lines_that_read(nodes: Sequence[_Placed], owner: Owner, is_home: bool) -> Iterator[int]:
    name, is_class = owner.absent.name, isinstance(owner, ClassOwner)
    classes = owner.classes if isinstance(owner, ClassOwner) else frozenset()
    aliases = {
        node.asname
        for node, _ in nodes
        if isinstance(node, ast.alias) and node.name.rpartition(".")[2] == owner.absent.owner_name
    }
    spellings = {owner.absent.owner_name, *classes, *aliases}
    for node, cls in nodes:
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


def _defines(cls: ast.ClassDef, name: str) -> bool:
    """Then `self.name` in that class means its own."""
    return any(getattr(statement, "name", None) == name for statement in cls.body)
