"""The values of the evaluator.

Data is held as itself: `str`, `list`, `dict` and so on. What can't be told is an `Unknown`, and what depends on
something unknown is an `Either`. An item of a list, a tuple or a set may be `maybe(item)`, or `More` for any number of
unknown items. A dict that may hold other keys has the key `MORE`.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable
from enum import Enum
from typing import TYPE_CHECKING, Any, Final, TypeAlias, TypeGuard, cast

from compatcheck.evaluate.domain import limits

if TYPE_CHECKING:
    from compatcheck.evaluate.domain.objects import Module

# Evaluated code holds data of many of Python's own types, so a value has to be narrowed before it is used.
Value: TypeAlias = object
# An argument that a model of the standard library uses as the real function would, without a check. One of the wrong
# type raises there, and the call's result is then unknown.
Operand: TypeAlias = Any
Mutable: TypeAlias = list[Value] | set[Value]


class Marker(Enum):
    MISSING = "missing"  # no binding, or no item
    MORE = "more"

    __hash__ = object.__hash__  # Enum's own is written in Python


MISSING: Final = Marker.MISSING
MORE: Final = Marker.MORE


class Unknown:
    """A value that can't be told, with why and where that came about."""

    __slots__ = ("line", "path", "reason")
    prefix = ""

    def __init__(self, reason: str, path: str = "", line: int = 0) -> None:
        self.reason, self.path, self.line = reason, path, line

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.reason} at {self.path}:{self.line}>"


class Skipped(Unknown):
    """Code of a library whose definition we did not get to, and whose effects we therefore can't read."""

    __slots__ = ()


class More(Unknown):
    """Any number of unknown items."""

    __slots__ = ()


class Text(Unknown):
    """A string of which only the start is known."""

    def __init__(self, prefix: str, cause: Unknown) -> None:
        super().__init__(cause.reason, cause.path, cause.line)
        self.prefix = prefix


class External(Unknown):
    """Something in the standard library, or in a library that isn't at hand, known only by its dotted name."""

    __slots__ = ("is_standard", "name")

    def __init__(self, name: str, is_standard: bool, path: str = "", line: int = 0) -> None:
        top_level = name.partition(".")[0]
        self.reason = f"`{name}` is not evaluated" if is_standard else f"`{top_level}` is not among the checked wheels"
        self.name, self.is_standard, self.path, self.line = name, is_standard, path, line


class Compiled(Unknown):
    """A name in the compiled module at `path`, which a stub may describe."""

    __slots__ = ("name",)

    def __init__(self, name: str, cause: Unknown) -> None:
        super().__init__(cause.reason, cause.path)
        self.name = name


class Binaries(Unknown):
    """The names that a module or a class has from these compiled modules, where nothing else is unknown about it."""

    __slots__ = ("called", "paths")

    def __init__(self, reason: str, paths: tuple[str, ...], called: tuple[str, ...] = ()) -> None:
        super().__init__(reason, paths[-1])
        self.paths = paths
        self.called = called  # their functions that the class was handed to


class Deferred(Unknown):
    """The result of work that is put off until something needs it."""

    __slots__ = ("callee", "followers", "imported", "importer", "module", "root", "value", "work", "wrapped")

    def __init__(self, work: Callable[[], Value], module: Module, line: int, importer: Module) -> None:
        self.reason, self.path, self.line = "it is computed by a call that was not followed", module.path, line
        self.work: Callable[[], Value] | None = work
        self.module = module
        self.importer = importer  # the module whose import put it off
        self.imported = 0  # the mask of the modules that the work has imported
        self.value: Value = MISSING
        self.callee: Value = None
        self.wrapped: Value = None  # the function or class under a decorator
        self.root: Deferred | None = None  # the deferred value that this one is a part of
        self.followers: list[Deferred] | None = None  # later work that may change the value

    @property
    def can_wait(self) -> bool:
        """Whether later work may be put off along with it. A frozen module's may be done already, for all we know."""
        root = self.root or self
        return root.work is not None and not root.importer.is_frozen


class AssumedVersion(str):
    """A `__version__` taken from the distribution's. The real one may be of a class that compares in its own way."""

    __slots__ = ()


