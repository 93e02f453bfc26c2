"""What a failed attempt skips, and whether that is a loss."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from compatcheck.model.guards import Loss, LossLevel, Reply, StandIn
from compatcheck.source.guards.bindings_on_failure import bound_in
from compatcheck.source.guards.losses import (
    LossEstimator,
    heaviest,
    is_clean_up,
    is_question,
    only_tests_types,
    optional_imports,
    tests_type,
)
from compatcheck.source.guards.statement import Statement
from compatcheck.source.guards.values import is_computed_truth, stand_in
from compatcheck.source.semantic.blocks import Imported, Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import (
    FUNCTIONS,
    IMPORTS,
    bound_name,
    dotted_name,
    named_parameters,
    names_in,
    reads,
    string_of,
    walk,
)
from compatcheck.syntax.suites import Suite, assignments, flattened, leaves


@dataclass
class LostWork:
    guard: Statement
    skipped: Suite  # the attempt from its first optional import on, and its `else`
    handler: Suite
    fall_through: Suite  # the code after the guard that only a failure reaches
    libraries: Sequence[str]
    syntax: BoundTree

    @cached_property
    def code(self) -> Suite:
        return [*self.skipped, *self._rest]

    @cached_property
    def attempted(self) -> Loss:
        """What the attempt and its `else` do."""
        own = len(self.skipped) - len(getattr(self.guard, "orelse", ()))
        attempt = self._estimator.weigh(self.skipped[:own], for_library=not self.libraries)
        return heaviest([attempt, self._estimator.weigh(self.skipped[own:], for_library=True)])

    @cached_property
    def loss(self) -> Loss:
        if self._is_trial or is_clean_up(self._function) or self._only_seeks_objects:
            return Loss()
        if self._weight.level <= LossLevel.COSMETIC and self._estimator.values and self._loses_result:
            return self._estimator.values[0]._replace(level=LossLevel.WORK)
        return self._weight

    @cached_property
    def is_harmless(self) -> bool:
        """Whether nothing is lost even to someone who set an option to get here."""
        return (
            self._is_trial or is_clean_up(self._function) or (not self.loss.level and self._tests_types(self.skipped))
        )

    @cached_property
    def reply(self) -> Reply:
        """What tells the function's caller of the failure, if the caller looks."""
        answer = self._returned or self._returned_flag()
        if isinstance(answer, ast.Constant) and (isinstance(answer.value, bool) or " " in (string_of(answer) or "")):
            return Reply.VERDICT
        ends = [*self.handler, *self.fall_through[:1]][-1:]
        if not ends or not isinstance(ends[0], ast.Return) or self._loses_result or not self._results:
            return Reply.NONE
        return Reply.DEFAULT if any(stand_in(value) is not StandIn.NONE for value in self._results) else Reply.NONE

    def helpers(self) -> tuple[str, ...]:
        """The libraries whose names the attempt only calls with an argument, within a test."""
        if len(self.libraries) < 2:
            return ()
        nodes = [node for statement in self.code for node in ast.walk(statement)]
        tests = (inner for node in nodes if isinstance(node, ast.If) for inner in ast.walk(node.test))
        called = {root for call in tests if isinstance(call, ast.Call) and call.args for root in ast.walk(call.func)}
        used = {node.id for node in nodes if isinstance(node, ast.Name) and reads(node) and node not in called}
        only_called = {dotted_name(node) for node in called} - used
        by_library: dict[str, set[str]] = {}
        for node in (node for node in nodes if isinstance(node, IMPORTS)):
            for alias in node.names:
                library = (getattr(node, "module", None) or alias.name).partition(".")[0]
                by_library.setdefault(library, set()).add(bound_name(alias))
        return tuple(library for library, names in by_library.items() if names <= only_called)

    @cached_property
    def _estimator(self) -> LossEstimator:
        return LossEstimator(self.libraries, self._serving())

    @cached_property
    def _imported(self) -> set[str]:
        return {bound_name(alias) for statement in flattened(self.skipped) for alias in optional_imports(statement)}

    @cached_property
    def _only_seeks_objects(self) -> bool:
        """A handler around the work itself hides its errors too, whatever the import is for."""
        return self.attempted.level <= LossLevel.VALUE and only_tests_types(self.code, self._imported)

    def _serving(self) -> Iterator[str]:
        """The variables that the library's own work uses, and the file's functions that import a library themselves."""
        calls = (node for statement in self.code for node in walk(statement) if isinstance(node, ast.Call))
        scope = self.syntax.scope_at(self.guard)
        for names in map(names_in, calls):
            is_library_work = not self._imported.isdisjoint(names)
            for name in names - {"self", "cls"}:
                owner = scope.owner_of(name)
                values = [binding.value for binding in owner.bindings[name]] if owner else []
                bodies = [value.node for value in values if isinstance(value, Scope)]
                is_variable = name.startswith("self.") or not all(isinstance(each, Imported) for each in values)
                if (is_library_work and is_variable) or any(map(_imports_library, bodies)):
                    yield name

    @cached_property
    def _function(self) -> ast.AST:
        return self.syntax.scope_of(self.guard)

    @cached_property
    def _rest(self) -> Suite:
        """What the handler returns past."""
        return self.syntax.following(self.guard) if leaves(self.handler) and not leaves(self.skipped) else ()

    @cached_property
    def _weight(self) -> Loss:
        return heaviest([self.attempted, self._estimator.weigh(self._rest, for_library=True)])

    @cached_property
    def _returned(self) -> ast.expr | None:
        last = [*self.handler, *self.fall_through[:1]][-1:]
        return last[0].value if last and isinstance(last[0], ast.Return) else None

    def _returned_flag(self) -> ast.AST | None:
        """What the handler assigns to a name that the next statement returns."""
        following = self.syntax.following(self.guard)[:1] if self._function is not self.syntax.tree else ()
        names = (dotted_name(each.value) for each in following if isinstance(each, ast.Return))
        return bound_in(self.handler).get(next(names, ""))

    @cached_property
    def _results(self) -> list[ast.expr | None]:
        """What the skipped code may return."""
        return [statement.value for statement in flattened(self.code) if isinstance(statement, ast.Return)]

    @cached_property
    def _is_trial(self) -> bool:
        """Whether the attempt only finds out how the library behaves."""
        return self.computes_answer or (self._returned is not None and is_question(self._function))

    @cached_property
    def computes_answer(self) -> bool:
        last = self.skipped[-1]
        values = [last.value] if isinstance(last, ast.Return) else [value for _, value in assignments(last)]
        is_answer = bool(values) and all(value and is_computed_truth(value) for value in values)
        return is_answer and not self._rest and self.attempted.level is not LossLevel.PATCH

    def _tests_types(self, suite: Suite) -> bool:
        names = {*bound_in(self.skipped)}
        return any(tests_type(statement, names) for statement in suite)

    @cached_property
    def _loses_result(self) -> bool:
        """Whether the function was to transform its input, or never comes back empty-handed otherwise."""
        if not self._results or self._tests_types(self.code):
            return False
        parameters = named_parameters(self._function)
        returned = dotted_name(self._returned)
        if returned in parameters and returned not in ("default", "fallback"):
            return any(self._made_from(returned, value) for value in self._results if value)
        if not self._rest or not all(isinstance(statement, IMPORTS) for statement in self.skipped):
            return False
        lines = {statement.lineno for statement in self.handler}
        others = (each for each in flattened(getattr(self._function, "body", ())) if each.lineno not in lines)
        results = [each.value for each in others if isinstance(each, ast.Return)]
        return all(stand_in(value) is StandIn.REAL and dotted_name(value) not in parameters for value in results)

    def _made_from(self, parameter: str, result: ast.expr) -> bool:
        """Whether a call makes the result from the parameter, directly or through variables."""
        made: set[str] = set()

        def is_made(value: ast.expr) -> bool:
            calls = (node for node in walk(value) if isinstance(node, ast.Call))
            return dotted_name(value) in made or any(names_in(call) & {parameter, *made} for call in calls)

        for statement in flattened(self.code):
            made.update(target.id for target, v in assignments(statement) if type(target) is ast.Name and is_made(v))
        return is_made(result)


def _imports_library(definition: ast.AST) -> bool:
    return isinstance(definition, FUNCTIONS) and any(map(optional_imports, flattened(definition.body)))
