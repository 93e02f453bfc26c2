"""What a project declares, and which declaration wins."""

from enum import StrEnum

from compatcheck.model.findings import Place
from compatcheck.pins.index_options import IndexOptions
from compatcheck.support.records import Record


class PinKind(StrEnum):
    REQUIRED = "required"
    EXTRA = "extra"
    GROUP = "group"
    FILE = "file"  # a requirements file that no manifest reads
    CONSTRAINT = "constraint"
    LOCK = "lock"
    COMMAND = "command"  # an install command in a Dockerfile, a workflow or a script


LIMIT_KINDS = (PinKind.CONSTRAINT, PinKind.LOCK)  # they narrow a version, and install nothing


class Installer(StrEnum):
    PIP = "pip"
    UV = "uv"
    POETRY = "Poetry"
    PDM = "PDM"
    PIPENV = "Pipenv"
    PIXI = "pixi"


class Pin(Record, frozen=True):
    """One declaration of one distribution."""

    name: str  # normalised
    specifier: str  # PEP 440; empty for any version
    kind: PinKind
    path: str  # relative to the root; for `--with`, the settings file or the word `--with`
    line: int
    project: str = "."
    marker: str | None = None
    group: str | None = None  # the extra's or group's name
    extras: tuple[str, ...] = ()
    url: str | None = None  # a direct reference: an absolute `file:` URL, or any other; may hold a credential
    index: str | None = None  # the address of the one index that it must come from
    hashes: tuple[str, ...] = ()  # sha256, in hex
    files: tuple[str, ...] = ()  # the addresses of its wheels, where a lock gives those and no index
    from_conda: bool = False  # conda installs it, and a wheel of that version only stands in
    is_forced: bool = False  # by `with`, whatever else is declared
    overrides: str | None = None  # whose requirements on it are replaced: one distribution's, or `EVERY_NAME`
    indexes: IndexOptions | None = None  # the options of its side file or command, which apply to it alone
    ignores: tuple[str, ...] = ()  # the rules that a `# compatcheck: ignore[...]` on its line names
    undetermined: bool = False  # a command whose version is only known when it runs

    @property
    def place(self) -> Place:
        return Place(self.path, self.line)


class PinProblem(Record, frozen=True):
    """A declaration that can't be read, or that contradicts another."""

    place: Place
    message: str
    help: str
    ignores: tuple[str, ...] = ()
    distribution: str | None = None


class EffectiveRequirement(Record, frozen=True):
    """All the declarations that apply to one distribution in one alternative, on the target."""

    name: str
    specifier: str  # what the version that runs satisfies
    decided_by: Pin  # the declaration that decides that version
    outright: bool  # the main declarations require it
    range_pin: Pin | None = None  # the declared range, where there is one; it sets the floor, if any does
    declared_range: str = ""  # all the declared ranges together, without locks and constraints
    locked: bool = False  # a lock, a constraint or an exact pin elsewhere keeps the floor from being installed
    extras: tuple[str, ...] = ()
    alternative: str | None = None  # unless outright: where it comes from, such as `extra "cpu"` or a side file

    @property
    def is_from_command(self) -> bool:
        return self.alternative is not None and self.decided_by.kind is PinKind.COMMAND


class UnusedPin(Record, frozen=True):
    """A declaration that gives no version to check, and still explains where a library comes from."""

    pin: Pin
    reason: str  # continues "PLACE declares NAME, but"; empty where another declaration decides the version
    is_binding: bool = False  # the library is unverified even if another wheel depends on it


class DependencyOverride(Record, frozen=True):
    """Replaces what other distributions require of one distribution."""

    name: str
    parent: str  # whose requirement is replaced, or `EVERY_NAME`
    specifier: str | None  # None where the requirement is dropped


class DeclarationScope(Record, frozen=True):
    """The declarations that govern a folder, or a single script with a PEP 723 header."""

    path: str  # "." for the root
    project: str
    requirements: tuple[EffectiveRequirement, ...]  # several with one name are alternatives
    limits: tuple[
        EffectiveRequirement, ...
    ] = ()  # constraints and lock entries on distributions that nothing here asks for
    import_roots: tuple[str, ...] = (".",)  # the folders that hold the project's own top-level modules
    own_distributions: tuple[str, ...] = ()  # built from this tree, so never fetched
    installer: Installer = Installer.PIP
    options: tuple[IndexOptions, ...] = ()  # from each source of the installer's settings, the strongest first
    overrides: tuple[DependencyOverride, ...] = ()
    forks: tuple[str, ...] = ()  # the alternatives for which the lock holds other versions
    python: tuple[int, int, int] | None = None  # where it is not the root's
    unused_pins: tuple[UnusedPin, ...] = ()
    sibling_packages: tuple[tuple[str, str], ...] = ()  # of the repository's other projects: a name and its folder
    sibling_distributions: tuple[str, ...] = ()
    marked: tuple[str, ...] = ()  # what the main declarations require behind a marker, even one that doesn't hold


class Declarations(Record, frozen=True):
    """Everything declared under the root."""

    pins: tuple[Pin, ...]  # those whose marker is false on the target too
    problems: tuple[PinProblem, ...]
    scopes: tuple[DeclarationScope, ...]  # the root's comes first
    notices: tuple[str, ...] = ()  # of settings that could not be followed

    def scope_of(self, path: str) -> DeclarationScope:
        """The scope nearest above the source file at `path`."""
        above = (scope for scope in self.scopes[1:] if f"{path}/".startswith(f"{scope.path}/"))
        return max(above, key=lambda scope: len(scope.path), default=self.scopes[0])
