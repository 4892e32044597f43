"""The one bounded queue that all background work goes through.

A job is a generator. Workers take turns on the jobs, always the one that has had least time, so that a new job shows
something at once and a slow one holds nobody up.
"""

import atexit
import logging
import os
import threading
import time
from collections.abc import Generator
from typing import Any, Generic, TypeVar

from oamrf_core.errors import InputError
from oamrf_core.viewer.classroom_limits import MEGABYTE

T = TypeVar("T")

BYTES_A_PIXEL = 2000  # for a job's weight: a matrix-free solver's state, generously

_TURN_SECONDS = 0.02
_HEAD_START_SECONDS = 0.4
_HEAVIEST_SHARE = 0.6  # of the memory: a heavier job counts as this, so it runs, with room left for light ones

_log = logging.getLogger(__name__)


class Job(Generic[T]):
    """Work that yields its results as it goes; ``None`` is yielded only to give others a turn.

    Parameters
    ----------
    weight
        The bytes that it holds while it runs.
    lag
        Its time counts this many times over, so a larger lag lets other jobs go first. At 1 it also has a head start:
        others wait briefly for its first item, which they would delay, since threads share one interpreter.
    patience
        It is stopped when nobody has wanted it for this many seconds.
    watcher
        Who wants it first, where several visitors may share it.
    """

    def __init__(
        self,
        steps: Generator[T | None, None, None],
        *,
        weight: int = 0,
        lag: float = 1.0,
        patience: float = 15.0,
        watcher: str = "",
    ) -> None:
        self.items: list[T] = []
        self.error: str | None = None
        self.started = self.done = self.stopped = False
        self.weight, self.lag = weight, lag
        self._steps, self._patience, self._spent = steps, patience, 0.0
        self._watchers = {watcher: time.monotonic()}
        self._head_start_ends = time.monotonic() + _HEAD_START_SECONDS * (lag == 1)

    def want(self, watcher: str = "") -> None:
        self._watchers[watcher] = time.monotonic()

    def cancel(self, watcher: str = "") -> None:
        """Withdraw one watcher's interest. The job stops at its next yield unless another still wants it."""
        self._watchers.pop(watcher, None)

    @property
    def wanted(self) -> bool:
        return time.monotonic() - max(self._watchers.copy().values(), default=-float("inf")) < self._patience

    @property
    def head_start(self) -> float:
        """The seconds for which other jobs still wait for it."""
        return 0 if self.items else max(self._head_start_ends - time.monotonic(), 0)

    @property
    def rank(self) -> float:
        return (self._spent + _TURN_SECONDS * (1 + bool(self.items))) * self.lag if self.wanted else -1.0

    def take_turn(self) -> None:
        began, used = time.monotonic(), time.thread_time()
        try:
            while self.wanted:
                if (item := next(self._steps)) is not None:
                    self.items.append(item)
                is_first = item is not None and len(self.items) == 1  # others may still be waiting for theirs
                if is_first or time.monotonic() - began > _TURN_SECONDS:
                    self._spent += time.thread_time() - used
                    return
            self.stopped = True
            self._steps.close()
        except StopIteration:
            pass
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The computer ran out of memory; use a smaller image, or matrix-free sensing such as 'fast'."
        except Exception:
            _log.exception("A background job failed")
            self.error = "This failed unexpectedly; the terminal that started the app has the details."
        self.done = True


class Queue:
    """Holds at most ``capacity`` jobs, and starts them only while their weights fit in ``memory``."""

    def __init__(self, workers: int, capacity: int, memory: int) -> None:
        self._capacity, self._memory = capacity, memory
        self._jobs: list[Job[Any]] = []
        self._in_hand: set[Job[Any]] = set()
        self._changed = threading.Condition()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]
        self._running = self._closed = False

    def submit(self, job: Job[T]) -> Job[T]:
        with self._changed:
            if sum(other.wanted for other in self._jobs) >= self._capacity:
                raise InputError("The app has too much work waiting", "try again in a moment")
            self._jobs.append(job)
            if not self._running:
                self._running = True
                atexit.register(self.close)  # a thread that is still inside SciPy at exit aborts Python
                for thread in self._threads:
                    thread.start()
            self._changed.notify()
        return job

    def __len__(self) -> int:
        return len(self._jobs)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while job := self._take():
            job.take_turn()
            with self._changed:
                self._in_hand.remove(job)
                if job.done:
                    self._jobs.remove(job)
                if job.done or len(job.items) == 1:
                    self._changed.notify_all()
            del job  # or an idle worker would keep its frames alive

    def _take(self) -> Job[Any] | None:
        with self._changed:
            while not self._closed:
                head_start = max((job.head_start for job in self._jobs), default=0)
                if job := self._next(head_start > 0):
                    job.started = True
                    self._in_hand.add(job)
                    return job
                self._changed.wait(head_start or None)
        return None

    def _next(self, is_urgent: bool) -> Job[Any] | None:
        room = self._memory - sum(self._weight(job) for job in self._jobs if job.started)
        free = (job for job in self._jobs if job not in self._in_hand and (job.head_start or not is_urgent))
        ready = (job for job in free if job.started or self._weight(job) <= room or not job.wanted)
        return min(ready, key=lambda job: job.rank, default=None)

    def _weight(self, job: Job[Any]) -> float:
        return min(job.weight, _HEAVIEST_SHARE * self._memory)


# One worker more than there are cores, so that two long steps cannot shut everyone else out.
QUEUE = Queue(workers=min(max(os.cpu_count() or 1, 2), 4) + 1, capacity=300, memory=900 * MEGABYTE)
