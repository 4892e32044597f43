"""A quick look at the residual of any solver's image, for readings that may be faulty.

Clean readings cost one product with A here. A suspicion proves nothing: ``faults`` tests it on held-out readings.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter

from oamrf_core._support.caching import cached_property
from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, rms
from oamrf_core.conditioning.rows import has_wide_patterns, median, pattern
from oamrf_core.sensing.operators import Operator

HARMFUL = 0.25
"""An error under this share of the readings' standard deviation does the picture no harm, and is left alone."""

_GROSS = 1.5  # times that deviation: no fine detail gives so much
_ALARM = 1.8  # standard deviations, beyond the largest that chance is likely to give
_SUSPECT = 4.0  # standard deviations; once there is an alarm
_BLURRED_ALARM = 2.0  # more, since blurring makes the scene's own edges miss
_PEERS = 0.4  # of the worst score
_MOST_TRIED = 4
_ALONE = 0.4  # of the power with which all readings see something; each of a pair has half
_FEWEST_TIES = 4
_EXACT = 1e-3  # of the spread of y: a smaller residual is the solver's rounding
_GAP = 0.7  # a glint on a photograph seldom leaves more
_MANY_SHAPES = 15  # cosines of equal size; an edge is worth 5, and a photograph 20 to 120
_SURROGATES = 16
_SLOW_WAVES = 6  # on each axis


def spread(values: Array) -> float:
    """The standard deviation about 0, by the median absolute value, which outliers do not move."""
    return 1.4826 * median(np.abs(values))


def is_pile_up(y: Array, value: float) -> bool:
    """Whether many more readings have this value than have any other, but for those that faults give."""
    count = int(np.count_nonzero(y == value))
    if count < _FEWEST_TIES:
        return False
    ties = np.unique(y[(y != 0) & (y > y.min()) & (y < y.max())], return_counts=True)[1]
    return bool(len(ties) > _FEWEST_TIES and count > 3 * ties.max())


def is_photograph(image: Array) -> bool:
    """Whether it is mostly lit, with broad contrast of many shapes: unlike a wall, a glow, one edge, or stars."""
    low, dim, high = np.quantile(gaussian_filter(image, 1), [0.1, 0.33, 0.9])
    cosines = np.abs(scipy.fft.dctn(image, norm="ortho")[:16, :16]).ravel()[1:]
    has_contrast = high - low > max(1.5 * image.std(), 0.1 * rms(image))
    return bool(has_contrast and dim > 0.15 * high and cosines.sum() ** 2 > _MANY_SHAPES * (cosines @ cosines))


def _before_gap(ascending: Array, start: float) -> float:
    """The first value after which comes a gap nearly as wide as the range since ``start``; or the last value."""
    gaps = np.diff(ascending) > _GAP * (ascending[:-1] - start)
    return float(ascending[np.argmax(gaps) if gaps.any() else -1])


