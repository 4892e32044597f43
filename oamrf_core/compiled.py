"""How loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])

# Every fast-math licence but the two that assume finite values: the loop relies on NaN to see divergence.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: F) -> F:
    """Compile with Numba on first use, cache on disk, and release the GIL.

    There is no ``parallel=True``: Numba's default thread pool aborts when two of the app's threads enter it at once.
    """
    return cast(F, numba.njit(function, cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy"))
