"""Array types, and the checks that every array from a user passes."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oamrf_core.errors import InputError

Array = NDArray[Any]
Shape = tuple[int, int]


def numeric_array(values: ArrayLike, name: str) -> Array:
    """``values`` as a non-empty array of booleans, integers, reals or complex numbers."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries", "leave them out, or fill them in")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths", "give a rectangular array") from None
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} does not hold numbers", "give a numeric array")
    if array.size == 0:
        raise InputError(f"{name} is empty", "give an array with at least one value")
    return array


def require_finite(array: Array, name: str) -> None:
    """Refuse NaN and infinities, saying how many there are."""
    if array.dtype.kind in "fc" and not np.isfinite(array).all():
        count = array.size - np.count_nonzero(np.isfinite(array))
        raise InputError(f"{name} holds NaN or infinite values ({count} of {array.size})", "remove or replace them")


def real_array(values: ArrayLike, name: str) -> Array:
    """``values`` as a finite float64 array."""
    array = numeric_array(values, name)
    if array.dtype.kind == "c":
        raise InputError(f"{name} is complex", "only real images can be recovered, so give its magnitude or real part")
    require_finite(array, name)
    return array.astype(np.float64, copy=False)


def image_shape(shape: Any) -> tuple[int, ...]:
    """``shape`` as (height, width) or (height, width, 3)."""
    sides = np.ravel(np.asarray(shape, dtype=object)).tolist()
    whole = all(isinstance(side, Integral) or (isinstance(side, float) and side.is_integer()) for side in sides)
    if not whole or len(sides) < 2 or sides[2:] not in ([], [3]) or min(sides) < 1:
        raise InputError(
            f"shape cannot be {shape!r}",
            "give (height, width), or (height, width, 3) for colour, in whole numbers over 0",
        )
    return tuple(int(side) for side in sides)


def factorings(pixels: int) -> list[Shape]:
    """Every (height, width) with this many pixels, the squarest first."""
    heights = [side for side in range(math.isqrt(pixels), 0, -1) if pixels % side == 0]
    return list(dict.fromkeys(pair for side in heights for pair in ((side, pixels // side), (pixels // side, side))))


def rms(values: Array) -> float:
    """The root mean square, safe at any scale that a float can hold."""
    peak = float(np.abs(values).max())
    return peak * float(np.sqrt(np.mean(np.square(values / peak)))) if peak else 0.0
