"""Which of a file's arrays are A and y, and which way round they lie, worked out from their shapes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from oamrf_core._support.limits import MAX_PIXELS
from oamrf_core.arrays import Array, Shape, factorings
from oamrf_core.errors import InputError
from oamrf_core.files.layout.load_options import MOST_LISTED, Ambiguous
from oamrf_core.files.sources import dimensions

Sizes = Mapping[str, tuple[int, ...]]

MAX_FRAMES = 10_000


@dataclass(frozen=True)
class Arrangement:
    """One way to read two arrays as ``count`` patterns, and ``rows`` sets of measurements with them.

    ``axis`` is the axis of A that runs over patterns. ``pattern`` is a pattern's shape if A is a stack of them.
    """

    a_name: str
    y_name: str
    axis: int
    count: int
    pixels: int
    pattern: Shape | None
    rows: int

    def tile(self, shape: tuple[int, ...]) -> Shape | None:
        """The part of an image of ``shape`` that one pattern covers: all of it, a block, or None if they do not fit."""
        height, width = shape[:2]
        if height * width == self.pixels:
            return (height, width) if self.pattern in (None, (height, width)) else None
        if height * width != self.rows * self.pixels or len(shape) > 2:
            return None
        tiles = [self.pattern] if self.pattern else factorings(self.pixels)
        tiles = [tile for tile in tiles if height % tile[0] == 0 and width % tile[1] == 0]
        return tiles[0] if len(tiles) == 1 or (tiles and tiles[0][0] == tiles[0][1]) else None

    @property
    def own_shape(self) -> Shape | None:
        """A pattern's shape, if it is stored or can be square."""
        side = math.isqrt(self.pixels)
        return self.pattern or ((side, side) if side**2 == self.pixels else None)


def find_ways(
    matrices: Sizes,
    measurements: Sizes,
    shape: tuple[int, ...] | None,
    patterns_last: bool,
    a_axis: int | None = None,
) -> list[Arrangement]:
    """The one likely pair among the candidates for A and y, with each axis of A that could run over the patterns.

    ``patterns_last`` says which is usual in a cube.
    """
    is_one_pair = len(matrices) == len(measurements) == 1
    is_cluttered = len({*matrices, *measurements}) > 2
    ways = [
        way
        for a_name, a in matrices.items()
        for y_name, y in measurements.items()
        for way in _ways(a_name, a, y_name, y, patterns_last)
        # Among a workspace's leftovers, a vector is no matrix, and a matrix's like is not its measurements.
        if is_one_pair or (a != y and way.pixels > 1 and (way.count > 1 or not is_cluttered))
    ]
    if not ways:
        raise _no_match(matrices, measurements, is_one_pair)
    for is_likely in (
        lambda way: a_axis in (None, way.axis),
        lambda way: way.tile(shape) if shape else True,
        lambda way: not way.pattern or way.rows < way.count,
        lambda way: way.count <= way.pixels,
        lambda way: way.own_shape or shape,
    ):
        ways = [way for way in ways if is_likely(way)] or ways
    for role, argument in (("A", "a_name"), ("y", "y_name")):
        names = list(dict.fromkeys(getattr(way, argument) for way in ways))
        if len(names) > 1:
            raise Ambiguous(f"More than one variable could be {role}", argument, names)
    return [way for way in ways if (way.count, way.pattern) == (ways[0].count, ways[0].pattern)]


def settle_shape(way: Arrangement, shape: tuple[int, ...] | None) -> tuple[tuple[int, ...], Shape]:
    """The image's shape, and the part of it that one pattern covers."""
    if way.pixels == 1 < way.rows:
        raise InputError("A is a vector and y a matrix, so they seem to be swapped", "give the patterns as A")
    own = way.own_shape
    if shape is None:
        if own is None:
            cause = f"The patterns have {way.pixels} pixels, which is no square"
            raise Ambiguous(cause, "shape", factorings(way.pixels)[:4])
        across = math.isqrt(way.rows)
        if across > 1 and across**2 == way.rows:
            cause = f"The {way.rows} sets of measurements could be blocks of one picture, or separate frames"
            raise Ambiguous(cause, "shape", [(across * own[0], across * own[1]), own])
        return own, own
    if (tile := way.tile(shape)) is not None:
        return shape, tile
    held = f"are {dimensions(way.pattern)}" if way.pattern else f"have {way.pixels} pixels"
    blocks = f", or that of {way.rows} whole blocks" * (way.rows > 1)
    raise InputError(
        f"The shape {dimensions(shape[:2])} has {shape[0] * shape[1]} pixels, but the patterns {held}",
        f"give the shape of one pattern{blocks}",
    )


def check_frames(frames: int, pixels: int, notes: list[str]) -> None:
    if frames * pixels > 4 * MAX_PIXELS or frames > MAX_FRAMES:
        raise InputError(
            f"{frames:,} frames of {pixels:,} pixels are over the limit of {MAX_FRAMES:,} frames or "
            f"{4 * MAX_PIXELS:,} pixels in all",
            "recover fewer at a time",
        )
    if frames > 1:
        notes.append(f"y holds {frames:,} frames, and each is recovered by itself.")


def row_order(shape: Shape, order: str) -> Array:
    """The indices that put things stored in ``order`` into row order."""
    index = np.arange(shape[0] * shape[1])
    return index if order == "C" else index.reshape(shape, order="F").ravel()


def listing(sizes: Sizes) -> str:
    described = [f"{name!r} ({dimensions(size)})" for name, size in sizes.items()]
    return ", ".join(described[:MOST_LISTED]) + (", ..." if len(described) > MOST_LISTED else "")


def _ways(
    a_name: str, a: tuple[int, ...], y_name: str, y: tuple[int, ...], patterns_last: bool
) -> Iterator[Arrangement]:
    sides = _long_sides(y)
    if len(sides) > 2 or 0 in a or 0 in y:
        return
    a = (1, 1, *a)[-2:] if len(a) < 2 else a
    axes = {2: (0, 1), 3: (2, 0) if patterns_last else (0, 2)}.get(len(a), ())
    for axis in axes:
        if a[axis] in sides or (a[axis] == 1 and len(sides) < 2):
            rest = a[:axis] + a[axis + 1 :]
            pattern = (rest[0], rest[1]) if len(rest) == 2 else None
            yield Arrangement(a_name, y_name, axis, a[axis], math.prod(rest), pattern, math.prod(y) // a[axis])


def _long_sides(shape: tuple[int, ...]) -> list[int]:
    return [side for side in shape if side != 1]


def _no_match(matrices: Sizes, measurements: Sizes, is_one_pair: bool) -> InputError:
    if not is_one_pair:
        return InputError(
            f"No two of {listing({**matrices, **measurements})} fit together as A and y",
            "save a matrix or a stack of patterns as A, and one measurement for each pattern as y",
        )
    (a,), (y,) = matrices.values(), measurements.values()
    if 0 in a or 0 in y:
        return InputError(f"{'A' if 0 in a else 'y'} is empty", "save it again with its values")
    cure = "give a matrix or a stack of patterns, and one measurement for each pattern"
    if len(_long_sides(y)) == 1 and len(a) > 1:
        readings, counts = math.prod(y), (a[0], a[-1])
        if each := next((readings // count for count in sorted(counts) if count > 1 and readings % count == 0), 0):
            cure += f" (if each has {each}, average them, or say that they are pairs)"
    return InputError(f"A is {dimensions(a)} but y is {dimensions(y)}, so their shapes do not match", cure)
