"""Chooses the files that are worth parsing. It lets through every store in any layout, and decides nothing."""

import ast
import codecs
import re
from collections.abc import Iterable, Iterator, Set
from itertools import pairwise

from compatcheck.veto.files import tree_of

_NAME = rb"([\w\x80-\xff]++)"
_MAY_BE_STORED = re.compile(rb"\.(?:[\s\\]|#[^\n]*+)*+" + _NAME + rb"(?=[\s\\)\]]*+(?:[#,:]|=(?!=)|in\b))")
_DEFINITION = re.compile(rb"\n\f*+(?:@|(?:async[\s\\]++)?(?:def|class)[\s\\]++" + _NAME + rb")")  # at module level
_VARS = re.compile(rb"vars\b(?<!\wvars)")
_WORD = re.compile(_NAME)
_COMMENT_OR_STRING = re.compile(
    rb"""#[^\n]*+|'''(?:[^'\\]++|\\.|'(?!''))*+'''|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\""""
    rb"""|'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\"""",
    re.DOTALL,
)
_FEW = 8  # plain searches for this many names are quicker than one with a pattern


def names_that_may_be_set(data: bytes, wanted: Set[bytes]) -> set[bytes]:
    if len(wanted) < _FEW and not any(name in data for name in wanted):
        return set()
    has_setter = uses_setter(data)
    may_define = b"@" in data and not wanted.isdisjoint(_DEFINITION.findall(data.replace(b"\r", b"\n")))
    if not (has_setter or may_define) and wanted.isdisjoint(_MAY_BE_STORED.findall(data)):
        return set()
    code = _bare_code(data)
    offsets = [match.start() for match in _MAY_BE_STORED.finditer(code) if match[1] in wanted]
    offsets += [match.start() for match in _WORD.finditer(code) if match[1] in wanted] if has_setter else []
    found = _decorated(code).intersection(wanted) if may_define else set()
    for statement in _logical_lines(code, offsets):
        if statement.startswith((b"for", b"async")) or uses_setter(statement):
            found |= wanted & set(_WORD.findall(statement))
        elif names := set(_MAY_BE_STORED.findall(statement)).intersection(wanted) - found:
            found |= _stored_by(statement, names)
    return found


def uses_setter(data: bytes) -> bool:
    return b"setattr" in data or b"__dict__" in data or bool(_VARS.search(data))


def possible_targets(data: bytes) -> set[bytes]:
    """All that `names_that_may_be_set` could find in a file that uses no setter."""
    found = _decorated(code := _bare_code(data))
    for statement in _logical_lines(code, [match.start() for match in _MAY_BE_STORED.finditer(code)]):
        if names := set(_MAY_BE_STORED.findall(statement)) - found:
            found |= _stored_by(statement, names)
    return found


def _decorated(code: bytes) -> set[bytes]:
    """The definitions at module level that have a decorator, which may add them to a class."""
    names = _DEFINITION.findall(b"\n" + code.removeprefix(codecs.BOM_UTF8))
    return {name for before, name in pairwise(names) if name and not before}


def _bare_code(data: bytes) -> bytes:
    return _COMMENT_OR_STRING.sub(_shortened, b"\n".join(data.splitlines()) if b"\r" in data else data)


def _shortened(match: re.Match[bytes]) -> bytes:
    """No comment, and of a string only what may be a name."""
    return b"" if match[0].startswith(b"#") else match[0] if _WORD.fullmatch(match[0].strip(b"'\"")) else b"' '"


def _logical_lines(code: bytes, offsets: Iterable[int]) -> Iterator[bytes]:
    """Those that hold one of the offsets, each on one line."""
    end = 0
    for offset in sorted(offsets):
        if offset < end:
            continue
        start = max(code.rfind(b"\n", end, offset) + 1, end)
        depth = _opened(code[end:start])
        while start > end and (depth > 0 or _is_continued(code, start)):
            above = max(code.rfind(b"\n", end, start - 1) + 1, end)
            start, depth = above, depth - _opened(code[above:start])
        end, depth = start, 0
        while end < len(code) and (end <= offset or depth > 0 or _is_continued(code, end)):
            below = code.find(b"\n", end) + 1 or len(code)
            end, depth = below, depth + _opened(code[end:below])
        yield b" ".join(line.removesuffix(b"\\") for line in code[start:end].splitlines()).strip()


def _opened(code: bytes) -> int:
    return len(code.translate(None, b")]}")) - len(code.translate(None, b"([{"))


def _is_continued(code: bytes, line_start: int) -> bool:
    return code.endswith(b"\\\n", 0, line_start)


def _stored_by(statement: bytes, names: Set[bytes]) -> Set[bytes]:
    text = re.sub(rb"^elif\b", b"if", statement) + b" pass" * statement.endswith(b":")
    if (tree := tree_of(text)) is None:
        return names
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return names & {node.attr.encode() for node in attributes if isinstance(node.ctx, ast.Store)}
