"""Picture files as upright arrays, at the depth that they were stored in."""

import math
import warnings
from collections.abc import Callable
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from oamrf_core.arrays import Array, Shape
from oamrf_core.errors import InputError
from oamrf_core.files.sources import NPY_MAGIC, check_unpacked, npy_header, peek, read_npy

MAX_FILE_PIXELS = 150_000_000
"""Pixels in a picture file, before it is cropped and resized."""

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION_TAG = 0x0112
_SIDEWAYS = (5, 6, 7, 8)


def decode(stream: IO[bytes], name: str, spare: Callable[[Shape], int]) -> tuple[Array, bool]:
    """The pixels, and whether they are a screen's 8-bit levels.

    ``spare(shape)`` is the factor by which a picture of that shape may be shrunk while it is decoded.
    """
    head = peek(stream, 12)
    if head.startswith(NPY_MAGIC):
        shape, _ = npy_header(stream)
        _check_size(name, math.prod(sorted(shape)[-2:]))
        stream.seek(0)
        return read_npy(stream, name), False
    if head.startswith(_TIFF_MAGIC) and (pixels := _deep_tiff(stream, name)) is not None:
        return pixels, False
    stream.seek(0)
    # Pillow warns of large pictures and odd metadata; the limit here is our own, and metadata is not needed.
    with warnings.catch_warnings(action="ignore"), _open(stream, name, head) as picture:
        _check_size(name, picture.width * picture.height)
        pixels = _pixels(picture, spare)
    return pixels, pixels.dtype == np.uint8


def _open(stream: IO[bytes], name: str, head: bytes) -> Image.Image:
    formats: tuple[str, ...] = _FORMATS
    if head[4:8] == b"ftyp":
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats = ("HEIF",)
    try:
        return Image.open(stream, formats=formats)
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{name} is not a picture that can be read; save it as PNG, JPEG, TIFF, BMP, GIF, WebP, HEIC or .npy."
        ) from None


def _pixels(picture: Image.Image, spare: Callable[[Shape], int]) -> Array:
    if picture.format in ("JPEG", "MPO"):
        sideways = picture.getexif().get(_ORIENTATION_TAG, 1) in _SIDEWAYS
        factor = spare(picture.size if sideways else picture.size[::-1])
        picture.draft(None, (picture.width // factor, picture.height // factor))
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode == "F" or picture.mode.startswith("I"):
        return np.asarray(picture)
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    converted = picture if picture.mode == mode else picture.convert(mode)
    factor = spare(picture.size[::-1])
    return np.asarray(converted.reduce(factor) if factor > 1 else converted)


def _deep_tiff(stream: IO[bytes], name: str) -> Array | None:
    """The first page of a TIFF with 16 bits or more; None for one that is left to Pillow."""
    import tifffile

    with tifffile.TiffFile(stream, name="picture.tif") as tiff:
        page = tiff.pages.first
        _check_size(name, page.imagelength * page.imagewidth)
        if page.bitspersample not in (16, 32, 64) or page.photometric > tifffile.PHOTOMETRIC.RGB:
            return None
        is_negative = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.predictor > tifffile.PREDICTOR.HORIZONTAL:
            # Pillow has these codecs, but swaps the bytes of wide big-endian values twice, and inverts only 8 bits.
            if is_negative or (tiff.byteorder == ">" and page.bitspersample > 16):
                raise InputError(f"{name} is a kind of compressed TIFF that is not read; save it without compression.")
            return None
        check_unpacked(name, page.nbytes)
        pixels, orientation = page.asarray(), page.tags.valueof(_ORIENTATION_TAG, 1)
    pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
    if is_negative:
        pixels = ~pixels if pixels.dtype.kind in "iu" else pixels.max() - pixels
    return _upright(pixels, orientation)


def _upright(pixels: Array, orientation: int) -> Array:
    turned = pixels.swapaxes(0, 1) if orientation in _SIDEWAYS else pixels
    return turned[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _check_size(name: str, pixels: int) -> None:
    if pixels > MAX_FILE_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_FILE_PIXELS:,} pixels; save a smaller copy.")
