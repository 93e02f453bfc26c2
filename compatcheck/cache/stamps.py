"""Detects an unchanged file without reading it."""

import os
import time

# A file system's clock may tick this slowly, so a younger file could change again and keep its times.
_SETTLED_NANOSECONDS = 2_500_000_000


def stamp_of(path: str) -> str:
    """What changes whenever the file does. Empty where that can't be relied on."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    if max(status.st_mtime_ns, status.st_ctime_ns) > time.time_ns() - _SETTLED_NANOSECONDS:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
