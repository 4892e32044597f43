"""Which coefficients tend to be large together in a transform, though they are not next to each other."""

import numpy as np

from oamrf_core.arrays import Array, Shape
from oamrf_core.transforms.bases import Basis
from oamrf_core.transforms.neighbourhood import Neighbourhood
from oamrf_core.transforms.wavelets import Wavelet

_DCT_REACH = 12


def distant_neighbours(basis: Basis) -> Neighbourhood | None:
    """A symmetric graph that shares no edge with ``basis.neighbourhood``. Pixels and chains have none."""
    if isinstance(basis, Wavelet):
        return _family(basis)
    return Neighbourhood(_same_row_or_column(basis.shape)) if basis.name == "dct" else None


def _same_row_or_column(shape: Shape) -> Array:
    """An upright or level edge in a picture spreads along one line of its DCT."""
    steps = np.r_[-_DCT_REACH:-1, 2 : _DCT_REACH + 1]
    sites = np.arange(shape[0] * shape[1])[:, None]
    lines = zip(np.divmod(sites, shape[1]), shape, (shape[1], 1), strict=True)
    return np.hstack(
        [np.where((at >= -steps) & (at < side - steps), sites + gap * steps, -1) for at, side, gap in lines]
    )


def _family(basis: Wavelet) -> Neighbourhood:
    """An edge in a picture shows in a wavelet's parent, its children, and the other two orientations at its place."""
    sites = np.arange(basis.size).reshape(basis.shape)
    bands = [sites[top : top + height, left : left + width] for top, left, height, width in basis.boxes[1:]]
    children = np.flatnonzero(basis.parents >= 0)
    pairs = [(children, basis.parents[children])]
    for index, band in enumerate(bands):
        sibling = bands[index + 1 if index % 3 < 2 else index - 2]
        shared = np.s_[: min(len(band), len(sibling)), : min(band.shape[1], sibling.shape[1])]
        pairs.append((band[shared].ravel(), sibling[shared].ravel()))
    ends = np.hstack(pairs)
    own, other = np.hstack([ends, ends[::-1]])
    order = np.argsort(own, kind="stable")
    own, other = own[order], other[order]
    table = np.full((basis.size, np.bincount(own, minlength=1).max()), -1)
    table[own, np.arange(len(own)) - np.searchsorted(own, own)] = other
    return Neighbourhood(table)
