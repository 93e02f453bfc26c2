"""A wheel file, read a block at a time."""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from compatcheck.index.addresses import is_remote, shown
from compatcheck.index.failures import BadFileError, MalformedError, RefusalError
from compatcheck.index.generation import doubt_pages
from compatcheck.index.session import IndexSession
from compatcheck.model.wheel import Release, UnreadableMemberError
from compatcheck.support.jobs import Job, Memo
from compatcheck.wheels.directory import (
    MEMBER_LIMIT,
    UNPACKERS,
    Block,
    Directory,
    Member,
    is_within_limit,
    read_directory,
    unpack,
)
from compatcheck.wheels.files import File, RemoteFile

_DIRECTORIES = "directories/1"
_BLOCKS = "blocks/1"
# Once this share of a wheel's blocks has been asked for, the rest of its sources is likely to be.
_READ_AHEAD_SHARE = 0.5

log = logging.getLogger(__name__)


class Archive:
    """Nothing is fetched until it is asked for. Safe to share between threads."""

    def __init__(
        self,
        release: Release,
        session: IndexSession,
        file_of: Callable[[int | None], File],
        opened: Callable[[File], None],
    ) -> None:
        """`file_of` takes the file's size, where a stored directory has it."""
        self.release = release
        self._session, self._file_of, self._opened = session, file_of, opened
        self._contents = Job(self._open)
        self._blocks: Memo[bytes] = Memo()
        self._asked: set[Block] = set()
        self._fetched: set[Block] = set()
        self._neighbourhoods = Job(lambda: self._directory.neighbourhoods())
        self._saved_whole = False

    @property
    def sizes(self) -> Mapping[str, int]:
        return self._directory.sizes

    @property
    def file(self) -> File:
        return self._contents.result()[1]

    @property
    def file_size(self) -> int:
        return self._directory.file_size

    def read(self, path: str) -> bytes:
        member = self._directory.member(path)
        if not is_within_limit(member):
            raise over_limit(path, max(member.size, member.packed_size))
        if member.method not in UNPACKERS:
            raise UnreadableMemberError(f"{path} is encrypted, or packed in a way that we can't read")
        self._asked.add(member.block)
        with self._blaming_the_page():
            return self._unpack(path, member)

    def prefetch(self, paths: Iterable[str]) -> None:
        wanted = list(paths)
        if wanted and is_remote(self.release.location) and not self._session.config.offline:
            if self._contents.done:
                self._fetch_members(wanted)
            else:
                self._session.background.start(lambda: self._fetch_members(wanted))

    @property
    def _directory(self) -> Directory:
        return self._contents.result()[0]

    def _open(self) -> tuple[Directory, File]:
        stored = self._session.store.get(_DIRECTORIES, self.release.identity)
        place = "the cache" if stored else shown(self.release.location)
        log.debug("wheel: reading %s from %s", self.release.filename, place)
        if stored:
            directory = Directory.decode(stored)
            return directory, self._file_of(directory.file_size)
        file = self._file_of(self.release.size)
        with self._blaming_the_page():
            directory = self._read_directory(file)
        self._opened(file)
        self._save_held(directory, file)
        self._session.store.put(_DIRECTORIES, self.release.identity, directory.encode())
        return directory, file

    def _read_directory(self, file: File) -> Directory:
        try:
            directory = read_directory(file, self.release.size)
        except MalformedError as error:
            raise self.malformed(str(error)) from None
        if metadata_path(directory.sizes) is None:
            raise self.malformed("it has no .dist-info/METADATA")
        return directory

    def _unpack(self, path: str, member: Member) -> bytes:
        file = self.file
        try:
            if not isinstance(file, RemoteFile):
                return unpack(member, self._block(member.block))
            with suppress(MalformedError):
                return unpack(member, self._block(member.block))
            # The fault may be the server's way with ranges, and the whole file has a hash to check.
            file.download()
            data = unpack(member, block := file.read(*member.block))
        except MalformedError as error:
            raise self.malformed(f"{path}: {error}") from None
        self._save({member.block: block})
        return data

    @contextmanager
    def _blaming_the_page(self) -> Iterator[None]:
        """The file may have been replaced or withdrawn since its page was stored, so the next run asks again."""
        try:
            yield
        except (BadFileError, RefusalError):
            self._session.expires(0)
            doubt_pages(self._session.store, self.release.name)
            raise

    def _fetch_members(self, paths: list[str]) -> None:
        directory = self._directory
        members = (directory.member(path) for path in paths if path in directory.sizes)
        self._fetch_ahead(member.block for member in members if is_within_limit(member))

    def _fetch_ahead(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block not in self._asked:
                self._asked.add(block)
                self._session.background.start(functools.partial(self._block, block))

    def _block(self, block: Block) -> bytes:
        file = self.file
        if not isinstance(file, RemoteFile):
            return self._blocks.get(block, lambda: file.read(*block))
        return self._blocks.get(
            block, lambda: self._session.store.get(_BLOCKS, self._key(block)) or self._fetch(file, block)
        )

    def _fetch(self, file: RemoteFile, block: Block) -> bytes:
        self._fetched.add(block)
        self._fetch_ahead(self._likely_next(block))
        data = file.read(*block)
        self._save({block: data})
        if file.held_from() == 0:
            self._save_held(self._directory, file)
        return data

    def _likely_next(self, block: Block) -> list[Block]:
        """The sources around a block, or all of them once a good share has been wanted."""
        neighbours = self._neighbourhoods.result()
        if block not in neighbours:
            return []
        wanted = len(self._fetched.intersection(neighbours))
        return list(neighbours) if wanted >= max(3, _READ_AHEAD_SHARE * len(neighbours)) else neighbours[block]

    def _save_held(self, directory: Directory, file: File) -> None:
        """Keep the sources that came with the directory, or with a whole download, so that it is the only one."""
        if not isinstance(file, RemoteFile) or self._saved_whole or (held := file.held_from()) is None:
            return
        self._saved_whole = held == 0
        blocks = [block for block in directory.source_blocks() if block[0] >= held]
        for start in range(0, len(blocks), 32):
            self._save({block: file.read(*block) for block in blocks[start : start + 32]})

    def _save(self, blocks: Mapping[Block, bytes]) -> None:
        self._session.store.put_many(_BLOCKS, {self._key(block): data for block, data in blocks.items()})

    def _key(self, block: Block) -> str:
        return f"{self.release.identity}/{block[0]}-{block[1]}"

    def malformed(self, cause: str) -> BadFileError:
        name, place = self.release.name, shown(self.release.location)
        return BadFileError(f"{place} is not a valid wheel ({cause}); to go on without it, use --unchecked {name}")


def metadata_path(paths: Iterable[str]) -> str | None:
    return next((path for path in paths if path.endswith(".dist-info/METADATA") and path.count("/") == 1), None)


def over_limit(path: str, size: int) -> UnreadableMemberError:
    return UnreadableMemberError(f"{path} is {size / 2**20:,.0f} MiB, over the limit of {MEMBER_LIMIT >> 20} MiB")
