"""Follows a value through the project's modules, functions and classes, until it reaches a library."""

import functools
import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from compatcheck.model.queries import RESULT, Step
from compatcheck.source.facts import FileFacts, ImportedValue
from compatcheck.source.objects.model import ANY_MEMBER, BUILTIN_BASE, SUBTYPE, UNKNOWN, ValueKind, ValueNode
from compatcheck.source.objects.values import table_entry
from compatcheck.source.project.hierarchy import OwnHierarchy
from compatcheck.source.project.linked_values import (
    UNFOLLOWED,
    ClassId,
    LibraryValue,
    LinkedValue,
    LostValue,
    OwnClass,
    OwnInstance,
    OwnModule,
    OwnSuper,
    OwnTable,
    StandardClass,
    Values,
)
from compatcheck.source.project.members import MemberFinder
from compatcheck.source.project.symbols import SymbolTable

K = TypeVar("K", bound=Hashable)

MOST_CHOICES = 6
MOST_DEPTH = 60

# The method behind each step, and what else is done to its result.
_SPECIAL_METHODS: dict[str, tuple[str, ...]] = {
    RESULT: ("__call__",),
    Step.ENTER: ("__enter__",),
    Step.ASYNC_ENTER: ("__aenter__", Step.AWAIT),
    Step.ITEM: ("__getitem__",),
    Step.ITERATE: ("__iter__", Step.ITERATE),
    Step.ASYNC_ITERATE: ("__aiter__", Step.ASYNC_ITERATE),
}
_BUILT_IN_FIXTURES = {
    **dict.fromkeys(["capsys", "capfd"], ".CaptureFixture"),
    "caplog": ".LogCaptureFixture",
    "monkeypatch": ".MonkeyPatch",
    "recwarn": ".WarningsRecorder",
    "tmp_path_factory": ".TempPathFactory",
}


