"""Work that is done once, by whichever thread gets to it first."""

import functools
import queue
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")
Item = TypeVar("Item")

THREADS = 16


class Job(Generic[T]):
    """A caller never waits behind a queue: it does the work itself, or waits for the thread that is doing it."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._outcome: tuple[T] | Exception | None = None

    @property
    def done(self) -> bool:
        """Whether the result is available."""
        return isinstance(self._outcome, tuple)

    def result(self) -> T:
        with self._lock:
            if self._outcome is None:
                try:
                    self._outcome = (self._work(),)
                except Exception as error:
                    self._outcome = error
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome[0]


class Memo(Generic[T]):
    """One job a key, for the length of a run."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job[T]] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        return (self._jobs.get(key) or self._jobs.setdefault(key, Job(work))).result()


class Background:
    """Daemon threads, which Ctrl-C and exit don't wait for, as they would for those of `concurrent.futures`."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._unstarted = threading.Semaphore(THREADS)
        self._closed = False

    def start(self, work: Callable[[], object]) -> None:
        """Its error is dropped here, and met again by whoever needs the result."""
        if self._closed:
            return
        self._queue.put(work)
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            with suppress(RuntimeError):  # no thread can be started, so callers do the work
                threading.Thread(target=self._serve, name="compatcheck-fetch", daemon=True).start()

    def map(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """Side by side. The error that is raised is that of the first item to have one, whatever the timing."""
        jobs = [Job(functools.partial(work, item)) for item in items]
        for job in jobs[1:]:
            self.start(job.result)
        return [job.result() for job in jobs]

    def close(self) -> None:
        self._closed = True
        for _ in range(THREADS):
            self._queue.put(None)

    def _serve(self) -> None:
        while (work := self._queue.get()) and not self._closed:
            with suppress(Exception):
                work()
            if self._queue.empty():
                self._idle.release()
