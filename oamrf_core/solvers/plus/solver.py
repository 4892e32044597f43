"""OA-MRF+, the default solver."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from oamrf_core._support.blas_threads import one_thread
from oamrf_core.arrays import Array
from oamrf_core.denoisers.band_mixture import BandMixture
from oamrf_core.denoisers.custom import DenoisingFunction, in_solver_units
from oamrf_core.denoisers.patches.denoiser import Patches
from oamrf_core.denoisers.patches.field import BANDS
from oamrf_core.denoisers.protocol import Denoiser
from oamrf_core.denoisers.sparse_pixels import SparsePixels
from oamrf_core.denoisers.stationary import Stationary
from oamrf_core.denoisers.total_variation import TVDenoiser
from oamrf_core.errors import InputError, UnsuitableSolver
from oamrf_core.options import option
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.base import COMMON_MAPS, Internals, MapInfo, Phase, Solver, iteration_limit, tolerance
from oamrf_core.solvers.plus.constants import FITTED, Constants
from oamrf_core.solvers.plus.model_selection import Rival, Selection, looks_flat, looks_smooth, looks_sparse
from oamrf_core.solvers.plus.plug_and_play import PlugAndPlay
from oamrf_core.solvers.plus.sensor import sensor_of
from oamrf_core.solvers.plus.vamp import VAMP
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

_TOLERANCE = 0.015
_LARGEST_UNTHREADED = 2**20  # entries of a stored matrix


@dataclass(frozen=True)
class OAMRFPlus(Solver[Selection]):
    """The adaptive MRF with a message-passing E-step, and priors that suit photographs as well as sparse images.

    Objective: the posterior mean of the image, under a prior and a noise level that are both fitted to y alone.

    Update: vector approximate message passing (``VAMP``). A linear step turns the message p into R = p + A'W(y - A p),
    which behaves as the image plus white noise. A denoiser turns R into x, with the divergence a, and the next message
    is (x - a R) / (1 - a). The denoiser is ``Patches`` for patches, ``SparsePixels`` for the identity and
    ``BandMixture`` for any other basis. ``auto`` blends the first two with total variation and a stationary Gaussian
    prior, in a ``Selection``.

    Assumptions: white Gaussian noise. VAMP also needs patterns that mix the image well. Where a probe says that they
    do not, or the run starts to diverge, ``PlugAndPlay`` takes its place.

    Cost per step: two to four products with A and one pass of the denoiser, all linear in N; twice that while
    plug-and-play is finding the noise. Rows that are not orthonormal add one eigendecomposition if M is small, and
    some Krylov steps in each iteration otherwise.

    Departures from OA-MRF: message passing replaces mean field, the graph is a fixed grid, and the patch prior's
    couplings are constants.

    Attributes
    ----------
    denoiser
        A function ``(image, sigma) -> image``, or a ``Denoiser``, to use in place of all the built-in ones. It gets
        one 2-D channel at a time, and the standard deviation of its noise, in the units of the result.
    constants
        The tuned numbers, for fitting them and for ablations.

    References
    ----------
    The model grows out of ``oamrf``'s. The loop is Rangan, Schniter and Fletcher's vector approximate message passing.
    """

    title = "OA-MRF+"
    summary = "The adaptive MRF with message passing, on overlapping patches or sparse pixels; nothing to tune."
    transforms = ("auto", "patches", *BASES)
    map_info = COMMON_MAPS | {
        "support": MapInfo("Support", "The chance of being on; for patches, in the likeliest band.", "probability"),
        "unary": MapInfo("Unary map", "Bias to on: from other bands, or nearby brightness.", "signed"),
        "gradient": MapInfo("Gradient", "Total variation won, and this is what it penalises.", "positive", power=1),
        "gain": MapInfo("Wiener gain", "The smooth prior won, and keeps this share of each cosine.", "positive"),
    }
    symbols = {
        "R": "the image plus white noise",
        "p": "the message",
        "A": "the patterns",
        "W": "the weights that allow for noise",
        "y": "the measurements",
        "s": "the support",
        "σ( )": "the logistic function",
        "x": "the estimate",
        "a": "the denoiser's divergence",
    }
    phases = (
        Phase(
            "Linear step",
            "R = p + AᵀW (y − A p)",
            "Correct the last message by what it fails to explain, and learn how much of that is noise.",
            ("noise",),
        ),
        Phase(
            "Field",
            "s = σ( data + unary + pairwise )",
            "Treat R as the image plus white noise, and ask the MRF which coefficients are on.",
            ("support", "data", "unary", "pairwise", "variance", "edges"),
        ),
        Phase(
            "Estimate",
            "x = denoise(R),   p = (x − a R) / (1 − a)",
            "Shrink away what is off, then subtract the Onsager term to make the next message.",
            ("image",),
        ),
    )

    max_iter: int = iteration_limit(200)
    tol: float = tolerance(_TOLERANCE, "Stop when a step's mean square is under this share of the remaining error.")
    band: int = option(
        0, "The band of the 4 x 4 DCT that the maps of patches show; 0 picks the likeliest at each place.", 0, BANDS - 1
    )
    denoiser: DenoisingFunction | None = None
    constants: Constants = field(default=FITTED, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.denoiser is not None and not callable(self.denoiser):
            raise InputError(f"The denoiser {self.denoiser!r} cannot be called", "give a function of (image, sigma)")

    def init(self, system: System) -> Selection:
        with threads_for(system):
            return self._started(system)

    def _started(self, system: System) -> Selection:
        sensor, constants = sensor_of(system.D, self.denoiser is None), self.constants
        denoiser, rivals = self._denoisers(system)
        if sensor.is_mixing:
            return Selection((VAMP.start(sensor, system.y, denoiser, constants.vamp),), rivals, constants)
        return Selection((PlugAndPlay.start(sensor, system.y, denoiser, constants.plug_and_play),), rivals, constants)

    def _denoisers(self, system: System) -> tuple[Denoiser, tuple[Rival, ...]]:
        """The denoiser to start with, and its rivals."""
        name, (rows, columns) = system.basis.name, system.A.shape
        if self.denoiser is not None:
            if name not in ("auto", "identity"):
                raise UnsuitableSolver(f"A denoiser takes the place of the transform {name}", "leave one of them out")
            return in_solver_units(self.denoiser, system.unit or 1.0), ()
        patches = Patches(self.constants.patches, self.band)
        sparse = SparsePixels.blank(system.shape, min(rows / columns, 1) / 2, self.constants.sparse)
        if name == "auto":
            selection = self.constants.selection
            return patches, (
                Rival(sparse, looks_sparse, selection.sparse, early=True),
                Rival(TVDenoiser(self.constants.tv), looks_flat, selection.tv),
                Rival(Stationary(), looks_smooth, selection.stationary, least_freedom=selection.least_freedom),
            )
        return {"patches": patches, "identity": sparse}.get(name) or BandMixture.blank(system.basis), ()

    def step(self, system: System, state: Selection) -> Selection:
        with threads_for(system):
            return state.advanced(self.tol or _TOLERANCE)

    def converged(self, old: Selection, new: Selection) -> bool:
        return new.is_settled(self.tol)

    def pixels(self, system: System, state: Selection) -> Array:
        return state.x / state.shown.sensor.lighting

    def chosen_transform(self, system: System, state: Selection) -> str:
        return state.shown.estimate.denoiser.transform

    def internals(self, system: System, state: Selection) -> Internals:
        _, denoiser, noisy, sigma, noise = state.shown.estimate
        return Internals(denoiser.maps(noisy, sigma), denoiser.edges(noisy), noise)

    def pixel_variance(self, system: System, state: Selection) -> Array:
        sensor = state.shown.sensor
        # Light is not negative, so a brightness that no pattern sees is about as large as the contrast, or larger.
        unseen = 0.0 if sensor.sees_brightness else max(4 * state.x.var(), np.percentile(state.x, 1) ** 2)
        return (state.pixel_variance() + unseen) / sensor.lighting**2


def threads_for(system: System) -> AbstractContextManager[None]:
    """Only products with a large stored matrix gain from a second thread."""
    rows, columns = system.A.shape
    return nullcontext() if isinstance(system.A, Matrix) and rows * columns > _LARGEST_UNTHREADED else one_thread()
