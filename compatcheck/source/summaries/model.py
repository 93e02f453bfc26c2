"""The summary of each function in a file. The bodies of the module and of its classes have one too.

A position is a line and an offset, as `ast` counts them. A range holds both of its ends.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from compatcheck.model.guards import Handler, HandlerSummary, Span, StandIn
from compatcheck.support.records import Record

Position = tuple[int, int]


class BodyKind(IntEnum):
    MODULE = 0
    CLASS = 1
    FUNCTION = 2


class ReferenceKind(IntEnum):
    READ = 0  # only the name's owner must exist, as `kit` must in `kit.size`
    OPERAND = 1  # it is a base class, a decorator, a context manager, subscripted, or the class in `isinstance`
    CALL = 2
    CALL_STATEMENT = 3  # it is called for its effect


class Reference(Record, frozen=True):
    """A use of an import, a definition of the file or a method of `self`. The first in a block stands for all."""

    name: str  # as the code spells it: `helper`, `compat.kit.start`, `self.setup`
    kind: ReferenceKind
    at: Position


class Check(Record, frozen=True):
    """A condition, a decorator, or a call such as `require("kit")`, with the code that it decides on."""

    text: str
    first: Position
    last: Position
    stops: bool = False  # it may also keep the rest of its function from running


class GatedRange(Record, frozen=True):
    """Code that runs only with an option on."""

    gate: str
    first: Position
    last: Position
    gate_at: Span | None
    is_single: bool = False  # it has only one statement that does anything
    is_joined: bool = False  # other conditions must hold too


class ImportHelper(NamedTuple):
    """A function that tries the module which its first argument names."""

    answer: StandIn  # what it gives where the module is missing; of a pair, the first
    runs: bool = False  # it imports the module, and doesn't just look for it
    gives_pair: bool = False  # as in `kit, has_kit = optional_import("kit")`
    member: tuple[int, str] | None = None  # the position and name of a parameter that names something in the module
    forwards_to: str = ""  # the function that does the trying, if that is a helper itself


class HelperCall(Record, frozen=True):
    """A call with a module's name, which is a guard if its callee turns out to be an `ImportHelper`."""

    callee: str
    module: str
    strings: dict[str, str]  # its other literal arguments, by keyword or position
    context: int  # the position in `FileFacts.contexts`
    mark: Span  # of the module's name
    handler: Handler
    summaries: dict[StandIn, HandlerSummary]  # for each answer
    unpacks: bool


class FunctionSummary(Record, frozen=True):
    name: str  # dotted, as `Context.scope`
    kind: BodyKind
    first: Position  # of its body
    last: Position
    speaks: bool = False  # a statement in it raises, exits, warns, prints or logs at info or above
    result: StandIn = StandIn.REAL  # what it returns, if it is a stub
    references: tuple[Reference, ...] = ()
    checks: tuple[Check, ...] = ()
    gates: tuple[GatedRange, ...] = ()  # in the order of the source
    caught: tuple[tuple[Position, Position], ...] = ()  # where a crash on an unbound name or on None is handled
    mentioned_at: tuple[Position, ...] = ()  # where its own file reads its name
    is_single: bool = False  # it has only one statement that does anything
    is_decorated: bool = False
    import_helper: ImportHelper | None = None

    def gates_at(self, position: Position) -> Iterator[GatedRange]:
        """The options without which `position` isn't reached, the nearest first."""
        return (gated for gated in reversed(self.gates) if gated.first <= position <= gated.last)


def enclosing(functions: Sequence[FunctionSummary], position: Position) -> list[FunctionSummary]:
    """The bodies that hold `position`, the innermost first. The last is the module's."""
    return [each for each in reversed(functions) if each.first <= position <= each.last]
