"""The weight of each reading: the inverse of its noise variance, up to a common factor."""

import numpy as np

from oamrf_core.arrays import Array, rms
from oamrf_core.sensing.operators import Operator

_CAP = 5.0  # from 2 to 15 do about as well, on counted photons under masks, blurs, tomography and blocks

CAPPED_NOTE = f"The weights were capped at {_CAP:g} times that of the readings which hold most of the signal."


def capped(A: Operator, y: Array, weights: Array) -> Array:
    """One frame's weights, with none far above that of the readings which stand furthest out of their own noise.

    Counted photons give the dark between stars thousands of times the stars' weight, so that a solver fits the dark
    and stalls. Readings of little weight that hold only noise, as a failing detector's do, set no cap.
    """
    if weights.max() <= _CAP * weights[weights > 0].min() or not y.any():
        return weights
    snr = weights / weights.max() * np.square(y / rms(y))  # up to a common factor
    brightness = np.square(A.flat_field / (rms(A.flat_field) or 1.0))  # one ordered pattern may see all of it
    order = np.argsort(weights)
    signal = np.cumsum((np.square(snr / snr.max()) * (1 + brightness))[order])
    return np.minimum(weights, _CAP * weights[order[np.searchsorted(signal, signal[-1] / 2)]])


def harmonic_mean(weights: Array) -> Array:
    """The weights that go with the mean variance along the first axis; 0 where any is 0."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / np.mean(1 / weights, axis=0)
