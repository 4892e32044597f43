"""A sampling mask with its samples, in pixels or in k-space."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from oamrf_core.arrays import Array, require_finite, rms
from oamrf_core.errors import InputError
from oamrf_core.files.layout.disambiguation import settle
from oamrf_core.files.layout.load_options import ORDERS, Ambiguous, LoadOptions
from oamrf_core.files.sources import dimensions
from oamrf_core.problem import Problem
from oamrf_core.sensing.masks import kspace_samples, pixel_operator

MASKS = {"pixels": "A mask of pixels", "k-space": "A mask of k-space"}
ORIGINS = ("corner", "centre")

_DARK_BORDER = 0.3  # of the middle's brightness
_COMPLEX_SCENE = 0.2  # of the samples' size: what no real image explains


def find_mask(matrices: dict[str, Any], measurements: dict[str, Any], how: LoadOptions) -> tuple[Array, Array] | None:
    """The mask and its samples, if the candidates for A and y hold such a pair."""
    found = {
        name: (A, y)
        for (key, A), (name, y) in product(matrices.items(), measurements.items())
        if A is not y and _is_mask_of(A, y, is_stated=bool(how.sensing) or "mask" in key.lower())
    }
    if len(found) > 1:
        raise Ambiguous("More than one variable could be the mask's samples", "y_name", list(found))
    if how.sensing and not found:
        raise InputError("A is no mask of y", "give a mask of 0 and 1, with a y of its shape or a value for each 1")
    return next(iter(found.values()), None)


def polarised(mask: Array, measurements: dict[str, Any], notes: list[str]) -> Array:
    """A mask from a TIFF that calls 0 white, which tifffile does unasked: its black is sampled if that fits y."""
    for y in measurements.values():
        grids = _grids(y, mask.shape)
        if y.size == np.count_nonzero(~mask) if grids is None else not np.nan_to_num(grids[:, mask != 0]).any():
            notes.append("The TIFF calls 0 white. Going by the samples, 0 is left out.")
            return ~mask
    return mask


def _is_mask_of(A: Any, y: Any, is_stated: bool) -> bool:
    """Whether y has a value for each point of a mask A, or is a whole grid that is blank off the mask."""
    if not (isinstance(A, np.ndarray) and isinstance(y, np.ndarray) and A.ndim == 2 and min(A.shape) > 1):
        return False
    grids = _grids(y, A.shape)
    if grids is None and (y.size != max(y.shape, default=0) or y.size in (1, 2, *A.shape)):
        return False
    mask = A != 0
    if not mask.any() or (A[mask] != A[mask][0]).any():
        return False
    if grids is None:
        return bool(y.size == mask.sum())
    return is_stated or np.iscomplexobj(y) or not (mask.all() or np.nan_to_num(grids[:, ~mask]).any())


def by_mask(A: Array, y: Array, given: LoadOptions, usual_order: str, notes: list[str]) -> tuple[Problem, LoadOptions]:
    mask, grids = A != 0, _grids(y, A.shape)
    sensing = given.sensing if given.sensing in MASKS else "k-space" if np.iscomplexobj(y) else "pixels"
    shape = given.shape or (y.shape if y.shape == (*A.shape, 3) else A.shape)
    if shape[:2] != A.shape:
        raise InputError(f"The mask is {dimensions(A.shape)}", "give that shape, or none")
    notes.append(f"A is read as a mask of {sensing}, with {mask.sum():,} of its {mask.size:,} points sampled.")
    require_finite(y if grids is None else grids[:, mask], "y")

    def filled(order: Any) -> Array:
        if grids is not None:
            return np.where(mask, grids, 0)
        values = np.zeros(mask.size, np.result_type(y, float))
        values[mask.ravel(order)] = y.ravel()
        return values.reshape(mask.shape, order=order)[None]

    orders = sorted(ORDERS, key=usual_order.__ne__)[: 1 + (grids is None)]
    given = replace(given, sensing=sensing, shape=shape)
    if sensing == "pixels":
        pixels = pixel_operator(mask)
        return settle(
            given,
            {"order": orders},
            lambda how: Problem(pixels, filled(how.order)[:, mask], shape, dark_level=how.dark_level),
            notes,
        )

    spectrum = filled(given.order or usual_order)[0]
    distance, power = np.hypot(*np.ix_(*map(np.fft.fftfreq, mask.shape))), np.abs(spectrum) ** 2
    is_centred = bool(
        np.sum(power * np.fft.fftshift(distance)) < np.sum(power * distance)
    )  # low frequencies are strong
    points: Array = mask if is_centred else np.fft.fftshift(mask)
    is_unitary = np.abs(spectrum).max() <= np.sqrt(mask.size)
    notes.append(
        f"Zero frequency is at the {ORIGINS[is_centred]}, and the transform is taken to be "
        f"{'unitary' if is_unitary else 'unscaled, as from fft2'}."
    )

    def build(how: LoadOptions) -> Problem:
        spectra = filled(how.order) / (1 if is_unitary else np.sqrt(mask.size))
        spectra = spectra if is_centred else np.fft.fftshift(spectra, (-2, -1))
        if how.origin == "centre":
            down, across = (np.fft.fftshift(np.fft.fftfreq(side)) * (side // 2) for side in mask.shape)
            spectra = spectra * np.exp(-2j * np.pi * np.add.outer(down, across))
        fourier, values = kspace_samples(points, spectra[:, points])
        fitted = np.fft.fftshift(np.fft.fft2(fourier.backward(values[0]).reshape(mask.shape), norm="ortho"))
        if rms(np.abs(fitted - spectra[0])[points]) > _COMPLEX_SCENE * rms(np.abs(spectra[0, points])):
            raise InputError("This k-space is not that of a real image", "take the image's phase out first")
        return Problem(fourier, values, shape, dark_level=None)

    origins = _likely_origins(np.fft.ifft2(np.fft.ifftshift(spectrum)).real) if is_centred else ORIGINS[:1]
    return settle(given, {"order": orders[:1], "origin": origins}, build, notes)


def _grids(y: Array, shape: tuple[int, ...]) -> Array | None:
    """``y`` as (frames or colours, height, width), if it is on the mask's grid."""
    if y.ndim > 3 or shape not in (y.shape[-2:], y.shape[:2]):
        return None
    return y.reshape(-1, *shape) if y.shape[-2:] == shape else np.moveaxis(y, 2, 0)


def _likely_origins(zero_filled: Array) -> tuple[str, ...]:
    """The wrong origin puts the picture's border in its middle. A scan's border is dark; a photograph's is a seam."""
    lines = [np.hstack([z[[0, -1]], z.T[[0, -1]]]) for z in (zero_filled, np.fft.fftshift(zero_filled))]
    light, seam = [abs(pair.mean()) for pair in lines], [rms(pair[0] - pair[1]) for pair in lines]
    is_corner = light[0] < light[1] if min(light) < _DARK_BORDER * max(light) else seam[0] > seam[1]
    return ORIGINS if is_corner else ORIGINS[::-1]