class ObjectLinker:
    def __init__(self, facts: Mapping[str, FileFacts], symbols: SymbolTable) -> None:
        self._facts, self._symbols = facts, symbols
        self._values: dict[tuple[str, int], Values] = {}
        self._steps: dict[tuple[LinkedValue, str], Values] = {}
        self._imports: dict[tuple[str, ImportedValue], Values] = {}
        # What is being computed, and what came from a cycle or the limit of depth, and so depends on who asked first.
        self._provisional: dict[Hashable, Values] = {}
        self._cuts = self._depth = 0
        self._looked_up: set[str] = set()
        self.classes = OwnHierarchy(facts, self.value)
        self._members = MemberFinder(self.classes, self.value)
        self.classes.link()

    @property
    def looked_up(self) -> set[str]:
        """The module-level names and the members that have been asked for, in any file or class."""
        return self._looked_up | self._symbols.looked_up

    def start_afresh(self) -> None:
        """What is asked from here on gets the same values, whatever was asked before, up to `MOST_DEPTH`."""
        self._provisional.clear()

    def value(self, path: str, number: int) -> Values:
        key = (path, number)
        if (found := self._values.get(key)) is not None:
            return found
        if number == UNKNOWN:
            return UNFOLLOWED
        if key in self._provisional or self._depth > MOST_DEPTH:
            return self._cut(key)
        self._provisional[key], cuts = UNFOLLOWED, self._cuts  # ends a cycle
        self._depth += 1
        found = self._evaluate(path, self._facts[path].objects.values[number])
        self._depth -= 1
        return self._keep(self._values, key, found if found is UNFOLLOWED else _merged(found), cuts)

    def _cut(self, key: Hashable) -> Values:
        self._cuts += 1
        return self._provisional.get(key, UNFOLLOWED)

    def _keep(self, table: dict[K, Values], key: K, found: Values, cuts_before: int) -> Values:
        if self._cuts == cuts_before:
            del self._provisional[key]
            table[key] = found
        else:
            self._provisional[key] = found
        return found

    def imported(self, path: str, root: str) -> Values:
        """`root` is an import, as in `Query.text`."""
        if root.startswith(BUILTIN_BASE):
            return (StandardClass(root.removeprefix(BUILTIN_BASE)),)
        module, _, name = root.partition(":")
        return self._import(path, ImportedValue(module, name or None, ()))

    def follow(self, values: Values, steps: Iterable[str]) -> Values:
        for step in steps:
            if len(values) == 1:
                values = self._step(values[0], step)
            else:
                values = tuple(dict.fromkeys(each for value in values for each in self._step(value, step)))
        return values

    def bound(self, values: Values, steps: Iterable[str]) -> Values:
        """As `follow`, for steps that are written elsewhere than in the use."""
        return _merged(self.follow(values, steps))

    def _evaluate(self, path: str, node: ValueNode) -> Values:
        kind, parts = node.kind, node.parts
        if kind is ValueKind.STEP:
            return self.follow(self.value(path, parts[0]), [node.text])
        if kind is ValueKind.IMPORT:
            return self.imported(path, node.text)
        if kind is ValueKind.ANY_OF:
            return tuple([each for part in parts for each in self.value(path, part)])
        if kind is ValueKind.TABLE:
            return (OwnTable(path, node),)
        if kind in (ValueKind.CLASS, ValueKind.SUPER):
            return ((OwnClass if kind is ValueKind.CLASS else OwnSuper)(ClassId(path, parts[0])),)
        if kind is ValueKind.DECLARED:
            declared, assigned = self.value(path, parts[0]), self.value(path, parts[1])
            return assigned if declared == UNFOLLOWED or (assigned and all(map(_is_built, assigned))) else declared
        if kind is ValueKind.CONDITIONAL:
            return tuple([_behind(each, (path, parts[1])) for each in self.value(path, parts[0])])
        if kind is ValueKind.FIXTURE:
            return self._fixture(path, node.text, bool(parts[0]))
        return tuple([_lost(each, node.text) for each in self.value(path, parts[0])])

    def _import(self, path: str, value: ImportedValue) -> Values:
        key = (path, value)
        if (found := self._imports.get(key)) is not None:
            return found
        if key in self._provisional:
            return self._cut(key)
        self._provisional[key], cuts = UNFOLLOWED, self._cuts
        return self._keep(self._imports, key, self._source(path, value), cuts)

    def _source(self, path: str, value: ImportedValue) -> Values:
        for found in self._symbols.trace(path, value):
            if isinstance(found, ImportedValue):
                root = f"{found.module}:{found.name}" if found.name else found.module
                return (LibraryValue(root, tuple([f".{name}" for name in found.attributes])),)
            file = self._facts[found.path]
            if found.name in file.defined or found.name in file.objects.variables:
                values = self.value(found.path, file.objects.variables.get(found.name, UNKNOWN))
                held = tuple([_held_by(each, found.name) for each in values]) if found.name in file.defined else values
                return self.bound(held, [f".{name}" for name in found.attributes])
        return (OwnModule(path, value),) if value.module and len(value.attributes) < MOST_CHOICES else UNFOLLOWED

    def _step(self, value: LinkedValue, step: str) -> Values:
        if value is None:
            return UNFOLLOWED
        if isinstance(value, LibraryValue):
            return (value.lost("a class that may be a subclass") if step == SUBTYPE else value.then(step),)
        if isinstance(value, LostValue):
            return (value.then(step),)
        key = (value, step)
        if (found := self._steps.get(key)) is not None:
            return found
        if key in self._provisional:
            return self._cut(key)
        self._provisional[key], cuts = UNFOLLOWED, self._cuts
        self._looked_up.add(step[1:])
        found = self._own_step(value, step)
        if not self.classes.is_complete:
            del self._provisional[key]
            return found
        return self._keep(self._steps, key, found, cuts)

    def _own_step(self, value: LinkedValue, step: str) -> Values:
        is_member = step[0] == "."
        match value:
            case OwnModule(path, imported) if is_member:
                return self._import(path, imported._replace(attributes=(*imported.attributes, step[1:])))
            case OwnTable(path, node) if node.text == ANY_MEMBER:
                return self.follow(self.value(path, node.parts[0]), [step]) if is_member else UNFOLLOWED
            case OwnTable(path, node):
                return self.value(path, table_entry(node, step))
            case OwnSuper(own) if is_member:
                return self._members.of_super(own, step[1:])
            case OwnClass() | OwnInstance() if is_member and step != ".__class__":
                return self._members.member(value, step[1:])
            case OwnClass(own, is_exact):
                return self._class_step(own, is_exact, step)
            case OwnInstance():
                return self._special_step(value, step)
        return UNFOLLOWED

    def _class_step(self, own: ClassId, is_exact: bool, step: str) -> Values:
        if step == SUBTYPE:
            return (OwnClass(own, False),)
        if step == Step.INSTANCE:
            return (OwnInstance(own, False),)
        if step == RESULT:
            made = self._members.own_member(OwnClass(own), "__new__")
            results = self.follow(tuple(filter(None, made or ())) or UNFOLLOWED, [RESULT])
            is_own = made is None or all(isinstance(each, OwnInstance) for each in results)
            return (OwnInstance(own, is_exact and made is None),) if is_own else UNFOLLOWED
        return self._members.constructor(own, step) if step[0] == "(" and is_exact else UNFOLLOWED

    def _special_step(self, instance: OwnInstance, step: str) -> Values:
        key = RESULT if step[0] == "(" else Step.ITEM if step[0] == "[" else step
        if key not in _SPECIAL_METHODS:
            return UNFOLLOWED
        name, *after = _SPECIAL_METHODS[key]
        if (method := self._members.own_member(instance, name)) is not None:
            return self.bound(method, [RESULT, *after]) if key == step else UNFOLLOWED
        # What a library's `__call__` takes is, as a rule, decided by a method of the project.
        return UNFOLLOWED if key == RESULT else self._members.inherited(instance, name, step)

    def _fixture(self, path: str, name: str, may_be_overridden: bool) -> Values:
        """The nearest one, and those that may take its place."""
        self._looked_up.add(name)
        homes, folder = [path], path
        while folder:
            folder = posixpath.dirname(folder)
            homes.append(posixpath.join(folder, "conftest.py"))
        everywhere = self._fixtures.get(name, [])
        nearest = [home for home in homes if home in everywhere][: 2 if may_be_overridden else 1]
        if name in self._symbols.names_in(path) and name not in self._facts[path].defined:
            return UNFOLLOWED
        if not nearest:
            is_built_in = name in _BUILT_IN_FIXTURES and not everywhere
            return (LibraryValue("pytest", (_BUILT_IN_FIXTURES[name], Step.INSTANCE)),) if is_built_in else UNFOLLOWED
        is_shared = may_be_overridden and not posixpath.basename(path).startswith("test_")
        below = [home for home in everywhere if is_shared and home.startswith(posixpath.dirname(path))]
        found = [self.value(home, self._facts[home].objects.fixtures[name]) for home in dict.fromkeys(nearest + below)]
        return tuple(each for values in found for each in values)

    @functools.cached_property
    def _fixtures(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, file in self._facts.items():
            for name in file.objects.fixtures:
                paths[name].append(path)
        return paths


def _merged(values: Iterable[LinkedValue]) -> Values:
    """Each value once. Of two that differ only in their conditions, the one with fewer stands."""
    found: dict[object, LinkedValue] = {}
    for value in values:
        if isinstance(value, (LibraryValue, LostValue)) and value.written:
            value = replace(value, written=0)
        if isinstance(value, LibraryValue):
            known = found.get(key := (value.root, value.steps))
            if not isinstance(known, LibraryValue) or len(value.contexts) < len(known.contexts):
                found[key] = value
        else:
            found[value.root if isinstance(value, LostValue) else value] = value
    merged = tuple(found.values())
    if len(merged) > MOST_CHOICES:
        lost = (_lost(each, "a choice of many values") for each in merged)
        return (next(filter(None, lost), None),)
    return merged


def _is_built(value: LinkedValue) -> bool:
    """Whether it is a tuple, or what a class was called for, which says more than an annotation does."""
    if isinstance(value, LibraryValue):
        name = (value.root, *value.steps)[-2:][0].rpartition(":")[2].lstrip("._")
        return value.steps[-1:] == (RESULT,) and name[:1].isupper()
    return (isinstance(value, OwnInstance) and value.is_exact) or isinstance(value, OwnTable)


def _lost(value: LinkedValue, cause: str) -> LostValue | None:
    if isinstance(value, LibraryValue):
        return value.lost(cause)
    return value if isinstance(value, LostValue) else None


def _behind(value: LinkedValue, context: tuple[str, int]) -> LinkedValue:
    if isinstance(value, LibraryValue) and context not in value.contexts:
        return replace(value, contexts=(*value.contexts, context))
    return value


def _held_by(value: LinkedValue, name: str) -> LinkedValue:
    return replace(value, holders=(*value.holders, name)) if isinstance(value, LibraryValue) else value
