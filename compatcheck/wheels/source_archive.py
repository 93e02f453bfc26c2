"""The files in an sdist, read into memory within limits. Nothing is extracted to disk."""

import io
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from compatcheck.index.failures import MalformedError
from compatcheck.wheels.directory import MEMBER_LIMIT

MOST_FILES = 100_000
UNPACKED_LIMIT = 1 << 30
TEXT_LIMIT = 128 << 20  # of the files that are kept
LONGEST_PATH = 1024
_SMALL_FILE = 256 << 10
_SOURCES = (".py", ".pyi")
# Build scripts, metadata, and the data that a package may read as it is imported.
_SMALL_TEXTS = (".txt", ".toml", ".cfg", ".json", ".build", ".cmake", ".sh", "")


class SdistLimitError(Exception):
    """The sdist is over a limit, or its layout can't be determined. The message continues "its sdist ..."."""


class SourceTree(NamedTuple):
    """Paths are relative to the archive's one top folder."""

    sizes: dict[str, int]
    contents: dict[str, bytes]  # of the Python sources and the small text files
    links: set[str]  # not followed


class _Entry(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes] | None  # None for a link


def read_source_tree(data: bytes) -> SourceTree:
    """Raises `MalformedError` and `SdistLimitError`."""
    tree, kept = SourceTree({}, {}, set()), 0
    try:
        for entry in _zip_entries(data) if data.startswith(b"PK") else _tar_entries(data):
            path = _inner_path(entry.name)
            if path and entry.read is None:
                tree.links.add(path)
            elif path and entry.read:
                tree.sizes[path] = entry.size
                if _is_kept(path, entry.size):
                    if (kept := kept + entry.size) > TEXT_LIMIT:
                        raise SdistLimitError(f"has more source than the limit of {TEXT_LIMIT >> 20} MiB")
                    tree.contents[path] = entry.read()
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError) as error:
        raise MalformedError("is not a valid archive") from error
    except (ValueError, RuntimeError) as error:  # a damaged header, or a member that is encrypted
        raise MalformedError("is not a valid archive") from error
    return tree


def _inner_path(name: str) -> str:
    """Empty for a path that is too long, or that an installer would refuse since it leaves the archive."""
    path = posixpath.normpath(name.replace("\\", "/"))
    is_safe = len(path) <= LONGEST_PATH and not path.startswith(("/", "../")) and path.isprintable()
    return path.partition("/")[2] if is_safe else ""


def _is_kept(path: str, size: int) -> bool:
    suffix = posixpath.splitext(path)[1]
    return size <= MEMBER_LIMIT if suffix in _SOURCES else size <= _SMALL_FILE and suffix in _SMALL_TEXTS


def _check_count(count: int) -> None:
    if count > MOST_FILES:
        raise SdistLimitError(f"has more files than the limit of {MOST_FILES:,}")


def _zip_entries(data: bytes) -> Iterator[_Entry]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_count(len(archive.infolist()))
        for info in archive.infolist():
            if not info.is_dir():
                with archive.open(info) as stream:
                    yield _Entry(info.filename, info.file_size, _reader(stream, info.file_size))


def _tar_entries(data: bytes) -> Iterator[_Entry]:
    with tarfile.open(fileobj=io.BytesIO(data), tarinfo=_BoundedHeader) as archive:
        for count, info in enumerate(archive, 1):
            _check_count(count)
            if info.issym() or info.islnk():
                yield _Entry(info.name, 0, None)
            elif info.isfile() and (stream := archive.extractfile(info)):
                yield _Entry(info.name, info.size, _reader(stream, info.size))


def _reader(stream: IO[bytes], size: int) -> Callable[[], bytes]:
    return lambda: stream.read(size)


class _BoundedHeader(tarfile.TarInfo):
    """`tarfile` reads an extended header whole, and unpacks all that it skips, so sizes are checked first."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size < 0 or (not self.isfile() and self.size > _SMALL_FILE):
            raise MalformedError("is not a valid archive")
        member: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]  # the hook for subclasses
        if archive.offset > UNPACKED_LIMIT:
            raise SdistLimitError(f"unpacks to more than the limit of {UNPACKED_LIMIT >> 30} GiB")
        return member
