"""The facts about one file's objects, put together."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from compatcheck.source.objects.classes import ClassTable
from compatcheck.source.objects.fixtures import fixture_name
from compatcheck.source.objects.inference import ValueInference
from compatcheck.source.objects.model import UNKNOWN, ObjectFacts
from compatcheck.source.objects.narrowing import Narrowing
from compatcheck.source.objects.probes import ProbeFinder
from compatcheck.source.objects.uses import ObjectUseFinder
from compatcheck.source.semantic.blocks import Block, Imported, Precondition
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.chains import ChainResolver
from compatcheck.source.semantic.contexts import ContextTable
from compatcheck.source.semantic.patches import MockTarget
from compatcheck.source.semantic.uses import UseFinder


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
    fixtures = defaultdict(list)
    for scope in index.scopes:
        if name := fixture_name(scope.node):
            block = index.blocks[scope.node]
            fixtures[name].append(inference.conditional(inference.given_by(scope, block), block))
    given = {name: inference.values.any_of(values) for name, values in fixtures.items()}
    filled = sorted({inference.of_unnarrowed(node, block) for node, block in narrowing.filled} - {UNKNOWN})
    read = index.attributes | narrowing.probed | narrowing.fetched | {each.name or "" for each in index.imports}
    return ObjectFacts(
        uses=finder.uses(context),
        filled=tuple(filled),
        words=f" {' '.join(sorted(index.words - narrowing.set_by_name))} ",
        values=tuple(inference.values.nodes),
        classes=classes,
        variables={name: value for name, value in variables.items() if value != UNKNOWN},
        fixtures=given,
        probed=tuple(sorted(narrowing.probed)),
        read=f" {' '.join(sorted(read))} ",
    )
