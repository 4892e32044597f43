"""Total variation as a denoiser, and its proximal map, which the ``tv`` solver shares.

The model is Rudin, Osher and Fatemi's (Physica D 60, 1992).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oamrf_core._support.compiled import kernel
from oamrf_core._support.probes import sign_probe
from oamrf_core.arrays import Array
from oamrf_core.denoisers.floor import floored
from oamrf_core.denoisers.noise_level import difference_variance
from oamrf_core.denoisers.protocol import PROBE_SIZE, Denoised, Denoiser, divergence_from

_STEPS, _WORK = (40, 128), 2**17  # the fewest and the most steps in a call, and steps times pixels between those
_TRIAL_RATIO = 1.2
_STRENGTHS = (0.4, 4.0)  # the least and the most weight that it may learn, in sigmas


class TVConstants(NamedTuple):
    """The penalty's weight, and how far a negative pixel is raised, both in sigmas."""

    strength: float
    floor: float


@dataclass(frozen=True)
class TVDenoiser(Denoiser):
    """TV's proximal map, carried on from the dual variable of the last call, so that it converges as a run does.

    In VAMP it learns its weight: from the last, it goes up or down while the generalised cross-validation score
    improves. That needs no sigma, so it also gives the noise of an image too thin or too busy to have flat blocks.

    Attributes
    ----------
    weight, noise
        The last weight, and the variance of the noise that its residual showed. Both are 0 at first.
    dual, probe_dual
        The dual variables for the image and for its Monte Carlo probe.
    """

    learns = True

    constants: TVConstants
    weight: float = 0.0
    noise: float = 0.0
    dual: Array | None = None
    probe_dual: Array | None = None

    def __call__(self, image: Array, sigma: float) -> Array:
        return self.step(image, sigma)[0]

    def step(self, image: Array, sigma: float) -> tuple[Array, Denoiser]:
        estimate, dual = self._proximal(image, self.constants.strength * sigma, self.dual)
        return estimate, replace(self, dual=dual)

    def denoise(self, image: Array, sigma: float) -> Denoised:
        least, most = np.multiply(_STRENGTHS, sigma)
        weight = float(np.clip(self.weight or self.constants.strength * sigma, least, most))
        best = self._tried(image, weight)
        for ratio in (_TRIAL_RATIO, 1 / _TRIAL_RATIO):
            start = weight
            while least <= weight <= most and (trial := self._tried(image, weight * ratio))[0] < best[0]:
                best, weight = trial, weight * ratio
            if weight != start:
                break
        return best[1]

    def noise_variance(self, image: Array) -> float:
        return self.noise or difference_variance(image)

    def maps(self, image: Array, sigma: float) -> dict[str, Array]:
        estimate = self.denoise(image, sigma).image if self.weight else self(image, sigma)
        sizes = gradient_sizes(estimate)
        return {"support": (sizes > 0.1 * sigma).astype(float), "gradient": sizes}

    def _tried(self, image: Array, weight: float) -> tuple[float, Denoised]:
        """The score of this weight, and its result."""
        probe = PROBE_SIZE * weight * sign_probe(image.shape, 1)
        estimate, dual = self._proximal(image, weight, self.dual)
        moved, probe_dual = self._proximal(image + probe, weight, self.probe_dual)
        divergence = divergence_from(probe, moved - estimate)
        noise = float(np.mean((image - estimate) ** 2)) / (1 - divergence)
        refitted = replace(self, weight=weight, noise=noise, dual=dual, probe_dual=probe_dual)
        return noise / (1 - divergence), Denoised(estimate, divergence, refitted)

    def _proximal(self, image: Array, weight: float, dual: Array | None) -> tuple[Array, Array]:
        single = image.astype(np.float32)
        estimate, dual = tv_proximal(single, weight, dual, int(np.clip(_WORK // image.size, *_STEPS)))
        return floored(image + (estimate - single), self.constants.floor * weight), dual


def tv_proximal(noisy: Array, weight: float, dual: Array | None, steps: int) -> tuple[Array, Array]:
    """Approach the minimum of ``|x - noisy|^2 / 2 + weight TV(x)`` by projected gradient steps on its dual.

    TV is the sum over the pixels of the length of the gradient, by forward differences that are zero at the far
    borders. Returns the image, in the precision of ``noisy``, and the ``dual`` to start from next time.
    """
    height, width = noisy.shape
    field = np.zeros((2, height + 1, width + 1), noisy.dtype) if dual is None else dual.copy()
    return _dual_steps(noisy, noisy.dtype.type(weight), field, steps), field


def gradient_sizes(image: Array) -> Array:
    """The length of the gradient at each pixel, whose sum is the total variation."""
    squares = np.zeros_like(image)
    squares[:-1] = np.square(image[1:] - image[:-1])
    squares[:, :-1] += np.square(image[:, 1:] - image[:, :-1])
    return np.sqrt(squares, out=squares)


@kernel
def _dual_steps(noisy: Array, weight: float, field: Array, steps: int) -> Array:
    """Update ``field`` in place. Its first row and column are a border of zeros."""
    height, width = noisy.shape
    number = noisy.dtype.type  # the loops stay in the image's precision, to use the widest vectors
    image = np.empty((height + 1, width + 1), noisy.dtype)
    down, across = field[0], field[1]
    rate, one = number(0.2) / weight, number(1)
    for step in range(steps + 1):
        for i in range(height):
            for j in range(width):
                flow = down[i + 1, j + 1] - down[i, j + 1] + across[i + 1, j + 1] - across[i + 1, j]
                image[i, j] = noisy[i, j] + weight * flow
            image[i, width] = image[i, width - 1]
        if step == steps:
            break
        for j in range(width):
            image[height, j] = image[height - 1, j]
        for i in range(height):
            for j in range(width):
                p = down[i + 1, j + 1] + rate * (image[i + 1, j] - image[i, j])
                q = across[i + 1, j + 1] + rate * (image[i, j + 1] - image[i, j])
                scale = one / np.sqrt(max(p * p + q * q, one))
                down[i + 1, j + 1], across[i + 1, j + 1] = p * scale, q * scale
    return image[:height, :width]