class Residual:
    """What ``image`` leaves unexplained of one frame ``y``, less any constant, for the readings of some weight.

    Attributes
    ----------
    light, predicted
        What the image says that each reading should be, without and with the constant.
    errors
        y less that, times the square root of the weight.
    """

    def __init__(self, A: Operator, y: Array, weights: Array, image: Array, fitted: Array) -> None:
        self.A, self.y, self.weights, self.image, self.fitted = A, y, weights, image, fitted
        self.light = A.forward(image.ravel())
        self.predicted = self.light + median((y - self.light)[fitted])
        self.errors = np.sqrt(weights) * (y - self.predicted)

    @cached_property
    def blurred(self) -> "Residual":
        """The residual of the image blurred a little. A solver may fit a fault exactly, but only with fine detail."""
        return Residual(self.A, self.y, self.weights, gaussian_filter(self.image, 1), self.fitted)

    @cached_property
    def size(self) -> float:
        """The standard deviation of the weighted readings that the image predicts."""
        return float(np.std((np.sqrt(self.weights) * self.predicted)[self.fitted]))

    @cached_property
    def resolution(self) -> float:
        """The step between the values that a reading can take, such as one count; next to nothing if there is none."""
        steps = np.diff(np.unique(self.y[self.weights > 0]))
        return float(np.sort(steps)[len(steps) // 4] * np.sqrt(self.weights.max())) if len(steps) else 0.0

    @property
    def is_on_off(self) -> bool:
        """Whether the readings are mostly one shared brightness."""
        return bool(self.light.mean() ** 2 > self.light.var())

    @cached_property
    def informative(self) -> "Residual":
        """This, or ``blurred`` if the solver fitted every reading."""
        return self if spread(self.errors[self.fitted]) > _EXACT * self.size else self.blurred

    def outliers(self) -> Array:
        """A mask of the fitted readings that miss by far more than the others do, and by enough to matter."""
        if not np.ptp(self.A.flat_field) and not self.is_redundant(len(self.y) // 2):
            return self.out_of_range  # a mask, where no residual can tell
        for scores, alarm in self._scores():
            worst = np.argsort(-scores)[: np.count_nonzero(self.fitted) // 4]
            alarming = (row for row in worst[:_MOST_TRIED] if scores[row] > alarm)
            if (first := next(filter(self.is_redundant, alarming), None)) is not None:
                # The neighbours of a fault miss too, but by less; smaller faults show once it is left out.
                peers = (scores[worst] > max(_SUSPECT, _PEERS * scores[first])) & (scores[worst] <= scores[first])
                return np.isin(np.arange(len(scores)), worst[peers]) & ~self.sees_brightness_alone
            if (self.out_of_range & (scores > alarm)).any():
                return self.out_of_range
        return np.zeros(len(self.y), bool)

    @cached_property
    def out_of_range(self) -> Array:
        """A mask of the few readings of single places that a wide gap parts from the range of a photograph.

        Only the rest of the scene tells such a reading from a star.
        """
        values = np.sort(self.y[self.fitted])
        few = len(values) // 30
        low = values[few]
        for _ in range(2):  # each end widens the range that the other is measured by
            high = _before_gap(values[-few - 1 :], low)
            low = -_before_gap(-values[few::-1], -high)
        found = self.fitted & ((self.y < low) | (self.y > high))
        if not found.any() or has_wide_patterns(self.A):
            return np.zeros(len(found), bool)
        rest = self.fitted & ~found  # a solver's image would hold the spikes, so the rest is drawn anew
        seen, light = (self.A.backward(rest * values) for values in (self.A.flat_field, self.y))
        total, count = (gaussian_filter(part.reshape(self.image.shape), 1.5).ravel() for part in (light, seen))
        filled = (light + 1e-6 * total) / (seen + 1e-6 * count + 1e-300)
        return found * is_photograph(filled.reshape(self.image.shape))

    def _scores(self) -> Iterator[tuple[Array, float]]:
        """Ways to score each reading, in standard deviations, with the score that raises an alarm; the surest first."""

        def standardised(errors: Array) -> Array:
            return harmful * np.abs(errors) / (max(spread(errors[self.fitted]), self.resolution) or 1.0)

        alarm = np.sqrt(2 * np.log(np.count_nonzero(self.fitted))) + _ALARM
        misses = self.fitted * np.abs(self.blurred.errors) / (self.size or 1.0)
        if not (harmful := misses > HARMFUL).any():
            return
        if misses.max() > _GROSS and (scores := standardised(self.blurred.errors) * (misses > _GROSS)).max() > alarm:
            yield scores, alarm
        # Ordered patterns gather real detail in a few readings, so only a far larger miss could be proved a fault.
        ordered = 2 if self.sees_brightness_alone.any() else 1
        for view, limit in ((self.informative, alarm), (self.blurred, alarm + _BLURRED_ALARM)):
            limit *= ordered if view is self.blurred else 1
            if (scores := standardised(view.errors)).max() > limit:
                yield np.minimum(scores, standardised(view.errors / self.error_scale(np.median))), limit

    def stuck(self) -> Array:
        """A mask of the fitted readings that are 0, or share the greatest or least value, and are odd as a group."""
        y, found = self.y, np.zeros(len(self.y), bool)
        for value in {0.0, y[self.fitted].max(), y[self.fitted].min()}:
            group = self.fitted & (y == value)
            count, others = np.count_nonzero(group), self.fitted & ~group
            if not (value != 0) < count < np.count_nonzero(others):
                continue
            is_odd = self.miss_together(group, others) or (value != 0 and is_pile_up(y, value))
            if is_odd and self.is_redundant(np.flatnonzero(group)[-1]):
                found |= group
            elif not value and count >= _FEWEST_TIES:
                # Under a mask a plateau may be the scene's own, but black is seldom scattered over bright places.
                errors = self.blurred.errors
                found |= group * (-np.median(errors[group]) > 2 * max(spread(errors[others]), self.resolution))
        return found

    def miss_together(self, group: Array, others: Array) -> bool:
        """Whether readings of one value miss by more than ``others`` do, in the way of clipping or of dropping out."""
        errors, value = self.errors[group] / max(rms(self.errors[others]), self.resolution, 1e-9), self.y[group][0]
        if value == 0 and self.y[others].min() < 0:
            excess = rms(errors) - 1
        else:
            side = 1 if value < np.median(self.y[others]) else -1
            excess = abs(errors.mean()) if value == 0 else side * errors.mean()
        matters = rms(self.blurred.errors[group]) * len(errors) ** 0.5 > HARMFUL * self.size
        return bool(excess > 0.5 and excess * len(errors) ** 0.5 > 3 and matters)

    def error_scale(self, typical: Callable[[Array], Any] = np.mean) -> Array:
        """How many times the usual error the scene's own detail may give each reading; at least 1."""
        return np.sqrt(
            np.maximum(
                self._detail_response
                / (typical(self._detail_response[self.fitted]) + 0.01 * self._detail_response.mean() or 1.0),
                1,
            )
        )

    @cached_property
    def _detail_response(self) -> Array:
        """How much of the scene's detail each reading sees.

        Detail is hard to predict where the scene has most of it, be that a place (under a blur) or a frequency (under
        ordered patterns). The detail times a slow random wave keeps both, so A is shown some of those.
        """
        rng, detail = probe_generator(), self.image - gaussian_filter(self.image, 2)
        waves = [scipy.fft.idct(np.eye(min(_SLOW_WAVES, side), side), norm="ortho") for side in detail.shape]
        power = np.zeros(len(self.y))
        for _ in range(_SURROGATES):
            amplitudes = rng.standard_normal((len(waves[0]), len(waves[1])))
            amplitudes[0, 0] = 0  # or a faulty reading would excuse itself
            surrogate = detail * (waves[0].T @ amplitudes @ waves[1])
            power += self.weights * self.A.forward((surrogate - surrogate.mean()).ravel()) ** 2
        return power

    def is_redundant(self, row: int) -> bool:
        """Whether other readings see most of what this one does: its brightest pixel, and the scene's brightness.

        If not, as under a mask, a star would look just like a fault.
        """
        point = self.A.forward(np.eye(1, self.A.shape[1], int(np.argmax(np.abs(pattern(self.A, row)))))[0])
        return not (self.sees_brightness_alone[row] or point[row] ** 2 > _ALONE * (point @ point))

    @cached_property
    def sees_brightness_alone(self) -> Array:
        """A mask of the readings without which a dark level could pass for the brightness."""
        view = self.A.flat_field - median(self.A.flat_field)
        return view**2 > _ALONE * (view @ view) + 1e-9 * np.mean(self.A.flat_field**2)
