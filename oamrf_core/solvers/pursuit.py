"""Least squares on a chosen support, and how to judge the result: what the greedy solvers share."""

from dataclasses import dataclass

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.system import Dictionary, System

_MOST_STEPS = 100
EXACT = 1e-12
"""A squared residual below this share of |y|^2 is rounding."""


@dataclass(frozen=True)
class Fit:
    x: Array
    residual: Array

    @property
    def misfit(self) -> float:
        return float(self.residual @ self.residual)


def is_stored(D: Dictionary) -> bool:
    """Whether A is a dense matrix, so that a few columns of the dictionary are cheaper than a whole product."""
    return isinstance(D.A, Matrix) and not D.A.is_sparse


def correlations(D: Dictionary, residual: Array) -> Array:
    return (Matrix(D.atoms) if is_stored(D) else D).backward(residual)


def least_squares(system: System, support: Array, start: Fit, tolerance: float) -> Fit:
    """Conjugate gradients on the columns ``support`` (indices), from a fit that is zero elsewhere.

    They stop when those columns' correlation with the residual is ``tolerance`` times what chance would give.
    """
    D = system.D
    x = np.zeros(D.shape[1])
    columns = D.atoms.T[support] if is_stored(D) else None

    def forward(values: Array) -> Array:
        if columns is not None:
            return values.astype(columns.dtype, copy=False) @ columns
        x[support] = values
        return D.forward(x)

    def backward(values: Array) -> Array:
        return D.backward(values)[support] if columns is None else columns @ values.astype(columns.dtype, copy=False)

    values, residual = start.x[support], start.residual.copy()
    direction, previous = np.zeros(len(support)), 1.0
    chance = tolerance**2 * len(support) / len(residual)
    for _ in range(_MOST_STEPS):
        gradient = backward(residual)
        size = gradient @ gradient
        if size <= chance * max(residual @ residual, EXACT * len(x)):
            break
        direction, previous = gradient + size / previous * direction, size
        echo = forward(direction)
        length = size / (echo @ echo)
        values += length * direction
        residual -= length * echo
    x[support] = values
    return Fit(x, residual)


def largest(values: Array, count: int) -> Array:
    """The indices of the ``count`` largest magnitudes."""
    return np.argpartition(-np.abs(values), min(count, len(values)) - 1)[:count]
