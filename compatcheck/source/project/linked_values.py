"""What a value turns out to be, once the project's files are linked."""

from typing import NamedTuple

from compatcheck.model.queries import RESULT, Query
from compatcheck.source.facts import ImportedValue
from compatcheck.source.objects.model import ValueNode
from compatcheck.support.records import Record

MOST_STEPS = 20
MOST_CALLS = 8
MOST_API_CHARACTERS = 120


class ClassId(NamedTuple):
    path: str
    number: int  # the position in `ObjectFacts.classes`


class LibraryValue(Record, frozen=True):
    root: str  # the import, as in `Query.text`
    steps: tuple[str, ...] = ()
    written: int = 0  # how many of the last steps are written in the use that is being followed
    contexts: tuple[tuple[str, int], ...] = ()  # by path and number, where it was bound behind a condition or a guard
    holders: tuple[str, ...] = ()  # the project's variables, and attributes as `Class.name`, that it was read from
    descriptor: str = ""  # a query that must fail for the value to be what a class body assigned

    @property
    def text(self) -> str:
        return " ".join([self.root, *self.steps])

    @property
    def is_named(self) -> bool:
        """Whether it is reached by attributes alone."""
        return all(step[0] == "." for step in self.steps)

    def then(self, *steps: str, written: int = 1) -> "LibraryValue | LostValue":
        longer = self.steps + steps
        value = LibraryValue(self.root, longer, self.written + written, self.contexts, self.holders, self.descriptor)
        if len(longer) > MOST_STEPS or longer.count(RESULT) > MOST_CALLS:
            return value.lost("so many attributes and calls in a row")
        return value

    def lost(self, cause: str) -> "LostValue":
        return LostValue(self.root, Query.parse(self.text).api, cause, self.written)


class LostValue(Record, frozen=True):
    """It comes from a library, in a way that isn't followed."""

    root: str
    api: str
    cause: str  # completes "a value from ..."
    written: int = 0

    def then(self, step: str) -> "LostValue":
        api = self.api if len(self.api) < MOST_API_CHARACTERS else self.api[: MOST_API_CHARACTERS // 2] + "..."
        return LostValue(self.root, api + Query("", None, (step,)).api, self.cause, self.written + 1)


class OwnClass(Record, frozen=True):
    own: ClassId
    is_exact: bool = True  # otherwise it may be a subclass


class OwnInstance(Record, frozen=True):
    own: ClassId
    is_exact: bool


class OwnSuper(Record, frozen=True):
    own: ClassId


class OwnModule(Record, frozen=True):
    """An import of the project's own that has led to no variable yet."""

    path: str  # the importing file
    value: ImportedValue


class OwnTable(Record, frozen=True):
    """A function or a container."""

    path: str
    node: ValueNode


class StandardClass(Record, frozen=True):
    name: str  # that of a built-in class, or a dot and the last name of any other


# None is a value that isn't followed.
LinkedValue = LibraryValue | LostValue | OwnClass | OwnInstance | OwnSuper | OwnModule | OwnTable | StandardClass | None
Values = tuple[LinkedValue, ...]  # an object is one of these

UNFOLLOWED: Values = (None,)
