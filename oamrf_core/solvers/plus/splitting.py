"""One step of plug-and-play, between half-quadratic splitting and ADMM: it has a dual variable, but one that fades."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from oamrf_core.arrays import Array
from oamrf_core.denoisers.protocol import Denoiser, Task
from oamrf_core.solvers.plus.sensor import Sensor
from oamrf_core.solvers.plus.spectrum import Correction


class StepSettings(NamedTuple):
    """The denoiser's strength and next task, the data step's ridge, and the shares of the step and dual to keep."""

    sigma: float
    task: Task
    ridge: float
    momentum: float
    memory: float


class Splitting(NamedTuple):
    """The iteration on the measurements ``y``.

    ``fitted`` is the last denoised image plus its correction, and ``noisy`` is the next input of ``denoiser``.
    """

    y: Array
    fitted: Array
    dual: Array
    noisy: Array
    correction: Correction
    denoiser: Denoiser

    def stepped(self, sensor: Sensor, settings: StepSettings) -> tuple["Splitting", Array, Array]:
        """The next iterate, the denoised image, and the residual of that."""
        image, refitted = self.denoiser.step(self.noisy.reshape(sensor.shape), settings.sigma)
        pixels = image.ravel()
        residual = self.y - sensor.A.forward(pixels)
        correction = sensor.spectrum.correction(residual, settings.ridge, self.correction)
        fitted = pixels + correction.pixels
        noisy = fitted + settings.momentum * (fitted - self.fitted) + self.dual
        dual = settings.memory * (self.dual + correction.pixels)
        return Splitting(self.y, fitted, dual, noisy, correction, refitted.suited_to(settings.task)), pixels, residual

    def offsets(self, other: "Splitting", factor: float) -> list[Array]:
        """How far this iterate's four vectors are from the other's, times ``factor``."""
        return [factor * (far - near) for far, near in zip(self[:4], other[:4], strict=True)]

    def moved_to(self, other: "Splitting", offsets: Sequence[Array]) -> Self:
        """This iterate with its four vectors at these offsets from the other's."""
        y, fitted, dual, noisy = (near + offset for near, offset in zip(other[:4], offsets, strict=True))
        return self._replace(y=y, fitted=fitted, dual=dual, noisy=noisy)
