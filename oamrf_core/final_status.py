"""The quick tests that end every run: is the picture blank, at odds with the readings, or made of noise?

Whether A and y belong together takes further recoveries, and is for ``holdout`` to say.
"""

import math
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import scipy.fft

from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, Shape
from oamrf_core.conditioning.dark_level import FEWEST_ROWS
from oamrf_core.conditioning.rows import rows_to_hold_out
from oamrf_core.problem import Problem
from oamrf_core.result import Result, Status
from oamrf_core.sensing.operators import Operator, weighted_rows
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import make_basis

Refit = Callable[[Operator, Array], Array]
"""The image that the run's own solver recovers from an A and a y."""

_BLANK = 1e-3  # in a system's units, where a sound picture's pixels are about 1
_DARK_FRAME = 0.1  # of the brightest: whatever a darker frame holds, it looks black beside that
_LOW_CONTRAST = 0.5  # the variance of the pixels, over their squared mean; most photographs have less
_LEAST_DETAIL = 0.05  # of the power that the readings have beyond the brightness
_MOST_UNEXPLAINED = 0.1  # of the readings' power
_MOST_IMAGINARY = 0.02
_FOLDS, _FOLD_SHARE = 10, 1 / 32
_GOOD_ERROR, _POOR_ERROR = 0.5, 1.0  # of the error that a flat image makes
_PROVED, _REFUTED = 5.0, -4.0  # nats
_SURE = 9.0  # nats: chance passes once in 8,000 tries


def conclude(result: Result, A: Operator, refit: Refit) -> tuple[Status, tuple[str, ...]]:
    """The status that a finished run deserves, and notes that name its bad frames. ``A`` is that of the readings.

    A run that the user cut short keeps its status, since an early estimate is bound to fit badly.
    """
    problem, method = result.problem, result.method
    was_cut_short = result.status is Status.ITERATION_LIMIT and method.max_iter < type(method).max_iter
    if was_cut_short or result.status is Status.DIVERGED:
        return result.status, ()
    brightest = max(channel.system.unit for channel in result.channels)
    channels, frames = problem.channels(result.image), problem.frames(result.image)
    troubles = {}
    for index, channel in enumerate(result.channels[:1] if problem.is_colour else result.channels):
        unit = channel.system.unit
        if unit > _DARK_FRAME * brightest:
            known = None if problem.noise_std is None else (problem.noise_std / problem.conditioned.gain / unit) ** 2
            if problem.readings.is_complex and _has_phase(problem, A, index, frames[index]):
                troubles[index] = Status.UNEXPLAINED
            elif trouble := _diagnose(channel.system, channels[index] / unit, known, refit):
                troubles[index] = trouble
    if not troubles:
        return result.status, ()
    notes = [f'{problem.frame_label(index)}The run ended as "{trouble}".' for index, trouble in troubles.items()]
    return troubles[min(troubles)], tuple(notes) if len(frames) > 1 and not problem.is_colour else ()


def _diagnose(system: System, pixels: Array, noise_variance: float | None, refit: Refit) -> Status | None:
    """What is wrong with one channel's final ``pixels``, if anything. A sound run costs a few products with A.

    ``noise_variance`` is that of a measurement, in the system's units, if the user knows it.
    """
    A, y = system.A, system.y
    if len(y) >= FEWEST_ROWS and _is_like_noise(system, pixels, noise_variance) and not _predicts(system, refit):
        return Status.NOISE
    if np.abs(pixels).max() < _BLANK:
        return Status.BLANK
    residual = y - A.forward(pixels)
    least = _MOST_UNEXPLAINED * (y @ y)
    if residual @ residual > least and len(y) >= FEWEST_ROWS:
        beyond_noise = 0.0 if noise_variance is None else residual @ residual - 2 * len(y) * noise_variance
        missed = A.backward(residual)
        if beyond_noise > least or _explains(
            A, residual, chain(_low_passes(missed, system.shape), _largest(missed)), least / 2
        ):
            return Status.UNEXPLAINED
    return None


def _has_phase(problem: Problem, A: Operator, frame: int, pixels: Array) -> bool:
    """Whether an imaginary image would explain much of what ``pixels`` leave of a frame of complex readings."""
    factors = np.sqrt(problem.readings.weights[frame] / problem.readings.weights[frame].max())
    y = factors * problem.readings.y[frame]
    unit = np.abs(y).max() or 1.0
    real, imaginary = np.split((y - factors * A.forward(pixels)) / unit, 2)
    turned, least = np.concatenate([imaginary, -real]), _MOST_IMAGINARY * np.sum((y / unit) ** 2)
    return bool(turned @ turned > least) and _explains(A, turned, _low_passes(A.backward(turned), problem.grid), least)


