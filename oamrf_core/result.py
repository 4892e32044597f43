"""What a run returns, after each iteration and at its end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from oamrf_core._support.caching import cached_property
from oamrf_core._support.notebook import figures
from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array, rms
from oamrf_core.metrics import psnr, value_range
from oamrf_core.problem import Problem
from oamrf_core.solvers.base import Internals, Solver
from oamrf_core.solvers.system import System
from oamrf_core.transforms.bases import Basis
from oamrf_core.transforms.catalogue import BASES, make_basis


class Status(StrEnum):
    """Why a run stopped, or that it has not."""

    RUNNING = "running"
    CONVERGED = "converged"
    ITERATION_LIMIT = "iteration limit"
    DIVERGED = "diverged"
    CANCELLED = "cancelled"
    BLANK = "blank"
    UNEXPLAINED = "unexplained"
    NOISE = "noise-like"
    CLIPPED = "clipped"

    @property
    def advice(self) -> str:
        """What this means for the picture, and what to try."""
        return _ADVICE[self]

    @property
    def is_trouble(self) -> bool:
        """Whether the run has ended with a picture that should not be believed."""
        return self in (Status.DIVERGED, Status.BLANK, Status.UNEXPLAINED, Status.NOISE, Status.CLIPPED)


_ADVICE = {
    Status.RUNNING: "More iterations will follow.",
    Status.CONVERGED: "The estimate has stopped changing.",
    Status.ITERATION_LIMIT: "The estimate was still changing; raise max_iter to go further.",
    Status.DIVERGED: "The iterations blew up, so this is the last sound estimate; OA-MRF+ takes any sensing.",
    Status.CANCELLED: "The run was stopped early, so this is the estimate so far.",
    Status.BLANK: "The picture is blank, though the readings are not: this solver found nothing that its prior "
    "accepts. Try another transform, a weaker penalty, or OA-MRF+.",
    Status.UNEXPLAINED: "The picture leaves much of the readings unexplained, and what is left is not noise. Try a "
    "weaker penalty, another transform, or OA-MRF+; if A is complex, the scene may have a phase, which no real image "
    "explains.",
    Status.NOISE: "The picture explains the readings little better than chance would, so do not trust its detail. "
    "They are nearly all noise, far too few for this solver, or not from these patterns.",
    Status.CLIPPED: "The detector clipped the readings that alone see the brightness or the broad shapes, so those are "
    "wrong in the picture. Measure again with less light or gain.",
}
_NEGATIVE_NOTE = "The picture is negative. If the patterns were inverted, or the detector's signal is, give -y for y."


def is_negative(image: Array) -> bool:
    """Whether nearly all of an image is below zero, as no light can be."""
    return 4 * rms(np.maximum(image, 0)) < rms(image)


@dataclass(frozen=True)
class Channel:
    """One channel's progress."""

    system: System
    state: Any
    status: Status = Status.RUNNING


