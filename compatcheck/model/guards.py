"""Guards, and what their fallbacks do."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

from compatcheck.model.findings import Place, WarningSite

GuardId = tuple[int, int]  # the line and column of the `try`, the `with` or the probing call
Span = tuple[int, int, int]  # a line, a column and an end column

IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
BROAD_ERRORS = frozenset({"Exception", "BaseException"})


class GuardForm(StrEnum):
    TRY = "try"
    SUPPRESS = "suppress"
    HASATTR = "hasattr"
    GETATTR = "getattr"
    FIND_SPEC = "find_spec"
    IMPORTORSKIP = "importorskip"
    HELPER = "helper"  # a call of the project's own function that tries an import


@dataclass(frozen=True)
class GuardSite:
    """Where the binder saw a guard: a probe, or a `try` or `suppress` that holds an import or a use."""

    id: GuardId
    form: GuardForm
    scope: str
    has_import: bool  # without one, a `try` is a guard only around a use that is proven absent


@dataclass(frozen=True)
class Handler:
    """An `except` clause, the `with suppress` line, or a probe's call."""

    line: int
    column: int
    end_column: int
    catches: tuple[str, ...]  # names of exception classes; BaseException for a bare or unknown one
    body: Span | None = None  # its first statement

    def takes(self, *exceptions: str) -> bool:
        """Whether it catches an exception whose class and bases, below Exception, have these names."""
        return not {*exceptions, "Exception", "BaseException"}.isdisjoint(self.catches)


class StandIn(StrEnum):
    """What a name holds when the API is missing."""

    UNBOUND = "unbound"
    NONE = "none"
    FALSE = "false"  # or anything else that is empty
    TRUE = "true"
    DUMMY = "dummy"  # an empty class, a mock, a made-up constant
    PASSES = "passes"  # it returns its input, is a null context, or has methods that do nothing
    RAISES = "raises"  # or warns, when it is called
    REAL = "real"


class Flag(NamedTuple):
    """A flag or a placeholder."""

    name: str  # as code spells it: `HAS_X`, `compat.HAS_X`, `self.kernel`
    value: StandIn
    called: bool = False  # `value` is what a call of it gives
    is_api: bool = False  # the attempt would have imported or defined it


class LossLevel(IntEnum):
    """What skipped code would have done, the lightest first."""

    NOTHING = 0  # records availability, tests for the library's types or registers them
    VALUE = 1  # asks the library for a value, for which a default stands in
    COSMETIC = 2  # logs, or filters a log
    PATCH = 3  # changes the library itself
    WORK = 4  # calls the library, or returns what it makes
    OTHER_WORK = 5  # has nothing to do with the library


class Loss(NamedTuple):
    level: LossLevel = LossLevel.NOTHING
    words: str = ""  # such as "`install()` is skipped"


AS_IF_OFF = "the code runs as if it were off"  # the words for a lost option, where there are no better


class EffectKind(StrEnum):
    LOUD = "loud"  # a check of the flag raises or warns
    CRASH = "crash"  # a missing name is used with no check
    OVERRULES = "overrules"  # an option is on, to no effect
    SKIPS = "skips"
    OTHER_WAY = "other way"  # the flag selects another implementation
    CHECK = "check"  # any other test of the flag


class Effect(NamedTuple):
    """What one use of a flag or placeholder comes to when the API is missing."""

    kind: EffectKind
    line: int
    gate: str | None = None
    work: Loss = Loss()
    gate_at: Span | None = None
    is_whole: bool = False  # its function does nothing else
    partly: bool = False  # some of the option's work runs all the same
    warn_at: tuple[int, str] | None = None  # the line above which a fix may warn, and under which condition
    selects: bool = False  # the flag picks the name of an implementation, by which other code then chooses


class Risk(NamedTuple):
    """A use of a placeholder that raises, unless a check keeps it from running."""

    at: tuple[int, int]  # the line and offset, as `ast` counts them
    flag: Flag


class FlagUses(NamedTuple):
    """Where a guard's flags and placeholders lead within one file."""

    effects: tuple[Effect, ...] = ()
    exports: tuple[Flag, ...] = ()  # those at module level, with the flags and helpers made from them
    risks: tuple[Risk, ...] = ()
    names: tuple[str, ...] = ()  # of all its flags in this file
    guard_lines: tuple[int, int] | None = None  # the first and last, in the guard's own file


class ImportedFlag(NamedTuple):
    """An imported name that a file tests. Only linking shows whether it is a guard's flag, and which value it has."""

    name: str  # as the file spells it
    called: bool
    outcomes: dict[StandIn, FlagUses]  # for each value that it may have when the API is missing


