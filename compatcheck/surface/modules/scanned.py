"""The names that a lazy table could hold which a library builds by scanning its own files."""

import ast
from functools import partial

from compatcheck.evaluate import Module, bound_name
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations
from compatcheck.surface.site import relative
from compatcheck.syntax.parsing import parse


def is_spelt_nearby(library: Library, module: Module, word: str) -> bool:
    """`is_spelt`, as far as the files that are read already show it."""
    if declarations.hinted(library, module, word):
        return True
    imported = library.remember(("imported", module), partial(library.modules_in, module.closure))
    sources = (one.source for one in imported if one.source and one.lineage()[0] is module.lineage()[0])
    return any(_spells(library, relative(source.path), source.text, word) for source in sources)


def is_spelt(library: Library, module: Module, word: str) -> bool:
    """Whether a file of the library is named so, defines the word at its top level, or has it as a string."""
    texts = library.all_texts(module)
    chosen = (member for member in texts.members if word in member or texts.holds(member, word))
    return any(_spells(library, member, texts[member], word) for member in chosen)


def _spells(library: Library, member: str, text: str, word: str) -> bool:
    if word in member and word in member.removesuffix(".py").split("/"):
        return True
    names = library.remember(("spelt", member), partial(_names_in, text)) if word in text else frozenset()
    return names is None or word in names


def _names_in(text: str) -> frozenset[object] | None:
    tree = parse(text)
    if tree is None:
        return None
    definitions = (
        part
        for node in declarations.flattened(tree.body)
        for part in (*getattr(node, "targets", ()), getattr(node, "target", node))
    )
    strings = (node.value for node in ast.walk(tree) if type(node) is ast.Constant and type(node.value) is str)
    return frozenset((*map(bound_name, definitions), *filter(str.isidentifier, strings)))
