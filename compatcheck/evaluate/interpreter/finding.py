"""Which file a module name stands for."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import stdlibs

from compatcheck.evaluate.domain.host import Host
from compatcheck.evaluate.domain.limits import LimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Module
from compatcheck.evaluate.domain.values import Value, if_there
from compatcheck.evaluate.interpreter import containers

COMPILED_SUFFIXES = (".so", ".pyd", ".pyc")
_EXTENSION_SUFFIX = re.compile(r"(?:\.(?:abi3t?|(?:cpython-|cp)\d[^.]*))?\.(?:so|pyd)")


class Location(NamedTuple):
    path: str  # the file, or for a bare folder, itself
    folders: tuple[str, ...] = ()  # where a package's children are
    is_twin: bool = False  # it is the source of the extension module that CPython loads

    @property
    def is_bare(self) -> bool:
        return self.path in self.folders


@cache
def standard_modules(major: int, minor: int) -> frozenset[str]:
    version = f"{major}.{minor}"
    return frozenset(stdlibs.stdlib_module_names(version if version in stdlibs.KNOWN_VERSIONS else None))


def absolute_name(package: Value, name: str, level: int) -> str | None:
    if not level:
        return name
    if not isinstance(package, str) or not package or package.count(".") < level - 1:
        return None
    base = package.rsplit(".", level - 1)[0]
    return f"{base}.{name}" if name else base


def is_standard(host: Host, top_level: str) -> bool:
    return top_level in standard_modules(*host.target.python[:2])


def locate(host: Host, folders: Sequence[str], name: str) -> Location | None:
    """Search as CPython does."""
    bare = []
    for folder in folders:
        entries, inner = host.entries_for(folder, name), posixpath.join(folder, name)
        if name in entries and host.entries(inner) is not None:
            if found := _file_of(host, inner, "__init__"):
                return found._replace(folders=(inner,))
            bare.append(inner)
        if found := _file_of(host, folder, name):
            return found
    return Location(bare[0], tuple(bare)) if bare else None


def _file_of(host: Host, folder: str, name: str) -> Location | None:
    """An extension module wins over source of the same name, which wins over bytecode."""
    entries, stem = host.entries_for(folder, name), f"{name}."
    suffixes = sorted(entry[len(name) :] for entry in entries if entry.startswith(stem))
    path, extension = posixpath.join(folder, name), next(filter(_EXTENSION_SUFFIX.fullmatch, suffixes), None)
    if extension and ".py" in suffixes and _is_compiled_from(host, path, extension, suffixes):
        return Location(f"{path}.py", is_twin=True)
    suffix = extension or next((suffix for suffix in (".py", ".pyc") if suffix in suffixes), None)
    return Location(path + suffix) if suffix else None


def _is_compiled_from(host: Host, path: str, extension: str, suffixes: list[str]) -> bool:
    """Whether the source beside an extension module is its own. Cython names that file in it, and mypyc itself."""
    if ".pyx" in suffixes or ".pxd" in suffixes:
        return ".pyx" not in suffixes
    try:
        binary = host.read(path + extension) or b""
    except LimitError:
        return False
    return b"__mypyc" in binary or f"{posixpath.basename(path)}.py\0".encode() in binary


def search_path(machine: Machine, package: Module) -> tuple[list[str], Value]:
    """The folders of a package's `__path__`, and an item of it that can't be told, if there is one."""
    if "__path__" not in package.names:
        return [], None
    path = machine.force(package.names["__path__"])
    listed = containers.items_of(machine, path[:] if type(path) is list else path)  # a copy leaves no record of a read
    items = [machine.force(if_there(item)) for item in listed]
    folders = [posixpath.normpath(item) for item in items if isinstance(item, str)]
    unsure = next((item for item in items if not isinstance(item, str)), None)
    if unsure is not None and package.path:
        folders.append(posixpath.dirname(package.path))
    return folders, unsure


def has_child(machine: Machine, module: Module, name: str) -> bool:
    return name.isidentifier() and locate(machine.host, search_path(machine, module)[0], name) is not None


def children_of(machine: Machine, package: Module) -> list[str]:
    entries = {entry for folder in search_path(machine, package)[0] for entry in machine.host.entries(folder) or ()}
    names = {
        entry.partition(".")[0] for entry in entries if "." not in entry or entry.endswith((".py", *COMPILED_SUFFIXES))
    }
    return sorted(name for name in names - {"__init__"} if name.isidentifier())