class Reply(IntEnum):
    """What a fallback returns in place of its function's result."""

    NONE = 0
    DEFAULT = 1
    VERDICT = 2  # True or False, or the reason in words


class HandlerSummary(NamedTuple):
    """What a guard's own file shows of its fallback."""

    handler: int | None = 0  # the position of the one that takes the failure, if any does
    loud: bool = False
    replaced: bool = False
    next_attempt: GuardId | None = None
    gate: str | None = None
    gate_at: Span | None = None
    asked: bool = False  # what is lost is what the gate asks for
    only_when_asked: bool = False  # the guard is reached only with its gate on
    work: Loss = Loss()
    flag_uses: FlagUses = FlagUses()
    explained: bool = False  # a comment says that some versions lack the API
    partly: bool = False  # some of the gate's work runs all the same
    is_whole: bool = False  # its function does nothing else
    is_trial: bool = False  # the attempt computes how the library behaves
    ends_early: bool = False  # the handler returns past the work
    reply: Reply = Reply.NONE
    gate_test: str | None = None  # for a gate that the handler runs without: code that tests it there, if any can
    stand_in: str = ""  # a name of the API that the handler binds to something that only passes its input on
    raises: bool = False  # the handler stops the program
    helpers: tuple[str, ...] = ()  # the libraries that the attempt only calls to decide on its work


@dataclass(frozen=True)
class Guard:
    site: GuardSite
    handlers: tuple[Handler, ...]
    shape: str = ""  # the same for copies, whatever their indentation and comments
    imports: tuple[str, ...] = ()  # what the attempt imports from outside the standard library, or what a probe asks
    summary: HandlerSummary = field(default_factory=HandlerSummary)
    # What the handler calls or imports, each as a module and a name. The module is empty for a name as it is spelled.
    delegates: tuple[tuple[str, str], ...] = ()
    if_idle: HandlerSummary | None = None  # the summary in case they are the project's own, and all do nothing

    @property
    def conduct(self) -> HandlerSummary:
        """The released name of `summary`."""
        return self.summary

    @property
    def is_probe(self) -> bool:
        return self.site.form not in (GuardForm.TRY, GuardForm.SUPPRESS)

    @property
    def libraries(self) -> tuple[str, ...]:
        return top_level_names(self.imports)


def top_level_names(imports: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({name.partition(".")[0] for name in imports} - {""}))


class FallbackKind(StrEnum):
    LOUD = "loud"
    ALTERNATIVE = "alternative"
    PROBE = "probe"
    SILENT = "silent"


@dataclass(frozen=True)
class Fallback:
    """What happens in the whole project when a guard's API is missing."""

    kind: FallbackKind
    # The guard itself supplies an equivalent: another import, a real implementation, an earlier binding, an `else`
    # that does the job, a real default. False where only a flag or `None` selects another path later on.
    replaced: bool = False
    next_attempt: GuardId | None = None  # the guard that tries again for the same names, nested or following
    gate: str | None = None  # the option or environment variable that asks for the feature
    loss: str = ""  # what is lost, as a clause for a user: "`install()` is skipped"
    handler: int | None = 0  # the position in `Guard.handlers` of the one that was judged, if any takes the failure
    level: LossLevel = LossLevel.NOTHING
    crashes: bool = False  # a name is left unbound or None, and used with no check; `loss` says which
    asked: bool = False  # it is what `gate` asks for that is lost
    only_when_asked: bool = False  # the handler runs only with the gate on
    felt_at: Place | None = None  # where the loss happens, if not in the guard itself
    gate_at: Place | None = None  # where the option is tested, in any file
    expected: bool = False  # a comment, or a test before a patch, shows that some versions are known to lack the API
    partly: bool = False  # only a part of what `gate` asks for is lost
    through_helper: bool = False  # a function of the project tries the import, so the guard has no handler of its own
    catches_all: bool = False  # the handler takes any exception
    requested_by: str | None = None  # the class or function that exists for this library, so that using it is asking
    helpers: tuple[str, ...] = ()  # the libraries that the attempt only calls to decide on its work
    warning_sites: tuple[WarningSite, ...] | None = None  # where a fix would warn; None for the handler, always

    @property
    def stake(self) -> LossLevel:
        """The released name of `level`."""
        return self.level

    @property
    def cosmetic(self) -> bool:
        return self.level is LossLevel.COSMETIC

    @property
    def only_patches(self) -> bool:
        return self.level is LossLevel.PATCH

    @property
    def loses_other_work(self) -> bool:
        """Loss that doesn't need the library is skipped along with it."""
        return self.level is LossLevel.OTHER_WORK
