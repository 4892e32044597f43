"""Plug-and-play for any patterns: fit the measurements and denoise in turn, ever more gently, and keep the best step.

Nothing assumes that the error is white. The same iteration on slightly perturbed measurements, a Monte Carlo probe,
shows how much of each measurement the estimate merely copies, which gives a generalised cross-validation (GCV) score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from oamrf_core._support.probes import sign_probe
from oamrf_core.arrays import Array
from oamrf_core.denoisers.noise_level import CHI_SQUARED_MEDIAN
from oamrf_core.denoisers.protocol import PROBE_SIZE, Denoiser
from oamrf_core.solvers.plus.constants import PlugAndPlayConstants
from oamrf_core.solvers.plus.run import DenoisingRun, Estimate
from oamrf_core.solvers.plus.sensor import Sensor
from oamrf_core.solvers.plus.splitting import Splitting, StepSettings
from oamrf_core.solvers.plus.stationary_prior import error_variance, smooth_fits

_MOST_STEPS, _LATEST_PROBE = 56, 48
_UNDERFITTED = 1.5  # a residual that shows this many times the bound on the noise is not noise, whatever its score
_MEDIAN_MARGIN = 2.0  # the median of a few residuals is rough
_FEW = 300  # with more measurements than this, the score is steadier and needs less caution
_LEAST_FREEDOM = 0.15  # under this the score is too rough to use


class Origin(NamedTuple):
    """Where a run and its rivals start.

    Attributes
    ----------
    pixels, response
        A smooth estimate, and how it moves with the probe.
    contrast, sigma
        The standard deviation of a smoother estimate still, and the first strength of the denoiser.
    noise
        The bound on the variance of the noise that the faintest directions give.
    """

    pixels: Array
    response: Callable[[], Array | float]
    contrast: float
    sigma: float
    noise: float


@dataclass(frozen=True)
class PlugAndPlay(DenoisingRun):
    """``estimate`` is the step with the best score, or the last step while there is no probe.

    Attributes
    ----------
    probe
        The iteration on the perturbed measurements. It doubles the cost, so it starts only when the denoiser may be
        near the noise, and is dropped when no noise is left to matter.
    noise
        A bound on the variance of the noise, which sets the ridge of the data step.
    stalled
        How many steps have failed to improve on ``score``.
    change
        The root mean square of the last step.
    response
        How ``estimate`` moves with the probe.
    is_near_noise
        Whether the score has all but stopped falling.
    """

    constants: PlugAndPlayConstants
    origin: Origin
    iterate: Splitting
    sigma: float
    noise: float
    probe: Splitting | None = None
    score: float = np.inf
    stalled: float = 0
    change: float = np.inf
    is_near_noise: bool = False
    response: Array | float = 0.0

    @classmethod
    def start(cls, sensor: Sensor, y: Array, denoiser: Denoiser, constants: PlugAndPlayConstants) -> Self:
        """The run before its first step, from the posterior mean under a stationary Gaussian prior."""
        # Weights that favour the dark pixels would hide the contrast, so the first estimate does without them.
        fit = smooth_fits(sensor.unweighted, y / sensor.spectrum.row_factors)
        smooth = fit(1.0)
        residual, contrast = y - sensor.A.forward(smooth), max(float(smooth.std()), 1e-3)
        noise = min(sensor.noise_bound(residual), _median_bound(residual))
        # What the smooth estimate leaves unexplained may all be noise, and the first step must be able to remove it.
        unexplained = sensor.spectrum.correction(residual, _ridge(sensor, constants, contrast, contrast, noise)).pixels
        misfit = float(np.linalg.norm(unexplained)) / min(sensor.A.shape) ** 0.5
        sigma = max(constants.from_contrast * contrast, constants.from_misfit * misfit)
        # Orthogonal rows amplify no noise, and for them the bound on it is loose.
        ridge = float(np.clip(0 if sensor.A.row_gain else noise / (sensor.spectrum.typical * contrast**2), 0.01, 10))
        response = cache(lambda: smooth_fits(sensor.unweighted, _probe_signs(y))(ridge))
        return cls._begun(sensor, y, denoiser, constants, Origin(fit(ridge), response, contrast, sigma, noise), noise)

    def rival(self, denoiser: Denoiser) -> Self:
        origin = self.origin
        if denoiser.has_field:  # one that learns a support needs the best picture to learn it from
            sigma = self.constants.rival_sigma * origin.sigma
            origin = origin._replace(pixels=self.estimate.pixels, response=lambda: self.response, sigma=sigma)
        return self._begun(self.sensor, self.y, denoiser, self.constants, origin, self.noise)

    @classmethod
    def _begun(
        cls, sensor: Sensor, y: Array, denoiser: Denoiser, constants: PlugAndPlayConstants, origin: Origin, noise: float
    ) -> Self:
        denoiser, ridge = denoiser.suited_to("gaps"), _ridge(sensor, constants, origin.contrast, origin.sigma, noise)
        residual = y - sensor.A.forward(origin.pixels)
        correction = sensor.spectrum.correction(residual, ridge)
        fitted = origin.pixels + correction.pixels
        iterate = Splitting(y, fitted, np.zeros_like(fitted), fitted, correction, denoiser)
        estimate = Estimate(origin.pixels, denoiser, origin.pixels.reshape(sensor.shape), origin.sigma, noise)
        return cls(sensor, y, estimate, y, 0, constants, origin, iterate, origin.sigma, noise)._probed(residual)

    def advanced(self) -> Self:
        iterate, pixels, residual = self.iterate.stepped(self.sensor, self._settings)
        cooling = self.constants.cooling**self._pace if self.steps < _MOST_STEPS else 1.0
        change = float(np.std(iterate.fitted - self.iterate.fitted))
        run = replace(self, steps=self.steps + 1, iterate=iterate, sigma=cooling * self.sigma, change=change)
        noisy = self.iterate.noisy.reshape(self.sensor.shape)
        estimate = Estimate(pixels, self.iterate.denoiser, noisy, self.sigma, self.estimate.noise)
        if self._is_clean:
            return replace(run, estimate=estimate._replace(pixels=iterate.fitted))
        if residual @ residual > self.y @ self.y:  # worse than a blank, as when light is smeared onto trusted zeros
            estimate = estimate._replace(pixels=iterate.fitted)
        if self.probe is None:
            return replace(run, estimate=estimate)._probed(residual)
        if self.steps % 2 and self._is_light(self.freedom) and self._spares_probe:
            # A step too many now costs little, so the probe sits every other one out.
            probe = self.probe.moved_to(iterate, self.probe.offsets(self.iterate, cooling))
            probe = probe._replace(denoiser=iterate.denoiser)
            return replace(run, probe=probe, stalled=self.stalled + bool(self.stalled) * self._pace)
        probe, probe_pixels, probe_residual = self.probe.stepped(self.sensor, self._settings)
        freedom = max(float(np.mean((probe_residual - residual) / (probe.y - self.y))), 0.01)
        response = (probe_pixels - pixels) / (PROBE_SIZE * self._strength**0.5)
        # The probe draws nearer as sigma falls, so that it stays small beside it.
        run = replace(run, probe=probe.moved_to(iterate, probe.offsets(iterate, cooling)))
        return run._scored(estimate, residual, freedom, response)

    def is_settled(self, tol: float) -> bool:
        constants = self.constants
        if self._is_clean:
            is_done = self.change < constants.stillness * self._pace**2 * tol * self.origin.contrast
        else:  # a denoiser far weaker than the noise could only let more of it in
            is_done = self.score < np.inf and self._strength < constants.last_sigma**2 * self.noise
        return is_done or self.stalled >= constants.patience or self.steps >= _MOST_STEPS

    def is_outlined(self, tol: float) -> bool:
        return self.is_settled(tol)

    def pixel_variance(self) -> Array:
        return error_variance(self.sensor, self.y, self.estimate.pixels, self.estimate.noise)

    @property
    def _is_clean(self) -> bool:
        """Whether the probe has come and gone."""
        return self.probe is None and self.score < np.inf

    @property
    def _spares_probe(self) -> bool:
        """Whether the probe may miss steps. A small problem's score is rough enough, and learning must be followed."""
        return not (self.sensor.is_small or self.iterate.denoiser.learns)

    @property
    def _strength(self) -> float:
        """The variance in a measurement that the denoiser is set to remove."""
        return self.sigma**2 * self.sensor.spectrum.typical

    @property
    def _pace(self) -> float:
        """The factor on the rate of cooling: 1 only at a live view's sizes, with narrow gaps, far from the noise."""
        if self.sensor.is_large:
            return self.constants.large_pace
        rate = 0.0 if self.sensor.is_small or self.is_near_noise else len(self.y) / self.sensor.A.shape[1]
        return float(np.clip(rate / 0.2, self.constants.least_pace, 1))

    @property
    def _settings(self) -> StepSettings:
        sensor, constants = self.sensor, self.constants
        is_clean = self._is_clean or (sensor.is_large and not self.is_near_noise)
        return StepSettings(
            self.sigma,
            "noise" if self.is_near_noise and not sensor.is_small else "gaps",
            _ridge(sensor, constants, self.origin.contrast, self.sigma, self.noise),
            constants.momentum,
            constants.clean_memory if is_clean else constants.memory,
        )

    def _probed(self, residual: Array) -> Self:
        """Start the probe, unless the denoiser is still plainly stronger than the noise."""
        spectrum, iterate, misfit = self.sensor.spectrum, self.iterate, float(np.mean(residual**2))
        is_too_strong = self._strength > self.constants.probe_sigma**2 * max(misfit, self.noise)
        if self._spares_probe and (is_too_strong or self._is_underfitted(misfit)) and self.steps < _LATEST_PROBE:
            return self
        size, memory = PROBE_SIZE * self._strength**0.5, self.constants.memory
        shift = size * spectrum.row_factors * _probe_signs(self.y)
        # The first step still shows the start. A later one has forgotten it, and has built up a dual variable.
        start = np.full_like(iterate.fitted, 0 if self.steps else size * self.origin.response())
        fitted = start + spectrum.correction(shift - self.sensor.A.forward(start), self._settings.ridge).pixels
        dual = bool(self.steps) * memory / (1 - memory) * fitted
        return replace(self, probe=iterate.moved_to(iterate, (shift, fitted, dual, fitted + dual)))

    def _is_light(self, freedom: float) -> bool:
        """Whether so much is copied that any noise is too light to slow down for. On a large image, quality wins."""
        return freedom < self.constants.light_noise and not self.sensor.is_large

    def _is_underfitted(self, noise: float) -> bool:
        """Whether this overruns the bound on the noise. Only many faint directions give a bound that can be trusted."""
        return not (self.sensor.is_small or self.sensor.spectrum.is_flat) and noise > _UNDERFITTED * self.origin.noise

    def _scored(self, estimate: Estimate, residual: Array, freedom: float, response: Array) -> Self:
        """Keep ``estimate`` if its score is the best. ``freedom`` is the share of ``y`` that it left uncopied."""
        constants, noise = self.constants, float(np.mean(residual**2)) / freedom
        # Under heavy noise the score is nearly flat, and to copy too much costs more than to copy too little.
        heaviness = noise / (noise + constants.heavy_noise * self.sensor.spectrum.typical * self.origin.contrast**2)
        caution = constants.caution * heaviness * min(_FEW / len(self.y), 1) ** 0.5
        held_out = residual / (freedom * max(freedom, 0.3) ** caution)
        score = float(np.mean(held_out**2))
        # The most that removing noise could still gain, beside the error in what the patterns do not see.
        rate = min(len(self.y) / len(estimate.pixels), 1)
        is_spent = freedom < _LEAST_FREEDOM or rate * freedom**2 < constants.negligible * (1 - rate + rate * freedom)
        # The score grows rough as the freedom falls, and then a later step wins a near tie.
        slack = 1 + constants.slack * (1 - freedom) / (freedom * len(self.y) ** 0.25)
        is_underfitted = self._is_underfitted(noise)
        if (score > slack * self.score and not is_underfitted) or self.stalled >= constants.patience:
            # While the denoiser is far too strong, or fits worse than the start did, the score may yet fall.
            is_early = estimate.sigma**2 > max(0.5 * self.origin.contrast**2, 4 * noise / self.sensor.spectrum.typical)
            may_recover = is_early or noise > _UNDERFITTED * self.origin.noise
            strike = np.inf if is_spent else 0 if may_recover else self._pace
            return replace(self, stalled=self.stalled + strike)
        is_level = score > constants.level**self._pace * self.score
        return replace(
            self,
            estimate=estimate._replace(noise=noise * freedom if is_spent else noise),  # if spent, it is mostly detail
            held_out=held_out,
            probe=None if is_spent else self.probe,
            noise=min(self.noise, noise, _median_bound(held_out)),
            score=score if is_underfitted else min(score, self.score),
            stalled=0,
            response=response,
            freedom=freedom,
            is_near_noise=is_level and freedom < constants.fitting and not (is_spent or self._is_light(freedom)),
        )


def _probe_signs(y: Array) -> Array:
    return sign_probe(len(y), 3)


def _median_bound(residual: Array) -> float:
    """A bound on the noise's variance that a few bright points cannot raise, since noise is in every measurement."""
    return (
        _MEDIAN_MARGIN * float(np.partition(residual**2, len(residual) // 2)[len(residual) // 2]) / CHI_SQUARED_MEDIAN
    )


def _ridge(sensor: Sensor, constants: PlugAndPlayConstants, contrast: float, sigma: float, noise: float) -> float:
    """How far to hold back corrections along directions that the patterns see faintly, as under blur."""
    if sensor.A.row_gain is not None:
        return 0.0
    ridge = noise * (constants.ridge_from_contrast / contrast**2 + constants.ridge_from_sigma / sigma**2)
    return float(np.clip(ridge, sensor.spectrum.least_ridge, constants.most_ridge * sensor.spectrum.typical))
