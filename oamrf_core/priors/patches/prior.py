"""The patch prior as a denoiser: the field at up to three sizes gives a pilot, which steers a Wiener filter."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, logit

from oamrf_core.arrays import Array, Shape
from oamrf_core.priors.denoising import Denoised, Prior
from oamrf_core.priors.patches import field, steered
from oamrf_core.priors.patches.tiles import tiled
from oamrf_core.transforms.neighbourhood import Neighbourhood

_SIZES = 3
_LEAST_HALVED = 16


@dataclass(frozen=True)
class PatchPrior(Prior):
    """``band`` picks the one band that ``maps`` shows; 0 shows the mean over all of them."""

    shape: Shape
    band: int = 0

    @property
    def transform(self) -> str:
        return "patches"

    def denoise(self, noisy: Array, t: float) -> Denoised:
        pixels, slopes = self._filtered(noisy, t)
        return Denoised(noisy.mean() + np.sqrt(t) * pixels.ravel(), float(slopes.mean()), self)

    def noise_level(self, noisy: Array) -> float:
        if min(self.shape) < 8:
            return 0.0
        blocks = sliding_window_view(noisy.reshape(self.shape).astype(np.float32), (8, 8))[::4, ::4].reshape(-1, 64)
        energies = np.square(blocks @ _BLOCK_COSINES)
        coarse, fine = (energies @ _COARSE_AND_FINE).T
        count = min(max(len(blocks) // 10, 16), len(blocks))
        return float(fine[np.argpartition(coarse, count - 1)[:count]].mean())

    def maps(self, noisy: Array, t: float) -> dict[str, Array]:
        data, unary, pairwise, slab, support = tiled(self._shown_terms, field.MARGIN, self._whitened(noisy, t))
        return {"support": support, "data": data, "unary": unary, "pairwise": pairwise, "variance": slab * t}

    def edges(self) -> Array:
        return Neighbourhood.grid(np.zeros(self.shape, int)).edges()

    def pixel_variance(self, noisy: Array, t: float) -> Array:
        return t * self._filtered(noisy, t)[1].ravel()

    def _whitened(self, noisy: Array, t: float) -> Array:
        return ((noisy - noisy.mean()) / np.sqrt(t)).astype(np.float32).reshape(self.shape)

    def _filtered(self, noisy: Array, t: float) -> Array:
        image = self._whitened(noisy, t)
        return tiled(steered.refine, steered.MARGIN, image, _pilot(image, _SIZES))

    def _shown_terms(self, tile: Array) -> Array:
        terms = field.terms(tile).astype(float)
        terms = terms[:, self.band - 1 : self.band] if self.band else terms
        support = expit(terms[:3].sum(axis=0)).mean(axis=0)
        means = terms.mean(axis=1)
        if not self.band:
            means[0] = logit(np.clip(support, 1e-12, 1 - 1e-12)) - means[1] - means[2]
        return np.concatenate([means, support[None]])


_BLOCK_COSINES = scipy.fft.dctn(np.eye(64).reshape(64, 8, 8), axes=(1, 2), norm="ortho").reshape(64, 64).astype("f")
_ORDER = np.add.outer(range(8), range(8)).ravel()
_COARSE_AND_FINE = np.column_stack([(_ORDER > 0) & (_ORDER < 8), (_ORDER >= 8) / 28]).astype("f")


def _pilot(image: Array, sizes: int) -> Array:
    """The field's estimate, with its low frequencies taken from the estimate at half the size."""
    pilot = tiled(field.shrink, field.MARGIN, image)
    if sizes == 1 or min(image.shape) < _LEAST_HALVED:
        return pilot
    height, width = ((side + 1) // 2 for side in image.shape)
    low, low_of_pilot = scipy.fft.dctn(np.stack([image, pilot]), axes=(1, 2), norm="ortho")[:, :height, :width]
    change = scipy.fft.dctn(_pilot(scipy.fft.idctn(low, norm="ortho"), sizes - 1), norm="ortho") - low_of_pilot
    change *= _taper(height)[:, None] * _taper(width)
    return pilot + scipy.fft.idctn(change, s=image.shape, norm="ortho")


def _taper(count: int) -> Array:
    return np.clip(2 - 2.5 * np.arange(count, dtype=np.float32) / count, 0, 1)
