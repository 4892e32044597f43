"""A spike-and-slab MRF over 16 bands of local frequency, from sliding 4 x 4 windows, under noise of variance 1.

A patch's bands are one ``Lanes`` value. The first band is its mean, which is kept as it is.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array
from oamrf_core.denoisers.patches import simd
from oamrf_core.denoisers.patches.simd import F, Lanes, load, repeated, store, transformed
from oamrf_core.denoisers.patches.tiles import cropped, mirrored

SIDE = 4
BANDS = SIDE * SIDE
_MARGIN = SIDE  # every patch that touches the image then has all its neighbours
_COSINES = scipy.fft.dct(np.eye(SIDE), axis=0, norm="ortho")
_WINDOW = np.array([[2, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 2]]) / 3  # three frequencies, ends repeated
_ANALYSIS, _SYNTHESIS, _NEARBY_BANDS = map(simd.transform_table, (_COSINES, _COSINES.T, _WINDOW))
_IS_DETAIL = np.minimum(np.arange(BANDS), 1).astype(F)


class FieldConstants(NamedTuple):
    """The field's constants, all but the last in log-odds of being on.

    Attributes
    ----------
    first_bias
        The bias before the neighbours are heard. After that, it is the band's rate.
    across_space, across_bands
        The pull of the same band in the patches around, and of the bands around in the same patch.
    pooling
        The weight of the band's slab variance against that of a full window.
    """

    first_bias: float
    across_space: float
    across_bands: float
    pooling: float


def shrink(image: Array, constants: FieldConstants) -> tuple[Array, float]:
    """The posterior mean, and the mean gain of the coefficients."""
    padded = mirrored(image, _MARGIN)
    estimate, gain = _inferred(padded, constants, np.empty((4, 0), F))
    return cropped(estimate, padded, _MARGIN), gain


def terms(image: Array, constants: FieldConstants) -> Array:
    """The data, unary and pairwise log-odds and the slab's variance: (4, bands but the first, height, width)."""
    padded = mirrored(image, _MARGIN)
    record = np.zeros((4, padded.size, BANDS), F)
    _inferred(padded, constants, record.reshape(4, -1))
    # A patch is shown at its second pixel each way, which is as near to its middle as a pixel gets.
    shown = np.roll(record[..., 1:].swapaxes(1, 2), padded.shape[1] + 1, axis=2)
    coefficient, unary, pairwise, slab = cropped(shown, padded, _MARGIN)
    return np.array([(coefficient**2 * slab / (1 + slab) - np.log1p(slab)) / 2, unary, pairwise, slab])


@kernel
def _support(coefficient: Lanes, gain: Lanes, log_odds: Lanes) -> Lanes:
    """The probability of being on, given the Wiener gain if so."""
    spike = simd.root(repeated(1) - gain)
    return spike / (spike + simd.quick_exp(repeated(-0.5) * gain * coefficient * coefficient - log_odds))


@kernel
def _wiener_gain(slab: Lanes, noise: Lanes) -> Lanes:
    return simd.lesser(slab / (slab + noise), repeated(1 - 1e-7))  # at 1, rounding would switch everything off


@kernel
def _window_mean(values: Array, at: int, down: int) -> Lanes:
    total = repeated(0)
    for start in (at - down, at, at + down):
        total = total + load(values, start - BANDS) + load(values, start) + load(values, start + BANDS)
    return total * repeated(1 / 9)


@kernel
def _first_pass(padded: Array, bands: Array, first: Array, energies: Array, bias: float) -> tuple[Lanes, Lanes]:
    """Fill in the coefficients, their supports with no neighbours, and their expected energies in the slab.

    Returns each band's rate, and its slab's variance.
    """
    pixels, width = padded.ravel(), padded.shape[1]
    rows, columns = padded.shape[0] - SIDE + 1, width - SIDE + 1
    share = repeated(1 / (rows * columns))
    power = rate = energy = repeated(0)
    for top in range(0, rows * width, width):
        for corner in range(top, top + columns):
            values = transformed(_ANALYSIS, simd.load_patch(pixels, corner, width))
            store(bands, corner * BANDS, values)
            power = power + values * values
    gain = _wiener_gain(repeated(4) * simd.greater(power * share - repeated(1), repeated(0.02)), repeated(1))
    for top in range(0, rows * width * BANDS, width * BANDS):
        for at in range(top, top + columns * BANDS, BANDS):
            values = load(bands, at)
            support = _support(values, gain, repeated(bias))
            expected = support * gain * (gain * values * values + repeated(1))
            store(first, at, support)
            store(energies, at, expected)
            rate, energy = rate + support, energy + expected
    rate = simd.lesser(simd.greater(rate * share, repeated(0.001)), repeated(0.999))
    return rate, energy * share / rate


@kernel
def _inferred(padded: Array, constants: FieldConstants, record: Array) -> tuple[Array, float]:
    """The flat estimate and the mean gain. If ``record`` has room, it takes what ``terms`` needs of each patch."""
    size, width = padded.size, padded.shape[1]
    rows, columns = padded.shape[0] - SIDE, width - SIDE
    # One block, not three: the allocator then keeps it between calls, which saves more time than the sums take.
    block = simd.aligned(3 * size).reshape(3, -1)
    bands, first, energies = block[0], block[1], block[2]
    rate, band_slab = _first_pass(padded, bands, first, energies, constants.first_bias)
    odds = np.empty(BANDS, F)
    store(odds, 0, rate / (repeated(1) - rate))
    bias, is_detail, pooling = load(np.log(odds), 0), load(_IS_DETAIL, 0), repeated(constants.pooling)
    total, weights, kept = np.zeros(size, F), np.zeros(size, F), repeated(0)
    for top in range(width, rows * width, width):
        for corner in range(top + 1, top + columns):
            at = corner * BANDS
            nearby, values = _window_mean(first, at, width * BANDS), load(bands, at)
            # To one band's field, what the other bands say of a patch is a bias on that site.
            other_bands = transformed(_NEARBY_BANDS, (load(first, at) - rate) * is_detail)
            unary = bias + repeated(constants.across_bands) * other_bands
            pairwise = repeated(constants.across_space) * (nearby - rate)
            energy, count = _window_mean(energies, at, width * BANDS) + pooling * band_slab, nearby + pooling
            gain = _wiener_gain(energy, count)
            gain = is_detail * gain * _support(values, gain, unary + pairwise)
            if record.size:
                for index, term in enumerate((values, unary, pairwise, energy / count)):
                    store(record[index], at, term)
            weights[corner] = weight = F(1) / (F(1) + simd.summed(gain * gain))  # less noise kept counts for more
            store(bands, at, (gain + repeated(1) - is_detail) * values * repeated(weight))
            kept = kept + gain
        for start in range(top + 1, top + 1 + SIDE):  # patches that overlap would wait for each other
            for corner in range(start, top + columns, SIDE):
                simd.add_patch(total, corner, width, transformed(_SYNTHESIS, load(bands, corner * BANDS)))
    cover = simd.spread(weights, np.ones(SIDE, F), width)
    return total / (cover + F(1e-30)), simd.summed(kept) / (BANDS * (rows - 1) * (columns - 1))
