"""Model selection: a run for each denoiser that may suit the image, blended to best predict held-out measurements."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.optimize

from oamrf_core._support.caching import cached_property
from oamrf_core.arrays import Array
from oamrf_core.denoisers.protocol import Denoiser
from oamrf_core.denoisers.total_variation import gradient_sizes
from oamrf_core.solvers.plus.constants import Constants, SelectionConstants
from oamrf_core.solvers.plus.plug_and_play import PlugAndPlay
from oamrf_core.solvers.plus.run import DenoisingRun
from oamrf_core.solvers.plus.vamp import VAMP

_TRIAL = 10  # steps of VAMP, after which a rival must hold a share that grows with them
_LEADING = 0.8  # a share at which a run speaks for the blend
_OUTRIGHT = 8  # steps for each time better that a rival must predict, to leave the other runs not worth finishing


class Rival(NamedTuple):
    """A denoiser to try if the best run looks ``promising``: as soon as the first is outlined, if it is ``early``.

    Its ``doubt`` is how much better it must predict than the others before it is believed. It is dropped if its
    freedom falls under ``least_freedom``.
    """

    denoiser: Denoiser
    promising: Callable[[DenoisingRun, SelectionConstants], bool]
    doubt: float
    early: bool = False
    least_freedom: float = 0.0


@dataclass(frozen=True)
class Selection:
    """The first denoiser's run, then those of the rivals ``considered`` so far. The latest unsettled one advances."""

    runs: tuple[DenoisingRun, ...]
    rivals: tuple[Rival, ...]
    constants: Constants
    considered: int = 0

    @cached_property
    def shares(self) -> Array:
        """The weights, none negative and summing to 1, under which the runs' held-out residuals are least: stacking.

        A ridge on each weight allows for chance in those residuals, which is worst with few measurements, and for a
        rival that copies most of them.
        """
        if len(self.runs) == 1:
            return np.ones(1)
        constants, residuals = self.constants.selection, np.array([run.held_out for run in self.runs])
        doubts = [constants.patches] + [
            self._rival(run).doubt + constants.copying * max(1 / run.freedom - 1, 0) for run in self.runs[1:]
        ]
        lengths = np.linalg.norm(residuals, axis=1) + 1e-30
        ridges = np.diag(np.sqrt(doubts)) / residuals.shape[1] ** 0.25
        # The last row asks for a sum of 1. It is not met exactly, but the solution is then off only in its scale.
        rows = np.vstack([residuals.T / lengths.min(), ridges, np.ones(len(lengths))]) * (lengths.min() / lengths)
        shares = scipy.optimize.nnls(rows, np.eye(1, len(rows), len(rows) - 1)[0])[0] / lengths
        return shares / shares.sum()

    @cached_property
    def x(self) -> Array:
        return self.shares @ [run.estimate.pixels for run in self.runs]

    @property
    def shown(self) -> DenoisingRun:
        """The run whose maps are shown: the leading one of those with an MRF, unless another has nearly all."""
        if self.shares.max() > _LEADING:
            return self.runs[self.shares.argmax()]
        return max(
            zip(self.shares, self.runs, strict=True), key=lambda entry: entry[0] * entry[1].estimate.denoiser.has_field
        )[1]

    def pixel_variance(self) -> Array:
        """The variance of the mixture of the runs' posteriors, which grows where they disagree."""
        weighted = [(share, run) for share, run in zip(self.shares, self.runs, strict=True) if share]
        return np.sum(
            [share * (run.pixel_variance() + (run.estimate.pixels - self.x) ** 2) for share, run in weighted], axis=0
        )

    def is_settled(self, tol: float) -> bool:
        return self._next_run(tol) is None

    def advanced(self, tol: float) -> "Selection":
        """One iteration on. If the first run starts to diverge, it begins again by plug-and-play."""
        index = self._next_run(tol)
        index = int(self.shares.argmax()) if index is None else index
        run = self.runs[index].advanced()
        if run is None and not index:
            sensor, y, estimate = self.runs[0].sensor, self.runs[0].y, self.runs[0].estimate
            restart = PlugAndPlay.start(sensor, y, estimate.denoiser, self.constants.plug_and_play)
            return replace(self, runs=(restart.advanced(),), considered=0)
        others = replace(self, runs=self.runs[:index] + self.runs[index + 1 :])
        if run is None:
            return others._with_next_rival(tol)
        moved = replace(self, runs=(*self.runs[:index], run, *self.runs[index + 1 :]))
        is_lost = index and (run.freedom < self._rival(run).least_freedom or _is_lost(run, moved.shares[index], tol))
        return (others if is_lost else moved)._with_next_rival(tol)

    def _rival(self, run: DenoisingRun) -> Rival:
        return next(rival for rival in self.rivals if isinstance(run.estimate.denoiser, type(rival.denoiser)))

    def _next_run(self, tol: float) -> int | None:
        """The latest run that is unsettled, unless a later one has won outright."""
        for index in reversed(range(len(self.runs))):
            if not (run := self.runs[index]).is_settled(tol):
                return index
            # The longer a prior learns, the more its held-out residual flatters it.
            if (1 + run.steps / _OUTRIGHT) * np.sum(run.held_out**2) < np.sum(self.runs[0].held_out ** 2):
                break
        return None

    def _with_next_rival(self, tol: float) -> "Selection":
        if self.considered == len(self.rivals):
            return self
        first, rival = self.runs[0], self.rivals[self.considered]
        if not (first.is_outlined(tol) if rival.early else self.is_settled(tol) and first.is_settled(tol)):
            return self
        moved = replace(self, considered=self.considered + 1)
        if rival.promising(self.runs[self.shares.argmax()], self.constants.selection):
            return replace(moved, runs=(*self.runs, first.rival(rival.denoiser)))
        return moved._with_next_rival(tol)


