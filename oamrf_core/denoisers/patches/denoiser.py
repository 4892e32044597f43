"""The patch prior as a denoiser: an MRF gives a pilot estimate, which Wiener filters on groups of patches refine.

The groups and the two stages follow BM3D (Dabov, Foi, Katkovnik and Egiazarian, 2007) and NL-Bayes (Lebrun, Buades
and Morel, 2013).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oamrf_core.arrays import Array
from oamrf_core.denoisers.floor import floored
from oamrf_core.denoisers.markov import pixel_edges
from oamrf_core.denoisers.patches import field, group_wiener
from oamrf_core.denoisers.patches.pyramid import Scale
from oamrf_core.denoisers.patches.tiles import tiled
from oamrf_core.denoisers.protocol import Denoised, Denoiser, Task, probed_divergence

_FINEST = 1e-6  # of the image's range: less noise than this is lost in single precision
_HALF, _REDUCED, _FULL = Scale(0.5, fade=0.48), Scale(0.75, fade=0.14), Scale(1.0, fade=0.0)
_NARROW, _STEEP, _SLIGHT = 7, 0.7, 0.036
_FAINT = 0.15  # the picture's variance over the noise's


class Round(NamedTuple):
    """One pass of the Wiener filter on groups, guided by the estimate so far.

    Attributes
    ----------
    boost, pull
        See ``group_wiener.Wiener``.
    grain
        The share of the noisy image in the guide, which gives back some of the texture that the estimate has lost.
    """

    boost: float
    pull: float
    grain: float


class FilterSettings(NamedTuple):
    """The constants that depend on what is to be removed.

    Attributes
    ----------
    halvings, coarse_contrast
        The field's number of smaller sizes, and the factor on the image at those: over 1, it smooths less.
    rim
        See ``group_wiener.Wiener``.
    floor
        How far, in sigmas, a negative pixel is raised.
    stride, dense_up_to
        The spacing of the groups, and the most pixels at which an image is cheap enough for a spacing of 2.
    reduced, full
        The rounds at three quarters of the size, where a patch sees more of the picture, and at full size. The
        first needs the second.
    """

    halvings: int
    coarse_contrast: float
    rim: float
    floor: float
    stride: int
    dense_up_to: int
    reduced: Round | None
    full: Round | None


class PatchConstants(NamedTuple):
    """The field's constants, and the settings for white noise and for gaps."""

    field: field.FieldConstants
    noise: FilterSettings
    gaps: FilterSettings


