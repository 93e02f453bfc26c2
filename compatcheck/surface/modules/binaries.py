"""Whether compiled modules lack a name, judged by the strings in their files."""

from functools import partial

from compatcheck.evaluate import Binaries, Module, items_of
from compatcheck.surface.library import Library
from compatcheck.surface.modules import declarations

_CYTHON = b"__pyx_"
_IN_CYTHONS_STRING_TABLE = b"__test__"  # unless that is compressed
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
    contents = [library.remember(path, partial(declarations.bytes_of, library, path)) for path in binaries.paths]

    def is_spelt(word: str) -> bool:
        return any(word.encode() in content for content in contents)

    def are_legible() -> bool:
        is_checked = bool(compiled) and all(map(is_spelt, compiled))
        return all(_is_legible(content, is_checked) for content in contents)

    return not is_spelt(name) and library.remember(("legible", module), are_legible)


def _is_legible(content: bytes, spells_what_is_declared: bool) -> bool:
    if _CYTHON not in content:
        return bool(content) and spells_what_is_declared
    return _IN_CYTHONS_STRING_TABLE in content and not any(sign in content for sign in _CYTHONS_OTHER_NAMES)
