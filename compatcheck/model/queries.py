"""The questions that `source` asks about a library, and the answers that `surface` gives."""

import functools
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

RESULT = "()"  # the step to whatever a call returns
AT_IMPORT = -1  # stands for the import itself where a step's position is expected
NO_SIGNATURE = "its signature could not be determined"  # starts the reason where only the arguments are in doubt


class Step(StrEnum):
    """The steps that lead from one value to another, besides `.name`, `RESULT` and `position_step`."""

    INSTANCE = "<instance>"  # from a class: a value annotated with it, which may be of any subclass
    SUBCLASS = "<subclass>"  # from a class: a class of the project that has no other base but the project's own chain
    MIXED = "<mixed>"  # the same, where that class or one above it in the project has further bases
    SUPER = "<super>"  # after one of those two: `super()` in a method, once the project's own classes are passed
    ENTER = "<enter>"  # the target of `with`
    ASYNC_ENTER = "<aenter>"
    AWAIT = "<await>"
    ITERATE = "<iter>"  # the target of `for`
    ASYNC_ITERATE = "<aiter>"
    ITEM = "[]"  # a subscript that is not a slice
    INFERRED = "<inferred>"  # changes nothing, and marks a question that a format 1 snapshot never held


def position_step(position: int) -> str:
    """The step to `value[position]`, or to the target at that position where a value is unpacked."""
    return f"[{position}]"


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


class Override(NamedTuple):
    """A last step, after `SUBCLASS` or `MIXED`: does this method accept the library's calls of it?

    `parameters` are written as in the `def`, without `self`, annotations or the values of defaults. So
    `def loss(self, a, /, b=1, *rest, c, **more)` has `("a", "/", "b=", "*rest", "c", "**more")`.
    """

    name: str
    parameters: tuple[str, ...]
    replaced: tuple[str, ...] = ()  # the methods that the project's class defines, and that don't call their base's

    @property
    def step(self) -> str:
        return f"<override:{self.name}:{','.join(self.parameters)}:{','.join(sorted(self.replaced))}>"


class Instantiation(NamedTuple):
    """A last step, after `SUBCLASS` or `MIXED`: does a class that defines these names lack an abstract method?"""

    defined: tuple[str, ...]

    @property
    def step(self) -> str:
        return f"<instantiate:{','.join(sorted(self.defined))}>"


class AttributePatch(NamedTuple):
    """A last step, from a module, a class or an instance: does the library have this attribute, or read it?"""

    name: str

    @property
    def step(self) -> str:
        return f"<assign:{self.name}>"


def parse_check(step: str) -> Override | Instantiation | AttributePatch | None:
    """The inverse of those three `step` properties. None for any other step."""
    kind, *parts = step[1:-1].split(":")
    lists = [tuple(filter(None, part.split(","))) for part in parts]
    if not parts:
        return None
    if kind == "override":
        return Override(parts[0], *lists[1:])
    return Instantiation(lists[0]) if kind == "instantiate" else AttributePatch(parts[0])


@functools.lru_cache(4096)
def _as_written(step: str) -> str:
    if step in (Step.INSTANCE, Step.SUPER):
        return RESULT
    if step in (Step.ITERATE, Step.ASYNC_ITERATE):
        return Step.ITEM
    if step[0] != "<":
        return step
    check = parse_check(step)
    return f".{check.name}" if isinstance(check, (Override, AttributePatch)) else ""


class Query(NamedTuple):
    """An import, and the steps that code takes from what it binds.

    Facts and snapshots hold the text form:

        kit.fast                   import kit.fast
        kit.fast:attend            from kit.fast import attend
        kit .Client () .send (1)   import kit; kit.Client(...).send(x)
        kit:Client <instance> .send                 def use(client: Client): client.send
        kit:Client () <enter> .get () <await> .ok   with Client() as client: (await client.get()).ok
        kit:Client <subclass> () .send              self.send, in `class Ours(Client)`
        kit:Client <subclass> <super> .send (1)     super().send(x), in that class
        kit:Client <subclass> (0,proxy)             Ours(proxy=x), where `Ours` has no constructor

    A step is `.name`, `RESULT`, a `Step` or a `position_step`. Only the last one may be a `CallShape`, an `Override`,
    an `Instantiation` or an `AttributePatch`. An answer allows for all that the wheels could supply, and for nothing
    that the project does.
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

    @property
    def top_level(self) -> str:
        return self.module.partition(".")[0]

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
        return ".".join(filter(None, [self.module, self.name])) + "".join(map(_as_written, steps))

    @property
    def follows_objects(self) -> bool:
        """Whether it goes through a value that is made at run time, or was inferred."""
        return any(step == RESULT or step[0] in "<[" for step in self.steps)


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
    OVERRIDE = "override"  # the library calls a method with arguments that the project's override rejects
    ABSTRACT = "abstract"  # the project's class lacks an abstract method
    PATCH = "patch"  # the name that is assigned is absent, and nothing in the wheels reads it; nothing is raised


@dataclass(frozen=True)
class Link:
    """One line of a wheel on the way from an import to its failure."""

    distribution: str
    path: str
    line: int
    code: str


@dataclass(frozen=True)
class Setter:
    """A method that gives its object the attributes which its caller names."""

    library: str  # the top-level module that defines it
    method: str
    parameter: str  # that holds the name, or `**` where the keywords are the names
    position: int = 0  # of that parameter, after `self`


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
    chain: tuple[
        Link, ...
    ] = ()  # for BROKEN, from the imported module down to the failing line; for OVERRIDE, the call
    reads: tuple[str, ...] = ()  # what the proof looked at that another import may patch, as in `Answer.patches`
    overridable: str = ""  # the member at fault, as `module.Class.name`, where the value may be of a subclass
    setters: tuple[Setter, ...] = ()  # the proof holds only if no call of one of these may give the name


@dataclass(frozen=True)
class Deprecation:
    """A warning that the library is certain to give."""

    step: int  # the position in `Query.steps`, or AT_IMPORT
    advice: str = ""  # the library's own words, with "..." for each part that is computed
    category: str = "DeprecationWarning"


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
    # With an unknown verdict: a failure that is proven once another release is found where this query is present.
    # That is a call of a name which `__getattr__` could only serve as data, or an `AttributePatch` on an instance.
    provisional: Failure | None = None
    deprecations: tuple[Deprecation, ...] = ()
    # For an accepted call with positional arguments: the parameter that each binds to, such as `size` or `*rest`,
    # and all the named parameters. Both leave out `self`, and are empty where the signature is not known.
    bound: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()

    @property
    def exists(self) -> bool:
        """Whether every name is there, though the arguments of a call may not have been judged."""
        return self.verdict is Verdict.PRESENT or self.reason.startswith(NO_SIGNATURE)


PRESENT = Answer(Verdict.PRESENT)


def unknown(reason: str) -> Answer:
    return Answer(Verdict.UNKNOWN, reason)


INTERNAL_ERROR = unknown("internal error")  # a bug of ours may have affected the answer, so it is never cached
