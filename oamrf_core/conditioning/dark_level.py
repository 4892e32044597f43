"""A constant that the detector adds to every reading."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import lsqr

from oamrf_core._support.caching import cached_property
from oamrf_core._support.probes import gaussian_probe
from oamrf_core.arrays import Array, rms
from oamrf_core.conditioning.rows import has_wide_patterns, median
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.operators import Functions, Matrix, Operator, weighted_rows

FEWEST_ROWS = 64
"""With fewer readings than this, chance looks too much like a fault for any to be looked for."""

_FEWEST_BLOCK_ROWS = 12
_SURE_SCORE = 4.5  # standard deviations: clean readings pass this less than once in 10,000 times
_ON_OFF_SPREAD = 0.25  # of the patterns' sums, as a share of their size
_PEAK_RATIO = 30.0  # the largest of millions of squared Gaussian values stays below this many times their mean
_FALSE_GLARE = 2.0  # times the brightest of the other pixels
_DOUBTFUL_GLARE = 0.5
_SKETCH_STEPS = 5  # Hadamard patterns have at most three different singular values

_FOUND_NOTE = "y holds a constant that no image explains, such as the detector's dark level; it was taken out."
_ON_OFF_NOTE = "The patterns have a non-zero mean; it was taken out of A and y alike, and with it any dark level."
_FALSE_PIXEL_NOTE = (
    "y holds a constant that would show as one glaring pixel, such as the detector's dark level; it was taken out."
)


class DarkLevel(NamedTuple):
    """What the readings say of a dark level, and how to keep it out of the image.

    Attributes
    ----------
    note
        What is done and why; empty if the readings are best left as they are.
    needs_centring
        Whether to pass the measurements through ``project_out``, which is exact but costs one of them.
    levels
        Otherwise, what to subtract from each frame.
    in_doubt
        The level (of many frames, the largest) that a bright corner pixel would explain just as well.
    """

    note: str = ""
    needs_centring: bool = False
    levels: Array | float = 0.0
    in_doubt: float | None = None


def find_dark_level(A: Operator, y: Array, used: Array) -> DarkLevel:
    """Look for a dark level in ``y`` (frames x M), among the readings that the mask ``used`` picks."""
    if A.shape[0] < FEWEST_ROWS:
        return DarkLevel()
    patterns, readings, used = _mean_block(A, y, used) if isinstance(A, Blocks) else (A, y, used)
    if not used.all():
        patterns, readings = weighted_rows(patterns, used), readings[:, used]
    if patterns.shape[0] < _FEWEST_BLOCK_ROWS or not readings.any():
        return DarkLevel()
    unit = rms(readings)
    evidence = _Evidence(patterns, readings / unit)
    if rms(evidence.constant) < 1e-4:
        return DarkLevel()  # the patterns all light as many pixels, so a flat image gives a constant
    if evidence.is_on_off():
        return DarkLevel(_ON_OFF_NOTE, needs_centring=True)
    levels, glare = evidence.corner_levels()
    in_doubt = float(unit * levels[np.argmax(np.abs(levels)), 0]) if glare > _DOUBTFUL_GLARE else None
    if glare > _FALSE_GLARE:
        if isinstance(A, Blocks):  # an estimate's error would show in every block
            return DarkLevel(_FALSE_PIXEL_NOTE, needs_centring=True, in_doubt=in_doubt)
        return DarkLevel(_FALSE_PIXEL_NOTE, levels=unit * levels, in_doubt=in_doubt)
    return DarkLevel(_FOUND_NOTE, needs_centring=True) if evidence.is_significant() else DarkLevel(in_doubt=in_doubt)


def project_out(A: Operator, y: Array, constant: Array) -> tuple[Operator, Array]:
    """M - 1 orthonormal combinations of the measurements, none of which sees ``constant``.

    Subtracting an estimate would leave its error in every reading; this costs one measurement and is exact.
    """
    rows, columns = A.shape
    mirror = constant / np.linalg.norm(constant)
    mirror[0] += np.copysign(1, mirror[0])
    mirror /= np.sqrt(abs(mirror[0]))

    def reflected(values: Array) -> Array:
        """Householder's reflection that sends the constant to the first row, less that row."""
        normal = mirror.astype(values.dtype, copy=False)
        change = np.multiply.outer(-normal[1:], normal @ values)
        change += values[1:]
        return change

    def backward(values: Array) -> Array:
        return A.backward(np.append(0, values) - (mirror[1:] @ values) * mirror)

    if isinstance(A, Matrix) and not A.is_sparse:
        return Matrix(reflected(A.entries)), reflected(y.T).T
    return Functions((rows - 1, columns), lambda x: reflected(A.forward(x)), backward), reflected(y.T).T


