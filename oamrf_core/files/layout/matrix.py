"""A matrix or a stack of patterns with its readings: of one image, of frames, or of the blocks of one image."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from oamrf_core.arrays import Array, Shape
from oamrf_core.errors import InputError
from oamrf_core.files.layout.arrangement import Arrangement, check_frames, row_order, settle_shape
from oamrf_core.files.layout.candidates import checked_readings, choose, dense, implied_shape, without_clock
from oamrf_core.files.layout.disambiguation import settle
from oamrf_core.files.layout.load_options import ORDERS, LoadOptions
from oamrf_core.files.layout.pairs import interleaved
from oamrf_core.files.patterns import resampled
from oamrf_core.files.sources import Variables, dimensions
from oamrf_core.problem import COMPLEX_NOTE, Problem, as_frames, real_rows
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.operators import as_operator
from oamrf_core.sensing.orderings import is_one_signed

_SMALLEST_ENLARGED = 65  # pixels along a side; in smaller pictures, plain squares are the patterns' own coarseness


def by_matrix(
    matrices: dict[str, Any],
    measurements: dict[str, Any],
    files: tuple[Variables, Variables],
    how: LoadOptions,
    notes: list[str],
    noise: dict[str, Any],
) -> tuple[Problem, LoadOptions]:
    """Choose among the candidates for A and y, which come from ``files`` in that order; ``noise`` is Problem's."""
    patterns, file = files
    if patterns.picture_size:
        matrices = {key: _at_shape(stack, patterns.picture_size, how.shape) for key, stack in matrices.items()}
    readings = {key: without_clock(y) for key, y in measurements.items()}
    forms = {key: _paired(y, how, [A.shape for A in matrices.values()]) for key, y in readings.items()}
    ways = choose(matrices, {key: y for key, (y, _) in forms.items()}, files, how, notes)
    way = ways[0]
    A, (y, is_difference) = matrices[way.a_name], forms[way.y_name]
    if patterns.picture_size and (how.invert or (how.invert is None and patterns.is_white_zero)):
        how = replace(how, invert=how.invert or _is_negative(A, y, notes))
        if how.invert:
            stack = patterns.arrays[way.a_name]
            negative = ~stack if patterns.is_white_zero or stack.dtype == bool else stack.max() - stack
            A = _at_shape(negative, patterns.picture_size, how.shape)
    if readings[way.y_name] is not measurements[way.y_name]:
        notes.append("The part of y that only counts or times the readings was left out.")
    if is_difference:
        notes.append("y holds pairs of readings, of each pattern and its complement; their differences are used.")
        A, noise = dense(A), {"dark_level": None}
        A = A if A.min() < 0 else 2 * A.astype(np.result_type(A, np.float32)) - A.max()
    if how.shape is None and way.pattern is None:
        how = replace(how, shape=implied_shape(patterns.arrays | file.arrays, way, notes))
    order = "F" if patterns.from_matlab else "C"
    if "oamrf_format" in patterns.arrays:  # what we wrote ourselves leaves nothing open
        how = replace(how, order=how.order or order, a_axis=how.a_axis or 0, y_axis=int(how.y_axis != 0))
    return _arranged(A, np.atleast_2d(checked_readings(y)), ways, how, order, notes, noise)


