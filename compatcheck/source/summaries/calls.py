"""The calls between the project's functions, found on demand from their summaries."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from compatcheck.source.facts import ImportedValue
from compatcheck.source.project.codebase import Codebase
from compatcheck.source.project.symbols import Symbol
from compatcheck.source.summaries.model import BodyKind, FunctionSummary, Position, Reference, ReferenceKind

FileFilter = Callable[[str], bool]  # the other files that are worth decoding

_MOST_CALLING_FILES = 12  # that are decoded for one function
_MOST_TESTING_FILES = 6  # that are decoded for one option
_MOST_HOPS = 3  # through helpers and base classes


class OwnFunction(NamedTuple):
    """A function, a class or a module of the project."""

    path: str
    summary: FunctionSummary


class CallSite(NamedTuple):
    caller: OwnFunction
    reference: Reference


class CallGraph:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._by_name = functools.cache(self._definitions)
        self._by_line = functools.cache(self._innermost_by_line)
        self._calls = functools.cache(self._calls_by_last_name)
        self._gated = functools.cache(self._by_gate)
        self.testers = functools.cache(self._find_testers)
        self._imported = functools.cache(lambda path: {each.bound for each in codebase.facts[path].imports})
        self._callers: dict[tuple[str, Position], list[CallSite]] = {}

    def at(self, path: str, line: int) -> OwnFunction:
        """The innermost body that holds a line."""
        functions = self.codebase.functions(path)
        return OwnFunction(path, self._by_line(path).get(line, functions[0]))

    def resolve(self, user: OwnFunction, name: str, where: FileFilter = bool) -> OwnFunction | None:
        """The definition that `name` means in `user`. None unless the project has exactly one."""
        path, (root, _, member) = user.path, name.partition(".")
        outer = user.summary.name.split(".")
        scopes = [self._by_name(path).get(".".join(outer[:length])) for length in range(len(outer), 0, -1)]
        if root in ("self", "cls"):
            home = next((each for each in scopes if each and each.kind is BodyKind.CLASS), None)
            return self.member(OwnFunction(path, home), member, where) if home else None
        prefixes = [f"{each.name}." for each in scopes if each and each.kind is BodyKind.FUNCTION]
        is_imported = root in self._imported(path)
        for prefix in (*prefixes, ""):
            if prefix + name in self._by_name(path):
                found = self._by_name(path)[prefix + name]
                return OwnFunction(path, found) if found and not is_imported else None
        return self._defined(self.codebase.symbols.trace_spelled(path, name), where)

    def at_module_level(self, path: str, name: str) -> OwnFunction | None:
        """As `resolve`, but it decodes the file's summaries only where the file defines the name."""
        if name.partition(".")[0] in self.codebase.facts[path].defined:
            return self.resolve(self.at(path, 0), name)
        return self._defined(self.codebase.symbols.trace_spelled(path, name))

    def imported(self, path: str, module: str, name: str) -> OwnFunction | None:
        return self._defined(self.codebase.symbols.trace(path, ImportedValue(module, name, ())))

    def member(self, owner: OwnFunction, name: str, where: FileFilter = bool) -> OwnFunction | None:
        """A method of a class, or of its bases in the project."""
        for path, summary in itertools.chain([owner], self.bases(owner, where)):
            if found := self._by_name(path).get(f"{summary.name}.{name}"):
                return OwnFunction(path, found)
        return None

    def bases(self, owner: OwnFunction, where: FileFilter = bool) -> Iterator[OwnFunction]:
        for path, name in self.codebase.classes.own_bases(owner.path, owner.summary.name):
            if (path == owner.path or where(path)) and (base := self._by_name(path).get(name)):
                yield OwnFunction(path, base)

    def callees(
        self, caller: OwnFunction, before: Position | None = None, where: FileFilter = bool
    ) -> Iterator[OwnFunction]:
        """For a class that is called, its `__init__`."""
        calls = (each for each in caller.summary.references if each.kind >= ReferenceKind.CALL)
        for name in dict.fromkeys(each.name for each in calls if before is None or each.at < before):
            callee = self.resolve(caller, name, where)
            if callee and callee.summary.kind is BodyKind.CLASS:
                callee = self.member(callee, "__init__", where)
            if callee:
                yield callee

    def speaks(self, function: OwnFunction, hops: int = 0) -> bool:
        """Whether a call of it may raise, warn, print or log at info or above."""
        callees = self.callees(function) if hops < _MOST_HOPS - 1 else ()
        return function.summary.speaks or any(self.speaks(callee, hops + 1) for callee in callees)

    def callers(self, function: OwnFunction) -> Sequence[CallSite]:
        """The calls by its name, or through `self`. A call through any other object is not seen."""
        key = (function.path, function.summary.first)
        if key not in self._callers:
            self._callers[key] = list(self._find_callers(function)) if function.summary.name else []
        return self._callers[key]

    def _find_testers(self, gate: str) -> list[OwnFunction]:
        """The functions that test an option, in the first few files that have any."""
        paths = (path for path, facts in self.codebase.facts.items() if f'["{gate}",[' in facts.functions)
        return [
            each for path in itertools.islice(paths, _MOST_TESTING_FILES) for each in self._gated(path).get(gate, ())
        ]

    def _by_gate(self, path: str) -> dict[str, list[OwnFunction]]:
        found = defaultdict(list)
        for summary in self.codebase.functions(path):
            for gate in {gated.gate for gated in summary.gates}:
                found[gate].append(OwnFunction(path, summary))
        return found

    def _find_callers(self, function: OwnFunction) -> Iterator[CallSite]:
        parts = function.summary.name.removesuffix(".__init__").split(".")
        others = (path for path in self._importers.get(parts[0], ()) if path != function.path)
        importers = dict.fromkeys([*others, *(each.path for each in self.codebase.importers_of(function.path))])
        mentioning = (path for path in importers if f'{parts[-1]}"' in self.codebase.facts[path].functions)
        for path, _ in zip((function.path, *mentioning), range(_MOST_CALLING_FILES), strict=False):
            for body, reference in self._calls(path).get(parts[-1], ()):
                callee = self.resolve(OwnFunction(path, body), reference.name)
                if callee and (callee.path, callee.summary.name) == (function.path, ".".join(parts)):
                    yield CallSite(OwnFunction(path, body), reference)

    def _calls_by_last_name(self, path: str) -> dict[str, list[tuple[FunctionSummary, Reference]]]:
        found = defaultdict(list)
        for body in self.codebase.functions(path):
            for reference in body.references:
                if reference.kind >= ReferenceKind.CALL:
                    found[reference.name.rpartition(".")[2]].append((body, reference))
        return found

    @functools.cached_property
    def _importers(self) -> dict[str | None, list[str]]:
        """By the name that they import, which may come through any number of re-exports."""
        found = defaultdict(list)
        for path in self.codebase.facts:
            for each in self.codebase.own_imports(path):
                found[each.name].append(path)
        return found

    def _defined(self, trace: Iterable[Symbol | ImportedValue], where: FileFilter = bool) -> OwnFunction | None:
        steps = list(dict.fromkeys(trace))
        last = steps[-1] if steps else None
        if not isinstance(last, Symbol) or not where(last.path) or not all(isinstance(step, Symbol) for step in steps):
            return None
        if any(step.name in self.codebase.facts[step.path].defined for step in steps[:-1] if isinstance(step, Symbol)):
            return None
        found = self._by_name(last.path).get(".".join([last.name, *last.attributes]))
        return OwnFunction(last.path, found) if found else None

    def _definitions(self, path: str) -> dict[str, FunctionSummary | None]:
        """None for a name that is defined twice."""
        found: dict[str, FunctionSummary | None] = {}
        for each in self.codebase.functions(path)[1:]:
            found[each.name] = None if each.name in found else each
        return found

    def _innermost_by_line(self, path: str) -> dict[int, FunctionSummary]:
        functions = self.codebase.functions(path)[1:]
        return {line: each for each in functions for line in range(each.first[0], each.last[0] + 1)}
