"""A Wiener filter on groups of similar patches, under noise of variance 1.

Each group of sixteen 4 x 4 patches is taken to be Gaussian, with the mean and covariance that it has in a guide image.
The last axis of every array runs over a batch of groups, so that the small matrix algebra vectorises.
"""

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.compiled import kernel
from oamrf_core.priors.patches.flat import F, covering, gather, scatter
from oamrf_core.priors.patches.tiles import SMALL, cropped, least_margin, mirrored

SIDE = 4
_AREA = SIDE * SIDE
_MEMBERS = 16
_REACH = 7
_WINDOW = 2 * _REACH + SIDE
_BATCH = 64
_FAR = 1e15  # a grey level that no patch inside the image resembles


def refine(image: Array, guide: Array, trust: float) -> Array:
    """The filtered image. ``trust`` is the guide's share in each group's mean."""
    margin = least_margin(image, SIDE, 1)
    padded, guide = mirrored(image, margin), mirrored(guide, margin)
    height, width = padded.shape
    walled = np.full((height + 2 * _REACH, width + 2 * _REACH), _FAR, F)
    walled[_REACH:-_REACH, _REACH:-_REACH] = guide
    stride = 2 if image.size <= SMALL else 3
    tops, lefts = (np.append(np.arange(0, side - SIDE, stride), side - SIDE) for side in padded.shape)
    corners, windows = ((tops[:, None] * row + lefts).ravel().astype(np.uint32) for row in (width, walled.shape[1]))
    return cropped(
        _filter(padded.ravel(), guide.ravel(), walled.ravel(), corners, windows, width, F(trust)), padded, margin
    )


@kernel
def _match(walled: Array, windows: Array, corners: Array, width: int) -> Array:
    """The corners of each group's members.

    The shifts within reach are dealt into sixteen hands, so that a line in any direction crosses most of them, and the
    closest patch of each hand joins. That needs no sorting.
    """
    count = len(corners)
    near = np.empty((_WINDOW * _WINDOW, _BATCH), F)
    gather(walled, windows, _WINDOW, width + 2 * _REACH, near)
    least, shifts = np.full((_MEMBERS, count), F(_FAR * _FAR / 2)), np.zeros((_MEMBERS, count), np.int32)
    distances = np.empty(count, F)
    for down in range(2 * _REACH + 1):
        for right in range(2 * _REACH + 1):
            own, other = near[_REACH * _WINDOW + _REACH :], near[down * _WINDOW + right :]
            favour = F(down == _REACH and right == _REACH)  # a patch must join its own group, even in a tie
            for n in range(count):
                total = F(0)
                for i in range(SIDE):
                    for j in range(SIDE):
                        difference = own[i * _WINDOW + j, n] - other[i * _WINDOW + j, n]
                        total += difference * difference
                distances[n] = total - favour
            hand = (5 * down + right) % _MEMBERS
            best, chosen, shift = least[hand], shifts[hand], np.int32((down - _REACH) * width + right - _REACH)
            for n in range(count):
                chosen[n] = shift if distances[n] < best[n] else chosen[n]
                best[n] = min(distances[n], best[n])
    members = np.empty((_MEMBERS, count), np.uint32)
    for member in range(_MEMBERS):
        for n in range(count):
            members[member, n] = corners[n] + shifts[member, n]
    return members


@kernel
def _centre(patches: Array) -> Array:
    """Take each group's mean patch out of ``patches`` (member, pixel, group), and return it."""
    flat = patches.reshape(_MEMBERS, _AREA * _BATCH)
    mean = np.zeros(_AREA * _BATCH, F)
    for member in range(_MEMBERS):
        for i in range(len(mean)):
            mean[i] += flat[member, i] * F(1 / _MEMBERS)
    for member in range(_MEMBERS):
        for i in range(len(mean)):
            flat[member, i] -= mean[i]
    return mean


@kernel
def _precision(guides: Array) -> Array:
    """The inverse of a noisy patch's covariance in each group, by the sweep operator on its lower triangle."""
    count = guides.shape[2]
    matrix, column = np.empty((_AREA, _AREA, count), F), np.empty((_AREA, count), F)
    for i in range(_AREA):
        for j in range(i + 1):
            # The diagonal grows a little with the contrast, so that single precision never meets a singular matrix.
            scale, noise = (F(1.0001 / _MEMBERS), F(1)) if i == j else (F(1 / _MEMBERS), F(0))
            entry = matrix[i, j]
            for n in range(count):
                total = F(0)
                for member in range(_MEMBERS):
                    total += guides[member, i, n] * guides[member, j, n]
                entry[n] = scale * total + noise
    scaled = np.empty(count, F)
    for k in range(_AREA):
        for i in range(_AREA):
            entry, saved = matrix[max(i, k), min(i, k)], column[i]
            for n in range(count):
                saved[n], entry[n] = entry[n], F(0)
        pivot = np.empty(count, F)
        for n in range(count):
            pivot[n], column[k, n] = F(1) / column[k, n], F(-1)
        for i in range(_AREA):
            for n in range(count):
                scaled[n] = column[i, n] * pivot[n]
            for j in range(i + 1):
                for n in range(count):
                    matrix[i, j, n] -= scaled[n] * column[j, n]
    for i in range(_AREA):
        for j in range(i + 1):
            for n in range(count):
                scaled[n] = -matrix[i, j, n]
            for n in range(count):
                matrix[i, j, n] = matrix[j, i, n] = scaled[n]
    return matrix


@kernel
def _filter(
    noisy: Array, guide: Array, walled: Array, corners: Array, windows: Array, width: int, trust: np.float32
) -> Array:
    out, at_corners = np.zeros(len(noisy), F), np.zeros(len(noisy), F)
    patches, guides = np.zeros((_MEMBERS, _AREA, _BATCH), F), np.zeros((_MEMBERS, _AREA, _BATCH), F)
    filtered, weights = np.empty((_AREA, _BATCH), F), np.ones(_BATCH, F)
    for start in range(0, len(corners), _BATCH):
        members = _match(walled, windows[start : start + _BATCH], corners[start : start + _BATCH], width)
        for member in range(_MEMBERS):
            gather(noisy, members[member], SIDE, width, patches[member])
            gather(guide, members[member], SIDE, width, guides[member])
        mean, guide_mean = _centre(patches), _centre(guides)
        for i in range(len(mean)):
            mean[i] += trust * (guide_mean[i] - mean[i])
        precision = _precision(guides)
        for member in range(_MEMBERS):
            patch = patches[member]
            for i in range(_AREA):
                for n in range(members.shape[1]):
                    noise = F(0)
                    for j in range(_AREA):
                        noise += precision[i, j, n] * patch[j, n]
                    filtered[i, n] = mean[i * _BATCH + n] + patch[i, n] - noise
            scatter(filtered, weights, members[member], SIDE, width, out)
            for n in range(members.shape[1]):
                at_corners[members[member, n]] += F(1)
    cover = covering(at_corners, SIDE, width)
    for i in range(len(out)):
        out[i] /= cover[i]
    return out
