"""Put A and y, as a bench gives them, into the one form that every solver expects."""

from dataclasses import dataclass

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.conditioning.dark_level import FEWEST_ROWS, DarkLevel, find_dark_level, project_out
from oamrf_core.conditioning.rows import first_showings, has_wide_patterns, opposite_pairs
from oamrf_core.conditioning.weights import harmonic_mean
from oamrf_core.errors import InputError
from oamrf_core.sensing.blocks import Blocks, TileGroup
from oamrf_core.sensing.operators import Functions, Matrix, Operator, weighted_rows

_OFFSET_RATIO = 4.0  # random zero-mean patterns stay near 1; on/off patterns reach about M
_UNEVEN_RATIO = 4.0  # of the largest squared column length to the smallest
_UNSEEN = 1e-6  # of the energy in the readings of a typical image

_PAIRS_NOTE = "The patterns come in opposite pairs; the difference of each is used, which cancels any dark level."
_DOUBT_NOTE = (
    "These patterns cannot tell a dark level of {:.4g} from the corner pixel, so it was read as {}. "
    "Give the dark level, or say that there is none, to settle it."
)
_UNSEEN_NOTE = (
    "No pattern sees the mean brightness, so the picture may be too dark or too light by any constant; "
    "add one reading with every pixel lit."
)


@dataclass(frozen=True)
class Conditioned:
    """An equivalent problem with white noise, columns of mean squared length 1, and no dark level, offset or repeats.

    Attributes
    ----------
    y
        A row for each frame.
    gain
        The user's measurements are this many times as large, for the same image.
    ignores_dark_level
        Whether a constant in every reading is kept out of the image.
    dark_level_in_doubt
        The constant that the readings cannot tell from the image, if there seems to be one.
    """

    A: Operator
    y: Array
    gain: float
    uneven_columns: bool
    ignores_dark_level: bool
    dark_level_in_doubt: float | None
    notes: tuple[str, ...]


def condition(A: Operator, y: Array, weights: Array, *, seek_dark_level: bool) -> Conditioned:
    """Condition ``A`` and ``y`` (frames x M) together, so that the image they describe is unchanged.

    ``weights`` are the inverse variances of the M readings, up to a factor.
    """
    if not 0 < A.energy < np.inf:
        raise InputError("A is all zeros, or too small or large to square", "check the patterns and their scale")
    weights = weights / weights.max()
    if A.shape[0] >= FEWEST_ROWS and (pairs := opposite_pairs(A)) and np.any(weights[pairs[1]] * weights[pairs[2]]):
        A, first, second = pairs
        y, weights = _differences(y[:, [first, second]], weights[[first, second]])
        dark = DarkLevel(_PAIRS_NOTE)
    else:
        dark = find_dark_level(A, y, weights > 0) if seek_dark_level else DarkLevel()
    notes = [dark.note] if dark.note else []
    if dark.in_doubt is not None:
        notes.append(_DOUBT_NOTE.format(dark.in_doubt, "a dark level" if dark.note else "that pixel's own light"))

    # The last row follows a constant reading through each change, so that centring can find it.
    A, rows = _whitened(A, np.vstack([y - dark.levels, np.ones(A.shape[0])]), weights)
    if isinstance(A, Blocks) or not dark.needs_centring:
        A, rows = _precondition(A, rows, notes)  # before centring, which ties blocks together
        A, y = project_out(A, rows[:-1], rows[-1]) if dark.needs_centring else (A, rows[:-1])
    else:
        A, y = _precondition(*project_out(A, rows[:-1], rows[-1]), notes)
    if not A.shape[0] or not A.energy:
        raise InputError("The weights leave out every reading that saw any light", "give more of them a weight")
    gain = float(np.sqrt(A.energy / A.shape[1]))
    uneven = isinstance(A, Matrix) and _inspect_columns(A.column_energies, notes)
    if A.flat_field @ A.flat_field < _UNSEEN * A.energy:
        notes.append(_UNSEEN_NOTE)
    return Conditioned(
        _divided(A, gain), y / gain, gain, uneven, bool(dark.note), dark.in_doubt, (*dict.fromkeys(notes),)
    )


def _differences(y: Array, weights: Array) -> tuple[Array, Array]:
    """The differences of pairs (frames x 2 x pairs) over √2, and their weights.

    All pairs have the same sum, so a reading of no weight is that sum less its partner, at twice the variance.
    """
    whole = weights.all(axis=0)
    if not whole.all():
        total = np.median(y[..., whole].sum(axis=1), axis=1)[:, None, None]
        y = np.where(weights > 0, y, total - y[:, ::-1])
    return (y[:, 0] - y[:, 1]) / 2**0.5, np.where(whole, harmonic_mean(weights), weights.max(axis=0) / 2)


def _whitened(A: Operator, y: Array, weights: Array) -> tuple[Operator, Array]:
    """Scale each row so that its noise is that of a reading of average weight, and drop those of no weight."""
    if np.ptp(weights) <= 1e-9 * weights.max():
        return A, y
    factors = np.sqrt(weights / weights[weights > 0].mean())
    if not isinstance(A, Blocks):
        return weighted_rows(A, factors), (factors * y)[:, factors > 0]
    groups, parts = [], []
    for (pixels, patterns), part, tiles in zip(A.groups, A.split(factors * y), A.split(factors), strict=True):
        kinds, kind_of_tile = np.unique(tiles, axis=0, return_inverse=True)
        for index, kind in enumerate(kinds):
            alike = kind_of_tile == index
            groups.append(TileGroup(pixels[alike], (kind[:, None] * patterns)[kind > 0]))
            parts.append(part[:, alike][..., kind > 0].reshape(len(y), -1))
    return Blocks(groups), np.concatenate(parts, axis=1)


