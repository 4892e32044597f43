"""A solver's own time, without the compiling that only a first run pays for."""

import threading
import time
from typing import Any, Self

import numpy as np
from numba.core import event

from oamrf_core.arrays import Array


class _CompilerTime(threading.local, event.Listener):
    """For each thread, the time spent so far under Numba's compiler lock, which loading from its cache takes too."""

    depth = 0
    spent = np.zeros(2)

    def on_start(self, _: event.Event) -> None:
        if not self.depth:
            self.since = _clocks()
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        if self.depth == 1:
            self.spent = self.spent + _clocks() - self.since
        self.depth = max(self.depth - 1, 0)  # another thread may have been compiling when this was registered


_compiler = _CompilerTime()
event.register("numba:compiler_lock", _compiler)


class Stopwatch:
    """This thread's wall-clock and CPU time in its ``with`` blocks, less what Numba spends compiling kernels."""

    seconds = cpu_seconds = 0.0
    _timed_thread: dict[str, Any] | None = None

    @property
    def compiling(self) -> bool:
        """Whether the timed thread is compiling now. Any thread may ask."""
        return bool((self._timed_thread or {}).get("depth"))

    def __enter__(self) -> Self:
        self._timed_thread = vars(_compiler)
        self._started = _clocks() - _compiler.spent
        return self

    def __exit__(self, *exception: object) -> None:
        self._timed_thread = None
        wall, cpu = (_clocks() - _compiler.spent - self._started).tolist()
        self.seconds += wall
        self.cpu_seconds += cpu


def _clocks() -> Array:
    return np.array([time.perf_counter(), time.thread_time()])
