"""The stable path: fit the measurements and denoise in turn, ever more gently, and keep what predicts them best.

Nothing here assumes that the error is white. A twin run on slightly different measurements shows how much of each
measurement the estimate merely copies, which gives a generalised cross-validation score.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from oamrf_core.arrays import Array, rms
from oamrf_core.priors.denoising import Prior
from oamrf_core.priors.patches.prior import FOR_GAPS, PatchPrior, Stage
from oamrf_core.solvers.plus.gaussian import GaussianModel, error_variance
from oamrf_core.solvers.plus.run import Estimate, Run, sparse_prior
from oamrf_core.solvers.plus.sensor import Sensor

_COOLING = 0.89  # of the denoiser's noise level, at each step
_MOST_STEPS = 42
_MOMENTUM = 0.55
_DEBT_KEPT, _DEBT_ADDED = 0.6, 0.35
_RIDGE = 0.01
_NUDGE = 0.005
_SLACK = 1.02  # a later step wins a near tie, since the score leans towards too smooth a picture
_PATIENCE, _STEEP = 4, 1.4
_CLEAN = 0.22  # freedom under which the score is too rough to use; a score still falling there has met no noise


class Track(NamedTuple):
    """``debt`` is the recent residuals, added back to ``y`` so that a strong denoiser cannot drift from the data."""

    y: Array
    pixels: Array
    previous: Array
    residual: Array
    debt: Array
    prior: Prior

    def advanced(self, sensor: Sensor, t: float, steps: int) -> tuple["Track", Array]:
        """The next step, and what the denoiser was given."""
        ahead = self.pixels + _MOMENTUM * (self.pixels - self.previous)
        noisy = ahead + _correction(sensor, self.y + self.debt - sensor.A.forward(ahead))
        pixels, _, refitted = self.prior.denoise(noisy, t)
        residual = self.y - sensor.A.forward(pixels)
        debt = _DEBT_KEPT * self.debt + _DEBT_ADDED * min(steps / 10, 1) * residual
        return Track(self.y, pixels, self.pixels, residual, debt, refitted), noisy


@dataclass(frozen=True)
class Annealing(Run):
    """``estimate`` is the best step so far.

    Attributes
    ----------
    level
        The denoiser's noise level at the first step.
    freedom
        The share of the measurements that the estimate does not copy.
    stalled
        How many steps have failed to improve on ``score``.
    """

    track: Track
    twin: Track
    level: float
    score: float = np.inf
    freedom: float = 1.0
    stalled: int = 0

    @classmethod
    def start(cls, sensor: Sensor, y: Array, prior: Prior) -> Self:
        if isinstance(prior, PatchPrior):
            prior = replace(prior, stage=Stage.GROUPS, style=FOR_GAPS)
        pixels = GaussianModel(sensor).fit(y)[0]
        # What a very smooth fit leaves over bounds the noise, and the first step must be strong enough to remove that.
        unexplained = y - sensor.A.forward(GaussianModel(sensor, ridge=1.0).fit(y)[0])
        level = max(float(pixels.std()), 2.5 * rms(unexplained) / sensor.spectrum.typical**0.5, 1e-3)
        return cls._resumed(sensor, y, prior, pixels, level)

    @classmethod
    def _resumed(cls, sensor: Sensor, y: Array, prior: Prior, pixels: Array, level: float) -> Self:
        nudge = _NUDGE * level * sensor.spectrum.typical**0.5 * np.random.default_rng(0).choice([-1, 1], len(y))
        nudged, zeros = pixels + _correction(sensor, nudge), np.zeros(len(y))
        tracks = Track(y, pixels, pixels, zeros, zeros, prior), Track(y + nudge, nudged, nudged, zeros, zeros, prior)
        return cls(sensor, y, Estimate(pixels, prior, pixels, level**2, 0.0), y, 0, *tracks, level)

    def advanced(self) -> Self:
        t = (self.level * _COOLING ** min(self.steps, _MOST_STEPS)) ** 2
        track, noisy = self.track.advanced(self.sensor, t, self.steps)
        twin, _ = self.twin.advanced(self.sensor, t, self.steps)
        run = replace(self, track=track, twin=twin, steps=self.steps + 1)

        nudge = twin.y - self.y
        freedom = max(float(nudge @ (twin.residual - track.residual) / (nudge @ nudge)), 0.001)
        surprise = track.residual / freedom
        score = float(np.mean(surprise**2))
        estimate = Estimate(track.pixels, self.track.prior, noisy, t, score * freedom)
        if self.freedom < _CLEAN:
            estimate = estimate._replace(noise=min(estimate.noise, self.estimate.noise))
            return replace(run, estimate=estimate, freedom=min(freedom, self.freedom))
        if self.steps < 2:  # the start fits the data too closely for its score to be believed
            return replace(run, estimate=estimate, surprise=surprise, score=score, freedom=freedom)
        if score > _SLACK * self.score or self.stalled >= _PATIENCE:
            # While the denoiser is still strong, the score often rises before it falls. Later, a steep rise is noise.
            strikes = 0 if freedom > 0.6 else _PATIENCE if score > _STEEP * self.score else 1
            return replace(run, stalled=self.stalled + strikes)
        return replace(
            run, estimate=estimate, surprise=surprise, score=min(score, self.score), freedom=freedom, stalled=0
        )

    def is_settled(self, tol: float) -> bool:
        return self.stalled >= _PATIENCE or (self.freedom < 3 * tol and self.steps >= 12) or self.steps >= _MOST_STEPS

    @property
    def is_outlined(self) -> bool:
        return self.is_settled(0.05)

    @property
    def looks_sparse(self) -> bool:
        # A prior on single pixels knows nothing of one that no pattern sees, and the score would not show it.
        pixels = self.estimate.pixels
        return self.sensor.sees_every_pixel and bool(np.mean(np.abs(pixels) < 0.15 * pixels.std()) > 0.4)

    def sparse_rival(self) -> "Annealing":
        return self._resumed(self.sensor, self.y, sparse_prior(self.sensor), self.estimate.pixels, 0.7 * self.level)

    def pixel_variance(self) -> Array:
        return error_variance(self.sensor, self.y, self.estimate.pixels, self.estimate.noise)


def _correction(sensor: Sensor, residual: Array) -> Array:
    """The least change to an image that removes a residual, but for directions that the patterns hardly see."""
    return sensor.spectrum.solve(residual, 0.0 if sensor.spectrum.is_flat else _RIDGE)