def _precondition(A: Operator, y: Array, notes: list[str]) -> tuple[Operator, Array]:
    """Even out A's singular values: merge repeated rows, and turn down the response to the brightness."""
    if isinstance(A, Blocks):
        return _precondition_blocks(A, y, notes)
    if isinstance(A, Matrix):
        A, y = _merge_rows(A, y, notes)
    return _shrink_offset(A, y, notes)


def _precondition_blocks(A: Blocks, y: Array, notes: list[str]) -> tuple[Operator, Array]:
    groups, parts = [], []
    for (pixels, patterns), part in zip(A.groups, A.split(y), strict=True):
        if patterns.any():
            evened, part = _precondition(Matrix(patterns), part, notes)
            patterns = evened.dense()
        groups.append(TileGroup(pixels, patterns))
        parts.append(part.reshape(len(y), -1))
    return Blocks(groups), np.concatenate(parts, axis=1)


def _merge_rows(A: Matrix, y: Array, notes: list[str]) -> tuple[Matrix, Array]:
    """Drop dark patterns, and replace k showings of a pattern by one row of sqrt(k) times the weight."""
    first = first_showings(A)
    lit = first >= 0
    if np.array_equal(first, np.arange(len(first))) or not lit.any():
        return A, y
    kept, group, counts = np.unique(first[lit], return_inverse=True, return_counts=True)
    notes.append(f"{len(first) - len(kept)} repeated or all-zero patterns were merged or dropped.")
    sums = np.zeros((*y.shape[:-1], len(kept)))
    np.add.at(sums.T, group, y[..., lit].T)
    weights = np.sqrt(counts)
    merged = A.entries[kept] * weights[:, None].astype(A.entries.dtype)
    return Matrix(merged.tocsr() if A.is_sparse else merged), sums / weights


def _shrink_offset(A: Operator, y: Array, notes: list[str]) -> tuple[Operator, Array]:
    """Turn down the one combination of measurements that sees the brightness, until it is as strong as any other.

    Centring the patterns would lose the brightness; this keeps it.
    """
    if min(A.shape) < 2:
        return A, y
    response = A.flat_field
    # A combination that is stronger than this owes its strength to something other than the brightness.
    strongest = 4 * float(response @ response) / A.shape[1]
    is_weak = strongest * (1 + (min(A.shape) - 1) / _OFFSET_RATIO) <= (A.energy if isinstance(A, Matrix) else 0)
    if is_weak or A.row_gain is not None:
        return A, y
    wave = np.cos(np.pi * (np.arange(A.shape[1]) + 0.5) / A.shape[1])
    if not has_wide_patterns(A) and 2 * _OFFSET_RATIO * np.sum(A.forward(wave) ** 2) > response @ response:
        return A, y  # a blur or a tomograph passes slow changes nearly as well: the brightness is no outlier
    direction = response / np.linalg.norm(response)
    row = A.backward(direction)
    strength = float(row @ row)

    def shrunk(values: Array, keep: float) -> Array:
        return values - (1 - keep) * (values @ direction)[..., None] * direction

    def wrapped(keep: float) -> Operator:
        return Functions(A.shape, lambda x: shrunk(A.forward(x), keep), lambda v: A.backward(shrunk(v, keep)))

    rest = A.energy - strength if isinstance(A, Matrix) else wrapped(0).energy
    typical = rest / (min(A.shape) - 1)
    if not 1e-12 * strength < typical < strength / _OFFSET_RATIO or strength > strongest:
        return A, y
    notes.append("The patterns have a non-zero mean; it was turned down in A and y alike, keeping the brightness.")
    keep = float(np.sqrt(typical / strength))
    if isinstance(A, Matrix) and not A.is_sparse:
        dtype = A.entries.dtype
        entries = np.outer(((keep - 1) * direction).astype(dtype), row.astype(dtype))
        entries += A.entries
        return Matrix(entries), shrunk(y, keep)
    return wrapped(keep), shrunk(y, keep)


def _inspect_columns(energies: Array, notes: list[str]) -> bool:
    """Whether the pixels that are measured at all are measured with very different strengths."""
    seen = energies[energies > 0]
    if len(seen) < len(energies):
        notes.append(f"{len(energies) - len(seen)} pixels are in no pattern; their values come from the prior alone.")
    uneven = bool(seen.max() > _UNEVEN_RATIO * seen.min())
    if uneven:
        notes.append("The columns of A differ in length; solvers allow for that.")
    return uneven


def _divided(A: Operator, gain: float) -> Operator:
    """A over ``gain``, with what is already known of it."""
    divided: Operator
    if isinstance(A, Blocks):
        divided = Blocks([TileGroup(pixels, patterns / gain) for pixels, patterns in A.groups])
    elif isinstance(A, Matrix):
        divided = Matrix(A.entries / A.entries.dtype.type(gain))
        divided.column_energies = A.column_energies / gain**2
    else:
        divided = Functions(A.shape, lambda x: A.forward(x) / gain, lambda y: A.backward(y / gain))
        divided.row_gain = A.row_gain and A.row_gain / gain**2
    divided.flat_field, divided.energy = A.flat_field / gain, float(A.shape[1])
    return divided
