"""Measuring one piece of work beside its peer or its floor."""

import time
import tracemalloc
from collections.abc import Callable
from typing import NamedTuple

Work = Callable[[], object]

HEADER = "| Work | Time | Beside | Its time | Ratio | Peak MB |\n|---|---|---|---|---|---|"


class Line(NamedTuple):
    work: str
    seconds: float
    beside: str
    floor: float
    megabytes: float

    def __str__(self) -> str:
        ratio = self.seconds / self.floor
        cells = self.work, duration(self.seconds), self.beside, duration(self.floor), f"{ratio:.2f}"
        return f"| {' | '.join(cells)} | {self.megabytes:.0f} |"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def best_time(work: Work, budget: float = 0.5) -> float:
    """The least wall-clock time of as many calls as fit the budget in seconds; at least one."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 200:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_megabytes(work: Work) -> float:
    """The most memory that Python and NumPy held at once for one call."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def compare(name: str, work: Work, beside: str, floor: Work) -> Line:
    megabytes = peak_megabytes(work)  # this call also warms up
    floor()
    return Line(name, best_time(work), beside, best_time(floor), megabytes)
