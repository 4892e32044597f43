"""The level of white noise in a photograph, read from its flattest blocks."""

import numpy as np
import scipy.fft

from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array

CHI_SQUARED_MEDIAN = 0.455

_SIDE = 8
_BLOCKS_A_SIDE = 32
_COSINES = np.kron(*[scipy.fft.dct(np.eye(_SIDE, dtype=np.float32), axis=0, norm="ortho")] * 2)
_ORDER = np.add.outer(range(_SIDE), range(_SIDE)).ravel()
_BANDS = np.array([(_ORDER > 0) & (_ORDER < 10), (_ORDER >= 6) & (_ORDER < 10), _ORDER >= 10], np.float32)
_BANDS /= _BANDS.sum(axis=1, keepdims=True)

# Fine texture looks like noise, and to smooth it away costs more than to keep a little noise. So two allowances are
# made: for a spectrum that is still falling at the top, and for grain in proportion to the picture's contrast.
_FALLING = 1.2
_CHANCE = 1.15  # a fall smaller than this is put down to chance
_GRAIN = 1.5e-4


def noise_variance(image: Array) -> float:
    """``flat_block_variance``, less what is more likely texture."""
    middle, fine = _flat_block_energies(image)
    return max(fine - _FALLING * max(middle - _CHANCE * fine, 0) - _GRAIN * float(image.var()), 0)


def flat_block_variance(image: Array) -> float:
    """The energy of the highest frequencies in the blocks that have least at the others."""
    return _flat_block_energies(image)[1]


def difference_variance(image: Array) -> float:
    """The noise as the median of second differences along the longer side gives it; texture inflates it."""
    differences = np.diff(image, 2, axis=int(np.argmax(image.shape)))
    return float(np.median(differences**2)) / (6 * CHI_SQUARED_MEDIAN) if differences.size >= 16 else 0.0


def _flat_block_energies(image: Array) -> tuple[float, float]:
    if min(image.shape) < _SIDE:
        return (difference_variance(image),) * 2
    down, across = (min(max(side // _BLOCKS_A_SIDE, 2), _SIDE) for side in image.shape)
    unit = float(np.ptp(image)) or 1.0  # keeps single precision in range
    centred = ((image - image.mean()) / unit).astype(np.float32)
    height, width = image.shape
    tops, lefts = np.arange(0, height - _SIDE + 1, down), np.arange(0, width - _SIDE + 1, across)
    corners = np.add.outer(tops * width, lefts).ravel().astype(np.uint32)
    blocks = np.empty((_SIDE**2, len(corners)), np.float32)
    _gather(centred.ravel(), corners, width, blocks)
    coarse, middle, fine = _BANDS @ np.square(_COSINES @ blocks)
    count = min(max(len(corners) // 8, 12), len(corners))
    flattest = np.argpartition(coarse, count - 1)[:count]
    return unit**2 * float(middle[flattest].mean()), unit**2 * float(fine[flattest].mean())


@kernel
def _gather(pixels: Array, corners: Array, width: int, blocks: Array) -> None:
    """Copy the block at each corner into a column of ``blocks``."""
    for k in range(_SIDE * _SIDE):
        shifted, row = pixels[k // _SIDE * width + k % _SIDE :], blocks[k]
        for n in range(len(corners)):
            row[n] = shifted[corners[n]]
