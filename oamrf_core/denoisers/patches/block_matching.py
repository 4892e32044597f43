"""For each 4 x 4 patch on a lattice, the sixteen patches near it that are most like it."""

from functools import lru_cache

import numpy as np

from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array, Shape
from oamrf_core.denoisers.patches.simd import COUNT, F, Lanes, greater, lesser, load, repeated, store, tagged, turned

SIDE = 4
MEMBERS = COUNT
_LEFT, _UP = 7, 8  # the search runs over one row of lanes across, and this far up and down
_FAR = 1e15  # a grey level that no patch inside the image resembles
_TAG = 511  # the low bits of a distance, which say whose it is
_FAVOUR = np.where(np.arange(COUNT) == _LEFT, 0.99, 1).astype(F)  # a patch must join its own group, even in a tie


def similar_patches(image: Array, stride: int, phase: int) -> Array:
    """The flat corners of each group's members.

    The lattice starts ``phase`` pixels in. Where the image is too small to fill a group, its own patch repeats.
    """
    height, width = image.shape
    walled = np.full((height + 2 * _UP, width + COUNT - 1), _FAR, F)
    walled[_UP:-_UP, _LEFT : _LEFT + width] = image
    return _search(walled, *_lattice(image.shape, stride, phase % stride))


@lru_cache(maxsize=128)
def _lattice(shape: Shape, stride: int, phase: int) -> list[Array]:
    return [np.unique([0, *range(phase, side - SIDE, stride), side - SIDE]) for side in shape]


@kernel
def _row_distances(walled: Array, start: int, own: int) -> Lanes:
    """From the four pixels at ``own`` to the four at each of sixteen places from ``start`` on."""
    total = repeated(0)
    for j in range(SIDE):
        difference = load(walled, start + j) - repeated(walled[np.uint64(own + j)])
        total = total + difference * difference
    return total


@kernel
def _closest(walled: Array, start: int, wide: int) -> Lanes:
    """The least distances in the window at ``start``, tagged with their places in it.

    Each lane keeps the best two that it is dealt, which needs no sorting and seldom loses one. The lanes turn after
    every row, so that a line in any direction is dealt to most of them.
    """
    own = start + _UP * wide + _LEFT
    best = second = repeated(_FAR * _FAR / 2)
    one_row = two_rows = three_rows = repeated(1)
    for row in range(2 * _UP + SIDE):
        at = start + row * wide
        distances = three_rows + _row_distances(walled, at, own + 3 * wide)
        three_rows = two_rows + _row_distances(walled, at, own + 2 * wide)
        two_rows = one_row + _row_distances(walled, at, own + wide)
        one_row = repeated(1) + _row_distances(walled, at, own)
        top = row - SIDE + 1
        if top >= 0:
            distances = tagged(distances * load(_FAVOUR, 0) if top == _UP else distances, _TAG, COUNT * top)
            best, second = turned(lesser(best, distances)), turned(lesser(second, greater(best, distances)))
    for _ in range(COUNT):  # every runner-up challenges every winner
        best, second = lesser(best, second), turned(greater(best, second))
    return best


@kernel
def _search(walled: Array, tops: Array, lefts: Array) -> Array:
    pixels, wide = walled.ravel(), walled.shape[1]
    width = wide - COUNT + 1
    distances = np.empty((len(tops) * len(lefts), MEMBERS), F)
    corners = np.empty(len(distances), np.int32)
    group = 0
    for top in tops:
        for left in lefts:
            store(distances, group * MEMBERS, _closest(pixels, top * wide + left, wide))
            corners[group] = top * width + left
            group += 1
    members, tags = np.empty(distances.shape, np.uint32), distances.view(np.int32)
    for group in range(len(corners)):
        for member in range(MEMBERS):
            place = tags[group, member] & _TAG
            shift = (place // COUNT - _UP) * width + place % COUNT - _LEFT
            members[group, member] = corners[group] + (shift if distances[group, member] < F(_FAR * _FAR / 4) else 0)
    return members
