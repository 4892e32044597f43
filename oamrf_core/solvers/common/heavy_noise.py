"""What keeps a method that learns its prior from the measurements from learning the noise instead.

With about as many free variances as measurements, some of them match the noise by chance. The fit then looks good, so
the learned noise falls, and more of them match it.
"""

import numpy as np

from oamrf_core.arrays import Array

_HEAVY = 0.2  # of the measurements' power, which is an SNR of 6 dB
_FASTEST_RISE = 2.0
# A column is faint if its energy is under both this share of a mean column's and this many times the noise variance.
_FAINT_ENERGY, _FAINT_SNR = 0.1, 1000.0


def variance_shrinkage(noise: float | Array, y: Array, strength: float) -> float:
    """The factor by which to scale prior variances: exactly 1 until the noise is heavy, and then ever less."""
    return 1 / (1 + strength * max(float(np.mean(noise) / np.mean(y**2)) - _HEAVY, 0))


def visibility(energies: Array, noise: float) -> Array:
    """The factor by which to scale each prior variance, given its column's energy: 1 unless A barely sees it.

    Under blur, such a coefficient would otherwise grow until it fitted the noise.
    """
    return np.minimum(energies / min(_FAINT_ENERGY, _FAINT_SNR * noise), 1)


def corrected_noise(noise: float, y: Array, residual: Array, determined: Array, cost: float) -> float:
    """The next noise variance: the residual's power for each degree of freedom left, counting the learned variances.

    A variance costs most where its coefficient is half ``determined``, since there it follows the measurements most.
    Do not use it in the first iterations, since a sparse signal is only found by first fitting too much.
    """
    left = len(y) - np.sum(determined + cost * determined * (1 - determined))
    return float(min(np.sum(residual**2) / max(left, 1e-9), _FASTEST_RISE * noise, np.mean(y**2)))
