"""Worker processes, for parsing sources, answering queries and the Python API.

`concurrent.futures` is not used: importing its process pool slows every run after an edit, one dead worker breaks the
whole pool, and a task can't send results as it goes.
"""

import contextlib
import gc
import marshal
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple, NoReturn, Self

from compatcheck.support.resources import RARE_COLLECTIONS, on_a_deep_stack

_END = object()


class Channel(NamedTuple):
    """A task's connection to its parent. A message is any value that `marshal` takes."""

    receive: Callable[[], Any]
    send: Callable[[Any], None]


Task = Callable[[Channel], None]  # a module-level function, since a new interpreter imports it by name


class WorkerError(RuntimeError):
    """A task raised an exception, which is a bug of ours. The message is its traceback."""


class Worker:
    """A child process that runs one task. It exits when the task returns or this process dies."""

    def __init__(self, task: Task, *, fork: bool = False) -> None:
        """A fork starts faster, but it would inherit the locks that other threads hold."""
        self._input, self._output, self._kill = _fork(task) if fork else _spawn(task)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def send(self, message: object) -> None:
        """A dead worker's messages are dropped. Its caller sees `messages` end early."""
        with contextlib.suppress(OSError, ValueError):
            _write(message, self._input)

    def messages(self) -> Iterator[Any]:
        """What the task sends, until it returns or its process dies."""
        with self._output:
            for failure, message in _read(self._output):
                if failure:
                    raise WorkerError(failure)
                yield message

    def stop(self) -> None:
        """Safe to call at any time, and more than once."""
        kill, self._kill = self._kill, lambda: None
        with contextlib.suppress(OSError):
            kill()
        with contextlib.suppress(OSError):
            self._input.close()


class WorkerPool:
    """Workers that run the same task, each on its own job."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._workers: list[Worker] = []
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def start(self, jobs: Iterable[object]) -> bool:
        """Start one worker a job, as far as the system allows, and return whether any started."""
        fork = sys.platform == "linux" and threading.active_count() == 1
        with contextlib.suppress(OSError):
            for job in jobs:
                self._workers.append(Worker(self._task, fork=fork))
                self._workers[-1].send(job)
        for worker in self._workers:
            threading.Thread(target=self._collect, args=(worker,), daemon=True).start()
        return bool(self._workers)

    def messages(self) -> Iterator[Any]:
        """The messages of all workers as they arrive. The caller redoes whatever a dead worker didn't send."""
        for _ in range(len(self._workers)):
            while (message := self._messages.get()) is not _END:
                if isinstance(message, WorkerError):
                    raise message
                yield message

    def stop(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def _collect(self, worker: Worker) -> None:
        try:
            for message in worker.messages():
                self._messages.put(message)
        except WorkerError as error:
            self._messages.put(error)
        finally:
            self._messages.put(_END)


_Process = tuple[IO[bytes], IO[bytes], Callable[[], None]]  # its input, its output, and how to kill it


def _fork(task: Task) -> _Process:
    (child_input, to_child), (from_child, child_output) = os.pipe(), os.pipe()
    # The child would print a traceback if Ctrl-C reached it before it could ignore the signal.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        if (child := os.fork()) == 0:
            os.close(to_child)
            gc.freeze()  # collecting inherited objects would copy their pages
            _serve(task, child_input, child_output)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(child_input)
        os.close(child_output)

    def kill() -> None:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)

    return open(to_child, "wb"), open(from_child, "rb"), kill


def _spawn(task: Task) -> _Process:
    import subprocess

    code = (
        f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_on_standard_streams as serve; "
        f"from {task.__module__} import {task.__name__} as task; serve(task)"
    )
    # A separate session keeps Ctrl-C away: the parent handles that, and stops its workers.
    process = subprocess.Popen(
        [sys.executable, "-c", code, *sys.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    )
    assert process.stdin is not None
    assert process.stdout is not None

    def kill() -> None:
        process.kill()
        process.wait()

    return process.stdin, process.stdout, kill


def serve_on_standard_streams(task: Task) -> NoReturn:
    """The entry point of a worker that is a new interpreter."""
    output = os.dup(1)
    with contextlib.suppress(OSError):
        os.dup2(2, 1)  # so that a `print` in a plug-in rule doesn't corrupt the messages
    _serve(task, os.dup(0), output)


def _serve(task: Task, input_descriptor: int, output_descriptor: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        gc.set_threshold(*RARE_COLLECTIONS)
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(input_descriptor, inbox), daemon=True).start()
        with open(output_descriptor, "wb") as output:
            try:
                on_a_deep_stack(task)(Channel(inbox.get, lambda message: _write((None, message), output)))
            except (OSError, MemoryError):
                pass  # the parent is gone, or will do the work again
            except Exception:
                _write((traceback.format_exc(), None), output)
    finally:
        os._exit(0)


def _listen(descriptor: int, inbox: "queue.SimpleQueue[Any]") -> None:
    with open(descriptor, "rb") as stream:
        for message in _read(stream):
            inbox.put(message)
    os._exit(1)  # the pipe closes when the parent dies


def _read(stream: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, OSError, ValueError):
        while True:
            yield marshal.load(stream)


def _write(message: Any, stream: IO[bytes]) -> None:
    stream.write(marshal.dumps(message))
    stream.flush()
