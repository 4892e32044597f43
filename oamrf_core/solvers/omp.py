"""Orthogonal matching pursuit."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.solvers.base import Internals, Solver, iteration_limit, tolerance
from oamrf_core.solvers.pursuit import EXACT, Fit, correlations, largest, least_squares
from oamrf_core.solvers.system import System


@dataclass(frozen=True)
class OMPState:
    fit: Fit
    support: Array
    best: Fit
    best_score: float
    done: bool = False

    @property
    def x(self) -> Array:
        return self.fit.x


@dataclass(frozen=True)
class OMP(Solver[OMPState]):
    """Add the atoms most like the residual, and refit."""

    title = "OMP"
    summary = "Orthogonal matching pursuit: add the coefficients that best explain the residual, and refit."
    min_iterations = 1

    max_iter: int = iteration_limit(1000)
    tol: float = tolerance(1e-6, "Stop when the residual is below this share of y, if not before.")
    sparsity: int = option(0, "How many coefficients to choose. 0 decides from the measurements.", 0, 10**6, log=True)
    growth: float = option(0.08, "Each step enlarges the support by this share; 0 adds one at a time.", 0.0, 1.0)

    def init(self, system: System) -> OMPState:
        blank = Fit(np.zeros(system.basis.size), system.y)
        return OMPState(blank, np.zeros(0, int), blank, np.inf)

    def step(self, system: System, state: OMPState) -> OMPState:
        if state.done:
            return state
        rows, columns = system.D.shape
        most = min(self.sparsity or max(int(0.6 * rows), 1), rows, columns)
        scores = correlations(system.D, state.fit.residual)
        scores[state.support] = 0
        count = min(1 + int(self.growth * len(state.support)), most - len(state.support))
        support = np.union1d(state.support, largest(scores, count))
        fit = least_squares(system, support, state.fit, 0.02)
        k = len(support)
        score = rows * np.log(fit.misfit + EXACT) + 2 * k * (1 + np.log(columns / k))
        done = k == most or k == len(state.support) or fit.misfit <= max(self.tol**2, EXACT) * columns
        if self.sparsity or score < state.best_score:
            return OMPState(fit, support, fit, score, done)
        return replace(state, fit=state.best if done else fit, support=support, done=done)

    def converged(self, old: OMPState, new: OMPState) -> bool:
        return new.done

    def internals(self, system: System, state: OMPState) -> Internals:
        return Internals({"support": (state.x != 0).astype(float)})
