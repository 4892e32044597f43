"""The "extras": tracks that only some panels need, and that are computed when one of those is on screen."""

import math
from collections.abc import Generator, Sequence
from itertools import islice

import numpy as np

from oamrf_core import metrics
from oamrf_core.arrays import Array
from oamrf_core.experiments.setup import Method
from oamrf_core.gallery import training_images
from oamrf_core.problem import Problem
from oamrf_core.recovery import iterate
from oamrf_core.result import Result, Status
from oamrf_core.sensing.operators import as_operator
from oamrf_core.sensing.pictures import SensingPicture, measured_picture, naive_picture
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.registry import solver_class
from oamrf_core.transforms.catalogue import make_basis
from oamrf_core.viewer.classroom_limits import allowance
from oamrf_core.viewer.frames import error_bars, finite, first_picture, map_layer, picture_layer, picture_scores, stride
from oamrf_core.viewer.recording import Caption, Frame, Layer, Track
from oamrf_core.viewer.sources import Source

Frames = Generator[Frame | None, None, None]
"""Frames as they are computed. ``None`` comes between them only to give other work a turn."""

MOST_FILM_FRAMES = 2000

_FILM_SHARE = 1 / 2  # of the allowance of frame bytes
_TRANSFORMS = ("identity", "dct", "haar", "db2", "db4", "sym4")
_MAX_PCA_PIXELS = 32 * 32  # a larger basis takes many seconds to learn
_MOST_READINGS = 2000
_PATTERNS_AMONG = 160  # as many readings as a panel can draw as bars
_DECAY_POINTS = 200


def extra_names(source: Source, stepped: Method | None) -> list[str]:
    """The extras that this source has, with the method that is stepped, if one is."""
    is_drawn_whole, has_truth = stride(source.grid) == 1, source.truth is not None
    has_bars = stepped is not None and solver_class(stepped.solver).pixel_variance is not Solver.pixel_variance
    offered = {
        "measured": is_drawn_whole,
        "decay": is_drawn_whole and has_truth,
        "split": is_drawn_whole and has_truth,
        "bars": is_drawn_whole and has_bars and picture_count(source) == 1,
        "film": picture_count(source) > 1,
    }
    return [name for name, exists in offered.items() if exists]


def extra_frames(name: str, source: Source, method: Method, track: Track, results: Sequence[Result | None]) -> Frames:
    """The extra of that name. "split" and "bars" follow the first ``method``'s ``track``, and "film" all results."""
    if name == "split":
        return _split_frames(source, track.frames)
    if name == "bars":
        return _error_bar_frames(source, method, () if track.state == Status.CANCELLED else track.frames)
    if name == "film":
        return _film_frames(results)
    return _measured_frames(source) if name == "measured" else _decay_frames(source)


