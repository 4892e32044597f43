"""A stationary Gaussian prior whose spectrum falls as a photograph's does: the stable path's start and error bars."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter
from scipy.sparse.linalg import LinearOperator, cg

from oamrf_core.arrays import Array
from oamrf_core.solvers.plus.sensor import Sensor

_RIDGE = 0.01
_SAMPLES = 8
K = dict(scale=0.6, blur=1.0, floor=0.05, pw=1.0)


class GaussianModel:
    """Pixels of mean square 1 about an unknown brightness, measured with noise of ``ridge`` times a typical row's."""

    def __init__(self, sensor: Sensor, ridge: float = _RIDGE) -> None:
        self.sensor, self.noise = sensor, ridge * sensor.spectrum.typical
        height, width = sensor.shape
        frequencies = np.add.outer((np.arange(height) / height) ** 2, (np.arange(width) / width) ** 2)
        self.power = (frequencies + (4 / max(height, width)) ** 2) ** -1.2
        self.power /= self.power.mean()

    def fit(self, y: Array) -> tuple[Array, float]:
        """The posterior mean, and the factor on every variance that makes ``y`` most likely."""
        A, brightness = self.sensor.A, self.sensor.brightness(y)
        centred = y - brightness * self.sensor.flat_field
        covariance = LinearOperator((len(y),) * 2, lambda v: A.forward(self._spread(v)) + self.noise * v, dtype=float)
        weights = cg(covariance, centred, rtol=1e-3, maxiter=40)[0]
        return brightness + self._spread(weights), float(weights @ centred) / len(y)

    def error_variance(self) -> Array:
        """Each pixel's posterior variance, from the errors made on images drawn from the model."""
        rng, A = np.random.default_rng(0), self.sensor.A
        total = np.zeros(A.shape[1])
        for _ in range(_SAMPLES):
            image = scipy.fft.idctn(np.sqrt(self.power) * rng.standard_normal(self.power.shape), norm="ortho").ravel()
            total += (
                self.fit(A.forward(image) + np.sqrt(self.noise) * rng.standard_normal(A.shape[0]))[0] - image
            ) ** 2
        return total / _SAMPLES

    def _spread(self, weights: Array) -> Array:
        image = self.sensor.A.backward(weights).reshape(self.sensor.shape)
        return scipy.fft.idctn(self.power * scipy.fft.dctn(image, norm="ortho"), norm="ortho").ravel()


def error_variance(sensor: Sensor, y: Array, pixels: Array, noise: float) -> Array:
    """The variance of each pixel's error in the estimate ``pixels``.

    The Gaussian model says where the patterns leave the image open, and the estimate says where there is detail to miss.
    """
    amplitude = GaussianModel(sensor).fit(y)[1] + 1e-12
    model = GaussianModel(sensor, float(np.clip(noise / (amplitude * sensor.spectrum.typical), 1e-4, 100)))
    amplitude = max(model.fit(y)[1], noise / model.noise)
    image = pixels.reshape(sensor.shape)
    detail = gaussian_filter((image - gaussian_filter(image, 1)) ** 2, K["blur"]).ravel() ** K["pw"] + 1e-30
    return K["scale"] * amplitude * model.error_variance() * (K["floor"] + (1 - K["floor"]) * detail / detail.mean())
