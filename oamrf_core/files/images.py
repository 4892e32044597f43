"""A user's picture as floats in [0, 1], at the size asked for."""

import math
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from PIL import Image

from oamrf_core._support.limits import check_pixels
from oamrf_core.arrays import Array, Shape, numeric_array, real_array
from oamrf_core.errors import InputError
from oamrf_core.files.formats.pictures import PICTURE_TYPES, check_picture_size, pages
from oamrf_core.files.sources import NPY_MAGIC, Source, npy_header, opened, peek, read_npy, source_name

IMAGE_TYPES = (*PICTURE_TYPES, "npy")

Crop = tuple[float, float, float, float]

_LUMA = np.array([0.299, 0.587, 0.114])
_SENSOR_BITS = (1, 8, 10, 12, 14, 16)
_FAINTEST_WHITE = 1 / 255  # floats that stay below this are in other units, such as watts
_OVERSAMPLING = 4  # coarse shrinking stops this far above the size asked for, where it cannot be told from exact


@dataclass(frozen=True)
class Picture:
    """``notes`` say how the values were scaled, and what else a user might not expect."""

    pixels: Array
    notes: tuple[str, ...]

    @property
    def is_ink_on_paper(self) -> bool:
        """Mostly light, with dark marks that are long and thin: sparse in pixels only once it is inverted."""
        from scipy.ndimage import distance_transform_edt

        grey = self.pixels @ _LUMA if self.pixels.ndim == 3 else self.pixels
        paper = np.median(grey)
        if paper <= 0.6 or np.mean(grey > 0.8 * paper) <= 0.65 or grey.min() >= 0.75 * paper:
            return False
        marks = grey < (paper + grey.min()) / 2
        # Area over the square of the greatest half-width: π for a disc, about 10 for a figure, 4 L / w for a stroke.
        return bool(marks.sum() > 16 * distance_transform_edt(marks).max() ** 2)


def load_image(
    source: Source | Array,
    size: int | Shape | None = None,
    *,
    colour: bool = False,
    crop: Crop | None = None,
    invert: bool = False,
) -> Array:
    """Read a picture as (height, width) floats in [0, 1].

    Parameters
    ----------
    source
        A path, bytes, a binary file or an array: PNG, JPEG, TIFF, BMP, GIF, WebP, HEIC or .npy.
    size
        One side of a square, or (height, width). The centre is cut to those proportions. None keeps the size.
    colour
        Return (height, width, 3) if the picture has colour.
    crop
        (left, top, right, bottom) as shares of the upright picture, from 0 to 1. It applies before ``size``.
    invert
        Swap black and white.
    """
    return read_picture(source, size, colour=colour, crop=crop, invert=invert).pixels


