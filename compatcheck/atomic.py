"""Writing a user's file so that a kill or a full disk leaves either the old bytes or the new."""

import contextlib
import os
import stat

from compatcheck.errors import CompatcheckError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file that `path` names or links to, and keep its mode."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    scratch = os.path.join(folder, f".{name}.{os.getpid()}.tmp")
    try:
        with open(scratch, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(scratch, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(scratch, target)
    except OSError as error:
        raise CompatcheckError(f"can't write {os.fspath(path)}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(scratch)
