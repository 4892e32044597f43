"""Orthogonal matching pursuit."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.options import option
from oamrf_core.solvers.base import iteration_limit, tolerance
from oamrf_core.solvers.greedy.pursuit import EXACT, Pursuit, PursuitState, fastest_form, largest, least_squares
from oamrf_core.solvers.system import System

_FULLEST = 0.6  # the largest support to try, as a share of M
_HEAD_START = 0.125  # of M: added to the size of the support, so that the first steps grow it too
_NEARLY_BEST = 0.6  # a column comes in with the best one only if its correlation is this share as large
_FEW = 64  # up to this many columns, transforming each when it is picked is cheaper than transforming all of A
_ROUGH_FIT, _EXACT_FIT = 0.15, 1e-6  # tolerances of ``least_squares``


@dataclass(frozen=True)
class OMP(Pursuit):
    """Seek the k coefficients that minimise ``|y - D x|^2``, greedily.

    Update: add the columns most correlated with the residual, and refit on all that are chosen. Without a
    ``sparsity`` the support grows to 0.6 M, since the residual of an exactly sparse signal falls only at the very end,
    and the estimate is the best fit on the way, as ``Pursuit`` scores them.

    It assumes columns that are nearly orthogonal. A step costs one product with D and a few conjugate-gradient steps
    on the support. A wrong choice is never undone, so prefer ``lasso`` or ``tv`` for photographs.

    Departures: a step adds several columns if they are nearly as good as the best, and fits on the way are inexact;
    ``growth=0`` gives the textbook algorithm. Correlations are not divided by the columns' lengths, which would favour
    the coefficients that structured patterns barely see.

    References
    ----------
    Pati, Rezaiifar and Krishnaprasad, Asilomar (1993). Tropp and Gilbert, IEEE Trans. Inf. Theory 53 (2007).
    """

    title = "OMP"
    summary = "Orthogonal matching pursuit: add the coefficients that best explain the residual, and refit."
    fit_cost, choice_cost = 4.0, 2.0

    max_iter: int = iteration_limit(10_000)
    tol: float = tolerance(1e-6, "Stop early if the residual falls below this share of y.")
    growth: float = option(0.08, "How fast the support may grow in a step; 0 adds one at a time.", 0.0, 1.0)

    def step(self, system: System, state: PursuitState) -> PursuitState:
        if state.done:
            return state
        rows, columns = system.D.shape
        most = min(self.sparsity or max(int(_FULLEST * rows), 1), rows, columns)
        few = 0 < self.sparsity <= _FEW
        overlaps = (system.D if few else fastest_form(system.D)).backward(state.latest.residual)
        overlaps[state.tried] = 0
        picks = largest(overlaps, min(1 + int(self.growth * (state.size + _HEAD_START * rows)), most - state.size))
        sizes = np.abs(overlaps[picks])
        support = np.union1d(state.tried, picks[sizes >= _NEARLY_BEST * sizes.max()])
        exact = self.growth == 0 or len(support) == self.sparsity
        fit = least_squares(system, support, state.latest, _EXACT_FIT if exact else _ROUGH_FIT, few=few)
        done = len(support) in (most, state.size) or fit.misfit <= max(self.tol**2, EXACT) * columns
        return replace(self.keep_best(system, state, fit, support, len(support)), done=done)
