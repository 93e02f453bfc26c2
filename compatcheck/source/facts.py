"""Plain, cacheable facts about one file of the project. They depend on its bytes alone.

Lines and columns start at 1, and columns count code points. A notebook's lines count through all its code cells.
"""

from enum import StrEnum
from typing import NamedTuple

from msgspec import field

from compatcheck.model.guards import Guard, GuardId
from compatcheck.source.objects.model import ObjectFacts
from compatcheck.support.records import Record


class Use(NamedTuple):
    """An import, a chain of attributes or a call that starts from an absolute import.

    A big project has hundreds of thousands, so this is a flat tuple.
    """

    query: str  # `Query.text`
    # The first step that is written here, or AT_IMPORT where the use is the import. Earlier steps belong to the
    # import or assignment that bound the name, and are reported there.
    first_step: int
    context: int  # the position in `FileFacts.contexts`
    line: int
    # `line:column:end_column` for each step from `first_step` on, so for the imported name where the use is the
    # import. A final call has one for its surplus end (the last positional argument, else the parentheses), then
    # one for each keyword.
    marks: str

    def mark(self, position: int) -> tuple[int, int, int]:
        line, column, end_column = map(int, self.marks.split(" ")[position].split(":"))
        return line, column, end_column


class LostUse(NamedTuple):
    """A run of attributes or a call on a value that comes from an import, and whose type was lost on the way."""

    origin: str  # the import, as `Query.text`
    api: str
    line: int
    reason: str


class TemporaryPatch(NamedTuple):
    """What `mock.patch`, `monkeypatch.setattr` or their like set, to undo it later."""

    names: tuple[str, ...]  # as in `FileFacts.patches`
    attributes: tuple[str, ...]  # as in `FileFacts.assigned`
    scope: str
    lines: tuple[int, int] | None  # the first and last; None where it outlives its function, as a fixture's does
    creates: bool = True  # it may add a name that is absent


class ConditionKind(StrEnum):
    FAILED = "failed"  # in a guard's handler, or in the branch for a probe that said no
    SUCCEEDED = "succeeded"  # in a guard's `else`, or behind its probe or flag
    TEST = "test"  # behind a test of a library's version or presence, the Python version or the platform


class Condition(Record, frozen=True):
    """Something that must hold for code to be reached."""

    kind: ConditionKind
    guard: GuardId | None = None
    # For TEST: a program that stands alone, with the imports and assignments that the test needs, and whose last
    # statement is an expression that is true where the code is reached.
    program: str = ""
    libraries: tuple[str, ...] = ()  # the top-level names that `program` imports


# Nothing binds this name, so the program has no value.
UNDECIDABLE = Condition(ConditionKind.TEST, program="undecidable")


class Context(NamedTuple):
    """Where a use stands. Nothing under `TYPE_CHECKING` is a use."""

    scope: str  # the dotted name of the enclosing function or class; empty at module level
    import_time: bool  # it runs when the file is imported
    guards: tuple[GuardId, ...] = ()  # those whose attempt holds it, within one function, innermost first
    conditions: tuple[Condition, ...] = ()
    # Tests that `Codebase` has yet to turn into conditions. In each group one must hold. A number counts from 1
    # in `FileFacts.tests`, and is negative where that test must be false.
    tests: tuple[tuple[int, ...], ...] = ()
    annotation: bool = False  # which Python 3.14 and later don't evaluate


class Import(NamedTuple):
    """One name of an import statement, or an `import_module` call."""

    module: str  # with its leading dots, if it is relative
    name: str | None  # after `from module import`; may be `*`
    bound: str  # the name that it binds, if any
    context: int
    line: int
    column: int
    end_column: int


class ImportedValue(NamedTuple):
    """A value that a slice takes from another module, which may be a library's or the project's."""

    module: str  # as in `Import`; empty for a name that can only come from a star import
    name: str | None
    attributes: tuple[str, ...]


class Slice(NamedTuple):
    """An expression, cut out of its file with the statements that it depends on."""

    value: str  # empty where it can't stand alone
    environmental: bool  # it plainly depends on a version, the platform or what is installed
    statements: str = ""
    needs: tuple[ImportedValue, ...] = ()  # the code spells each as a call: `_need0()`, `_need1()`, ...
    imports: tuple[str, ...] = ()  # the modules that `statements` import


class IgnoreComment(Record, frozen=True):
    """A `# compatcheck: ignore[rule, ...]`, with the lines of the statement or clause that it stands on."""

    line: int
    column: int
    rules: tuple[str, ...]
    first_line: int
    last_line: int


class Unreadable(Record, frozen=True):
    line: int
    reason: str
    lasting: bool = True  # it follows from the file's bytes, so the result may be kept


class FileFacts(Record, frozen=True):
    uses: tuple[Use, ...] = ()  # in the order of the source
    contexts: tuple[Context, ...] = ()
    guards: tuple[Guard, ...] = ()  # sorted by id
    patches: tuple[str, ...] = ()  # dotted names that the file assigns on what it imports; `kit.*` for `setattr`
    replacements: tuple[str, ...] = ()  # the same, where it first reads the original
    written_slots: dict[str, tuple[str, ...]] = field(default_factory=dict)  # these two as in `PatchOwners`
    passed_imports: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ignores: tuple[IgnoreComment, ...] = ()
    cell_starts: tuple[tuple[int, int], ...] = ()  # for a notebook: each code cell's number and first line
    unreadable: Unreadable | None = None
    imports: tuple[Import, ...] = ()  # from outside the standard library
    standard_imports: tuple[Import, ...] = ()  # of the modules that only some Pythons have
    tests: tuple[Slice, ...] = ()
    definitions: tuple[tuple[str, Slice], ...] = ()  # module-level names that another file's tests may need
    assigned: tuple[str, ...] = ()  # attributes that the file sets on objects other than `self`
    temporary_patches: tuple[TemporaryPatch, ...] = ()
    defined: frozenset[str] = frozenset()  # the module-level names that something other than an import binds
    exports: frozenset[str] | None = None  # `__all__`, where the file spells it out
    objects: ObjectFacts = field(default_factory=ObjectFacts)
    # Few files' summaries are needed in a run, so these stay encoded until `Codebase` is asked for them.
    functions: str = "[]"  # each `FunctionSummary`
    imported_flags: str = "[]"  # each `ImportedFlag`
    helper_calls: str = "[]"  # each `HelperCall`
