"""Parallel-beam tomography: a matrix-free Radon transform, and filtered back-projection.

The model is distance-driven: a pixel casts a shadow of width max(|cos|, |sin|), which the two bins under it share. So
the shadows of a line of pixels tile the detector, and the next line's are the same but for a shift. Cut the detector
into cells as wide as a shadow, and a line is projected by adding it to a run of cells, which vectorises. No cell is
wider than a bin, so it has one part in each of at most two.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from oamrf_core._support.caching import cached_property
from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array, Shape
from oamrf_core.errors import InputError
from oamrf_core.sensing.operators import Operator

MAX_CELLS = 6_000_000
"""Views times (height + width): 720 views of the largest image."""

_GRAZING = 1e-6  # of a bin: an overlap this small is rounding


class _Views(NamedTuple):
    """The views that are projected row by row, or those that are projected column by column.

    Attributes
    ----------
    shifts
        (views, lines): where each line's first shadow starts, in cells.
    edges
        (views, cells): how far into each cell its first bin ends; 1 if it lies in one bin.
    rays
        (views, 2, cells): the entry of y for each cell's part before that edge, and for its part after.
    """

    shifts: Array
    edges: Array
    rays: Array


class Radon(Operator):
    """Sums along parallel rays one pixel wide, view by view. Rays that miss the image are left out.

    At an angle of 0 degrees the rays run down the columns, and angles turn as in scikit-image.

    Attributes
    ----------
    hits
        Which entries of the sinogram (views, bins) are measured. y lists them row by row.
    """

    def __init__(self, image_shape: Shape, angles: Array) -> None:
        height, width = self.image_shape = image_shape
        if len(angles) * (height + width) > MAX_CELLS:
            most = MAX_CELLS // (height + width)
            raise InputError(
                f"{len(angles):,} views of {height} x {width} pixels are too many", f"use at most {most:,}"
            )
        self.angles = angles
        first, counts = ray_spans(image_shape, angles)
        bins = np.arange(first.min(), (first + counts).max())
        self.hits = (bins >= first[:, None]) & (bins < (first + counts)[:, None])
        super().__init__(int(counts.sum()), height * width)

        # How far a shadow moves for a pixel across, and for one down; where the centre's falls; the view's span of y.
        across, down = np.cos(np.radians(angles)), -np.sin(np.radians(angles))
        detector = np.array([width / 2 - first, np.cumsum(counts) - counts, counts])
        by_row = np.abs(across) >= np.abs(down)
        self._by_row = _views((height, width), across[by_row], down[by_row], detector[:, by_row])
        self._by_column = _views((width, height), down[~by_row], across[~by_row], detector[:, ~by_row])

    def forward(self, x: Array) -> Array:
        image, y = x.reshape(self.image_shape), np.zeros(self.shape[0])
        for lines, views in ((image, self._by_row), (image.T, self._by_column)):
            padded = np.zeros((lines.shape[0], lines.shape[1] + 2))
            padded[:, 1:-1] = lines
            _project(padded, *views, y)
        return y

    def backward(self, y: Array) -> Array:
        y = np.array(y, float).reshape(self.shape[0])
        rows, columns = np.zeros(self.image_shape), np.zeros(self.image_shape[::-1])
        _back_project(y, *self._by_row, rows)
        _back_project(y, *self._by_column, columns)
        return (rows + columns.T).ravel()

    @cached_property
    def column_energies(self) -> Array:
        down, across = (np.arange(side) - (side - 1) / 2 for side in self.image_shape)
        energies = np.zeros(self.image_shape)
        for cos, sin in zip(np.cos(np.radians(self.angles)), np.sin(np.radians(self.angles)), strict=True):
            shadow = max(abs(cos), abs(sin))
            ends = across * cos + (len(across) + shadow) / 2 - down[:, None] * sin
            share = np.minimum((ends - np.floor(ends)) / shadow, 1)  # of the shadow, in the bin where it ends
            energies += share**2 + (1 - share) ** 2
        return energies.ravel()

    def sinogram(self, y: Array) -> Array:
        """y as (views, bins), with zeros for the rays that miss the image."""
        sinogram = np.zeros(self.hits.shape)
        sinogram[self.hits] = y
        return sinogram

    def filtered_back_projection(self, y: Array) -> Array:
        """Ramp-filter each view and smear it back. Every view weighs the same, and together they weigh a half turn."""
        bins = self.hits.shape[1]
        size = scipy.fft.next_fast_len(2 * bins, real=True)
        # The ramp is sampled in space: sampling it in frequency would lose the image's mean.
        lag = np.minimum(np.arange(size), size - np.arange(size))
        ramp = np.where(lag % 2, -1 / (np.pi * np.maximum(lag, 1)) ** 2, (lag == 0) / 4)
        filtered = scipy.fft.irfft(scipy.fft.rfft(self.sinogram(y), size) * scipy.fft.rfft(ramp), size)[:, :bins]
        return self.backward(filtered[self.hits]) * np.pi / len(self.angles)


def ray_spans(shape: Shape, angles: Array) -> tuple[Array, Array]:
    """For each view, the first bin that the image's shadow falls on, and how many it falls on."""
    cos, sin = np.abs(np.cos(np.radians(angles))), np.abs(np.sin(np.radians(angles)))
    reach = ((shape[1] - 1) * cos + (shape[0] - 1) * sin + np.maximum(cos, sin)) / 2 - _GRAZING
    first = np.floor(shape[1] / 2 - reach).astype(int)
    return first, np.ceil(shape[1] / 2 + reach).astype(int) - first


