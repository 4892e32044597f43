"""Cross-validation with quick, simple priors: enough to tell the right way to read a file from the wrong ones."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import scipy.fft
from scipy.sparse.linalg import LinearOperator, minres

from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, Shape, rms
from oamrf_core.conditioning.rows import families, photograph_response
from oamrf_core.errors import InputError
from oamrf_core.problem import Problem
from oamrf_core.sensing.operators import Operator

Key = TypeVar("Key", bound=Hashable)

_FOLDS = 5
_STOPS = (4, 10, 28)  # steps of MINRES; noisy readings are best fitted with few
_NON_NEGATIVE_STEPS = 40
_CORNER = 0.04  # of the highest frequency: the prior is flat below this, and falls as a photograph's does above it
_SMOOTH_ENOUGH = 0.8  # a score past which the prior for scattered points is tried too
_AT_A_GLANCE = 2.0  # times the usual margin
_SURE = 3.5  # standard deviations of chance
_WHITE = 0.694  # the mean size of Gaussian values, over the upper quartile of their sizes


@dataclass(frozen=True)
class Ranking(Generic[Key]):
    """Ways to read one set of readings, best first.

    Attributes
    ----------
    scores
        The held-out error of each, where 0 is perfect and about 1 is a guess.
    readings
        How many readings the scores rest on.
    """

    scores: dict[Key, float]
    readings: int

    @property
    def best(self) -> Key:
        return next(iter(self.scores))

    def beats(self, key: Key, margin: float = 1.0) -> bool:
        """Whether the best fits much better than this one: by ``margin`` times the log-likelihood due to chance."""
        gain = self.readings * math.log(self.scores[key] / self.scores[self.best])
        return gain > margin * (12 + math.sqrt(self.readings))

    @property
    def is_clear(self) -> bool:
        """Whether the best beats every other."""
        return all(self.beats(key) for key in list(self.scores)[1:])


def rank_candidates(candidates: Mapping[Key, Problem]) -> Ranking[Key]:
    """Rank problems made from the same readings, such as under each order of the patterns. Ties keep their order.

    Of many frames, the brightest is used. A glance at each takes 70 products with its A; those that it
    leaves in the running take a few hundred more.
    """
    if not candidates:
        raise InputError("There are no candidates to rank", "give at least one")
    readings = min(problem.conditioned.A.shape[0] for problem in candidates.values())
    scores = {key: cross_validate(problem, is_glance=True).score for key, problem in candidates.items()}
    glance = Ranking(dict(sorted(scores.items(), key=lambda item: item[1])), readings)
    is_smooth = scores[glance.best] < _SMOOTH_ENOUGH
    running = [key for key in scores if not (is_smooth and glance.beats(key, _AT_A_GLANCE))]
    if len(running) > 1:
        scores |= {key: cross_validate(candidates[key]).score for key in running}
    return Ranking(dict(sorted(scores.items(), key=lambda item: item[1])), readings)


class Validation(NamedTuple):
    """How well each reading of one channel is predicted from the others.

    Attributes
    ----------
    score
        The errors' typical size, over the readings' own. Each error is measured against what is usual for its pattern,
        so that under ordered patterns it also counts whether the large readings fall on the coarse ones.
    shows_picture
        Whether, brightness apart, the predictions follow the readings beyond chance; or nearly all the readings' power
        is in the coarsest patterns, as a smooth scene's is.
    """

    score: float
    shows_picture: bool


def cross_validate(problem: Problem, channel: int | None = None, *, is_glance: bool = False) -> Validation:
    """Predict all the readings of a channel (by default the brightest) in five folds, under a Laplace error model."""
    channels = [(part.A, y) for part in problem.parts for y in part.y]
    A, y = max(channels, key=lambda each: rms(each[1])) if channel is None else channels[channel]
    y = y / (rms(y) or 1.0)
    sizes = np.abs(y - np.median(y))
    if len(y) < 2 * _FOLDS or not sizes.any():
        return Validation(1.0, False)
    guess = _WHITE * np.quantile(sizes, 0.75) + 1e-3 * sizes.mean()
    labels, flat = families(A), A.brightness(y) * A.flat_field
    folds = labels // (4 if len(y) > 200 else 1) % _FOLDS  # in runs, so that losing a row moves few others
    response = photograph_response(A, problem.grid, probe_generator(), 12 if is_glance else 32)
    response /= np.median(response) or 1.0
    scales = [np.sqrt(1 + contrast * response) for contrast in (0, 0.03, 0.3, 3, 30)]
    is_smooth = np.sum((y - flat)[response > np.quantile(response, 0.95)] ** 2) > 0.8 * np.sum((y - flat) ** 2)

    def best_of(fit: Callable[[Array], Iterator[Array]], offset: Array | float) -> Validation:
        predictions = sum(np.array([*map(A.forward, fit(folds != fold))]) * (folds == fold) for fold in range(_FOLDS))
        found = []
        for predicted in np.asarray(predictions) + offset:
            for scale in scales:
                error = np.mean(np.abs(y - predicted) / scale) * np.exp(np.mean(np.log(scale)))
                products = (predicted - flat) * (y - flat) / scale**2
                # Each pair of readings enters twice, once as the one predicted, which doubles the variance.
                agreement = products.sum() / (np.sqrt(2 * products @ products) or 1.0)
                found.append(Validation(float(error / guess) + 1e-9, bool(agreement > _SURE or is_smooth)))
        return min(found)

    best = best_of(lambda seen: _smooth_fits(A, y - flat, seen, problem.grid, _STOPS[: 1 if is_glance else None]), flat)
    if best.score > _SMOOTH_ENOUGH and not is_glance:
        best = min(best, best_of(lambda seen: iter([_non_negative_fit(A, y, seen)]), 0.0))
    return best


def sketch(problem: Problem) -> Array:
    """A quick, blurred look at the first channel (the first frame, or a multiple of the brightness)."""
    A, y = problem.conditioned.A, problem.conditioned.y[0]
    unit = rms(y) or 1.0
    brightness = A.brightness(y / unit)
    *_, detail = _smooth_fits(A, y / unit - brightness * A.flat_field, np.ones(len(y), bool), problem.grid)
    return unit * (brightness + detail).reshape(problem.grid)


def _smooth_fits(A: Operator, y: Array, seen: Array, shape: Shape, stops: tuple[int, ...] = _STOPS) -> Iterator[Array]:
    """Ever closer fits to the ``seen`` readings, under a Gaussian prior with a photograph's spectrum."""
    power = (_CORNER + np.hypot(np.arange(shape[0])[:, None] / shape[0], np.arange(shape[1]) / shape[1])) ** -2.5

    def image(weights: Array) -> Array:
        spectrum = scipy.fft.dctn(A.backward(weights * seen).reshape(shape), norm="ortho")
        return scipy.fft.idctn(power * spectrum, norm="ortho").ravel()

    ridge = 1e-3 * power.mean()
    covariance = LinearOperator((len(y),) * 2, lambda v: seen * A.forward(image(v)) + ridge * v, dtype=float)
    steps = [np.zeros(len(y))]
    minres(covariance, y * seen, rtol=1e-6, maxiter=stops[-1], callback=lambda weights: steps.append(weights.copy()))
    return (image(steps[min(stop, len(steps) - 1)]) for stop in stops)


def _non_negative_fit(A: Operator, y: Array, seen: Array) -> Array:
    """Non-negative least squares by accelerated projected gradient steps, which finds stars and strokes."""
    x = ahead = np.zeros(A.shape[1])
    for count in range(_NON_NEGATIVE_STEPS):
        moved = np.maximum(ahead + A.backward(seen * (y - A.forward(ahead))) / A.norm**2, 0)
        x, ahead = moved, moved + count / (count + 3) * (moved - x)
    return x