@dataclass(frozen=True)
class Patches(Denoiser):
    """The field, and then its rounds unless only an outline is wanted.

    Attributes
    ----------
    band
        The one band that ``maps`` shows; 0 shows, at each place, the band most likely to be on.
    steps
        How many steps of plug-and-play have gone before.
    """

    transform = "patches"
    has_field = True

    constants: PatchConstants
    band: int = 0
    task: Task = "noise"
    steps: int = 0

    def __call__(self, image: Array, sigma: float) -> Array:
        return floored(self._estimate(image, sigma)[0], self._settings.floor * sigma)

    def denoise(self, image: Array, sigma: float) -> Denoised:
        return Denoised(*self._with_divergence(image, sigma), self)

    def step(self, image: Array, sigma: float) -> tuple[Array, Denoiser]:
        """The lattice of groups moves at each step, so that its pattern is not pressed into the gaps."""
        return self(image, sigma), replace(self, steps=self.steps + 1)

    def suited_to(self, task: Task) -> Denoiser:
        return replace(self, task=task)

    def maps(self, image: Array, sigma: float) -> dict[str, Array]:
        whitened, _, unit = _whitened(image, sigma)
        data, unary, pairwise, slab = tiled(self._shown_terms, whitened)
        support, variance = expit(data + unary + pairwise), slab * unit**2
        return {"support": support, "data": data, "unary": unary, "pairwise": pairwise, "variance": variance}

    def edges(self, image: Array) -> Array:
        return pixel_edges(image)

    def pixel_variance(self, image: Array, sigma: float) -> Array:
        return sigma**2 * self._estimate(image, sigma)[1]

    @property
    def _settings(self) -> FilterSettings:
        return self.constants.gaps if self.task == "gaps" else self.constants.noise

    def _with_divergence(self, image: Array, sigma: float) -> tuple[Array, float]:
        plain, divergences = self._estimate(image, sigma)
        estimate = floored(plain, self._settings.floor * sigma)
        # The formulae allow for the coarse scales by a constant, which is too much once noise swamps those too.
        divergence = float(np.mean(divergences * (estimate != 0)) / (1 + (_SLIGHT / divergences.mean()) ** 4))
        # They fail where patches are mostly reflection, and near 1 VAMP magnifies their error.
        if min(image.shape) < _NARROW or divergence > _STEEP:
            divergence = max(divergence, probed_divergence(self, image, sigma, estimate))
        return estimate, divergence

    def _estimate(self, image: Array, sigma: float) -> tuple[Array, Array]:
        whitened, mean, unit = _whitened(image, sigma)
        estimate, divergences = tiled(self._filtered, whitened)
        return mean + unit * estimate.astype(float), divergences

    def _filtered(self, tile: Array) -> Array:
        """The estimate and each pixel's divergence, stacked. The latter's formulae are regressions on random probes."""
        estimate, gain = self._pilot(tile, self._settings.halvings)
        scales = () if self.task == "outline" else ((_REDUCED, self._settings.reduced), (_FULL, self._settings.full))
        rounds = [(scale, round_) for scale, round_ in scales if round_]
        if not rounds:
            return np.array([estimate, np.full_like(estimate, 0.02 + gain + 1.7 * gain * (1 - gain) ** 2)])
        for scale, round_ in rounds:
            estimate, divergences = self._refined(tile, estimate, scale, round_)
        return np.array([estimate, 0.027 + 0.59 * gain + 0.52 * divergences])

    def _pilot(self, image: Array, halvings: int) -> tuple[Array, float]:
        """The field's estimate, with its low frequencies from the same at half the size; and the field's mean gain."""
        estimate, gain = field.shrink(image, self.constants.field)
        if halvings and _HALF.shrinks(image):
            contrast = self._settings.coarse_contrast if halvings == self._settings.halvings else 1.0
            coarse = self._pilot(contrast * _HALF.smaller(image), halvings - 1)[0] / contrast
            estimate = _HALF.added(estimate, coarse - _HALF.smaller(estimate))
        return estimate, gain

    def _refined(self, image: Array, estimate: Array, scale: Scale, round_: Round) -> tuple[Array, Array]:
        """The estimate after one round, and the filter's divergences at that round's size."""
        noisy, rough = scale.smaller(image), scale.smaller(estimate)
        wiener = group_wiener.Wiener(
            round_.boost,
            round_.pull,
            self._settings.rim,
        )
        stride = self._settings.stride if image.size > self._settings.dense_up_to else 2
        guide = rough + round_.grain * (noisy - rough)
        filtered, divergences = group_wiener.refine(noisy, guide, wiener, stride, self.steps)
        return scale.added(estimate, filtered - rough), divergences

    def _shown_terms(self, tile: Array) -> Array:
        terms = field.terms(tile, self.constants.field).astype(float)
        if self.band:
            return terms[:, self.band - 1]
        return np.take_along_axis(terms, terms[:3].sum(axis=0).argmax(axis=0)[None, None], axis=1)[:, 0]


def _whitened(image: Array, sigma: float) -> tuple[Array, float, float]:
    """The image about its mean, in single precision and in units of the noise; then that mean and unit."""
    # Mirroring an image thinner than a patch repeats its noise, which then adds up as a signal would.
    repeats = max(field.SIDE / image.shape[0], 1) * max(field.SIDE / image.shape[1], 1)
    mean = float(image.mean())
    centred = image - mean
    # Where the picture is faint, what stands out is more often chance, so the noise is overstated by up to half.
    caution = 1 + 0.5 / (1 + max(np.einsum("ij,ij", centred, centred) / (image.size * sigma**2) - 1, 0) / _FAINT)
    unit = float(max(sigma * np.sqrt(repeats * caution), _FINEST * np.ptp(image)))
    return (centred * (1 / unit)).astype(np.float32), mean, unit
