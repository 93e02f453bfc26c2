"""Progress on standard error: a one-line bar on a terminal, and an occasional line elsewhere. A quick run has none."""

import contextlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator

from compatcheck.cli.streams import is_terminal, say
from compatcheck.cli.verbose import is_verbose
from compatcheck.report.plain import printable, without_credentials

_QUIET_SECONDS = 0.25
_REDRAW_SECONDS = 0.08
LOG_SECONDS = 15.0
_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str], None]]:
    """A callback for status lines, which any thread may call."""
    # pre-commit lends a hook a terminal, but prints all that was drawn on it at the end.
    if not is_terminal(sys.stderr) or os.environ.get("PRE_COMMIT") or is_verbose():
        yield _LogLines().update
        return
    bar = _Bar()
    try:
        yield bar.update
    finally:
        bar.close()


def bar_line(status: str, tick: int) -> str:
    """The bar fills where `status` counts its work, as in `12/340`, and otherwise only moves."""
    if count := re.search(r"\b(\d+)/([1-9]\d*)\b", status):
        bar = "=" * min(_BAR_WIDTH * int(count[1]) // int(count[2]), _BAR_WIDTH)
    else:
        bar = " " * (tick % (_BAR_WIDTH - 2)) + "==="
    return f"[{bar:{_BAR_WIDTH}}] {printable(without_credentials(status))}"


class _LogLines:
    """Shows that a long run is not stuck, without filling a CI log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start = self._last_line = time.monotonic()

    def update(self, status: str) -> None:
        with self._lock:
            if (now := time.monotonic()) - self._last_line >= LOG_SECONDS:
                self._last_line = now
                say(f"compatcheck: {now - self._start:.0f} s: {printable(status)}")


class _Bar:
    """Drawn by its callers and not by a thread of its own, which would make forking workers unsafe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._draws = 0

    def update(self, status: str) -> None:
        with self._lock:
            if (now := time.monotonic()) >= self._next_draw:
                self._next_draw = now + _REDRAW_SECONDS
                self._draw(bar_line(status, self._draws))
                self._draws += 1

    def close(self) -> None:
        with self._lock:
            self._next_draw = float("inf")
            if self._draws:
                self._draw("")

    def _draw(self, line: str) -> None:
        with contextlib.suppress(OSError):
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            sys.stderr.write(_ERASE_LINE + line[: columns - 1])
            sys.stderr.flush()
