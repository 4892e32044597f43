"""One reading of a visitor's files: its problem, and the background work on it. Nothing here draws."""

from collections.abc import Callable, Generator, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from oamrf_core._support.caching import cached_property
from oamrf_core.arrays import Array
from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method
from oamrf_core.files.layout.load_options import ORDERS, LoadOptions
from oamrf_core.files.problems import build_problem
from oamrf_core.files.sources import Variables
from oamrf_core.holdout import Check, Split, sketch
from oamrf_core.problem import Problem
from oamrf_core.solvers.registry import solver_class
from oamrf_core.ui.jobs.scheduler import BYTES_A_PIXEL, QUEUE, Job
from oamrf_core.viewer.classroom_limits import is_shared

_SHARED_PIXELS = 512 * 512


class CheckedProblem:
    """``reading`` is what the visitor asked for, and ``settled`` has the choices that were made for them."""

    def __init__(self, file: Variables, matrix: Variables | None, reading: LoadOptions) -> None:
        self.file, self.matrix, self.reading = file, matrix, reading
        self.problem, self.settled = build_problem(file, matrix, reading)
        if is_shared() and np.prod(self.problem.image_shape) > _SHARED_PIXELS:
            raise InputError(
                f"A shared app recovers at most {_SHARED_PIXELS:,} pixels at a time", "use the oamrf command for more"
            )
        self._jobs: dict[Hashable, Job[Any]] = {}

    def sketches(self) -> Job[tuple[str, Array]]:
        """A quick look at the image in each pixel order."""
        return self._job("sketches", self._sketch)

    def checks(self, methods: Iterable[Method]) -> dict[Method, Job[Check]]:
        """The held-out check of each method. Those of other methods stop."""
        jobs = {
            method: self._job(("check", method, solver_class(method.solver)), self._check, method) for method in methods
        }
        for key, job in self._jobs.copy().items():  # two runs of the page can overlap
            if isinstance(key, tuple) and key[0] == "check" and job not in jobs.values():
                job.cancel()
        return jobs

    def other_dark_level(self, method: Method) -> Job[tuple[Problem, Array]] | None:
        """Where the readings cannot settle the dark level: the problem read the other way, and its picture."""
        if self.problem.dark_level_in_doubt is None:
            return None
        return self._job(("dark level", method), self._recover_alternative, method)

    def mend(self, problem: Problem, note: str) -> None:
        """Go on with the problem as the check would have it, after a slip."""
        self.close()
        problem.notes = (*self.problem.notes, note)
        self.problem, self._jobs = problem, {}
        vars(self).pop("_split", None)

    def close(self) -> None:
        for job in self._jobs.copy().values():
            job.cancel()

    def _job(self, key: Hashable, steps: Callable[..., Generator[Any, None, None]], *arguments: Any) -> Job[Any]:
        job = self._jobs.get(key)
        if job is None or job.stopped:
            stored = getattr(self.problem.conditioned.A, "entries", np.empty(0)).size
            weight = 32 * stored + BYTES_A_PIXEL * self.problem.conditioned.A.shape[1]
            job = self._jobs[key] = QUEUE.submit(Job(steps(*arguments), weight=weight, lag=2.0))
        job.want()
        return job

    @cached_property
    def _split(self) -> Split:
        return Split(self.problem)

    def _sketch(self) -> Generator[tuple[str, Array], None, None]:
        for order in ORDERS:
            is_shown = order == (self.settled.order or "C")
            other = replace(self.reading, order=order, sensing=self.reading.sensing and self.settled.sensing)
            yield order, sketch(self.problem if is_shown else build_problem(self.file, self.matrix, other)[0])

    def _check(self, method: Method) -> Generator[Check | None, None, None]:
        for result in method.iterate(self._split.fitted):  # noqa: B007
            yield None
        yield self._split.judge(result)

    def _recover_alternative(self, method: Method) -> Generator[tuple[Problem, Array] | None, None, None]:
        if other := self.problem.alternative():
            for result in method.iterate(other):  # noqa: B007
                yield None
            yield other, result.image
