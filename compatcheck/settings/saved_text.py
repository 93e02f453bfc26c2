"""Our own small files, read as people really save them."""

import codecs
import os

from compatcheck.support.errors import CompatcheckError

LARGEST_FILE = 32 << 20

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_saved_text(path: str) -> str:
    """The text at `path`, less any byte order mark and with `\\n` for line ends."""
    if os.path.exists(path) and not os.path.isfile(path):  # a named pipe would be waited on for ever
        raise CompatcheckError(f"can't read {path}: it is not a regular file")
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise CompatcheckError(f"can't read {path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise CompatcheckError(f"can't read {path}: it is over the limit of {LARGEST_FILE >> 20} MiB")
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8-sig")
    # A stray byte is mostly in a comment. In a key or a rule's name, it fails as a misspelling.
    return content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
