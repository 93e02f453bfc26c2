"""`open`, `os.path`, `glob` and `pathlib`, over the host's read-only files."""

import fnmatch
import io
import posixpath
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.limits import ScanLimitError
from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.objects import Arguments, Keywords, Native
from compatcheck.evaluate.domain.values import Operand, Value
from compatcheck.evaluate.interpreter import plain

Path = str | PurePosixPath


def _absolute(machine: Machine, path: Path) -> str:
    return posixpath.normpath(posixpath.join(machine.host.roots[0], path))


def _is_visible(machine: Machine, path: str) -> bool:
    return any(f"{path}/".startswith(f"{root.rstrip('/')}/") for root in machine.host.roots)


def _outside(machine: Machine) -> Value:
    return machine.unknown("it depends on files outside those that are checked")


def read_bytes(machine: Machine, path: Path) -> Value:
    where = _absolute(machine, path)
    if not _is_visible(machine, where):
        return _outside(machine)
    machine.spend(20)
    machine.files_read += 1
    if machine.files_read > limits.FILES_READ and not machine.host.is_eager:
        raise ScanLimitError("reads too many files")
    data = machine.host.read(where)
    if data is None:
        raise machine.error(FileNotFoundError, f"no such file: {path}")
    return data


def read_text(machine: Machine, path: Path, encoding: str | None = None, *_: Value, **__: Value) -> Value:
    data = read_bytes(machine, path)
    if not isinstance(data, bytes):
        return data
    return data.decode(encoding or "utf-8-sig", "replace").replace("\r\n", "\n")


def _open(
    machine: Machine, file: Path, mode: str = "r", *rest: Value, encoding: str | None = None, **_: Value
) -> Value:
    if set(mode) - set("rtbU"):
        return machine.unknown("it is a file that is written")
    if "b" in mode:
        data = read_bytes(machine, file)
        return BinaryFile(data) if isinstance(data, bytes) else data
    text = read_text(machine, file, encoding or next((part for part in rest if isinstance(part, str)), None))
    return io.StringIO(text) if isinstance(text, str) else text


