"""The usual slips between a bench and its files, each tried by mending it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from oamrf_core.arrays import Array, Shape
from oamrf_core.conditioning.dark_level import FEWEST_ROWS
from oamrf_core.conditioning.rows import has_wide_patterns
from oamrf_core.errors import InputError
from oamrf_core.holdout.ranking import Ranking, cross_validate
from oamrf_core.problem import Problem
from oamrf_core.result import is_negative
from oamrf_core.sensing.blocks import Blocks, TileGroup
from oamrf_core.sensing.operators import Operator, permuted_columns
from oamrf_core.sensing.orderings import ORDERINGS, other_orders

_NO_FIT = 1.5  # a guess scores about 1


@dataclass(frozen=True)
class Slip:
    """A way in which A and y seem to have been misread, as a sentence, and the ``problem`` with that put right."""

    description: str
    problem: Problem = field(repr=False)


def find_slip(problem: Problem, frames: tuple[int, ...] = (), *, pixels_only: bool = False) -> Slip | None:
    """The slip whose mending fits the readings much better, if there is one.

    ``pixels_only`` skips those that pair readings with other patterns, which a good prediction has ruled out.
    If only some ``frames`` are in doubt, those alone are tried out of step.
    """
    if problem.conditioned.A.shape[0] < FEWEST_ROWS:
        return None
    channel = frames[0] if frames else None
    given = cache(lambda: cross_validate(problem, channel).score)
    best, least = None, _NO_FIT
    # One at a time, since each may hold a copy of A.
    for slip, margin in _steps(problem, frames) if frames else _slips(problem, pixels_only):
        score, shows_picture = cross_validate(slip.problem, channel)
        if shows_picture and score < least:
            ranking = Ranking({"mended": score, "given": given()}, problem.conditioned.A.shape[0])
            if ranking.beats("given", margin):
                best, least = slip, score
    return best


def _slips(problem: Problem, pixels_only: bool) -> Iterator[tuple[Slip, float]]:
    """Each slip, and the margin by which it must win."""
    A, y, weights, _ = problem.readings
    real = problem.replace(y=y, A=A, weights=weights, dark_level="auto" if problem.dark_level == "auto" else None)
    for description, other in _other_pixel_orders(A, problem.grid):
        yield Slip(description, real.replace(A=other)), 1.0 + isinstance(A, Blocks)  # only their seams can tell
    if pixels_only:
        return
    for name, other in other_orders(A, problem.grid).items():
        yield (
            Slip(f"The patterns seem to have been shown as {name} ({ORDERINGS[name].title}).", real.replace(A=other)),
            1.0,
        )
    yield from _steps(problem, ())


def _steps(problem: Problem, frames: tuple[int, ...]) -> Iterator[tuple[Slip, float]]:
    """The readings of these frames, or of all, moved on by one either way."""
    margin = 1.0 if has_wide_patterns(problem.readings.A) else 4.0  # under a mask or a blur, it only shifts the picture
    is_moved = np.isin(np.arange(len(problem.y)), frames)[:, None] if frames else np.True_
    label = f"In frame {', '.join(str(frame + 1) for frame in frames)} alone: " if frames else ""
    weights = np.ones(problem.y.shape[-1]) if problem.weights is None else problem.weights
    for step, description in (
        (1, "Each reading seems to belong to the next pattern, as when the first trigger is lost."),
        (-1, "Each reading seems to belong to the pattern before, as when a stray reading comes first."),
    ):
        moved = np.roll(weights, step, axis=-1)
        moved[..., min(step, 0)] = 0
        y = np.where(is_moved, np.roll(problem.y, step, axis=-1), problem.y)
        with suppress(InputError):  # the one reading of any weight fell off the end
            yield Slip(label + description, problem.replace(y=y, weights=np.where(is_moved, moved, weights))), margin


def inversion(problem: Problem, image: Array) -> Slip | None:
    """The slip by which positive readings give a negative picture, with the scene's whole light as a dark level."""
    if not (problem.conditioned.ignores_dark_level and is_negative(image) and np.median(problem.readings.y) > 0):
        return None
    description = "The patterns seem to be inverted, as when the detector sees the mirrors that are off."
    return Slip(description, problem.replace(y=-problem.y, dark_level="auto"))


def _other_pixel_orders(A: Operator, shape: Shape) -> Iterator[tuple[str, Operator]]:
    """A as it would be if its pixels, or its blocks, ran the other way. A square picture would only lie on its side."""
    if isinstance(A, Blocks):
        if len(A.groups) == 1:
            yield from _other_block_orders(*A.groups[0], shape)
    elif shape[0] != shape[1] and min(shape) > 1:
        by_rows, by_columns = _transpositions(*shape)
        said = "The pixels seem to run by {}, or the height and width are swapped."
        yield said.format("columns (order F) where rows were assumed"), permuted_columns(A, by_columns)
        yield said.format("rows (order C) where columns were assumed"), permuted_columns(A, by_rows)


def _other_block_orders(pixels: Array, patterns: Array, shape: Shape) -> Iterator[tuple[str, Operator]]:
    height = len(np.unique(pixels[0] // shape[1]))
    tile = height, pixels.shape[1] // height
    grid = shape[0] // tile[0], shape[1] // tile[1]
    if grid[0] * grid[1] != len(pixels):
        return
    if min(grid) > 1:
        for order in _transpositions(*grid)[: 1 + (grid[0] != grid[1])]:
            yield "The blocks seem to run in the other direction.", Blocks([TileGroup(pixels[order], patterns)])
    if grid[0] != grid[1] or tile[0] != tile[1]:
        for order in _transpositions(*tile)[: 1 + (tile[0] != tile[1])]:
            yield "The pixels of each block seem to run the other way.", Blocks([TileGroup(pixels[:, order], patterns)])


def _transpositions(height: int, width: int) -> tuple[Array, Array]:
    """The permutation that reads a grid by columns, and its inverse."""
    order = np.arange(height * width).reshape(height, width).T.ravel()
    return order, np.argsort(order)
