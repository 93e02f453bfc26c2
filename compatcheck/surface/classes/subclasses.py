"""The subclasses of a class in its own library, any of which an annotated value may really be."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from compatcheck.evaluate import Class, Definition, Module, Source, Unknown, Value, if_there, import_quietly, order_of
from compatcheck.surface.classes.stubbed import stands_for
from compatcheck.surface.classes.writes import SIGNS
from compatcheck.surface.library import Library
from compatcheck.surface.nodes import arguments_of, root_name, source_trees, trees_in
from compatcheck.surface.sources import SourceTexts, module_of
from compatcheck.syntax.nodes import last_name, reads, string_of, walk

MOST_SUBCLASSES = 400  # that are found by their text
MOST_EVALUATED = 60  # of those, the ones whose text shows that they may differ
_SUPPLIERS = (*SIGNS, "__getattr", "__new__", "__slots__", "__init_subclass__")

# These only choose the files to parse, so they match too much rather than too little.
_HEADER = re.compile(r"\n[ \t\f]*+class\b(?=((?:[^:#\[\n]++|\n|#[^\n]*+|\[[^\[\]]*+\]|\[){0,1000}+))")
_CLASS_WITH_BASES = re.compile(r"class[\s\\]++[^\s\\(\[]++[\s\\]*+[(\[]")
_IMPORT = re.compile(r"import\b")
_RENAMING = r"(?:\s|\\|#[^\n]*+)++as\b"


class _Subclass(NamedTuple):
    member: str  # its file
    name: str
    is_composed: bool  # it has another base, a decorator or a metaclass
    may_supply: bool  # its text shows a way to have members that it doesn't name
    text: str  # of its body where it is nested in other code; otherwise empty, and all of its file counts


class _Index:
    """A library's classes by the names of their bases. A file is parsed once a name that it may use is asked for."""

    def __init__(self, texts: SourceTexts) -> None:
        self._texts = texts
        self._headers = cache(lambda member: " ".join(_HEADER.findall(f"\n{self._texts[member]}")))
        self._parsed: set[str] = set()
        self._unread: dict[str, list[str]] = {}  # the files that hold each name
        self._children: dict[str, list[_Subclass]] = defaultdict(list)
        self._standard: dict[str, set[str]] = defaultdict(set)  # the standard modules that each file imports
        self._aliases: dict[str, set[str]] = defaultdict(set)

    def descendants_of(self, name: str) -> Iterator[_Subclass]:
        """Each class whose bases lead to this name, or to an alias of it. Files are read only as far as needed."""
        names, seen = [name], set[_Subclass]()
        for parent in names:
            for child in self._children_of(parent):
                if child not in seen:
                    seen.add(child)
                    names += {child.name}.difference(names)
                    yield child
            names += self._aliases[parent].difference(names)

    def _children_of(self, name: str) -> Iterator[_Subclass]:
        if name not in self._unread:
            self._unread[name] = list(self._texts.holding(name))
        children, unread = self._children[name], self._unread[name]
        renames = re.compile(re.escape(name) + _RENAMING).search
        yield from children
        while unread:
            member, known = unread[-1], len(children)
            if member not in self._parsed and (name in self._headers(member) or renames(self._texts[member])):
                source = Source(member, self._texts[member])
                for tree in source_trees(source, _may_derive_or_rename):
                    self._add(source, tree)
                self._parsed.add(member)
            unread.pop()
            yield from children[known:]

    def _add(self, source: Source, tree: ast.AST) -> None:
        for node in walk(tree):
            if isinstance(node, ast.Import):
                self._standard[source.path] |= {
                    alias.name.partition(".")[0] for alias in node.names if not alias.asname
                } & sys.stdlib_module_names
            elif isinstance(node, ast.alias) and node.asname:
                self._aliases[node.name].add(node.asname)
            elif isinstance(node, ast.ClassDef) and node.bases:
                own = [base for base in node.bases if root_name(base) not in self._standard[source.path]]
                bases = [name for name in _names_in(own) if name not in ("Generic", "ABC", "object")]
                is_composed = (
                    len(bases) + len(node.bases) - len(own) > 1
                    or bool(node.decorator_list or node.keywords)
                    or any(isinstance(base, ast.Call) for base in node.bases)
                )
                parts = list(walk(node))
                methods = [one for one in parts if isinstance(one, Definition)]
                names = (
                    getattr(one, "name", None) or last_name(one) or string_of(one) or ""
                    for one in parts
                    if not reads(one) or any(word in last_name(one) for word in _SUPPLIERS)
                )
                text = " .".join([*map(source.text_of, methods), "", *names])
                may_supply = any(word in text for word in _SUPPLIERS)
                subclass = _Subclass(source.path, node.name, is_composed, may_supply, text if node.col_offset else "")
                for name in bases:
                    self._children[name].append(subclass)

    def mentions(self, subclass: _Subclass, name: str) -> bool:
        if subclass.text:
            return bool(re.search(rf"""(?:[."']|\bdef\b)(?:[\s\\]|#[^\n]*+)*+{re.escape(name)}\b""", subclass.text))
        return self._texts.holds(subclass.member, name)

    def stores_from_outside(self, name: str, receivers: frozenset[str]) -> bool:
        may_store = re.compile(rf"\b{re.escape(name)}(?![\w(.\[])").search
        for member in self._texts.holding(name):
            text = self._texts[member]
            for tree in trees_in(member, text, (name,)) if may_store(text) else ():
                stores = (node for node in walk(tree) if isinstance(node, ast.Attribute) and node.attr == name)
                owners = {last_name(node.value) for node in stores if isinstance(node.ctx, ast.Store)} - {"self"}
                if owners & receivers if receivers else owners:
                    return True
        return False


def _may_derive_or_rename(function: str) -> bool:
    return bool(_CLASS_WITH_BASES.search(function) or _IMPORT.search(function))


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


def _index_of(library: Library, module: Module) -> _Index:
    return library.remember((_Index, module.name.partition(".")[0]), lambda: _Index(library.all_texts(module)))


def is_set_from_outside(library: Library, home: Module, name: str, receivers: frozenset[str] = frozenset()) -> bool:
    """Whether the library of `home` assigns to this attribute of one of `receivers`, or else of anything but `self`."""
    index = _index_of(library, home)
    return library.remember((index, "stores", name, receivers), partial(index.stores_from_outside, name, receivers))


def that_may_change(library: Library, cls: Class, name: str, is_missing: bool) -> Iterator[Class | Unknown]:
    """The subclasses that may override a member or, where the class lacks it, supply it."""
    index, chosen = _index_of(library, cls.module), list[_Subclass]()
    for count, one in enumerate(index.descendants_of(cls.name), 1):
        if one.is_composed or (is_missing and one.may_supply) or index.mentions(one, name):
            chosen.append(one)
        if count > MOST_SUBCLASSES or len(chosen) > MOST_EVALUATED:
            yield Unknown(f"`{cls.name}` has too many subclasses to search")
            return
    for one in sorted(chosen):
        candidate = _class_at(library, module_of(one.member), one.name)
        order = order_of(library.machine, candidate)
        if type(candidate) is not Class:
            yield Unknown(f"the subclass `{one.name}` could not be followed")
        elif candidate is not cls and (
            cls in order or any(type(base) is Unknown or stands_for(cls, base) for base in order)
        ):
            yield candidate


def _class_at(library: Library, module_name: str, name: str) -> Value:
    machine = library.machine
    import_quietly(machine, module_name)
    module = machine.modules.get(module_name)
    return machine.force(if_there(module.names.get(name))) if module else None
