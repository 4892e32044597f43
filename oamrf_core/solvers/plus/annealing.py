"""The stable path: project onto the measurements and denoise, ever more gently, and keep the step that predicts best."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.fft
from scipy.sparse.linalg import LinearOperator, cg

from oamrf_core.arrays import Array
from oamrf_core.priors.denoising import Prior
from oamrf_core.solvers.plus.run import Estimate, Run
from oamrf_core.solvers.plus.sensor import Sensor

_STEPS = 25
_RIDGE = 0.01


class Track(NamedTuple):
    y: Array
    pixels: Array
    previous: Array
    prior: Prior

    def advanced(self, sensor: Sensor, t: float) -> tuple["Track", Array]:
        ahead = self.pixels + 0.5 * (self.pixels - self.previous)
        noisy = ahead + sensor.spectrum.solve(self.y - sensor.A.forward(ahead), _RIDGE)
        pixels, _, refitted = self.prior.denoise(noisy, t)
        return Track(self.y, pixels, self.pixels, refitted), noisy


@dataclass(frozen=True)
class Annealing(Run):
    track: Track
    twin: Track
    contrast: float
    score: float = np.inf

    @classmethod
    def start(cls, sensor: Sensor, y: Array, prior: Prior) -> Self:
        pixels = smooth_guess(sensor, y)
        contrast = max(float(pixels.std()), 1e-4)
        nudge = 0.01 * contrast * sensor.spectrum.typical**0.5 * np.random.default_rng(0).choice([-1, 1], len(y))
        nudged = pixels + sensor.spectrum.solve(nudge, _RIDGE)
        tracks = Track(y, pixels, pixels, prior), Track(y + nudge, nudged, nudged, prior)
        return cls(sensor, y, Estimate(pixels, prior, pixels, contrast**2, 0.0), 0, np.inf, *tracks, contrast)

    def advanced(self) -> Self:
        t = (self.contrast * 0.03 ** min(self.steps / (_STEPS - 1), 1)) ** 2
        track, noisy = self.track.advanced(self.sensor, t)
        twin, _ = self.twin.advanced(self.sensor, t)
        fitted, nudge = self.sensor.A.forward(track.pixels), twin.y - self.y
        free = max(1 - nudge @ (self.sensor.A.forward(twin.pixels) - fitted) / (nudge @ nudge), 0.001)
        misfit = float(np.mean((self.y - fitted) ** 2))
        run = replace(
            self, track=track, twin=twin, steps=self.steps + 1, change=np.inf if self.steps < _STEPS - 1 else 0
        )
        if self.steps > 3 and misfit / free**2 > self.score:
            return run
        estimate = Estimate(track.pixels, self.track.prior, noisy, t, misfit / free)
        return replace(run, estimate=estimate, score=misfit / free**2)

    def pixel_variance(self) -> Array:
        return self.estimate.prior.pixel_variance(self.estimate.noisy, self.estimate.t)


def smooth_guess(sensor: Sensor, y: Array) -> Array:
    """The posterior mean under a Gaussian prior whose spectrum falls as a photograph's does."""
    height, width = sensor.shape
    frequencies = np.add.outer((np.arange(height) / height) ** 2, (np.arange(width) / width) ** 2)
    power = (frequencies + (4 / max(height, width)) ** 2) ** -1.2
    power /= power.mean()

    def spread(weights: Array) -> Array:
        image = sensor.A.backward(weights).reshape(sensor.shape)
        return scipy.fft.idctn(power * scipy.fft.dctn(image, norm="ortho"), norm="ortho").ravel()

    noise = 0.01 * sensor.spectrum.typical
    covariance = LinearOperator((len(y),) * 2, lambda v: sensor.A.forward(spread(v)) + noise * v, dtype=float)
    brightness = sensor.brightness(y)
    return brightness + spread(cg(covariance, y - brightness * sensor.flat_field, rtol=1e-3, maxiter=40)[0])
