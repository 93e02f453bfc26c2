"""What the veto looks for, where it looks, and what it finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import Protocol

from compatcheck.model.queries import RESULT, Failure, FailureKind
from compatcheck.model.wheel import Wheel
from compatcheck.support.records import Record

_OF_NAMES = (FailureKind.NAME, FailureKind.ATTRIBUTE, FailureKind.BROKEN, FailureKind.PATCH)


class Relation(Enum):
    """Why a wheel's code could add to a library."""

    OWN = auto()  # it holds the library
    EXTENDS = auto()  # it depends on the library, or is a plug-in of it
    UNRELATED = auto()  # only the project can hand it one of the library's objects


class Surroundings(Protocol):
    def wheels_with(self, top_level: str) -> Sequence[Wheel]:
        """The wheels that hold this top-level module."""

    def wheels_around(self, distribution: str) -> Sequence[tuple[Wheel, Relation]]:
        """The other wheels of the set that could add to this distribution's objects."""

    def searched(
        self, wheels: Sequence[Wheel], how: str, keys: Iterable[str], search: Callable[[list[str]], "Traces"]
    ) -> "Traces":
        """The result for each key of a search that reads only `wheels`. `search` gets the keys that are new."""


class AbsentName(Record, frozen=True):
    """A name that the evaluator did not find on a module, a class or an instance."""

    name: str
    owner: str  # the module or the class, by the dotted name of its definition
    accessed_as: str  # the path by which the code reaches the owner
    distribution: str
    is_patched: bool = False  # the project assigns to it, so code that reads it is a trace too

    @classmethod
    def of(cls, failure: Failure) -> "AbsentName | None":
        """None for a missing module or a rejected call, which no assignment supplies."""
        accessed_as, _, name = failure.missing.rpartition(".")
        if failure.kind not in _OF_NAMES or "ModuleNotFoundError" in failure.raises:
            return None
        if not failure.owner or (failure.kind is FailureKind.BROKEN and failure.missing == failure.owner):
            return None
        return cls(name, failure.owner, accessed_as, failure.distribution, failure.kind is FailureKind.PATCH)

    @property
    def top_level(self) -> str:
        return self.owner.partition(".")[0]

    @property
    def owner_name(self) -> str:
        return self.owner.rpartition(".")[2]

    @property
    def may_be_on_instance(self) -> bool:
        return self.accessed_as.endswith(RESULT) or self.accessed_as.rpartition(".")[2] != self.owner_name


class Trace(Record, frozen=True):
    """A place in a wheel that may supply an absent name."""

    distribution: str
    path: str
    line: int
    what: str  # what the line does, such as "sets `outbox`"

    @property
    def reason(self) -> str:
        return f"it may exist at run time: {self.path}:{self.line} in {self.distribution} {self.what}"


Traces = Mapping[str, tuple[Trace, ...]]  # one for each key at most
