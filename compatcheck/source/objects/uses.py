"""The uses of a file that may turn out to be a library's, once the files are linked."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from compatcheck.model.queries import AttributePatch, CallShape
from compatcheck.source.objects.import_paths import import_paths
from compatcheck.source.objects.inference import ValueInference
from compatcheck.source.objects.model import NOTHING, ObjectUse, UseKind, ValueKind
from compatcheck.source.objects.narrowing import RECEIVERS
from compatcheck.source.objects.options import unpacked_keywords
from compatcheck.source.semantic.blocks import Block, Precondition, Scope
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.chains import is_module_name
from compatcheck.source.semantic.patches import MockTarget
from compatcheck.source.semantic.uses import Mark, call_shape, joined_marks
from compatcheck.source.semantic.vocabulary import MISSING_API_ERRORS
from compatcheck.syntax.nodes import dotted_name, last_name, spine, string_at, string_of

_Site = tuple[Block, tuple[Precondition, ...], Sequence[Mark]]


class ObjectUseFinder:
    def __init__(self, syntax: BoundTree, inference: ValueInference) -> None:
        self._syntax, self._inference, self._columns = syntax, inference, syntax.columns
        self._sites: dict[tuple[int, str, UseKind], list[_Site]] = defaultdict(list)
        self._own_attributes: set[tuple[Scope | None, str]] = {
            (binding.block.class_scope, target.attr)
            for target, binding in syntax.index.stores
            if isinstance(target, ast.Attribute) and dotted_name(target.value) == "self"
        }

    def find(self, unfollowed: Iterable[tuple[ast.expr, int, Block]], mocked: Iterable[MockTarget]) -> None:
        """`unfollowed` holds each reference with the count of its attributes and calls that lead to an import."""
        index = self._syntax.index
        references = [*unfollowed, *((node, 0, block) for node, _, block in index.other_references)]
        for node, start, block in sorted(references, key=lambda each: each[0].lineno):
            self._reference(spine(node)[start:], block)
        for call, block in index.unpacking_calls:
            self._options(call, block)
        replaced = {dotted_name(target) for target, _ in index.stores} - {""}
        for target, binding in index.stores:
            keeps_original = isinstance(binding.value, ast.Attribute) and dotted_name(binding.value) in replaced
            if isinstance(target, ast.Attribute) and not keeps_original:
                self._patch(target.value, target.attr, self._columns.attribute(target), binding.block)
        for node, root, block in index.references:
            if root.id == "setattr" and isinstance(node, ast.Call) and (name := string_at(node, 1)):
                self._patch(node.args[0], name, self._columns.span(node.args[1]), block)
        for each in mocked:
            self._mock_target(each)
        for string, path, block in import_paths(self._syntax):
            module, _, name = path.rpartition(".")
            value = self._inference.of_import(module, name)
            self._add(value, [], UseKind.IMPORT_PATH, [self._columns.span(string)], block)

    def refine(self, references: Iterable[tuple[ast.expr, Block]]) -> None:
        """Follow these again, since an annotation or a test says more of them than their import does."""
        for node, block in references:
            self._reference(spine(node), block, UseKind.REFINED)

    def uses(self, context: Callable[[Block, tuple[Precondition, ...]], int]) -> tuple[ObjectUse, ...]:
        return tuple(
            ObjectUse(
                *key, tuple([(context(block, requires), joined_marks(marks)) for block, requires, marks in sites])
            )
            for key, sites in self._sites.items()
        )

    def _add(
        self,
        value: int,
        steps: Sequence[str],
        kind: UseKind,
        marks: Sequence[Mark],
        block: Block,
        requires: tuple[Precondition, ...] = (),
    ) -> None:
        if value > NOTHING:
            self._sites[value, " ".join(steps), kind].append((block, requires, marks))
            for attempt in block.attempts if kind is not UseKind.PATCH else ():
                attempt.has_object_use |= not attempt.catches.isdisjoint(MISSING_API_ERRORS)

    def _reference(
        self, nodes: Sequence[ast.Attribute | ast.Call], block: Block, kind: UseKind = UseKind.MEMBER
    ) -> None:
        """One use for each call, and one for what follows the last. So does an attribute whose class is tested."""
        run: list[ast.Attribute] = []
        for node in nodes:
            if isinstance(node, ast.Call):
                self._run(run, node, block, kind)
                run = []
            else:
                run.append(node)
                if self._inference.is_narrowed(node, block):
                    self._run(run, None, block, kind)
                    run = []
        if run:
            self._run(run, None, block, kind)

    def _run(self, attributes: Sequence[ast.Attribute], call: ast.Call | None, block: Block, kind: UseKind) -> None:
        start = attributes[0].value if attributes else call.func if call else None
        if len(attributes) == 1 and type(start) is ast.Name and start.id in RECEIVERS:
            owner, name = block.class_scope, attributes[0].attr
            if (owner and name in owner.bindings) or (not call and (owner, name) in self._own_attributes):
                return  # the project's own
        value = self._inference.of(start, block)
        if value <= NOTHING or (not attributes and self._inference.values.nodes[value].kind is ValueKind.TABLE):
            return
        steps = [f".{each.attr}" for each in attributes]
        marks = [self._columns.attribute(each) for each in attributes]
        if call:
            shape, call_marks = call_shape(call, self._columns)
            steps, marks = [*steps, shape.step], [*marks, *call_marks]
        self._add(value, steps, kind, marks, block)

    def _options(self, call: ast.Call, block: Block) -> None:
        for unpacked in (keyword for keyword in call.keywords if keyword.arg is None):
            for keys, requires in unpacked_keywords(unpacked.value, block, self._syntax):
                if keys:
                    shape, marks = call_shape(call, self._columns)
                    shape = CallShape(shape.positional, (*shape.keywords, *keys), shape.unpacks_positional, True)
                    marks += [self._columns.span(unpacked.value)] * len(keys)
                    callee = self._inference.of(call.func, block)
                    self._add(callee, [shape.step], UseKind.QUESTION, marks, block, requires)

    def _patch(self, owner: ast.expr, name: str, mark: Mark, block: Block) -> None:
        if last_name(owner) not in RECEIVERS and name.isidentifier() and not name.startswith("__"):
            self._add(self._inference.of(owner, block), [AttributePatch(name).step], UseKind.PATCH, [mark], block)

    def _mock_target(self, target: MockTarget) -> None:
        dotted = string_of(target.owner)
        if dotted is None:
            value, names = self._inference.of(target.owner, target.block), []
        elif is_module_name(dotted):
            module, *names = dotted.split(".")
            value = self._inference.of_import(module)
        else:
            return
        marks = [self._columns.span(target.owner)] * len(names)
        if (name := string_of(target.name)) and target.name and name.isidentifier():
            names, marks = [*names, name], [*marks, self._columns.span(target.name)]
        if names and not hasattr(builtins, names[-1]):  # `patch` creates such a name in a module
            self._add(value, [f".{each}" for each in names], UseKind.MOCK_TARGET, marks, target.block)
