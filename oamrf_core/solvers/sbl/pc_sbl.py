"""Pattern-coupled sparse Bayesian learning."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.options import option
from oamrf_core.solvers.base import Internals, iteration_limit, tolerance
from oamrf_core.solvers.common.posterior import GaussianPosterior
from oamrf_core.solvers.sbl.sparse_bayes import SBLState, SparseBayes, first_guess, starting_noise
from oamrf_core.solvers.system import System
from oamrf_core.transforms.neighbourhood import Neighbourhood

_HYPERPRIOR = 1e-10  # the Gamma priors' rates, and the noise prior's shape: the authors' b, c and d
_LARGEST_PRECISION = 1e10


@dataclass(frozen=True)
class CoupledState(SBLState):
    graph: Neighbourhood


@dataclass(frozen=True)
class PatternCoupledSBL(SparseBayes[CoupledState]):
    """The precision of x_i is alpha_i plus ``coupling`` times its neighbours' alphas, so they shrink together.

    EM on the evidence. With q the posterior second moments and sum() over the neighbours::

        alpha = gamma_shape / ((q + coupling sum(q)) / 2);   noise = (|r|^2 + noise * the total of ``determined``) / M

    The first is an approximate maximiser, so the evidence need not rise at every step. It assumes clusters of any
    shape, and blurs their borders; it is a poor choice for isolated spikes. ``coupling`` 0 with ``gamma_shape`` 0.5 is
    plain sparse Bayesian learning. One factorisation an iteration, O(M^2 N).

    References
    ----------
    Fang, Shen, Li and Wang, pattern-coupled sparse Bayesian learning, IEEE Trans. Signal Process. 63 (2015).
    """

    title = "PC-SBL"
    summary = "Sparse Bayesian learning in which neighbouring coefficients share their precisions."
    caveat = "The 1-D form follows the authors' program, with a = 0.6 for their 0.5; the 2-D form is ours."
    clustered = True

    max_iter: int = iteration_limit(100)
    tol: float = tolerance(2e-3)
    neighbours: str = option(
        "2-d", "The four nearest in the transform's layout, or the two along the flat signal.", choices=("2-d", "1-d")
    )
    coupling: float = option(1.0, "How much the neighbours count (beta).", 0.0, 1.0)
    gamma_shape: float = option(0.6, "The shape of the prior on precisions (a); larger is sparser.", 0.1, 2.0)
    start_noise: float = starting_noise(0.03)

    def init(self, system: System) -> CoupledState:
        basis = system.basis
        graph = basis.neighbourhood.nearest if self.neighbours == "2-d" else Neighbourhood.chain(basis.size)
        return CoupledState(**vars(first_guess(system, self.start_noise)), graph=graph)

    def step(self, system: System, state: CoupledState) -> CoupledState:
        posterior = GaussianPosterior(system.D.atoms, system.y, state.prior, state.noise)
        moments = posterior.mean**2 + posterior.variance
        pooled = moments + self.coupling * state.graph.total(moments)
        own = np.minimum(self.gamma_shape / (pooled / 2 + _HYPERPRIOR), _LARGEST_PRECISION)
        prior = 1 / (own + self.coupling * state.graph.total(own))
        misfit = np.sum(posterior.residual**2) + posterior.noise * posterior.determined.sum()
        noise = (misfit + 2 * _HYPERPRIOR) / (len(system.y) + 2 * _HYPERPRIOR)
        return CoupledState(posterior.mean, posterior.variance, posterior.determined, prior, noise, state.graph)

    def internals(self, system: System, state: CoupledState) -> Internals:
        shared = super().internals(system, state)
        return replace(shared, edges=state.graph.edges()) if self.coupling else shared
