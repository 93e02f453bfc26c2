"""Processes that read source files while the main one does other work.

They are started by hand, since importing `multiprocessing` would delay them by a twentieth of a run after one edit.
"""

import contextlib
import gc
import marshal
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple, NoReturn

from compatcheck.cache.store import Store
from compatcheck.source.extraction import Extract, extract, failed
from compatcheck.support.resources import child_command, on_a_deep_stack


class ParseJob(NamedTuple):
    root: str
    paths: list[str]
    cache_folder: str


class _Process(NamedTuple):
    output: IO[bytes]
    stop: Callable[[], None]


class Workers:
    """One process for each job, as far as processes are to be had. `stop` is safe to call at any time."""

    def __init__(self) -> None:
        self._processes: list[_Process] = []
        self._messages: queue.SimpleQueue[object] = queue.SimpleQueue()

    def start(self, jobs: Sequence[ParseJob], *, may_fork: bool) -> bool:
        """Whether any was started. A fork has our modules loaded, but must not be made once there are threads."""
        with contextlib.suppress(OSError), _interrupts_held():
            for job in jobs:
                self._processes.append(_forked(job) if may_fork and sys.platform == "linux" else _spawned(job))
        for process in self._processes:
            threading.Thread(target=self._listen, args=(process.output,), daemon=True).start()
        return bool(self._processes)

    def results(self) -> Iterator[Extract]:
        """As they come, each worker's in the order of its paths. Those of one that dies end early."""
        for _ in self._processes:
            while (message := self._messages.get()) is not None:
                if not isinstance(message, tuple):
                    raise RuntimeError(f"a worker failed:\n{message}")
                yield Extract(*message)

    def stop(self) -> None:
        while self._processes:
            self._processes.pop().stop()

    def _listen(self, output: IO[bytes]) -> None:
        try:
            with contextlib.suppress(EOFError, OSError, ValueError), output:
                while True:
                    self._messages.put(marshal.load(output))
        finally:
            self._messages.put(None)


def extract_carefully(root: str, paths: list[str], store: Store) -> Iterator[Extract]:
    """Read what a dead worker left undone, in such a way that a file which kills its reader is found out."""
    done, suspect = 0, None
    while done < len(paths):
        workers = Workers()
        try:
            if not workers.start([ParseJob(root, paths[done:], store.folder)], may_fork=False):
                yield from extract(root, paths[done:], store)
                return
            for result in workers.results():
                done += 1
                yield result
        finally:
            workers.stop()
        if done == suspect:
            yield failed(paths[done], "reading it killed the parser's process twice")
            done += 1
        else:
            suspect = done


def _forked(job: ParseJob) -> _Process:
    reading, writing = os.pipe()
    with open(writing, "wb") as results:
        output, parent = open(reading, "rb"), os.getpid()  # noqa: SIM115
        if (child := os.fork()) == 0:
            gc.freeze()  # what a fork inherits is not ours to collect
            _work(job, parent, results)

    def stop() -> None:
        with contextlib.suppress(OSError):  # a program that calls us may reap every child by itself
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)

    return _Process(output, stop)


def _spawned(job: ParseJob) -> _Process:
    import subprocess

    process = subprocess.Popen(child_command(serve), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin is not None
    assert process.stdout is not None
    with contextlib.suppress(OSError), process.stdin:
        marshal.dump(tuple(job), process.stdin)

    def stop() -> None:
        process.kill()
        process.wait()

    return _Process(process.stdout, stop)


@on_a_deep_stack
def serve() -> None:
    """The start of a worker that is no fork."""
    _work(ParseJob(*marshal.load(sys.stdin.buffer)), os.getppid(), sys.stdout.buffer)


def _work(job: ParseJob, parent: int, results: IO[bytes]) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and stops us
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
        for result in extract(job.root, job.paths, Store(job.cache_folder, quiet=True)):
            marshal.dump(tuple(result), results)
            results.flush()
    except (OSError, MemoryError):
        pass  # the parent is gone, or will try again
    except Exception:
        import traceback

        marshal.dump(traceback.format_exc(), results)
        results.flush()
    finally:
        os._exit(0)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new process would print a traceback if Ctrl-C reached it before it could ignore that."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
