"""Frames computed as background jobs, and the store that computes equal runs once."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, Generator, Hashable

from oamrf_core._support.stopwatch import Stopwatch
from oamrf_core.result import Result, Status
from oamrf_core.ui.jobs.scheduler import QUEUE, Job
from oamrf_core.viewer.classroom_limits import MEGABYTE
from oamrf_core.viewer.frames import frame_bytes
from oamrf_core.viewer.recording import About, Frame, Track

_FRAME_OVERHEAD = 3000  # the Python objects around the arrays

_NOTES = {
    "waiting": "Waiting for a free worker.",
    "compiling": "Compiling the solver's kernels. This is slow only the very first time.",
}


class BackgroundRun:
    """A job whose ``steps`` yield frames and, if they are a solver's, return its last result.

    That is kept as ``result`` only if ``keeps_result``, since it holds the problem's matrix. The other arguments are
    those of the job, which is queued at once.
    """

    def __init__(
        self,
        steps: Generator[Frame | None, None, Result | None],
        weight: int,
        lag: float,
        watcher: str,
        keeps_result: bool = False,
    ) -> None:
        self.id, self.state, self.size = secrets.token_hex(6), "waiting", 0
        self.result: Result | None = None
        self._watch = Stopwatch()  # only to tell, from another thread, that kernels are compiling
        self.job = QUEUE.submit(Job(self._follow(steps, keeps_result), weight=weight, lag=lag, watcher=watcher))

    def track(self, about: About) -> Track:
        done, state = self.job.done, self.state  # read first, so that a finished track has every frame
        if self.job.error:
            return Track(self.id, about, "failed", self.job.error, True, tuple(self.job.items))
        if self.job.stopped:
            state = Status.CANCELLED
        elif self._watch.paused:
            state = "compiling"
        note = _NOTES.get(state) or Status(state).advice
        return Track(self.id, about, str(state), note, done, tuple(self.job.items))

    def _follow(
        self, steps: Generator[Frame | None, None, Result | None], keeps_result: bool
    ) -> Generator[Frame | None, None, None]:
        self.state = Status.RUNNING
        before = None
        while True:
            try:
                with self._watch:
                    frame = next(steps)
            except StopIteration as end:
                self.state = end.value.status if end.value else Status.CONVERGED
                self.result = end.value if keeps_result else None
                return
            if frame:
                self.size += frame_bytes(frame, before) + _FRAME_OVERHEAD
                before = frame
            yield frame


class RunStore:
    """Runs by key. Past ``most`` runs or ``capacity`` bytes, finished ones go, least recently asked for first."""

    def __init__(self, capacity: int, most: int) -> None:
        self._capacity, self._most = capacity, most
        self._runs: OrderedDict[Hashable, BackgroundRun] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], BackgroundRun], watcher: str) -> BackgroundRun:
        """The run under ``key``, begun anew unless it is under way or has ended well."""
        with self._lock:
            run = self._runs.get(key)
            if run is None or run.job.stopped or run.job.error:
                run = self._runs[key] = make()
            run.job.want(watcher)
            self._runs.move_to_end(key)
        self.trim()
        return run

    def trim(self) -> None:
        with self._lock:
            excess = sum(run.size for run in self._runs.values()) - self._capacity
            for key, run in list(self._runs.items())[:-1]:
                if excess <= 0 and len(self._runs) <= self._most:
                    break
                if run.job.done:
                    excess -= self._runs.pop(key).size


STORE = RunStore(capacity=300 * MEGABYTE, most=300)
