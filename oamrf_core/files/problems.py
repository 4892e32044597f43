"""A user's A and y, however they were saved, as a ``Problem``."""

from dataclasses import replace
from typing import Any

from oamrf_core._support.limits import check_pixels
from oamrf_core.arrays import image_shape
from oamrf_core.errors import InputError, require_known
from oamrf_core.files import saved
from oamrf_core.files.formats.variables import read_variables
from oamrf_core.files.layout import candidates
from oamrf_core.files.layout.arrangement import listing
from oamrf_core.files.layout.load_options import ORDERS, LoadOptions, NoPatterns
from oamrf_core.files.layout.masked import MASKS, ORIGINS, by_mask, find_mask, polarised
from oamrf_core.files.layout.matrix import by_matrix
from oamrf_core.files.layout.named_ordering import by_manifest, by_name
from oamrf_core.files.sources import Source, Variables, dimensions
from oamrf_core.problem import Problem
from oamrf_core.sensing.orderings import ORDERINGS

SENSING_TITLES = {"auto": "Find the ordering"} | {name: how.title for name, how in ORDERINGS.items()} | MASKS


def load_problem(source: Source, shape: Any = None, *, matrix: Source | None = None, **choices: Any) -> Problem:
    """Read measurements from .npz, .npy, .mat, HDF5, .xlsx, CSV or text. The ``notes`` say how they were read.

    What is not given is found from the arrays' shapes, or else by held-out error. If neither settles something that has
    no usual value, the ``InputError`` names the argument to give.

    Parameters
    ----------
    source
        A path, bytes or a binary file that holds A and y, or y alone.
    shape
        (height, width), or (height, width, 3) for colour. By default the file's ``shape``, that of a stack of
        patterns, or a square. A shape that takes one pattern for each row of y makes those rows blocks of one picture.
    matrix
        Where A is, if not in ``source``: a file of arrays, a mask, or pattern pictures in a folder, a zip or a TIFF.
    sensing
        In place of A, the name of its ordering, such as "hadamard-cake" or "fourier-4step", or "auto" to find it.
        "pixels" or "k-space" says that A is a mask.
    order, block_order
        "C" if a pattern's pixels, or the blocks, run row by row, and "F" if column by column.
    pairs
        Whether each pattern was followed by its complement.
    invert
        For pattern pictures: whether it is their black pixels that were lit.
    a_name, y_name
        The variables to use. By default those called A and y, or else the only two whose shapes fit.
    a_axis, y_axis
        The axis of A that runs over the patterns, and that of y which runs over their readings, counted from 0.
    origin
        For k-space: whether phase is measured from the image's "corner", as by fft2, or from its "centre".
    dark_level, mend
        As for ``Problem``.
    """
    patterns = None if matrix is None else read_variables(matrix)
    return build_problem(read_variables(source), patterns, LoadOptions(shape, **choices))[0]


def describe(problem: Problem) -> str:
    return f"Read {problem.y.shape[-1]:,} measurements of a {dimensions(problem.shape)} image."


def build_problem(file: Variables, matrix: Variables | None, given: LoadOptions) -> tuple[Problem, LoadOptions]:
    """``load_problem`` for files that have been read already. It also returns the choices that it made."""
    patterns = matrix or file
    saved.check_version(patterns)
    known = {"sensing": SENSING_TITLES, "order": ORDERS, "block_order": ORDERS, "origin": ORIGINS}
    for name, values in known.items():
        if getattr(given, name) is not None:
            require_known(name, getattr(given, name), values)
    if given.y_axis not in (None, 0, 1):
        raise InputError(f"y has no axis {given.y_axis}", "give 0 or 1")
    shapes = (given.shape, file.arrays.get("shape"), patterns.arrays.get("shape"))
    if shape := next((image_shape(shape) for shape in shapes if shape is not None), None):
        check_pixels(*shape[:2])

    notes = [*file.notes, *(matrix.notes if matrix else ())]
    problem, given = _problem(file, matrix, replace(given, shape=shape), notes)
    saved.attach_truth(problem, file, notes)
    problem.mend = given.mend
    problem.notes = (*notes, *problem.notes)
    return problem, given


def _problem(
    file: Variables, matrix: Variables | None, how: LoadOptions, notes: list[str]
) -> tuple[Problem, LoadOptions]:
    """The patterns are an operator that we saved, a named ordering, a mask, or else a matrix."""
    patterns = matrix or file
    matrices, measurements = candidates.matrices_and_readings(file, matrix, how)
    noise = saved.noise_model(file)
    if how.dark_level != "auto":
        noise["dark_level"] = how.dark_level
    if how.sensing is None and how.a_name is None and saved.holds_operator(patterns):
        y = candidates.only_readings(measurements)
        return Problem(saved.read_operator(patterns, how.shape), y, how.shape, **noise), how
    if patterns.manifest and not how.sensing:
        return by_manifest(candidates.only_readings(measurements), patterns, how, notes)
    # What could not be read may be the patterns, so none are guessed in their place.
    if how.sensing not in (None, *MASKS) or (how.shape and not (matrices or how.sensing or file.skipped)):
        if matrices or matrix:
            notes.append(f"The patterns were given by name, so none in {patterns.name} were used.")
        return by_name(candidates.only_readings(measurements), how, notes)
    if not matrices:
        held = "a single picture" if "picture" in measurements else f"only {listing(candidates.sizes(measurements))}"
        raise NoPatterns(
            f"{file.name} holds {held}, and both A and y are needed{candidates.unread(file)}",
            "give the patterns as the matrix, or name their sensing and shape",
        )
    if patterns.is_white_zero and "picture" in matrices:
        matrices = {"picture": polarised(matrices["picture"], measurements, notes)}
    if found := find_mask(matrices, measurements, how):
        return by_mask(*found, how, "F" if patterns.from_matlab else "C", notes)
    return by_matrix(matrices, measurements, (patterns, file), how, notes, noise)
