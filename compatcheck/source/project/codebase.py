"""The project's files, linked to each other."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from msgspec.structs import replace

from compatcheck.model.findings import Place
from compatcheck.model.guards import ImportedFlag
from compatcheck.model.queries import RESULT, Query
from compatcheck.source.facts import FileFacts, LostUse, TemporaryPatch, Use
from compatcheck.source.project.own_imports import OwnImport, Splitter
from compatcheck.source.project.programs import ProgramLinker
from compatcheck.source.project.standard_library import is_standard
from compatcheck.source.project.symbols import SymbolTable
from compatcheck.source.summaries.model import FunctionSummary
from compatcheck.support import codec

LAZY_ANNOTATIONS = (3, 14)


class ImportOrigin(StrEnum):
    OWN = "own"
    STDLIB = "stdlib"
    LIBRARY = "library"


class Codebase:
    """`facts` is by path, sorted. Its tests have become conditions, and its uses are those of libraries."""

    def __init__(
        self,
        root: str,
        facts: dict[str, FileFacts],
        digests: dict[str, str],
        splitter: Splitter,
        python: tuple[int, int],
    ) -> None:
        self.root = root
        self.digests = digests
        self.listings = splitter.modules.listings
        self._unlinked = facts
        self._splitter = splitter
        self._python = python
        self.symbols = SymbolTable(facts, splitter.modules)
        self.functions = functools.cache(self._functions)
        self._linker = ProgramLinker(facts, splitter.modules, self.symbols)
        self._assigned = frozenset(f".{name}" for file in facts.values() for name in file.assigned)
        self._is_own_attribute = functools.cache(self._reads_own_attribute)
        self.facts = {path: self._link(path, facts[path]) for path in sorted(facts)}

    def origin(self, path: str, module: str) -> ImportOrigin:
        if is_standard(module):
            return ImportOrigin.STDLIB
        return ImportOrigin.LIBRARY if self._splitter.modules.find(path, module) is None else ImportOrigin.OWN

    def library_uses(self, path: str) -> Sequence[Use]:
        return self.facts[path].uses

    def lost_uses(self, path: str) -> Sequence[LostUse]:
        """The uses of libraries that no wheel is asked about."""
        return self.facts[path].lost_uses

    def own_imports(self, path: str) -> Sequence[OwnImport]:
        return self._splitter.split(path, self.facts[path]).own_imports

    def importers_of(self, path: str) -> Sequence[OwnImport]:
        """The imports in other files that run `path`."""
        return self._importers.get(path, ())

    def imported_flags(self, path: str, words: Iterable[str]) -> Sequence[ImportedFlag]:
        """The imported names that a file tests. Empty, at no cost, where none holds one of these words."""
        encoded = self.facts[path].imported_flags
        is_wanted = any(word in encoded or not word.isascii() for word in words)
        return codec.loads(tuple[ImportedFlag, ...], encoded.encode()) if is_wanted else ()

    def _functions(self, path: str) -> Sequence[FunctionSummary]:
        return codec.loads(tuple[FunctionSummary, ...], self.facts[path].functions.encode())

    def place(self, path: str, line: int, column: int = 1, end_column: int | None = None) -> Place:
        line, cell = self.line_and_cell(path, line)
        return Place(path, line, column, end_column, cell)

    def line_and_cell(self, path: str, line: int) -> tuple[int, int | None]:
        for cell, first_line in reversed(self.facts[path].cell_starts):
            if line >= first_line:
                return line - first_line + 1, cell
        return line, None

    @property
    def is_lasting(self) -> bool:
        """False where a file went unread for a cause that may pass, such as a worker that was killed."""
        return all(file.unreadable.lasting for file in self.facts.values() if file.unreadable)

    @functools.cached_property
    def patches(self) -> frozenset[str]:
        """Dotted names that the project assigns on libraries; `kit.*` where the name can't be told."""
        return frozenset(name for path, file in self.facts.items() for name in self._in_libraries(path, file.patches))

    def temporary_patches(self) -> Iterator[tuple[str, TemporaryPatch]]:
        """Each with its file, and with the names that it has in the libraries."""
        for path, file in self.facts.items():
            for patch in file.temporary_patches:
                yield path, patch._replace(names=self._in_libraries(path, patch.names))

    def with_lasting_patches(self) -> "Codebase":
        """The project as if no patch were ever undone."""
        facts = {
            path: replace(
                file,
                patches=(*file.patches, *(name for patch in file.temporary_patches for name in patch.names)),
                assigned=(*file.assigned, *(name for patch in file.temporary_patches for name in patch.attributes)),
                temporary_patches=(),
            )
            for path, file in self._unlinked.items()
        }
        return Codebase(self.root, facts, self.digests, self._splitter, self._python)

    def _in_libraries(self, path: str, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, (self.symbols.library_name(path, name) for name in names)))

    @functools.cached_property
    def _importers(self) -> dict[str, list[OwnImport]]:
        importers: dict[str, list[OwnImport]] = {}
        for path in self.facts:
            for own_import in self.own_imports(path):
                for target in own_import.targets:
                    if target != path:
                        importers.setdefault(target, []).append(own_import)
        return importers

    def _link(self, path: str, file: FileFacts) -> FileFacts:
        _, others, lost = self._splitter.split(path, file)
        uses = tuple([use for use in others if RESULT not in use[0] or not self._is_own_attribute(use[0])])
        if len(uses) < len(others):
            lost += tuple([_as_lost(use) for use in others if self._is_own_attribute(use[0])])
        if self._python >= LAZY_ANNOTATIONS:
            uses = tuple(use for use in uses if not file.contexts[use.context].annotation)
        if not file.tests and len(uses) == len(file.uses) and lost == file.lost_uses:
            return file
        contexts = self._linker.contexts(path, file) if file.tests else file.contexts
        return replace(file, uses=uses, contexts=contexts, tests=(), lost_uses=lost)

    def _reads_own_attribute(self, query: str) -> bool:
        """Objects get handed around, so an attribute that the project sets anywhere may be on any instance."""
        return not self._assigned.isdisjoint(query.partition(f" {RESULT} ")[2].split(" "))


def _as_lost(use: Use) -> LostUse:
    reason = "the project sets an attribute of this name on some object"
    return LostUse(((use.query.partition(" ")[0], Query.parse(use.query).api),), use.line, reason)
