"""An sdist, presented as the wheel that a build would make, without building it."""

import io
import logging
import os
import zipfile
from collections.abc import Callable, Iterable, Mapping
from typing import NoReturn

import msgspec
from importlib_metadata import Distribution

from compatcheck.index.addresses import shown
from compatcheck.index.failures import MalformedError, OversizeError
from compatcheck.index.session import IndexSession
from compatcheck.model.wheel import Release, UnreadableMemberError
from compatcheck.support.jobs import Job
from compatcheck.support.records import Record
from compatcheck.wheels.contents import Metadata, parse_metadata
from compatcheck.wheels.files import File
from compatcheck.wheels.source_archive import SdistLimitError, SourceTree, read_source_tree
from compatcheck.wheels.source_layout import (
    build_names,
    could_be_built,
    egg_info_file,
    installed_files,
    modules_to_build,
)

SDIST_LIMIT = 64 << 20
_SDISTS = "sdists/1"
_MANIFEST = "manifest.json"  # no installed file is at the top, but for modules

log = logging.getLogger(__name__)


class _Manifest(Record, frozen=True):
    problem: str = ""
    sizes: dict[str, int] = msgspec.field(default_factory=dict)
    requires: tuple[str, ...] = ()
    requires_python: str | None = None
    built_modules: frozenset[str] = frozenset()
    build_names: frozenset[str] = frozenset()


class Sdist:
    """A `Wheel`. It is fetched whole when first asked, and its sources are cached as one zip file."""

    def __init__(self, release: Release, session: IndexSession, file: File, opened: Callable[[File], None]) -> None:
        self.release = release
        self._session, self._file, self._opened = session, file, opened
        self._contents = Job(self._open)

    @property
    def problem(self) -> str:
        """Why it can't be read, if so. It then has no files."""
        return self._manifest.problem

    @property
    def sizes(self) -> Mapping[str, int]:
        """A module that the build would add is listed as a compiled one, so its names are unknown."""
        return self._manifest.sizes

    def read(self, path: str) -> bytes:
        try:
            return self._contents.result()[1].read(path)
        except KeyError:
            raise UnreadableMemberError(f"{path} is not among the Python sources of the sdist") from None

    def prefetch(self, paths: Iterable[str]) -> None:
        """Everything is in memory already."""

    def metadata(self) -> Metadata:
        return Metadata(self._manifest.requires, self._manifest.requires_python)

    def built_module(self, dotted: str) -> str | None:
        """The module along this name that only a build would supply."""
        return next(
            (name for name in sorted(self._manifest.built_modules) if f"{dotted}.".startswith(f"{name}.")), None
        )

    def build_could_add(self, dotted: str) -> bool:
        """Whether a build could make this module, or this name in a module."""
        owner, _, name = dotted.rpartition(".")
        stem = owner.replace(".", "/")
        in_module = any(path.startswith((f"{stem}/", f"{stem}.py")) for path in self.sizes)
        return not owner or (in_module and could_be_built(name, self._manifest.build_names))

    @property
    def _manifest(self) -> _Manifest:
        return self._contents.result()[0]

    def _open(self) -> tuple[_Manifest, zipfile.ZipFile]:
        stored = self._session.store.get(_SDISTS, self.release.identity)
        place = "the cache" if stored else shown(self.release.location)
        log.debug("sdist: reading %s from %s", self.release.filename, place)
        archive = zipfile.ZipFile(io.BytesIO(stored or self._convert()))
        return msgspec.json.decode(archive.read(_MANIFEST), type=_Manifest), archive

    def _convert(self) -> bytes:
        try:
            if (self.release.size or 0) > SDIST_LIMIT:
                raise OversizeError(self.release.filename)
            data = self._file.whole(SDIST_LIMIT)
            self._opened(self._file)
            packed = _packed(*_as_installed(self.release.name, read_source_tree(data)))
        except OversizeError:
            packed = _packed(_Manifest(f"is over the limit of {SDIST_LIMIT >> 20} MiB"), {})
        except SdistLimitError as error:
            packed = _packed(_Manifest(str(error)), {})
        except MalformedError as error:
            if not self.release.sha256:  # a proxy may have sent something else, so try again next time
                self._session.expires(0)
                return _packed(_Manifest(str(error)), {})
            packed = _packed(_Manifest(str(error)), {})
        self._session.store.put(_SDISTS, self.release.identity, packed)
        return packed


def _as_installed(name: str, tree: SourceTree) -> tuple[_Manifest, dict[str, bytes]]:
    files, built = installed_files(name, tree)
    contents = {path: tree.contents[source] for path, source in files.items() if source in tree.contents}
    names = build_names(tree, set(files.values()))
    built |= modules_to_build({path: text for path, text in contents.items() if path.endswith(".py")}, files, names)
    sizes = {path: tree.sizes[source] for path, source in files.items()}
    sizes |= {f"{module.replace('.', '/')}/__init__.so": 1 for module in sorted(built)}
    if entry_points := egg_info_file(tree, "entry_points.txt"):
        path = f"{name}.dist-info/entry_points.txt"
        sizes[path], contents[path] = tree.sizes[entry_points], tree.contents[entry_points]
    metadata = parse_metadata(tree.contents.get("PKG-INFO", b"")) or Metadata((), None)
    requires = metadata.requires or tuple(_EggInfo(tree).requires or ())
    return _Manifest("", sizes, requires, metadata.requires_python, frozenset(built), frozenset(names)), contents


def _packed(manifest: _Manifest, contents: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in {**contents, _MANIFEST: msgspec.json.encode(manifest)}.items():
            archive.writestr(path, content)
    return buffer.getvalue()


class _EggInfo(Distribution):
    """Older sdists list their requirements only in requires.txt, which `importlib_metadata` can read."""

    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree

    def read_text(self, filename: str) -> str | None:
        if filename == "METADATA":
            return "Name: sdist"
        path = egg_info_file(self._tree, filename)
        return self._tree.contents[path].decode(errors="replace") if path else None

    def locate_file(self, path: str | os.PathLike[str]) -> NoReturn:
        raise NotImplementedError("an sdist is not extracted")