class Either:
    """One of a few values, among which `MISSING` may be."""

    __slots__ = ("is_optional", "options")

    def __init__(self, options: tuple[Value, ...]) -> None:
        self.options, self.is_optional = options, id(MISSING) in map(id, options)

    def __repr__(self) -> str:
        return f"Either{self.options}"


UNSURE_TYPES = frozenset({Unknown, Skipped, More, Text, External, Compiled, Binaries, Deferred, Either})
SCALARS = frozenset({str, bytes, int, float, complex, bool, type(None), type(...)})


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Either else (value,)


def same(left: Value, right: Value) -> bool:
    kind = type(left)
    if left is right or kind is not type(right):
        return left is right
    if type(left) is External and type(right) is External:
        return left.name == right.name
    return kind is Unknown or (kind in SCALARS and left == right)


def either(values: Iterable[Value]) -> Value:
    """The value that stands for any of these."""
    options: list[Value] = []
    for value in values:
        for option in options_of(value):
            for other in options:
                if other is option or (type(other) is type(option) and same(option, other)):
                    break
            else:
                options.append(option)
        if len(options) > limits.OPTIONS:
            cause = widened(Either(tuple(options)))
            options = [cause, MISSING] if any(option is MISSING for option in options) else [cause]
    return options[0] if len(options) == 1 else Either(tuple(options))


def maybe(value: Value) -> Value:
    if type(value) is Either:
        return value if may_be_missing(value) else Either((*value.options, MISSING))
    return value if type(value) is More or value is MISSING else Either((value, MISSING))


def may_be_missing(value: Value) -> TypeGuard[Either]:
    return type(value) is Either and value.is_optional


def if_there(value: Value) -> Value:
    """The value, given that there is one."""
    return either(option for option in value.options if option is not MISSING) if may_be_missing(value) else value


def is_optional(item: Value) -> bool:
    """Whether an item of a collection stands for anything but exactly one."""
    return type(item) is More or may_be_missing(item)


def is_sure(items: Iterable[Value]) -> bool:
    return UNSURE_TYPES.isdisjoint(map(type, items))


def cause_in(value: Value, depth: int = 3) -> Unknown | None:
    """The first unknown in a value."""
    if isinstance(value, Unknown):
        return value
    if type(value) is Either:
        value = value.options
    elif isinstance(value, dict):
        value = list(value.values())
    if depth and isinstance(value, (list, tuple)):
        for item in value[:50]:
            if type(item) not in SCALARS and (cause := cause_in(item, depth - 1)):
                return cause
    return None


def widened(value: Value) -> Unknown:
    """A plain unknown, for whatever is computed from this value."""
    cause = cause_in(value)
    if cause is None:
        return Unknown("it depends on a condition that is only known at run time")
    return cause if type(cause) is Unknown else Unknown(cause.reason, cause.path, cause.line)


def part_of(value: Value) -> Unknown:
    """An unknown attribute of this value."""
    return value if type(value) is Skipped else widened(value)


def skipped(cause: Unknown) -> Skipped:
    return Skipped(cause.reason, cause.path, cause.line)


def cause_of_more(table: dict[Value, Value]) -> Unknown:
    """Why a table that has the key `MORE` may hold other keys."""
    return cast(Unknown, table[MORE])


def other_keys(causes: Iterable[Value]) -> Value:
    """The value under `MORE` of a table whose other keys may come from any of these. `MISSING` adds none."""
    known = [cast(Unknown, cause) for cause in causes if cause is not MISSING]
    if len(known) < 2:
        return known[0] if known else MISSING
    binaries = [cause for cause in known if type(cause) is Binaries]
    if len(binaries) == len(known):
        paths = dict.fromkeys(path for cause in binaries for path in cause.paths)
        called = dict.fromkeys(name for cause in binaries for name in cause.called)
        return Binaries(known[-1].reason, tuple(paths), tuple(called))
    cause = [cause for cause in known if type(cause) is not Binaries][-1]
    if prefix := posixpath.commonprefix([cause.prefix for cause in known]):
        return Text(prefix, cause)
    return skipped(cause) if Skipped in map(type, known) else widened(cause)


def more(value: Value) -> More:
    cause = widened(value)
    return More(cause.reason, cause.path, cause.line)
