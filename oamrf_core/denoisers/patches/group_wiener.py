"""A Wiener filter on groups of similar patches, under noise of variance 1.

Each group of sixteen 4 x 4 patches is taken to be Gaussian, with the mean and covariance that it has in a guide image.
A patch is one ``Lanes`` value, so a group, like its covariance, is a 16 x 16 matrix, stored flat.
"""

from typing import NamedTuple

import numpy as np

from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array
from oamrf_core.denoisers.patches.block_matching import MEMBERS, SIDE, similar_patches
from oamrf_core.denoisers.patches.simd import (
    COUNT,
    F,
    Lanes,
    add_patch,
    aligned,
    load,
    load_patch,
    repeated,
    spread,
    store,
)
from oamrf_core.denoisers.patches.tiles import cropped, mirrored

_MATRIX = COUNT * COUNT
_IDENTITY = np.eye(COUNT, dtype=F)
_BATCH = 8  # groups inverted side by side, so that none waits for its own division
_BEND = 3.0  # how much the divergence gains because the guide, too, follows the noise


class Wiener(NamedTuple):
    """The filter's constants.

    Attributes
    ----------
    boost
        The factor on the guide's covariance.
    pull
        How much more the noisy group's mean counts than one patch, as it has less noise.
    rim
        Where patches overlap, the weight of a patch's outer rows and columns.
    """

    boost: float
    pull: float
    rim: float


def refine(image: Array, guide: Array, wiener: Wiener, stride: int, phase: int = 0) -> Array:
    """The filtered image and each pixel's divergence, stacked. The lattice of groups starts ``phase`` pixels in."""
    margin = max(SIDE - min(image.shape) + 1, 0) // 2
    padded, guide = mirrored(image, margin), mirrored(guide, margin)
    members = similar_patches(guide, stride, phase)
    return cropped(_filter(padded.ravel(), guide.ravel(), padded.shape[1], members, wiener), padded, margin)


@kernel
def _gather(pixels: Array, corners: Array, width: int, patches: Array) -> Lanes:
    """Copy a group's patches into the rows of ``patches``, and return their mean."""
    total = repeated(0)
    for member in range(MEMBERS):
        patch = load_patch(pixels, corners[member], width)
        store(patches, member * COUNT, patch)
        total = total + patch
    return total * repeated(1 / MEMBERS)


@kernel
def _add_to_rows(matrix: Array, shift: Lanes) -> None:
    for row in range(0, _MATRIX, COUNT):
        store(matrix, row, load(matrix, row) + shift)


@kernel
def _multiply(left: Array, down: int, across: int, right: Array, out: Array) -> None:
    """A matrix product, four rows at a time. ``left`` has the strides ``down`` and ``across``."""
    for i in range(0, COUNT, 4):
        a = b = c = d = repeated(0)
        for k in range(COUNT):
            row, at = load(right, k * COUNT), i * down + k * across
            a = a + row * repeated(left[np.uint64(at)])
            b = b + row * repeated(left[np.uint64(at + down)])
            c = c + row * repeated(left[np.uint64(at + 2 * down)])
            d = d + row * repeated(left[np.uint64(at + 3 * down)])
        store(out, i * COUNT, a)
        store(out, (i + 1) * COUNT, b)
        store(out, (i + 2) * COUNT, c)
        store(out, (i + 3) * COUNT, d)


@kernel
def _add_noise(matrix: Array, scale: float) -> None:
    """Scale a scatter matrix, and add the noise's covariance."""
    for row in range(0, _MATRIX, COUNT):
        entries = load(matrix, row) * repeated(scale)
        # The diagonal grows a little with the contrast, so that single precision never meets a singular matrix.
        store(matrix, row, entries + load(_IDENTITY, row) * (repeated(1) + entries * repeated(1e-4)))


@kernel
def _sweep(matrices: Array) -> None:
    """Replace each positive definite matrix by minus its inverse, with the sweep operator."""
    for k in range(COUNT):
        pivot = load(_IDENTITY, k * COUNT)
        others = repeated(1) - pivot
        for start in range(0, len(matrices), _MATRIX):
            scaled = load(matrices, start + k * COUNT) * others - pivot
            scaled = scaled * repeated(F(1) / matrices[np.uint64(start + k * COUNT + k)])
            for i in range(COUNT):
                row = start + i * COUNT
                store(matrices, row, load(matrices, row) * others - scaled * repeated(matrices[np.uint64(row + k)]))
            store(matrices, start + k * COUNT, scaled)


@kernel
def _divergence(swept: Array) -> np.float32:
    """The mean over the filter's gains g of g + BEND g (1 - g), from traces."""
    trace, squares = F(0), F(0)
    for i in range(COUNT):
        trace -= swept[i * COUNT + i]
    for i in range(_MATRIX):
        squares += swept[i] * swept[i]
    return F(1) + (F(_BEND) * (trace - squares) - trace) / F(COUNT)


@kernel
def _filter(noisy: Array, guide: Array, width: int, members: Array, wiener: Wiener) -> Array:
    out, at_corners = np.zeros((2, len(noisy)), F), np.zeros((2, len(noisy)), F)
    patches, changes, means, matrices = aligned(COUNT), aligned(COUNT), aligned(_BATCH), aligned(_BATCH * COUNT)
    taps = np.array([wiener.rim, 1, 1, wiener.rim], F)
    window = load(np.outer(taps, taps), 0)
    for first in range(0, len(members), _BATCH):
        count = min(_BATCH, len(members) - first)
        for n in range(count):
            matrix, mean = matrices[n * _MATRIX :], _gather(guide, members[first + n], width, patches)
            store(means, n * COUNT, mean)
            _add_to_rows(patches, repeated(0) - mean)
            _multiply(patches, 1, COUNT, patches, matrix)
            _add_noise(matrix, wiener.boost / MEMBERS)
        _sweep(matrices[: count * _MATRIX])
        for n in range(count):
            matrix, mean, corners = matrices[n * _MATRIX :], load(means, n * COUNT), members[first + n]
            _add_to_rows(patches, repeated(wiener.pull) * (_gather(noisy, corners, width, patches) - mean) - mean)
            _multiply(patches, COUNT, 1, matrix, changes)
            divergence = _divergence(matrix)
            for member in range(MEMBERS):
                corner = corners[member]
                patch = mean + load(patches, member * COUNT) + load(changes, member * COUNT)
                add_patch(out, corner, width, patch * window)
                at_corners[0, corner] += F(1)
                at_corners[1, corner] += divergence
    cover, divergences = spread(at_corners[0], taps, width), spread(at_corners[1], taps, width)
    for i in range(len(noisy)):
        out[0, i] /= cover[i]
        out[1, i] = divergences[i] / cover[i]
    return out
