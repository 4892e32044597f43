"""What ``map-omp`` and ``gibbs`` share: a prior from training images, and bounds on the noise that they learn."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors.trained import TrainedPrior, train
from oamrf_core.solvers.base import FACTORISING_ENTRIES, Solver, State, guard_switch
from oamrf_core.solvers.common.heavy_noise import variance_shrinkage
from oamrf_core.solvers.system import System

_LEAST_NOISE = 1e-8  # of the measurements' power: below it, an active site's posterior variance is lost in rounding
_SHRINKAGE = 15.0
_MOST_NOISE = 0.1  # of that power: above it, the search may settle for "all is noise" before it has found a cluster


@dataclass(frozen=True)
class TrainedSolver(Solver[State]):
    """A method whose Boltzmann machine and variances come from training images."""

    max_entries = FACTORISING_ENTRIES
    needs_training = True
    clustered = True

    sparsity: float = option(
        0.6, "For training images that are not mostly zero: coefficients counted as on, as a share of M.", 0.01, 2.0
    )
    guards: bool = guard_switch()

    def trained(self, system: System) -> TrainedPrior:
        """The prior, with its variances scaled so that it expects measurements as strong as these."""
        assert system.training is not None
        prior = train(system.training, system.basis, max(round(self.sparsity * len(system.y)), 1))
        variances = prior.variances * system.D.lengths**2
        expected = np.sum(variances * prior.rates * system.D.column_energies)
        return replace(prior, variances=variances * np.sum(system.y**2) / expected)

    def variances_under(self, system: System, prior: TrainedPrior, noise: float) -> Array:
        """The prior's variances take all the measurements' power for signal, far too much under heavy noise."""
        return prior.variances * variance_shrinkage(noise, system.y, _SHRINKAGE * self.guards)


def least_noise(system: System) -> float:
    return _LEAST_NOISE * float(np.mean(system.y**2))


def most_noise(system: System) -> float:
    return _MOST_NOISE * float(np.mean(system.y**2))
