"""Code that shows an object to be something other than its binding says: tests of its class, and `setattr`."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from compatcheck.source.guards.values import conjuncts
from compatcheck.source.objects.probes import tests_in, values_of
from compatcheck.source.semantic.blocks import Block, BranchTest, Scope, holds, start_of
from compatcheck.source.semantic.index import SemanticIndex
from compatcheck.syntax.nodes import dotted_name, last_name, string_at, words_of

RECEIVERS = ("self", "cls")
# A function with such a word may give attributes to the object that it is handed, as `load_ui(path, self)` does.
_FILLING_WORDS = frozenset({"attach", "bind", "fill", "inject", "load", "populate"})
_STORES_ON_CALLER = re.compile(r"(store|save|set)_(attr|arg|param)s?")  # it finds `self` in the frame of its caller


class Narrowing:
    """An object is known by its dotted name."""

    def __init__(self, index: SemanticIndex) -> None:
        self._tests: dict[str, list[ast.expr]] = defaultdict(list)  # such as `isinstance(name, ...)`
        self._changed: dict[str, set[Scope]] = defaultdict(set)  # where it may be anything
        self._tested: dict[tuple[str, Block], bool] = {}
        self.filled: list[tuple[ast.expr, Block]] = []  # the objects that get attributes by computed names
        self.open_classes: set[Scope | None] = set()  # those that give them to `self`
        self.probed: set[str] = set()  # the attributes that the file tests for
        self.fetched: set[str] = set()  # those that it reads with `getattr`
        self.set_by_name: set[str] = set()
        self.keywords: set[str] = set()  # as in `ObjectFacts`
        for node, _, block in (*index.references, *index.other_references):
            self._read(node, block)
        for target, binding in index.stores:
            if isinstance(target, ast.Attribute) and target.attr in ("__class__", "__dict__"):
                self._fills(target.value, binding.block)
        for statement, block in index.blocks.items():
            if type(statement) is ast.Match:
                self._changed[dotted_name(statement.subject)].add(block.scope)
        names = {*self._tests, *self._changed} - {"", *RECEIVERS}
        self.last_names = {name.rpartition(".")[2] for name in names}

    def is_in_doubt(self, name: str, block: Block) -> bool:
        """Whether the object was changed, or has passed a test of its class on the way here."""
        if name in self._changed and not self._changed[name].isdisjoint(block.scope.outwards()):
            return True
        if name not in self._tests:
            return False
        if (name, block) not in self._tested:
            self._tested[name, block] = self._has_passed(self._tests[name], block)
        return self._tested[name, block]

    def _has_passed(self, calls: list[ast.expr], block: Block) -> bool:
        for part, outcome in self._on_the_way(block):
            # To fail `isinstance` leaves the object what it was.
            if any(holds(part, start_of(call)) and (outcome or part is not call) for call in calls):
                return True
        return False

    def denied_classes(self, name: str, block: Block) -> Iterator[ast.expr]:
        """The classes in the `isinstance` tests that the object has failed on the way here."""
        for part, outcome in self._on_the_way(block) if name in self._tests else ():
            if not outcome and isinstance(part, ast.Call) and part in self._tests[name]:
                yield from getattr(part.args[-1], "elts", part.args[1:])

    def proven_class(self, name: str, block: Block) -> tuple[ast.expr, Block] | None:
        """The class in the nearest `isinstance` test that the object must have passed, with the test's block."""
        if name in self._changed and not self._changed[name].isdisjoint(block.scope.outwards()):
            return None
        for outer in block.outwards():
            if outer.scope.body is not block.scope.body:
                break
            if isinstance(test := outer.requires, BranchTest):
                for part, outcome in conjuncts(test.expression, test.wanted):
                    if outcome and any(holds(part, start_of(call)) for call in self._tests.get(name, ())):
                        is_plain = isinstance(part, ast.Call) and last_name(part) == "isinstance"
                        return (part.args[-1], test.block) if is_plain and isinstance(part, ast.Call) else None
        return None

    def _on_the_way(self, block: Block) -> Iterator[tuple[ast.expr, bool]]:
        """The parts of each test that leads here. A flag stands for what it was given."""
        for test in tests_in(outer.requires for outer in block.outwards() if outer.requires):
            for part, outcome in conjuncts(test.expression, test.wanted):
                yield part, outcome
                for flag in getattr(part, "values", [part]):
                    if isinstance(flag, ast.Name) and (owner := test.block.scope.owner_of(flag.id)):
                        yield from ((value, True) for value, _ in values_of(flag.id, owner))

    def _read(self, node: ast.expr, block: Block) -> None:
        while True:
            if type(node) is ast.Attribute:
                if node.attr == "__dict__":
                    self._fills(node.value, block)
                elif node.attr == "__class__":
                    self._tests[dotted_name(node.value)].append(node)
                node = node.value
            elif type(node) is ast.Call:
                for keyword in node.keywords:
                    self.keywords.add(keyword.arg or f"{last_name(node)}**")
                    if keyword.arg == "namespace" and last_name(node).startswith("parse_"):
                        self._fills(keyword.value, block)
                if type(node.func) is ast.Name and _STORES_ON_CALLER.fullmatch(node.func.id):
                    self.open_classes.add(block.class_scope)
                elif node.args:
                    self._read_call(node, block)
                node = node.func
            else:
                return

    def _read_call(self, call: ast.Call, block: Block) -> None:
        called, subject = last_name(call), call.args[0]
        if called == "hasattr" or (called == "getattr" and len(call.args) == 3):
            self.probed.update(filter(None, [string_at(call, 1)]))
        elif called == "getattr":
            self.fetched.update(filter(None, [string_at(call, 1)]))
        elif called in ("setattr", "__setattr__", "vars"):
            self.set_by_name.update(filter(None, [string_at(call, 1)]))
            is_bound = len(call.args) == 2 and isinstance(call.func, ast.Attribute)  # as in `super().__setattr__`
            if is_bound or string_at(call, 1) is None or dotted_name(subject) in RECEIVERS:
                self._fills(ast.Name("self") if is_bound else subject, block)
        elif called in ("isinstance", "issubclass", "type") or "is" in words_of(called):
            self._tests[dotted_name(subject)].append(call)
        elif not _FILLING_WORDS.isdisjoint(words_of(called)) and "self" in map(dotted_name, call.args):
            self.open_classes.add(block.class_scope)

    def _fills(self, subject: ast.expr, block: Block) -> None:
        name = dotted_name(subject)
        if name in RECEIVERS:
            self.open_classes.add(block.class_scope)
        else:
            self.filled.append((subject, block))
            self._changed[name].add((name.startswith("self.") and block.class_scope) or block.scope.body)
