"""The project's facts joined with the wheels' verdicts: all that a rule sees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from compatcheck.model.findings import FeatureState, Place
from compatcheck.model.guards import IMPORT_ERRORS, Fallback, FallbackKind, Guard
from compatcheck.model.queries import Failure, FailureKind, Verdict


class Role(StrEnum):
    """Why a version is checked."""

    RUNS = "runs"
    FLOOR = "floor"
    NEWEST = "newest"


@dataclass(frozen=True)
class CheckedVersion:
    """One version of one distribution, and the declaration that led to it."""

    distribution: str
    version: str
    role: Role = Role.RUNS
    declared_at: Place | None = None  # None for a dependency of a dependency that nothing pins
    specifier: str = ""
    alternative: str | None = None  # such as `extra "cpu"`
    outright: bool = False  # the main declarations install it
    chosen: bool = False  # nothing pins it, so it is the one that a fresh install gets
    locked: bool = False  # a lock or a constraint keeps the floor from being installed


@dataclass(frozen=True)
class Outcome:
    """The verdict on one use at one version."""

    checked: CheckedVersion
    verdict: Verdict
    failure: Failure | None = None


@dataclass(frozen=True)
class LibraryUse:
    """An import, an attribute or a call that starts from a library."""

    api: str
    place: Place
    scope: str
    library: str  # the import name
    is_import: bool
    guarded: bool
    conditional: bool  # behind a guard's flag or handler, or a test of a version or the platform
    verdict: Verdict  # at the version that runs
    reason: str  # why it is unknown
    checked: CheckedVersion | None  # None where no wheel could be read
    distribution: str | None  # None where nothing declares or supplies the library
    declared_at: Place | None
    outright: bool  # the main declarations install it
    required_elsewhere: bool = False  # they require it behind a marker, for some Pythons or platforms


class Handling(StrEnum):
    """What becomes of the exception that a failing use raises."""

    UNGUARDED = "unguarded"
    CAUGHT = "caught"
    ESCAPES = "escapes"  # an import guard stands around it, and catches something else


@dataclass(frozen=True)
class Catcher:
    """The handler around a failing use."""

    place: Place
    body: Place | None
    catches: tuple[str, ...]
    guard: Guard
    fallback: Fallback


@dataclass(frozen=True)
class NearestRelease:
    """The release nearest to a failing one that has the API."""

    version: str
    newer: bool


@dataclass(frozen=True)
class FailingUse:
    """A use that is proven to fail at one checked version or more."""

    api: str
    place: Place  # the name that fails; or, with `inner`, the guarded import of the project's own module
    scope: str
    import_time: bool
    outcomes: tuple[Outcome, ...]  # one for each version that reaches it
    handling: Handling = Handling.UNGUARDED
    catcher: Catcher | None = None
    rescued: bool = False  # an alternative or another attempt takes over
    inner: Place | None = None  # where the use stands in the project's own module
    nearest: NearestRelease | None = None
    homes: tuple[str, ...] = ()  # the modules of that wheel where the name lives now
    culprit: CheckedVersion | None = None  # for a broken dependency, the wheel that lacks something
    unverified_release: str | None = None  # without `nearest`, the nearest release that may have the API
    no_release_has_it: bool = False  # every release that the target can install was searched, and lacks it
    gate: str | None = None  # for a patch, the option that asks for it
    is_inferred: bool = False  # its value was followed through the project's code

    @property
    def worst(self) -> Outcome:
        """The first absence, at a version that runs if there is one."""
        absences = [outcome for outcome in self.outcomes if outcome.failure]
        return min(absences, key=lambda outcome: outcome.checked.role is not Role.RUNS)

    @property
    def failure(self) -> Failure:
        failure = self.worst.failure
        assert failure is not None
        return failure

    @property
    def fails_where_it_runs(self) -> bool:
        return self.worst.checked.role is Role.RUNS

    @property
    def fails_everywhere(self) -> bool:
        return all(outcome.failure for outcome in self.outcomes)

    @property
    def escapes_guard(self) -> bool:
        """Its guard is there for a missing API, and lets this one's exception through."""
        return self.handling is Handling.ESCAPES and self.failure.kind not in (FailureKind.CALL, FailureKind.BROKEN)

    @property
    def disables_guard(self) -> bool:
        """Its guard always falls back, or does so in silence at the version that runs."""
        if self.catcher is None or self.handling is not Handling.CAUGHT or self.rescued:
            return False
        if self.failure.kind is FailureKind.BROKEN or not self.fails_where_it_runs:
            return False
        is_silent = self.catcher.fallback.kind is FallbackKind.SILENT
        if self.failure.kind is FailureKind.CALL:
            # A direct call that no version takes is a `bad-call` wherever it stands, as baselines record it.
            is_swallowed = self.is_inferred if self.fails_everywhere else is_silent
            return is_swallowed and "TypeError" not in self.catcher.catches
        return self.fails_everywhere or is_silent


