"""The one loop: it owns the clock, counting, stopping, divergence and cancelling for every solver."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oamrf_core._support.stopwatch import Stopwatch
from oamrf_core.arrays import Array, Shape, real_array, rms
from oamrf_core.conditioning.faults import MendingSetup, mend
from oamrf_core.errors import InputError, UnsuitableSolver
from oamrf_core.final_status import conclude
from oamrf_core.problem import GivenLevel, Problem
from oamrf_core.result import Channel, Result, Status
from oamrf_core.sensing.operators import Operator, ProductCounter
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.common.basis_selection import sparsest_transform
from oamrf_core.solvers.registry import DEFAULT_SOLVER, AnySolver, make_solver, solver_class, solver_name
from oamrf_core.solvers.system import Dictionary, System
from oamrf_core.transforms.catalogue import TRANSFORMS, check_transform, make_basis

# In a system's units a sound estimate has a mean square near 1.
_SUSPECT_POWER = 4.0
_ABSURD_POWER = 1e10
_ABSURD_MISFIT = 3.0  # times that of a blank picture


def recover(
    problem: Problem,
    solver: AnySolver = DEFAULT_SOLVER,
    transform: str = "auto",
    *,
    training: ArrayLike | None = None,
    cancel: Callable[[], bool] | None = None,
    **options: Any,
) -> Result:
    """Recover the image: the last step of ``iterate``, which describes the arguments."""
    return deque(iterate(problem, solver, transform, training=training, cancel=cancel, **options), maxlen=1)[0]


def iterate(
    problem: Problem,
    solver: AnySolver = DEFAULT_SOLVER,
    transform: str = "auto",
    *,
    training: ArrayLike | None = None,
    cancel: Callable[[], bool] | None = None,
    **options: Any,
) -> Iterator[Result]:
    """Check the request now, then yield a ``Result`` for each iteration as it is asked for.

    Parameters
    ----------
    solver
        A name, a ``Solver`` class, or an instance.
    transform
        A name. ``auto`` chooses from the measurements alone.
    training
        Images (count, height, width) for ``pca`` and the trained solvers. Leave out the image being recovered.
    cancel
        Asked after each iteration; when it returns true the run ends as cancelled.
    options
        The solver's own, such as ``max_iter`` and ``tol``.
    """
    if not isinstance(problem, Problem):
        raise InputError(
            f"The first argument is a {type(problem).__name__}, not a Problem",
            "make one with Problem, simulate or load_problem",
        )
    method = make_solver(solver, **options)
    images = None if training is None else _training_images(training, problem.grid)
    measurements = problem.conditioned.A.shape[0]
    check_suitable(
        solver,
        transform,
        problem.grid,
        measurements,
        has_training=images is not None,
        has_truth=problem.truth is not None,
    )
    return _run(problem, solver_name(solver), method, transform, images, cancel)


def check_suitable(
    solver: AnySolver, transform: str, shape: Shape, measurements: int, *, has_training: bool, has_truth: bool
) -> None:
    """Refuse, before anything is built, what this solver cannot take."""
    cls = solver_class(solver)
    check_transform(transform, shape, has_training)
    if transform != "auto" and transform not in cls.transforms:
        usable = ", ".join(name for name in TRANSFORMS if name in cls.transforms or name == "auto")
        raise UnsuitableSolver(
            f"{cls.title} cannot use the transform {transform}", f"choose from {usable}, or use OA-MRF+"
        )
    if cls.max_entries is not None and measurements * shape[0] * shape[1] > cls.max_entries:
        raise UnsuitableSolver(
            f"{cls.title} needs a dense matrix, and {measurements:,} x {shape[0] * shape[1]:,} is over its limit of "
            f"{cls.max_entries:,} entries",
            "use OA-MRF+ or total variation, or a smaller image",
        )
    if cls.needs_training and not has_training:
        raise UnsuitableSolver(f"{cls.title} learns from training images", "give some as training, or use OA-MRF+")
    if cls.needs_truth and not has_truth:
        raise UnsuitableSolver(
            f"{cls.title} needs the true image", "simulate the problem or give truth, or use OA-MRF+"
        )


def _training_images(training: ArrayLike, shape: Shape) -> Array:
    images = real_array(training, "training")
    if images.shape[1:] != shape:
        raise InputError(f"training has shape {images.shape}", f"give images as (count, {shape[0]}, {shape[1]})")
    return images


def _run(
    problem: Problem,
    name: str,
    method: Solver[Any],
    transform: str,
    training: Array | None,
    cancel: Callable[[], bool] | None,
) -> Iterator[Result]:
    """Iterate; and if the end shows faulty readings, start again on the mended ones."""

    def refit(A: Operator, y: Array) -> Array:
        # Readings that are said to be clean are not tested for noise, so this does not recur.
        rest = Problem(A, y, problem.grid, dark_level=None, noise_std=0.0, mend=False)
        return recover(rest, DEFAULT_SOLVER if method.needs_truth else method, transform, training=training).image

    watch, counter, count = Stopwatch(), ProductCounter(), 0
    mending: tuple[str, ...] = ()
    bad_frames: tuple[str, ...] = ()
    pending: Problem | None = problem
    is_spoilt = False
    while pending is not None:
        problem, pending = pending, None
        with watch, counter:
            channels = _start(problem, counter, method, transform, training)
        for iteration in range(1, method.max_iter + 1):
            with watch, counter:
                channels = [_advance(method, channel, iteration) for channel in channels]
                status = _status(channels, is_last=iteration == method.max_iter)
                if status is not Status.RUNNING:
                    ending = Result(name, 0, 0, 0, None, status, method, problem, channels)
                    A = counter.watched(problem.readings.A)
                    if problem.mend:
                        pending, mending, is_spoilt = _mended(problem, A, ending.image)
                    if pending or is_spoilt:
                        status = Status.RUNNING if pending else Status.CLIPPED
                    else:
                        status, bad_frames = conclude(ending, A, refit)
            if status is Status.RUNNING and cancel and cancel():
                status, pending, mending = Status.CANCELLED, None, () if pending else mending
            count += 1
            spent = watch.seconds, watch.cpu_seconds, counter.products
            yield Result(name, count, *spent, status, method, problem, channels, mending, bad_frames)
            if pending or status is not Status.RUNNING:
                break


def _status(channels: list[Channel], *, is_last: bool) -> Status:
    statuses = {channel.status for channel in channels}
    if Status.RUNNING in statuses and not is_last:
        return Status.RUNNING
    if Status.DIVERGED in statuses:
        return Status.DIVERGED
    return Status.ITERATION_LIMIT if Status.RUNNING in statuses else Status.CONVERGED


def _mended(problem: Problem, A: Operator, image: Array) -> tuple[Problem | None, tuple[str, ...], bool]:
    """The problem with its faulty readings mended (None if none were), notes, and whether any are beyond mending.

    ``A`` is that of ``problem.readings``. Whichever solver made ``image``, the default one tests each suspicion.
    """

    def fit(A: Operator, y: Array, weights: Array, may_have_dark_level: bool) -> Array:
        level: GivenLevel = "auto" if may_have_dark_level and problem.dark_level == "auto" else None
        return recover(Problem(A, y, problem.grid, weights, level, mend=False)).image

    _, frames, weights, _ = problem.readings
    setup = MendingSetup(A, problem.y.shape[-1], problem.conditioned.ignores_dark_level, fit)
    images = problem.frames(image).reshape(-1, *problem.grid)
    found = [mend(setup, *frame) for frame in zip(frames, weights, images, strict=True)]
    notes = tuple(problem.frame_label(index) + note for index, frame in enumerate(found) for note in frame.notes)
    mended = np.array([frame.y for frame in found])
    is_spoilt = any(frame.is_spoilt for frame in found)
    return None if np.array_equal(mended, frames) else problem.with_readings(mended), notes, is_spoilt


def _start(
    problem: Problem, counter: ProductCounter, method: Solver[Any], transform: str, training: Array | None
) -> list[Channel]:
    """Every channel before its first iteration."""
    channels: list[Channel] = []
    if method.pixels_only:
        transform = "identity"
    for part in problem.parts:
        A = counter.watched(part.A)
        rows, columns = A.shape
        units = [rms(y) * (rows / columns) ** 0.5 for y in part.y]
        # The answer to y = 0 is a blank image, which a unit of 0 makes of anything; so no solver need meet that case.
        scaled = [
            y / unit if unit else np.full(rows, (columns / rows) ** 0.5) for y, unit in zip(part.y, units, strict=True)
        ]
        if transform not in method.transforms and not method.pixels_only:
            strongest = scaled[int(np.argmax(units))]
            transform = sparsest_transform(A, strongest, problem.grid, method.auto_transforms, method.clustered)
        basis = make_basis(transform, problem.grid, training)
        dictionary = Dictionary(A, basis, part.uneven_columns and transform not in ("auto", "patches"))
        for y, unit in zip(scaled, units, strict=True):
            system = System(dictionary, y, training, unit=unit)
            if method.needs_truth and problem.truth is not None:
                pixels = problem.channels(problem.truth)[len(channels)]
                truth = basis.analyse(pixels) * dictionary.lengths / (unit or 1)
                system = replace(system, truth=truth, noise_variance=np.mean((y - dictionary.forward(truth)) ** 2))
            channels.append(Channel(system, method.init(system), Status.RUNNING if unit else Status.CONVERGED))
    return channels


def _advance(method: Solver[Any], channel: Channel, iteration: int) -> Channel:
    if channel.status is not Status.RUNNING:
        return channel
    try:
        with np.errstate(all="ignore"):  # overflow is reported once, as divergence
            state = method.step(channel.system, channel.state)
            sound = _is_sound(method, channel.system, state)
    except (FloatingPointError, np.linalg.LinAlgError):
        sound = False
    if not sound:
        return replace(channel, status=Status.DIVERGED)
    done = method.tol > 0 and iteration >= method.min_iterations and method.converged(channel.state, state)
    return Channel(channel.system, state, Status.CONVERGED if done else Status.RUNNING)


def _is_sound(method: Solver[Any], system: System, state: Any) -> bool:
    """Divergence often stays finite, so a large estimate must also fit the measurements."""
    power = np.einsum("i,i", state.x, state.x) / len(state.x)
    if power < _SUSPECT_POWER:
        return True
    if not power < _ABSURD_POWER:
        return False
    misfit = system.y - system.A.forward(method.pixels(system, state))
    return bool(np.linalg.norm(misfit) < _ABSURD_MISFIT * np.linalg.norm(system.y))
