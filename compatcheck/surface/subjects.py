"""What a query's steps lead through, beside the evaluator's own modules and classes."""

from collections.abc import Callable, Iterable
from enum import Enum, auto

from compatcheck.evaluate import MISSING, Class, Either, Function, Instance, Module, Unknown, Value, options_of
from compatcheck.model.queries import Step
from compatcheck.support.records import Record

UNTYPED = Unknown("the type of this value is not declared")


class Typed(Record, frozen=True):
    """Some instance of a class."""

    cls: Class
    is_exact: bool  # False where it may be of a subclass
    instance: Instance | None = None  # where the evaluator has made it
    maker: Module | None = None  # the module whose code makes it, and may add to it
    derived: Step | None = None  # SUBCLASS or MIXED, where its class is the project's
    is_inferred: bool = False  # it is what a class stores in an attribute, which other code may replace
    proxy: Class | None = None  # the class of the object that stands for it
    annotated: Class | None = None  # where it is tried as one of the subclasses that an annotation allows


class ClassOf(Record, frozen=True):
    """The class of an instance that is not exact."""

    instance: Typed


class SuperOf(Record, frozen=True):
    """`super()` in a method of the project."""

    instance: Typed


class Callee(Record, frozen=True):
    """A function or a method."""

    target: Value  # what is really called, under any decorators; may be unknown or deferred
    declared: Function | None  # the `def` itself
    receiver: Value = MISSING  # the `Typed`, `ClassOf` or `Class` that it is bound to
    doubt: str = ""  # why another function may be called in its place


class GenericKind(Enum):
    SEQUENCE = auto()
    ITERABLE = auto()
    TUPLE = auto()
    MAPPING = auto()
    ASYNC_ITERABLE = auto()
    AWAITABLE = auto()
    CONTEXT = auto()
    ASYNC_CONTEXT = auto()
    CALLABLE = auto()
    DECORATOR = auto()  # `X | Callable[..., X]`, from a decorator that may be given options first


class GenericValue(Record, frozen=True):
    """A value of one of Python's own generic types, such as `list[Item]`."""

    kind: GenericKind
    arguments: tuple[Callable[[], Value], ...]  # worked out on demand, as each may need an import
    built_in: type | None = None  # the type whose methods it has


def class_behind(owner: Value) -> Class | None:
    owner = owner.instance if isinstance(owner, (ClassOf, SuperOf)) else owner
    return owner.cls if isinstance(owner, Typed) else owner if isinstance(owner, Class) else None


def class_of(owner: Typed) -> Class | ClassOf:
    return owner.cls if owner.is_exact else ClassOf(owner)


def union(values: Iterable[Value]) -> Value:
    """Any of these values. `None` is left out, as code that uses a member has ruled it out."""
    options = [option for value in values for option in options_of(value) if option is not None]
    if not options or not all(isinstance(option, (Typed, GenericValue)) for option in options):
        return UNTYPED
    distinct = tuple(dict.fromkeys(options))
    return distinct[0] if len(distinct) == 1 else Either(distinct)
