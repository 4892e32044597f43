"""A spike-and-slab MRF on the DCT of every 4 x 4 patch: 16 bands, each an image, under noise of variance 1."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from oamrf_core.arrays import Array
from oamrf_core.compiled import kernel
from oamrf_core.priors.patches.flat import F, box_mean, correlate, mix, quick_exp, weighted_sum

SIDE = 4
BANDS = SIDE * SIDE
MARGIN = 4
_COSINES = scipy.fft.dct(np.eye(SIDE), axis=0, norm="ortho").astype(F)


class Couplings(NamedTuple):
    """The field's constants, in log-odds."""

    first_bias: float = -1.8
    bias: float = -0.7
    across_space: float = 0.7
    across_bands: float = 12.0
    pooling: float = 0.15


COUPLINGS = Couplings()


def shrink(tile: Array) -> Array:
    """The posterior mean of a tile that has a margin, which the answer keeps but gets wrong."""
    width = tile.shape[1]
    bands = _analyse(tile.ravel(), width)
    first, rates, slabs = _first_look(bands, _inside(tile), width, COUPLINGS)
    weights = _shrink_bands(bands, first, rates, slabs, width, COUPLINGS)
    return _synthesise(bands, weights, width).reshape(tile.shape)


def terms(tile: Array) -> Array:
    """The data, unary and pairwise log-odds and the slab's variance: (4, bands but the first, height, width)."""
    width = tile.shape[1]
    bands = _analyse(tile.ravel(), width)
    first, rates, slabs = _first_look(bands, _inside(tile), width, COUPLINGS)
    out = np.zeros((4, BANDS - 1, tile.size), F)
    for band, (data, unary, pairwise, variance) in enumerate(out.swapaxes(0, 1), 1):
        # A patch is shown at its second pixel each way, which is as near to its middle as a pixel gets.
        shown = slice(width + 1, width + 1 + bands.shape[1])
        slab = variance[shown] = slabs[band]
        data[shown] = (bands[band] ** 2 * slab / (1 + slab) - np.log1p(slab)) / 2
        unary[shown] = np.log(rates[band] / (1 - rates[band])) + COUPLINGS.bias
        _pull(first, rates, band, width, COUPLINGS, pairwise[shown])
    return out.reshape(4, BANDS - 1, *tile.shape)


def _inside(tile: Array) -> Array:
    """Weights that average over the patches that touch the tile proper."""
    weights = np.zeros(tile.shape, F)
    touching = weights[MARGIN - SIDE + 1 : -MARGIN, MARGIN - SIDE + 1 : -MARGIN]
    touching[...] = 1 / touching.size
    return weights.ravel()


@kernel
def _analyse(pixels: Array, width: int) -> Array:
    rows = np.empty(len(pixels) - 3, F)
    bands = np.empty((BANDS, len(rows) - 3 * width), F)
    for across in range(SIDE):
        correlate(pixels, 1, _COSINES[across].copy(), rows)
        for down in range(SIDE):
            correlate(rows, width, _COSINES[down].copy(), bands[down * SIDE + across])
    return bands


@kernel
def _support(coefficient: np.float32, slab: np.float32, log_odds: np.float32) -> tuple[np.float32, np.float32]:
    """The probability of being on, and the Wiener gain if so."""
    spike_share = F(1) / (F(1) + slab)
    gain, root = F(1) - spike_share, np.sqrt(spike_share)
    return root / (root + quick_exp(-log_odds - F(0.5) * gain * coefficient * coefficient)), gain


@kernel
def _first_look(bands: Array, inside: Array, width: int, couplings: Couplings) -> tuple[Array, Array, Array]:
    """Each coefficient's support with no neighbours, each band's rate, and slab variances fitted on 3 x 3 windows."""
    count = bands.shape[1]
    first, slabs, rates = np.empty_like(bands), np.empty_like(bands), np.zeros(BANDS, F)
    energy, nearby = np.empty(count, F), np.empty(count, F)
    bias, pooling = F(couplings.first_bias), F(couplings.pooling)
    for band in range(1, BANDS):
        values, support, slab = bands[band], first[band], slabs[band]
        for i in range(count):
            energy[i] = values[i] * values[i]
        wide = F(4) * max(weighted_sum(energy, inside) - F(1), F(0.02))
        for i in range(count):
            support[i], gain = _support(values[i], wide, bias)
            energy[i] = support[i] * gain * (gain * energy[i] + F(1))
        rates[band] = min(max(weighted_sum(support, inside), F(0.001)), F(0.999))
        pooled = pooling * weighted_sum(energy, inside) / rates[band]
        box_mean(energy, width, slab)
        box_mean(support, width, nearby)
        for i in range(count):
            slab[i] = (slab[i] + pooled) / (nearby[i] + pooling)
    return first, rates, slabs


@kernel
def _pull(first: Array, rates: Array, band: int, width: int, couplings: Couplings, out: Array) -> None:
    """The pairwise log-odds: from the same band in the patches around, and from the bands around in the same patch."""
    box_mean(first[band], width, out)
    weight, rate = F(couplings.across_space), rates[band]
    for i in range(len(out)):
        out[i] = weight * (out[i] - rate)
    down, across = band // SIDE, band % SIDE
    for other in range(1, BANDS):
        share = _adjacency(down, other // SIDE) * _adjacency(across, other % SIDE)
        if share:
            weight, rate, support = F(couplings.across_bands * share / 9), rates[other], first[other]
            for i in range(len(out)):
                out[i] += weight * (support[i] - rate)


@kernel
def _adjacency(frequency: int, other: int) -> int:
    """How often ``other`` falls in the window of three round ``frequency``, with the ends repeated."""
    return (max(frequency - 1, 0) == other) + (frequency == other) + (min(frequency + 1, SIDE - 1) == other)


@kernel
def _shrink_bands(bands: Array, first: Array, rates: Array, slabs: Array, width: int, couplings: Couplings) -> Array:
    """Replace each coefficient by its posterior mean. Return the patches' weights: less noise kept, more weight."""
    count = bands.shape[1]
    kept, gains = np.ones(count, F), np.empty(count, F)
    for band in range(1, BANDS):
        values, slab = bands[band], slabs[band]
        unary = F(np.log(rates[band] / (1 - rates[band])) + couplings.bias)
        _pull(first, rates, band, width, couplings, gains)
        for i in range(count):
            support, gain = _support(values[i], slab[i], unary + gains[i])
            gains[i] = support * gain
        for i in range(count):
            values[i] *= gains[i]
            kept[i] += gains[i] * gains[i]
    for i in range(count):
        kept[i] = F(1) / kept[i]
    return kept


@kernel
def _synthesise(bands: Array, weights: Array, width: int) -> Array:
    """Invert every patch, and average the overlaps."""
    count = len(weights)
    size = count + 3 * width + 3
    total, cover = np.zeros(size, F), np.full(size, F(1e-30))
    rows, pixel = np.empty((SIDE, count), F), np.empty(count, F)
    for down in range(SIDE):
        for k in range(SIDE):
            mix(bands[k], bands[4 + k], bands[8 + k], bands[12 + k], _COSINES[:, down].copy(), rows[k])
        for across in range(SIDE):
            mix(rows[0], rows[1], rows[2], rows[3], _COSINES[:, across].copy(), pixel)
            total_there, cover_there = total[down * width + across :], cover[down * width + across :]
            for i in range(count):
                total_there[i] += weights[i] * pixel[i]
                cover_there[i] += weights[i]
    for i in range(size):
        total[i] /= cover[i]
    return total
