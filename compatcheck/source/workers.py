"""Processes that read source files while the main one does other work."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection

from compatcheck.cache.store import Store
from compatcheck.source.extraction import Extract, extract, failed


class Worker:
    """Unless `prompt`, it keeps its results until it is done, so that it never waits for a busy parent."""

    def __init__(self, root: str, paths: Sequence[str], cache_folder: str, *, prompt: bool = False) -> None:
        context = (
            multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
        )
        self._results, sender = context.Pipe(duplex=False)
        arguments = root, paths, cache_folder, prompt, sender, os.getpid()
        self._process = context.Process(target=_work, args=arguments, daemon=True)
        with sender, _interrupts_held():
            self._process.start()

    @property
    def has_results(self) -> bool:
        return self._results.poll()

    def results(self) -> Iterator[Extract]:
        """In the order of the paths. They end early if the worker has died."""
        try:
            while True:
                result = self._results.recv()
                if isinstance(result, Exception):
                    raise result
                yield result
        except (EOFError, OSError):
            self.stop()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._results.close()


def extract_carefully(root: str, paths: Sequence[str], store: Store) -> Iterator[Extract]:
    """Read what a dead worker left undone, in such a way that a file which kills its reader is found out."""
    done, suspect = 0, None
    while done < len(paths):
        try:
            worker = Worker(root, paths[done:], store.folder, prompt=True)
        except OSError:
            yield from (extract(root, path, store) for path in paths[done:])
            return
        try:
            for result in worker.results():
                done += 1
                yield result
        finally:
            worker.stop()
        if done == suspect:
            yield failed(paths[done], "reading it killed the parser's process twice")
            done += 1
        else:
            suspect = done


def _work(root: str, paths: Sequence[str], cache_folder: str, prompt: bool, sender: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and stops us
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    gc.freeze()  # what a fork inherits is not ours to collect
    store = Store(cache_folder)
    results = (extract(root, path, store) for path in paths)
    try:
        for result in results if prompt else list(results):
            sender.send(result)
    except (OSError, MemoryError):
        pass  # the parent is gone, or will try again
    except Exception:
        sender.send(RuntimeError(f"a worker failed:\n{traceback.format_exc()}"))
    os._exit(0)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


@contextmanager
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
