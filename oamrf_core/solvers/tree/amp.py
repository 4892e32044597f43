"""One step of approximate message passing, for wavelet coefficients that are each either small or large."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from oamrf_core._support.probes import sign_probe
from oamrf_core.arrays import Array
from oamrf_core.priors.mixture import mixture_evidence, mixture_moments
from oamrf_core.priors.tree import Tree
from oamrf_core.sensing.operators import Operator
from oamrf_core.solvers.base import MAX_LOG_ODDS
from oamrf_core.solvers.common.leave_one_out import Gaussians

_PROBES = 16
_LEAST_POWER = 1e-12
_MOST_DIVERGENCE = 0.95
_ALIKE = 1.3  # the spread of D D' over that of independent patterns: tomography gives 1.4, and blur more


class Mixture(NamedTuple):
    """Each level's two variances."""

    small: Array
    large: Array


@dataclass(frozen=True)
class ProbedDictionary:
    """What AMP needs to know of D. ``energies`` has the squared length of each column: 1 for random patterns."""

    D: Operator
    tree: Tree
    energies: Array
    orthogonal_rows: bool

    @classmethod
    def probed(cls, D: Operator, tree: Tree) -> Self:
        """Estimate the energies from random probes, keeping only those differences that chance cannot explain."""
        rough = D.probed_energies(_PROBES)
        sizes = np.maximum(tree.sizes, 1)
        means, squares = tree.totals(rough) / sizes, tree.totals(rough**2) / sizes
        chance = np.sqrt(2 / (_PROBES * np.minimum(sizes, D.shape[0])))
        typical = np.where(np.abs(means - 1) > 3 * chance, means, 1)
        # Each estimate is shrunk to its level's, by the share of the level's variance that is sampling error.
        real = 1 - 2 / (_PROBES + 2) * squares / np.maximum(squares - means**2, 1e-12)
        trust = np.where(real > 0.5, real, 0)
        energies = typical[tree.levels] + trust[tree.levels] * (rough - means[tree.levels])
        return cls(D, tree, np.maximum(energies, typical[tree.levels] / 100 + 1e-6), D.row_gain is not None)


@dataclass(frozen=True)
class Messages:
    """AMP's variables.

    Attributes
    ----------
    x, variance
        The posterior means and variances.
    centre, z
        The damped estimate, and the damped residual with its Onsager term.
    noisy
        The true coefficients as if seen through Gaussian noise, and that effective noise's variance.
    evidence
        The log-likelihood ratio of large against small that ``noisy`` gives.
    divergence
        With orthogonal rows, the denoiser's mean derivative; otherwise 0.
    width
        In expectation propagation, the variance about ``centre`` of the Gaussian that stands in for the prior.
    """

    x: Array
    variance: Array
    centre: Array
    z: Array
    noisy: Gaussians
    evidence: Array
    divergence: float = 0.0
    misfit: float = 0.0
    noise_variance: float = 0.0
    width: Array | None = None


def rows_are_alike(D: Operator) -> bool:
    """Whether the eigenvalues of D D' are more spread than those of independent patterns, which AMP assumes."""
    rows, columns = D.shape
    if D.row_gain is not None:
        return False
    probes = sign_probe((2, rows))
    products = np.array([D.forward(D.backward(probe)) for probe in probes])
    return bool(np.mean(products**2) > _ALIKE * (1 + rows / columns) * np.mean(products * probes) ** 2)


def denoised(noisy: Gaussians, small: Array, large: Array, odds: Array) -> tuple[Array, Array, Array]:
    """Each coefficient's posterior mean and variance, and the evidence that it is large."""
    evidence = mixture_evidence(*noisy, small, large).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
    return *mixture_moments(*noisy, small, large, expit(evidence + odds)), evidence


def amp_step(
    sensing: ProbedDictionary, y: Array, old: Messages, mixture: Mixture, odds: Array, damping: float
) -> Messages:
    """One step, given each coefficient's prior log-odds of being large. ``damping=1`` is none."""
    small, large = (variances[sensing.tree.levels] for variances in mixture)
    power = max(old.z @ old.z / len(y) / (1 - old.divergence), _LEAST_POWER)
    noisy = Gaussians(old.centre + sensing.D.backward(old.z) / sensing.energies, power / sensing.energies)
    x, variance, evidence = denoised(noisy, small, large, odds)

    # With orthogonal rows, these two corrections give AMP the fixed points of vector AMP, which is exact there.
    derivatives = variance / noisy.variance
    divergence = (
        min(float(sensing.energies @ derivatives) / len(x), _MOST_DIVERGENCE) if sensing.orthogonal_rows else 0.0
    )
    onsager = (derivatives.sum() / len(y) - divergence) / (1 - divergence)
    # The residual is that of the undamped estimate: with the damped one, the iteration oscillates.
    residual = y - sensing.D.forward(x)
    z = old.z + damping * (residual + (onsager - 1) * old.z)
    centre = old.centre + damping * (x - old.centre)
    # Noise and fine detail look alike, so the noise is put no lower than the standard error of ``power``.
    noise = power * max(1 - onsager, min((2 / len(y)) ** 0.5, 1))
    return Messages(x, variance, centre, z, noisy, evidence, divergence, float(residual @ residual), noise)
