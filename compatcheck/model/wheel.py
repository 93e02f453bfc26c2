"""Releases, and wheels as the later stages see them."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from compatcheck.support.records import Record


class Release(Record, frozen=True):
    """One version of a distribution, with the one wheel that fits the target, or else its sdist."""

    name: str  # normalised
    version: str
    filename: str
    location: str  # a URL without credentials, or the folder of an installed environment
    identity: str  # the same for the same bytes: from the sha256, else from the location and what else is known
    sha256: str | None = None
    size: int | None = None
    has_metadata_file: bool = False
    yanked: bool = False
    notice: str | None = None  # for the summary: a Linux wheel stands in, or an installed version isn't the pin's

    @property
    def is_installed(self) -> bool:
        return self.filename.endswith("-info")

    @property
    def is_sdist(self) -> bool:
        return not (self.is_installed or self.filename.endswith(".whl"))


class UnreadableMemberError(Exception):
    """A member is over the size limit. The message is a reason that a user understands."""


class Wheel(Protocol):
    """The files of one release, read lazily. A network fault or a malformed archive is a `CompatcheckError`."""

    @property
    def release(self) -> Release: ...

    @property
    def sizes(self) -> Mapping[str, int]:
        """The unpacked size of each file, by its path once installed (`.data/purelib` is folded in)."""

    def read(self, path: str) -> bytes:
        """A file's bytes. A miss also fetches the Python sources that lie near it."""

    def prefetch(self, paths: Iterable[str]) -> None:
        """Start fetching these in the background, in merged ranges, and return at once."""
