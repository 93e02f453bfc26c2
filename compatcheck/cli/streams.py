"""Standard output for the report, and standard error for all else."""

import contextlib
import os
import sys
from typing import TextIO

from compatcheck.report.plain import printable, without_credentials
from compatcheck.support.atomic import write_atomically
from compatcheck.support.console import enable_ansi_codes
from compatcheck.support.errors import CompatcheckError


def say(message: str) -> None:
    """Write a message to standard error. A failure to write is ignored, since the exit code still reports it."""
    text = "".join(f"{printable(without_credentials(line))}\n" for line in message.split("\n"))
    with contextlib.suppress(OSError):
        _write(sys.stderr, text, None)


def emit(report: str, output_file: str | None = None, encoding: str | None = "utf-8") -> None:
    """Deliver the report. With no `encoding`, standard output gets its own."""
    try:
        if output_file is None:
            _write(sys.stdout, report, encoding)
        else:
            _save(output_file, report.encode("utf-8", "backslashreplace"))
    except BrokenPipeError:
        pass  # the reader, such as `head`, has what it wanted
    except OSError as error:
        raise CompatcheckError(f"can't write {output_file or 'the report'}: {error.strerror}") from error


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb" and enable_ansi_codes(stream)


def wants_color(choice: str, to_file: bool = False) -> bool:
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR") or to_file:
        return False
    return bool(os.environ.get("FORCE_COLOR")) or is_terminal(sys.stdout)


def _save(path: str, content: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
        with open(path, "wb") as file:
            file.write(content)
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomically(path, content)


def _write(stream: TextIO | None, text: str, encoding: str | None) -> None:
    if stream is None:
        return
    try:
        if hasattr(stream, "buffer"):
            stream.flush()
            stream.buffer.write(text.encode(encoding or stream.encoding, "backslashreplace"))
        else:
            stream.write(text)
        stream.flush()
    except OSError:
        # Python flushes again as it exits, and would fail with a complaint and an exit code of its own.
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
