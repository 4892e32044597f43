"""OA-MRF+: which prior runs on which path, and when to stop."""

from dataclasses import dataclass

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors.band_mixture import BandMixture
from oamrf_core.priors.denoising import Prior
from oamrf_core.priors.patches.field import BANDS
from oamrf_core.priors.patches.prior import PatchPrior
from oamrf_core.solvers.base import Internals, Solver, iteration_limit, tolerance
from oamrf_core.solvers.plus.annealing import Annealing
from oamrf_core.solvers.plus.contest import Contest
from oamrf_core.solvers.plus.passing import Passing
from oamrf_core.solvers.plus.run import sparse_prior
from oamrf_core.solvers.plus.sensor import sensor_of
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

_TOLERANCE = 0.02


@dataclass(frozen=True)
class OAMRFPlus(Solver[Contest]):
    """The adaptive MRF with a message-passing E-step."""

    title = "OA-MRF+"
    summary = "The adaptive MRF with message passing, on overlapping patches or sparse pixels; nothing to tune."
    transforms = ("auto", "patches", *BASES)

    max_iter: int = iteration_limit(200)
    tol: float = tolerance(_TOLERANCE, "Stop when a step's mean square is under this share of the remaining error.")
    band: int = option(0, "The band of the 4 x 4 DCT that the maps of patches show; 0 averages them.", 0, BANDS - 1)

    def init(self, system: System) -> Contest:
        sensor, name = sensor_of(system.D), system.basis.name
        prior: Prior
        if name in ("auto", "patches"):
            prior = PatchPrior(system.shape, self.band)
        else:
            prior = sparse_prior(sensor) if name == "identity" else BandMixture.blank(system.basis)
        path = Passing if sensor.is_mixing else Annealing
        return Contest(path.start(sensor, system.y, prior), is_open=name == "auto")

    def step(self, system: System, state: Contest) -> Contest:
        return state.advanced(self.tol or _TOLERANCE)

    def converged(self, old: Contest, new: Contest) -> bool:
        return new.is_settled(self.tol)

    def pixels(self, system: System, state: Contest) -> Array:
        return state.x / state.shown.sensor.lighting

    def chosen_transform(self, system: System, state: Contest) -> str:
        return state.shown.estimate.prior.transform

    def internals(self, system: System, state: Contest) -> Internals:
        _, prior, noisy, t, noise = state.shown.estimate
        return Internals(prior.maps(noisy, t), prior.edges(), noise)

    def pixel_variance(self, system: System, state: Contest) -> Array:
        return state.shown.pixel_variance() / state.shown.sensor.lighting**2
