"""The OA-MRF paper's support prior: a local beta process times a pairwise MRF on an adaptive graph.

``support`` is each site's probability of being on, and its spin is ``2 * support - 1``. Numbers in brackets are the
paper's equations.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import digamma, expit

from oamrf_core.arrays import Array
from oamrf_core.priors.boltzmann import BoltzmannMachine, spins_of
from oamrf_core.transforms.neighbourhood import CROSS, Neighbourhood

BETA_ON, BETA_OFF = 0.1, 0.9

_POOLED_STEPS, _WINDOW_STEPS = 2, 3  # of Newton's method, from the last iteration's fit
_POOLED_BOUNDS = (0, 0, -8), (4, 4, 4)  # the least and the most of ``SupportPrior.pooled``
_WINDOW_RIDGE, _MAX_WINDOW_WEIGHT = 2.0, 0.5
_MAX_SPIN = 0.99
_LEAST_PULL = 1e-3


@dataclass(frozen=True)
class SupportPrior:
    """The prior log-odds of each site are ``unary + pairwise``. Every site has an edge to its ``active`` neighbours.

    Attributes
    ----------
    weights
        The weight w of each edge, which broadcasts to the shape of the graph's table. ``pairwise`` is 2 sum(w spin).
    pooled
        The last pooled fit, in log-odds: the nearest neighbours' weight, the diagonal ones', and the constant.
    distant, distant_weight
        Neighbours beyond the window, if it has edges to any, and the one weight that those edges keep throughout.
    """

    unary: Array
    pairwise: Array
    weights: Array
    active: Array
    pooled: Array
    distant: Neighbourhood | None = None
    distant_weight: float = 0.0

    @classmethod
    def blank(cls, size: int, log_odds: float = 0.0) -> Self:
        """The same odds everywhere, and no edges."""
        return cls(np.full(size, log_odds), np.zeros(size), np.zeros((size, 1)), np.zeros(size, bool), np.zeros(3))

    def with_site_weights(self, weights: Array, support: Array, graph: Neighbourhood) -> Self:
        """This prior with one weight for all the edges of each site."""
        pairwise = 2 * weights * neighbour_pull(support, graph, self.active) + self._distant_term(support)
        return replace(self, pairwise=pairwise, weights=weights[:, None])

    def with_pooled_fit(self, support: Array, graph: Neighbourhood, *, offset: bool) -> Self:
        """This prior after fitting (28) over the whole image, with a ridge, to what the unary term leaves unexplained.

        Edges that lead only to active sites can only push a site on; the constant that ``offset`` adds to the unary
        term makes up for that.
        """
        nearest, every = (neighbour_pull(support, part, self.active) for part in (graph.nearest, graph))
        features, theta = np.stack([nearest, every - nearest, np.full(len(support), float(offset))]), self.pooled
        distant = self._distant_term(support)
        for _ in range(_POOLED_STEPS):
            on = expit(self.unary + distant + theta @ features)
            curvature = np.einsum("ji,i,ki->jk", features, on * (1 - on), features) + np.eye(len(theta))
            step = np.linalg.solve(curvature, features @ (support - on) - theta)
            theta = np.clip(theta + step / max(1, np.abs(step).max()), *_POOLED_BOUNDS)
        weights = np.where(np.arange(graph.table.shape[1]) < len(CROSS), theta[0], theta[1])[None] / 2
        pairwise = theta[:2] @ features[:2] + distant
        return replace(self, unary=self.unary + theta[2], pairwise=pairwise, weights=weights, pooled=theta)

    def machine(self, graph: Neighbourhood) -> BoltzmannMachine:
        """The same conditional probabilities. The active sites are an Ising model, and the others follow them."""
        weights = np.broadcast_to(self.weights, graph.table.shape)
        if self.distant:
            graph = Neighbourhood(np.hstack([graph.table, self.distant.table], dtype=graph.table.dtype))
            weights = np.hstack([weights, np.full(self.distant.table.shape, self.distant_weight)])
        return BoltzmannMachine(graph, self.unary / 2, weights * (self.active[graph.table] & (graph.table >= 0)))

    def _distant_term(self, support: Array) -> Array | float:
        return 2 * self.distant_weight * neighbour_pull(support, self.distant, self.active) if self.distant else 0.0


def unary_log_odds(support: Array, graph: Neighbourhood, on: float = BETA_ON, off: float = BETA_OFF) -> Array:
    """The expected log-odds of a rate that each window shares, under a Beta(on, off) prior (22, 23)."""
    active = graph.window(support)
    return digamma(on + active) - digamma(off + np.maximum(graph.window_size - active, 0))


def large_sites(support: Array, scales: Array) -> Array:
    """The sites whose estimate is larger than the mean size of a site that is on: the input of Algorithm 1."""
    sizes = np.abs(support * scales)
    return sizes > sizes.sum() / support.sum()


def neighbour_pull(support: Array, graph: Neighbourhood, active: Array | float = 1.0) -> Array:
    """U: each site's sum of spins over its edges."""
    return graph.total(spins_of(support) * active)


def window_weights(weights: Array, support: Array, pull: Array, unary: Array, graph: Neighbourhood) -> Array:
    """Fit (28) over each window, with a ridge, to what the unary term leaves unexplained. Starts from ``weights``."""
    spins = spins_of(support)
    for _ in range(_WINDOW_STEPS):
        expected = np.tanh(unary / 2 + weights * pull)
        gradient = graph.window(pull * (spins - expected)) - _WINDOW_RIDGE * weights
        curvature = graph.window(pull**2 * (1 - expected**2)) + _WINDOW_RIDGE
        weights = np.clip(weights + gradient / curvature, -_MAX_WINDOW_WEIGHT, _MAX_WINDOW_WEIGHT)
    return weights


def site_weights(support: Array, pull: Array) -> Array:
    """(29) as printed, kept finite. U cancels when these are used, so a site only hears its own last value."""
    spins = np.clip(spins_of(support), -_MAX_SPIN, _MAX_SPIN)
    return np.divide(np.arctanh(spins), pull, out=np.zeros_like(pull), where=np.abs(pull) > _LEAST_PULL)
