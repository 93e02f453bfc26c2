"""Writing a user's file so that a kill or a full disk leaves either the old bytes or the new."""

import contextlib
import errno
import os
import re
import stat

from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_outside

# It is not made from the target's name, which may be as long as a name can be.
_SCRATCH = ".compatcheck-{}-{}.tmp"
_ANY_SCRATCH = re.compile(r"\.compatcheck-(\d{1,9})-[0-9a-f]{8}\.tmp")


def write_within(root: str, path: str, content: bytes) -> None:
    """Write `path`, which is relative to `root`, unless it leads outside: a repository chooses its links."""
    if is_outside(path, root):
        target = os.path.realpath(os.path.join(root, path))
        raise CompatcheckError(f"left {target} alone: {path} leads outside the project's files, and is not written")
    write_atomically(os.path.join(root, path), content)


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file that `path` names or links to, and keep its mode and owner."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    scratch = os.path.join(folder, _SCRATCH.format(os.getpid(), os.urandom(4).hex()))
    try:
        with open(scratch, "xb") as stream:
            if os.path.exists(target):
                _take_permissions(scratch, target)  # first, since the content may be private
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(scratch, target)
    except OSError as error:
        raise CompatcheckError(f"can't write {os.fspath(path)}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(scratch)
    if os.name == "posix":  # on Windows, os.kill ends the process whatever the signal
        _remove_scratch_of_killed_runs(folder)


def _take_permissions(scratch: str, target: str) -> None:
    if not os.access(target, os.W_OK):  # a rename would pass over it
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    status = os.stat(target)
    if os.name == "posix":
        with contextlib.suppress(OSError):  # only root can give a file away
            os.chown(scratch, status.st_uid, status.st_gid)
    os.chmod(scratch, stat.S_IMODE(status.st_mode))


def _remove_scratch_of_killed_runs(folder: str) -> None:
    with contextlib.suppress(OSError):
        for found in filter(None, map(_ANY_SCRATCH.fullmatch, os.listdir(folder))):
            try:
                os.kill(int(found[1]), 0)
            except ProcessLookupError:
                os.unlink(os.path.join(folder, found[0]))
