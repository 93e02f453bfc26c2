"""Which file a module name stands for."""

import posixpath
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from compatcheck.evaluate import containers
from compatcheck.evaluate.host import Host
from compatcheck.evaluate.machine import Machine
from compatcheck.evaluate.objects import Module
from compatcheck.evaluate.values import Value, if_there

COMPILED_SUFFIXES = (".so", ".pyd", ".pyc")


class Location(NamedTuple):
    path: str  # the file, or for a bare folder, itself
    folders: tuple[str, ...] = ()  # where a package's children are

    @property
    def is_bare(self) -> bool:
        return self.path in self.folders


@cache
def standard_modules(major: int, minor: int) -> frozenset[str]:
    import stdlibs

    version = f"{major}.{minor}"
    return frozenset(stdlibs.stdlib_module_names(version if version in stdlibs.KNOWN_VERSIONS else None))


def is_standard(host: Host, top_level: str) -> bool:
    return top_level in standard_modules(*host.target.python[:2])


def locate(host: Host, folders: Sequence[str], name: str) -> Location | None:
    """Search as CPython does, but that source wins over its compiled twin."""
    bare = []
    for folder in folders:
        entries, inner = host.entries_for(folder, name), posixpath.join(folder, name)
        if name in entries and host.entries(inner) is not None:
            if path := _file_of(host, inner, "__init__"):
                return Location(path, (inner,))
            bare.append(inner)
        if path := _file_of(host, folder, name):
            return Location(path)
    return Location(bare[0], tuple(bare)) if bare else None


def _file_of(host: Host, folder: str, name: str) -> str | None:
    entries, stem = host.entries_for(folder, name), f"{name}."
    if f"{name}.py" in entries and f"{name}.pyx" not in entries:
        return posixpath.join(folder, f"{name}.py")
    compiled = [entry for entry in entries if entry.startswith(stem) and entry.endswith(COMPILED_SUFFIXES)]
    found = min(compiled, default=f"{name}.py")
    return posixpath.join(folder, found) if found in entries else None


def search_path(machine: Machine, package: Module) -> tuple[list[str], Value]:
    """The folders of a package's `__path__`, and an item of it that can't be told, if there is one."""
    if "__path__" not in package.names:
        return [], None
    items = [machine.force(if_there(item)) for item in containers.items_of(machine, package.names["__path__"])]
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
