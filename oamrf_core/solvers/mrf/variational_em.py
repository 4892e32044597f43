"""The variational EM loop of the OA-MRF paper, which serves its own support prior and the two simpler ones."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors.adaptive import SupportPrior
from oamrf_core.priors.distant import distant_neighbours
from oamrf_core.solvers.base import (
    COMMON_MAPS,
    FACTORISING_ENTRIES,
    MAX_LOG_ODDS,
    VAGUE,
    Internals,
    MapInfo,
    Phase,
    Solver,
    guard_switch,
    tolerance,
)
from oamrf_core.solvers.common.heavy_noise import variance_shrinkage, visibility
from oamrf_core.solvers.common.leave_one_out import Gaussians
from oamrf_core.solvers.mrf import phases
from oamrf_core.solvers.mrf.e_step import Beliefs, is_incoherent, mean_field, propagate
from oamrf_core.solvers.system import System
from oamrf_core.transforms.bases import Basis
from oamrf_core.transforms.neighbourhood import Neighbourhood
from oamrf_core.transforms.wavelets import Wavelet

_SHRINKAGE = 0.4
_START_NOISE = 0.1  # of the measurements' power: from a lower start, heavy noise is fitted before it is learned
_FASTEST_FADE = 0.8  # of a barely seen site's variance in a step: any faster, and its error bar is too narrow
_OWN_SHARE = 0.3  # of a neighbour's: at full weight, a value that is only noise inflates its own variance
_HIDDEN_SHARE = 0.5  # of the noise variance; it brings the 90% interval's coverage on pictures to about 0.9


def evidence_kind(default: str) -> str:
    """Declare a solver's ``evidence``."""
    meaning = (
        "Judge each site with the others integrated out, or held at their means as in the paper. "
        "auto takes the first under random patterns, and the second under structured ones."
    )
    return option(default, meaning, choices=tuple(phases.E_STEP))


def warm_up_length(default: int) -> int:
    """Declare a solver's ``warm_up``."""
    return option(default, "Iterations with every site on, before the support is learned.", 0, 100)


@dataclass(frozen=True)
class VariationalState:
    """``used`` is the prior behind these beliefs, and ``prior`` the one learned from them."""

    iteration: int
    beliefs: Beliefs
    precisions: Array
    noise_precision: float
    used: SupportPrior
    prior: SupportPrior
    mean_field: bool

    @property
    def x(self) -> Array:
        return self.beliefs.support * self.beliefs.scales.mean


