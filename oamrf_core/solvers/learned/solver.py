"""The learned solver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.solvers.base import Internals, MapInfo, Phase, Solver, iteration_limit, tolerance
from oamrf_core.solvers.learned.network import ORIENTATIONS, RIDGES, NetworkState
from oamrf_core.solvers.plus.sensor import sensor_of
from oamrf_core.solvers.plus.solver import threads_for
from oamrf_core.solvers.plus.spectrum import Spectrum
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

_COARSE_ERROR = 0.01  # of the picture's variance: below this, the rounding of 8-bit arithmetic starts to show
_USUAL_ITERATIONS = 12


@dataclass(frozen=True)
class LearnedState:
    """The flat estimate, the mean squared error that the network expects in it, and a run for each orientation."""

    x: Array
    error: float
    runs: Sequence[NetworkState]


@dataclass(frozen=True)
class Learned(Solver[LearnedState]):
    """One small recurrent network, trained once on many pictures and kinds of sensing.

    Objective: none is minimised as it runs. It was trained to give the posterior mean, and each pixel's standard
    deviation, for pictures like those of its training; docs/learned.md is its model card.

    Update: the residual at a point p is back-projected at three ridges r, as g = A'(AA' + r)^-1 (y - A p). That is all
    that the network sees of A. It takes a data step, applies a U-Net, and chooses the next p, which lets it learn
    momentum or an Onsager term.

    Assumptions: roughly white noise, of any level. Scaling y scales the answer.

    Cost per step: 45,000 multiplications a pixel, in 8 bits while the error is large; and one linear solve, which is
    two products with A if its rows are orthonormal.

    When not to use it: where a wrong detail would mislead more than a blur. With few measurements it draws what is
    usual in its training pictures, and leaves out what is rare there.

    References
    ----------
    The design follows unrolled and recurrent inverse solvers, such as learned AMP and recurrent inference machines.
    """

    title = "Learned network"
    summary = "A small recurrent network, trained on photographs and drawings; it can invent plausible detail."
    transforms = (*BASES, "patches")
    pixels_only = True
    min_iterations = 4
    map_info = {
        "back_projection": MapInfo(
            "Back-projected residual",
            "What the measurements say is still wrong, drawn on the pixels.",
            "signed",
            power=1,
        ),
        "data_step": MapInfo("Data step", "The last estimate, moved towards the measurements.", "picture", power=1),
        "prior_change": MapInfo(
            "Prior's change", "What the network added, from what it learned of other pictures.", "signed", power=1
        ),
    }
    phases = (
        Phase(
            "Back-projection",
            "g = Aᵀ(AAᵀ + r)⁻¹ (y − A p)",
            "Draw what is still unexplained on the pixels, at three ridges. This is all that the network sees of A.",
            ("back_projection",),
        ),
        Phase(
            "Data step",
            "u = x + a g + b (p − x)",
            "Move the estimate towards the measurements, by steps that the network chooses.",
            ("data_step",),
        ),
        Phase(
            "Learned prior",
            "x, p, σ = network(u, g)",
            "Make the picture more like those seen in training, guess its error, and choose where to look next.",
            ("prior_change", "image"),
        ),
    )
    symbols = {
        "y": "the measurements",
        "A": "the sensing matrix",
        "x": "the estimate",
        "p": "the point at which the residual is taken, a little ahead of the estimate",
        "r": "a ridge, which holds back weakly measured directions",
        "g": "the back-projected residual",
        "u": "the picture after the data step",
        "a": "the step size",
        "b": "the momentum",
        "σ": "each pixel's standard deviation",
    }

    max_iter: int = iteration_limit(40)
    tol: float = tolerance(0.005, "Stop when a step's mean square is under this share of the remaining error.")
    orientations: int = option(
        1,
        "Average this many runs, each on a turn or flip of the picture: a little better, and as many times slower.",
        1,
        len(ORIENTATIONS),
    )
    eight_bit: bool = option(True, "Use 8-bit arithmetic, which is faster, until the error is small.")

    def init(self, system: System) -> LearnedState:
        with threads_for(system):
            brightness = sensor_of(system.D, evens_lighting=False).brightness(system.y)
        runs = [NetworkState.start(system.shape, brightness, turn) for turn in range(self.orientations)]
        return LearnedState(np.full(system.A.shape[1], brightness), 1.0, runs)

    def step(self, system: System, state: LearnedState) -> LearnedState:
        is_coarse = self.eight_bit and state.error > _COARSE_ERROR * state.x.var()
        spectrum, runs = sensor_of(system.D, evens_lighting=False).spectrum, []
        # The runs stay apart: fed the mean of their outputs, the network drifts under tomography and radial k-space.
        for run in state.runs:
            with threads_for(system):
                g, shares = back_projections(spectrum, system.y - system.A.forward(_mean(system, [run.p])))
            runs.append(run.advanced(g.reshape(-1, *system.shape), shares, is_coarse))
        return LearnedState(_mean(system, [run.x for run in runs]), float(_variance(system, runs).mean()), runs)

    def converged(self, old: LearnedState, new: LearnedState) -> bool:
        # Some runs end up circling their answer, so the test loosens once most would have settled.
        slack = max(1, (new.runs[0].iterations - _USUAL_ITERATIONS) / 3) ** 2
        return bool(np.mean((new.x - old.x) ** 2) <= self.tol * slack * new.error)

    def pixels(self, system: System, state: LearnedState) -> Array:
        return state.x

    def internals(self, system: System, state: LearnedState) -> Internals:
        g, u = _mean(system, [run.last for run in state.runs]), _mean(system, [run.u for run in state.runs])
        return Internals({"back_projection": g, "data_step": u, "prior_change": state.x - u})

    def pixel_variance(self, system: System, state: LearnedState) -> Array:
        return _variance(system, state.runs)


def back_projections(spectrum: Spectrum, residual: Array) -> tuple[Array, Array]:
    """(1 + r) A'(AA' + r |A|^2)^-1 residual for each ridge r, and the share of a random picture that each passes."""
    ridges = RIDGES[:, None]

    def gains(values: Array) -> Array:
        return (1 + ridges) / (values + ridges * spectrum.values.max())

    values, amplitudes, lift = spectrum.split(residual)
    weights = gains(values) * amplitudes
    # With orthonormal rows the three are one.
    rows = [lift(weights[0])] * len(ridges) if len(spectrum.values) == 1 else [lift(row) for row in weights]
    return np.array(rows, np.float32), gains(spectrum.values) @ (spectrum.values * spectrum.counts) / spectrum.A.shape[
        1
    ]


def _variance(system: System, runs: Sequence[NetworkState]) -> Array:
    return _mean(system, [np.exp(2 * run.log_std) for run in runs])


def _mean(system: System, pictures: Sequence[Array]) -> Array:
    """The mean of some of the network's pictures, flat and without their padding."""
    height, width = system.shape
    return np.mean([picture[0, 0, :height, :width] for picture in pictures], axis=0, dtype=np.float64).ravel()