@dataclass(frozen=True, eq=False)
class Result:
    """A run after ``iterations`` iterations.

    ``seconds`` and ``cpu_seconds`` (of the calling thread) are the solver's own: set-up counts, and compiling does not.
    ``products`` counts those with A or its adjoint; it is None if the solver worked on A's entries instead.

    ``problem`` is the one being solved. If the run found faulty readings it is a mended copy, on which the solver
    started again, and ``iterations`` counts both passes.

    The arrays are worked out when first read. For colour or many frames, the maps, edges and noise are those of the
    first channel: the brightness, or the first frame.
    """

    solver: str
    iterations: int
    seconds: float
    cpu_seconds: float
    products: int | None
    status: Status
    method: Solver[Any] = field(repr=False)
    problem: Problem = field(repr=False)
    channels: Sequence[Channel] = field(repr=False)
    mending: tuple[str, ...] = field(default=(), repr=False)
    bad_frames: tuple[str, ...] = field(default=(), repr=False)

    @property
    def notes(self) -> tuple[str, ...]:
        """The problem's notes, then the run's: on ``mending``, on ``bad_frames``, and on a negative picture."""
        is_inverted = self.status is Status.CONVERGED and is_negative(self.image)
        return self.problem.notes + self.mending + self.bad_frames + (_NEGATIVE_NOTE,) * is_inverted

    @cached_property
    def image(self) -> Array:
        """The estimate, in the units of y and A, not clipped."""
        return self.problem.assemble(self._pixels * self._units)

    @cached_property
    def std(self) -> Array | None:
        """Each pixel's posterior standard deviation, or None if the solver has none."""
        variances = [self.method.pixel_variance(channel.system, channel.state) for channel in self.channels]
        if any(variance is None for variance in variances):
            return None
        largest = self._units.max() or 1.0
        scaled = np.array(variances, np.float64) * (self._units / largest) ** 2
        return largest * np.sqrt(self.problem.assemble(scaled, variances=True))

    @cached_property
    def transform(self) -> str:
        """The transform in use: the one asked for, or the one that ``auto`` chose."""
        return self.method.chosen_transform(self.channels[0].system, self.channels[0].state)

    @cached_property
    def maps(self) -> dict[str, Array]:
        """The solver's maps in the image's shape, such as "support", "unary" and "pairwise"; see its ``map_info``."""
        return {
            name: np.array(values, float).reshape(self.problem.grid) for name, values in self._internals.maps.items()
        }

    @cached_property
    def edges(self) -> Array:
        """The graph, as rows (site, other site) of flat indices into the maps. The first listens to the second."""
        return self._internals.edges

    def prior_samples(self, count: int = 4, seed: int = 0) -> Array | None:
        """Supports (count, height, width) drawn from the MRF learned so far, or None if the solver has none."""
        first = self.channels[0]
        drawn = self.method.sample_support(first.system, first.state, count, probe_generator(seed))
        return None if drawn is None else drawn.reshape(count, *self.problem.grid)

    @cached_property
    def basis(self) -> Basis:
        """The basis of the maps."""
        given = self.channels[0].system.basis
        is_other = self.transform in BASES and self.transform != given.name
        return make_basis(self.transform, self.problem.grid) if is_other else given

    @cached_property
    def coefficients(self) -> Array:
        """The estimate in the basis of the maps, in the image's shape and units."""
        return self.coefficients_of(self.image)

    def coefficients_of(self, image: Array) -> Array:
        """Any image of this problem's shape, in the basis of the maps."""
        return self.basis.analyse(self.problem.channels(image)[0]).reshape(self.problem.grid)

    @cached_property
    def noise_std(self) -> float | None:
        """The noise level that the solver has learned, in the units of y, or None if it learns none."""
        variance = self._internals.noise_variance
        unit = self.channels[0].system.unit * self.problem.conditioned.gain
        return None if variance is None else float(np.sqrt(variance) * unit)

    @cached_property
    def residual(self) -> float:
        """|y - A x| / |y|, after conditioning."""
        if not self._units.any():
            return 0.0
        systems = [channel.system for channel in self.channels]
        misfits = [
            np.mean((s.y - s.A.forward(x)) ** 2) / np.mean(s.y**2) for s, x in zip(systems, self._pixels, strict=True)
        ]
        return float(np.sqrt(np.average(misfits, weights=(self._units.ravel() / self._units.max()) ** 2)))

    def _repr_html_(self) -> str:
        problem, truth = self.problem, self.problem.truth
        pictures, scores = {"Estimate": self.image}, ""
        if truth is not None:
            black, white = value_range(truth)
            pictures = {"Estimate": np.clip(self.image, black, white), "Truth": truth, "Error": abs(self.image - truth)}
            scores = f", {psnr(self.image, truth):.1f} dB"
        heading = f"{self.method.title}: {self.status} after {self.iterations} iterations{scores}. {self.status.advice}"
        return figures({name: problem.still(image) for name, image in pictures.items()}, [heading, *self.notes])

    @cached_property
    def _pixels(self) -> Array:
        return np.array([self.method.pixels(channel.system, channel.state) for channel in self.channels], np.float64)

    @cached_property
    def _units(self) -> Array:
        return np.array([[channel.system.unit] for channel in self.channels])

    @cached_property
    def _internals(self) -> Internals:
        return self.method.internals(self.channels[0].system, self.channels[0].state)