def _is_like_noise(system: System, pixels: Array, noise_variance: float | None) -> bool:
    """Whether the readings vary enough to hide a picture, yet no simple one explains that variation beyond chance."""
    A, y = system.A, system.y
    if noise_variance is not None and noise_variance < np.mean(y**2) / 2:
        return False
    flat = A.flat_field
    brightness = A.brightness(y)
    detail = y - brightness * flat
    if detail @ detail < _LOW_CONTRAST * len(pixels) * brightness**2:
        return False

    def candidates() -> Iterator[tuple[Array, int, float]]:
        yield from _low_passes(pixels, system.shape)
        yield from _largest(pixels)
        for basis in (system.basis, make_basis("haar", system.shape), make_basis("dct", system.shape)):
            for kept, count, choices in _largest(basis.analyse(pixels)):
                yield basis.synthesise(kept), count, choices
        yield from _low_passes(A.backward(detail), system.shape)

    along = flat / np.linalg.norm(flat) if brightness else None
    return not _explains(A, detail, candidates(), _LEAST_DETAIL * float(detail @ detail), along)


def _predicts(system: System, refit: Refit) -> bool:
    """Whether the solver foretells readings held back from it, as a prior that beats every simple one may.

    Near the fewest readings that a prior needs, it can spare only two or three at a time. Wald's sequential test says
    when enough have been tried, which for noise is after one or two recoveries.
    """
    A, y = system.A, system.y
    rows = np.flatnonzero(rows_to_hold_out(A, system.shape, probe_generator(3))[0])
    detail, evidence = y - A.brightness(y) * A.flat_field, 0.0
    folds = min(int(len(rows) / max(_FOLD_SHARE * len(y), 2)), _FOLDS)
    for fold in range(folds):
        held = np.isin(np.arange(len(y)), rows[fold::folds])
        errors = (y - A.forward(refit(weighted_rows(A, ~held), y[~held]).ravel()))[held]
        power = np.sum(errors**2) / (np.mean(detail[rows] ** 2) or 1.0)
        evidence += len(errors) * math.log(_POOR_ERROR / _GOOD_ERROR) - power / 2 * (_GOOD_ERROR**-2 - _POOR_ERROR**-2)
        if not _REFUTED < evidence < _PROVED:
            break
    return evidence > _PROVED / 2


def _explains(
    A: Operator, y: Array, images: Iterator[tuple[Array, int, float]], least: float, ignored: Array | None = None
) -> bool:
    """Whether some image explains at least ``least`` of the power of y, beyond what it would of white noise.

    Each image comes with the number of values that it is made of, and the log of the number of ways to choose those.
    The share of white noise that K of M directions explain has a beta distribution, whose tail Chernoff's bound gives.
    Nothing along the unit vector ``ignored`` counts.
    """
    rows, power = len(y), y @ y
    for image, count, choices in images:
        if count >= 0.75 * rows:
            continue
        predicted = A.forward(image)
        if ignored is not None:
            predicted = predicted - (predicted @ ignored) * ignored
        share, chance = min((predicted @ y) ** 2 / (power * (predicted @ predicted) or 1.0), 1 - 1e-12), count / rows
        if (share - chance) / (1 - chance) * power > least:
            surprisal = chance * math.log(chance / share) + (1 - chance) * math.log((1 - chance) / (1 - share))
            if rows / 2 * surprisal > choices + _SURE:
                return True
    return False


def _low_passes(pixels: Array, shape: Shape) -> Iterator[tuple[Array, int, float]]:
    """The image in more and fewer of its slowest cosines, the likeliest counts first."""
    spectrum = scipy.fft.dctn(pixels.reshape(shape), norm="ortho")
    frequencies = np.add.outer(*((np.arange(side) / side) ** 2 for side in shape))
    order = np.sort(frequencies, axis=None)
    for count in [count for count in (16, 48, 4, 160, 500, 2000, 8000) if count < len(pixels)] + [len(pixels)]:
        kept = frequencies <= order[count - 1]
        yield scipy.fft.idctn(spectrum * kept, norm="ortho").ravel(), int(kept.sum()), 0.0


def _largest(values: Array) -> Iterator[tuple[Array, int, float]]:
    """Ever fewer of the largest values, with the rest set to 0."""
    sizes, total = np.sort(np.abs(values))[::-1], len(values)
    for count in (total >> shift for shift in range(total.bit_length())):
        choices = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
        yield np.where(np.abs(values) >= sizes[count - 1], values, 0), count, choices
