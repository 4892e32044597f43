"""A constant that the detector adds to every reading."""

import numpy as np

from oamrf_core.arrays import Array, rms
from oamrf_core.sensing.operators import Functions, Matrix, Operator

_FEWEST_ROWS = 64
_SURE_SCORE = 4.5  # standard deviations: clean readings pass this less than once in 10,000 times
_LEAST_LIT = 1 / 16  # of the pixels, in a pattern
_ON_OFF_SPREAD = 0.25  # of the patterns' sums, as a share of their size
_PEAK_RATIO = 30.0  # the largest of millions of squared Gaussian values stays below this many times their mean

_FOUND_NOTE = "y holds a constant that no image explains, such as the detector's dark level; it was taken out."
_PAIRS_NOTE = "The patterns come in opposite pairs; the difference of each is used, which cancels any dark level."
_ON_OFF_NOTE = "The patterns have a non-zero mean; it was taken out of A and y alike, and with it any dark level."


def without_dark_level(A: Operator, y: Array) -> tuple[Operator, Array, str] | None:
    """Combinations of the measurements that a constant does not reach, and a note; None if y is best left as it is."""
    if A.shape[0] < _FEWEST_ROWS:
        return None
    if isinstance(A, Matrix) and not A.is_sparse and (differences := _pair_differences(A, y)):
        return *differences, _PAIRS_NOTE
    note = _reason_to_centre(A, y)
    return (*_centred(A, y), note) if note else None


def _pair_differences(A: Matrix, y: Array) -> tuple[Matrix, Array] | None:
    """The difference of each pair, if every pattern was also shown as its complement or its negative."""
    probe = np.random.default_rng(0).standard_normal(A.shape[1])
    marks = A.forward(probe - probe.mean())
    order, half = np.argsort(marks), len(marks) // 2
    first, second = order[:half], order[: -half - 1 : -1]
    if len(marks) % 2 or not rms(marks[first] + marks[second]) < 1e-4 * rms(marks):
        return None
    sums = A.entries[first] + A.entries[second]
    if np.ptp(sums) > 1e-6 * np.abs(A.entries[first]).max():
        return None
    differences = Matrix((A.entries[first] - A.entries[second]) / 2**0.5)
    if sums.any() and rms(differences.forward(np.ones(A.shape[1]))) < rms(marks) / 2:
        return None  # only the sums see the brightness
    return differences, (y[:, first] - y[:, second]) / 2**0.5


def _reason_to_centre(A: Operator, y: Array) -> str | None:
    """Why a constant should be taken out of ``y``, as a note for the user; None if it should not.

    It should if it is larger than an image would give under these patterns. With random on/off patterns it always
    should: a constant far too small to tell from brightness still spoils the detail. It never should where an ordinary
    image can give one: under masks, blurs and blocks, or under ±1 Hadamard ones, where it is a bright corner.
    """
    rows, columns = A.shape
    if not y.any():
        return None
    pattern = np.abs(A.backward(np.eye(1, rows, rows // 2)[0]))
    if pattern.sum() <= _LEAST_LIT * columns * pattern.max():
        return None
    rng = np.random.default_rng(0)
    lit = A.forward(np.ones(columns))
    flat = lit / (rms(lit) or 1.0)

    def detail(values: Array) -> Array:
        """What no flat image explains."""
        return values - (values @ flat / rows)[..., None] * flat

    constant, readings = detail(np.ones(rows)), detail(y / rms(y))
    if rms(constant) < 1e-4:  # every pattern lights as many pixels, so a constant is only a brighter image
        return None
    constant /= rms(constant)
    echo = A.backward(constant)
    usual = rms(A.backward(detail(rng.standard_normal(rows))))
    if not np.abs(echo).max() < np.sqrt(_PEAK_RATIO) * usual:
        return None
    # Without the constant, only the differences between the patterns' sums tell the brightness.
    sums_differ = np.std(lit) > np.std(A.forward(rng.standard_normal(columns))) / 2
    if np.std(flat) < _ON_OFF_SPREAD and sums_differ and rows != columns:
        return _ON_OFF_NOTE
    levels = readings @ constant / rows
    spreads = np.maximum(np.std(readings - levels[:, None] * constant, axis=1), 1e-6) * max(rms(echo) / usual, 1)
    score = np.max(np.abs(levels) / spreads) * np.sqrt(rows)
    return _FOUND_NOTE if score > _SURE_SCORE + np.log10(len(y)) / 2 else None


def _centred(A: Operator, y: Array) -> tuple[Operator, Array]:
    """M - 1 orthonormal combinations of the measurements, none of which sees a constant.

    Subtracting an estimate would leave its error in every reading; this costs one measurement and is exact.
    """
    rows, columns = A.shape
    root = rows**0.5

    def reflected(values: Array) -> Array:
        """Householder's reflection that sends a constant to the first row, less that row."""
        return values[1:] - (values.sum(axis=0) / root + values[0]) / (root + 1)

    def backward(values: Array) -> Array:
        return A.backward(np.append(-values.sum() / root, values - values.sum() / (root * (root + 1))))

    if isinstance(A, Matrix) and not A.is_sparse:
        return Matrix(reflected(A.entries)), reflected(y.T).T
    return Functions((rows - 1, columns), lambda x: reflected(A.forward(x)), backward), reflected(y.T).T
