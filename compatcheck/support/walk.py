"""The files of a project, without environments and what git or the user leaves out."""

import functools
import os
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from compatcheck.support.errors import CompatcheckError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

SOURCE_SUFFIXES = (".py", ".ipynb")

_TOOL_FOLDERS = {
    *(".git", ".hg", ".svn", ".bzr", ".jj"),
    *(".tox", ".nox", ".venv", ".direnv", ".pixi", ".eggs", "__pypackages__", "site-packages", "node_modules"),
    *("__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".hypothesis", ".ipynb_checkpoints"),
}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_WILDCARD = re.compile(r"\[.*\]|\\.|[*?]")


def project_files(root: str, exclude: Sequence[str], skipped: Collection[str] = ()) -> list[str]:
    """Every file under `root`: relative, with `/`, sorted. Links to folders are not followed, as in git."""
    globs = [glob.removeprefix("./") for glob in exclude]
    excluded = _Patterns("", globs)
    files: list[str] = []
    pending: list[tuple[str, tuple[_Patterns, ...]]] = [("", ())]
    while pending:
        folder, ignores = pending.pop()
        names = _names_in(root, folder)
        if folder and _ENVIRONMENT_MARKS.intersection(name.rstrip("/") for name in names):
            continue
        if ".gitignore" in names:
            ignores = (*ignores, _Patterns(folder, _lines_of(os.path.join(root, folder, ".gitignore"))))
        # Declarations are often committed in spite of a pattern such as `*.txt`, so only code is left out.
        hidden = _matches(ignores, folder, [name for name in names if name.endswith(("/", *SOURCE_SUFFIXES))])
        hidden |= _matches([excluded], folder, names)
        for name in names:
            path = folder + name
            if name in hidden or any(fnmatchcase(path.rstrip("/"), glob) for glob in globs):
                continue
            if name[-1] == "/":
                pending.append((path, ignores))
            else:
                files.append(path)
    return sorted(set(files).difference(skipped) if skipped else files)


def _names_in(root: str, folder: str) -> list[str]:
    """The names of a folder's entries, with `/` after each folder's."""
    try:
        with os.scandir(os.path.join(root, folder)) as entries:
            names = [entry.name + "/" if entry.is_dir(follow_symlinks=False) else entry.name for entry in entries]
    except OSError as error:
        if folder and isinstance(error, FileNotFoundError):
            return []  # a build or a test run removed it just now
        advice = "; make it readable or add it to `exclude`" if folder else ""
        raise CompatcheckError(f"can't list the folder {folder or root}: {error.strerror}{advice}") from error
    return [name for name in names if name[-1] != "/" or not _is_tool_folder(name[:-1])]


def _is_tool_folder(name: str) -> bool:
    return name in _TOOL_FOLDERS or name.endswith((".egg-info", ".dist-info"))


def _lines_of(path: str) -> list[str]:
    if os.path.islink(path) or not os.path.isfile(path):  # git follows no link here, and a pipe would block
        return []
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read().split("\n")
    except OSError:
        return []  # more is checked, never less


class _Pattern(NamedTuple):
    line: str
    last_part: str
    literal: str  # text that every matching name holds


class _Patterns:
    """Patterns in git's syntax, for the paths under one folder."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._folder = folder
        self._patterns = [self._parse(line) for line in lines if line.strip() and line[0] != "#"]

    @staticmethod
    def _parse(line: str) -> _Pattern:
        last_part = line.removeprefix("!").rstrip().rstrip("/").rpartition("/")[2]
        literal = max(_WILDCARD.split(last_part), key=len)
        return _Pattern(line, "*" if "\\" in last_part or "[^" in last_part else last_part, literal)

    def verdicts(self, folder: str, names: Sequence[str]) -> Iterable[tuple[str, bool]]:
        """Whether each name is left out, for the names that some pattern speaks of."""
        # Most patterns match nothing, and this sieve is far cheaper than loading pathspec and compiling them all.
        joined = "".join(names)
        near = [pattern for pattern in self._patterns if pattern.literal in joined]
        for name in names if near else ():
            lines = tuple(pattern.line for pattern in near if fnmatchcase(name.rstrip("/"), pattern.last_part))
            verdict = _spec(lines).check_file(folder[len(self._folder) :] + name).include if lines else None
            if verdict is not None:
                yield name, verdict


def _matches(layers: Sequence[_Patterns], folder: str, names: Sequence[str]) -> set[str]:
    verdicts = dict(verdict for patterns in layers for verdict in patterns.verdicts(folder, names))
    return {name for name, left_out in verdicts.items() if left_out}


@functools.cache
def _spec(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        # Git passes over a malformed pattern too.
        return GitIgnoreSpec([pattern for line in lines if len(lines) > 1 for pattern in _spec((line,)).patterns])
