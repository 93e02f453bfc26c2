"""Strings that are plainly the import path of a class, as in a settings module."""

import ast
import re
from collections.abc import Iterator

from compatcheck.source.semantic.blocks import Block
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import last_name, string_of, words_of

# With one dot, as in "auth.User", it is as likely to be the label of a model.
_PATH = r"[a-z_][a-z0-9_]*(?:\.[a-z_][a-z0-9_]*)+\._?[A-Z]\w*[a-z]\w*"
_QUOTED_PATH = re.compile(rf"""["']{_PATH}["']""")
_LOADERS = frozenset(
    {"import_string", "import_from_string", "import_object", "import_class", "import_attribute", "symbol_by_name"}
    | {"load_object", "load_class", "resolve_name"}
)
_LOADED_WORDS = frozenset(
    {"class", "classes", "cls", "backend", "backends", "middleware", "middlewares", "factory", "target"}
)
# Such a table is compared with the names of classes, or lists those of other releases.
_COMPARED_WORDS = frozenset(
    {"ignore", "ignored", "skip", "exclude", "excluded", "legacy", "deprecated", "old", "renamed", "moved", "removed"}
    | {"alias", "aliases", "map", "mapping", "known", "names", "type", "types", "expected", "allowed", "supported"}
    | {"logger", "loggers", "errors", "exceptions", "allow", "deny", "whitelist", "blacklist", "safe", "unsupported"}
)


def import_paths(syntax: BoundTree) -> Iterator[tuple[ast.Constant, str, Block]]:
    for node in syntax.nodes_on(syntax.lines_matching(_QUOTED_PATH)):
        if isinstance(node, ast.Constant) and (path := string_of(node)) and re.fullmatch(_PATH, path):
            block = syntax.index.blocks.get(syntax.statement_of(node))
            if block and _is_loaded(node, syntax):
                yield node, path, block


def _is_loaded(string: ast.expr, syntax: BoundTree) -> bool:
    """Whether the names on the way out to its statement show that something will import it."""
    is_named_so = False
    for child, parent in syntax.lineage(string):
        label = ""
        if isinstance(parent, ast.Dict) and child in parent.keys:
            order = parent.values[parent.keys.index(child)]
            if not (isinstance(order, ast.Constant) and type(order.value) is int):
                return False
        elif isinstance(parent, ast.Dict):
            label = string_of(parent.keys[parent.values.index(child)]) or "" if isinstance(child, ast.expr) else ""
        elif isinstance(parent, ast.keyword):
            label = parent.arg or ""
        elif isinstance(parent, ast.Call):
            is_setting = last_name(parent) in ("dictConfig", "configure")
            return (last_name(parent) in _LOADERS and child is string) or (is_setting and is_named_so)
        elif isinstance(parent, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            target = parent.targets[0] if isinstance(parent, ast.Assign) else parent.target
            return child is parent.value and _is_setting(target, is_named_so, syntax)
        elif not isinstance(parent, (ast.List, ast.Tuple)):
            return False
        if "." in label or not _COMPARED_WORDS.isdisjoint(words_of(label)):
            return False
        is_named_so = is_named_so or label == "()" or not _LOADED_WORDS.isdisjoint(words_of(label))
    return False


def _is_setting(target: ast.expr, is_named_so: bool, syntax: BoundTree) -> bool:
    name = last_name(target) or string_of(getattr(target, "slice", None)) or ""
    if not _COMPARED_WORDS.isdisjoint(words_of(name)):
        return False
    is_named_so = is_named_so or not _LOADED_WORDS.isdisjoint(words_of(name))
    if not isinstance(target, ast.Name):
        return is_named_so and name.isupper()
    # A settings module leaves the reading to its framework. Code that reads the table may well expect a failure.
    uses = syntax.occurrences(name, syntax.home_of(name, target))
    reads = [syntax.parent(use) for use in uses if isinstance(getattr(use, "ctx", None), ast.Load)]
    if any(isinstance(user, ast.Call) and last_name(user) in (*_LOADERS, "dictConfig") for user in reads):
        return syntax.scope_of(target) is syntax.tree
    is_unread = all(getattr(user, "attr", "") in ("append", "insert", "extend", "update") for user in reads)
    return is_unread and syntax.scope_of(target) is syntax.tree and (name.isupper() or is_named_so)
