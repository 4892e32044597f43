"""The adaptive MRF for images that are mostly zero: a pixel is 0, or Gaussian about what its neighbours predict."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.priors.denoising import Denoised, Prior, probability
from oamrf_core.transforms.neighbourhood import Neighbourhood

_RIDGES = np.diag([0.001, 1, 1])


@dataclass(frozen=True)
class SparsePixels(Prior):
    """``weights`` are the bias, the pull of neighbours that are on, and the pull of neighbours that are bright."""

    graph: Neighbourhood
    rate: float
    weights: Array
    pairwise: Array
    mean: Array
    variance: Array
    support: Array

    @classmethod
    def blank(cls, graph: Neighbourhood, rate: float) -> Self:
        zeros = np.zeros(len(graph.table))
        return cls(graph, rate, np.array([np.log(rate / (1 - rate)), 0, 0]), zeros, zeros, zeros + 1 / rate, zeros + 1)

    @property
    def transform(self) -> str:
        return "identity"

    def _posterior(self, noisy: Array, t: float) -> tuple[Array, Array, Array, Array]:
        total = t + self.variance
        data = (np.log(t / total) + noisy**2 / t - (noisy - self.mean) ** 2 / total) / 2
        gain = self.variance / total
        support = probability(data + self.weights[0] + self.pairwise)
        return data, support, self.mean + gain * (noisy - self.mean), gain * t

    def denoise(self, noisy: Array, t: float) -> Denoised:
        _, s, m, spread = self._posterior(noisy, t)
        x = s * m
        graph = self.graph
        brightness = graph.nearest.total(np.abs(x)) / np.sqrt(x @ m / s.sum() + 1e-30)
        features = np.array([np.ones(len(x)), 2 * graph.total(s) - 8, brightness])
        weights = self.weights
        for _ in range(2):
            fit = probability(weights @ features)
            step = np.linalg.solve(
                (features * (fit * (1 - fit))) @ features.T + _RIDGES, features @ (s - fit) - _RIDGES @ weights
            )
            weights = np.clip(weights + step / max(1, np.abs(step).max()), [-30, 0, 0], [30, 0.8, 4])
        cross = graph.nearest.total(x)
        guides = np.array([np.full(len(x), self.rate**-0.5), cross, graph.total(x) - cross])
        mean = np.linalg.solve((guides * s) @ guides.T + 0.1 / self.rate * np.eye(3), guides @ x) @ guides
        misfit = s * ((m - mean) ** 2 + spread)
        variance = (graph.window(misfit) + 2 * misfit.sum() / s.sum()) / (graph.window(s) + 2)
        refitted = replace(
            self, weights=weights, pairwise=weights[1:] @ features[1:], mean=mean, variance=variance, support=s
        )
        return Denoised(x, float(np.mean(s * (spread + m * m) - x * x) / t), refitted)

    def noise_level(self, noisy: Array) -> float:
        off = 1 - self.support
        return float(off @ noisy**2 / (off.sum() + 1e-9))

    def maps(self, noisy: Array, t: float) -> dict[str, Array]:
        data, support, _, _ = self._posterior(noisy, t)
        unary = np.full(len(data), self.weights[0])
        return {"support": support, "data": data, "unary": unary, "pairwise": self.pairwise, "variance": self.variance}

    def edges(self) -> Array:
        return self.graph.edges()

    def pixel_variance(self, noisy: Array, t: float) -> Array:
        _, s, m, spread = self._posterior(noisy, t)
        return s * spread + s * (1 - s) * m * m
