"""Sparse Bayesian learning with a reweighted Laplace prior."""

from dataclasses import dataclass

import numpy as np

from oamrf_core.options import option
from oamrf_core.solvers.base import guard_switch, iteration_limit, tolerance
from oamrf_core.solvers.common.heavy_noise import variance_shrinkage
from oamrf_core.solvers.common.posterior import GaussianPosterior
from oamrf_core.solvers.sbl.sparse_bayes import SBLState, SparseBayes, first_guess, starting_noise
from oamrf_core.solvers.system import System

_RESIDUAL_OFFSET = 1e-5  # keeps a single measurement's noise above zero
_LEAST_VARIANCE = 1e-30
_SHRINKAGE = 0.4  # the strength of ``variance_shrinkage``


@dataclass(frozen=True)
class RLPHCSState(SBLState):
    """``reweighted`` is false until the Laplace weights have left their start of 1."""

    reweighted: bool = False


@dataclass(frozen=True)
class RLPHCS(SparseBayes[RLPHCSState]):
    """Each x_i ~ N(0, g_i), and g_i has an exponential prior whose weight k_i is learned too.

    With q the posterior second moments, r the residual and C the covariance of the measurements::

        g = 2 q / (1 + sqrt(1 + 4 k q));   k = 2 / g;   noise = sqrt(|r|^2 / trace(C^-1))

    It assumes sparsity and no structure, so it needs more measurements than the clustered methods, and it cuts away the
    small coefficients of a picture. One factorisation an iteration, O(M^2 N).

    The authors recover thousands of spectra at once and learn a noise variance for each measurement. With one signal,
    each of those rests on one residual and absorbs the signal, so here they are shared unless ``shared_noise`` is off.
    Where that shared noise is heavy, q is scaled down so as not to fit it. Their second stage, a covariance across the
    spectra, has nothing to learn from and is left out.

    References
    ----------
    Zhang, Wei, Zhang, Tian and Li, reweighted Laplace prior based hyperspectral compressive sensing, CVPR (2015).
    """

    title = "RLPHCS"
    summary = "Sparse Bayesian learning with a reweighted Laplace prior: sparsity alone, with no neighbours."
    caveat = "Repaired for single images: one noise level is learned, where the authors learn one for each measurement."

    max_iter: int = iteration_limit(300)
    tol: float = tolerance(5e-3)
    start_noise: float = starting_noise(1e-3)
    shared_noise: bool = option(True, "Learn one noise level; off learns one for each measurement, as the authors do.")
    guards: bool = guard_switch()

    def init(self, system: System) -> RLPHCSState:
        return RLPHCSState(**vars(first_guess(system, self.start_noise)))

    def step(self, system: System, state: RLPHCSState) -> RLPHCSState:
        posterior = GaussianPosterior(system.D.atoms, system.y, state.prior, state.noise)
        strength = _SHRINKAGE if self.guards and self.shared_noise else 0
        moments = (posterior.mean**2 + posterior.variance) * variance_shrinkage(state.noise, system.y, strength)
        weights = 2 / state.prior if state.reweighted else 1.0
        prior = np.maximum(2 * moments / (1 + np.sqrt(1 + 4 * weights * moments)), _LEAST_VARIANCE)
        misfits, precisions = posterior.residual**2, posterior.precision_diagonal
        ratio = misfits.sum() / precisions.sum() if self.shared_noise else (misfits + _RESIDUAL_OFFSET) / precisions
        return RLPHCSState(posterior.mean, posterior.variance, posterior.determined, prior, np.sqrt(ratio), True)