def _is_lost(rival: DenoisingRun, share: float, tol: float) -> bool:
    """Plug-and-play is good only at its end, but VAMP soon shows whether a rival is worth its time."""
    is_tried = isinstance(rival, VAMP) and rival.steps >= _TRIAL
    if is_tried and share < min(0.03 * rival.steps, _LEADING):
        return True
    return (is_tried or rival.is_settled(tol)) and not rival.estimate.denoiser.is_plausible()


def looks_sparse(run: DenoisingRun, constants: SelectionConstants) -> bool:
    """Whether much of the picture is dark. A prior on single pixels knows nothing of one that no pattern sees."""
    pixels, error = run.estimate.pixels, np.mean(run.held_out**2) / run.sensor.spectrum.typical
    # What the run cannot predict may be bright points that it took for noise. Unlike noise, they are skewed.
    removed = run.sensor.A.backward(run.held_out)
    removed -= removed.mean()
    has_points = abs(np.sum(removed**3)) > constants.skew * np.sqrt(6 * len(removed)) * removed.std() ** 3
    power = np.mean(pixels**2) + has_points * error
    # Under heavy noise every pixel is within its error of zero, so a pixel must be dark for this picture too.
    is_dark = pixels**2 < np.clip(error, 0.02 * power, 0.5 * power)
    is_lit_all_over = pixels.mean() ** 2 > constants.lit * power
    return bool(not is_lit_all_over and is_dark.mean() > constants.dark and run.sensor.sees_every_pixel)


def looks_flat(run: DenoisingRun, constants: SelectionConstants) -> bool:
    """Whether the picture's gradient is gathered in few places, as a cartoon's is."""
    sizes = gradient_sizes(run.estimate.pixels.reshape(run.sensor.shape))
    # A thin picture, or one seen through structured patterns, says little of its kind, and a small trial is cheap.
    is_unclear = run.sensor.is_small and (not run.sensor.is_mixing or min(run.sensor.shape) < 8)
    return is_unclear or bool(
        sizes.mean() ** 2 < (constants.small_flat if run.sensor.is_small else constants.flat) * np.mean(sizes**2)
    )


def looks_smooth(run: DenoisingRun, constants: SelectionConstants) -> bool:
    """Whether the picture's gradient changes little from one pixel to the next, or noise hides any detail."""
    image = run.estimate.pixels.reshape(run.sensor.shape)
    slope, bend = (sum(np.sum(np.diff(image, order, axis) ** 2) for axis in (0, 1)) for order in (1, 2))
    return run.sensor.is_small or bool(bend < constants.smooth * slope or run.estimate.sigma > image.std())
