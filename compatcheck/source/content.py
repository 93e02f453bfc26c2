"""The bytes of a source file."""

import os
import stat

MOST_FILE_BYTES = 128 << 20  # notebooks hold their outputs too


class UnreadableSourceError(ValueError):
    """A source file can't be read, decoded or parsed, or is over a limit."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


def read_content(root: str, path: str) -> bytes:
    try:
        # Opening a named pipe would otherwise wait for ever.
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        with open(os.path.join(root, path), "rb", opener=lambda name, _: os.open(name, flags)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableSourceError("it is not a regular file")
            if status.st_size > MOST_FILE_BYTES:
                raise UnreadableSourceError(f"it is over the limit of {MOST_FILE_BYTES >> 20} MiB")
            return file.read()
    except OSError as error:
        raise UnreadableSourceError(f"it can't be opened: {error.strerror}") from error
