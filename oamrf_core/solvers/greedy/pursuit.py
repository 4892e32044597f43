"""What the greedy solvers share: least squares on a support, and keeping the best of their fits."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.sensing.operators import Matrix, Operator
from oamrf_core.solvers.base import COMMON_MAPS, Internals, MapInfo, Solver
from oamrf_core.solvers.system import Dictionary, System

_MOST_STEPS = 100  # of conjugate gradients
_LIKE_BLANK = 0.95  # a fit must score under this share of a blank picture's error to count as better
_USUAL_SIZE = 1 / 6  # of M: the sparsity to fall back on
EXACT = 1e-14
"""A squared residual below this share of |y|^2 is rounding."""


@dataclass(frozen=True)
class Fit:
    x: Array
    residual: Array

    @property
    def misfit(self) -> float:
        return float(self.residual @ self.residual)


@dataclass(frozen=True)
class PursuitState:
    """``latest`` was fitted on the columns ``tried``, and keeps ``size`` of them.

    The estimate is ``best``, which was found ``stalls`` steps ago.
    """

    latest: Fit
    tried: Array
    size: int
    best: Fit
    best_size: int = 0
    best_score: float = np.inf
    stalls: int = 0
    size_settled: bool = False
    done: bool = False

    @property
    def x(self) -> Array:
        return self.best.x


@dataclass(frozen=True)
class Pursuit(Solver[PursuitState]):
    """A greedy solver. Unless it is given a sparsity, it tries ever larger ones and keeps the fit that scores least:

        ln |r|^2 - ln(1 - k/M) (fit_cost + choice_cost ln(N/k))

    This is generalised cross-validation, with a charge for having chosen the k columns out of N. If no fit scores
    clearly better than a blank picture, the measurements are too few to say, and k is the customary M/6; but if that
    fit scores clearly worse, they are mostly noise, and the estimate may stay blank.
    """

    fit_cost: ClassVar[float]
    choice_cost: ClassVar[float]
    most_fallback_error: ClassVar[float] = 1.45  # times a blank picture's error; past it the fallback is noise
    min_iterations = 1
    map_info = {
        **COMMON_MAPS,
        "tried": MapInfo("Candidates", "The coefficients in the latest least-squares fit.", "probability"),
    }

    sparsity: int = option(0, "How many coefficients to keep. 0 decides from the measurements.", 0, 10**7, log=True)

    def init(self, system: System) -> PursuitState:
        blank = Fit(np.zeros(system.basis.size), system.y)
        return PursuitState(blank, np.zeros(0, int), 0, blank, 0, np.inf if self.sparsity else np.log(blank.misfit))

    def converged(self, old: PursuitState, new: PursuitState) -> bool:
        return new.done

    def internals(self, system: System, state: PursuitState) -> Internals:
        tried = np.zeros(len(state.x))
        tried[state.tried] = 1
        return Internals({"support": (state.x != 0).astype(float), "tried": tried})

    def keep_best(self, system: System, state: PursuitState, fit: Fit, tried: Array, size: int) -> PursuitState:
        """The state after a new fit, which becomes the estimate if it is the best so far."""
        rows, columns = system.D.shape
        score = np.log(max(fit.misfit, EXACT * columns))
        if not self.sparsity:
            score -= np.log1p(-size / (rows + 1)) * (self.fit_cost + self.choice_cost * np.log(columns / size))
            unchosen = np.clip(np.count_nonzero(fit.x) - size, 0, rows)  # a scaling block that is always kept
            score -= 2 * np.log1p(-unchosen / (rows + 1))
        reached_usual_size = not self.sparsity and state.size < _USUAL_SIZE * rows <= size
        nothing_stands_out = state.best_score > np.log(_LIKE_BLANK * columns)
        state = replace(state, latest=fit, tried=tried, size=size, stalls=state.stalls + 1)
        if score < state.best_score or (
            reached_usual_size and nothing_stands_out and score < np.log(self.most_fallback_error * columns)
        ):
            return replace(state, best=fit, best_size=size, best_score=min(score, state.best_score), stalls=0)
        return state


def fastest_form(D: Dictionary) -> Operator:
    """The dictionary as a matrix if A is a dense one, since a few columns then cost less than a whole product."""
    return Matrix(D.atoms) if _is_stored(D) else D


def _is_stored(D: Dictionary) -> bool:
    return isinstance(D.A, Matrix) and not D.A.is_sparse


def least_squares(system: System, support: Array, start: Fit, tolerance: float, *, few: bool = False) -> Fit:
    """Conjugate gradients on the columns ``support`` (indices), from a fit that is zero elsewhere.

    They stop when those columns' correlation with the residual is ``tolerance`` times what chance would give. ``few``
    says that the whole run needs too few columns to repay building the dictionary as a matrix.
    """
    D, x, columns = system.D, np.zeros(system.basis.size), None
    if _is_stored(D):
        columns = D.few_columns(support) if few else D.atoms.T[support]

    def forward(values: Array) -> Array:
        if columns is not None:
            return values.astype(columns.dtype, copy=False) @ columns
        x[support] = values
        return D.forward(x)

    def backward(values: Array) -> Array:
        return D.backward(values)[support] if columns is None else columns @ values.astype(columns.dtype, copy=False)

    values, residual = start.x[support], start.residual.copy()
    direction, previous = np.zeros(len(support)), 1.0
    chance = max(tolerance**2, _rounding(columns)) * len(support) / len(residual)
    for _ in range(_MOST_STEPS):
        gradient = backward(residual)
        size = float(gradient @ gradient)
        if size <= chance * max(float(residual @ residual), EXACT * len(x)):
            break
        direction, previous = gradient + size / previous * direction, size
        measured = forward(direction)
        length = gradient @ direction / (measured @ measured)
        values += length * direction
        residual -= length * measured
    x[support] = values
    return Fit(x, residual)


def _rounding(columns: Array | None) -> float:
    """The least squared tolerance: past it, conjugate gradients would chase rounding errors."""
    return float(np.finfo(float if columns is None else columns.dtype).eps) ** 1.5


def largest(values: Array, count: int) -> Array:
    """The indices of the ``count`` largest magnitudes."""
    return np.argpartition(-np.abs(values), min(count, len(values)) - 1)[:count]
