"""What one file declares, with the files that it reads. Every format's reader fills one in."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.model.findings import Place
from compatcheck.model.target import Target
from compatcheck.pins.commands.cache import CommandCache
from compatcheck.pins.documents import Document, Position, UnreadableFileError, read_document
from compatcheck.pins.index_options import EVERY_NAME, IndexOptions
from compatcheck.pins.markers import NEVER, all_of, extras_named
from compatcheck.pins.model import Installer, Pin, PinKind, PinProblem
from compatcheck.pins.requirement import (
    ParsedRequirement,
    absolute_url,
    is_project,
    parse_requirement,
    path_of,
)
from compatcheck.support.paths import is_outside, relative_path
from compatcheck.support.records import Record

_MAX_QUOTED = 100
_SECRETS = re.compile(r"(?<=//)\S*(?=@)|(?<=\?)\S+|[^\s/:]+:[^\s/]+(?=@)")


class FileRole(NamedTuple):
    """What a declaration is for."""

    kind: PinKind
    group: str | None = None
    overrides: str | None = None


class PackageSource(Record, frozen=True):
    """Where uv's `sources` table says that a distribution comes from."""

    url: str | None
    index: str | None
    marker: str | None
    only_for: str | None  # an extra or a group


REQUIRED = FileRole(PinKind.REQUIRED)
FILE = FileRole(PinKind.FILE)
CONSTRAINT = FileRole(PinKind.CONSTRAINT)
OVERRIDE = FileRole(PinKind.CONSTRAINT, overrides=EVERY_NAME)
LOCK = FileRole(PinKind.LOCK)
COMMAND = FileRole(PinKind.COMMAND)


