"""Read a settings file, a baseline or a snapshot as text."""

import json
import os

from compatcheck.support.errors import CompatcheckError

LARGEST_FILE = 32 << 20


def read_saved_text(path: str) -> str:
    """The text at `path`, without a byte order mark and with `\\n` for line ends."""
    if os.path.exists(path) and not os.path.isfile(path):  # opening a named pipe would block
        raise CompatcheckError(f"can't read {path}: it is not a regular file")
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise CompatcheckError(f"can't read {path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise CompatcheckError(f"can't read {path}: it is over the limit of {LARGEST_FILE >> 20} MiB")
    # PowerShell saves as UTF-16. An invalid byte is usually in a comment; in a key it is reported as a misspelling.
    return content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n").replace("\r", "\n")
