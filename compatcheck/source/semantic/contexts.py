"""Where each use stands: its scope, its guards and its conditions."""

from compatcheck.model.guards import GuardId
from compatcheck.source.facts import UNDECIDABLE, Condition, ConditionKind, Context, Slice
from compatcheck.source.semantic.blocks import Attempt, AttemptOutcome, Block, Precondition
from compatcheck.source.semantic.clauses import Literal
from compatcheck.source.semantic.conditions import Conditions
from compatcheck.syntax.columns import Columns


class ContextTable:
    """Numbers a file's contexts and tests, each once."""

    def __init__(self, conditions: Conditions, columns: Columns) -> None:
        self._conditions = conditions
        self._columns = columns
        self._known: dict[tuple[Block, tuple[Precondition, ...]], int] = {}
        self._of_objects: dict[tuple[Block, tuple[Precondition, ...]], int] = {}
        self._numbers: dict[Context, int] = {}
        self._contexts: list[Context] = []
        self.tests: dict[Slice, int] = {}

    def number(self, block: Block, requires: tuple[Precondition, ...] = ()) -> int:
        if (block, requires) not in self._known:
            context = self._context(block, requires)
            self._known[block, requires] = self._add(context)
        return self._known[block, requires]

    def condition(self, block: Block) -> int | None:
        """The number of the block's context, unless it is reached in every environment."""
        number = self.number(block)
        context = self._contexts[number]
        return number if context.conditions or context.tests or context.guards else None

    def object_number(self, block: Block, requires: tuple[Precondition, ...], is_behind_probe: bool) -> int:
        """A use of an object also depends on the guards and probes of other objects."""
        key = (block, requires)
        if key not in self._of_objects:
            context = self._contexts[self.number(block, requires)]
            conditions = [*context.conditions, *[UNDECIDABLE] * is_behind_probe]
            for outer in block.outwards():
                outcome = outer.requires
                if isinstance(outcome, AttemptOutcome) and not outcome.succeeded and outcome.attempt.has_object_use:
                    conditions.append(Condition(ConditionKind.FAILED, self._columns.start(outcome.attempt.node)))
            context = context._replace(guards=self._guards(block), conditions=tuple(dict.fromkeys(conditions)))
            self._of_objects[key] = self._add(context)
        return self._of_objects[key]

    @property
    def contexts(self) -> tuple[Context, ...]:
        return tuple(self._contexts)

    def _add(self, context: Context) -> int:
        if context not in self._numbers:
            self._numbers[context] = len(self._contexts)
            self._contexts.append(context)
        return self._numbers[context]

    def _guards(self, block: Block) -> tuple[GuardId, ...]:
        return tuple([self._columns.start(attempt.node) for attempt in block.attempts if attempt.is_guard])

    def _context(self, block: Block, requires: tuple[Precondition, ...]) -> Context:
        conditions, tests = [], []
        for clause in self._conditions.reaching(block, requires):
            subject, wanted = clause[0]
            if len(clause) == 1 and isinstance(subject, Attempt):
                kind = ConditionKind.SUCCEEDED if wanted else ConditionKind.FAILED
                conditions.append(Condition(kind, self._columns.start(subject.node)))
            else:
                tests.append(tuple(map(self._test_number, clause)))
        guards = self._guards(block)
        return Context(block.scope.name, block.import_time, guards, tuple(conditions), tuple(tests), block.annotation)

    def _test_number(self, literal: Literal) -> int:
        subject = literal.subject
        code = self._conditions.program_for(subject) if isinstance(subject, Attempt) else subject
        assert isinstance(code, Slice), "options have been dropped"
        number = self.tests.setdefault(code, len(self.tests) + 1)
        return number if literal.wanted else -number
