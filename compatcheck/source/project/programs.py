"""Tests become programs that stand alone, with what they take from other files of the project put in."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from compatcheck.source.facts import UNDECIDABLE, Condition, ConditionKind, Context, FileFacts, ImportedValue, Slice
from compatcheck.source.project.modules import OwnModules
from compatcheck.source.project.symbols import Symbol, SymbolTable

MOST_PROGRAM_CHARACTERS = 20_000


class _Program(NamedTuple):
    value: str  # empty where it can't stand alone
    environmental: bool
    statements: str = ""
    libraries: frozenset[str] = frozenset()

    def as_function(self, name: str) -> str:
        """A function keeps its names apart from those of the program that it goes into."""
        return f"def {name}():\n" + textwrap.indent(f"{self.statements}return {self.value}\n", "    ")


_OPAQUE = _Program("", environmental=False)


class ProgramLinker:
    def __init__(self, facts: dict[str, FileFacts], modules: OwnModules, symbols: SymbolTable) -> None:
        self._symbols = symbols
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
        found = next(filter(self._is_source, self._symbols.trace(path, need)), None)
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

    def _is_source(self, found: Symbol | ImportedValue) -> bool:
        return isinstance(found, ImportedValue) or any(
            name == found.name for name, _ in self._facts[found.path].definitions
        )
