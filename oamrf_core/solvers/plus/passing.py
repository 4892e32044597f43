"""Vector approximate message passing, for patterns that mix the image well."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.priors.denoising import Prior
from oamrf_core.solvers.plus.run import Estimate, Run
from oamrf_core.solvers.plus.sensor import Sensor

_RIDGES = np.geomspace(1e-4, 30, 40)[:, None]
_LEAST_VARIANCE = 1e-12
_DIVERGED = 4.0  # times the first misfit


class Look(NamedTuple):
    """The measurements' verdict on a message: the image plus white noise of variance ``t``."""

    noisy: Array
    t: float
    noise: float
    misfit: float


def linear_step(sensor: Sensor, residual: Array, message: Array, prior: Prior) -> Look:
    """Correct a message by its residual, and share that residual between the message's error and the noise."""
    spectrum = sensor.spectrum
    values, amplitudes, lift = spectrum.split(residual)
    if spectrum.is_flat:
        misfit = max(amplitudes**2 @ (1 / values) / spectrum.rank, _LEAST_VARIANCE)
        noisy = message + lift(amplitudes / (values * sensor.rate))
        least = misfit * max(1 / sensor.rate - 1, 0.001)
        t = max(min(prior.noise_level(noisy), misfit / sensor.rate), least)
        return Look(noisy, t, (t - least) * spectrum.typical, misfit)
    # Error shows in proportion to each eigenvalue and noise does not, so maximum likelihood can tell them apart.
    ridges = _RIDGES * spectrum.typical
    seen = spectrum.values / (spectrum.values + ridges)
    errors = np.maximum(1 / (values + ridges) @ amplitudes**2 / spectrum.rank, _LEAST_VARIANCE)
    misfits = errors / np.exp(np.log(seen) @ spectrum.counts / spectrum.rank)
    best = np.argmin(misfits)
    share = seen[best] @ spectrum.counts / len(message)
    noisy = message + lift(amplitudes / ((values + ridges[best]) * share))
    return Look(noisy, errors[best] * max(1 / share - 1, 0.001), errors[best] * ridges[best, 0], misfits[best])


@dataclass(frozen=True)
class Passing(Run):
    """``message`` is the estimate less what it owes to the noise in its input, so its error is news to A."""

    prior: Prior
    message: Array
    damping: float
    misfit: float = np.inf
    first_misfit: float = np.inf

    @classmethod
    def start(cls, sensor: Sensor, y: Array, prior: Prior, message: Array, damping: float) -> Self:
        return cls(sensor, y, Estimate(message, prior, message, 1.0, 0.0), 0, np.inf, prior, message, damping)

    def advanced(self) -> Self | None:
        residual = self.y - self.sensor.A.forward(self.message)
        offset = self.sensor.brightness(residual) if self.prior.transform != "identity" else 0.0
        message = self.message + offset
        noisy, t, noise, misfit = linear_step(
            self.sensor, residual - offset * self.sensor.flat_field, message, self.prior
        )
        if not misfit < _DIVERGED * self.first_misfit:
            return None
        pixels, slope, refitted = self.prior.denoise(noisy, t)
        slope = min(max(slope, 1e-4), 0.95)
        damping = self.damping if self.steps else 0.0
        return replace(
            self,
            estimate=Estimate(pixels, self.prior, noisy, t, noise),
            steps=self.steps + 1,
            change=float(np.mean((pixels - self.estimate.pixels) ** 2) / (slope * t)),
            prior=refitted,
            message=(1 - damping) / (1 - slope) * (pixels - slope * noisy) + damping * message,
            misfit=misfit,
            first_misfit=self.first_misfit if self.steps else misfit,
        )

    def pixel_variance(self) -> Array:
        return self.estimate.prior.pixel_variance(self.estimate.noisy, self.estimate.t)
