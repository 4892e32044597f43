"""``transform="auto"`` for solvers that work in one basis."""

from collections.abc import Sequence

import numpy as np

from oamrf_core.arrays import Array, Shape
from oamrf_core.sensing.operators import Operator
from oamrf_core.transforms.catalogue import make_basis

_STEPS = 30
_WEIGHT = 0.1  # of a typical pixel's size


def sparsest_transform(A: Operator, y: Array, shape: Shape, candidates: Sequence[str]) -> str:
    """The basis in which ``y`` (scaled as in ``System``) has the cheapest explanation."""
    if len(candidates) == 1:
        return candidates[0]
    costs = {name: _lasso_cost(A, y, shape, name) for name in candidates}
    if "identity" in costs:
        # A digit costs a little less in wavelets than in pixels, yet recovers far better in pixels, where it has exact
        # zeros. A photograph costs several times less, and the gap widens with M/N.
        costs["identity"] /= 1.1 + min(A.shape[0] / A.shape[1], 1)
    return min(costs, key=costs.__getitem__)


def _lasso_cost(A: Operator, y: Array, shape: Shape, name: str) -> float:
    basis = make_basis(name, shape)
    rate = A.norm**-2
    x = ahead = np.zeros(basis.size)
    for count, weight in enumerate(np.geomspace(10 * _WEIGHT, _WEIGHT, _STEPS)):
        moved = ahead + rate * basis.analyse(A.backward(y - A.forward(basis.synthesise(ahead))))
        shrunk = moved - np.clip(moved, -rate * weight, rate * weight)
        x, ahead = shrunk, shrunk + count / (count + 3) * (shrunk - x)
    return float(np.sum((y - A.forward(basis.synthesise(x))) ** 2) / 2 + _WEIGHT * np.abs(x).sum())
