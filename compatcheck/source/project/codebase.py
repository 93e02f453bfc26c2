"""The project's files, linked to each other."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from msgspec.structs import replace

from compatcheck.model.findings import Place
from compatcheck.model.guards import ImportedFlag
from compatcheck.source.facts import FileFacts, LostUse, TemporaryPatch, Use
from compatcheck.source.objects.model import UseKind
from compatcheck.source.project.object_uses import Inference, ObjectUses
from compatcheck.source.project.objects import ObjectLinker
from compatcheck.source.project.own_imports import OwnImport, Splitter
from compatcheck.source.project.programs import ProgramLinker
from compatcheck.source.project.standard_library import is_standard, python_lacks
from compatcheck.source.project.stored_links import StoredLinks
from compatcheck.source.project.suppliers import Suppliers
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
        infers: bool = True,
        stored: StoredLinks | None = None,
    ) -> None:
        facts = dict(sorted(facts.items()))
        self.root = root
        self.digests = digests
        self.listings = splitter.modules.listings
        self._unlinked = facts
        self._splitter = splitter
        self.python = python
        self._infers = infers
        self.symbols = SymbolTable(facts, splitter.modules)
        self.functions = functools.cache(self._functions)
        self._linker = ProgramLinker(facts, splitter.modules, self.symbols)
        objects = ObjectLinker(facts, self.symbols)
        self.classes = objects.classes
        self.suppliers = Suppliers(facts, objects)
        self._objects = ObjectUses(facts, objects)
        self._add_objects(objects, stored if _are_lasting(facts.values()) else None)
        self._objects.add_classes()
        if not infers:
            self._objects.give_up()
        self.facts = {path: self._link(path, file) for path, file in facts.items()}

    def _add_objects(self, linker: ObjectLinker, stored: StoredLinks | None) -> None:
        facts, splitter, objects = self._unlinked, self._splitter, self._objects
        kept = stored.load(facts, self.digests, splitter.modules, self.classes) if stored else None
        links = {}
        for path, file in facts.items():
            links[path] = (kept or {}).get(path) or objects.links_of(path, splitter.split(path, file).own_uses)
            objects.add_file(path, links[path])
        if stored and kept is None:
            stored.save(links, facts, self.digests, splitter.modules, linker.looked_up)

    def origin(self, path: str, module: str) -> ImportOrigin:
        if is_standard(module):
            return ImportOrigin.STDLIB
        return ImportOrigin.LIBRARY if self._splitter.modules.find(path, module) is None else ImportOrigin.OWN

    def library_uses(self, path: str) -> Sequence[Use]:
        return self.facts[path].uses

    def lost_uses(self, path: str) -> Sequence[LostUse]:
        """The uses of libraries that no wheel is asked about."""
        return self._objects.lost.get(path, ())

    def inference(self, path: str, use: Use) -> Inference | None:
        """None for a use that its own file traces to an import."""
        return self._objects.inferences[path].get(use)

    def questions(self, path: str) -> Sequence[Use]:
        """Overrides, patches, strings and the like. They count as uses only where they fail."""
        return [use for use, how in self._objects.inferences[path].items() if how.kind is not UseKind.MEMBER]

    def own_imports(self, path: str) -> Sequence[OwnImport]:
        return self._splitter.split(path, self.facts[path]).own_imports

    def missing_standard_imports(self, path: str) -> Iterator[tuple[str, OwnImport]]:
        """Each import of a module that the target Python lacks, with its name. It runs no file of the project."""
        file, seen = self.facts[path], set()
        for module, name, *rest in file.standard_imports if self._infers else ():
            top, site = module.partition(".")[0], OwnImport._make((path, (), name, *rest))
            is_own = top in self._splitter.modules.top_levels(path)
            if python_lacks(top, self.python) and not is_own and (top, site.context) not in seen:
                seen.add((top, site.context))
                yield top, site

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
        return _are_lasting(self.facts.values())

    @functools.cached_property
    def patches(self) -> frozenset[str]:
        """Dotted names that the project assigns on libraries; `kit.*` where the name can't be told."""
        written: dict[str, set[str]] = defaultdict(set)
        for slot, attributes in (each for file in self.facts.values() for each in file.written_slots.items()):
            written[slot].update(attributes)
        found: set[str] = set()
        for path, file in self.facts.items():
            slots = file.passed_imports.keys() & written.keys()
            passed = (
                f"{owner}.{name}" for each in slots for owner in file.passed_imports[each] for name in written[each]
            )
            found.update(self._in_libraries(path, (*file.patches, *passed)))
        return frozenset(found)

    @functools.cached_property
    def replacements(self) -> frozenset[str]:
        """Those that it assigns only after reading the original, which fails if the name is absent."""
        return frozenset(
            name for path, file in self.facts.items() for name in self._in_libraries(path, file.replacements)
        )

    def temporary_patches(self) -> Iterator[tuple[str, TemporaryPatch]]:
        """Each with its file, and with the names that it has in the libraries."""
        for path, file in self.facts.items():
            for patch in file.temporary_patches:
                yield path, patch._replace(names=self._in_libraries(path, patch.names))

    def as_first_released(self) -> "Codebase":
        """The project as a snapshot of format 1 knows it: no patch is ever undone, and no object is followed."""
        facts = {
            path: replace(
                file,
                patches=(
                    *file.patches,
                    *file.replacements,
                    *(name for patch in file.temporary_patches for name in patch.names),
                ),
                assigned=(*file.assigned, *(name for patch in file.temporary_patches for name in patch.attributes)),
                temporary_patches=(),
            )
            for path, file in self._unlinked.items()
        }
        return Codebase(self.root, facts, self.digests, self._splitter, self.python, infers=False)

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
        uses = self._splitter.split(path, file).other_uses
        if inferred := [use for use, how in self._objects.inferences[path].items() if how.kind is UseKind.MEMBER]:
            uses = tuple(sorted([*uses, *inferred], key=operator.attrgetter("line")))
        if self.python >= LAZY_ANNOTATIONS:
            uses = tuple(use for use in uses if not file.contexts[use.context].annotation)
        contexts = self._linker.contexts(path, file) if file.tests else file.contexts
        return replace(file, uses=uses, contexts=contexts, tests=())


def _are_lasting(files: Iterable[FileFacts]) -> bool:
    return all(file.unreadable.lasting for file in files if file.unreadable)
