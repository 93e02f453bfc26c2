"""Running a check from Python.

The check runs in a worker process, because it changes the garbage collector and the recursion limit, and starts
threads and other processes. The caller's process is left as it was.
"""

import logging
import os
from collections.abc import Sequence

from compatcheck import runner
from compatcheck.model.findings import Result
from compatcheck.settings.loading import load_settings
from compatcheck.settings.model import Settings
from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.workers import Channel, Worker

_LOGGER = "compatcheck"


def check(folder: str | os.PathLike[str] = ".", paths: Sequence[str] = (), **options: object) -> Result:
    """Do what `compatcheck check PATHS` does when it is run in `folder`, and print nothing.

    Options are the long ones with `_` for `-`: `python_version="3.11"`, `with_=["kit==1.0"]`. Paths in the result are
    relative to the project's root. Raises `CompatcheckError` where the command would exit with 2.
    """
    named = {name.rstrip("_").replace("_", "-"): value for name, value in options.items()}
    settings = load_settings(os.path.abspath(folder), named, tuple(paths))
    try:
        worker = Worker(check_in_worker)
    except OSError as error:
        raise CompatcheckError(f"can't start a Python process for the check: {error}") from error
    with worker:
        worker.send((codec.dumps(settings), logging.getLogger(_LOGGER).isEnabledFor(logging.DEBUG)))
        for kind, content in worker.messages():
            if kind == "result":
                return codec.loads(Result, content)
            if kind == "error":
                raise CompatcheckError(content)
            logging.getLogger(kind).debug("%s", content)
    raise CompatcheckError("the check's process was killed, or ran out of memory")


def check_in_worker(channel: Channel) -> None:
    """Sends each log line with its logger's name, and then the result or an error."""
    settings, is_logging = channel.receive()

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            channel.send((record.name, record.getMessage()))

    if is_logging:
        logging.getLogger(_LOGGER).addHandler(Forwarder())
        logging.getLogger(_LOGGER).setLevel(logging.DEBUG)
    try:
        channel.send(("result", codec.dumps(runner.check(codec.loads(Settings, settings), lambda _: None))))
    except (CompatcheckError, OSError) as error:
        channel.send(("error", str(error)))