class BinaryFile(io.StringIO):
    """A file opened for bytes. It shares a type with text files, so that both are handled alike."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._data = data

    def read(self, size: int | None = -1, /) -> Operand:
        return self._data

    def readlines(self, hint: int = -1, /) -> Operand:
        return self._data.splitlines(keepends=True)

    def __iter__(self) -> Operand:
        return iter(self.readlines())


def _is_folder(machine: Machine, path: Path) -> Value:
    where = _absolute(machine, path)
    return machine.host.entries(where) is not None if _is_visible(machine, where) else _outside(machine)


def _exists(machine: Machine, path: Path) -> Value:
    is_folder = _is_folder(machine, path)
    folder, name = posixpath.split(_absolute(machine, path))
    return is_folder or name in machine.host.entries_for(folder, name.partition(".")[0])


def _is_file(machine: Machine, path: Path) -> Value:
    return _is_folder(machine, path) is not True and _exists(machine, path)


def _list(machine: Machine, path: Path = ".") -> Operand:
    where = _absolute(machine, path)
    if not _is_visible(machine, where) or (where in machine.host.roots and not machine.host.is_eager):
        return _outside(machine)
    entries = machine.host.entries(where)
    if entries is None:
        raise machine.error(FileNotFoundError, f"no such folder: {path}")
    machine.spend(len(entries))
    if len(entries) > 4 * limits.FILES_READ and machine.depth and not machine.host.is_eager:
        machine.files_read += limits.FILES_READ  # reading its files would only end at the limit
    return sorted(entries)


class _Entry(plain.Exposed):
    """`os.DirEntry`."""

    def __init__(self, path: str, is_folder: bool) -> None:
        self.path, self.name, self._is_folder = path, posixpath.basename(path), is_folder

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return self._is_folder

    def is_file(self, follow_symlinks: bool = True) -> bool:
        return not self._is_folder

    def __fspath__(self) -> str:
        return self.path


def _scan(machine: Machine, folder: Path = ".") -> Value:
    names = _list(machine, folder)
    paths = [posixpath.join(folder, name) for name in names] if isinstance(names, list) else None
    return names if paths is None else [_Entry(path, _is_folder(machine, path) is not False) for path in paths]


def _walk(machine: Machine, top: Path) -> Operand:
    entries = _scan(machine, top)
    if not isinstance(entries, list):
        return entries
    folders, files = ([entry.name for entry in entries if entry.is_dir() is wanted] for wanted in (True, False))
    below = [row for name in folders for row in _walk(machine, posixpath.join(top, name))]
    return [(str(top), folders, files), *below]


def _matches(machine: Machine, folder: str, parts: list[str]) -> list[str]:
    if not parts:
        return [folder] if _exists(machine, folder) is True else []
    part, *rest = parts
    if not set(part) & set("*?["):
        return _matches(machine, posixpath.join(folder, part or "/"), rest)
    names = _list(machine, folder) if _is_folder(machine, folder) is True else []
    children = [posixpath.join(folder, name) for name in fnmatch.filter(names, part) if not name.startswith(".")]
    found = _matches(machine, folder, rest) if part == "**" else []
    return found + [path for child in children for path in _matches(machine, child, parts if part == "**" else rest)]


def _glob(machine: Machine, pattern: Path, **_: Value) -> Value:
    if not _is_visible(machine, _absolute(machine, pattern)):
        return _outside(machine)
    return _matches(machine, "", str(pattern).split("/"))


def _as_paths(found: Value, folder: Path = "") -> Value:
    return [PurePosixPath(folder, path) for path in found] if isinstance(found, list) else found


PATH_METHODS: dict[str, Callable[..., Value]] = {
    "open": _open,
    "read_text": read_text,
    "read_bytes": read_bytes,
    "exists": _exists,
    "is_file": _is_file,
    "is_dir": _is_folder,
    "iterdir": lambda machine, path: _as_paths(_list(machine, path), path),
    "glob": lambda machine, path, pattern: _as_paths(_glob(machine, path / pattern)),
    "rglob": lambda machine, path, pattern: _as_paths(_glob(machine, path / "**" / pattern)),
    "resolve": lambda machine, path, **_: PurePosixPath(_absolute(machine, path)),
    "absolute": lambda machine, path: PurePosixPath(_absolute(machine, path)),
}


def call_method(machine: Machine, path: PurePosixPath, name: str, arguments: Arguments, keywords: Keywords) -> Value:
    method = partial(PATH_METHODS[name], machine) if name in PATH_METHODS else getattr(PurePosixPath, name)
    return plain.apply(machine, method, [path, *arguments], keywords)


def with_machine(function: Callable[..., Value]) -> Native:
    """A stand-in that takes the machine, and then arguments that are fully known."""
    return Native(lambda machine, *given: plain.apply(machine, partial(function, machine), *given), is_pure=True)


def models() -> dict[str, Value]:
    pure = ("join", "dirname", "basename", "split", "splitext", "normpath", "isabs")
    functions: dict[str, Callable[..., Value]] = {
        **dict.fromkeys(("builtins.open", "io.open", "codecs.open"), _open),
        **dict.fromkeys(("os.path.abspath", "os.path.realpath"), _absolute),
        **dict.fromkeys(("glob.glob", "glob.iglob"), _glob),
        "os.path.exists": _exists,
        "os.path.isfile": _is_file,
        "os.path.isdir": _is_folder,
        "os.listdir": _list,
        "os.scandir": _scan,
        "os.walk": _walk,
        "os.getcwd": lambda machine: machine.host.roots[0],
        "pathlib.Path.cwd": lambda machine: PurePosixPath(machine.host.roots[0]),
    }
    return {
        **{name: with_machine(function) for name, function in functions.items()},
        **{f"os.path.{name}": plain.native(getattr(posixpath, name)) for name in pure},
        **dict.fromkeys(("pathlib.Path", "pathlib.PurePath"), PurePosixPath),
        **dict.fromkeys(("os.sep", "os.path.sep"), "/"),
        **dict.fromkeys(("os.pardir", "os.path.pardir"), ".."),
        **dict.fromkeys(("os.curdir", "os.path.curdir"), "."),
        f"{PurePosixPath.__module__}.PurePosixPath()": plain.native(PurePosixPath),
        "os.fspath": plain.native(str),
        "os.linesep": "\n",
    }
