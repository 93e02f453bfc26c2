"""The facts of one file, put together."""

import ast
import sys
from collections.abc import Iterable, Iterator

from compatcheck.model.guards import GuardSite
from compatcheck.source.facts import FileFacts, Import, Slice, Use
from compatcheck.source.objects.reader import object_facts
from compatcheck.source.semantic.blocks import Attempt, Binding, Imported, Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.chains import ChainResolver
from compatcheck.source.semantic.conditions import Conditions
from compatcheck.source.semantic.contexts import ContextTable
from compatcheck.source.semantic.ignores import ignore_comments
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.semantic.patches import PatchFinder
from compatcheck.source.semantic.relevance import is_helper
from compatcheck.source.semantic.slices import cut
from compatcheck.source.semantic.uses import FoundImport, FoundUse, UseFinder, joined_marks
from compatcheck.source.semantic.vocabulary import names_a_version, names_an_environment_test
from compatcheck.source.summaries.import_helpers import helper_calls
from compatcheck.support import codec
from compatcheck.syntax.columns import Columns
from compatcheck.syntax.nodes import names_in, string_of


def semantic_facts(syntax: BoundTree) -> tuple[FileFacts, list[GuardSite]]:
    """The facts but for the guards and the summaries, and where the guards stand."""
    index, columns = syntax.index, syntax.columns
    chains = ChainResolver(index)
    patches = PatchFinder(index, chains)
    found = UseFinder(index, chains, columns)
    conditions = Conditions(index, chains, found.probes, columns)
    contexts = ContextTable(conditions, columns)
    uses = tuple(_use(use, contexts) for use in sorted(found.uses, key=lambda use: use.marks[0]))
    imports, standard_imports = _imports(found.imports, contexts), _imports(found.standard_imports, contexts)
    objects = object_facts(syntax, chains, found, patches.mocked, contexts)
    helpers = codec.dumps(list(helper_calls(syntax, contexts.number))).decode()
    facts = FileFacts(
        uses=uses,
        contexts=contexts.contexts,
        patches=tuple(sorted(patches.lasting.names)),
        replacements=tuple(sorted(patches.replacing.names)),
        written_slots=patches.owners.written_slots(),
        passed_imports=patches.owners.passed_imports(),
        ignores=ignore_comments(syntax.text, syntax.tree),
        imports=imports,
        standard_imports=standard_imports,
        tests=tuple(contexts.tests),
        definitions=tuple(_definitions(index, chains, conditions)),
        assigned=tuple(sorted(patches.lasting.attributes | patches.replacing.attributes)),
        temporary_patches=tuple(patches.temporary),
        defined=frozenset(
            name
            for name, bindings in index.top.scope.bindings.items()
            if not all(isinstance(binding.value, Imported) for binding in bindings)
        ),
        exports=_exports(index.top.scope, syntax.tree),
        objects=objects,
        helper_calls=helpers,
    )
    return facts, _sites([*index.attempts, *found.probes.values()], columns)


def _exports(module: Scope, tree: ast.Module) -> frozenset[str] | None:
    bindings = module.bindings.get("__all__", ())
    if len(bindings) != 1 or not isinstance(listed := bindings[0].value, ast.List | ast.Tuple):
        return None
    names = [name for each in listed.elts if (name := string_of(each))]
    others = (each for each in tree.body if not isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef))
    is_extended = sum("__all__" in names_in(statement) for statement in others) > 1
    return None if is_extended or len(names) < len(listed.elts) else frozenset(names)


def _imports(found: Iterable[FoundImport], contexts: ContextTable) -> tuple[Import, ...]:
    return tuple(
        Import(module, name, bound, contexts.number(block), *mark)
        for mark, module, name, bound, block in sorted(found, key=lambda imported: imported.mark)
    )


def _use(use: FoundUse, contexts: ContextTable) -> Use:
    marks = joined_marks(use.marks)
    return Use(use.query, use.first_step, contexts.number(use.block, use.requires), use.marks[0][0], marks)


def _sites(attempts: Iterable[Attempt], columns: Columns) -> list[GuardSite]:
    sites = [
        GuardSite(columns.start(attempt.node), attempt.form, attempt.block.scope.name, bool(attempt.imports))
        for attempt in attempts
        if attempt.is_guard
    ]
    return sorted(sites, key=lambda site: site.id)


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
