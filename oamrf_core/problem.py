"""A recovery problem: checked and conditioned once, for every solver."""

from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oamrf_core._support.limits import check_matrix, check_pixels
from oamrf_core._support.notebook import figures
from oamrf_core._support.probes import gaussian_probe
from oamrf_core.arrays import Array, image_shape, numeric_array, real_array, require_finite, rms
from oamrf_core.conditioning.pipeline import Conditioned, condition
from oamrf_core.conditioning.rows import pattern
from oamrf_core.conditioning.weights import CAPPED_NOTE, capped, harmonic_mean
from oamrf_core.errors import InputError
from oamrf_core.sensing.operators import Matrix, Operator, as_operator

# Brightness and two colour differences. It is orthonormal, so white noise stays white, and it gathers the detail in
# one channel, which stands further above the noise than red, green or blue does.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])

GivenLevel = Literal["auto"] | float | None

COMPLEX_NOTE = "A is complex; its real and imaginary parts count as separate measurements of a real image."


class Readings(NamedTuple):
    """A problem in real rows. ``y``, less any known dark level, and ``weights`` have a row for each frame or colour."""

    A: Operator
    y: Array
    weights: Array
    is_complex: bool


class Problem:
    """Measurements ``y = A @ image.ravel() + noise`` of a real image.

    Parameters
    ----------
    A
        M x N: an array, a sparse matrix, or a SciPy or PyLops operator; real or complex, in any units.
    y
        M measurements, or one row of them for each frame. For colour, three rows: red, green and blue.
    shape
        (height, width), or (height, width, 3) for colour.
    weights
        How far each reading is to be trusted: the inverse of its noise variance, up to a common factor. 0 leaves a
        reading out. M values, or as many as y has.
    dark_level
        A constant that the detector adds to every reading: its value, None if there is none, or "auto" to look for one.
    truth, noise_std
        The true image and noise level, where they are known. Scores use them; of the solvers only ``oracle`` does.
    mend
        Whether a run may find and mend outliers, dropped and clipped readings, and drift.

    Attributes
    ----------
    notes
        What conditioning found and did, in sentences.
    readings
        A, y and the weights in real rows, before conditioning.
    parts, conditioned
        What solvers are given, and the first of those parts. There is only one unless the frames' weights differ.
    """

    def __init__(
        self,
        A: Any,
        y: ArrayLike,
        shape: Any,
        weights: ArrayLike | None = None,
        dark_level: GivenLevel = "auto",
        *,
        truth: ArrayLike | None = None,
        noise_std: float | None = None,
        mend: bool = True,
    ) -> None:
        self.A, self.shape, self.noise_std = A, image_shape(shape), noise_std
        height, width = self.grid = self.shape[0], self.shape[1]
        check_pixels(height, width)
        operator, is_complex = as_operator(A)
        rows, columns = operator.shape[0] // (1 + is_complex), operator.shape[1]
        if columns != height * width:
            cure = "transpose A" if rows == height * width else "give the height and width that the patterns have"
            raise InputError(f"A has {columns} columns, but shape {height} x {width} has {height * width} pixels", cure)

        frames = as_frames(y, operator, is_complex)
        if self.is_colour and len(frames) != 3:
            raise InputError(
                f"The shape is in colour, but y has {len(frames)} rows", "give three rows: red, green and blue"
            )
        self.y = frames[0] if len(frames) == 1 else frames
        self.image_shape = self.shape if self.is_colour or len(frames) == 1 else (len(frames), height, width)
        self.truth = None if truth is None else real_array(truth, "truth")
        if self.truth is not None and self.truth.shape != self.image_shape:
            raise InputError(f"truth has shape {self.truth.shape}", f"give an image of shape {self.image_shape}")

        self.weights = None if weights is None else _checked_weights(weights, frames.shape)
        self.dark_level = _checked_dark_level(dark_level)
        self.mend = bool(mend)

        real = real_rows(frames - self.dark_level if isinstance(self.dark_level, float) else frames)
        trust, notes = np.ones(real.shape[1]), [COMPLEX_NOTE] * is_complex
        if self.weights is not None:
            given = np.tile(self.weights, 1 + is_complex)
            real = np.where(given > 0, real, 0)
            if given.ndim == 1:  # frames that share their weights share a cap, and so one conditioned A
                trust = capped(operator, np.abs(real).max(axis=0), given)
            else:
                trust = np.array([capped(operator, *frame) for frame in zip(real, given, strict=True)])
            notes += [CAPPED_NOTE] * bool((trust < given).any())
        self.readings = Readings(operator, real, np.broadcast_to(trust, real.shape), is_complex)
        self.parts = self._condition()
        self.conditioned = self.parts[0]
        self.notes = self._own_notes = (*dict.fromkeys(notes + [note for part in self.parts for note in part.notes]),)

    def _condition(self) -> list[Conditioned]:
        """All channels as one part; or, if the frames have different weights, a part for each."""
        A, y, weights, _ = self.readings
        conditioned = partial(condition, A, seek_dark_level=self.dark_level == "auto")
        if self.is_colour:
            return [conditioned(_OPPONENT @ y, harmonic_mean(weights))]
        if (weights == weights[0]).all():
            return [conditioned(y, weights[0])]
        if isinstance(A, Matrix) and not A.is_sparse:
            check_matrix(y.size, A.shape[1])
        return [conditioned(frame[None], own) for frame, own in zip(y, weights, strict=True)]

    def replace(self, **changes: Any) -> "Problem":
        """A new problem with some of the constructor's arguments changed, such as ``y`` or ``dark_level``.

        Notes that were added to this one, on how its file was read, go with it.
        """
        names = "A", "y", "shape", "weights", "dark_level", "truth", "noise_std", "mend"
        changed = Problem(**{name: getattr(self, name) for name in names} | changes)
        changed.notes = (*(note for note in self.notes if note not in self._own_notes), *changed.notes)
        return changed

    def with_readings(self, y: Array) -> "Problem":
        """A copy with mended readings, given as ``readings.y`` has them. It is not mended again."""
        if self.readings.is_complex:
            y = y[:, : self.y.shape[-1]] + 1j * y[:, self.y.shape[-1] :]
        return self.replace(y=y + self.dark_level if isinstance(self.dark_level, float) else y, mend=False)

    @property
    def dark_level_in_doubt(self) -> float | None:
        """A constant in y that may be a dark level or a bright corner pixel, if there is one; see ``alternative``."""
        return self.conditioned.dark_level_in_doubt

    def alternative(self) -> "Problem | None":
        """The same readings with ``dark_level_in_doubt`` read the other way; None if nothing is in doubt."""
        if self.dark_level_in_doubt is None:
            return None
        level = self.dark_level_in_doubt / (3**0.5 if self.is_colour else 1)  # the brightness is (R + G + B) / √3
        return self.replace(dark_level=None if self.conditioned.ignores_dark_level else level)

    @property
    def is_colour(self) -> bool:
        return len(self.shape) == 3

    def channels(self, image: Array) -> Array:
        """An image as the flat channels that are solved one by one: one a frame, or brightness and two of colour."""
        pixels = self.grid[0] * self.grid[1]
        return _OPPONENT @ image.reshape(pixels, 3).T if self.is_colour else image.reshape(-1, pixels)

    def frames(self, image: Array) -> Array:
        """An image as flat rows that match those of y: one for each frame, or red, green and blue."""
        return (np.moveaxis(image, 2, 0) if self.is_colour else image).reshape(len(self.readings.y), -1)

    def frame_label(self, index: int) -> str:
        """How a note on one row of y starts; empty if there is no other."""
        if self.is_colour:
            return ("Red: ", "Green: ", "Blue: ")[index]
        return f"Frame {index + 1}: " if self.y.ndim > 1 else ""

    def assemble(self, channels: Array, *, variances: bool = False) -> Array:
        """The inverse of ``channels``, for their values or for their variances."""
        if self.is_colour:
            channels = channels.T @ (_OPPONENT**2 if variances else _OPPONENT)
        return channels.reshape(self.image_shape)

    def _repr_html_(self) -> str:
        A, y = self.conditioned.A, self.conditioned.y
        back = A.backward(y[0]).reshape(self.grid)
        pictures = {
            "A pattern": pattern(self.readings.A, self.readings.A.shape[0] // 2).reshape(self.grid),
            "Back-projection": back,
        }
        if self.truth is not None:
            pictures = {"Truth": self.still(self.truth)} | pictures
        return figures(pictures, [repr(self), *self.notes])

    def still(self, image: Array) -> Array:
        """An image of this problem as one picture: itself, or its first frame."""
        return image if image.shape == self.shape else image[0]

    def __repr__(self) -> str:
        return f"Problem({self.y.shape[-1]} measurements, image of shape {self.image_shape})"


def as_frames(y: ArrayLike, A: Operator, is_complex: bool) -> Array:
    """A user's y, checked against what ``as_operator`` made of A, with a row for each frame."""
    rows = A.shape[0] // (1 + is_complex)
    values = numeric_array(y, "y")
    require_finite(values, "y")
    if is_complex and values.dtype.kind != "c" and values.any() and _has_imaginary_part(A):
        raise InputError(
            "A is complex but y is real, so y's phase is missing",
            "give the complex y, or the real part of A if that is what was measured",
        )
    if values.dtype.kind == "c" and not is_complex:
        if values.imag.any():
            raise InputError(
                "y is complex but A is real, so the image would be complex", "give the complex A, or a real y"
            )
        values = values.real
    frames = np.atleast_2d(values.squeeze())
    if frames.ndim == 2 and frames.shape[1] != rows:
        frames = frames.T
    if frames.ndim != 2 or frames.shape[1] != rows:
        raise InputError(f"y has shape {values.shape}, but A has {rows} rows", "give one measurement for each row of A")
    return frames.astype(np.complex128 if is_complex else np.float64)


def real_rows(frames: Array) -> Array:
    """Complex measurements as their real parts, then their imaginary ones, to match the rows of ``as_operator``."""
    return np.hstack([frames.real, frames.imag]) if np.iscomplexobj(frames) else frames


def _checked_weights(weights: ArrayLike, shape: tuple[int, ...]) -> Array:
    """A user's weights as M values, or as a row for each frame."""
    values = real_array(weights, "weights").squeeze()
    if values.shape != shape and values.shape == shape[::-1]:
        values = values.T
    if np.atleast_1d(values).shape not in (shape, shape[1:]):
        raise InputError(f"weights has shape {values.shape}", f"give one weight for each of the {shape[1]} readings")
    if values.min() < 0 or not np.atleast_2d(values).any(axis=1).all():
        raise InputError(
            "weights are negative, or all zero", "give 1 / variance for each reading, or 0 to leave it out"
        )
    return np.atleast_1d(values)


def _checked_dark_level(level: Any) -> GivenLevel:
    if level is None or (isinstance(level, str) and level == "auto"):
        return None if level is None else "auto"
    if not isinstance(level, Real) or isinstance(level, bool) or not np.isfinite(float(level)):
        raise InputError(f"dark_level is {level!r}", 'give "auto", None, or its value in the units of y')
    return float(level)


def _has_imaginary_part(A: Operator) -> bool:
    real, imaginary = np.split(A.forward(gaussian_probe(A.shape[1])), 2)
    return rms(imaginary) > 1e-6 * rms(real)
