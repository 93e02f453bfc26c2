"""Reads an earlier commit with git's plumbing commands, which write nothing to the repository."""

import contextlib
import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_within
from compatcheck.support.tracked import git_variables

_LINK, _SUBMODULE = "120000", "160000"
# Larger files of other kinds are data. A check never reads them, so they are exported empty.
_LARGEST_OTHER_FILE = 1 << 20
_READ_SUFFIXES = (
    ".py",
    ".pyi",
    ".ipynb",
    ".whl",
    ".tar.gz",
    ".zip",
    ".lock",
    ".toml",
    ".txt",
    ".json",
    ".yml",
    ".yaml",
)


class _TreeEntry(NamedTuple):
    mode: str
    object_id: str
    path: str


class Repository:
    """A git working tree. Paths are relative to `top`, with `/`."""

    def __init__(self, top: str) -> None:
        self.top = top

    @classmethod
    def holding(cls, folder: str) -> "Repository":
        try:
            top = cls(folder)._text("rev-parse", "--show-toplevel").removesuffix("\n")
        except CompatcheckError as error:
            raise CompatcheckError(f"--since needs a git repository: {error}") from error
        return cls(os.path.realpath(top))

    def merge_base(self, revision: str) -> str:
        """The commit where HEAD's history left that of `revision`."""
        commit = self._optional("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        is_shallow = self._optional("rev-parse", "--is-shallow-repository") == "true"
        deepen = "; this clone is shallow, so also run `git fetch --unshallow`" * is_shallow
        if not commit:
            raise CompatcheckError(
                f"--since: git doesn't know the revision `{revision}`: "
                f"check its spelling, or fetch it with `git fetch`{deepen}"
            )
        if base := self._optional("merge-base", commit, "HEAD"):
            return base
        advice = "fetch the history with `git fetch --unshallow`" if is_shallow else "name a branch that HEAD came from"
        raise CompatcheckError(f"--since: `{revision}` and HEAD have no commit in common: {advice}")

    def changes(self, commit: str) -> dict[str, str]:
        """Each path in `commit` that the working tree may have changed, with its path now."""
        fields = iter(self._fields("diff-index", "-z", "--name-status", "--find-renames", commit, "--"))
        changed = {}
        for status in fields:
            path = next(fields)
            changed[path] = next(fields) if status.startswith("R") else path
        return changed

    def export(self, commit: str, folder: str) -> None:
        """Write the files of `commit` into `folder`, and link to the ignored ones, such as a folder of built wheels."""
        changed, from_git, links = self.changes(commit), [], []
        for entry in self._entries(commit):
            source, target = os.path.join(self.top, entry.path), os.path.normpath(os.path.join(folder, entry.path))
            if not is_within(target, folder):
                continue
            os.makedirs(os.path.dirname(target), exist_ok=True)
            if entry.mode == _SUBMODULE:
                _export_submodule(source, entry.object_id, target)
            elif entry.mode == _LINK:
                links.append(entry)
            elif entry.path in changed:
                from_git.append(entry)
            elif os.path.isfile(source):  # unlike the blob, it has been through filters such as Git LFS
                _copy(source, target)
        for entry, content in self._contents(from_git):
            with open(os.path.join(folder, entry.path), "wb") as file:
                file.write(content)
        # Links come last, so that no file is written through one.
        targets = {entry.path: os.fsdecode(content) for entry, content in self._contents(links)}
        targets |= {path.rstrip("/"): os.path.join(self.top, path) for path in self._ignored()}
        for path, target in targets.items():
            link = os.path.join(folder, path)
            if is_within(os.path.realpath(os.path.dirname(link)), folder):
                with contextlib.suppress(OSError):
                    os.symlink(target, link)

    def _entries(self, commit: str) -> Iterator[_TreeEntry]:
        for line in self._fields("ls-tree", "-r", "-z", commit):
            description, _, path = line.partition("\t")
            mode, _, object_id = description.split()
            yield _TreeEntry(mode, object_id, path)

    def _ignored(self) -> list[str]:
        return self._fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")

    def _contents(self, entries: list[_TreeEntry]) -> Iterator[tuple[_TreeEntry, bytes]]:
        wanted = "".join(f"{entry.object_id}\n" for entry in entries).encode()
        output = io.BytesIO(self._run("cat-file", "--batch", given=wanted) if entries else b"")
        for entry in entries:
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise CompatcheckError(f"--since: this clone lacks the earlier {entry.path}: run `git fetch --refetch`")
            yield entry, output.read(int(size) + 1)[:-1]

    def _fields(self, *arguments: str) -> list[str]:
        return self._text(*arguments).split("\0")[:-1]

    def _optional(self, *arguments: str) -> str:
        """The command's one line of output, or nothing if it fails."""
        try:
            return self._text(*arguments).strip()
        except CompatcheckError:
            return ""

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments))

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        command = ["git", "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(command, cwd=self.top, env=git_variables(), input=given, capture_output=True)
        except FileNotFoundError:
            raise CompatcheckError("git is not installed") from None
        if done.returncode:
            raise CompatcheckError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout


def _export_submodule(source: str, commit: str, target: str) -> None:
    os.makedirs(target, exist_ok=True)
    if os.path.exists(os.path.join(source, ".git")):
        try:
            Repository(source).export(commit, target)
        except CompatcheckError as error:
            raise CompatcheckError(f"--since: fetch commit {commit} of the submodule {source} ({error})") from error


def _copy(source: str, target: str) -> None:
    if source.endswith(_READ_SUFFIXES) or os.path.getsize(source) <= _LARGEST_OTHER_FILE:
        with contextlib.suppress(PermissionError):  # the check of the working tree reports it
            shutil.copyfile(source, target)
    else:
        open(target, "wb").close()
