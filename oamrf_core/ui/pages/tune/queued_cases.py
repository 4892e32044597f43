"""The cases of a plan on the app's queue. Runs that were finished lately, for any visitor, are not repeated."""

import os
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Generator, Sequence

from oamrf_core.errors import InputError
from oamrf_core.experiments.cases import Case, Row
from oamrf_core.experiments.engine import Rounds
from oamrf_core.experiments.recoveries import Recovery
from oamrf_core.ui.jobs.scheduler import QUEUE, Job
from oamrf_core.ui.pages.tune.plan import Plan
from oamrf_core.viewer.classroom_limits import allowance, is_shared
from oamrf_core.viewer.thumbnails import data_url

_REMEMBERED_ROWS = 6000
_THUMBNAIL_SIDE = 64
_BYTES_PER_ENTRY = 24  # the patterns, their conditioned copy and the dictionary
_LAG = 10.0  # this work gives way to runs that someone is watching

_remembered: OrderedDict[tuple[str, str], Row] = OrderedDict()


class Work:
    """The cases that are known so far, and the rows that have arrived, by key."""

    most_jobs = 4

    def __init__(self, plan: Plan, needed: Rounds, measures: Sequence[str]) -> None:
        self.plan, self.measures, self.finished = plan, measures, False
        self.cases: dict[str, Case] = {}
        self.rows: dict[str, Row] = {}
        self._needed, self._lock = needed, threading.RLock()
        self._waiting: deque[Case] = deque()
        self._jobs: list[Job[None]] = []
        self._entries = max(map(_matrix_entries, needed({})))
        if self._entries > (most := allowance().matrix_entries):
            raise InputError(
                f"This needs a matrix of {self._entries:,} entries, over the app's limit of {most:,}",
                f"run: oamrf reproduce {plan.experiment}" if plan.experiment else "use a smaller size or fast sensing",
            )
        self._add_cases()
        self._began = time.monotonic(), len(self.rows)

    @property
    def total(self) -> int:
        return len(self.cases)

    def want(self, watcher: str) -> None:
        """Keep the work going, or start it on whatever is left."""
        with self._lock:
            if error := next((job.error for job in self._jobs if job.error), None):
                raise InputError(error)  # no single case's fault, so starting again would never end
            if not self.finished and all(job.done for job in self._jobs):
                self._waiting = deque(case for key, case in self.cases.items() if key not in self.rows)
                self._began = time.monotonic(), len(self.rows)
                self._jobs = []
                for _ in range(1 if is_shared() else min(os.cpu_count() or 1, self.most_jobs)):
                    job: Job[None] = Job(
                        self._run(), weight=_BYTES_PER_ENTRY * self._entries, lag=_LAG, watcher=watcher
                    )
                    self._jobs.append(QUEUE.submit(job))
            for job in self._jobs:
                job.want(watcher)

    def cancel(self, watcher: str) -> None:
        for job in self._jobs:
            job.cancel(watcher)

    def seconds_left(self) -> float | None:
        since, before = self._began
        done = len(self.rows) - before
        return (time.monotonic() - since) * (self.total - len(self.rows)) / done if done > 1 else None

    def _add_cases(self) -> None:
        """Once every known case has its row, ask for more."""
        while not self.finished and len(self.rows) == len(self.cases):
            new = {case.key: case for case in self._needed(self.rows) if case.key not in self.cases}
            self.cases = self.cases | new
            self.rows |= {key: row for key, case in new.items() if (row := _remembered.get((key, case.code)))}
            self._waiting.extend(case for key, case in new.items() if key not in self.rows)
            self.finished = not new

    def _run(self) -> Generator[None, None, None]:
        while case := self._next_case():
            for row in case.steps():
                if row is not None:
                    self._keep(case, row)
                yield

    def _next_case(self) -> Case | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting else None

    def _keep(self, case: Case, row: Row) -> None:
        if not self.plan.experiment and not row["error"]:
            row |= {name: data_url(row[name], _THUMBNAIL_SIDE) for name in ("estimate", "truth") if name in row}
            _remembered[case.key, case.code] = row
            if len(_remembered) > _REMEMBERED_ROWS:
                _remembered.popitem(last=False)
        with self._lock:
            self.rows[case.key] = row
            self._add_cases()


def _matrix_entries(case: Case) -> int:
    recovery = case.arguments[0] if case.arguments else None
    if not isinstance(recovery, Recovery):
        return 0
    how, pixels = recovery.scene.acquisition, recovery.sample.pixels
    dense = how.count(pixels.size) * pixels.size if how.uses_rate else pixels.size**2
    builds_its_own = dense <= (recovery.loaded.solver.max_entries or 0)
    return max(how.entries(pixels.shape), dense * builds_its_own)
