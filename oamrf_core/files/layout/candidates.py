"""Which of a file's variables are A and y: those that are named so, or else those whose shapes fit."""

import math
import re
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import scipy.sparse

from oamrf_core._support.limits import check_matrix
from oamrf_core.arrays import Array, Shape, factorings
from oamrf_core.errors import InputError
from oamrf_core.files.formats.tables import BELOW_HEADING, counting_columns
from oamrf_core.files.formats.variables import NOT_NUMBERS
from oamrf_core.files.layout.arrangement import Arrangement, find_ways, listing
from oamrf_core.files.layout.load_options import Ambiguous, LoadOptions
from oamrf_core.files.layout.pairs import interleaved
from oamrf_core.files.saved import RESERVED
from oamrf_core.files.sources import Variables, dimensions

_SHAPE_NAME = re.compile(r"shape|size|sz|dim", re.IGNORECASE)
_SIDE_NAMES = (("height", "width"), ("H", "W"), ("h", "w"), ("rows", "cols"))
_MOST_BESIDE_A_CLOCK = 3  # columns; among many frames or blocks, one could rise all the way
_FEWEST_TICKS = 16


def matrices_and_readings(
    file: Variables, matrix: Variables | None, given: LoadOptions
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The candidates for A and for y. There is none for A in a file of one array, or of vectors."""
    measurements = _candidates(file, "y", given.y_name)
    if "table" in measurements and interleaved(measurements["table"], given.pairs) is not None:
        measurements = {"table": measurements["table"]}  # its columns are the halves of pairs, and no rivals
    if matrix is not None:
        return _candidates(matrix, "A", given.a_name) if matrix.arrays or not matrix.manifest else {}, measurements
    matrices = _candidates(file, "A", given.a_name) if _free(file) else {}
    if "A" not in matrices:  # one table is no A as well, unless a column is headed y
        tables = () if "y" in measurements else ("table", BELOW_HEADING)
        matrices = {key: array for key, array in matrices.items() if key not in tables}
        lengths = [math.prod(array.shape) for array in matrices.values()]
        is_one_pattern = len(lengths) == 2 and min(lengths) <= 3 and "y" not in measurements
        if lengths == [max(array.shape, default=1) for array in matrices.values()] and not is_one_pattern:
            return {}, measurements
    if len(measurements) == 1 and "A" not in measurements:
        matrices = {key: array for key, array in matrices.items() if key not in measurements}
    elif len(matrices) == 1:
        measurements = {key: array for key, array in measurements.items() if key not in matrices}
    if not measurements:
        raise InputError(
            f"{file.name} holds only {listing(sizes(matrices))}, and both A and y are needed",
            f"save them in one file, or give y's file with A's as the patterns{unread(file)}",
        )
    return matrices, measurements


def choose(
    matrices: dict[str, Any],
    readings: dict[str, Any],
    files: tuple[Variables, Variables],
    how: LoadOptions,
    notes: list[str],
) -> list[Arrangement]:
    """The pair that fits. ``files`` are those of A and of y."""
    try:
        ways = find_ways(sizes(matrices), sizes(readings), how.shape, files[0].from_matlab, how.a_axis)
    except Ambiguous:
        raise
    except InputError as misfit:
        # In a workspace, y may be a coordinate and A an image. A y that is cut short looks the same, so the user says.
        named = listing(sizes(matrices | readings))
        if how.a_name is None and (others := _fitting(_free(files[0]), readings, "a_name")):
            raise Ambiguous(f"{named} do not fit together, but another variable could be A", "a_name", others) from None
        if how.y_name is None and (others := _fitting(matrices, _free(files[1]), "y_name")):
            raise Ambiguous(f"{named} do not fit together, but another variable could be y", "y_name", others) from None
        left_out = "".join(f". {note.removesuffix('.')}" for note in notes) + unread(*files)
        raise InputError(misfit.cause, misfit.cure + left_out) from None
    if len(matrices) > 1 or len(readings) > 1:
        notes.append(f"Going by their shapes, A is {ways[0].a_name!r} and y is {ways[0].y_name!r}.")
    if how.a_axis not in (None, ways[0].axis):
        raise InputError(f"The patterns do not run along axis {how.a_axis} of A", f"give axis {ways[0].axis}, or none")
    return ways


def only_readings(measurements: dict[str, Any]) -> Any:
    """The y for an A that has no shape to go by."""
    names = [key for key, array in measurements.items() if math.prod(array.shape) > 3] or list(measurements)
    if len(names) > 1 and BELOW_HEADING not in names:
        raise Ambiguous("More than one variable could be y", "y_name", names)
    return checked_readings(without_clock(measurements[names[-1]]))


def checked_readings(y: Any) -> Array:
    """Instruments that speak SCPI write 9.9e37 for an overload, and 9.91e37 for a reading that is missing."""
    values = dense(y).squeeze()
    if (marked := np.argwhere(np.abs(np.abs(values) / np.float64(9.905e37) - 1) < 1e-3)).size:
        raise InputError(
            f"Reading {marked[0].max() + 1} of y is 9.9e37, an instrument's mark for an overload",
            "remove each such reading and its pattern",
        )
    return values


def dense(array: Any) -> Array:
    if not scipy.sparse.issparse(array):
        return array
    check_matrix(*array.shape)
    return array.toarray()


def implied_shape(arrays: dict[str, Any], way: Arrangement, notes: list[str]) -> Shape | None:
    """The one shape that other variables agree on: a pair such as ``imsize``, ``H`` and ``W``, or an image."""
    others = {
        key.rpartition(".")[2]: array
        for key, array in arrays.items()
        if key not in (way.a_name, way.y_name) and isinstance(array, np.ndarray)
    }
    stated = {
        repr(key): array.ravel().tolist()
        for key, array in others.items()
        if array.size == 2 and _SHAPE_NAME.search(key)
    }
    for names in _SIDE_NAMES:
        if all(name in others and others[name].size == 1 for name in names):
            stated[" and ".join(map(repr, names))] = [others[name].item() for name in names]
    images = {repr(key): list(array.shape) for key, array in others.items() if way.count not in array.shape}
    shapes = [shape for shape in factorings(way.pixels) if min(shape) > 1]
    for clues in (stated, images):
        found = {shape: key for key, sides in clues.items() for shape in shapes if list(shape) == sides}
        if len(found) == 1:
            ((shape, key),) = found.items()
            notes.append(f"No shape was given, so the image is taken to be {dimensions(shape)}, going by {key}.")
            return shape
    return None


def _candidates(file: Variables, role: str, name: str | None) -> dict[str, Any]:
    """The variable that was asked for or is called ``role``; failing that, every one that has no other meaning."""
    named = file.columns | file.arrays
    wanted = role if name is None else name
    if skipped := file.skipped.get(wanted):
        raise InputError(f"{wanted!r} in {file.name} {skipped.cause}", skipped.cure)
    if wanted in (file.arrays if name is None else named):
        return {wanted: named[wanted]}
    if name is not None:
        raise InputError(f"{file.name} has no variable {name!r}", f"choose from {listing(sizes(named))}")
    arrays = _free(file)
    if not arrays:
        raise InputError(f"{file.name} holds no numeric array that could be {role}", f"save one there{unread(file)}")
    # Fields such as run.y, and a capital Y, are as good as the name itself.
    return {key: array for key, array in arrays.items() if key.rpartition(".")[2] in (role, role.upper())} or arrays


def _free(file: Variables) -> dict[str, Any]:
    return {key: array for key, array in file.arrays.items() if key not in RESERVED}


def _fitting(matrices: dict[str, Any], measurements: dict[str, Any], argument: str) -> list[str]:
    """The values of ``argument`` that make a likely pair: more pixels than patterns, and more patterns than frames."""
    names = []
    for a_name, y_name in product(matrices, measurements):
        with suppress(InputError):
            way = find_ways({a_name: matrices[a_name].shape}, {y_name: measurements[y_name].shape}, None, False)[0]
            if 1 < way.count <= way.pixels and way.rows < way.count:
                names.append(getattr(way, argument))
    return list(dict.fromkeys(names))


def without_clock(y: Any) -> Any:
    """A recorder's times, saved beside its readings, are no frame."""
    if not isinstance(y, np.ndarray) or y.ndim != 2 or y.dtype.kind not in "iuf":
        return y
    table = y if len(y) > y.shape[1] else y.T
    if not (1 < table.shape[1] <= 1 + _MOST_BESIDE_A_CLOCK and len(table) >= _FEWEST_TICKS):
        return y
    counters = counting_columns(table.astype(float))
    return table[:, ~counters] if counters.any() else y


def unread(*files: Variables) -> str:
    """A sentence on what was not read, to follow a refusal: it may be the very array that is missing."""
    skipped = {key: why for file in files for key, why in file.skipped.items()}
    key = min(skipped, key=lambda key: skipped[key] is NOT_NUMBERS, default=None)
    return "" if key is None else f". {key!r} was not read: it {skipped[key].cause}; {skipped[key].cure}"


def sizes(arrays: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    return {key: array.shape for key, array in arrays.items()}