def _views(shape: Shape, along: Array, between: Array, detector: Array) -> _Views:
    """For ``shape`` (lines, pixels), where shadows move by ``along`` for each pixel and ``between`` for each line."""
    lines, length = shape
    along, between, (centre, first_ray, rays) = along[:, None], between[:, None], detector[..., None]
    shifts = (centre + (np.arange(lines) - (lines - 1) / 2) * between) / along - length / 2
    origin = shifts.min(axis=1, keepdims=True)
    starts = (origin + np.arange(lines + length + 1)) * along  # of the cells, in bins
    bins = np.floor(starts)
    edges = np.minimum((bins + (along > 0) - starts) / along, 1)
    parts = [first_ray + np.clip(part, 0, rays - 1) for part in (bins, bins + np.sign(along))]
    return _Views(shifts - origin, edges, np.stack(parts, axis=1).astype(np.uint32))


@kernel
def _shares(edge: float, joint: float) -> tuple[float, float, float, float]:
    """Two shadows meet at ``joint`` in a cell. The first one's lengths before and after the edge, then the second's."""
    both = min(edge, joint)
    return both, joint - both, edge - both, 1 - max(edge, joint)


# Indices are unsigned, and no slices are taken, or the inner loops would take four times as long.
@kernel
def _project(padded: Array, shifts: Array, edges: Array, rays: Array, y: Array) -> None:
    """Add to y the projections of lines that have a zero at each end."""
    for view in range(len(shifts)):
        before, after = np.zeros(edges.shape[1]), np.zeros(edges.shape[1])
        for line in range(len(padded)):
            start = np.uint32(shifts[view, line])
            joint = shifts[view, line] - start
            for i in range(padded.shape[1] - 1):
                cell, first, second = np.uint64(start + i), padded[line, i], padded[line, i + 1]
                a, b, c, d = _shares(edges[view, cell], joint)
                before[cell] += a * first + c * second
                after[cell] += b * first + d * second
        for part, sums in enumerate((before, after)):
            for i in range(len(sums)):
                y[rays[view, part, i]] += sums[i]


@kernel
def _back_project(y: Array, shifts: Array, edges: Array, rays: Array, lines: Array) -> None:
    """Add the adjoint of ``_project`` to ``lines``."""
    before, after = np.empty(edges.shape[1]), np.empty(edges.shape[1])
    for view in range(len(shifts)):
        for i in range(len(before)):
            before[i], after[i] = y[rays[view, 0, i]], y[rays[view, 1, i]]
        for line in range(len(lines)):
            start = np.uint32(shifts[view, line])
            joint = shifts[view, line] - start
            for i in range(lines.shape[1]):
                cell, following = np.uint64(start + i), np.uint64(start + i + 1)
                _, _, c, d = _shares(edges[view, cell], joint)
                a, b, _, _ = _shares(edges[view, following], joint)
                lines[line, i] += c * before[cell] + d * after[cell] + a * before[following] + b * after[following]