@dataclass(eq=False)
class ParsedFile:
    """Paths are relative to the root. A pin with no name is a folder to install, such as `-e .`."""

    root: str
    target: Target
    folder: str  # the one that it governs
    project: str
    pins: list[Pin] = field(default_factory=list)
    problems: list[PinProblem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    indexes: IndexOptions = field(default_factory=IndexOptions)  # in pip's format, which every installer takes
    tool_options: dict[Installer, list[IndexOptions]] = field(default_factory=dict)  # in one installer's own table
    named_indexes: dict[str, str] = field(default_factory=dict)
    constraint_files: set[str] = field(default_factory=set)
    beside_manifest: bool = False
    command_cache: CommandCache = field(default_factory=CommandCache)
    python: str | None = None  # the specifier of the Python that it makes an environment with
    # The rest is known of manifests and script headers only.
    is_manifest: bool = False
    settled: set[PinKind] = field(default_factory=set)  # by pyproject.toml, so setup.py and setup.cfg can't add them
    name: str | None = None
    requires_python: str | None = None
    package_folders: list[str] = field(default_factory=list)
    sources: dict[str, list[PackageSource]] = field(default_factory=dict)
    workspace_members: list[str] = field(default_factory=list)

    def absolute(self, *parts: str) -> str:
        return os.path.normpath(os.path.join(self.root, *parts))

    def relative(self, *parts: str) -> str:
        return relative_path(self.absolute(*parts), self.root)

    def read(self, path: str) -> Document:
        return read_document(self.root, path)

    @contextlib.contextmanager
    def reading(self, path: str, named_at: Position | None = None) -> Iterator[None]:
        """Note a file that can't be read, at the line that names it if there is one, and carry on."""
        try:
            yield
        except UnreadableFileError as error:
            advice = "fix the path or the file" if named_at else "fix the file, or leave it out with `exclude`"
            self.report(named_at or Position(path, error.line), f"{quoted(path)} can't be read: {error}", advice)

    @contextlib.contextmanager
    def own_indexes(self) -> Iterator[None]:
        """The index options that are read inside apply only to the pins that are added inside."""
        outer, first, self.indexes = self.indexes, len(self.pins), IndexOptions()
        try:
            yield
        finally:
            if self.indexes != IndexOptions():
                self.pins[first:] = [replace(pin, indexes=self.indexes) for pin in self.pins[first:]]
            self.indexes = outer

    def declare(self, text: str, site: Position, role: FileRole, marker: str | None = None) -> None:
        """Add the requirement that `text` spells, or note why it can't be read."""
        if requirement := self.parse(text, site):
            self.add(requirement._replace(marker=all_of(requirement.marker, marker)), site, role)

    def exclude(self, name: str, site: Position) -> None:
        """A distribution that is never installed is overridden by a requirement that never applies."""
        self.declare(name, site, OVERRIDE, NEVER)

    def parse(self, text: str, site: Position) -> ParsedRequirement | None:
        # pip takes a path from the working folder, which may be any of these.
        folders = dict.fromkeys((self.folder, os.path.dirname(site.path) or ".", self.project))
        try:
            return parse_requirement(text, tuple(map(self.absolute, folders)))
        except ValueError as error:
            reason = str(error).partition("\n")[0]
            slip = re.fullmatch(r"\s*([\w.-]+)\s*=\s*(\d[\w.]*)(?:=\S*)?\s*", text)
            advice = f"write `{slip[1]}=={slip[2]}`" if slip else "write it as pip reads it, such as `name==1.2`"
            self.report(site, f"{quoted(text)} is not a valid requirement: {reason}", advice)
            return None

    def add(
        self,
        requirement: ParsedRequirement,
        site: Position,
        role: FileRole,
        index: str | None = None,
        hashes: tuple[str, ...] = (),
    ) -> None:
        if not requirement.name and not is_project(folder := path_of(requirement.url or "")):
            advice = "fix the path, or check out the submodule"
            self.report(site, f"there is no project to install at {quoted(self.relative(folder))}", advice)
            return
        extras = extras_named(requirement.marker) if role == REQUIRED else []
        for kind, group, overrides in [FileRole(PinKind.EXTRA, extra) for extra in extras] or [role]:
            self.pins.append(
                Pin(
                    name=requirement.name,
                    specifier=requirement.specifier,
                    kind=kind,
                    path=site.path,
                    line=site.line,
                    project=self.project,
                    marker=requirement.marker,
                    group=group,
                    extras=requirement.extras,
                    url=requirement.url,
                    index=index,
                    hashes=hashes,
                    overrides=overrides,
                    ignores=site.ignores,
                )
            )

    def report(self, site: Position, message: str, advice: str) -> None:
        if is_outside(site.path, self.root):  # it may be any file of the user's
            message, advice = "this line can't be read, and is not quoted as it is outside the root", "fix the line"
        printable = _SECRETS.sub("****", message[:1000]).encode(errors="replace").decode()
        self.problems.append(PinProblem(Place(site.path, site.line), printable, advice, site.ignores))

    def set_name(self, name: object) -> None:
        if isinstance(name, str) and name and self.name is None:
            self.name = canonicalize_name(name)

    def add_package_folder(self, folder: object) -> None:
        """`folder`, relative to the manifest, holds top-level modules."""
        if isinstance(folder, str) and "\0" not in folder:
            self.package_folders.append(self.relative(self.folder, folder))

    def map_package(self, package: object, folder: object) -> None:
        """One entry of setuptools' `package_dir`, in which the empty name stands for every package."""
        if isinstance(package, str) and isinstance(folder, str):
            self.add_package_folder(folder.rstrip("/").removesuffix(package.replace(".", "/")))

    def add_find_links(self, location: str, folder: str) -> None:
        url = absolute_url(location, (self.absolute(folder), self.absolute(self.folder)))
        self.use_indexes(IndexOptions(find_links=(path_of(url) if url.startswith("file:") else url,)))

    def use_indexes(self, more: IndexOptions) -> None:
        self.indexes = self.indexes.then(more)

    def address_of(self, location: str) -> str:
        """An index's URL, or the absolute path of a local one."""
        return path_of(url) if (url := self.url_of(location)).startswith("file:") else url

    def url_of(self, location: str) -> str:
        return absolute_url(location, (self.absolute(self.folder),))


def quoted(text: str) -> str:
    """`text` for a message: short, and without credentials. They go first, since a cut could hide one's end."""
    text = " ".join(_SECRETS.sub("****", text).split()) if len(text) < 2000 else text.partition("/")[0][:20] + "..."
    return f"`{text[:_MAX_QUOTED]}...`" if len(text) > _MAX_QUOTED else f"`{text}`"
