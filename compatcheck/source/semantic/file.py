"""The facts of one file, put together."""

import ast
import sys
from collections.abc import Iterable, Iterator

from compatcheck.model.guards import GuardSite
from compatcheck.source.facts import Condition, ConditionKind, Context, FileFacts, Import, Slice, Use
from compatcheck.source.semantic.blocks import Attempt, Binding, Block, Imported, Precondition, Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.chains import ChainResolver
from compatcheck.source.semantic.classes import class_table
from compatcheck.source.semantic.clauses import Literal
from compatcheck.source.semantic.conditions import Conditions
from compatcheck.source.semantic.ignores import ignore_comments
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.semantic.lost import lost_uses
from compatcheck.source.semantic.patches import PatchFinder
from compatcheck.source.semantic.relevance import is_helper
from compatcheck.source.semantic.slices import cut
from compatcheck.source.semantic.uses import FoundUse, UseFinder
from compatcheck.source.semantic.vocabulary import names_a_version, names_an_environment_test
from compatcheck.syntax.columns import Columns


def semantic_facts(syntax: BoundTree) -> tuple[FileFacts, list[GuardSite]]:
    """The facts but for the guards and the summaries, and where the guards stand."""
    index, columns = syntax.index, syntax.columns
    chains = ChainResolver(index)
    patches = PatchFinder(index, chains)
    found = UseFinder(index, chains, columns)
    conditions = Conditions(index, chains, found.probes, columns)
    contexts = _Contexts(conditions, columns)
    uses = tuple(_use(use, contexts) for use in sorted(found.uses, key=lambda use: use.marks[0]))
    imports = tuple(
        Import(module, name, bound, contexts.number(block), *mark)
        for mark, module, name, bound, block in sorted(found.imports, key=lambda imported: imported.mark)
    )
    facts = FileFacts(
        uses=uses,
        contexts=tuple(contexts.numbers),
        patches=tuple(sorted(patches.lasting.names)),
        ignores=ignore_comments(syntax.text, syntax.tree),
        imports=imports,
        tests=tuple(contexts.tests),
        definitions=tuple(_definitions(index, chains, conditions)),
        assigned=tuple(sorted(patches.lasting.attributes)),
        temporary_patches=tuple(patches.temporary),
        lost_uses=lost_uses(found.unfollowed, index, chains),
        defined=frozenset(
            name
            for name, bindings in index.top.scope.bindings.items()
            if not all(isinstance(binding.value, Imported) for binding in bindings)
        ),
        classes=class_table(index),
    )
    return facts, _sites([*index.attempts, *found.probes.values()], columns)


def _use(use: FoundUse, contexts: "_Contexts") -> Use:
    marks = " ".join([f"{line}:{column}:{end}" for line, column, end in use.marks])
    return Use(use.query, use.first_step, contexts.number(use.block, use.requires), use.marks[0][0], marks)


def _is_guard(attempt: Attempt) -> bool:
    return bool(attempt.imports) or attempt.has_use


def _sites(attempts: Iterable[Attempt], columns: Columns) -> list[GuardSite]:
    sites = [
        GuardSite(columns.start(attempt.node), attempt.form, attempt.block.scope.name, bool(attempt.imports))
        for attempt in filter(_is_guard, attempts)
    ]
    return sorted(sites, key=lambda site: site.id)


class _Contexts:
    """Numbers a file's contexts and tests, each once."""

    def __init__(self, conditions: Conditions, columns: Columns) -> None:
        self._conditions = conditions
        self._columns = columns
        self._known: dict[tuple[Block, tuple[Precondition, ...]], int] = {}
        self.numbers: dict[Context, int] = {}
        self.tests: dict[Slice, int] = {}

    def number(self, block: Block, requires: tuple[Precondition, ...] = ()) -> int:
        if (block, requires) not in self._known:
            context = self._context(block, requires)
            self._known[block, requires] = self.numbers.setdefault(context, len(self.numbers))
        return self._known[block, requires]

    def _context(self, block: Block, requires: tuple[Precondition, ...]) -> Context:
        conditions, tests = [], []
        for clause in self._conditions.reaching(block, requires):
            subject, wanted = clause[0]
            if len(clause) == 1 and isinstance(subject, Attempt):
                kind = ConditionKind.SUCCEEDED if wanted else ConditionKind.FAILED
                conditions.append(Condition(kind, self._columns.start(subject.node)))
            else:
                tests.append(tuple(map(self._test_number, clause)))
        guards = tuple(self._columns.start(attempt.node) for attempt in block.attempts if _is_guard(attempt))
        return Context(block.scope.name, block.import_time, guards, tuple(conditions), tuple(tests), block.annotation)

    def _test_number(self, literal: Literal) -> int:
        subject = literal.subject
        code = self._conditions.program_for(subject) if isinstance(subject, Attempt) else subject
        assert isinstance(code, Slice), "options have been dropped"
        number = self.tests.setdefault(code, len(self.tests) + 1)
        return number if literal.wanted else -number


def _definitions(index: SemanticIndex, chains: ChainResolver, conditions: Conditions) -> Iterator[tuple[str, Slice]]:
    """The flags, versions and helpers that a test in another file may import."""
    for name, bindings in index.top.scope.bindings.items():
        if all(isinstance(binding.value, Imported) for binding in bindings) or not all(map(_is_small, bindings)):
            continue
        node = ast.Name(name, ast.Load(), lineno=sys.maxsize, col_offset=0)
        if code := conditions.slice_of(node, index.end):
            yield name, code
        elif names_a_version(name) or names_an_environment_test(name) or _spells_a_version(bindings[-1].value):
            yield name, cut(node, index.end, False, index, chains)


def _spells_a_version(value: object) -> bool:
    if isinstance(value, ast.Tuple):
        return 0 < len(value.elts) <= 3 and all(type(getattr(item, "value", None)) is int for item in value.elts)
    return isinstance(value, ast.Constant) and isinstance(value.value, str) and value.value[:1].isdigit()


def _is_small(binding: Binding) -> bool:
    return not isinstance(binding.value, Scope) or is_helper(binding.value) or bool(binding.block.requires)
