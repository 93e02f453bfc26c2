"""What one file says about its objects. Only linking shows which of them come from a library.

A value is a position in `ObjectFacts.values`.
"""

from enum import IntEnum

from msgspec import field

from compatcheck.support.records import Record

UNKNOWN = 0  # the value of anything that isn't followed, such as a string or a parameter with no annotation
NOTHING = 1  # the value of `None`, which adds nothing to a choice of values
ANY_MEMBER = "."  # the key of a table that takes every attribute


class ValueKind(IntEnum):
    UNKNOWN = 0
    ANY_OF = 1  # one of `parts`
    IMPORT = 2  # `text` is `module` or `module:name`, and `:name` for a name that a star import may bind
    STEP = 3  # the step in `text`, taken from `parts[0]`
    TABLE = 4  # a function or a container: the steps in `text` lead to `parts`
    CLASS = 5  # the class at the position `parts[0]`
    SUPER = 6  # `super()` in that class
    DECLARED = 7  # `parts` are what an annotation says, and what is assigned
    CONDITIONAL = 8  # `parts[0]`, which is bound only where the context `parts[1]` is reached
    FIXTURE = 9  # what pytest passes for the parameter `text`; `parts[0]` is 1 where others may override it
    LOST = 10  # made from `parts[0]` in a way that isn't followed; `text` completes "a value from ..."


SUBTYPE = "<subtype>"  # the step from a class to `cls` or `type[...]`, which may be any class that derives from it
BUILTIN_BASE = "builtins:"  # starts the import of a base class from the standard library


class ValueNode(Record, frozen=True):
    kind: ValueKind
    text: str = ""
    parts: tuple[int, ...] = ()


class UseKind(IntEnum):
    """All but `MEMBER` are counted only where they fail, since most are no use of a library at all."""

    MEMBER = 0  # attributes, or a call
    QUESTION = 1  # the keywords in a `**options`, an override or an abstract method
    PATCH = 2
    MOCK_TARGET = 3
    IMPORT_PATH = 4
    REFINED = 5  # takes the place of the `Use` with the same marks, if that starts from a module of the project


class ObjectUse(Record, frozen=True):
    """The same steps from the same value, at one place or more."""

    value: int
    steps: str  # as in `Query.text`
    kind: UseKind
    sites: tuple[tuple[int, str], ...]  # the context and the marks, as in `Use`


class MethodFacts(Record, frozen=True):
    """A method that may override a library's."""

    name: str
    parameters: str  # as in `Override`, with commas between them
    mark: str


class ClassFacts(Record, frozen=True):
    name: str  # dotted
    bases: tuple[int, ...]  # without `object`, `ABC`, `Generic` and `Protocol`
    members: dict[str, int]  # what its body binds, as it is read through an instance
    declared: dict[str, int]  # the annotation of each attribute that has one
    stored: dict[str, int]  # what its methods set on `self` or `cls`
    variables: tuple[str, ...]  # the members that are assigned, and so may be descriptors
    methods: tuple[MethodFacts, ...]
    replacing: tuple[str, ...]  # the methods that never call the one that they override
    context: int
    mark: str
    is_rewritten: bool  # a decorator or a metaclass may add or change any member
    is_open: bool  # it sets attributes by computed names, or has a `__getattr__`
    has_fields: bool  # its constructor may be generated from its annotations
    is_abstract: bool  # its name or its methods show that only its subclasses are used


class ObjectFacts(Record, frozen=True):
    values: tuple[ValueNode, ...] = ()
    uses: tuple[ObjectUse, ...] = ()
    classes: tuple[ClassFacts, ...] = ()
    variables: dict[str, int] = field(default_factory=dict)  # what other files may import, but for plain re-exports
    fixtures: dict[str, int] = field(default_factory=dict)  # what the pytest fixtures of each name give
    probed: tuple[str, ...] = ()  # the attributes that the file asks for with `hasattr`, or `getattr` with a default
    read: str = ""  # every attribute name that the file reads, each between spaces
    words: str = ""  # likewise, every string that could be an attribute's name
    keywords: str = ""  # likewise, the keywords of its calls, and `name**` for each callee of unpacked ones
    only_passed_up: tuple[str, ...] = ()  # its private methods that it reads only from `super()`
    filled: tuple[int, ...] = ()  # the values on which the file sets attributes by computed names
    owners: dict[str, int] = field(default_factory=dict)  # what it assigns each attribute on, where that is known
