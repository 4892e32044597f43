"""A solver's own time, which leaves out other threads' work and Numba's compiling."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

_timing = threading.local()


class Stopwatch:
    """Adds up the processor time of the threads that run it."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.compiling = 0  # a depth, since one kernel compiles those that it calls

    @contextmanager
    def running(self) -> Iterator[None]:
        _timing.watch, began = self, time.thread_time()
        try:
            yield
        finally:
            _timing.watch = None
            self.seconds += time.thread_time() - began


class _Compiler(event.Listener):
    """Numba takes its compiler lock to compile a kernel, and to load one from the cache."""

    def on_start(self, event: Any) -> None:
        if watch := getattr(_timing, "watch", None):
            if not watch.compiling:
                _timing.paused = time.thread_time()
            watch.compiling += 1

    def on_end(self, event: Any) -> None:
        if watch := getattr(_timing, "watch", None):
            watch.compiling -= 1
            if not watch.compiling:
                watch.seconds -= time.thread_time() - _timing.paused


event.register("numba:compiler_lock", _Compiler())
