"""One step of approximate message passing, for wavelet coefficients that are each either small or large."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from oamrf_core.arrays import Array
from oamrf_core.priors.tree import Tree
from oamrf_core.sensing.operators import Operator
from oamrf_core.solvers.variational import MAX_LOG_ODDS

_PROBES = 8
_LEAST_POWER = 1e-12
_MOST_ECHO = 0.95


class Mixture(NamedTuple):
    """Each level's two variances."""

    small: Array
    large: Array


@dataclass(frozen=True)
class Sensing:
    """What AMP needs to know of D. ``energies`` has each level's mean squared column length."""

    D: Operator
    tree: Tree
    energies: Array
    orthogonal_rows: bool

    @classmethod
    def probed(cls, D: Operator, tree: Tree) -> Self:
        """Estimate the energies from random probes. They are 1 unless the patterns clearly favour or miss a level."""
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, D.shape[0]))
        sizes = np.maximum(tree.sizes, 1)
        energies = sum(tree.totals(D.backward(probe) ** 2) for probe in probes) / (_PROBES * sizes)
        chance = np.sqrt(2 / (_PROBES * np.minimum(sizes, D.shape[0])))
        energies = np.where(np.abs(energies - 1) > 3 * chance, np.maximum(energies, 1e-6), 1)
        return cls(D, tree, energies, D.row_gain is not None)


@dataclass(frozen=True)
class Messages:
    """AMP's variables.

    Attributes
    ----------
    x, variance
        The posterior means and variances.
    centre, z
        The damped estimate, and the damped residual with its Onsager term.
    pseudo, blur
        The true coefficients as if seen through Gaussian noise, and the variance of that noise.
    evidence
        The log-likelihood ratio of large against small that ``pseudo`` gives.
    echo
        With orthogonal rows, the share of ``pseudo`` that comes straight back in ``x``; otherwise 0.
    """

    x: Array
    variance: Array
    centre: Array
    z: Array
    pseudo: Array
    blur: Array
    evidence: Array
    echo: float = 0.0
    misfit: float = 0.0
    noise_variance: float = 0.0


def amp_step(sensing: Sensing, y: Array, old: Messages, mixture: Mixture, odds: Array, damping: float) -> Messages:
    """One step, given each coefficient's prior log-odds of being large. ``damping=1`` is none."""
    levels, (small, large) = sensing.tree.levels, mixture
    power = max(old.z @ old.z / len(y) / (1 - old.echo), _LEAST_POWER)
    blur = power / sensing.energies
    pseudo = old.centre + sensing.D.backward(old.z) / sensing.energies[levels]

    evidence = pseudo**2 * (0.5 / (blur + small) - 0.5 / (blur + large))[levels]
    evidence = (evidence + (np.log((blur + small) / (blur + large)) / 2)[levels]).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
    on = expit(evidence + odds)
    low = (small / (small + blur))[levels]
    rise = (large / (large + blur))[levels] - low
    gain = low + on * rise
    x, variance = gain * pseudo, blur[levels] * gain + on * (1 - on) * (rise * pseudo) ** 2

    # With orthogonal rows, these two corrections give AMP the fixed points of vector AMP, which is exact there.
    slopes = sensing.tree.totals(variance) / blur
    echo = min(sensing.energies @ slopes / len(x), _MOST_ECHO) if sensing.orthogonal_rows else 0.0
    onsager = (slopes.sum() / len(y) - echo) / (1 - echo)
    # The residual is that of the undamped estimate: with the damped one, the two chase each other in circles.
    residual = y - sensing.D.forward(x)
    z = old.z + damping * (residual + (onsager - 1) * old.z)
    centre = old.centre + damping * (x - old.centre)
    noise = power * max(1 - onsager, 0)
    return Messages(x, variance, centre, z, pseudo, blur[levels], evidence, echo, float(residual @ residual), noise)
