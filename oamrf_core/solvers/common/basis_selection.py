"""``transform="auto"`` for solvers that work in one basis."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from oamrf_core.arrays import Array, Shape, rms
from oamrf_core.sensing.operators import Operator
from oamrf_core.transforms.catalogue import make_basis

_STEPS = 30
_WEIGHT = 0.1  # of a typical pixel's size
_OUTRIGHT = 0.95  # the pixels win at once if they cost this share of the next basis
_LOW_FREQUENCIES = 5  # on each axis
_UNSEEN = 1e-4  # of the strongest response's energy: a weaker mix of cosines is left out of the fit


def sparsest_transform(A: Operator, y: Array, shape: Shape, candidates: Sequence[str], clustered: bool) -> str:
    """The basis in which ``y`` (scaled as in ``System``) has the cheapest explanation."""
    others = [name for name in candidates if name != "identity"]
    if "identity" in candidates and not (others and _is_mask(A, y)):
        cheapest = min((_lasso_cost(A, y, shape, name) for name in others), default=np.inf)
        cost, margin = _lasso_cost(A, y, shape, "identity"), _pixel_margin(A.shape[0] / A.shape[1], clustered)
        if cost <= _OUTRIGHT * cheapest or (cost <= cheapest * margin and not _is_lit_all_over(A, y, shape)):
            return "identity"
    if len(others) == 1:
        return others[0]
    # The brightness is one cosine but many wavelets, and is easy to recover in either, so it is left out.
    flat = A.forward(np.ones(A.shape[1]))
    detail = y - flat * (flat @ y / (flat @ flat or 1.0))
    detail *= rms(y) / (rms(detail) or 1.0)
    return min(others, key=lambda name: _lasso_cost(A, detail, shape, name))


def _pixel_margin(rate: float, clustered: bool) -> float:
    """How many times dearer the pixels may be, and still be chosen.

    A digit costs a little less in wavelets, yet recovers far better in pixels, where it has exact zeros, once there are
    enough measurements to find them; a clustered prior needs about half as many. A photograph costs several times
    less, and the gap widens with M/N.
    """
    rate = min(rate, 1)
    return 1.1 + rate if clustered and rate > 0.18 else max(1, 0.75 + rate)


def _is_mask(A: Operator, y: Array) -> bool:
    """Under a mask the pixels are cheap for any picture, since those that were not seen cost nothing and stay black."""
    return bool(np.count_nonzero(A.backward(y)) <= A.shape[0] < 0.9 * A.shape[1])


def _is_lit_all_over(A: Operator, y: Array, shape: Shape) -> bool:
    """Whether the brightness outweighs the slow changes about it, which it cannot if most pixels are dark.

    Under heavy noise every basis costs about the same, but a fit to 25 low-frequency cosines is still reliable.
    """
    down, across = (scipy.fft.idct(np.eye(min(_LOW_FREQUENCIES, side), side), norm="ortho") for side in shape)
    responses = np.array([A.forward(np.outer(rows, columns).ravel()) for rows in down for columns in across])
    # The cosines' own sizes are compared, not their shares of y, which depend on how the readings are weighted.
    covariance = np.linalg.pinv(responses @ responses.T, _UNSEEN, hermitian=True)
    sizes = covariance @ (responses @ y)
    chance = np.diag(covariance) * np.sum((y - sizes @ responses) ** 2) / max(len(y) - len(sizes), 1)
    return bool(0.35 * (sizes[0] ** 2 - 4 * chance[0]) > max(np.sum(sizes[1:] ** 2 - chance[1:]), 0))


def _lasso_cost(A: Operator, y: Array, shape: Shape, name: str) -> float:
    basis = make_basis(name, shape)
    rate = A.norm**-2
    x = ahead = np.zeros(basis.size)
    for count, weight in enumerate(np.geomspace(10 * _WEIGHT, _WEIGHT, _STEPS)):
        moved = ahead + rate * basis.analyse(A.backward(y - A.forward(basis.synthesise(ahead))))
        shrunk = moved - np.clip(moved, -rate * weight, rate * weight)
        x, ahead = shrunk, shrunk + count / (count + 3) * (shrunk - x)
    return float(np.sum((y - A.forward(basis.synthesise(x))) ** 2) / 2 + _WEIGHT * np.abs(x).sum())
