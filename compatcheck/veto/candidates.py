"""Chooses the files that are worth parsing. It lets through every store in any layout, and decides nothing."""

import ast
import re
from collections.abc import Iterator, Set

from compatcheck.veto.files import tree_of

_NAME = rb"([\w\x80-\xff]++)"
_MAY_BE_STORED = re.compile(rb"\.(?:[\s\\]|#[^\n]*+)*+" + _NAME + rb"(?=[\s\\)\]]*+(?:[#,:]|=(?!=)|in\b))")
_SETTER = re.compile(rb"setattr|__dict__|vars\b")
_WORD = re.compile(_NAME)
_COMMENT_OR_STRING = re.compile(
    rb"""#[^\n]*+|'''(?:[^'\\]++|\\.|'(?!''))*+'''|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\""""
    rb"""|'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\"""",
    re.DOTALL,
)
_FEW = 40  # plain searches for this many names are quicker than one with a pattern


def names_that_may_be_set(data: bytes, wanted: Set[bytes]) -> set[bytes]:
    held = {name for name in wanted if name in data} if len(wanted) < _FEW else wanted & set(_WORD.findall(data))
    if not held or not (_SETTER.search(data) or not held.isdisjoint(_MAY_BE_STORED.findall(data))):
        return set()
    found: set[bytes] = set()
    for statement in _logical_lines(_COMMENT_OR_STRING.sub(_shortened, data)):
        if len(held) < _FEW and not any(name in statement for name in held):
            continue
        if statement.startswith((b"for", b"async")) or _SETTER.search(statement):
            found |= held & set(_WORD.findall(statement))
        elif (names := held & set(_MAY_BE_STORED.findall(statement))) and _stored_by(statement, names):
            found |= names
    return found


def uses_setter(data: bytes) -> bool:
    return bool(_SETTER.search(data))


def possible_targets(data: bytes) -> set[bytes]:
    """All that `names_that_may_be_set` could find in a file that uses no setter."""
    found: set[bytes] = set()
    for statement in _logical_lines(_COMMENT_OR_STRING.sub(_shortened, data)):
        if names := set(_MAY_BE_STORED.findall(statement)) - found:
            found |= _stored_by(statement, names)
    return found


def _shortened(match: re.Match[bytes]) -> bytes:
    """No comment, and of a string only what may be a name."""
    return b"" if match[0].startswith(b"#") else match[0] if _WORD.fullmatch(match[0].strip(b"'\"")) else b"' '"


def _logical_lines(code: bytes) -> Iterator[bytes]:
    lines, depth = [], 0
    for line in code.splitlines():
        lines.append(line.removesuffix(b"\\"))
        depth += len(line.translate(None, b")]}")) - len(line.translate(None, b"([{"))
        if depth <= 0 and not line.endswith(b"\\"):
            yield b" ".join(lines).strip()
            lines, depth = [], 0
    yield b" ".join(lines).strip()


def _stored_by(statement: bytes, names: Set[bytes]) -> Set[bytes]:
    text = re.sub(rb"^elif\b", b"if", statement) + b" pass" * statement.endswith(b":")
    if (tree := tree_of(text)) is None:
        return names
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return names & {node.attr.encode() for node in attributes if isinstance(node.ctx, ast.Store)}
