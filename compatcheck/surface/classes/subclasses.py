"""The subclasses of a class in its own library, any of which an annotated value may really be."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from compatcheck.evaluate import Class, Unknown, Value, if_there, import_quietly, order_of
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import arguments_of, last_name, trees_in
from compatcheck.surface.sources import module_of

MOST_SUBCLASSES = 60

# These only choose the files to parse, so they match too much rather than too little.
_HEADER = re.compile(r"\n[ \t\f]*+class\b(?=((?:[^:#\[\n]++|\n|#[^\n]*+|\[[^\[\]]*+\]|\[){0,1000}+))")
_RENAMING = r"(?:\s|\\|#[^\n]*+)++as\b"


class _Index:
    """A library's classes by the names of their bases. A file is parsed once a name that it may use is asked for."""

    def __init__(self, texts: Iterator[tuple[str, str]]) -> None:
        self._texts = {member: re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")) for member, text in texts}
        self._headers = cache(lambda member: " ".join(_HEADER.findall(f"\n{self._texts[member]}")))
        self._parsed: set[str] = set()
        self._children: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._aliases: dict[str, set[str]] = defaultdict(set)

    def children_of(self, name: str) -> list[tuple[str, str]]:
        """The module and the name of each class with a base of this name, or imported from one of this name."""
        pending, names = [name], {name}
        while pending:
            self._read(name := pending.pop())
            pending += self._aliases[name] - names
            names |= self._aliases[name]
        return sorted({place for name in names for place in self._children[name]})

    def _read(self, name: str) -> None:
        renames = re.compile(re.escape(name) + _RENAMING).search
        for member, text in self._texts.items():
            if member not in self._parsed and name in text and (name in self._headers(member) or renames(text)):
                self._parsed.add(member)
                for tree in trees_in(member, text, ("class", "import")):
                    self._add(module_of(member), tree)

    def _add(self, module: str, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.alias) and node.asname:
                self._aliases[node.name].add(node.asname)
            elif isinstance(node, ast.ClassDef):
                for name in _names_in(node.bases):
                    self._children[name].add((module, node.name))


def _names_in(bases: list[ast.expr]) -> Iterator[str]:
    for base in bases:
        if isinstance(base, ast.Subscript):
            yield from _names_in([base.value])
        elif isinstance(base, ast.Call):  # such as `with_metaclass(Meta, Base)`
            yield from _names_in(arguments_of(base))
        elif isinstance(base, ast.IfExp):
            yield from _names_in([base.body, base.orelse])
        else:
            yield last_name(base)


def subclasses_of(library: Library, cls: Class) -> list[Class | Unknown]:
    top_level = cls.module.name.partition(".")[0]
    index = library.remember(("subclasses", top_level), lambda: _Index(library.all_texts(cls.module)))
    found: list[Class | Unknown] = []
    pending, seen = [cls.name], set()
    while pending:
        name = pending.pop()
        for place in library.remember((index, name), partial(index.children_of, name)):
            if place in seen:
                continue
            seen.add(place)
            if len(seen) > MOST_SUBCLASSES:
                return [Unknown(f"`{cls.name}` has too many subclasses to search")]
            candidate = _class_at(library, *place)
            order = order_of(library.machine, candidate)
            if type(candidate) is not Class:
                found.append(Unknown(f"the subclass `{place[1]}` could not be followed"))
            elif candidate is not cls and (cls in order or any(type(base) is Unknown for base in order)):
                found.append(candidate)
                pending.append(candidate.name)
    return found


def _class_at(library: Library, module_name: str, name: str) -> Value:
    machine = library.machine
    import_quietly(machine, module_name)
    module = machine.modules.get(module_name)
    return machine.force(if_there(module.names.get(name))) if module else None
