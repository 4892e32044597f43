"""The field at several sizes. Small patches cannot see slow changes, so a halved image supplies the low frequencies."""

from functools import lru_cache

import numpy as np
import scipy.fft

from oamrf_core.arrays import Array
from oamrf_core.priors.patches import field

_LEAST_HALVED = 12


def with_coarse_scales(image: Array, estimate: Array, couplings: field.Couplings, halvings: int) -> Array:
    """``estimate``, with its low frequencies taken from the field's estimate of ``image`` at half the size."""
    if not halvings or max(image.shape) < _LEAST_HALVED:
        return estimate
    (halve_down, double_down), (halve_across, double_across) = map(_resamplers, image.shape)
    half = halve_down @ image @ halve_across.T
    coarse = with_coarse_scales(half, field.shrink(half, couplings)[0], couplings, halvings - 1)
    return estimate + double_down @ (coarse - halve_down @ estimate @ halve_across.T) @ double_across.T


@lru_cache(maxsize=64)
def _resamplers(length: int) -> tuple[Array, Array]:
    """A matrix that keeps the lower half of the frequencies, so that noise stays white, and a tapered way back."""
    if length < _LEAST_HALVED:
        return np.eye(length, dtype=np.float32), np.eye(length, dtype=np.float32)
    half = (length + 1) // 2
    low, small = (scipy.fft.dct(np.eye(side), axis=0, norm="ortho")[:half] for side in (length, half))
    taper = np.minimum(2.1 * (1 - np.arange(half) / half), 1)
    return (small.T @ low).astype(np.float32), (low.T * taper @ small).astype(np.float32)
