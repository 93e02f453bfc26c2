"""The records of a summary. A snapshot holds them, so the field names are part of its format."""

from dataclasses import dataclass, field

from compatcheck.model.queries import PRESENT, Answer, Deprecation


@dataclass(frozen=True)
class CallLayer:
    """One function that a call reaches. Each after the first gets what the one before has no parameter for."""

    signature: str  # as `signature_text` writes it
    added: int = 0  # the positional arguments that it gets besides, such as `self`
    only_keywords: bool = False  # the caller's positional arguments don't arrive, and unknown others may
    handled: tuple[str, ...] = ()  # with one of these keywords, it may hand nothing on
    warns_for: tuple[str, ...] = ()  # the parameters that decide whether it warns
    deprecation: Deprecation | None = None  # the warning that it gives without those
    is_implicit: bool = False  # Python supplies it, as it does the constructor of an exception


@dataclass(frozen=True)
class CallSummary:
    """What a callable accepts."""

    layers: tuple[CallLayer, ...] = ()
    owner: str = ""  # as in `Failure`; empty where a rejection by the layers is no proof
    distribution: str = ""  # empty for that of the module
    deprecation: Deprecation | None = None  # by a decorator
    is_cut: bool = False  # the last layer hands its arguments to one of several functions
    reason: str = ""  # why every call is unknown


@dataclass(frozen=True)
class MemberSummary:
    """One name of a module, a class or an instance."""

    call: CallSummary | None = None
    reason: str = ""  # why it is unknown whether the name exists
    deprecation: Deprecation | None = None  # given as soon as it is read
    module: str = ""  # the submodule that it stands for, which has a summary of its own
    is_untyped: bool = False  # nothing is known of what a call returns
    unfollowed: str = ""  # why nothing is known of its value, so that whatever is done with that is unknown
    patches: tuple[str, ...] | None = None  # of `from module import name`, where they are not those of the module


@dataclass(frozen=True)
class ClosedNames:
    """The proof that an object has no names but its members and those that are `undecided`."""

    owner: str
    distribution: str
    offers: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()  # `*` stands for any text
    reads: tuple[str, ...] = ()  # as in `Failure`


@dataclass(frozen=True)
class ObjectSummary:
    """A module, a class or an instance."""

    members: dict[str, MemberSummary] = field(default_factory=dict)
    closed: ClosedNames | None = None  # None where more names may exist
    call: CallSummary | None = None  # of an object that no member stands for, such as the project's subclass


@dataclass(frozen=True)
class ModuleSummary:
    """What is there once one module is imported.

    An object's key is the steps that lead to it from the module, as in `.Client ()`. The module's own is empty.
    """

    distribution: str = ""
    imported: Answer = PRESENT
    objects: dict[str, ObjectSummary] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # other steps that lead to one of the objects
    submodules: tuple[str, ...] | None = None  # every file of a package, where importing any other child must fail
    other_submodules: tuple[str, ...] = ()  # those without a file that code may make importable
