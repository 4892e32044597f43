"""Which rows of A show the same pattern, and which can be predicted from the others."""

import numpy as np
import scipy.fft

from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, Shape, factorings, rms
from oamrf_core.sensing.blocks import Blocks, TileGroup
from oamrf_core.sensing.operators import Matrix, Operator

_GLANCE = 16  # columns
_LEAST_LIT = 1 / 16  # of the pixels, in a pattern
_SHARE = 0.1  # of the patterns, to hold out
_WANTED = 48  # patterns; a small problem gives up more than its share to reach this
_LARGEST_SHARE = 0.2
_PROBES = 8
_COARSEST = 8  # patterns, whose broad shapes no prior foretells

COARSE = 6.0
"""A pattern is coarse if its ``photograph_response`` is this many times the median."""


def families(A: Operator) -> Array:
    """A label for each row, which it shares with its repeats, its negative and its complement; 0 for constant rows.

    Now and then two unrelated rows share one too, so compare the entries where that would matter.
    """
    sizes = np.abs(A.fingerprints)
    rounding = 1e-11 if isinstance(A, Matrix) and A.entries.dtype == np.float64 else min(1e-5, 0.1 / len(sizes))
    order = np.argsort(sizes)
    labels = np.empty(len(sizes), int)
    labels[order] = np.cumsum(np.diff(sizes[order], prepend=0) > rounding * rms(sizes))
    return labels


def first_showings(A: Matrix) -> Array:
    """For each row, the first row that equals it; -1 for a row of zeros."""
    labels, first = families(A), np.arange(A.shape[0])
    unsure = np.flatnonzero((np.bincount(labels)[labels] > 1) | (labels == 0))
    if not len(unsure):
        return first
    first[unsure[np.ravel(abs(A.entries[unsure]).sum(axis=1)) == 0]] = -1
    shown: dict[int, int] = {}
    for row in unsure[first[unsure] >= 0]:
        first[row] = shown.setdefault(hash((pattern(A, row) + 0.0).tobytes()), row)  # adding 0 turns -0.0 into 0.0
    return first


def pattern(A: Operator, row: int) -> Array:
    """One row of A."""
    if isinstance(A, Matrix):
        return A.entries[[row]].toarray()[0] if A.is_sparse else A.entries[row]
    return A.backward(np.eye(1, A.shape[0], row)[0])


def has_wide_patterns(A: Operator) -> bool:
    """Whether a typical pattern lights much of the scene, unlike a row of a mask, a blur or a tomograph."""
    light = np.abs(pattern(A, A.shape[0] // 2))
    return bool(light.sum() > _LEAST_LIT * A.shape[1] * light.max())


def median(values: Array) -> float:
    """Of a vector. NumPy's own takes several times as long, which every recovery would pay."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def opposite_pairs(A: Operator) -> tuple[Operator, Array, Array] | None:
    """If every pattern was also shown as its complement or its negative: (A[first] - A[second]) / √2, first, second."""
    if isinstance(A, Blocks):
        groups, firsts, seconds = [], [], []
        for (pixels, patterns), rows in zip(A.groups, A.split(np.arange(A.shape[0])), strict=True):
            if not (pairs := opposite_pairs(Matrix(patterns))):
                return None
            groups.append(TileGroup(pixels, pairs[0].dense()))
            firsts.append(rows[:, pairs[1]].ravel())
            seconds.append(rows[:, pairs[2]].ravel())
        return Blocks(groups), np.concatenate(firsts), np.concatenate(seconds)
    if not isinstance(A, Matrix) or A.is_sparse or A.shape[0] % 2 or not A.shape[0]:
        return None
    few = A.entries[:, :_GLANCE].astype(np.float64)
    if np.ptp(few.sum(axis=0)) > 1e-4 * np.abs(few).sum(axis=0).max():
        return None  # pairs light every pixel alike, which a few columns are enough to rule out
    marks = A.fingerprints
    order, half = np.argsort(marks), len(marks) // 2
    first, second = order[:half], order[: -half - 1 : -1]
    if not rms(marks[first] + marks[second]) < 1e-4 * rms(marks):
        return None
    as_shown = np.argsort(np.minimum(first, second))
    first, second = np.minimum(first, second)[as_shown], np.maximum(first, second)[as_shown]
    sums = A.entries[first] + A.entries[second]
    if np.ptp(sums) > 1e-6 * np.abs(A.entries[first]).max():
        return None
    differences = Matrix((A.entries[first] - A.entries[second]) / 2**0.5)
    if sums.any() and rms(differences.flat_field) < rms(marks) / 2:
        return None  # only the sums see the brightness
    return differences, first, second


def rows_to_hold_out(A: Operator, shape: Shape, rng: np.random.Generator, *, coarse: bool = False) -> tuple[Array, int]:
    """A random mask of about a tenth of the rows, and how many different patterns they are.

    A pattern goes with its whole family, which would give it away. The constant pattern and the coarsest of an ordered
    set stay: no other sees what they see, so they cannot be predicted, and would swamp the error. Every tile of block
    sensing gives up the same patterns.

    With ``coarse``, a few of the coarser patterns of an ordered set are held instead.
    """
    if isinstance(A, Blocks):
        picks = [rows_to_hold_out(Matrix(patterns), factorings(patterns.shape[1])[0], rng) for _, patterns in A.groups]
        masks = [np.tile(held, len(group.pixels)) for group, (held, _) in zip(A.groups, picks, strict=True)]
        return np.concatenate(masks), sum(count for _, count in picks)
    if A.shape[0] < 2:
        return np.zeros(A.shape[0], bool), 0
    labels, response = families(A), photograph_response(A, shape, rng)
    free = np.setdiff1d(labels, [0, *labels[response > COARSE * np.median(response)]])
    count = int(min(max(_SHARE * len(free), _WANTED), _LARGEST_SHARE * len(free)))
    if coarse:
        ranked = labels[np.argsort(-response)]
        ranked = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
        free = np.setdiff1d(ranked[_COARSEST : len(ranked) // 5], [0])
        count = min(_WANTED + len(free) // 20, len(free) // 4)
    return np.isin(labels, rng.choice(free, count, replace=False)), count


def is_noisy_scan(A: Operator, shape: Shape, y: Array) -> bool:
    """Whether most of an ordered set was shown, and the readings stop falling towards its fine patterns."""
    if isinstance(A, Blocks) or len(y) < max(0.7 * A.shape[1], 256):
        return False
    response, detail = photograph_response(A, shape, probe_generator()), y - A.brightness(y) * A.flat_field
    finest, _, coarser, _ = map(median, np.array_split(np.abs(detail - median(detail))[np.argsort(response)], 4))
    return bool(np.mean(response > COARSE * median(response)) > 0.03 and coarser < 1.5 * finest)


def photograph_response(A: Operator, shape: Shape, rng: np.random.Generator, count: int = _PROBES) -> Array:
    """Each row's mean square reading of ``count`` random images of mean 0, variance 1 and a photograph's spectrum."""
    radius = np.hypot(*np.indices(shape))
    radius[0, 0] = np.inf
    amplitudes = 1 / radius / (rms(1 / radius) or 1.0)
    images = (scipy.fft.idctn(rng.standard_normal(shape) * amplitudes, norm="ortho") for _ in range(count))
    return sum((A.forward(image.ravel()) ** 2 for image in images), np.zeros(A.shape[0])) / count
