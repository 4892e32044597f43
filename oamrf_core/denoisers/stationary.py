"""The Wiener filter of a stationary Gaussian prior, for smooth scenes and for noise that leaves little else."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft

from oamrf_core.arrays import Array, Shape
from oamrf_core.denoisers.protocol import Denoised, Denoiser

_DECAYS, _KNEES = np.array([1.2, 2.0, 3.0]), np.array([1.0, 4.0])
_RATIOS = np.geomspace(1e-1, 1e9, 50)  # of the slowest cosine's variance to the noise's
_RINGS = 6  # for each factor of e in the squared frequency


@dataclass(frozen=True)
class Stationary(Denoiser):
    """Each cosine's variance is ``power (1 + (frequency / knee)^2)^-decay``: a Matérn spectrum.

    The three numbers are inferred from the noisy image in every call.
    """

    transform = "dct"

    def __call__(self, image: Array, sigma: float) -> Array:
        return self.denoise(image, sigma).image

    def denoise(self, image: Array, sigma: float) -> Denoised:
        coefficients = scipy.fft.dctn(image, norm="ortho")
        gains = _gains(coefficients / sigma)
        return Denoised(scipy.fft.idctn(gains * coefficients, norm="ortho"), float(gains.mean()), self)

    def maps(self, image: Array, sigma: float) -> dict[str, Array]:
        return {"gain": (gains := _gains(scipy.fft.dctn(image, norm="ortho") / sigma)), "support": (gains > 0.5) * 1.0}


def _gains(coefficients: Array) -> Array:
    """The Wiener gains under noise of variance 1, averaged over the spectra by their likelihoods."""
    rings, gains, log_determinants = _candidates(coefficients.shape)
    log_likelihoods = (gains[:, 1:] @ np.bincount(rings.ravel(), coefficients.ravel() ** 2)[1:] - log_determinants) / 2
    weights = np.exp(np.maximum(log_likelihoods - log_likelihoods.max(), -50))
    return (weights @ gains / weights.sum())[rings]


@lru_cache(maxsize=4)
def _candidates(shape: Shape) -> tuple[Array, Array, Array]:
    """Each cosine's ring of frequency; each spectrum's gain on each ring; and its log-determinant."""
    squares = np.add.outer(*((np.arange(side) * max(shape) / side) ** 2 for side in shape))
    rings = np.unique(np.round(_RINGS * np.log1p(squares)), return_inverse=True)[1].reshape(shape)
    counts = np.bincount(rings.ravel())
    squares = np.bincount(rings.ravel(), squares.ravel()) / counts
    shapes = (1 + squares / _KNEES[:, None, None] ** 2) ** -_DECAYS[:, None]
    variances = np.multiply.outer(_RATIOS, shapes).reshape(-1, len(counts))
    gains = variances / (1 + variances)
    gains[:, 0] = 1  # the brightness is kept as it is
    return rings, gains, np.log1p(variances[:, 1:]) @ counts[1:]
