"""Outliers, dropped and clipped readings, and drift: proved on held-out readings, and then mended.

Suspect readings are left out, together with some ordinary ones, and the image is recovered from the rest. A suspect is
faulty only if it is predicted far worse than the ordinary ones are, and it is then replaced by its prediction. So only
y changes, and every solver can take the result as it would clean readings.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oamrf_core._support.caching import cached_property
from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, rms
from oamrf_core.conditioning.dark_level import FEWEST_ROWS, project_out
from oamrf_core.conditioning.drift import Drift, suspected_drift
from oamrf_core.conditioning.rows import (
    COARSE,
    families,
    has_wide_patterns,
    median,
    pattern,
    photograph_response,
    rows_to_hold_out,
)
from oamrf_core.conditioning.suspects import HARMFUL, Residual, is_photograph, is_pile_up, spread
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.operators import Operator, weighted_rows

_ROUNDS = 6  # a large fault hides smaller ones until it is left out
_FEWEST_CONTROLS = 10
_FAULTY = 6.0  # standard deviations of the error on ordinary held-out readings
_BEYOND_CONTROLS = 1.5  # times the largest such error
_BETTER = 0.1  # the share of the held-out error that taking out a drift must save
_CONTRADICTED = 0.2  # the share of its error that a reading keeps even when it is fitted
_NEGATIVE = 0.45  # of the picture's root mean square; ringing gives less
_ROUGHER = 1.05
_UNLIKE_A_PHOTOGRAPH = 4.0  # times the power: four standard deviations, at the usual contrast of a half
_BORNE_OUT = 0.85  # of the error on some suspects, that is left once the others are trusted
_LIMIT_BORNE_OUT = 0.5  # less, since readings clipped at 0 do pull the picture towards it
_IRREPLACEABLE = 0.3  # of what all the readings see of a photograph
_LISTED = 8


class MendingSetup(NamedTuple):
    """What all the frames of a problem share.

    Attributes
    ----------
    length
        The user's number of readings: half of A's rows, if they are complex.
    fit
        ``fit(A, y, weights, may_have_dark_level)`` recovers an image.
    """

    A: Operator
    length: int
    has_dark_level: bool
    fit: Callable[[Operator, Array, Array, bool], Array]


class Mended(NamedTuple):
    """One frame's readings, a sentence on each kind of fault, and whether a fault has spoilt them beyond mending."""

    y: Array
    notes: list[str]
    is_spoilt: bool = False


def mend(setup: MendingSetup, y: Array, weights: Array, image: Array) -> Mended:
    """Mend one frame's readings. ``image`` is any solver's."""
    if np.count_nonzero(weights) < FEWEST_ROWS or not np.ptp(y[weights > 0]):
        return Mended(y, [])
    unit = 2.0 ** np.round(np.log2(rms(y)))  # so that squares cannot overflow, and sound readings come back exactly
    mender = _Mender(setup, y / unit, weights / weights.max(), image / unit)
    return Mended(unit * mender.y, mender.notes, mender.is_spoilt)