def read_picture(
    source: Source | Array,
    size: int | Shape | None = None,
    *,
    colour: bool = False,
    crop: Crop | None = None,
    invert: bool = False,
    at_most: int | None = None,
) -> Picture:
    """``load_image``, with notes on what was done. Without a size, ``at_most`` caps the shorter side."""
    shape, shares = _checked_size(size), _checked_crop(crop)

    def spare(full: Shape) -> int:
        sides = tuple(part.stop - part.start for part in _window(full, shares, shape))
        wanted = _OVERSAMPLING * shape[0] if shape else _within(sides, at_most)[0]
        return max(1, sides[0] // wanted)

    if isinstance(source, np.ndarray):
        name, stored, is_8_bit = "The image", source, False
    else:
        name = source_name(source)
        with opened(source) as stream, closing(pages(stream, name, spare)) as decoded:
            if is_array := peek(stream, len(NPY_MAGIC)) == NPY_MAGIC:
                check_picture_size(name, math.prod(sorted(npy_header(stream)[0])[-2:]))
            stored = read_npy(stream, name) if is_array else next(decoded)
        is_8_bit = stored.dtype == np.uint8 and not is_array

    notes: list[str] = []
    stored = _with_channels(stored, name)
    is_mask = stored.dtype == np.uint8 and stored.max() <= 1
    black, white = (0.0, 255.0) if is_8_bit and not is_mask else _levels(stored, name, notes)
    window = stored[_window(stored.shape[:2], shares, shape)]
    pixels = _shades(window, colour)
    pixels -= black
    pixels /= white - black
    if window.shape[2] in (2, 4):
        pixels = _flattened(pixels, window[..., -1:], notes)
    pixels = _resized(pixels[..., 0] if pixels.shape[2] == 1 else pixels, shape or _within(window.shape, at_most))
    np.clip(pixels, 0, 1, out=pixels)
    if np.ptp(pixels) < 1e-6:
        notes.append("The picture is one flat shade, so there is no detail to recover.")
    return Picture(1 - pixels if invert else pixels, tuple(notes))


def _checked_size(size: Any) -> Shape | None:
    if size is None:
        return None
    sides = tuple(size) if isinstance(size, tuple | list) else (size, size)
    if len(sides) != 2 or not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
        raise InputError(f"size cannot be {size!r}", "give a positive whole number, or (height, width)")
    height, width = map(int, sides)
    check_pixels(height, width)
    return height, width


def _checked_crop(crop: Any) -> Crop:
    if crop is None:
        return 0, 0, 1, 1
    if isinstance(crop, tuple | list) and len(crop) == 4 and all(isinstance(share, Real) for share in crop):
        left, top, right, bottom = crop
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    raise InputError(f"crop cannot be {crop!r}", "give (left, top, right, bottom) from 0 to 1, enclosing some area")


def _window(full: tuple[int, ...], crop: Crop, shape: Shape | None) -> tuple[slice, slice]:
    """The rows and columns of the crop, cut about its centre to the proportions of ``shape``."""
    edges = np.reshape(crop, (2, 2))[:, ::-1] * full
    extent = edges[1] - edges[0]
    if shape:
        extent = np.min(extent / shape) * np.array(shape)
    sides = np.maximum(1, np.rint(extent)).astype(int)
    top, left = np.clip(edges.mean(axis=0) - sides / 2 + 1e-9, 0, full - sides).astype(int).tolist()
    return slice(top, top + int(sides[0])), slice(left, left + int(sides[1]))


def _within(sides: tuple[int, ...], at_most: int | None) -> Shape:
    scale = min(1, at_most / min(sides[:2])) if at_most else 1
    return round(scale * sides[0]), round(scale * sides[1])


def _shades(window: Array, colour: bool) -> Array:
    """A new array of floats with three planes if colour is wanted and there is some, otherwise with one."""
    if window.shape[2] < 3 or all(np.array_equal(window[..., 0], window[..., plane]) for plane in (1, 2)):
        return window[..., :1].astype(np.float64)
    if colour:
        return window[..., :3].astype(np.float64)
    grey = window[..., :1] * _LUMA[0]
    for plane in (2, 1):  # one at a time, since @ would copy all three as floats
        grey += window[..., plane, None] * _LUMA[plane]
    return grey


def _with_channels(stored: Array, name: str) -> Array:
    pixels = numeric_array(stored, name)
    pixels = pixels[0] if pixels.ndim == 4 and len(pixels) == 1 else pixels  # a batch of one
    if pixels.ndim == 2:
        return pixels[..., None]
    if pixels.ndim == 3 and min(pixels.shape[2], pixels.shape[0]) <= 4:
        return pixels if pixels.shape[2] <= 4 else np.moveaxis(pixels, 0, -1)
    raise InputError(f"{name} has shape {pixels.shape}", "give one image, as (height, width) or (height, width, 3)")


def _levels(stored: Array, name: str, notes: list[str]) -> tuple[float, float]:
    """The values that stand for black and white."""
    values = real_array(stored, name) if stored.dtype.kind in "fc" else stored
    shades = values[..., :-1] if values.shape[2] in (2, 4) else values
    black, white = min(0.0, float(shades.min())), float(shades.max())
    if black == 0 and (white == 0 or _FAINTEST_WHITE <= white <= 1):
        return 0.0, 1.0
    if black == 0 and stored.dtype.kind in "iu":
        white = next((2.0**bits - 1 for bits in _SENSOR_BITS if white < 2**bits), white)
    white = white if white > black else 0.0
    notes.append(f"The values were scaled so that {black:g} is black and {white:g} is white.")
    return black, white


def _flattened(pixels: Array, alpha: Array, notes: list[str]) -> Array:
    """Lay a transparent picture on white, or on black if it is itself all but white."""
    peak = float(alpha.max())
    if not any(peak == 2**bits - 1 for bits in _SENSOR_BITS):  # no part is opaque
        peak = 65535 if alpha.dtype == np.uint16 or peak > 255 else 255 if peak > 1 else 1
    opacity = alpha / peak
    if opacity.min() == 1 or not opacity.any():  # programs that make no use of the channel may leave it at 0
        return pixels
    is_white = np.sum(pixels.mean(axis=2, keepdims=True) * opacity) > 0.9 * opacity.sum()
    notes.append(f"Transparent parts were made {'black' if is_white else 'white'}.")
    return pixels * opacity + (0 if is_white else 1 - opacity)


def _resized(pixels: Array, shape: Shape) -> Array:
    if pixels.shape[:2] == shape:
        return pixels
    if pixels.ndim == 3:
        return np.dstack([_resized(pixels[..., plane], shape) for plane in range(3)])
    # Hamming's kernel does not ring, so a blank background stays exactly zero.
    plane = Image.fromarray(pixels.astype(np.float32))
    return np.asarray(plane.resize(shape[::-1], Image.Resampling.HAMMING), np.float64)
