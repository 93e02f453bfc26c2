"""The project's classes with their bases and subclasses, across its files."""

import builtins
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from compatcheck.source.facts import FileFacts
from compatcheck.source.objects.model import NOTHING, UNKNOWN, ClassFacts
from compatcheck.source.project.linked_values import (
    ClassId,
    LibraryValue,
    LinkedValue,
    LostValue,
    OwnClass,
    StandardClass,
    Values,
)

Ancestor = ClassId | LibraryValue | StandardClass | None  # None for a base that can't be determined

# Bases that leave what a class body assigns as it is.
_INERT_BASES = frozenset({".TestCase", ".IsolatedAsyncioTestCase", ".Thread", ".NamedTuple"})


class OwnHierarchy:
    def __init__(self, facts: Mapping[str, FileFacts], evaluate: Callable[[str, int], Values]) -> None:
        self._facts, self._evaluate = facts, evaluate
        self._orders: dict[ClassId, tuple[Ancestor, ...]] = {}
        self._lost_bases: dict[ClassId, list[LinkedValue]] = defaultdict(list)
        self._direct: dict[ClassId, list[Ancestor]] = defaultdict(list)  # the bases from elsewhere that it names
        self._subclasses: dict[ClassId, list[ClassId]] = defaultdict(list)
        self.family = functools.cache(self._family)
        self.holders = functools.cache(self._holders)
        self.is_plain = functools.cache(self._is_plain)
        self._classes = {
            ClassId(path, n): each for path, file in facts.items() for n, each in enumerate(file.objects.classes)
        }
        self.all = list(self._classes)
        self.is_complete = False

    def link(self) -> None:
        """Until this returns, a class seems to have no subclasses."""
        for each in self.all:
            for ancestor in self.order(each)[1:]:
                if isinstance(ancestor, ClassId):
                    self._subclasses[ancestor].append(each)
        for cached in (self.family, self.holders, self.is_plain):
            cached.cache_clear()
        self.is_complete = True

    def __getitem__(self, own: ClassId) -> ClassFacts:
        return self._classes[own]

    def order(self, own: ClassId) -> tuple[Ancestor, ...]:
        """The class and its bases, in the order in which Python searches them."""
        if own not in self._orders:
            self._orders[own] = (own, None)  # ends a cycle
            found: list[Ancestor] = [own]
            for base in self[own].bases:
                values = self._evaluate(own.path, base)
                only = values[0] if len(values) == 1 else None
                if isinstance(only, OwnClass) and only.is_exact:
                    found += self.order(only.own)
                elif isinstance(only, StandardClass) or (isinstance(only, LibraryValue) and only.is_named):
                    found.append(only)
                    self._direct[own].append(only)
                else:
                    found.append(None)
                    self._lost_bases[own] += values
            self._orders[own] = tuple(reversed(dict.fromkeys(reversed(found))))
        return self._orders[own]

    def has_sure_order(self, own: ClassId) -> bool:
        """Not in `class Lstm(OwnRnn, kit.Lstm)`: `kit.Lstm` may derive from the base of `OwnRnn`, and precede it."""
        foreign = [each for each in self.order(own) if each is None or isinstance(each, LibraryValue)]
        heirs = (each for each in self.order(own) if isinstance(each, ClassId))
        return len(foreign) < 2 or any(
            foreign[0] in self._direct[each] and set(foreign) <= set(self.order(each)) for each in heirs
        )

    def own_bases(self, path: str, name: str) -> list[tuple[str, str]]:
        """The path and dotted name of each class of the project that the named one derives from."""
        named = (ClassId(path, n) for n, each in enumerate(self._facts[path].objects.classes) if each.name == name)
        return [
            (base.path, self[base].name) for own in named for base in self.order(own)[1:] if isinstance(base, ClassId)
        ]

    def subclasses(self, own: ClassId) -> list[ClassId]:
        return self._subclasses.get(own, [])

    def _family(self, own: ClassId, is_exact: bool) -> tuple[Ancestor, ...]:
        """Every class that may give a member to an instance. Unless it is exact, it may be of a subclass."""
        classes = [own, *(() if is_exact else self.subclasses(own))]
        return tuple(dict.fromkeys(ancestor for each in classes for ancestor in self.order(each)))

    def library_origin(self, ancestors: Iterable[Ancestor]) -> LibraryValue | LostValue | None:
        """A library that these classes come from, though a base may not be certain."""
        for ancestor in ancestors:
            for value in self._lost_bases.get(ancestor, ()) if isinstance(ancestor, ClassId) else [ancestor]:
                if isinstance(value, (LibraryValue, LostValue)):
                    return value
        return None

    def _holders(self, own: ClassId, is_exact: bool) -> dict[str, list[ClassId]]:
        """By name, the project's classes of that family which have the member."""
        found: dict[str, list[ClassId]] = {}
        for each in self.family(own, is_exact):
            if isinstance(each, ClassId):
                for name in self.names_of(each):
                    found.setdefault(name, []).append(each)
        return found

    def _is_plain(self, own: ClassId, is_exact: bool) -> bool:
        """Whether no base or decorator may replace what the class bodies of that family assign."""
        return all(
            not self[each].is_rewritten
            if isinstance(each, ClassId)
            else isinstance(each, StandardClass) and (each.name[0] != "." or each.name in _INERT_BASES)
            for each in self.family(own, is_exact)
        )

    def is_mixed(self, ancestors: Iterable[Ancestor]) -> bool:
        """Whether anything follows a base from elsewhere, in the order of one of these classes."""
        orders = (self.order(each) for each in ancestors if isinstance(each, ClassId))
        return any(not isinstance(each, ClassId) for order in orders for each in order[:-1])

    def may_supply(self, ancestor: Ancestor, name: str) -> bool:
        """Whether a class that is no library's may have a member that its facts don't list."""
        if isinstance(ancestor, ClassId):
            facts = self[ancestor]
            # A descriptor may add members that are named after it, as a field `user` adds `user_id`.
            descriptors = (each for each in facts.variables if facts.members.get(each, UNKNOWN) > NOTHING)
            return facts.is_open or facts.is_rewritten or any(f"_{each}_" in f"_{name}_" for each in descriptors)
        if isinstance(ancestor, StandardClass):
            built_in = getattr(builtins, ancestor.name, None)
            return built_in is None or hasattr(built_in, name)
        return ancestor is None

    def names_of(self, own: ClassId) -> set[str]:
        facts = self[own]
        return {*facts.members, *facts.declared, *facts.stored}
