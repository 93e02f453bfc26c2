"""Processes that read source files while the main one does other work."""

import gc
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

from compatcheck.cache.store import Store
from compatcheck.source.extraction import Extract, extract, failed


class Worker:
    """It never waits for a busy parent, unless `in_step`: then each result is sent before the next file is begun."""

    def __init__(self, root: str, paths: Sequence[str], cache_folder: str, *, in_step: bool = False) -> None:
        context = (
            multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
        )
        self.results, sender = context.Pipe(duplex=False)
        arguments = root, paths, cache_folder, in_step, sender, os.getpid()
        self._process = context.Process(target=_work, args=arguments, daemon=True)
        with sender, _interrupts_held():
            self._process.start()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.results.close()


def results_of(workers: Sequence[Worker]) -> Iterator[Extract]:
    """As they come, each worker's in the order of its paths. They end early for one that has died."""
    pipes = [worker.results for worker in workers]
    while pipes:
        ready = wait(pipes)
        for pipe in [pipe for pipe in pipes if pipe in ready]:
            try:
                result = pipe.recv()
            except (EOFError, OSError):
                pipes.remove(pipe)
                continue
            if isinstance(result, Exception):
                raise result
            yield result


def extract_carefully(root: str, paths: Sequence[str], store: Store) -> Iterator[Extract]:
    """Read what a dead worker left undone, in such a way that a file which kills its reader is found out."""
    done, suspect = 0, None
    while done < len(paths):
        try:
            worker = Worker(root, paths[done:], store.folder, in_step=True)
        except OSError:
            yield from (extract(root, path, store) for path in paths[done:])
            return
        try:
            for result in results_of([worker]):
                done += 1
                yield result
        finally:
            worker.stop()
        if done == suspect:
            yield failed(paths[done], "reading it killed the parser's process twice")
            done += 1
        else:
            suspect = done


def _work(root: str, paths: Sequence[str], cache_folder: str, in_step: bool, sender: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and stops us
    outbox: queue.Queue[Extract | Exception] = queue.Queue()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    threading.Thread(target=_send_all, args=(outbox, sender), daemon=True).start()
    gc.freeze()  # what a fork inherits is not ours to collect
    store = Store(cache_folder)
    try:
        for path in paths:
            outbox.put(extract(root, path, store))
            if in_step:
                outbox.join()
    except (OSError, MemoryError):
        pass  # the parent will try again
    except Exception:
        outbox.put(RuntimeError(f"a worker failed:\n{traceback.format_exc()}"))
    outbox.join()
    os._exit(0)


def _send_all(outbox: queue.Queue[Extract | Exception], sender: Connection) -> None:
    try:
        while True:
            sender.send(outbox.get())
            outbox.task_done()
    finally:
        os._exit(1)  # the parent is gone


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