class _Mender:
    """Mends ``y``, and keeps ``notes`` of what it did."""

    def __init__(self, setup: MendingSetup, y: Array, weights: Array, image: Array) -> None:
        self.setup, self.A, self.y, self.weights = setup, setup.A, y, weights
        self._shape = image.shape[0], image.shape[1]
        self._given, self._replaced = y, np.zeros(len(y), bool)
        self.notes: list[str] = []
        self.is_spoilt = False
        residual = self._mend_readings(Residual(self.A, y, weights, image, weights > 0))
        if (steadied := self._mend_drift(residual)) is not residual:
            self._mend_readings(steadied)

    def _mend_readings(self, residual: Residual) -> Residual:
        """Replace faulty readings, and return the latest residual."""
        stuck, odd = residual.informative.stuck(), residual.outliers()
        if not (stuck | odd).any() or not self._has_controls(stuck | odd):
            return residual
        cleared = np.zeros(len(odd), bool)
        for _ in range(_ROUNDS):
            left_out = stuck | odd
            refitted = self._refitted(self.y, left_out | self._controls)
            ordinary, excess = self._judged(refitted, left_out)
            far = excess > 1
            cleared |= odd & ~far
            stuck, odd = stuck | refitted.informative.stuck(), far | (refitted.outliers() & ~cleared)
            if np.array_equal(stuck | odd, left_out) or not self._has_controls(stuck | odd):
                break
        if not np.ptp(self.y[refitted.fitted]):
            return residual  # the suspects hold all the light
        stuck &= left_out
        faulty = self._proved(excess * ~stuck, refitted, stuck, residual)
        faulty &= not self._bear_each_other_out(faulty, refitted)
        y = self.y.copy()
        for value in np.unique(self.y[stuck]):
            group = (self.y == value) & (self.weights > 0)
            is_real = not value and self._bear_each_other_out(group & stuck, refitted)
            is_lost = bool(value) and is_pile_up(self.y, value) and self._is_irreplaceable(group)
            if refitted.miss_together(group & stuck, ordinary) and not is_real:
                y[group], faulty = self._unstuck(group, refitted.predicted), faulty & ~group
            elif is_lost:
                self._note(group, "equal, as if clipped at the detector's limit", "the others cannot stand in for them")
            self.is_spoilt |= is_lost
        if faulty.any():
            y[faulty] = refitted.predicted[faulty]
            self._note(faulty & (self.y == 0), "dropped, reading exactly 0")
            self._note(faulty & (self.y != 0), "far from what the others imply")
        self._replaced |= y != self.y
        self.y = y
        return Residual(self.A, y, self.weights, refitted.image, refitted.fitted)

    def _judged(self, refitted: Residual, suspects: Array) -> tuple[Array, Array]:
        """Of the readings that were held out: the ordinary controls, and each one's error over the most allowed."""
        controls = self._controls & ~suspects
        coarseness = np.sqrt(self._response / (3 * np.mean(self._response[controls]) or 1.0))
        scores = np.abs(refitted.errors) / np.maximum(refitted.error_scale(), coarseness)
        bright = controls & (refitted.predicted >= np.quantile(refitted.predicted[controls], 0.7))  # light is noisy
        usual = max(spread(scores[controls]), 0.7 * spread(scores[bright]))
        limit = _FAULTY * max(usual, refitted.resolution, 1e-6 * refitted.size, 1e-300)
        ordinary = controls & (scores < limit)
        eligible = (suspects | controls) & (np.abs(refitted.errors) > HARMFUL * refitted.size)
        return ordinary, eligible * scores / max(limit, _BEYOND_CONTROLS * scores[ordinary].max())

    def _proved(self, excess: Array, refitted: Residual, stuck: Array, first: Residual) -> Array:
        """Of the readings that miss too far, the faults: not real detail which no other reading foretells."""
        if excess.max() <= 1 or (self._is_whole_field and self._response.max() < COARSE * np.median(self._response)):
            return excess > 1  # under random patterns, no scene sways one reading alone
        # Under others, real detail gives errors with long tails; those of drawings and stars are the longest.
        is_photo = is_photograph(refitted.image)
        far = (excess > 2) * (excess.max() > (4 if is_photo else 8) or not self._is_whole_field)
        if not far.any() or not (self._is_whole_field or first.is_redundant(int(np.argmax(excess)))):
            return far & first.out_of_range
        trusting = self._refitted(self.y, (self._controls | stuck) & ~far)
        controls = self._controls & ~(far | stuck)
        if np.abs(trusting.errors[controls]).sum() < _BORNE_OUT * np.abs(refitted.errors[controls]).sum():
            return np.zeros_like(far)  # they help to predict the others
        contradicted = far & (np.abs(trusting.errors) > _CONTRADICTED * np.abs(refitted.errors))
        if _roughness(trusting.image) < _ROUGHER * _roughness(refitted.image):
            return contradicted
        if not self._is_whole_field:
            return far
        # Under Fourier or Hadamard patterns a grating is a few large readings. They may be real if a photograph could
        # give as much, or if they are most of a picture that is otherwise simple, and has no negative light.
        power = (self.y - refitted.predicted) ** 2
        usual = _UNLIKE_A_PHOTOGRAPH * rms(refitted.image) ** 2 * self._response
        if np.mean((power > 2 * usual)[far]) < 0.5:
            return contradicted  # spikes stand apart, whereas these shade off into the scene's own detail
        far &= power > usual
        is_picture = np.std(trusting.image - refitted.image) > np.std(refitted.image)
        if is_picture and not is_photo and trusting.image.min() > -_NEGATIVE * rms(trusting.image):
            cure = "a grating would do that, so nothing was changed. If the scene has none, give a weight of 0 there"
            self._note(far & ~contradicted, "far larger than the others imply", cure)
            return contradicted
        return contradicted | far

    def _bear_each_other_out(self, suspects: Array, refitted: Residual) -> bool:
        """Whether half of the suspects help to predict the other half, as real detail does and faults do not."""
        rows = np.flatnonzero(suspects)
        if len(rows) < 5:
            return False
        left_out, (trusted, tested) = ~refitted.fitted, np.array_split(probe_generator(4).permutation(rows), 2)
        left_out[trusted] = False
        left = np.abs(self._refitted(self.y, left_out).errors[tested]) / (np.abs(refitted.errors[tested]) + 1e-300)
        value, others = self.y[rows[0]], self.y[refitted.fitted]
        is_limit = not np.ptp(self.y[rows]) and (refitted.errors[rows].mean() > 0) == (value < np.median(others))
        return bool(np.median(left) < (_LIMIT_BORNE_OUT if is_limit else _BORNE_OUT))

    def _is_irreplaceable(self, group: Array) -> bool:
        """Whether these are the coarse patterns of an ordered set, which alone see the brightness or broad shapes."""
        lit = self.A.flat_field**2
        if not (self._is_whole_field or np.ptp(lit[group]) > lit.max() / 2):
            return False  # one pattern, moved across the scene, reads alike all over a plateau
        labels = families(self.A)  # a complement or a repeat stands in
        lost = group & ~np.isin(labels, labels[~group & (self.weights > 0)])
        coarse = self._response * (self._response > COARSE * np.median(self._response))
        return bool(coarse[lost].sum() > _IRREPLACEABLE * self._response.sum() or lit[group].sum() > lit.sum() / 2)

    def _unstuck(self, group: Array, predicted: Array) -> Array:
        """A clipped reading is still a bound on the truth; a dropped one says nothing."""
        value, others = self.y[group][0], self.y[~group & (self.weights > 0)]
        is_dropped = value == 0 and (others.min() < 0 or np.median(predicted[group]) > 0)
        self._note(group, "dropped, reading exactly 0" if is_dropped else "clipped at the detector's limit")
        if is_dropped:
            return predicted[group]
        return (np.maximum if value > others.max() else np.minimum)(predicted[group], value)

    def _mend_drift(self, residual: Residual) -> Residual:
        """Take out any drift, and return the latest residual."""
        if self.setup.length < len(self.y) or (residual.is_on_off and not self._sees_drift):  # cheap, so it is first
            return residual
        drift = suspected_drift(residual.informative)
        if not drift and residual.is_on_off:  # under ordered patterns the solver may have fitted it, as fine glare
            drift = suspected_drift(residual.blurred)
        if not drift or not self._sees_drift:
            return residual
        clipped = self._piled_up()
        if not self._has_controls(unsound := self._replaced | clipped):
            return residual
        controls = self._controls & ~unsound
        before = self._refitted(self.y, controls | unsound)
        drift = suspected_drift(before.informative) or drift  # a poor solver's picture can take a gain for an offset
        y, after = self.y, before
        for _ in range(2):  # the first pass leaves the square of a large drift
            after = Residual(self.A, y, self.weights, self._fit_blind_to_drift(y, after, drift), before.fitted)
            y = drift.removed(after)
            after = Residual(self.A, y, self.weights, after.image, before.fitted)

        def is_better(old: Residual, new: Residual) -> bool:
            gains = (np.abs(old.errors) - np.abs(new.errors))[controls]
            return bool(
                gains.mean() > max(_BETTER * np.abs(old.errors[controls]).mean(), 2 * gains.std() / len(gains) ** 0.5)
            )

        change = rms(y - self.y) / rms(self.y)
        if change < 1e-6 or not (is_better(before, after) or is_better(before.blurred, after.blurred)):
            return residual
        self.notes.append(
            f"The readings drift slowly, by {100 * change:.2g}% of their size, as with an unsteady lamp or detector; "
            "the drift was taken out."
        )
        if unsound.any():  # what was predicted from drifting readings is predicted again
            self._note(clipped & ~self._replaced, "clipped at the detector's limit")
            after, limits = self._refitted(y, unsound), self._given + y - self.y
            is_beyond = (after.predicted > limits) == (self._given > median(self._given))
            y = np.select([clipped & ~is_beyond, unsound], [limits, after.predicted], y)
        self.y = y
        return Residual(self.A, y, self.weights, after.image, after.fitted)

    def _piled_up(self) -> Array:
        """A mask of the readings, as given, that pile up at their greatest or least value, unless that is 0."""
        used = self._given[self.weights > 0]
        limits = [value for value in (used.min(), used.max()) if value and is_pile_up(used, value)]
        return np.isin(self._given, limits) & (self.weights > 0)

    def _fit_blind_to_drift(self, y: Array, latest: Residual, drift: Drift) -> Array:
        """The image from those combinations of the fitted readings that no drift would change."""
        factors = np.sqrt(self.weights) * latest.fitted
        rows = np.vstack([y, drift.directions(latest), np.ones((int(self.setup.has_dark_level), len(y)))])
        A, rows = weighted_rows(self.A, factors), (rows * factors)[:, factors > 0]
        while len(rows) > 1:
            A, rows = project_out(A, rows[:-1], rows[-1])
        return self.setup.fit(A, rows[0], np.ones(A.shape[0]), False)

    def _refitted(self, y: Array, left_out: Array) -> Residual:
        weights = self.weights * ~left_out
        return Residual(self.A, y, self.weights, self.setup.fit(self.A, y, weights, True), weights > 0)

    def _has_controls(self, suspects: Array) -> bool:
        """Whether enough readings are left to compare with, and to fit."""
        fitted = np.count_nonzero(self.weights * ~(suspects | self._controls))
        return bool(np.count_nonzero(self._controls & ~suspects) >= _FEWEST_CONTROLS and fitted >= FEWEST_ROWS // 2)

    @cached_property
    def _is_whole_field(self) -> bool:
        return not isinstance(self.A, Blocks) and has_wide_patterns(self.A)

    @cached_property
    def _sees_drift(self) -> bool:
        """Whether a pattern is wide, or reaches most cells of a 4 x 4 grid. Under rays or tiles, drift is shading."""
        if self._is_whole_field:
            return True
        light = np.abs(pattern(self.A, len(self.y) // 2)).reshape(self._shape)
        down, across = (
            4 * at // side for at, side in zip(np.nonzero(light > light.max() / 10), self._shape, strict=True)
        )
        return len(set(4 * down + across)) > 9

    @cached_property
    def _response(self) -> Array:
        return photograph_response(self.A, self._shape, probe_generator(), 16)

    @cached_property
    def _controls(self) -> Array:
        """Ordinary readings to hold out, whose errors show how well a sound one can be predicted."""
        return rows_to_hold_out(self.A, self._shape, probe_generator(1))[0] & (self.weights > 0)

    def _note(
        self, readings: Array, fault: str, cure: str = "the value that the others predict was used instead"
    ) -> None:
        if numbers := (np.unique(np.flatnonzero(readings) % self.setup.length) + 1).tolist():
            listed = ", ".join(map(str, numbers[:_LISTED])) + ", ..." * (len(numbers) > _LISTED)
            subject = f"Reading {listed} is" if len(numbers) == 1 else f"{len(numbers)} readings ({listed}) are"
            self.notes.append(f"{subject} {fault}; {cure}.")


def _roughness(image: Array) -> float:
    """The sum of the square roots of the steps between pixels, which is least for a few sharp edges."""
    return float(sum(np.sqrt(np.abs(np.diff(image, axis=axis))).sum() for axis in (0, 1)))
