"""The facts about one file's objects, put together."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from compatcheck.source.objects.classes import ClassTable
from compatcheck.source.objects.fixtures import fixture_name
from compatcheck.source.objects.inference import ValueInference
from compatcheck.source.objects.model import NOTHING, UNKNOWN, ObjectFacts
from compatcheck.source.objects.narrowing import RECEIVERS, Narrowing
from compatcheck.source.objects.probes import ProbeFinder
from compatcheck.source.objects.uses import ObjectUseFinder
from compatcheck.source.semantic.blocks import Block, Imported, Precondition
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.chains import ChainResolver
from compatcheck.source.semantic.contexts import ContextTable
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.source.semantic.patches import MockTarget
from compatcheck.source.semantic.uses import UseFinder
from compatcheck.syntax.nodes import dotted_name, last_name, string_of


def object_facts(
    syntax: BoundTree,
    chains: ChainResolver,
    direct: UseFinder,
    mocked: Iterable[MockTarget],
    contexts: ContextTable,
) -> ObjectFacts:
    index = syntax.index
    narrowing, probes = Narrowing(index), ProbeFinder(index)
    inference = ValueInference(index, chains, narrowing, contexts.condition)
    finder = ObjectUseFinder(syntax, inference)
    finder.find(direct.unfollowed, mocked)
    finder.refine(
        (node, block)
        for node, root, block in direct.on_results
        if narrowing.is_in_doubt(root.id, block)
        or probes.is_behind_probe(block, ())
        or any(isinstance(each.node, ast.AnnAssign) for each in index.bindings_of(root, block))
    )

    def context(block: Block, requires: tuple[Precondition, ...] = ()) -> int:
        return contexts.object_number(block, requires, probes.is_behind_probe(block, requires))

    table = ClassTable(index, inference, syntax.columns, context)
    classes = tuple(table.facts(scope, scope in narrowing.open_classes) for scope in inference.classes)
    variables = {
        name: inference.of_variable(name)
        for name, (first, *others) in index.top.scope.bindings.items()
        if others or first.block is not index.top or not isinstance(first.value, Imported)
    }
    imported = {each.bound for each in index.imports}  # without an entry, a name stands for its import
    fixtures = defaultdict(list)
    for scope in index.scopes:
        if name := fixture_name(scope.node):
            block = index.blocks[scope.node]
            fixtures[name].append(inference.conditional(inference.given_by(scope, block), block))
    given = {name: inference.values.any_of(values) for name, values in fixtures.items()}
    filled = sorted({inference.of_unnarrowed(node, block) for node, block in narrowing.filled})
    read = index.attributes | narrowing.probed | narrowing.fetched | {each.name or "" for each in index.imports}
    return ObjectFacts(
        uses=finder.uses(context),
        keywords=f" {' '.join(sorted(narrowing.keywords))} ",
        only_passed_up=tuple(_only_passed_up(index)),
        filled=tuple(filled),
        owners=_owners(index, inference, narrowing),
        words=f" {' '.join(sorted(index.words - narrowing.set_by_name))} ",
        values=tuple(inference.values.nodes),
        classes=classes,
        variables={name: value for name, value in variables.items() if value != UNKNOWN or name in imported},
        fixtures=given,
        probed=tuple(sorted(narrowing.probed)),
        read=f" {' '.join(sorted(read))} ",
    )


def _owners(index: SemanticIndex, inference: ValueInference, narrowing: Narrowing) -> dict[str, int]:
    found: dict[str, list[int]] = defaultdict(list, {name: [UNKNOWN] for name in narrowing.set_by_name})
    for target, binding in index.stores:
        if not isinstance(target, ast.Attribute):
            if last_name(target.value) in ("__dict__", "vars"):
                found[string_of(target.slice) or ""].append(UNKNOWN)
        elif not (dotted_name(target.value) in RECEIVERS and binding.block.class_scope):
            found[target.attr].append(inference.of(target.value, binding.block))
    return {name: inference.values.any_of(values) for name, values in found.items() if min(values) > NOTHING}


def _only_passed_up(index: SemanticIndex) -> Iterator[str]:
    for name, mentions in index.mentions.items():
        if (
            name.startswith("._")
            and not name.endswith("__")
            and all(last_name(getattr(node, "value", None)) == "super" for node, _ in mentions)
        ):
            yield name[1:]
