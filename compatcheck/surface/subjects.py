"""What a query's steps lead through, beside the evaluator's own modules and classes."""

from compatcheck.evaluate import MISSING, Class, Function, Instance, Module, Value
from compatcheck.support.records import Record


class Typed(Record, frozen=True):
    """Some instance of a class."""

    cls: Class
    is_exact: bool  # False where only an annotation says so, and it may be of a subclass
    instance: Instance | None = None  # where the evaluator has made it
    maker: Module | None = None  # the module whose code makes it, and may add to it


class Callee(Record, frozen=True):
    """A function or a method."""

    target: Value  # what is really called, under any decorators; may be unknown or deferred
    declared: Function | None  # the `def` itself
    receiver: Value = MISSING  # the `Typed` or `Class` that it is bound to
