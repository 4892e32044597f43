"""The OA-MRF paper's support prior: a local beta process times a pairwise MRF on an adaptive graph.

``support`` is each site's probability of being on, and its spin is ``2 * support - 1``. Numbers in brackets are the
paper's equations.
"""

import numpy as np
from scipy.special import digamma

from oamrf_core.arrays import Array
from oamrf_core.transforms.neighbourhood import Neighbourhood

BETA_ON, BETA_OFF = 0.1, 0.9
MAX_WEIGHT = 0.5

_NEWTON_STEPS = 3
_RIDGE = 2.0
_MAX_SPIN = 0.99
_LEAST_PULL = 1e-3


def unary_log_odds(support: Array, graph: Neighbourhood, on: float = BETA_ON, off: float = BETA_OFF) -> Array:
    """The expected log-odds of a rate that each window shares, under a Beta(on, off) prior (22, 23)."""
    active = graph.window(support)
    return digamma(on + active) - digamma(off + np.maximum(graph.window_size - active, 0))


def active_sites(support: Array) -> Array:
    """The sites that their neighbours have an edge to (30, Algorithm 1)."""
    return support > support.mean()


def neighbour_pull(support: Array, graph: Neighbourhood, active: Array | float = 1.0) -> Array:
    """U: each site's sum of spins over its edges. The pairwise log-odds are ``2 * weights * U``."""
    return graph.total((2 * support - 1) * active)


def window_weights(weights: Array, support: Array, pull: Array, unary: Array, graph: Neighbourhood) -> Array:
    """Fit (28) over each window, with a ridge, to what the unary term leaves unexplained. Starts from ``weights``."""
    spins = 2 * support - 1
    for _ in range(_NEWTON_STEPS):
        expected = np.tanh(unary / 2 + weights * pull)
        slope = graph.window(pull * (spins - expected)) - _RIDGE * weights
        curvature = graph.window(pull**2 * (1 - expected**2)) + _RIDGE
        weights = np.clip(weights + slope / curvature, -MAX_WEIGHT, MAX_WEIGHT)
    return weights


def site_weights(support: Array, pull: Array) -> Array:
    """(29) as printed, kept finite. U cancels when these are used, so a site only hears its own last value."""
    spins = np.clip(2 * support - 1, -_MAX_SPIN, _MAX_SPIN)
    return np.divide(np.arctanh(spins), pull, out=np.zeros_like(pull), where=np.abs(pull) > _LEAST_PULL)
