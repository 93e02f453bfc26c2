"""Modules, classes, functions and exceptions, as the evaluator holds them."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.values import MORE, Value

if TYPE_CHECKING:
    from compatcheck.evaluate.domain.machine import Frame, Machine
    from compatcheck.evaluate.outline.footprints import Footprint
    from compatcheck.evaluate.outline.source import Source

Arguments = list[Value]
Keywords = dict[Value, Value]


class Namespace(dict[Value, Value]):
    """The names of a module or a class."""

    __slots__ = ("home", "label", "patches")

    def __init__(self, label: str, home: Module | None) -> None:
        self.label, self.home = label, home
        self.patches: set[Value] = set()  # the names that a later import has written


class DefaultDict(dict[Value, Value]):
    factory: Value = None


class Module:
    """A module with a file, a bare folder, or one that code has made."""

    def __init__(self, name: str, path: str = "", cls: Value = None) -> None:
        self.name, self.path, self.cls = name, path, cls
        self.names = Namespace(name, self)
        self.source: Source | None = None
        self.parent: Module | None = None
        self.bit = 0  # its place in a mask of modules
        self.closure = 0  # the mask of the modules that have run once it is imported
        self.is_frozen = False  # it and its packages have run, so that a write to what it has built is a patch
        self.unfrozen: list[Module] = []  # the modules below it that are frozen when it ends
        self.reads: dict[str, int] = {}  # the labels of the frozen data that its names may rest on, each with its view
        self.is_in_cycle = False  # a module from outside it imported it while it was running
        self.is_running = False
        self.computes_names = self.copies_names = False  # as its `Source` says, or a call that it makes
        self.spent = 0  # steps, while it runs
        self.is_compiled = False
        self.is_shared = False  # a namespace package, to which other distributions may add
        self.is_doubtful = False  # its import may fail for a reason that we can't see
        self.scans_files = False  # it builds a table from more files than we read
        self.error: RaisedError | None = None
        self.imports: dict[Module, int] = {}  # each with the line at which its failure would fail this one, or 0
        self.hints: list[ast.stmt] = []  # what only type checkers run
        self.mentions: set[str] = set()  # names given to calls that were put off
        self.unowned_writes: set[str] = set()  # attributes set on objects that can't be told
        self.unfinished_stars: list[Module] = []  # star imports from modules that were still running
        self.followed: set[str] = set()  # its functions that have been called during an import
        self.futile: set[object] = set()  # the calls that have hit a limit, and are not tried again
        self.fruitless: dict[Value, int] = {}  # how often in a row a class's `__getattr__` has given it nothing
        self.finders: list[Value] = []  # the import hooks that it installs
        self.aliased: list[str] = []  # the starts of unknown keys that it puts in `sys.modules`

    def lineage(self) -> list[Module]:
        """Its top-level package, those below, and last itself."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def allowance(self, steps: int) -> int:
        """The steps that one piece of this module's work may take."""
        return max(min(steps, limits.MODULE_STEPS - self.spent), limits.SPARE_STEPS) if self.is_running else steps

    def __repr__(self) -> str:
        return f"<module {self.name}>"


@dataclass(eq=False, slots=True, repr=False)
class Function:
    name: str
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda  # may be only an outline: see `definition`
    scope: Frame
    defaults: dict[str, Value] | None  # None until the signature is parsed
    attributes: dict[Value, Value] | None = None

    @property
    def definition(self) -> ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | None:
        return self.scope.source.definition(self.node)

    @property
    def footprint(self) -> Footprint:
        return self.scope.source.footprint(self.node)

    @property
    def is_generator(self) -> bool:
        return self.scope.source.is_generator(self.node)

    @property
    def text(self) -> str:
        return self.scope.source.text_of(self.node)


@dataclass(eq=False, slots=True, repr=False)
class Class:
    name: str
    bases: list[Value]
    names: Namespace
    module: Module
    metaclass: Value = None
    node: ast.ClassDef | None = None
    scope: Frame | None = None  # that of its body
    dataclass_options: Keywords | None = None
    order: list[Value] | None = None
    deferred_bases: tuple[Value, ...] = ()  # those behind `order` that a decorator or a call gives

    def veiled(self, cause: Value) -> Class:
        """What a decorator that can't be followed makes of it: as a rule the same class, with more."""
        names = Namespace(self.names.label, None)
        names[MORE] = cause
        return Class(self.name, [self], names, self.module)


@dataclass(eq=False, slots=True, repr=False)
class Instance:
    cls: Value  # a `Class`, or a built-in type
    names: dict[Value, Value] = field(default_factory=dict)


@dataclass(eq=False, slots=True, repr=False)
class Bound:
    """A callable with its first arguments: a method, or a `functools.partial`."""

    function: Value
    arguments: Arguments
    keywords: Keywords = field(default_factory=dict)


@dataclass(eq=False, slots=True, repr=False)
class Descriptor:
    kind: type  # staticmethod, classmethod or property
    function: Value


@dataclass(eq=False, slots=True, repr=False)
class Super:
    after: Class
    receiver: Value


@dataclass(eq=False, slots=True, repr=False)
class Native:
    """A function of ours that stands for one of theirs. Its arguments come with deferred work done."""

    run: Callable[[Machine, Arguments, Keywords], Value]
    is_pure: bool = False  # so a call may be put off along with its arguments
    takes_deferred: bool = False
    name: str = ""  # dotted, under which its own attributes are modelled


class ModuleTable:
    """`sys.modules`."""


class FinderList:
    """`sys.meta_path`."""


class Cause(Enum):
    MODULE = auto()  # no such module
    NAME = auto()  # `from module import name`
    ATTRIBUTE = auto()  # of a module
    RAISE = auto()  # a `raise` statement
    OPERATION = auto()  # any other error, which may well come from our own imprecision


class SourceLine(NamedTuple):
    source: Source
    line: int


@dataclass(eq=False)
class RaisedError(Exception):
    """An exception in the evaluated code."""

    value: Value
    cause: Cause
    trace: tuple[SourceLine, ...] = ()  # outermost first
    missing: str = ""
    owner: Module | None = None  # the module that lacks the name, or that raises
    is_proven: bool = False  # it may fail an import

    @property
    def arguments(self) -> tuple[Value, ...]:
        found = self.value.names.get("args") if type(self.value) is Instance else None
        return found if isinstance(found, tuple) else ()

    def through(self, place: SourceLine) -> RaisedError:
        return replace(self, trace=(place, *self.trace))
