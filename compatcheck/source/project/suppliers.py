"""The members that the project itself may give to a library's objects."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from compatcheck.model.queries import Query, Setter
from compatcheck.source.facts import FileFacts
from compatcheck.source.objects.model import ANY_MEMBER, UNKNOWN
from compatcheck.source.project.linked_values import (
    ClassId,
    LibraryValue,
    LinkedValue,
    LostValue,
    OwnClass,
    OwnInstance,
)
from compatcheck.source.project.objects import ObjectLinker

_TEST_SUPPORT = re.compile(r"(^|[/_])(conftest|fixtures?|mocks?|tests?|testing|testutils?|unittests?)[/_.]")
_MOCK_MEMBER = re.compile(
    r"return_value|side_effect|called|awaited|(call|await)_(count|args\w*)|assert_\w+|(mock|method)_calls|\w+_mock"
)


class Suppliers:
    """Objects get handed around, so these go by a member's name. An empty reason means that none does."""

    def __init__(self, facts: Mapping[str, FileFacts], linker: ObjectLinker) -> None:
        self._facts, self._linker, self._classes = facts, linker, linker.classes

    def assignment(self, name: str, library: str) -> str:
        if name in self._assigning:
            return "the project sets an attribute of this name on some object"
        if not self._filled.isdisjoint((library, None)) and self._spells(name):
            return "the project has this name in a string, and sets computed names on an object"
        return ""

    def patches_of(self, name: str) -> Iterator[str]:
        """The dotted names in libraries that the project gives this last name, through variables and results too."""
        for home in self._assigning.get(name, ()):
            for owner in self._linker.value(home, self._facts[home].objects.owners.get(name, UNKNOWN)):
                if isinstance(owner, LibraryValue) and owner.is_named:
                    yield f"{Query.parse(owner.text).api}.{name}"

    def defines(self, name: str) -> bool:
        """Whether a class with no library base has the member. Working code passes such objects for a library's."""
        classes = self._classes
        return any(
            name in classes[own].members and not classes.library_origin(classes.order(own)) for own in classes.all
        )

    def replacement(self, attribute: str, path: str, libraries: Collection[str] = ()) -> str:
        """Whether an attribute that exists may hold something else in `path`. A test changes it only for tests.

        It belongs to an object of one of `libraries`. Without those it is the project's, as in `LibraryValue.holders`.
        """
        holder, _, name = attribute.rpartition(".")
        for home in self._assigning.get(name, ()):
            file = self._facts[home]
            if not is_test_code(home, file) or is_test_code(path, self._facts[path]):
                owners = self._linker.value(home, file.objects.owners.get(name, UNKNOWN))
                if any(self._may_be(owner, holder, libraries) for owner in owners):
                    return f"{home} assigns `{name}` on some object, so it may hold something else"
        return ""

    def _may_be(self, owner: LinkedValue, holder: str, libraries: Collection[str]) -> bool:
        if isinstance(owner, LibraryValue):
            is_class = owner.is_named and is_class_name(owner.text.replace(":", "."))
            return not is_class or library_of(owner.root) in libraries
        if not isinstance(owner, (OwnClass, OwnInstance)) or self._classes[owner.own].is_abstract:
            return True
        return any(
            self._classes[each].name == holder
            if isinstance(each, ClassId)
            else each is None or (bool(libraries) and isinstance(each, LibraryValue))
            for each in self._classes.family(owner.own, owner.is_exact)
        )

    def test(self, name: str) -> str:
        if _MOCK_MEMBER.fullmatch(name):
            return "the object may be a mock"
        return "the project tests for an attribute of this name" if name in self._probed else ""

    def subclasses(self, name: str) -> dict[tuple[str, ...], str]:
        """The classes of the project that have the member, one for each set of library bases, as `Query.text`.

        The set is empty where a base can't be determined, or the class is a proxy that may stand in for any.
        """
        return self._deriving.get(name, {})

    def open_subclasses(self, library: str, how: str) -> dict[tuple[str, ...], str]:
        """The same for the classes that derive from this library, and have a `__getattr__` or set computed names."""
        found = self.subclasses(how).items()
        return {bases: name for bases, name in found if library in map(library_of, bases)}

    def setter_call(self, setters: Iterable[Setter], name: str) -> str:
        for setter in setters:
            if setter.parameter != "**":
                is_called = self.reads(setter.method)
            else:
                given = (file.objects.keywords for file in self._facts.values())
                is_called = self._spells(name) or any(
                    f" {name} " in each or f" {setter.method}** " in each for each in given
                )
            if is_called:
                return f"the project may set it through `{setter.method}`"
        return ""

    def reads(self, name: str) -> bool:
        return self._spells(name) or any(f" {name} " in file.objects.read for file in self._facts.values())

    def is_uncalled(self, method: str) -> bool:
        """Whether it is private, and only its overrides call it."""
        files = (file.objects for file in self._facts.values() if f" {method} " in file.objects.read)
        return all(method in file.only_passed_up for file in files) and not self._spells(method)

    def _spells(self, name: str) -> bool:
        return any(f" {name} " in file.objects.words for file in self._facts.values())

    @functools.cached_property
    def _filled(self) -> set[str | None]:
        """The libraries on whose objects the project sets attributes by computed names. None for an unknown object."""
        numbers = ((path, number) for path, file in self._facts.items() for number in file.objects.filled)
        values = (value for path, number in numbers for value in self._linker.value(path, number))
        origins = (self._origin(value) if isinstance(value, (OwnClass, OwnInstance)) else value for value in values)
        foreign = (value for value in origins if value is None or isinstance(value, (LibraryValue, LostValue)))
        return {library_of(value.root) if value else None for value in foreign}

    def _origin(self, value: OwnClass | OwnInstance) -> LinkedValue:
        return self._classes.library_origin(self._classes.order(value.own)) or value

    @functools.cached_property
    def _assigning(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, file in self._facts.items():
            for name in file.assigned:
                paths[name].append(path)
        return paths

    @functools.cached_property
    def _probed(self) -> set[str]:
        return {name for file in self._facts.values() for name in file.objects.probed}

    @functools.cached_property
    def _deriving(self) -> dict[str, dict[tuple[str, ...], str]]:
        found: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
        classes = self._classes
        for own in classes.all:
            order = classes.order(own)
            bases = () if None in order else tuple([each.text for each in order if isinstance(each, LibraryValue)])
            is_proxy = any(isinstance(each, ClassId) and "__getattr__" in classes[each].members for each in order)
            for ancestor in order if bases or is_proxy or None in order else ():
                if isinstance(ancestor, ClassId):
                    for name in (*classes.names_of(ancestor), *[ANY_MEMBER] * classes[ancestor].is_open):
                        found[name].setdefault(bases, classes[own].name)
        return found


def is_test_code(path: str, file: FileFacts) -> bool:
    return bool(_TEST_SUPPORT.search(path)) or any(each.module == "pytest" for each in file.imports)


def library_of(query: str) -> str:
    return re.split("[ :.]", query, maxsplit=1)[0]


def is_class_name(dotted: str) -> bool:
    name = dotted.rpartition(".")[2].lstrip("_")
    return name[:1].isupper() and not name.isupper()