def _measured_frames(source: Source) -> Frames:
    """One frame: "y", a few "pattern K", the "naive" picture and, if the sensing has one, the "measured" picture."""
    problem = source.problem()
    A, count = as_operator(problem.A)[0], problem.y.shape[-1]
    y = np.atleast_2d(problem.y.real)[:1, :_MOST_READINGS]
    layers, captions = {"y": picture_layer(y, y.shape)}, {}
    for row in sorted({min(count, _PATTERNS_AMONG) * eighths // 8 for eighths in (0, 1, 3, 6)}):
        pattern = A.backward(np.eye(1, A.shape[0], row)[0]).reshape(problem.grid)
        layers[f"pattern {row + 1}"] = picture_layer(pattern, problem.grid)

    measured = measured_picture(problem.A, problem.y, problem.shape)
    if measured.scale != "readings":
        gaps = np.isnan(measured.values)
        layers["measured"] = map_layer(np.where(gaps, 0, measured.values))
        layers["unmeasured"] = Layer(np.atleast_3d(gaps)[..., 0].astype(np.uint8).ravel())
        captions["measured"] = _caption(measured)

    naive = naive_picture(problem.A, problem.y, problem.shape)
    if naive is None:
        for result in iterate(problem, "least-squares"):  # noqa: B007
            yield None
        image = first_picture(result.image, problem.grid)
        naive = SensingPicture(result.method.title, "It fits the readings, but knows nothing about pictures.", image)
    layers["naive"], captions["naive"] = picture_layer(naive.values, problem.grid), _caption(naive)
    truth = None if problem.truth is None else first_picture(problem.truth, problem.grid)
    yield Frame(1, 0.0, "", layers, captions, **finite(picture_scores(naive.values, truth)))


def _decay_frames(source: Source) -> Frames:
    """One frame: the true image's sorted coefficients as "decay TRANSFORM", at the points "ranks"."""
    problem = source.problem()
    assert problem.truth is not None
    pixels, image = problem.channels(problem.truth)[0], source.scene.image if source.scene else None
    ranks = np.unique(np.geomspace(1, len(pixels), _DECAY_POINTS).round().astype(np.int32))
    layers = {"ranks": Layer(ranks)}
    for name in _TRANSFORMS + ("pca",) * (len(pixels) <= _MAX_PCA_PIXELS):
        basis = make_basis(name, problem.grid, training_images(image, problem.grid) if name == "pca" else None)
        sizes = np.sort(np.abs(basis.analyse(pixels)))[::-1] / (np.linalg.norm(pixels) or 1)
        layers[f"decay {name}"] = Layer(sizes[ranks - 1].astype(np.float32))
    yield Frame(1, 0.0, "", layers)


def _split_frames(source: Source, frames: Sequence[Frame]) -> Frames:
    """For each of a run's frames, the part of its error that the measurements see, as "measured_error"."""
    problem = _first_of_film(source.problem())
    for frame in frames:
        image = frame.layers["image"]
        measured, _ = metrics.split_error(problem, image.scale * image.values.astype(float).reshape(problem.shape))
        yield Frame(frame.iteration, frame.seconds, "", {"measured_error": map_layer(measured)})


def _error_bar_frames(source: Source, method: Method, frames: Sequence[Frame]) -> Frames:
    """The error bars of those frames that lack them, from the same run again: to keep its states takes much memory."""
    lacking = {frame.iteration for frame in frames if "std" not in frame.layers}
    for result in islice(source.iterate(method), max(lacking, default=0)):
        if result.iterations in lacking:
            layers, scores = error_bars(result)
            yield Frame(result.iterations, 0.0, "", layers, **finite(scores))
        else:
            yield None


def _film_frames(results: Sequence[Result | None]) -> Frames:
    """A frame for each picture of a film, numbered from 1; of a long one, for every k-th.

    Method K's final picture is "image K". The first method's "std" and the "truth" are there if they exist.
    """
    finished = {index: result for index, result in enumerate(results) if result}
    stacks: dict[str, Array | None] = {f"image {index}": result.image for index, result in finished.items()}
    for index, result in finished.items():
        stacks |= {"truth": result.problem.truth} | ({} if index else {"std": result.std})
    known = {name: stack for name, stack in stacks.items() if stack is not None}
    if not known:
        return
    count, *grid = next(iter(known.values())).shape
    step = stride((grid[0], grid[1]))
    room = _FILM_SHARE * allowance().frame_bytes / (2 * len(known) * math.prod(grid) / step**2)
    for picture in range(0, count, math.ceil(count / min(room, MOST_FILM_FRAMES))):
        layers = {name: map_layer(stack[picture, ::step, ::step]) for name, stack in known.items()}
        yield Frame(picture + 1, 0.0, "", layers)


def picture_count(source: Source) -> int:
    """How many pictures y holds the measurements of."""
    return 1 if source.scene else math.prod(source.problem().image_shape) // math.prod(source.problem().shape)


def _first_of_film(problem: Problem) -> Problem:
    if problem.image_shape == problem.shape:
        return problem
    truth = None if problem.truth is None else problem.truth[0]
    return Problem(problem.A, problem.y[0], problem.shape, problem.weights, truth=truth)


def _caption(picture: SensingPicture) -> Caption:
    return Caption(picture.title, picture.caption, picture.scale, *picture.values.shape[:2])