def _arranged(
    A: Any,
    y: Array,
    ways: list[Arrangement],
    given: LoadOptions,
    usual_order: str,
    notes: list[str],
    noise: dict[str, Any],
) -> tuple[Problem, LoadOptions]:
    """``ways`` differ only in the axis of A that runs over the patterns."""
    way = ways[0]
    shape, tile = settle_shape(way, given.shape)
    grid = shape[0] // tile[0], shape[1] // tile[1]
    if way.pattern:
        notes.append(f"A is a stack of {way.count:,} patterns, each {dimensions(way.pattern)}.")
    elif given.shape is None:
        notes.append(f"No shape was given, so the image is taken to be {dimensions(shape)}.")
    if way.axis and not way.pattern and len(ways) == 1:
        notes.append("A has a column for each pattern, so it was transposed.")
    if grid != (1, 1):
        notes.append(f"y holds {dimensions(grid)} blocks of {dimensions(tile)} pixels.")
        notes += [COMPLEX_NOTE] * np.iscomplexobj(A)
    check_frames(way.rows // (grid[0] * grid[1]), shape[0] * shape[1], notes if len(shape) == 2 else [])

    def build(how: LoadOptions) -> Problem:
        assert how.order and how.block_order and how.a_axis is not None
        rows = y if how.y_axis else y.T
        patterns = np.moveaxis(A, how.a_axis, 0) if way.pattern else A.T if how.a_axis else A
        patterns = patterns.reshape(way.count, way.pixels)
        if how.order == "F" and not way.pattern:
            patterns = patterns[:, row_order(tile, "F")]
        if grid != (1, 1):
            operator, is_complex = as_operator(dense(patterns))
            patterns = Blocks.tiled(np.ascontiguousarray(operator.dense(), np.float64), tile, (shape[0], shape[1]))
            rows = real_rows(as_frames(rows, operator, is_complex))[row_order(grid, how.block_order)].ravel()
        return Problem(patterns, rows, shape, **noise)

    # In the other pixel order, a square of square tiles is the same picture on its side, which no reading can show.
    orders, is_square = sorted(ORDERS, key=usual_order.__ne__), tile[0] == tile[1] and grid[0] == grid[1]
    if is_square and usual_order == "F" and not (way.pattern or given.order):
        notes.append("It is assumed that a pattern's pixels run column by column, as MATLAB flattens them.")
    is_symmetric = len(ways) > 1 and not way.pattern and not (A != A.T).sum()
    y_axes = [axis for axis in ((0, 1) if usual_order == "F" else (1, 0)) if y.shape[axis] == way.count]
    options: dict[str, list[Any]] = {
        "order": orders[: 1 if way.pattern or is_square or 1 in tile else 2],
        "block_order": orders[: 1 if 1 in grid else 2],
        "a_axis": [each.axis for each in ways[: 1 if is_symmetric else None]],
        "y_axis": y_axes[: min(y.size, 2)],
    }
    stated = given.y_axis if len(y_axes) > 1 else None
    return settle(replace(given, shape=shape, y_axis=stated), options, build, notes)


def _at_shape(stack: Array, size: Shape, shape: tuple[int, ...] | None) -> Array:
    """Pattern pictures of ``size`` at the image's shape. A larger shape makes them the patterns of one block."""
    grid = shape[:2] if shape else size if max(size) < _SMALLEST_ENLARGED else None
    if grid is None or math.prod(grid) > math.prod(size):
        return stack
    if size[0] % grid[0] or size[1] % grid[1]:
        raise InputError(f"The pictures are {dimensions(size)}", "give a shape that divides theirs, or none")
    return resampled(stack, grid)


def _is_negative(stack: Array, y: Array, notes: list[str]) -> bool:
    """Whether the pictures' black pixels were lit. More lit pixels pass more light, and so give larger readings."""
    rows = np.atleast_2d(dense(y).squeeze()).real
    readings = (rows if rows.shape[1] == len(stack) else rows.T).sum(axis=0, dtype=float)
    if is_one_signed(readings):
        readings = np.abs(readings)  # some detectors read light as negative
    whites = stack.mean(axis=(1, 2), dtype=float)
    if np.ptp(whites) and np.ptp(readings):
        is_negative, basis = np.corrcoef(whites, readings)[0, 1] < 0, "Going by the readings,"
    else:  # a raster scan lights few pixels; and tifffile calls 0 white in any booleans, whatever they mean
        is_negative = whites[0] / (stack.max() or 1) > (0.25 if stack.dtype == bool else 0.75)
        basis = "The readings do not settle it, but it is assumed that"
    notes.append(f"The TIFF calls 0 white. {basis} 0 is {'dark' if is_negative else 'lit'}.")
    return bool(is_negative)


def _paired(y: Any, how: LoadOptions, shapes: list[tuple[int, ...]]) -> tuple[Any, bool]:
    """Pairs become their differences, unless A has a pattern for each half. The second value says if they did."""
    if (both := interleaved(y, how.pairs)) is None:
        return y, False
    count = both.shape[1]
    # At M/N = 1/2 there are as many readings as pixels, and that side of A counts no patterns.
    could_be_pixels = count == (math.prod(how.shape[:2]) if how.shape else math.isqrt(count) ** 2)
    if any(count in shape and not (could_be_pixels and shape == (count // 2, count)) for shape in shapes):
        return y if count in y.shape else both, False
    return both[:, ::2] - both[:, 1::2], True
