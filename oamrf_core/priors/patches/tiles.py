"""Work on a large image in tiles that fit the processor's cache."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from oamrf_core.arrays import Array

_LARGEST_SIDE = 160


def tiled(function: Callable[..., Array], margin: int, *images: Array) -> Array:
    """Call ``function`` on tiles with ``margin`` more pixels all round, and join its answers without their margins."""
    height, width = images[0].shape
    out = None
    for (top, bottom, rows), (left, right, columns) in product(_spans(height, margin), _spans(width, margin)):
        answer = function(*(image.take(rows, axis=0).take(columns, axis=1) for image in images))
        if out is None:
            out = np.empty((*answer.shape[:-2], height, width), answer.dtype)
        out[..., top:bottom, left:right] = answer[..., margin:-margin, margin:-margin]
    assert out is not None
    return out


@lru_cache(maxsize=64)
def _spans(length: int, margin: int) -> list[tuple[int, int, Array]]:
    """Each tile's start and end along one axis, and its indices with the margin, mirrored at the image's border."""
    mirrored = np.pad(np.arange(length), margin, mode="symmetric")
    cuts = np.linspace(0, length, -(-length // _LARGEST_SIDE) + 1).astype(int).tolist()
    return [(start, end, mirrored[start : end + 2 * margin]) for start, end in pairwise(cuts)]
