"""The patch prior as a denoiser. The field gives a pilot, which guides two Wiener filters in turn."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oamrf_core.arrays import Array, Shape
from oamrf_core.priors.denoising import Denoised, Prior, pixel_edges
from oamrf_core.priors.patches import field, groups, steered
from oamrf_core.priors.patches.noise import noise_variance
from oamrf_core.priors.patches.scales import with_coarse_scales
from oamrf_core.priors.patches.tiles import tiled

_FINEST = 1e-6  # of the image's range: less noise than this is lost in single precision
_PILOT_SHARE = 0.1


class Stage(IntEnum):
    """How far the denoiser goes. Early iterations are soon forgotten, so they can do with less."""

    FIELD = 0
    STEERED = 1
    GROUPS = 2


class Style(NamedTuple):
    """The constants that depend on what is to be removed.

    Attributes
    ----------
    contrast
        The field at full size sees the image times this, so under 1 it smooths harder.
    boost, selectivity, trust
        See ``steered.refine`` and ``groups.refine``.
    halvings
        How many smaller sizes the field also runs at.
    """

    contrast: float
    boost: float
    selectivity: float
    trust: float
    halvings: int = 3
    couplings: field.Couplings = field.Couplings()


FOR_NOISE = Style(contrast=0.96, boost=1.33, selectivity=1.5, trust=0.66)
FOR_GAPS = Style(contrast=0.88, boost=2.0, selectivity=1.0, trust=0.4)


@dataclass(frozen=True)
class PatchPrior(Prior):
    """``band`` picks the one band that ``maps`` shows; 0 shows the mean over all of them."""

    shape: Shape
    band: int = 0
    stage: Stage = Stage.FIELD
    style: Style = FOR_NOISE

    @property
    def transform(self) -> str:
        return "patches"

    def denoise(self, noisy: Array, t: float) -> Denoised:
        pixels, slopes = self._estimate(noisy, t)
        return Denoised(pixels, float(slopes.mean()), self)

    def noise_level(self, noisy: Array) -> float:
        return noise_variance(noisy.reshape(self.shape))

    def maps(self, noisy: Array, t: float) -> dict[str, Array]:
        image, _, unit = self._whitened(noisy, t)
        data, unary, pairwise, slab, support = tiled(self._shown_terms, image).reshape(5, -1)
        variance = slab * (unit / self.style.contrast) ** 2
        return {"support": support, "data": data, "unary": unary, "pairwise": pairwise, "variance": variance}

    def edges(self) -> Array:
        return pixel_edges(self.shape)

    def pixel_variance(self, noisy: Array, t: float) -> Array:
        return t * self._estimate(noisy, t)[1]

    def _estimate(self, noisy: Array, t: float) -> tuple[Array, Array]:
        """The flat estimate, and each pixel's slope."""
        image, mean, unit = self._whitened(noisy, t)
        pixels, slopes = tiled(self._filtered, image)
        if min(self.shape) < steered.SIDE:
            # Patches are then mostly reflection, where the slopes' formulae fail, so a random probe sets their mean.
            probe = np.random.default_rng(0).choice(np.array([-0.1, 0.1], np.float32), self.shape)
            measured = np.mean(probe * (tiled(self._filtered, image + probe)[0] - pixels)) / 0.01
            slopes = slopes * max(min(measured, 1) / slopes.mean(), 1)
        return mean + unit * pixels.astype(float).ravel(), slopes.ravel()

    def _whitened(self, noisy: Array, t: float) -> tuple[Array, float, float]:
        """The image about its mean, in single precision and in units of the noise; then that mean and unit."""
        # Mirroring an image thinner than a patch repeats its noise, which then adds up as a signal would.
        repeats = max(field.SIDE / self.shape[0], 1) * max(field.SIDE / self.shape[1], 1)
        mean, unit = float(noisy.mean()), float(max(np.sqrt(t * repeats), _FINEST * np.ptp(noisy)))
        return ((noisy - mean) * (1 / unit)).astype(np.float32).reshape(self.shape), mean, unit

    def _filtered(self, tile: Array) -> Array:
        """The estimate and each pixel's slope, stacked. The slopes' constants are fitted to random probes."""
        style = self.style
        fine, gain = field.shrink(tile * style.contrast, style.couplings)
        pilot = with_coarse_scales(tile, fine / style.contrast, style.couplings, style.halvings)
        slope = 0.02 + gain + 1.7 * gain * (1 - gain) ** 2
        if self.stage == Stage.FIELD:
            return np.array([pilot, np.full_like(pilot, slope)])
        out = steered.refine(tile, pilot, style.boost, style.selectivity)
        out[0] += _PILOT_SHARE * (pilot - out[0])
        if self.stage == Stage.GROUPS:
            # Under heavy noise few coefficients survive, and groups matched on so little add less.
            share = min(0.4 + 2.5 * slope, 1)
            out[0] = share * groups.refine(tile, out[0], style.trust) + (1 - share) / 2 * (pilot + out[0])
            out[1] *= min(0.83 + 0.26 * float(out[1].mean()), 1.02)
        return out

    def _shown_terms(self, tile: Array) -> Array:
        """The field's four terms and the support. Over all bands, the data term is what makes the log-odds add up."""
        terms = field.terms(tile * self.style.contrast, self.style.couplings).astype(float)
        terms = terms[:, self.band - 1 : self.band] if self.band else terms
        support = expit(terms[:3].sum(axis=0)).mean(axis=0)
        means = terms.mean(axis=1)
        if not self.band:
            means[0] = logit(np.clip(support, 1e-12, 1 - 1e-12)) - means[1] - means[2]
        return np.concatenate([means, support[None]])
