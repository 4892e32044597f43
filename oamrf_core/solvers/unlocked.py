"""Two of SciPy's BLAS routines, called through ctypes so that other threads run meanwhile.

``scipy.linalg.blas`` keeps Python's lock, and one product of these sizes would freeze the app for every visitor.
"""

from ctypes import CFUNCTYPE, byref, c_double, c_int, c_void_p

import numpy as np
from numba.extending import get_cython_function_address

from oamrf_core.arrays import Array

_dsyrk = CFUNCTYPE(None, *[c_void_p] * 10)(get_cython_function_address("scipy.linalg.cython_blas", "dsyrk"))
_dtrmm = CFUNCTYPE(None, *[c_void_p] * 11)(get_cython_function_address("scipy.linalg.cython_blas", "dtrmm"))
_ONE, _ZERO = byref(c_double(1)), byref(c_double(0))


def lower_gram(matrix: Array) -> Array:
    """The lower triangle of matrix @ matrix.T, with each column contiguous."""
    matrix = np.asfortranarray(matrix, np.float64)
    gram = np.zeros((len(matrix),) * 2, order="F")
    rows, columns = (byref(c_int(side)) for side in matrix.shape)
    _dsyrk(b"L", b"N", rows, columns, _ONE, matrix.ctypes.data, rows, _ZERO, gram.ctypes.data, rows)
    return gram


def lower_times(lower: Array, matrix: Array) -> Array:
    """lower @ matrix for a lower triangular matrix, as a new array with each column contiguous."""
    lower, product = np.asfortranarray(lower, np.float64), np.array(matrix, np.float64, order="F")
    if lower.shape != (len(product),) * 2:
        raise ValueError(f"Cannot multiply shapes {lower.shape} and {product.shape}.")
    rows, columns = byref(c_int(len(product))), byref(c_int(product.size // len(product)))
    _dtrmm(b"L", b"L", b"N", b"N", rows, columns, _ONE, lower.ctypes.data, rows, product.ctypes.data, rows)
    return product
