"""A Wiener filter on patches, each in a basis turned to follow its edge, under noise of variance 1."""

from functools import cache

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.compiled import kernel
from oamrf_core.priors.patches.flat import F, running_sum

SIDE = 7
MARGIN = SIDE - 1
_AREA = SIDE * SIDE
_ANGLES = 8
_ELONGATION = 4.0
_BATCH = 96  # patches at a time, so that they stay in the fastest cache


def refine(tile: Array, pilot: Array) -> Array:
    """The filtered tile and each pixel's slope, stacked. ``pilot`` says how large each coefficient really is."""
    return _filter(tile.ravel(), pilot.ravel(), tile.shape[1], _bases()).reshape(2, *tile.shape)


@cache
def _bases() -> Array:
    """For each angle, the principal components of a random field that varies faster along it than across it."""
    i, j = np.indices((SIDE, SIDE)).reshape(2, -1)
    down, right = i[:, None] - i, j[:, None] - j
    centring = np.eye(_AREA) - 1 / _AREA
    bases = []
    for angle in np.arange(_ANGLES) * np.pi / _ANGLES:
        along, across = down * np.cos(angle) + right * np.sin(angle), right * np.cos(angle) - down * np.sin(angle)
        distances = centring @ np.hypot(along, across / _ELONGATION) @ centring
        bases.append(np.linalg.eigh(distances - 1e3)[1])  # the offset puts the constant first
    return np.array(bases, F)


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
def _gather(pixels: Array, corners: Array, width: int, patches: Array) -> None:
    for n in range(len(corners)):
        for i in range(SIDE):
            start = np.uint64(corners[n] + i * width)
            for j in range(SIDE):
                patches[n, i * SIDE + j] = pixels[start + np.uint64(j)]


@kernel
def _scatter(patches: Array, corners: Array, width: int, pixels: Array) -> None:
    for n in range(len(corners)):
        for i in range(SIDE):
            start = np.uint64(corners[n] + i * width)
            for j in range(SIDE):
                pixels[start + np.uint64(j)] += patches[n, i * SIDE + j]


@kernel
def _filter(noisy: Array, pilot: Array, width: int, bases: Array) -> Array:
    angles = _angles(pilot, width)
    members, counts = np.empty((_ANGLES, len(angles)), np.int32), np.zeros(_ANGLES, np.int64)
    for top in range(len(noisy) // width - MARGIN):
        for corner in range(top * width + top % 2, (top + 1) * width - MARGIN, 2):
            members[angles[corner], counts[angles[corner]]] = corner
            counts[angles[corner]] += 1
    out = np.zeros((2, len(noisy)), F)
    lead = MARGIN * width + MARGIN
    weights, slopes = np.zeros(lead + len(noisy), F), np.zeros(lead + len(noisy), F)
    for angle in range(_ANGLES):
        basis = bases[angle]
        inverse = np.ascontiguousarray(basis.T)
        for start in range(0, counts[angle], _BATCH):
            corners = members[angle, start : min(start + _BATCH, counts[angle])]
            patches = np.empty((len(corners), _AREA), F)
            _gather(pilot, corners, width, patches)
            guide = np.dot(patches, basis)
            _gather(noisy, corners, width, patches)
            values = np.dot(patches, basis)
            for n in range(len(corners)):
                kept, slope = F(1), F(1)
                for k in range(1, _AREA):
                    gain = F(1) - F(1) / (F(1) + guide[n, k] * guide[n, k])
                    values[n, k] *= gain
                    kept += gain * gain
                    slope += gain + F(1.8) * gain * (F(1) - gain)
                weight = F(1) / kept
                for k in range(_AREA):
                    values[n, k] *= weight
                weights[lead + corners[n]], slopes[lead + corners[n]] = weight, slope / F(_AREA)
            _scatter(np.dot(values, inverse), corners, width, out[0])
    cover = running_sum(running_sum(weights, 1, SIDE), width, SIDE)
    slopes = running_sum(running_sum(slopes, 1, SIDE), width, SIDE)
    for i in range(len(noisy)):
        out[0, i] /= cover[i] + F(1e-30)
        out[1, i] = slopes[i] * F(2 / _AREA)
    return out
