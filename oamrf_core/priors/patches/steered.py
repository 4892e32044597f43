"""A Wiener filter on patches, each in a basis turned to follow its edge, under noise of variance 1."""

from functools import cache

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.compiled import kernel
from oamrf_core.priors.patches.flat import F, covering, gather, running_sum, scatter
from oamrf_core.priors.patches.tiles import SMALL, cropped, least_margin, mirrored

SIDE = 7
_AREA = SIDE * SIDE
_ANGLES = 8
_ELONGATION = 4.0
_DENSE_LATTICE, _SPARSE_LATTICE = (2, 1), (5, 2)  # the step between patches in a row, and its shift from row to row
_BEND = F(1.75)  # how much the slope gains because the pilot, too, follows the noise
_BATCH = 96  # patches at a time: few enough to stay in the cache, and for BLAS to keep to one thread


def refine(image: Array, pilot: Array, boost: float, selectivity: float) -> Array:
    """The filtered image and each pixel's slope, stacked.

    A coefficient's prior variance is ``boost`` times its square in ``pilot``. Where patches overlap, each is weighted
    by the noise that it keeps, to the power ``-selectivity``.
    """
    margin = least_margin(image, SIDE, 2)
    padded = mirrored(image, margin)
    stride, skew = _DENSE_LATTICE if image.size <= SMALL else _SPARSE_LATTICE
    guide, width = mirrored(pilot, margin).ravel(), padded.shape[1]
    corners, counts = _sorted_corners(guide, width, stride, skew)
    return cropped(
        _filter(padded.ravel(), guide, width, corners, counts, _bases(), F(boost), F(selectivity)), padded, margin
    )


@cache
def _bases() -> Array:
    """For each angle, the principal components of a random field that varies faster along it than across it.

    They are returned as rows, then as columns.
    """
    i, j = np.indices((SIDE, SIDE)).reshape(2, -1)
    down, right = i[:, None] - i, j[:, None] - j
    centring = np.eye(_AREA) - 1 / _AREA
    bases = []
    for angle in np.arange(_ANGLES) * np.pi / _ANGLES:
        along, across = down * np.cos(angle) + right * np.sin(angle), right * np.cos(angle) - down * np.sin(angle)
        distances = centring @ np.hypot(along, across / _ELONGATION) @ centring
        bases.append(np.linalg.eigh(distances - 1e3)[1])  # the offset puts the constant first
    return np.array([np.swapaxes(bases, 1, 2), bases], F)


@kernel
def _angles(pilot: Array, width: int) -> Array:
    """For the patch at each corner, the angle nearest to its dominant gradient."""
    below = pilot[width:]
    cosine, sine = np.empty(len(below) - 1, F), np.empty(len(below) - 1, F)
    for i in range(len(sine)):
        falling, rising = below[i + 1] - pilot[i], below[i] - pilot[i + 1]
        cosine[i], sine[i] = F(2) * falling * rising, falling * falling - rising * rising
    cosine = running_sum(running_sum(cosine, 1, SIDE - 1), width, SIDE - 1)
    sine = running_sum(running_sum(sine, 1, SIDE - 1), width, SIDE - 1)
    best, angles = np.zeros(len(sine), F), np.zeros(len(sine), np.int32)
    for angle in range(_ANGLES):
        c, s = F(np.cos(2 * np.pi * angle / _ANGLES)), F(np.sin(2 * np.pi * angle / _ANGLES))
        for i in range(len(sine)):
            match = c * cosine[i] + s * sine[i]
            angles[i] = angle if match > best[i] else angles[i]
            best[i] = max(match, best[i])
    return angles


@kernel
def _sorted_corners(pilot: Array, width: int, stride: int, skew: int) -> tuple[Array, Array]:
    """For each angle, the corners of its patches and how many there are: those on a lattice or on the border."""
    angles = _angles(pilot, width)
    corners, counts = np.empty((_ANGLES, len(angles)), np.uint32), np.zeros(_ANGLES, np.int64)
    last_top, last_left = len(pilot) // width - SIDE, width - SIDE
    for top in range(last_top + 1):
        on_lattice = skew * top % stride
        for left in range(last_left + 1):
            if left == on_lattice or top in (0, last_top) or left in (0, last_left):
                angle = angles[top * width + left]
                corners[angle, counts[angle]] = top * width + left
                counts[angle] += 1
            on_lattice += stride * (left == on_lattice)
    return corners, counts


@kernel
def _wiener(values: Array, guide: Array, boost: np.float32, selectivity: np.float32) -> tuple[Array, Array]:
    """Filter each column of coefficients in place. Return the patches' weights and slopes."""
    count = values.shape[1]
    weights, slopes = np.ones(count, F), np.ones(count, F)
    for n in range(count):
        values[0, n] = F(0.5) * (values[0, n] + guide[0, n])
    for k in range(1, _AREA):
        row, gains = values[k], guide[k]
        for n in range(count):
            gains[n] = F(1) - F(1) / (F(1) + boost * gains[n] * gains[n])
            row[n] *= gains[n]
        for n in range(count):
            weights[n] += gains[n] * gains[n]
            slopes[n] += gains[n] * (F(1) + _BEND * (F(1) - gains[n]))
    for n in range(count):
        weights[n] = weights[n] ** -selectivity
    return weights, slopes


@kernel
def _filter(
    noisy: Array,
    pilot: Array,
    width: int,
    members: Array,
    counts: Array,
    bases: Array,
    boost: np.float32,
    selectivity: np.float32,
) -> Array:
    out, at_corners = np.zeros((2, len(noisy)), F), np.zeros((2, len(noisy)), F)
    for angle in range(_ANGLES):
        basis, inverse = bases[0, angle], bases[1, angle]
        for start in range(0, counts[angle], _BATCH):
            corners = members[angle, start : min(start + _BATCH, counts[angle])]
            patches = np.empty((_AREA, len(corners)), F)
            gather(pilot, corners, SIDE, width, patches)
            guide = np.dot(basis, patches)
            gather(noisy, corners, SIDE, width, patches)
            values = np.dot(basis, patches)
            weights, slopes = _wiener(values, guide, boost, selectivity)
            scatter(np.dot(inverse, values), weights, corners, SIDE, width, out[0])
            for n in range(len(corners)):
                at_corners[0, corners[n]], at_corners[1, corners[n]] = weights[n], weights[n] * slopes[n] / F(_AREA)
    cover, slopes = covering(at_corners[0], SIDE, width), covering(at_corners[1], SIDE, width)
    for i in range(len(noisy)):
        out[0, i] /= cover[i]
        out[1, i] = slopes[i] / cover[i]
    return out
