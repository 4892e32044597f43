"""The held-out check: recover from most of the measurements, and predict the rest.

With fewer measurements than pixels any y can be fitted exactly, so a small residual proves nothing. Predicting
measurements that the solver never saw needs no true image, and fails when A and y do not belong together.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, rms
from oamrf_core.conditioning.rows import is_noisy_scan, rows_to_hold_out
from oamrf_core.errors import UnsuitableSolver
from oamrf_core.holdout.ranking import cross_validate
from oamrf_core.holdout.slips import find_slip, inversion
from oamrf_core.holdout.verdicts import Check, Verdict
from oamrf_core.problem import Problem
from oamrf_core.recovery import recover
from oamrf_core.result import Result, Status
from oamrf_core.sensing.blocks import Blocks, TileGroup
from oamrf_core.sensing.operators import Operator, weighted_rows
from oamrf_core.solvers.registry import DEFAULT_SOLVER, AnySolver

USUAL_SOLVERS = (DEFAULT_SOLVER, "learned", "tv", "lasso")
"""Four different priors, all of which take a problem of any size."""

_FEWEST = 8  # patterns held out
_CLOSE_ERROR = 0.3  # readings that belong to other patterns are never predicted so well
_GOOD_ERROR = 0.7
_GUESSING_ERROR = 0.9
_OVERRULED = 1.25  # times the error; turned blocks predict about as well as the right ones
_NO_DETAIL = 0.8  # of the error that a flat image makes
_PLAIN = 0.05  # that error, in a scene with no detail to predict
_NEGATIVE_LIGHT = 0.1  # of an image's power


class Split:
    """A problem parted into measurements to fit and measurements to predict. One seed gives one split.

    Faulty readings are mended first, which takes one recovery unless the problem has ``mend=False``.

    Attributes
    ----------
    fitted
        The problem without the held-out measurements.
    """

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self._given = problem
        whole = recover(problem) if problem.mend else None
        self._problem, self._notes = (whole.problem, whole.mending) if whole else (problem, ())
        self._find_slip = cache(partial(find_slip, problem))
        self._validate = cache(lambda channel: cross_validate(self._problem, channel))
        A, y, weights, _ = self._problem.readings
        self._coarse = is_noisy_scan(A, problem.grid, y.sum(axis=0) / (rms(y) or 1.0))
        held, self._independent = rows_to_hold_out(A, problem.grid, probe_generator(2, seed), coarse=self._coarse)
        self._held = held if weights[:, ~held].any(axis=1).all() else np.zeros_like(held)
        kept = ~self._held
        level = problem.dark_level if problem.dark_level == "auto" else None
        self.fitted = Problem(_rows_of(A, kept), y[:, kept], problem.shape, weights[:, kept], level, mend=False)

    def check(self, solver: AnySolver = DEFAULT_SOLVER, transform: str = "auto", **options: Any) -> Check:
        """Recover from the fitted part and judge the result. ``options`` are those of ``recover``."""
        return self.judge(recover(self.fitted, solver, transform, **options))

    def judge(self, result: Result) -> Check:
        """Judge a recovery of ``fitted``. The first call also looks for slips."""
        check = self._check(result)
        verdicts = [frame.verdict for frame in check.frames]
        doubts = tuple(index for index, verdict in enumerate(verdicts) if verdict is Verdict.MISMATCH)
        doubts = doubts if Verdict.AGREE in verdicts else ()
        is_close = check.error < _CLOSE_ERROR and not self._coarse  # one large reading may be all that was predicted
        slip = None if math.isnan(check.error) else self._find_slip(doubts, pixels_only=is_close)
        if (
            slip and check.verdict is Verdict.AGREE
        ):  # slips are found under simple priors, which the solver may overrule
            other = Split(slip.problem.replace(mend=False))
            slip = slip if other._check(recover(other.fitted)).error < _OVERRULED * check.error else None
        if not slip and check.verdict is Verdict.AGREE:
            slip = inversion(self._given, result.image)
        return replace(check, verdict=Verdict.MISMATCH if slip else check.verdict, slip=slip, notes=self._notes)

    def _check(self, result: Result) -> Check:
        deviations, images = self._deviations(result), self.fitted.frames(result.image)
        if self.fitted.is_colour or len(deviations) == 1:
            return self._judged(result, np.concatenate(deviations, axis=1), images, 0)
        frames = [self._judged(result, *each, index) for index, each in enumerate(zip(deviations, images, strict=True))]
        verdicts = [frame.verdict for frame in frames if not math.isnan(frame.error)] or [Verdict.UNDECIDED]
        error, held = _error(*np.concatenate(deviations, axis=1)[:2]), sum(frame.held for frame in frames)
        return Check(result.solver, result.transform, error, held, max(verdicts, key=[*Verdict].index), (*frames,))

    def misfits(self, result: Result) -> Array:
        """Each held-out error, in one order for every result. Their root mean square is ``Check.error``."""
        measured, predicted, _ = np.concatenate(self._deviations(result), axis=1)
        return (predicted - measured) / (rms(measured) or math.nan) if measured.size else measured

    def _judged(self, result: Result, deviations: Array, image: Array, channel: int) -> Check:
        measured, predicted, flat = deviations
        error, flat_error = _error(measured, predicted), _error(measured, flat)
        if math.isnan(error) or self._independent < _FEWEST or result.status is Status.DIVERGED:
            verdict = Verdict.UNDECIDED
        elif error < _GOOD_ERROR and (error < _NO_DETAIL * flat_error or flat_error < _PLAIN):
            verdict = Verdict.AGREE
        elif flat_error < _GUESSING_ERROR and error > _NO_DETAIL * flat_error:
            verdict = Verdict.BRIGHTNESS_ONLY
        elif error < _GUESSING_ERROR or self._may_be_sound(image, channel):
            verdict = Verdict.UNDECIDED
        else:
            verdict = Verdict.MISMATCH
        return Check(result.solver, result.transform, error, measured.size, verdict)

    def _may_be_sound(self, image: Array, channel: int) -> bool:
        """Whether readings that the held-out ones cannot vouch for may still be those of a picture."""
        rows, columns = self._problem.conditioned.A.shape
        # With one reading for each pixel, nothing but negative light can rule out a scene of fine texture.
        if 0.95 * columns <= rows <= 1.05 * columns and rms(np.minimum(image, 0)) <= _NEGATIVE_LIGHT**0.5 * rms(image):
            return True
        # Blocks would show a picture under any on/off patterns: that of their brightness.
        return not isinstance(self._problem.readings.A, Blocks) and self._validate(channel).shows_picture

    def _deviations(self, result: Result) -> list[Array]:
        """For each frame, three rows: the held-out measurements, their prediction, and that of a flat image.

        Each is less the typical measurement, and weighted. Every tile of block sensing has its own typical measurement
        and its own flat image.
        """
        A, frames, weights, _ = self._problem.readings
        unit, found = rms(frames) or 1.0, []
        for y, image, factors in zip(frames, self.fitted.frames(result.image), np.sqrt(weights), strict=True):
            y, predicted, seen = y / unit, A.forward(image / unit), ~self._held & (factors > 0)
            if self.fitted.conditioned.ignores_dark_level:
                y = y - np.mean((y - predicted)[seen])
            typical, flat = np.zeros((2, len(y)))
            every = np.arange(len(y))
            for rows in [tile for group in A.split(every) for tile in group] if isinstance(A, Blocks) else [every]:
                if len(known := rows[seen[rows]]):
                    lit = A.flat_field[known]
                    typical[rows], flat[rows] = (
                        np.median(y[known]),
                        A.flat_field[rows] * (lit @ y[known]) / (lit @ lit or 1.0),
                    )
            found.append(
                (factors / factors.max() * (np.array([y, predicted, flat]) - typical))[:, self._held & (factors > 0)]
            )
        return found


def held_out(problem: Problem, solver: AnySolver = DEFAULT_SOLVER, transform: str = "auto", **options: Any) -> Check:
    """Check one solver. The arguments are those of ``recover``."""
    return Split(problem).check(solver, transform, **options)


def rank_solvers(
    problem: Problem,
    solvers: Iterable[str] = USUAL_SOLVERS,
    on_skip: Callable[[str], None] | None = None,
    **options: Any,
) -> list[Check]:
    """Check each solver on one split, best first. ``on_skip`` is told why any cannot take the problem."""
    split, checks = Split(problem), []
    for solver in solvers:
        try:
            checks.append(split.check(solver, **options))
        except UnsuitableSolver as reason:
            if on_skip is None:
                raise
            on_skip(str(reason))
    return sorted(checks, key=lambda check: check.error)


def _error(measured: Array, predicted: Array) -> float:
    return rms(predicted - measured) / rms(measured) if measured.size and rms(measured) > 1e-9 else math.nan


def _rows_of(A: Operator, kept: Array) -> Operator:
    if isinstance(A, Blocks):
        masks = [tiles[0] for tiles in A.split(kept)]
        return Blocks(
            [TileGroup(pixels, patterns[mask]) for (pixels, patterns), mask in zip(A.groups, masks, strict=True)]
        )
    return weighted_rows(A, kept)
