"""Every declaration file of a tree, each read once."""

import os
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from compatcheck.cache.observations import observed
from compatcheck.model.target import Target
from compatcheck.pins.commands.cache import CommandCache
from compatcheck.pins.contradictions import contradictions
from compatcheck.pins.formats.table import CONDA, FORMATS, REQUIREMENTS, FormatKind, format_of
from compatcheck.pins.layout import parent_of
from compatcheck.pins.model import Pin, PinKind, PinProblem
from compatcheck.pins.parsed_file import ParsedFile

MAX_PROBLEMS_PER_FILE = 5

_FROM_MANIFESTS = (PinKind.REQUIRED, PinKind.EXTRA, PinKind.GROUP)


class DeclarationFiles:
    """Reads files, and keeps those whose pins and problems are to be shown."""

    def __init__(self, root: str, files: Sequence[str], target: Target) -> None:
        self.root = root
        self._files = files
        self.targets = {".": target}  # of the root, and of each folder that runs on another Python
        self._manifests: dict[str, ParsedFile] = {}
        self._shown: list[ParsedFile] = []
        self.command_cache = CommandCache()
        self.commands_refusal = ""  # why install commands add no library, if they don't

    def target_of(self, path: str) -> Target:
        while path not in self.targets:
            path = parent_of(path)
        return self.targets[path]

    def new_file(self, folder: str, project: str) -> ParsedFile:
        return ParsedFile(self.root, self.target_of(folder), folder, project, command_cache=self.command_cache)

    def manifest(self, folder: str) -> ParsedFile:
        """The manifest in a folder that was surveyed, of which some files may be excluded."""
        if folder not in self._manifests:
            self._manifests[folder] = self.new_file(folder, folder)
            read_manifest(self._manifests[folder], self._files.__contains__)
        return self._manifests[folder]

    def linked_manifest(self, folder: str) -> ParsedFile:
        """The manifest that a path dependency names, which may be excluded or lie outside the root."""
        if folder not in self._manifests or not self._manifests[folder].is_manifest:
            self._manifests[folder] = self.new_file(folder, folder)
            read_manifest(self._manifests[folder], lambda path: os.path.isfile(observed(os.path.join(self.root, path))))
        return self._manifests[folder]

    def show(self, parsed: ParsedFile) -> ParsedFile:
        self._shown.append(parsed)
        return parsed

    def file(self, path: str, manifest: ParsedFile, folder: str) -> ParsedFile:
        """A file that governs `folder`, less the lines that the manifest has made its own."""
        parsed = self.new_file(folder, manifest.project)
        parsed.named_indexes.update(manifest.named_indexes)
        parsed.beside_manifest = manifest.is_manifest
        file_format, _ = format_of(path) or (CONDA if path.endswith((".yml", ".yaml")) else REQUIREMENTS, folder)
        file_format.read(parsed, path)
        taken = {(pin.path, pin.line) for pin in manifest.pins if pin.group is None}
        parsed.pins[:] = [
            pin for pin in parsed.pins if pin.kind is not PinKind.FILE or (pin.path, pin.line) not in taken
        ]
        return parsed

    def pins(self) -> tuple[Pin, ...]:
        """A line is of the kind `file` only if no manifest reads it."""
        everything = [pin for parsed in self._shown for pin in parsed.pins if pin.name]
        read = {(pin.path, pin.line) for pin in everything if pin.kind in _FROM_MANIFESTS}
        listed = (pin for pin in everything if pin.kind is not PinKind.FILE or (pin.path, pin.line) not in read)
        unique = {
            (pin.project, pin.path, pin.line, pin.name, pin.specifier, pin.marker, pin.kind, pin.group): pin
            for pin in listed
        }
        return tuple(sorted(unique.values(), key=lambda pin: (pin.project, pin.path, pin.line)))

    def problems(self) -> tuple[PinProblem, ...]:
        """Those of a folder with no source, such as a fixture, change no result and are left out."""
        by_file: dict[str, dict[int, PinProblem]] = {}
        for parsed in self._shown:
            problems = [
                *parsed.problems,
                *contradictions([pin for pin in parsed.pins if pin.kind is not PinKind.COMMAND]),
            ]
            for problem in problems if problems and self._governs_source(parsed.folder) else ():
                by_file.setdefault(problem.place.path, {}).setdefault(problem.place.line, problem)
        return tuple(problem for path in sorted(by_file) for problem in _folded(by_file[path]))

    def notices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(notice for parsed in self._shown for notice in parsed.notices))

    def _governs_source(self, folder: str) -> bool:
        sources = (path for path in self._files if path.startswith(f"{folder}/") and path.endswith((".py", ".ipynb")))
        return folder == "." or any(path != f"{folder}/setup.py" for path in sources)


def read_manifest(parsed: ParsedFile, exists: Callable[[str], bool]) -> None:
    """A folder's manifests together. Each fills in what the earlier ones leave open."""
    for file_format in (each for each in FORMATS if each.kind is FormatKind.MANIFEST):
        if exists(path := parsed.relative(parsed.folder, file_format.pattern.replace("\\", ""))):
            file_format.read(parsed, path)


def _folded(by_line: dict[int, PinProblem]) -> list[PinProblem]:
    """A file in another format altogether is one fault, and not one a line."""
    problems = [by_line[line] for line in sorted(by_line)]
    unaccepted = [problem for problem in problems if not problem.ignores]
    if len(unaccepted) <= MAX_PROBLEMS_PER_FILE:
        return problems
    first = unaccepted[0]
    message = f"{first.message} (and {len(unaccepted) - 1} more lines of this file can't be read)"
    return [replace(first, message=message), *(problem for problem in problems if problem.ignores)]
