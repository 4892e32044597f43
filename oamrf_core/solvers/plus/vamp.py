"""Vector approximate message passing with a denoiser, for patterns that mix the image well."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.denoisers.noise_level import flat_block_variance
from oamrf_core.denoisers.protocol import Denoiser
from oamrf_core.solvers.plus.constants import VAMPConstants
from oamrf_core.solvers.plus.lmmse import LinearStep, linear_step
from oamrf_core.solvers.plus.run import DenoisingRun, Estimate
from oamrf_core.solvers.plus.sensor import Sensor

_DIVERGED = 6.0  # times the least misfit so far
_EXACT = 1e-4  # a misfit so small that its ups and downs mean nothing
_USUAL_STEPS, _MOST_STEPS, _MOST_LEARNING_STEPS = 12, 30, 80


@dataclass(frozen=True)
class VAMP(DenoisingRun):
    """Alternate the linear step with the denoiser.

    Attributes
    ----------
    message
        The extrinsic estimate: the denoiser's, less the Onsager term, so that its error is independent of A.
    is_rough
        Whether the denoiser is still asked only for an outline.
    change
        The last step's mean square, as a share of the error that is thought to remain.
    """

    constants: VAMPConstants
    denoiser: Denoiser
    message: Array
    is_rough: bool = True
    change: float = np.inf
    last_change: float = np.inf
    least_misfit: float = np.inf

    @classmethod
    def start(cls, sensor: Sensor, y: Array, denoiser: Denoiser, constants: VAMPConstants) -> Self:
        """The run before its first step, from a blank message."""
        blank = np.zeros(sensor.shape)
        return cls(
            sensor, y, Estimate(blank.ravel(), denoiser, blank, 1.0, 0.0), y, 0, constants, denoiser, blank.ravel()
        )

    def rival(self, denoiser: Denoiser) -> Self:
        for _ in range(2 * denoiser.learns):
            denoiser = denoiser.denoise(self.estimate.noisy, self.estimate.sigma).refitted
        estimate = self.estimate._replace(pixels=self.message, denoiser=denoiser)
        return type(self)(self.sensor, self.y, estimate, self.held_out, 0, self.constants, denoiser, self.message)

    def advanced(self) -> Self | None:
        is_rough = self.is_rough and not self.is_outlined()
        denoiser = self.denoiser.suited_to("outline" if is_rough else "noise")
        # On/off patterns see the brightness so much better than the rest that an error in it must not be left to grow.
        # A prior that learns its support finds the brightness there, and an offset would only fill its zeros.
        offset = 0.0 if denoiser.learns and denoiser.has_field else self.sensor.brightness(self.held_out)
        message = self.message + offset
        linear = linear_step(self.sensor, self.held_out - offset * self.sensor.A.flat_field, message, denoiser)
        if not linear.misfit < _DIVERGED * max(self.least_misfit, _EXACT):
            return None
        image, divergence, refitted = denoiser.denoise(linear.noisy, linear.sigma)
        divergence, damping = min(max(divergence, 1e-4), 0.95), self._damping()
        extrinsic = (image - divergence * linear.noisy).ravel() / (1 - divergence)
        message = (1 - damping) * extrinsic + damping * message
        pixels = (
            image.ravel() if denoiser.learns or is_rough else self._made_consistent(image.ravel(), linear, divergence)
        )
        is_inherited = not self.steps and self.message.any()  # a rival's first misfit is not its own
        step = pixels - self.estimate.pixels
        return replace(
            self,
            estimate=Estimate(pixels, denoiser, linear.noisy, linear.sigma, linear.noise),
            held_out=self.y - self.sensor.A.forward(message),
            steps=self.steps + 1,
            # A prior that learns copies nearly everything until it has learned, which is not held against it.
            freedom=1.0 if denoiser.learns else max(1 - divergence * len(message) / len(self.y), 0.01),
            denoiser=refitted,
            message=message,
            is_rough=is_rough,
            change=float(np.einsum("i,i", step, step) / (len(step) * divergence * linear.sigma**2)),
            last_change=self.change,
            least_misfit=np.inf if is_inherited else min(linear.misfit, self.least_misfit),
        )

    def is_settled(self, tol: float) -> bool:
        if self.denoiser.learns:
            return self.change < 0.4 * tol or self.steps >= _MOST_LEARNING_STEPS
        # A small image is cheap to take further. But steps that have stopped shrinking are drift, not progress.
        allowed = tol * min(max(len(self.message) / 128**2, 0.06), 1)
        is_drifting = 0.8 * self.last_change < self.change < 2 * tol
        return not self.is_rough and (self.change < allowed or is_drifting or self.steps >= _MOST_STEPS)

    def is_outlined(self, tol: float = 0.0) -> bool:
        return self.change < self.constants.outlined or self.steps >= _USUAL_STEPS

    def pixel_variance(self) -> Array:
        _, denoiser, noisy, sigma, _ = self.estimate
        variance = denoiser.pixel_variance(noisy, sigma).ravel()
        if self.sensor.spectrum.is_flat:  # what was kept as fine texture is as likely to have been noise
            variance = variance + max(flat_block_variance(noisy) - sigma**2, 0) / 2
        return variance

    def _damping(self) -> float:
        """Damping slows a run, so a fixed denoiser gets little, unless the light is uneven or the run drags on."""
        if not self.steps:
            return 0.0
        if self.denoiser.learns or self.steps >= _USUAL_STEPS or self.sensor.lighting.ndim:
            return self.constants.damping
        return min(self.constants.light_damping / self.sensor.spectrum.rank**0.5, self.constants.damping)

    def _made_consistent(self, pixels: Array, linear: LinearStep, divergence: float) -> Array:
        """Fit away whatever residual the noise does not explain. A fixed point leaves none, so this saves steps."""
        residual, spectrum = self.y - self.sensor.A.forward(pixels), self.sensor.spectrum
        # More than the estimate's own error could cause is noise that was underrated.
        excess = min(np.mean(residual**2) - linear.leftover, spectrum.typical * divergence * linear.sigma**2)
        if excess <= 0:
            return pixels
        return pixels + spectrum.split(residual).solved(spectrum.typical * (np.mean(residual**2) / excess - 1))
