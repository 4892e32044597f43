"""Products with a CSR matrix, given as its ``indptr``, ``indices`` and ``data``. They sum in double precision.

SciPy's take a quarter to a half longer, as it may not reorder a sum. A stored transpose is no faster than scattering.
Indices are unsigned so that Numba leaves out its test for negative ones.
"""

import numpy as np

from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array


@kernel
def product(starts: Array, columns: Array, values: Array, x: Array) -> Array:
    y = np.empty(len(starts) - 1)
    for row in range(len(y)):
        total = 0.0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[entry] * x[np.uint32(columns[entry])]
        y[row] = total
    return y


@kernel
def transposed_product(starts: Array, columns: Array, values: Array, y: Array, width: int) -> Array:
    x = np.zeros(width)
    for row in range(len(y)):
        factor = y[row]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            x[np.uint32(columns[entry])] += values[entry] * factor
    return x