@dataclass(frozen=True)
class CheckedGuard:
    """A guard around an import or a probe, with the verdicts on what it attempts."""

    path: str
    place: Place  # the `except` or `with` line that takes the failure, or the probe's call
    guard: Guard
    fallback: Fallback
    uses: tuple[LibraryUse, ...]  # of libraries, in its attempt; none where it guards only the project's own modules
    state: FeatureState
    always_works: bool  # every version that the project allows is installed and has all that it attempts
    is_needed: bool  # a floor is proven to lack what it attempts
    covered: bool  # a proven failure is reported for it, so it gets no warning as well

    @property
    def scope(self) -> str:
        """The dotted name of the enclosing function or class."""
        return self.guard.site.scope

    @property
    def imports(self) -> tuple[str, ...]:
        """What the attempt imports from outside the standard library, or what the probe asks."""
        return self.guard.imports

    @property
    def is_probe(self) -> bool:
        """Whether it is a call such as `hasattr`, which has no handler."""
        return self.guard.is_probe

    @property
    def shape(self) -> str:
        """The same for copies of a guard, whatever their layout. Empty where it imports nothing."""
        return self.guard.shape

    @property
    def takes_import_errors(self) -> bool:
        """Whether it is a `try` or `suppress` around something that may be absent, and absorbs its failure."""
        if self.is_probe or self.fallback.handler is None or not self.imports:
            return False
        return self.guard.handlers[self.fallback.handler].takes(*IMPORT_ERRORS)


@dataclass(frozen=True)
class Problem:
    """A declaration or a file that can't be read."""

    place: Place
    message: str
    help: str = ""
    distribution: str | None = None
    cause: str | None = None  # the same for those that one setting may fix


@dataclass(frozen=True)
class UndeclaredLibrary:
    """A library that the project imports, and that nothing declares or supplies."""

    name: str
    imports: tuple[LibraryUse, ...]  # by path and line
    remedy: str  # the settings line that would get it checked


@dataclass(frozen=True)
class DeprecatedUse:
    """A use that the version which runs is certain to warn about."""

    api: str
    place: Place
    scope: str
    checked: CheckedVersion
    category: str  # the warning's class
    advice: str  # the library's own words, with "..." for each part that is computed; may be empty
    is_call: bool  # the warning comes from the call, and may be about one argument only


@dataclass(frozen=True)
class Evidence:
    """What a rule judges. Each tuple is in the order of paths and lines."""

    failing: tuple[FailingUse, ...]
    guards: tuple[CheckedGuard, ...]
    undeclared: tuple[UndeclaredLibrary, ...]
    pin_problems: tuple[Problem, ...]
    unreadable_files: tuple[Problem, ...]
    uses: Callable[[], Iterator[LibraryUse]]  # every use of a library; made on demand, as there are many
    deprecated: tuple[DeprecatedUse, ...] = ()
