"""The questions that `source` asks about a library, and the answers that `surface` gives."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

RESULT = "()"  # the step to whatever a call returns
AT_IMPORT = -1  # stands for the import itself where a step's position is expected
NO_SIGNATURE = "its signature could not be determined"  # starts the reason where only the arguments are in doubt


class CallShape(NamedTuple):
    """The arguments of a call, without their values."""

    positional: int
    keywords: tuple[str, ...] = ()
    unpacks_positional: bool = False
    unpacks_keywords: bool = False

    @property
    def step(self) -> str:
        """The step that spells this call, such as `(2,*,size,**)`."""
        stars, double_stars = ["*"] * self.unpacks_positional, ["**"] * self.unpacks_keywords
        return f"({','.join([str(self.positional), *stars, *self.keywords, *double_stars])})"

    @classmethod
    def parse(cls, step: str) -> "CallShape":
        count, *words = step[1:-1].split(",")
        return cls(int(count), tuple(word for word in words if word[0] != "*"), "*" in words, "**" in words)


class Query(NamedTuple):
    """An import, and the steps that code takes from what it binds.

    Facts and snapshots hold the text form:

        kit.fast                   import kit.fast
        kit.fast:attend            from kit.fast import attend
        kit .Client () .send (1)   import kit; kit.Client(...).send(x)

    A step is `.name`, `RESULT` or, only as the last one, a `CallShape`.
    """

    module: str
    name: str | None = None
    steps: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join([f"{self.module}:{self.name}" if self.name else self.module, *self.steps])

    @classmethod
    def parse(cls, text: str) -> "Query":
        root, *steps = text.split(" ")
        module, _, name = root.partition(":")
        return cls(module, name or None, tuple(steps))

    def up_to(self, step: int) -> "Query":
        """The query cut off after the step at this position, or after the import for AT_IMPORT."""
        return self._replace(steps=self.steps[: step + 1])

    @property
    def call(self) -> CallShape | None:
        """The arguments of the call that ends the query, if one does."""
        return CallShape.parse(self.steps[-1]) if self._ends_in_call else None

    @property
    def _ends_in_call(self) -> bool:
        return bool(self.steps) and self.steps[-1][0] == "(" and self.steps[-1] != RESULT

    @property
    def api(self) -> str:
        """The dotted name, as people write it."""
        steps = self.steps[:-1] if self._ends_in_call else self.steps
        return ".".join(filter(None, [self.module, self.name])) + "".join(steps)


class Verdict(StrEnum):
    """Absent needs proof from the wheel, and unknown always has a reason."""

    PRESENT = "present"
    ABSENT = "absent"
    UNKNOWN = "unknown"


class FailureKind(StrEnum):
    MODULE = "module"  # no such module, or one that only raises
    NAME = "name"  # `from module import name`, where the module lacks the name
    ATTRIBUTE = "attribute"  # a member of a module, a class or an instance
    CALL = "call"  # the callable rejects a keyword or the count of arguments
    BROKEN = "broken"  # the wheel has the API, but importing it fails against another wheel


@dataclass(frozen=True)
class Link:
    """One line of a wheel on the way from an import to its failure."""

    distribution: str
    path: str
    line: int
    code: str


@dataclass(frozen=True)
class Failure:
    """The proof that a query fails."""

    kind: FailureKind
    step: int  # the position in `Query.steps`, or AT_IMPORT
    missing: str  # the dotted name of the first thing that isn't there; for CALL, of the callable
    raises: tuple[str, ...]  # the exception's class and its bases, such as ModuleNotFoundError, ImportError, ...
    distribution: str  # the one that lacks it
    owner: str = ""  # the module or class that was asked, by the dotted name of its definition
    message: str = ""  # the library's own words, where it raises by itself; for CALL, what CPython would say
    offers: tuple[str, ...] = ()  # what the owner has instead, close spellings first; "..." ends a cut list
    keyword: str | None = None  # for CALL, the rejected keyword; None where the count is wrong
    chain: tuple[Link, ...] = ()  # for BROKEN, from the imported module down to the failing line
    reads: tuple[str, ...] = ()  # what the proof looked at that another import may patch, as in `Answer.patches`


@dataclass(frozen=True)
class Answer:
    """What one set of wheels says to one query."""

    verdict: Verdict
    reason: str = ""  # why it is unknown, in words for a user
    failure: Failure | None = None  # why it is absent
    # Names that this import adds to modules and classes which it doesn't own, as `Failure.owner` + `.name`,
    # or + `.*` for names that can't be determined; and `module.variable[]` for a table that it adds to.
    # Only a query without steps has them.
    patches: tuple[str, ...] = ()

    @property
    def exists(self) -> bool:
        """Whether every name is there, though the arguments of a call may not have been judged."""
        return self.verdict is Verdict.PRESENT or self.reason.startswith(NO_SIGNATURE)


PRESENT = Answer(Verdict.PRESENT)


def unknown(reason: str) -> Answer:
    return Answer(Verdict.UNKNOWN, reason)


INTERNAL_ERROR = unknown("internal error")  # a bug of ours may have affected the answer, so it is never cached
