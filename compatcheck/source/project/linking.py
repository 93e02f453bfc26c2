"""Tests become programs that stand alone, with what they take from other files of the project put in."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compatcheck.source.facts import Condition, ConditionKind, Context, FileFacts, ImportedValue, Slice
from compatcheck.source.project.modules import OwnModules

MOST_PROGRAM_CHARACTERS = 20_000
MOST_REEXPORTS = 100
# Nothing binds this name, so the program has no value.
UNDECIDABLE = Condition(ConditionKind.TEST, program="undecidable")


class _Program(NamedTuple):
    value: str  # empty where it can't stand alone
    environmental: bool
    statements: str = ""
    libraries: frozenset[str] = frozenset()

    def as_function(self, name: str) -> str:
        """A function keeps its names apart from those of the program that it goes into."""
        return f"def {name}():\n" + textwrap.indent(f"{self.statements}return {self.value}\n", "    ")


class _Definition(NamedTuple):
    path: str
    name: str
    attributes: tuple[str, ...]


_OPAQUE = _Program("", environmental=False)


class Linker:
    def __init__(self, facts: dict[str, FileFacts], modules: OwnModules) -> None:
        self._facts = facts
        self._modules = modules
        self._linked: dict[tuple[str, str], _Program] = {}
        self._conditions: dict[Condition, Condition] = {}

    def contexts(self, path: str, file: FileFacts) -> tuple[Context, ...]:
        """The file's contexts, with a condition for each group of tests that are all about the environment."""
        programs = [self._link(path, test) for test in file.tests]
        groups = {group for context in file.contexts for group in context.tests}
        conditions = {group: self._condition([(programs[abs(n) - 1], n > 0) for n in group]) for group in groups}

        def linked(context: Context) -> Context:
            added = filter(None, map(conditions.get, context.tests))
            return context._replace(conditions=(*context.conditions, *dict.fromkeys(added)), tests=())

        return tuple(linked(context) if context.tests else context for context in file.contexts)

    def library_name(self, path: str, dotted: str) -> str | None:
        """What a dotted name in `path` stands for in a library, through the project's re-exports."""
        module, *attributes = dotted.lstrip(".").split(".")
        dots = dotted[: len(dotted) - len(dotted.lstrip("."))]
        found = self._locate(path, ImportedValue(dots + module, None, tuple(attributes)), set())
        if found is None and dots:
            found = self._locate(path, ImportedValue(dots, module, tuple(attributes)), set())
        return (
            ".".join(filter(None, [found.module, found.name, *found.attributes]))
            if isinstance(found, ImportedValue)
            else None
        )

    def _condition(self, alternatives: Sequence[tuple[_Program, bool]]) -> Condition | None:
        if not all(program.environmental for program, _ in alternatives):
            return None  # an option can lead here in any environment
        known = [(program, "" if wanted else "not ") for program, wanted in alternatives if program.value]
        if not known:
            return UNDECIDABLE
        if len(alternatives) == 1:
            text = known[0][0].statements + known[0][1] + known[0][0].value
        else:
            tests = [f"{sign}_test{n}()" for n, (_, sign) in enumerate(known)]
            text = "".join(program.as_function(f"_test{n}") for n, (program, _) in enumerate(known))
            text += " or ".join(tests + [UNDECIDABLE.program] * (len(known) < len(alternatives)))
        libraries = sorted({library for program, _ in alternatives for library in program.libraries})
        condition = Condition(ConditionKind.TEST, program=text, libraries=tuple(libraries))
        return self._conditions.setdefault(condition, condition)

    def _link(self, path: str, code: Slice) -> _Program:
        needed = [self._supply(path, need) for need in code.needs]
        environmental = code.environmental or any(program.environmental for program in needed)
        imports_own = any(self._modules.find(path, module) is not None for module in code.imports)
        if imports_own or not code.value or not all(program.value for program in needed):
            return _Program("", environmental)
        statements = "".join(program.as_function(f"_need{n}") for n, program in enumerate(needed)) + code.statements
        if len(statements) > MOST_PROGRAM_CHARACTERS:
            return _Program("", environmental)
        libraries = frozenset(module.partition(".")[0] for module in code.imports)
        return _Program(code.value, environmental, statements, libraries.union(*(p.libraries for p in needed)))

    def _supply(self, path: str, need: ImportedValue) -> _Program:
        found = self._locate(path, need, set())
        if found is None:
            return _OPAQUE
        if isinstance(found, ImportedValue):
            statement = f"from {found.module} import {found.name}\n" if found.name else f"import {found.module}\n"
            value = ".".join([found.name or found.module, *found.attributes])
            return _Program(value, False, statement, frozenset([found.module.partition(".")[0]]))
        key = found.path, found.name
        if key not in self._linked:
            self._linked[key] = _OPAQUE  # ends a cycle
            self._linked[key] = self._link(found.path, dict(self._facts[found.path].definitions)[found.name])
        program = self._linked[key]
        return program._replace(value=".".join([program.value, *found.attributes])) if program.value else program

    def _locate(self, path: str, need: ImportedValue, seen: set[tuple[str, str]]) -> _Definition | ImportedValue | None:
        """Where a value comes from: a definition in the project, or a library."""
        if not need.module:
            return self._reexported(path, need.name or "", need.attributes, seen)
        module, names = need.module, tuple(filter(None, [need.name, *need.attributes]))
        files = self._modules.find(path, module)
        while names and (inner := self._modules.find(path, module, names[0])) != files:
            module, names, files = module + "." * (module[-1] != ".") + names[0], names[1:], inner
        if files is None:
            return need
        if not files or not names or files[-1] not in self._facts:
            return None
        target, name, attributes = files[-1], names[0], names[1:]
        if any(defined == name for defined, _ in self._facts[target].definitions):
            return _Definition(target, name, attributes)
        return self._reexported(target, name, attributes, seen)

    def _reexported(
        self, path: str, name: str, attributes: tuple[str, ...], seen: set[tuple[str, str]]
    ) -> _Definition | ImportedValue | None:
        if (path, name) in seen or len(seen) > MOST_REEXPORTS:
            return None
        seen.add((path, name))
        return next(
            filter(None, (self._locate(path, need, seen) for need in self._sources(path, name, attributes))), None
        )

    def _sources(self, path: str, name: str, attributes: tuple[str, ...]) -> Iterator[ImportedValue]:
        file = self._facts[path]
        for module, imported, bound, context, *_ in reversed(file.imports):
            if bound == name and not file.contexts[context].scope:
                binds_top = imported is None and bound == module.partition(".")[0]
                yield ImportedValue(bound if binds_top else module, imported, attributes)
            elif imported == "*" and self._modules.find(path, module):
                yield ImportedValue(module, name, attributes)
