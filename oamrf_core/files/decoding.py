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
        sideways = picture.getexif().get(_ORIENTATION_TAG, 1) in (5, 6, 7, 8)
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
    """The first page of a TIFF that Pillow would refuse or cut to 8 bits; None for any other."""
    import tifffile

    with tifffile.TiffFile(stream, name="picture.tif") as tiff:
        page = tiff.pages.first
        _check_size(name, page.imagelength * page.imagewidth)
        pillow_reads = page.bitspersample in (1, 2, 4, 8) or (page.samplesperpixel == 1 and page.dtype in ("u2", "f4"))
        if pillow_reads or page.compression not in tifffile.TIFF.DECOMPRESSORS:
            return None
        check_unpacked(name, page.nbytes)
        pixels = page.asarray()
    return np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels


def _check_size(name: str, pixels: int) -> None:
    if pixels > MAX_FILE_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_FILE_PIXELS:,} pixels; save a smaller copy.")
