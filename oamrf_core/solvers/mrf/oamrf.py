"""One-step Adaptive MRF, and the two simpler support priors that its paper compares it with."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors import adaptive
from oamrf_core.priors.adaptive import SupportPrior
from oamrf_core.solvers.base import Phase, tolerance
from oamrf_core.solvers.mrf import phases
from oamrf_core.solvers.mrf.e_step import Beliefs
from oamrf_core.solvers.mrf.variational_em import VariationalSolver, evidence_kind, warm_up_length
from oamrf_core.transforms.bases import Basis
from oamrf_core.transforms.neighbourhood import Neighbourhood
from oamrf_core.transforms.wavelets import Wavelet


def _distant_switch() -> bool:
    return option(True, "Add edges along a DCT's rows and columns, or to a wavelet's parent, children and siblings.")


@dataclass(frozen=True)
class Bernoulli(VariationalSolver):
    """The variational engine with a unary term alone: the sites of each window share one rate of being on.

    At low M/N it takes longer than ``oamrf`` to tell strokes from background, and more often fails to. O(M^2 N) a step.

    References
    ----------
    The OA-MRF paper's description of the clustered-sparsity model: its equations 6, 22 and 23.
    """

    title = "Bernoulli model"
    summary = "OA-MRF without its pairwise term: neighbours share a rate of being on."
    caveat = "Reconstructed from the OA-MRF paper's description, with every repair of OA-MRF's that applies."

    beta_on: float = option(adaptive.BETA_ON, "Prior count of active sites in a window.", 0.01, 10.0, log=True)
    beta_off: float = option(adaptive.BETA_OFF, "Prior count of inactive sites in a window.", 0.01, 10.0, log=True)
    offset: bool = option(True, "Also learn one bias that all sites share.")

    def m_step_phases(self) -> tuple[Phase, ...]:
        return phases.UNARY, phases.PRECISIONS, phases.NOISE

    def learn_prior(self, prior: SupportPrior, beliefs: Beliefs, graph: Neighbourhood) -> SupportPrior:
        unary = adaptive.unary_log_odds(beliefs.support, graph, self.beta_on, self.beta_off)
        return replace(prior, unary=unary).with_pooled_fit(beliefs.support, graph, offset=self.offset)


@dataclass(frozen=True)
class OAMRF(Bernoulli):
    """One-step Adaptive MRF: learn the support's prior, its graph and the noise together with the image.

    Variational EM on the marginal likelihood, as in Algorithms 1 and 2 of the paper; ``phases`` gives the updates.
    It suits small images whose large coefficients cluster. A step costs O(M^2 N), so past 64 x 64, and for
    photographs, use ``oamrf-plus``.

    As printed the algorithm returns a blank image. Four updates are repaired, and ``updates`` undoes each:

    - support: under random patterns a site is judged on its leave-one-out evidence (expectation propagation), and under
      structured ones by mean field with its conditional variance, not its marginal one;
    - noise: the expected misfit uses the posterior covariance of the scales, not their prior precision;
    - graph: edges lead to the sites that are large, not to those that are on;
    - pairwise: the weights are fitted over the whole image, with a constant, not each to its own site.

    In the DCT and in wavelets the graph also reaches beyond the paper's eight neighbours; ``distant`` undoes that.

    References
    ----------
    The OA-MRF paper, sections 3 and 4; see Source in docs/oamrf.md.
    """

    title = "OA-MRF"
    summary = "The paper's method: variational EM that learns an MRF on the support from the measurements alone."
    caveat = "Four of the paper's updates are repaired, since as printed it returns a blank image."

    updates: str = option(
        "repaired",
        "Run the repaired updates, all of them as printed in the paper, or just one as printed.",
        choices=("repaired", "printed", "printed-support", "printed-noise", "printed-graph", "printed-pairwise"),
    )
    distant: bool = _distant_switch()

    def distant_weight(self, basis: Basis) -> float:
        if not self.distant or self.as_printed("graph") or self.as_printed("pairwise"):
            return 0.0
        return 0.4 if isinstance(basis, Wavelet) else 0.2

    def as_printed(self, update: str) -> bool:
        return self.updates in ("printed", f"printed-{update}")

    def m_step_phases(self) -> tuple[Phase, ...]:
        graph = phases.PRINTED_GRAPH if self.as_printed("graph") else phases.GRAPH
        return *super().m_step_phases(), graph, phases.PAIRWISE["site" if self.as_printed("pairwise") else "pooled"]

    def learn_prior(self, prior: SupportPrior, beliefs: Beliefs, graph: Neighbourhood) -> SupportPrior:
        support = beliefs.support
        large = adaptive.large_sites(support, beliefs.scales.mean)
        active: Array = support > support.mean() if self.as_printed("graph") else large
        if not self.as_printed("pairwise"):
            return super().learn_prior(replace(prior, active=active), beliefs, graph)
        # Algorithm 2 fits the weights on the old graph, and then redraws it.
        weights = adaptive.site_weights(support, adaptive.neighbour_pull(support, graph, prior.active))
        unary = adaptive.unary_log_odds(support, graph, self.beta_on, self.beta_off)
        return replace(prior, unary=unary, active=active).with_site_weights(weights, support, graph)


@dataclass(frozen=True)
class PairwiseMRF(VariationalSolver):
    """The variational engine with a pairwise term alone, on the fixed graph of all neighbours, the distant ones too.

    Having no bias towards off, it keeps more sites than the image has. It can take ``oamrf``'s leave-one-out evidence
    and pooled weights, but on pictures and on most digits does better without them. O(M^2 N) a step.

    References
    ----------
    The OA-MRF paper's description of the pairwise MRF: its equations 7, 28 and 29.
    """

    title = "Pairwise MRF"
    summary = "OA-MRF without its unary term, on a fixed graph: each site follows its neighbours."
    caveat = "Reconstructed from the OA-MRF paper's description, with the repairs that help it and a warm-up."

    tol: float = tolerance(1e-3)
    evidence: str = evidence_kind("mean-field")
    warm_up: int = warm_up_length(15)
    weights: str = option(
        "window",
        "Fit the weights over each window, over the whole image, or to each site as printed.",
        choices=("window", "pooled", "site"),
    )
    distant: bool = _distant_switch()

    def distant_weight(self, basis: Basis) -> float:
        # On a fixed graph a DCT coefficient hears some 40 sites at once, so each must count for little.
        return self.distant * (0.4 if isinstance(basis, Wavelet) else 0.015)

    def m_step_phases(self) -> tuple[Phase, ...]:
        return phases.PRECISIONS, phases.NOISE, phases.PAIRWISE[self.weights]

    def learn_prior(self, prior: SupportPrior, beliefs: Beliefs, graph: Neighbourhood) -> SupportPrior:
        support, prior = beliefs.support, replace(prior, active=np.ones_like(prior.active))
        if self.weights == "pooled":
            return prior.with_pooled_fit(support, graph, offset=False)
        pull = adaptive.neighbour_pull(support, graph)
        if self.weights == "site":
            weights = adaptive.site_weights(support, pull)
        else:
            weights = adaptive.window_weights(prior.weights[:, 0], support, pull, prior.unary, graph)
        return prior.with_site_weights(weights, support, graph)


for _solver in (Bernoulli, OAMRF, PairwiseMRF):
    _solver.phases = _solver().phases  # those of the default options, for readers of the class
