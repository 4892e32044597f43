"""The adaptive MRF for images that are mostly zero, such as handwriting, text and stars."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.priors.denoising import Denoised, Prior, probability
from oamrf_core.transforms.neighbourhood import Neighbourhood

_CEILING_WIDTH = 0.01  # of its height
_POOLING = 2.0  # the whole image's slab variance counts as this many neighbours in a pixel's own


class Logistic(NamedTuple):
    """A logistic regression with a ridge and bounds. Its first weight is the bias."""

    weights: Array
    ridges: Array
    lowest: Array
    highest: Array

    def refitted(self, features: Array, targets: Array, counts: Array | float = 1.0) -> "Logistic":
        """One Newton step. It is cut short, since a long one can switch every site off for good."""
        fit = probability(self.weights @ features)
        curvature = (features * (counts * fit * (1 - fit))) @ features.T + np.diag(self.ridges)
        step = np.linalg.solve(curvature, features @ (counts * (targets - fit)) - self.ridges * self.weights)
        weights = self.weights + step / max(1, np.abs(step).max())
        return self._replace(weights=np.minimum(np.maximum(weights, self.lowest), self.highest))


class Ceiling(NamedTuple):
    """One level that many pixels may share, as ink and saturated pixels do, and each pixel's log-odds of being at it."""

    level: float
    log_odds: Array
    model: Logistic


class Posterior(NamedTuple):
    """``mean`` and ``variance`` are those of a pixel that is on, and ``saturated`` its chance of being at the ceiling."""

    data: Array
    support: Array
    mean: Array
    variance: Array
    saturated: Array


@dataclass(frozen=True)
class SparsePixels(Prior):
    """A pixel is off (exactly zero) or on. If on, it is at the ceiling, or Gaussian about what its neighbours predict.

    ``field`` gives the log-odds of being on, from the neighbours that are on and from how bright the nearest are.
    """

    graph: Neighbourhood
    field: Logistic
    pairwise: Array
    mean: Array
    variance: Array
    ceiling: Ceiling
    support: Array

    @classmethod
    def blank(cls, graph: Neighbourhood, rate: float) -> Self:
        """No couplings yet, and ``rate`` of the pixels on, in an image of mean square 1."""
        zeros = np.zeros(len(graph.table))
        field = Logistic(*np.array([[np.log(rate / (1 - rate)), 0, 0], [0.001, 1, 1], [-30, 0, 0], [30, 0.8, 4]]))
        ceiling = Ceiling(0.0, zeros - 30, Logistic(*np.array([[-2.5, 3], [0.01, 0.05], [-10, 0], [5, 10]])))
        return cls(graph, field, zeros, zeros, zeros + 1 / rate, ceiling, zeros + 1)

    @property
    def transform(self) -> str:
        return "identity"

    def denoise(self, noisy: Array, t: float) -> Denoised:
        posterior = self._posterior(noisy, t)
        pixels = posterior.support * posterior.mean
        return Denoised(pixels, float(_spread(posterior).sum() / (t * len(noisy))), self._refitted(posterior, noisy, t))

    def noise_level(self, noisy: Array) -> float:
        off = 1 - self.support
        return float(off @ noisy**2 / (off.sum() + 1e-9))

    def maps(self, noisy: Array, t: float) -> dict[str, Array]:
        data, support, *_ = self._posterior(noisy, t)
        unary = np.full(len(data), self.field.weights[0])
        return {"support": support, "data": data, "unary": unary, "pairwise": self.pairwise, "variance": self.variance}

    def edges(self) -> Array:
        return self.graph.edges()

    def pixel_variance(self, noisy: Array, t: float) -> Array:
        return _spread(self._posterior(noisy, t))

    def _posterior(self, noisy: Array, t: float) -> Posterior:
        level, odds, _ = self.ceiling
        wide, narrow = t + self.variance, t + (_CEILING_WIDTH * level) ** 2
        from_mean, from_level = noisy - self.mean, noisy - level
        in_slab = -(np.log(wide) + from_mean**2 / wide) / 2
        at_ceiling = odds - (np.log(narrow) + from_level**2 / narrow) / 2
        either = _log_sum(in_slab, at_ceiling)
        saturated = np.exp(at_ceiling - either)
        data = either - _log_sum(odds, 0.0) + (np.log(t) + noisy**2 / t) / 2
        slab_mean, slab_variance = noisy - t / wide * from_mean, t - t * t / wide
        gap = noisy - t / narrow * from_level - slab_mean
        variance = slab_variance + saturated * (t - t * t / narrow - slab_variance + (1 - saturated) * gap**2)
        support = probability(data + self.field.weights[0] + self.pairwise)
        return Posterior(data, support, slab_mean + saturated * gap, np.maximum(variance, 0), saturated)

    def _refitted(self, posterior: Posterior, noisy: Array, t: float) -> Self:
        graph, nearest, support = self.graph, self.graph.nearest, posterior.support
        pixels, count, ones = support * posterior.mean, support.sum(), np.ones(len(support))
        size = np.sqrt(pixels @ posterior.mean / count) + 1e-30
        on_nearby = graph.total(support)
        features = np.array([ones, 2 * on_nearby - 8, nearest.total(np.abs(pixels)) / size])
        field = self.field.refitted(features, support).refitted(features, support)

        beside = nearest.total(pixels) / size
        diagonal = graph.total(pixels) / size - beside
        two_away = nearest.total(beside) - 2 * diagonal - (nearest.window_size - 1) * pixels / size
        guides = np.array([ones, beside, diagonal, two_away])
        mean = np.linalg.solve((guides * support) @ guides.T + 0.1 * np.eye(4), guides @ pixels) @ guides
        misfit = support * ((posterior.mean - mean) ** 2 + posterior.variance)
        variance = (graph.window(misfit) + _POOLING * misfit.sum() / count) / (support + on_nearby + _POOLING)

        ceiling = self._refitted_ceiling(posterior, noisy, mean / size, is_sharp=t < 0.03 * size**2)
        pairwise = field.weights[1:] @ features[1:]
        return replace(
            self, field=field, pairwise=pairwise, mean=mean, variance=variance, ceiling=ceiling, support=support
        )

    def _refitted_ceiling(self, posterior: Posterior, noisy: Array, predicted: Array, is_sharp: bool) -> Ceiling:
        support, model = posterior.support, self.ceiling.model
        members = support * posterior.saturated
        sign = np.copysign(1, support @ posterior.mean)
        features = np.array([np.ones(len(noisy)), 2 * (sign * predicted - 1)])
        if is_peopled := members.sum() >= 3:
            model = model.refitted(features, posterior.saturated, support)
        if is_peopled and is_sharp:
            level = members @ noisy / members.sum()
        else:
            bright = np.sort(sign * posterior.mean[support > 0.5])
            level = sign * bright[int(0.8 * len(bright))] if len(bright) else 0.0
        return Ceiling(float(level), model.weights @ features, model)


def _spread(posterior: Posterior) -> Array:
    return posterior.support * (posterior.variance + (1 - posterior.support) * posterior.mean**2)


def _log_sum(a: Array, b: Array | float) -> Array:
    """``np.logaddexp``, several times faster."""
    return np.maximum(a, b) + np.log(1 + np.exp(-np.minimum(np.abs(a - b), 40)))
