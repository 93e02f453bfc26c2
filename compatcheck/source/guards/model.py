"""Guards, and what their fallbacks do."""

from dataclasses import dataclass
from enum import StrEnum

GuardId = tuple[int, int]  # the line and column of the `try`, the `with` or the probing call


class GuardForm(StrEnum):
    TRY = "try"
    SUPPRESS = "suppress"
    HASATTR = "hasattr"
    GETATTR = "getattr"
    FIND_SPEC = "find_spec"
    IMPORTORSKIP = "importorskip"


@dataclass(frozen=True)
class GuardSite:
    """Where the skimmer saw a guard: a probe, or a `try` or `suppress` that holds an import or a use."""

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
    catches: tuple[str, ...]  # names of built-in exceptions; BaseException for a bare or unknown one
    body: tuple[int, int, int] | None = None  # line, column and end column of its first statement


@dataclass(frozen=True)
class Guard:
    site: GuardSite
    handlers: tuple[Handler, ...]
    shape: str = ""  # the same for copies, whatever their indentation and comments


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
    loss: str = ""  # what is lost, in words for a user
