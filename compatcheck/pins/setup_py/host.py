"""Evaluates a setup script over a read-only view of the tree, and catches its `setup()` calls."""

import os
import posixpath
from collections.abc import Collection, Sequence

from compatcheck.cache.observations import observed
from compatcheck.evaluate import (
    Arguments,
    Host,
    Keywords,
    LimitError,
    Location,
    Machine,
    Native,
    RaisedError,
    load,
    new_machine,
    room_to_work,
)
from compatcheck.pins.confinement import may_read
from compatcheck.pins.documents import Document, UnreadableFileError
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.setup_py import stand_ins
from compatcheck.pins.setup_py.script import SetupCall

# A script that imports its own package for the version must not have all of it evaluated.
MAX_MODULES = 30

_SETUP_FUNCTIONS = ("setuptools.setup", "distutils.core.setup", "skbuild.setup", "numpy.distutils.core.setup")


class SetupHost(Host):
    """One evaluation of the script at `path`, whose text is `text`. It also finds the `supposed` file."""

    def __init__(self, parsed: ParsedFile, path: str, text: str, supposed: Document | None = None) -> None:
        self.target = parsed.target
        self.calls: list[SetupCall] = []
        self.documents: dict[str, Document] = {}  # the other files that were read
        self.not_found: dict[str, None] = {}  # the paths that were looked for in vain, in order
        self._parsed, self._text, self._supposed = parsed, text, supposed
        self._script, self._root = _posix(parsed.absolute(path)), _posix(parsed.root)
        self._folder = _posix(parsed.absolute(parsed.folder))
        self._search_path = [self._folder]
        self._folders: dict[str, Collection[str] | None] = {}
        self._is_settled = False
        self.models = {
            **stand_ins.models(),
            **{name: Native(self._note_call) for name in _SETUP_FUNCTIONS},
            "sys.path": self._search_path,
        }

    @property
    def roots(self) -> Sequence[str]:  # type: ignore[override]
        folder = self._folder
        added = (posixpath.normpath(posixpath.join(folder, item)) for item in self._search_path if type(item) is str)
        return [folder, *(item for item in added if item.startswith(f"{self._root}/")), self._root]

    def run(self) -> RaisedError | None:
        """The error that is certain to end the script, if there is one."""
        with room_to_work():
            machine = new_machine(self)
            stand_ins.load_library(machine)
            return load(machine, "__main__", Location(self._script)).error

    def supposing(self, path: str, text: str) -> "SetupHost":
        """Another evaluation of the script, in which a missing file is there."""
        return SetupHost(self._parsed, posixpath.relpath(self._script, self._root), self._text, Document(path, text))

    def relative(self, path: str) -> str | None:
        """An evaluator's path as the root's, if it is that of a real file."""
        return posixpath.relpath(path, self._root) if path and path != stand_ins.LIBRARY_PATH else None

    def read(self, path: str) -> bytes | None:
        if path == stand_ins.LIBRARY_PATH:
            return stand_ins.LIBRARY
        if path == self._script:
            return _as_utf_8(self._text)
        name = posixpath.relpath(path, self._root)
        if self._supposed and name == self._supposed.path:
            return self._supposed.text.encode()
        if self._note_if_missing(name):
            return None
        if name not in self.documents:
            if name.endswith(".py") and self._is_over_the_limit(path):
                raise LimitError(f"needs more than {MAX_MODULES} of the project's modules")
            try:
                self.documents[name] = self._parsed.read(name)
            except UnreadableFileError as error:
                raise LimitError(f"reads {name}, but {error}") from error
        return _as_utf_8(self.documents[name].text)

    def entries(self, folder: str) -> Collection[str] | None:
        if folder not in self._folders:
            self._folders[folder] = self._list(posixpath.relpath(folder, self._root))
        return self._folders[folder]

    def _list(self, name: str) -> list[str] | None:
        try:
            names = os.listdir(observed(folder := self._parsed.absolute(name)))
            names = names if may_read(folder) else []
        except (OSError, ValueError):
            names = None
            self._note_if_missing(name)  # any test for a path first asks whether it is a folder
        prefix = "" if name == "." else f"{name}/"
        if self._supposed and self._supposed.path.startswith(prefix):
            return list({*(names or ()), self._supposed.path.removeprefix(prefix).partition("/")[0]})
        return names

    def _note_if_missing(self, name: str) -> bool:
        if is_missing := not os.path.isfile(observed(self._parsed.absolute(name))):
            self.not_found[name] = None
        return is_missing

    def _is_over_the_limit(self, path: str) -> bool:
        is_beside_script = posixpath.dirname(path) == self._folder
        return not is_beside_script and sum(name.endswith(".py") for name in self.documents) >= MAX_MODULES

    def _note_call(self, machine: Machine, _: Arguments, keywords: Keywords) -> None:
        """Calls in branches that can't be distinguished are all kept, and none after one that is certain."""
        frame = machine.frame
        while frame.source.path != self._script and frame.caller:
            frame = frame.caller
        if not self._is_settled:
            self.calls.append(SetupCall(frame.line, {key: _frozen(value, {}) for key, value in keywords.items()}))
        self._is_settled = self._is_settled or machine.journal is None


def _frozen(value: object, copies: dict[int, object], depth: int = 4) -> object:
    """A copy, since the evaluator takes back what a branch has done to a list or a table. Each is copied once."""
    if not depth or not isinstance(value, dict | list):
        return value
    if id(value) not in copies:
        copies[id(value)] = value  # for one that holds itself
        if isinstance(value, dict):
            copies[id(value)] = {key: _frozen(item, copies, depth - 1) for key, item in value.items()}
        else:
            copies[id(value)] = [_frozen(item, copies, depth - 1) for item in value]
    return copies[id(value)]


def _as_utf_8(text: str) -> bytes:
    """The text is decoded already, so its coding comment must no longer count."""
    *head, rest = text.split("\n", 2)
    head = [line.replace("coding", "") if line.startswith("#") else line for line in head]
    return "\n".join([*head, rest]).encode(errors="replace")


def _posix(path: str) -> str:
    return os.path.splitdrive(os.path.normpath(path))[1].replace(os.sep, "/")
