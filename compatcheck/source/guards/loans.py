"""What one file is asked about the flags that it imports, and where the answers are cached."""

from typing import NamedTuple

from compatcheck.cache.keys import code_key
from compatcheck.model.guards import Flag
from compatcheck.support import codec

TRAILS = "borrowed-flags"
LAST_ASKED = "borrowed-flags-asked"


class ImportedFlag(NamedTuple):
    """One flag or placeholder, as an import brings it into another file."""

    line: int
    bound: str
    through_module: bool  # `bound` is the module that holds it
    binding: Flag


class Borrowing(NamedTuple):
    """All that one file takes from one guard."""

    loans: tuple[ImportedFlag, ...]
    libraries: tuple[str, ...]


def trail_key(digest: str, borrowing: Borrowing) -> str:
    return codec.digest(code_key(), digest, borrowing)


def last_asked_key(root: str, path: str) -> str:
    return f"{code_key()} {root}/{path}"
