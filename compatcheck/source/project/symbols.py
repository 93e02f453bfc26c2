"""Follows an imported name through the project's modules, re-exports and star imports."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from compatcheck.source.facts import FileFacts, Import, ImportedValue
from compatcheck.source.project.modules import OwnModules

MOST_REEXPORTS = 100


class Symbol(NamedTuple):
    """A module-level name of a file of the project, and the attributes that are taken from it."""

    path: str
    name: str
    attributes: tuple[str, ...] = ()


class _Meaning(Enum):
    """Of a name that is both bound in a package and one of its submodules."""

    SUBMODULE = auto()
    BINDING = auto()
    EITHER = auto()


class SymbolTable:
    def __init__(self, facts: Mapping[str, FileFacts], modules: OwnModules) -> None:
        self._facts = facts
        self._modules = modules
        self._imports = functools.cache(self._imports_by_name)
        self._imports_anywhere = functools.cache(lambda path: _by_name(facts[path].imports))
        self._names: dict[str, set[str]] = {}
        self.looked_up: set[str] = set()  # the names that any trace has passed, or has looked for
        # In a cycle of star imports the first to be asked decides, so that must not depend on who asks.
        for path in facts:
            if any(each.name == "*" for each in facts[path].imports):
                self.names_in(path)

    def trace(self, path: str, value: ImportedValue) -> Iterator[Symbol | ImportedValue]:
        """Each name of the project through which `path` gets the value, and then the library that it comes from."""
        return self._trace(path, value, set())

    def trace_spelled(self, path: str, dotted: str) -> Iterator[Symbol | ImportedValue]:
        """The same for a name as the code spells it, whether the module or one of its functions imports it."""
        root, *attributes = dotted.split(".")
        imports = self._imports_anywhere(path).get(root, ())
        values = [_value_of(each, tuple(attributes)) for each in imports] or [ImportedValue("", root, (*attributes,))]
        return (found for value in dict.fromkeys(values) for found in self.trace(path, value))

    def library_name(self, path: str, dotted: str) -> str | None:
        """What a module's dotted name with attributes stands for in a library, through the project's re-exports."""
        module, *attributes = dotted.lstrip(".").split(".")
        dots = dotted[: len(dotted) - len(dotted.lstrip("."))]
        values = [ImportedValue(dots + module, None, tuple(attributes))]
        values += [ImportedValue(dots, module, tuple(attributes))] if dots else []
        for found in (found for value in values for found in self.trace(path, value)):
            if isinstance(found, ImportedValue):
                return ".".join(filter(None, [found.module, found.name, *found.attributes]))
        return None

    def names_in(self, path: str) -> set[str]:
        """The names that a module binds, with those that it takes by `*` from others of the project."""
        if path not in self._names:
            self._names[path] = names = {*self._facts[path].defined, *self._imports(path)}
            for _, target in self._stars(path):
                names |= self.exported_by(target)
        return self._names[path]

    def exported_by(self, path: str) -> set[str]:
        """The names that `from module import *` binds."""
        return {name for name in self.names_in(path) if self._is_exported(path, name)}

    def _is_exported(self, path: str, name: str) -> bool:
        file = self._facts[path]
        if file.exports is not None:
            return name in file.exports
        return not name.startswith("_") or "__all__" in file.defined

    def _trace(self, path: str, value: ImportedValue, seen: set[tuple[str, str]]) -> Iterator[Symbol | ImportedValue]:
        if not value.module:
            yield from self._imported(path, value.name or "", value.attributes, seen)
            return
        module, names = value.module, tuple(filter(None, [value.name, *value.attributes]))
        files = self._modules.find(path, module)
        while names and (inner := self._modules.find(path, module, names[0])) != files:
            meaning = self._meaning(path, files[-1], names[0], inner) if files else _Meaning.SUBMODULE
            if meaning is _Meaning.EITHER:
                return
            if meaning is _Meaning.BINDING:
                break
            module, names, files = module + "." * (module[-1] != ".") + names[0], names[1:], inner
        if files is None:
            yield value
        elif files and names and files[-1] in self._facts:
            self.looked_up.add(names[0])
            yield Symbol(files[-1], names[0], names[1:])
            yield from self._imported(files[-1], names[0], names[1:], seen)

    def _meaning(self, importer: str, package: str, name: str, submodule: tuple[str, ...] | None) -> _Meaning:
        """Importing a submodule sets its name in the package, so the order of imports decides between the two."""
        self.looked_up.add(name)
        if package not in self._facts or name not in self.names_in(package):
            return _Meaning.SUBMODULE
        if name in self._facts[package].defined:
            return _Meaning.EITHER
        sources = self._sources(package, name, ())
        if all(each.name and self._modules.find(package, each.module) == submodule for each in sources):
            # `from .config import config` comes after that import, unless the importer runs while the package loads.
            is_inside = importer.startswith(package.removesuffix("__init__.py"))
            return _Meaning.EITHER if is_inside else _Meaning.BINDING
        is_same = all(self._modules.find(package, each.module, each.name) == submodule for each in sources)
        return _Meaning.SUBMODULE if is_same else _Meaning.EITHER

    def _imported(
        self, path: str, name: str, attributes: tuple[str, ...], seen: set[tuple[str, str]]
    ) -> Iterator[Symbol | ImportedValue]:
        if (path, name) in seen or len(seen) > MOST_REEXPORTS:
            return
        seen.add((path, name))
        self.looked_up.add(name)
        for value in self._sources(path, name, attributes):
            yield from self._trace(path, value, seen)

    def _sources(self, path: str, name: str, attributes: tuple[str, ...]) -> list[ImportedValue]:
        """What the module imports under this name, the last import first."""
        sources = [(each.line, _value_of(each, attributes)) for each in self._imports(path).get(name, ())]
        for star, target in self._stars(path):
            if name in self.names_in(target) and self._is_exported(target, name):
                sources.append((star.line, ImportedValue(star.module, name, attributes)))
        return [value for _, value in sorted(sources, key=lambda source: -source[0])]

    def _stars(self, path: str) -> Iterator[tuple[Import, str]]:
        for star in self._imports(path).get("*", ()):
            files = self._modules.find(path, star.module)
            if files and files[-1] in self._facts:
                yield star, files[-1]

    def _imports_by_name(self, path: str) -> dict[str, list[Import]]:
        """Those at module level."""
        file = self._facts[path]
        return _by_name([each for each in file.imports if not file.contexts[each.context].scope])


def _by_name(imports: Iterable[Import]) -> dict[str, list[Import]]:
    """By the name that they bind, or by `*`."""
    found: dict[str, list[Import]] = {}
    for each in imports:
        found.setdefault("*" if each.name == "*" else each.bound, []).append(each)
    return found


def _value_of(imported: Import, attributes: tuple[str, ...]) -> ImportedValue:
    binds_top = imported.name is None and imported.bound == imported.module.partition(".")[0]
    return ImportedValue(imported.bound if binds_top else imported.module, imported.name, attributes)
