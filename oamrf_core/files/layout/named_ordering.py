"""Readings alone, with the name of the ordering in which the patterns were shown."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import InputError
from oamrf_core.files.layout.arrangement import check_frames, row_order
from oamrf_core.files.layout.load_options import Ambiguous, LoadOptions, NoPatterns
from oamrf_core.files.layout.pairs import interleaved
from oamrf_core.files.sources import Variables, dimensions
from oamrf_core.holdout import rank_candidates
from oamrf_core.problem import Problem
from oamrf_core.sensing.operators import permuted_columns
from oamrf_core.sensing.orderings import ORDERINGS, is_one_signed

_NO_FIT = 0.95  # a held-out error of 1 is a guess


def by_manifest(y: Array, patterns: Variables, given: LoadOptions, notes: list[str]) -> tuple[Problem, LoadOptions]:
    """The readings of a folder that ``oamrf patterns`` wrote: one for each picture, or the difference of each pair."""
    assert patterns.manifest
    sensing, shape, pairs, pictures = (patterns.manifest[key] for key in ("sensing", "shape", "pairs", "pictures"))
    if given.shape and given.shape[:2] != shape:
        raise InputError(f"The patterns in {patterns.name} are {dimensions(shape)}", "give that shape, or none")
    rows = _rows(y, given, pictures if pictures in y.shape else None)
    if rows.size == pictures:  # a table with a pair, or a set of phases, in each row
        rows = rows.T.reshape(1, -1)
    elif pairs and 2 * rows.shape[1] == pictures:  # the bench took the differences itself
        rows = np.kron(rows, [1, 0])
    if rows.shape[1] != pictures:
        raise InputError(
            f"{patterns.name} holds {pictures:,} pictures, but y is {dimensions(y.shape)}",
            f"give a reading for each, or if the scan was stopped early, name the sensing {sensing} in their place",
        )
    given = replace(given, sensing=sensing, shape=given.shape or shape, pairs=bool(pairs), order="C")
    return _problem(rows, given, notes, patterns.arrays.get("pictures")), given


def by_name(y: Array, given: LoadOptions, notes: list[str]) -> tuple[Problem, LoadOptions]:
    """If ``given.sensing`` names no ordering, it is the one that best predicts held-out readings."""
    if given.shape is None:
        side = 2 ** math.ceil(math.log(max(*y.shape, 8) / 2, 4))
        cause = "The readings do not show the picture's height and width"
        raise Ambiguous(cause, "shape", [(side << step, side << step) for step in range(3)])
    if given.sensing in ORDERINGS:
        return _in_sets(y, given, notes), given
    # Any readings that fall away pass for a spectrum, but only those of fringes add up to even light in sets.
    steady = {size for size in (2, 3, 4) if interleaved(_rows(y, given), None, size) is not None}
    steady -= {4} if 2 in steady else set()
    problems, said = {}, {name: list[str]() for name in ORDERINGS}
    for name, ordering in ORDERINGS.items():
        if ordering.steps in (0, *steady):
            with suppress(InputError):  # such as too many readings for the shape
                problems[name] = _in_sets(y, replace(given, sensing=name), said[name])
    ranking = rank_candidates(problems) if problems else None
    fits = ranking and (ranking.scores[ranking.best] < _NO_FIT or ORDERINGS[ranking.best].steps)
    if not ranking or not (fits or ranking.is_clear):
        raise NoPatterns(
            f"None of the usual orderings of {dimensions(given.shape[:2])} patterns predicts these readings",
            "check the shape, or give both A and y",
        )
    errors = ", ".join(f"{name} {error:.2f}" for name, error in ranking.scores.items())
    if not (fits and ranking.is_clear):
        likely = [name for name in ranking.scores if not ranking.beats(name)]
        raise Ambiguous(f"The held-out errors leave the ordering in doubt ({errors})", "sensing", likely)
    notes += [f"The ordering was found by held-out error: {errors}.", *said[ranking.best]]
    return problems[ranking.best], replace(given, sensing=ranking.best)


def _rows(y: Array, given: LoadOptions, count: int | None = None) -> Array:
    """A row for each frame. Unless told, there are more readings than frames."""
    if y.ndim > 2 or np.iscomplexobj(y):
        raise InputError(f"y is complex, or has over two axes ({dimensions(y.shape)})", "give the detector's readings")
    rows = np.atleast_2d(y).astype(float)
    is_turned = rows.shape[1] != (count or max(y.shape)) if given.y_axis is None else given.y_axis == 0 and y.ndim > 1
    return rows.T if is_turned else rows


def _in_sets(y: Array, given: LoadOptions, notes: list[str]) -> Problem:
    """Find the pairs, or the sets of phases, however they were saved."""
    assert given.sensing and given.shape
    ordering, rows, pairs = ORDERINGS[given.sensing], _rows(y, given), given.pairs
    if pairs is None and ordering.needs_pairs((given.shape[0], given.shape[1])) and is_one_signed(rows):
        pairs = True
    sets = interleaved(rows, None, ordering.steps) if ordering.steps else interleaved(rows, pairs)
    return _problem(rows if sets is None else sets, replace(given, pairs=pairs or sets is not None), notes)


def _problem(rows: Array, given: LoadOptions, notes: list[str], pictures: Array | None = None) -> Problem:
    """``pictures`` are what was really shown, where that is not quite what the name stands for."""
    assert given.sensing and given.shape
    ordering, grid = ORDERINGS[given.sensing], (given.shape[0], given.shape[1])
    check_frames(len(rows), grid[0] * grid[1], notes if len(given.shape) == 2 else [])
    A, values, coding = ordering.measured(rows, grid[::-1] if given.order == "F" else grid, bool(given.pairs))
    notes.append(f"The patterns are taken to be {given.sensing} ({ordering.title}), {coding}.")
    dark_level = None if ordering.steps or given.pairs else given.dark_level  # differences hold none
    if pictures is not None:
        shown = ordering.measured(pictures.reshape(len(pictures), -1).T, grid, False)[1].T
        return Problem(np.ascontiguousarray(shown), values, given.shape, dark_level=dark_level)
    if given.order == "F":  # the patterns were folded into pictures column by column
        A = permuted_columns(A, row_order(grid, "F"))
    return Problem(A, values, given.shape, dark_level=dark_level)