def _mean_block(A: Blocks, y: Array, used: Array) -> tuple[Operator, Array, Array]:
    """The commonest patterns, their readings averaged over the blocks, and which have any.

    In the average the scene's detail fades, and a dark level does not.
    """
    group, part, seen = max(zip(A.groups, A.split(y * used), A.split(used), strict=True), key=lambda each: each[1].size)
    return Matrix(group.patterns), part.sum(axis=1) / np.maximum(seen.sum(axis=0), 1), seen.sum(axis=0) > 0


class _Evidence:
    """What patterns and their readings (frames x M, of order 1) say of a dark level. Products with A wait for need."""

    def __init__(self, A: Operator, y: Array) -> None:
        self.A, self.y = A, y
        self.rows, self.columns = A.shape
        self.lit = A.flat_field
        self.flat = self.lit / (rms(self.lit) or 1.0)
        self.constant = self._detail(np.ones(self.rows))

    @cached_property
    def _is_wide(self) -> bool:
        """Under masks and blurs, an ordinary image gives a constant."""
        return has_wide_patterns(self.A)

    def is_on_off(self) -> bool:
        """Whether to centre in any case: a constant far too small to tell from brightness still spoils the detail."""
        if np.std(self.flat) >= _ON_OFF_SPREAD or self.rows == self.columns or not self._is_wide:
            return False
        # Without the constant, only the differences between the patterns' sums tell the brightness.
        return bool(np.std(self.lit) > np.std(self.A.fingerprints) / 2) and self._is_like_no_image()

    def is_significant(self) -> bool:
        """Whether the constant is larger than an image would give under these patterns."""
        constant, readings = self.constant / rms(self.constant), self._detail(self.y)
        levels = readings @ constant / self.rows
        spreads = np.maximum(np.std(readings - levels[:, None] * constant, axis=1), 1e-6)
        ratio = np.max(np.abs(levels) / spreads)

        def is_sure(ratio: float) -> bool:
            score = np.sqrt((self.rows - 2) * np.log1p(ratio**2))  # Student's t, as standard deviations
            return bool(score > _SURE_SCORE + np.log10(len(self.y)) / 2)

        if not (is_sure(ratio) and self._is_wide and self._is_like_no_image()):
            return False
        return is_sure(ratio / max(rms(self._back_projection), 1))

    def corner_levels(self) -> tuple[Array, float]:
        """Each frame's dark level, if it is what lights the corner pixel of a Hadamard scan; and that pixel's glare.

        Every pattern lights that pixel, so the readings cannot tell it from a constant. The level is the one that makes
        the median pattern see no detail, and its error stays in that pixel. The glare is the size of the pixel over
        that of the brightest other: 0 under other patterns, and in a field of stars, where it could well be one.
        """
        nothing = np.zeros((len(self.y), 1)), 0.0
        # Beside the all-on pattern, the others see half of the brightness if they are on/off, and none if they are ±1.
        whole = int(np.argmax(np.abs(self.lit)))
        share = median(self.lit) / (self.lit[whole] or 1.0)
        if share > 0.75:
            return nothing
        levels = (np.array([[median(frame)] for frame in self.y]) - share * self.y[:, [whole]]) / (1 - share)
        frame = int(np.argmax(np.abs(levels)))
        level, rest = levels[frame, 0], self.y[frame] - levels[frame]
        detail = np.sort(np.abs(rest - median(rest)))
        if not detail[-1] ** 2 > _PEAK_RATIO * detail[3 * self.rows // 4] ** 2 + 1e-12:
            return nothing  # a picture gathers in a few patterns; stars and noise do not
        gain = self._gain_of_corner()
        if not gain or abs(level / gain) < _DOUBTFUL_GLARE * abs(self.A.brightness(rest)) or not self._is_wide:
            return nothing  # the brightest pixel is no darker than the mean
        glare, picture = (lsqr(self.A, part, iter_lim=_SKETCH_STEPS)[0] for part in (np.full(self.rows, level), rest))
        return levels, float(np.abs(glare).max() / np.abs(picture).max())

    def _gain_of_corner(self) -> float:
        """The entry that every pattern has at one pixel, or 0. Weights that sum to 0 back-project to 0 there."""
        same = np.ones(self.columns, bool)
        for probe in gaussian_probe((2, self.rows)):
            echo = np.abs(self.A.backward(probe - probe.mean()))
            if not (same := same & (echo < 1e-5 * echo.mean())).any():
                return 0.0
        return float(np.abs(self.A.backward(np.ones(self.rows))[same]).max()) / self.rows

    def _is_like_no_image(self) -> bool:
        return bool(np.abs(self._back_projection).max() < np.sqrt(_PEAK_RATIO))

    @cached_property
    def _back_projection(self) -> Array:
        """The image that the constant points to, in units of that which random readings point to."""
        random = self._detail(gaussian_probe(self.rows))
        return self.A.backward(self.constant / rms(self.constant)) / (rms(self.A.backward(random)) or 1.0)

    def _detail(self, values: Array) -> Array:
        """What no flat image explains."""
        return values - (values @ self.flat / self.rows)[..., None] * self.flat
