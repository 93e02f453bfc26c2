"""Subclasses in other wheels, any of which a value that is known only by its annotation may really be."""

import ast
import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from compatcheck.model.wheel import Wheel
from compatcheck.veto.files import bytes_of, last_name, tree_of
from compatcheck.veto.model import Trace
from compatcheck.veto.scan import searched_paths
from compatcheck.veto.stores import ReceiverKind, stores_in

# These only choose the files to parse, so they match too much rather than too little.
_HEADER = re.compile(rb"\n[ \t\f]*+class[\s\\]++(\w++)((?:[^:#]++|#[^\n]*+){0,200}+)")
_RENAMING = re.compile(rb"as(?<=[\s\\]as)[\s\\]++(\w++)")
_WORD = re.compile(rb"\w+")
_SERVING = ("__getattr__", "__getattribute__")


class Hierarchy:
    """The classes of a library and of the wheels that extend it, related by name alone."""

    def __init__(self, own: Sequence[Wheel], others: Sequence[Wheel]) -> None:
        self._children: dict[bytes, set[bytes]] = defaultdict(set)
        self._bases: dict[bytes, set[bytes]] = defaultdict(set)
        self._places: dict[bytes, list[tuple[Wheel, str]]] = defaultdict(list)  # in the other wheels
        for wheel in (*own, *others):
            wheel.prefetch(paths := searched_paths(wheel, is_own=wheel in own))
            for path in paths:
                for name in self._read(b"\n" + (bytes_of(wheel, path) or b"").replace(b"\r", b"\n")):
                    self._places[name] += [] if wheel in own else [(wheel, path)]

    def _read(self, data: bytes) -> Iterator[bytes]:
        headers = {name: set(_WORD.findall(bases)) for name, bases in _HEADER.findall(data)}
        used = {base for bases in headers.values() for base in bases}
        originals: dict[bytes, list[bytes]] = defaultdict(list)
        for found in _RENAMING.finditer(data) if used else ():
            if found[1] in used:
                originals[found[1]] += _WORD.findall(data, max(found.start() - 100, 0), found.start())[-1:]
        for name, bases in headers.items():
            for base in bases.union(*(originals[base] for base in bases)):
                self._children[base].add(name)
                self._bases[name].add(base)
            yield name

    def trace_of(self, cls: str, member: str, is_missing: bool) -> Trace | None:
        """A subclass, or a mixin of one, that defines the member or, where the class lacks it, may supply it."""
        below = {name for name in _closure(self._children, {cls.encode()}) if self._places[name]}
        for name in sorted(_closure(self._bases, below)):
            for wheel, path in self._places[name]:
                if line := _supplying_line(bytes_of(wheel, path) or b"", path, name.decode(), member, is_missing):
                    return Trace(wheel.release.name, path, line, f"may give `{member}` to a subclass of `{cls}`")
        return None


def _closure(edges: dict[bytes, set[bytes]], start: set[bytes]) -> set[bytes]:
    found, pending = set(start), list(start)
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def _supplying_line(data: bytes, path: str, cls: str, member: str, is_missing: bool) -> int | None:
    names = (member, *(_SERVING if is_missing else ()))
    words = (*names, *(("setattr", "__dict__") if is_missing else ()))
    tree = tree_of(data) if any(word.encode() in data for word in words) else None
    if tree is None:
        return None
    for node in ast.walk(tree):
        for inner in _class_level(node) if isinstance(node, ast.ClassDef) and node.name == cls else ():
            is_bound = isinstance(getattr(inner, "ctx", None), ast.Store) and last_name(inner) in names
            if is_bound or getattr(inner, "name", None) in names:
                return getattr(inner, "lineno", 1)
    for store in stores_in(tree, path):
        is_own = store.receiver.kind in (ReceiverKind.SELF, ReceiverKind.CLASS) and store.receiver.name == cls
        if is_own and (store.pattern == member or (is_missing and fnmatch.fnmatchcase(member, store.pattern))):
            return store.line
    return None


def _class_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _class_level(child)
