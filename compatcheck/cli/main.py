"""The entry point, and the one place where errors become exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from compatcheck.cli import exit_codes
from compatcheck.cli.streams import say
from compatcheck.support.errors import CompatcheckError, is_debugging
from compatcheck.support.resources import RARE_COLLECTIONS, on_a_deep_stack


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit code. With no `arguments`, it ends the process instead."""
    if arguments is None:
        gc.set_threshold(*RARE_COLLECTIONS)
    code = _exit_code(arguments)
    if arguments is None:
        _end_at_once(code)
    return code


def _exit_code(arguments: Sequence[str] | None) -> int:
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        say("compatcheck: interrupted")
        return exit_codes.INTERRUPTED
    except CompatcheckError as error:
        return _refuse(str(error))
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _refuse("out of memory")
    except Exception as error:
        # Python's own exit code for a crash is 1, which would read as "findings".
        return _refuse(_bug_report(error))


@on_a_deep_stack
def _run(arguments: Sequence[str] | None) -> int:
    # Imported here, so that a Ctrl-C during start-up is handled too.
    import click

    from compatcheck.cli.group import compatcheck

    try:
        code = compatcheck.main(arguments, prog_name="compatcheck", standalone_mode=False)
    except click.Abort as abort:
        raise abort.__cause__ or KeyboardInterrupt from None
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        say(usage.getvalue().rstrip())
        return exit_codes.COULD_NOT_CHECK
    except SystemExit as error:
        # click ends with 1 on any broken pipe. Our own are handled where we write, so this one cut the work short.
        raise error.__context__ or error from None
    return code or exit_codes.CLEAN


def _refuse(message: str) -> int:
    say(f"compatcheck: error: {message}")
    return exit_codes.COULD_NOT_CHECK


def _bug_report(error: Exception) -> str:
    import traceback

    if is_debugging():
        return "a bug in compatcheck\n" + "".join(traceback.format_exception(error)).rstrip()
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"a bug in compatcheck, so nothing was checked: {type(error).__name__}: {error}\n"
        f"  at {frame.filename}:{frame.lineno}; set COMPATCHECK_DEBUG=1 for the details, and please report it"
    )


def _end_at_once(code: int) -> None:
    """An ordinary exit would wait for a stalled download, and free every object one by one. Our writes are done."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)
