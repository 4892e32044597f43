"""OA-MRF+: which prior runs on which path, and when to stop."""

from dataclasses import dataclass

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors.band_mixture import BandMixture
from oamrf_core.priors.denoising import Prior
from oamrf_core.priors.patches.field import BANDS
from oamrf_core.priors.patches.prior import PatchPrior
from oamrf_core.priors.sparse_pixels import SparsePixels
from oamrf_core.solvers.base import Internals, Solver, iteration_limit, tolerance
from oamrf_core.solvers.plus.annealing import Annealing
from oamrf_core.solvers.plus.passing import Passing
from oamrf_core.solvers.plus.run import Run
from oamrf_core.solvers.plus.sensor import Sensor, sensor_of
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

_TOLERANCE = 0.005


@dataclass(frozen=True)
class PlusState:
    x: Array
    shown: Run
    run: Run
    finished: Run | None = None
    may_switch: bool = False


@dataclass(frozen=True)
class OAMRFPlus(Solver[PlusState]):
    """The adaptive MRF with a message-passing E-step."""

    title = "OA-MRF+"
    summary = "The adaptive MRF with message passing, on overlapping patches or sparse pixels; nothing to tune."
    transforms = ("auto", "patches", *BASES)

    max_iter: int = iteration_limit(200)
    tol: float = tolerance(_TOLERANCE, "Stop when a step's mean square is under this share of the remaining error.")
    band: int = option(0, "The band of the 4 x 4 DCT that the maps of patches show; 0 averages them.", 0, BANDS - 1)

    def init(self, system: System) -> PlusState:
        sensor, name = sensor_of(system.D), system.basis.name
        prior: Prior
        if name in ("auto", "patches"):
            prior = PatchPrior(system.shape, self.band)
        else:
            prior = _sparse_prior(system, sensor) if name == "identity" else BandMixture.blank(system.basis)
        run: Run
        if sensor.is_mixing:
            run = Passing.start(sensor, system.y, prior, np.zeros(system.basis.size), 0.2)
        else:
            run = Annealing.start(sensor, system.y, prior)
        return PlusState(run.estimate.pixels, run, run, may_switch=name == "auto")

    def step(self, system: System, state: PlusState) -> PlusState:
        run, finished, sensor = state.run, state.finished, state.run.sensor
        if _switching(state):
            finished = run
            run = Passing.start(sensor, system.y, _sparse_prior(system, sensor), np.zeros(system.basis.size), 0.3)
        advanced = run.advanced()
        if advanced is None and finished:
            return PlusState(finished.estimate.pixels, finished, finished)
        run = advanced or Annealing.start(sensor, system.y, run.estimate.prior).advanced()
        if isinstance(finished, Passing) and isinstance(run, Passing):
            share = _share(finished, run)
            x = finished.estimate.pixels + share * (run.estimate.pixels - finished.estimate.pixels)
            return PlusState(x, run if share > 0.5 else finished, run, finished)
        return PlusState(run.estimate.pixels, run, run, may_switch=state.may_switch)

    def converged(self, old: PlusState, new: PlusState) -> bool:
        return _settled(new.run, self.tol) and not _switching(new)

    def pixels(self, system: System, state: PlusState) -> Array:
        return state.x / state.run.sensor.lighting

    def chosen_transform(self, system: System, state: PlusState) -> str:
        return state.shown.estimate.prior.transform

    def internals(self, system: System, state: PlusState) -> Internals:
        _, prior, noisy, t, noise = state.shown.estimate
        return Internals({name: m.ravel() for name, m in prior.maps(noisy, t).items()}, prior.edges(), noise)

    def pixel_variance(self, system: System, state: PlusState) -> Array:
        return state.shown.pixel_variance() / state.run.sensor.lighting**2


def _sparse_prior(system: System, sensor: Sensor) -> Prior:
    return SparsePixels.blank(system.basis.neighbourhood, min(sensor.rate, 1) / 2)


def _settled(run: Run, tol: float) -> bool:
    if run.estimate.prior.transform == "patches":
        return run.change < tol or run.steps >= 30
    return run.change < 0.4 * tol or run.steps >= 100


def _switching(state: PlusState) -> bool:
    run = state.run
    if not (state.may_switch and isinstance(run, Passing) and _settled(run, _TOLERANCE)):
        return False
    return bool(np.mean(run.estimate.pixels**2 < run.misfit) > 0.25)


def _share(first: Passing, second: Passing) -> float:
    if not isinstance(second.prior, SparsePixels) or second.prior.support.mean() >= 0.4:
        return 0.0
    A = first.sensor.A
    difference = A.forward(second.message - first.message)
    return float(np.clip((first.y - A.forward(first.message)) @ difference / (difference @ difference + 1e-30), 0, 1))
