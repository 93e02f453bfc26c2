"""A wheel's table of contents, and the blocks of neighbouring sources that are fetched and cached together."""

import bz2
import io
import re
import struct
import zipfile
import zlib
from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from compatcheck.index.failures import MalformedError
from compatcheck.index.local import DIRECTORY_LIMIT
from compatcheck.wheels.files import File

MEMBER_LIMIT = 16 << 20
BLOCK_BYTES = 256 << 10
_GAP_BYTES = 24 << 10  # other files between two sources are fetched too, if that is cheaper than a request
_HEADER_ROOM = 30 + 2 * 0xFFFF
_UNPACKED_INTO_ROOT = re.compile(r"^[^/]+\.data/(?:purelib|platlib)/|^\./")
_TESTS = re.compile(r"(?:^|/)tests?/")

Block = tuple[int, int]  # where it starts and ends in the wheel


class Member(NamedTuple):
    offset: int
    packed_size: int
    size: int
    crc: int
    method: int  # -1 if it is encrypted
    block_start: int
    block_end: int

    @property
    def block(self) -> Block:
        return self.block_start, self.block_end


_WIDTH = len(Member._fields)


class Directory:
    """Held as a flat array, so that a warm run decodes ten thousand members in a few milliseconds."""

    def __init__(self, file_size: int, paths: list[str], numbers: "array[int]") -> None:
        self.file_size = file_size
        self.sizes = dict(zip(paths, numbers[Member._fields.index("size") :: _WIDTH], strict=True))
        self._rows = dict(zip(paths, range(0, len(numbers), _WIDTH), strict=True))
        self._numbers = numbers

    def member(self, path: str) -> Member:
        row = self._rows[path]
        return Member._make(self._numbers[row : row + _WIDTH])

    def source_blocks(self) -> list[Block]:
        """The blocks that hold the sources outside test folders, in order."""
        sources = (self.member(path) for path in self.sizes if _kind(path) == "source")
        return sorted({member.block for member in sources if is_within_limit(member)})

    def neighbourhoods(self) -> dict[Block, list[Block]]:
        """For each source block, the run of them that would be one block, were there no binaries in between."""
        runs: dict[Block, list[Block]] = {}
        run: list[Block] = []
        for block in self.source_blocks():
            if sum(end - start for start, end in (*run, block)) > BLOCK_BYTES:
                run = []
            run.append(block)
            runs[block] = run
        return runs

    def encode(self) -> bytes:
        head = struct.pack("<QQ", self.file_size, len(self._numbers))
        return head + self._numbers.tobytes() + "\0".join(self.sizes).encode()

    @classmethod
    def decode(cls, data: bytes) -> Self:
        file_size, count = struct.unpack_from("<QQ", data)
        numbers = array("q", data[16 : 16 + 8 * count])
        return cls(file_size, data[16 + 8 * count :].decode().split("\0") if count else [], numbers)


def is_within_limit(member: Member) -> bool:
    return max(member.size, member.packed_size) <= MEMBER_LIMIT


def read_directory(file: File, size_hint: int | None) -> Directory:
    # A directory is about a fiftieth of a wheel of sources, and far less of one with binaries.
    size, _ = file.tail(min(max((size_hint or 0) // 50, 32 << 10), 128 << 10))
    try:
        with zipfile.ZipFile(_Seekable(file, size)) as archive:
            entries, end = sorted(archive.infolist(), key=lambda entry: entry.header_offset), archive.start_dir
        members = dict(_in_blocks(entries, end))
        return Directory(size, list(members), array("q", [number for row in members.values() for number in row]))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error) as error:
        raise MalformedError(str(error)) from None


def _in_blocks(entries: list[zipfile.ZipInfo], directory_start: int) -> Iterator[tuple[str, Member]]:
    groups: list[list[tuple[str, Member]]] = []
    growing: dict[str, list[tuple[str, Member]]] = {}
    limits = [*(entry.header_offset for entry in entries[1:]), directory_start][: len(entries)]
    for entry, limit in zip(entries, limits, strict=True):
        start, path = entry.header_offset, _UNPACKED_INTO_ROOT.sub("", entry.filename.replace("\\", "/"))
        if not 0 <= start <= limit - entry.compress_size:
            raise MalformedError("its members overlap, or lie outside it")
        if not path or path.endswith("/"):
            continue
        end = min(limit, start + _HEADER_ROOM + entry.compress_size)
        method = -1 if entry.flag_bits & 1 else entry.compress_type
        member = Member(start, entry.compress_size, entry.file_size, entry.CRC, method, start, end)
        kind = _kind(path) if is_within_limit(member) else None
        group = growing.get(kind) if kind else None
        if not group or start - group[-1][1].block_end > _GAP_BYTES or end - group[0][1].offset > BLOCK_BYTES:
            groups.append(group := [])
        if kind:
            growing[kind] = group
        group.append((path, member))
    for group in groups:
        block = group[0][1].block_start, group[-1][1].block_end
        yield from ((path, Member(*member[:-2], *block)) for path, member in group)


def _kind(path: str) -> str | None:
    """Members of one kind share blocks."""
    if not path.endswith((".py", ".pyi")):
        return None
    return "test" if _TESTS.search(path) else "source"


def unpack(member: Member, block: bytes) -> bytes:
    """Never more bytes than the directory promised, and only if their CRC is right."""
    at = member.offset - member.block_start
    if block[at : at + 4] != b"PK\3\4" or len(block) < at + 30:
        raise MalformedError("its header is missing")
    start = at + 30 + sum(struct.unpack_from("<HH", block, at + 26))
    try:
        data = UNPACKERS[member.method](block[start : start + member.packed_size], member.size + 1)
    except (zlib.error, OSError, EOFError):
        raise MalformedError("it can't be unpacked") from None
    if len(data) != member.size or zlib.crc32(data) != member.crc:
        raise MalformedError("its CRC is wrong")
    return data


def _bunzip(packed: bytes, most: int) -> bytes:
    return bz2.BZ2Decompressor().decompress(packed, most)


UNPACKERS: dict[int, Callable[[bytes, int], bytes]] = {
    0: lambda packed, most: packed[:most],
    8: lambda packed, most: zlib.decompressobj(-15).decompress(packed, most),
    12: _bunzip,
}


class _Seekable(io.RawIOBase):
    """The end of a file as `zipfile` wants it, which reads nothing else until a member is opened."""

    def __init__(self, file: File, size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("before the start")  # how `zipfile` learns that a file is too short
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        length = max(0, self._size - self._position)
        if length > DIRECTORY_LIMIT:
            raise MalformedError(f"its directory is over the limit of {DIRECTORY_LIMIT >> 20} MiB")
        tail = self._file.tail(length)[1]
        start = max(0, len(tail) - length)
        data = tail[start : None if size < 0 else start + size]
        self._position += len(data)
        return data