@dataclass(frozen=True)
class VariationalSolver(Solver[VariationalState]):
    """EM for x = s t, with t_i ~ N(0, 1/alpha_i) and s_i in {0, 1}. Subclasses learn the prior on s.

    An iteration is one M x M Cholesky factorisation, O(M^2 N).
    """

    max_entries = FACTORISING_ENTRIES
    clustered = True
    min_iterations = 5
    symbols = phases.SYMBOLS
    map_info = {
        **COMMON_MAPS,
        "scales": MapInfo("Scales", "The value that each coefficient takes if it is on.", "signed", power=1),
        "weights": MapInfo("Pairwise weights", "The mean weight of each site's edges.", "signed"),
    }

    tol: float = tolerance(2e-3)
    evidence: str = evidence_kind("auto")
    warm_up: int = warm_up_length(0)
    guards: bool = guard_switch()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "phases", phases.E_STEP[self.e_step] + self.m_step_phases())

    @abstractmethod
    def m_step_phases(self) -> tuple[Phase, ...]:
        """The parts of the M-step, under these options."""

    @abstractmethod
    def learn_prior(self, prior: SupportPrior, beliefs: Beliefs, graph: Neighbourhood) -> SupportPrior:
        """The M-step for the support prior."""

    def as_printed(self, update: str) -> bool:
        """Whether to run the paper's own form of the "support", "noise", "pairwise" or "graph" update."""
        return False

    def distant_weight(self, basis: Basis) -> float:
        """The weight of an edge to a neighbour beyond the window, or 0 if the prior has no such edges."""
        return 0.0

    def phases_used(self, state: VariationalState) -> tuple[Phase, ...]:
        return phases.E_STEP["mean-field" if state.mean_field else "leave-one-out"] + self.m_step_phases()

    @property
    def e_step(self) -> str:
        return "mean-field" if self.as_printed("support") else self.evidence

    def init(self, system: System) -> VariationalState:
        zeros, ones = np.zeros(system.basis.size), np.ones(system.basis.size)
        factorised = not is_incoherent(system.D) if self.e_step == "auto" else self.e_step == "mean-field"
        alpha, tau = 1.0, 1 / ((0.01 if factorised else _START_NOISE) * np.mean(system.y**2))
        if self.as_printed("noise"):
            alpha = tau = _printed_one(system)
        start = Gaussians(zeros, ones / alpha)
        prior = SupportPrior.blank(len(ones), 0.0 if factorised else _start_odds(system.basis))
        if weight := self.distant_weight(system.basis):
            prior = replace(prior, distant=distant_neighbours(system.basis), distant_weight=weight)
        beliefs = Beliefs(ones, start, MAX_LOG_ODDS * ones, start)
        return VariationalState(0, beliefs, alpha * ones, tau, prior, prior, factorised)

    def step(self, system: System, state: VariationalState) -> VariationalState:
        graph, used, tau = system.basis.neighbourhood, state.prior, state.noise_precision
        odds = None if state.iteration < self.warm_up else used.unary + used.pairwise
        if state.mean_field:
            beliefs = mean_field(system, state.beliefs, state.precisions, tau, odds, printed=self.as_printed("support"))
        else:
            beliefs = propagate(system, state.beliefs, state.precisions, tau, odds, guarded=self.guards)

        prior = used if odds is None else self.learn_prior(used, beliefs, graph)
        squares, own = beliefs.scales.mean**2 + beliefs.scales.variance, 1 if state.mean_field else _OWN_SHARE
        precisions = (VAGUE + (graph.window_size - 1 + own) / 2) / (VAGUE + (graph.total(squares) + own * squares) / 2)
        if self.as_printed("noise"):
            misfit = _printed_misfit(system, beliefs, precisions)
        else:
            misfit = beliefs.misfit
            precisions /= variance_shrinkage(1 / tau, system.y, _SHRINKAGE * self.guards)
            if self.guards:
                precisions /= np.maximum(visibility(system.D.column_energies, 1 / tau), _FASTEST_FADE)
        tau = (VAGUE + len(system.y) / 2) / (VAGUE + misfit / 2)
        return VariationalState(state.iteration + 1, beliefs, precisions, tau, used, prior, state.mean_field)

    def converged(self, old: VariationalState, new: VariationalState) -> bool:
        return new.iteration >= self.warm_up + self.min_iterations and super().converged(old, new)

    def internals(self, system: System, state: VariationalState) -> Internals:
        prior, machine = state.prior, state.prior.machine(system.basis.neighbourhood)
        maps = {
            "support": state.beliefs.support,
            "unary": prior.unary,
            "pairwise": prior.pairwise,
            "weights": machine.weights.sum(axis=1) / np.maximum(machine.graph.total(prior.active), 1),
            "scales": state.beliefs.scales.mean,
            "variance": 1 / state.precisions,
            "data": state.beliefs.data_term,
            "unary_used": state.used.unary,
            "pairwise_used": state.used.pairwise,
        }
        return Internals(maps, machine.graph.edges(to=prior.active), 1 / state.noise_precision)

    def pixel_variance(self, system: System, state: VariationalState) -> Array:
        s, scales = state.beliefs.support, state.beliefs.scales
        # The model calls a site that is off exactly zero, but all that is known is that it hides under the noise.
        hidden = _HIDDEN_SHARE / state.noise_precision
        return system.pixel_variance(s * (scales.variance + (1 - s) * scales.mean**2) + (1 - s) * hidden)

    def sample_support(self, system: System, state: VariationalState, count: int, rng: np.random.Generator) -> Array:
        return state.prior.machine(system.basis.neighbourhood).sample(count, rng)


def _start_odds(basis: Basis) -> float:
    """Above even where a picture has no exact zeros, since a site that goes off early seldom comes back."""
    return 1.5 if isinstance(basis, Wavelet) else 0.5 if basis.name == "dct" else 0.0


def _printed_one(system: System) -> float:
    """A precision of 1 in the user's units. The printed noise update, unlike the repaired one, depends on units."""
    return min(max(system.unit, 1e-6), 1e6) ** 2


def _printed_misfit(system: System, beliefs: Beliefs, precisions: Array) -> float:
    """The expectation under (26), which has the scales' prior precisions where their posterior covariance belongs."""
    s, scales = beliefs.support, beliefs.scales.mean
    spread = s * (precisions / _printed_one(system) ** 2 + (1 - s) * scales**2)
    residual = system.y - np.einsum("mi,i->m", system.D.atoms, s * scales)
    return np.sum(residual**2) + np.sum(system.D.column_energies * spread)
