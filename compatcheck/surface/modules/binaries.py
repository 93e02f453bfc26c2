"""Whether compiled modules lack a name, judged by the strings in their files."""

import re
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from compatcheck.evaluate import Binaries, Module, items_of
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations

_CYTHON = b"__pyx_"
_IN_CYTHONS_STRING_TABLE = b"__test__"  # unless that is compressed
_ZLIB_HEADER = re.compile(rb"\x78\xda")
_LONGEST_TABLE = 4 << 20
_MOST_STREAMS = 300  # about what chance puts in the largest file that is read
_CYTHONS_OTHER_NAMES = (b"from-import-*", b"__getattr__")  # the first is in its code for a star import


def lack(library: Library, module: Module, binaries: Binaries, name: str) -> bool:
    """A file that doesn't spell a name can't define it, provided that it spells the names which it does define.

    Cython's do. Any other must spell what its stub or `__all__` declares, since its code may be in a linked library.
    """
    declared = [name for path in (module.path, *binaries.paths) for name in declarations.stubbed_code(library, path)]
    listed = items_of(library.machine, module.names.get("__all__", ()))
    declared += [item for item in listed if isinstance(item, str)]
    if {name, "__getattr__"}.intersection(declared):
        return False
    compiled = [other for other in declared if other not in module.names and not other.startswith("_")]

    def are_legible() -> bool:
        is_checked = spell_all(library, binaries.paths, compiled)
        return all(_is_legible(_text_of(library, path), is_checked) for path in binaries.paths)

    return not spell(library, binaries.paths, name) and library.remember(("legible", module), are_legible)


def lack_beside(library: Library, paths: Collection[str], name: str, known: Collection[str]) -> bool:
    """Whether the files don't spell a name, though they spell others of its kind that they are known to have."""
    is_readable = all(_has_strings(_text_of(library, path)) for path in paths)
    return is_readable and not spell(library, paths, name) and spell_all(library, paths, known)


def spell(library: Library, paths: Iterable[str], word: str) -> bool:
    return any(word.encode() in _text_of(library, path) for path in paths)


def spell_all(library: Library, paths: Collection[str], words: Collection[str]) -> bool:
    return bool(words) and all(spell(library, paths, word) for word in words)


def _text_of(library: Library, path: str) -> bytes:
    return library.remember(path, lambda: _with_string_table(declarations.bytes_of(library, path)))


def _with_string_table(content: bytes) -> bytes:
    """Cython may keep its strings in one zlib stream."""
    for start in () if _has_strings(content) else islice(_ZLIB_HEADER.finditer(content), _MOST_STREAMS):
        with suppress(zlib.error):
            table = zlib.decompressobj().decompress(memoryview(content)[start.start() :], _LONGEST_TABLE)
            if _IN_CYTHONS_STRING_TABLE in table and len(table) < _LONGEST_TABLE:
                return content + table
    return content


def _has_strings(content: bytes) -> bool:
    return bool(content) and (_CYTHON not in content or _IN_CYTHONS_STRING_TABLE in content)


def _is_legible(content: bytes, spells_what_is_declared: bool) -> bool:
    if _CYTHON not in content:
        return bool(content) and spells_what_is_declared
    return _IN_CYTHONS_STRING_TABLE in content and not any(sign in content for sign in _CYTHONS_OTHER_NAMES)
