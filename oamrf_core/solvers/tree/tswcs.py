"""Tree-structured wavelet compressive sensing (TSW-CS), by sampling and by variational Bayes, on one sweep."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, logit

from oamrf_core._support.compiled import kernel
from oamrf_core._support.limits import MAX_MATRIX_ENTRIES
from oamrf_core._support.probes import probe_generator
from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors.tree import NO_PARENT, PARENT_OFF, PARENT_ON, Tree
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.base import (
    COMMON_MAPS,
    MAX_LOG_ODDS,
    VAGUE,
    Internals,
    MapInfo,
    Solver,
    iteration_limit,
    tolerance,
)
from oamrf_core.solvers.greedy.pursuit import Fit, least_squares
from oamrf_core.solvers.system import Dictionary, System
from oamrf_core.transforms.bases import Basis
from oamrf_core.transforms.wavelets import WAVELETS

_REFRESH = 25  # sweeps between exact residuals, since single precision drifts
_MEMORY = 5  # during burn-in, the estimate is an average over about this many sweeps
_WARM_UP = 40  # sweeps that ignore the children: at the start too many are on, and they would hold their parents on
_FEWEST_SAMPLES = 400
_NO_DRAWS = np.empty((0, 2))


@dataclass(frozen=True)
class Model:
    """``precisions`` has each level's alpha, and ``odds`` is the tree's table of rates as log-odds."""

    precisions: Array
    odds: Array
    noise_variance: float


@dataclass(frozen=True)
class Chain:
    """A sample, or the variational means and variances. ``evidence`` is each coefficient's log-likelihood ratio."""

    x: Array
    on: Array
    variance: Array
    evidence: Array
    residual: Array


@dataclass(frozen=True)
class TreeState:
    """``x`` and ``support`` are the chain's own, or a sampler's running means.

    ``spread`` is the variance of each coefficient or, for a sampler, of each pixel. ``D`` is the system's dictionary
    in single precision.
    """

    D: Dictionary
    tree: Tree
    model: Model
    chain: Chain
    x: Array
    support: Array
    spread: Array
    sweeps: int = 0


@dataclass(frozen=True)
class _TreeStructured(Solver[TreeState]):
    transforms = WAVELETS
    auto_transforms = ("haar",)
    max_entries = MAX_MATRIX_ENTRIES
    map_info = {
        **COMMON_MAPS,
        "evidence": MapInfo("Evidence", "What the measurements say of each coefficient, in log-odds.", "signed"),
    }

    def init(self, system: System) -> TreeState:
        system = replace(system, D=_single_precision(system.D))
        tree, zero = Tree.of(system.basis), np.zeros(system.basis.size)
        # Sweeps alone would take thousands of steps over scaling coefficients that structured patterns confound.
        start = least_squares(system, np.flatnonzero(tree.levels == 0), Fit(zero, system.y), 0.5)
        power = max(start.misfit / len(system.y), 1e-6)
        on, off = _beta_priors(tree)
        precisions = np.full(len(on), 1 / power)
        precisions[0] = 1 / max(start.x @ start.x / tree.sizes[0], power)
        model = Model(precisions, _scaling_on(np.log(on / off)), power / 100)
        return TreeState(system.D, tree, model, Chain(start.x, zero, zero, zero, start.residual), start.x, zero, zero)

    def internals(self, system: System, state: TreeState) -> Internals:
        maps = {
            "support": state.support,
            "evidence": state.chain.evidence,
            "variance": 1 / state.model.precisions[state.tree.levels],
        }
        return Internals(maps, state.tree.edges(state.support > 0.5), state.model.noise_variance)


@dataclass(frozen=True)
class TreeVB(_TreeStructured):
    """Fit a factorised posterior to a spike-and-slab prior whose rates depend on the level and the parent's state.

    Update: each coefficient in turn gets its probability of being on, and its mean and variance; then each level's
    precision and rates, and the noise, get their Gamma and Beta posteriors. A sweep costs O(M N) and needs the
    dictionary as a matrix. It assumes that large coefficients have large parents. Subtrees that switch off seldom
    revive, and its error bars are too narrow: prefer ``turbo-amp`` or ``tswcs-mcmc``.

    Departures: a coefficient and its state stay joint, where the paper factorises them. The scaling block is always
    on, and starts from a least-squares fit.

    References
    ----------
    He, Chen and Carin, IEEE Signal Process. Lett. 17 (2010).
    """

    title = "TSW-CS, variational"
    summary = "A spike-and-slab prior on the wavelet tree, fitted by variational Bayes."
    caveat = "Reconstructed from the sampler's model; it keeps each coefficient and its state joint, unlike the paper."

    max_iter: int = iteration_limit(300)
    tol: float = tolerance(5e-4)

    def step(self, system: System, state: TreeState) -> TreeState:
        tree, chain = state.tree, sweep(system, state)
        active = tree.totals(chain.on)
        learned = (VAGUE + active / 2) / (VAGUE + tree.totals(chain.x**2 + chain.variance) / 2)
        on, off = np.add(_beta_priors(tree), tree.counts(chain.on))
        misfit = chain.residual @ chain.residual + state.D.column_energies @ chain.variance
        model = Model(
            np.where(active > 1e-3, learned, state.model.precisions),
            _scaling_on(digamma(on) - digamma(off)),
            float(VAGUE + misfit / 2) / (VAGUE + len(system.y) / 2),
        )
        return TreeState(state.D, tree, model, chain, chain.x, chain.on, chain.variance, state.sweeps + 1)

    def pixel_variance(self, system: System, state: TreeState) -> Array:
        return system.pixel_variance(state.spread)


@dataclass(frozen=True)
class TreeMCMC(_TreeStructured):
    """Average samples under a spike-and-slab prior whose rates depend on the level and the parent's state.

    Update: draw each coefficient in turn, then each level's precision and rates, then the noise. A sweep costs O(M N)
    and needs the dictionary as a matrix; a run takes hundreds, so prefer ``turbo-amp`` for speed. During burn-in the
    estimate is an average of the last few sweeps. It assumes that large coefficients have large parents.

    Departures: two repairs make it an exact Gibbs sampler. After the first 40 sweeps a draw heeds the children as well
    as the parent, and the zeros behind a rate are counted within its class, not over its whole level. The scaling block
    is always on, and starts from a least-squares fit.

    References
    ----------
    He and Carin, IEEE Trans. Signal Process. 57 (2009).
    """

    title = "TSW-CS, MCMC"
    summary = "A spike-and-slab prior on the wavelet tree, averaged over samples from a Markov chain."
    caveat = "Repaired to be an exact Gibbs sampler: the authors' program ignores children and miscounts zeros."

    max_iter: int = iteration_limit(1000)
    tol: float = tolerance(1e-3)
    burn_in: int = option(80, "Sweeps to discard before the average begins.", 0, 100_000)
    seed: int = option(0, "Fixes the chain's random numbers.", 0, 2**32 - 1)

    def step(self, system: System, state: TreeState) -> TreeState:
        rng = probe_generator(self.seed, state.sweeps)
        tree, chain = state.tree, sweep(system, state, rng, heed_children=state.sweeps >= min(_WARM_UP, self.burn_in))
        active = tree.totals(chain.on)
        drawn = rng.gamma(VAGUE + active / 2, 1 / (VAGUE + tree.totals(chain.x**2) / 2))
        on, off = np.add(_beta_priors(tree), tree.counts(chain.on))
        model = Model(
            np.where(active > 0, drawn, state.model.precisions),
            _scaling_on(logit(rng.beta(on, off))),
            float(VAGUE + chain.residual @ chain.residual / 2) / rng.gamma(VAGUE + len(system.y) / 2),
        )
        sweeps = state.sweeps + 1
        share = 1 / (min(sweeps, self.burn_in, _MEMORY) + max(sweeps - self.burn_in, 0))
        change = chain.x - state.x
        spread = (1 - share) * (state.spread + share * system.pixels(change) ** 2)
        support = state.support + share * (chain.on - state.support)
        return TreeState(state.D, tree, model, chain, state.x + share * change, support, spread, sweeps)

    def converged(self, old: TreeState, new: TreeState) -> bool:
        return new.sweeps >= self.burn_in + _FEWEST_SAMPLES and super().converged(old, new)

    def pixel_variance(self, system: System, state: TreeState) -> Array:
        return state.spread


def sweep(
    system: System, state: TreeState, rng: np.random.Generator | None = None, *, heed_children: bool = False
) -> Chain:
    """Update each coefficient in turn, coarse levels first: to a draw given ``rng``, otherwise to its mean."""
    tree, model, atoms = state.tree, state.model, state.D.atoms
    x, on = state.chain.x.copy(), state.chain.on.copy()
    residual = state.chain.residual if state.sweeps % _REFRESH else system.y - Matrix(atoms).forward(x)
    residual = residual.astype(atoms.dtype)
    draws = _NO_DRAWS if rng is None else np.column_stack([rng.random(len(x)), rng.standard_normal(len(x))])
    variance, evidence = _sweep(
        atoms.T,
        state.D.column_energies,
        tree.order,
        tree.levels,
        tree.parents,
        model.precisions,
        model.odds,
        tree.evidence_from_children(on, model.odds) if heed_children else np.zeros(len(x)),
        1 / model.noise_variance,
        draws,
        x,
        on,
        residual,
    )
    return Chain(x, on, variance, evidence, residual.astype(np.float64))


def _single_precision(D: Dictionary) -> Dictionary:
    """A sweep's time goes on reading the matrix, and set-up's on writing it, so both gain from halving its bytes."""
    if D.lengths.min() == D.lengths.max() == 1:
        return Dictionary(Matrix(D.A.dense().astype(np.float32, copy=False)), D.basis)
    # Columns that were brought to one length are already transformed.
    return Dictionary(Matrix(D.atoms.astype(np.float32, copy=False)), Basis("identity", D.basis.shape))


def _beta_priors(tree: Tree) -> tuple[Array, Array]:
    """Tables of the Beta priors' two counts."""
    means = np.empty((len(tree.sizes), 3))
    means[:, [PARENT_OFF, PARENT_ON, NO_PARENT]] = 1 / max(len(tree.levels), 2), 0.5, 0.9
    weights = np.maximum(tree.sizes, 1)[:, None]
    return means * weights, (1 - means) * weights


def _scaling_on(odds: Array) -> Array:
    odds = odds.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
    odds[0] = MAX_LOG_ODDS
    return odds


@kernel
def _sweep(
    columns: Array,
    energies: Array,
    order: Array,
    levels: Array,
    parents: Array,
    precisions: Array,
    odds: Array,
    from_children: Array,
    tau: float,
    draws: Array,
    x: Array,
    on: Array,
    residual: Array,
) -> tuple[Array, Array]:
    """Write to the last three arguments, and return the variances and evidence."""
    variance, evidence = np.zeros(len(x)), np.zeros(len(x))
    number = residual.dtype.type  # the inner loops stay in the matrix's precision, to use the widest vectors
    for i in order:
        column, level, overlap = columns[i], levels[i], number(0)
        for row in range(len(residual)):
            overlap += column[row] * residual[row]
        precision = precisions[level] + tau * energies[i]
        mean = tau * (overlap + energies[i] * x[i]) / precision
        ratio = (np.log(precisions[level] / precision) + precision * mean * mean) / 2
        evidence[i] = min(max(ratio, -MAX_LOG_ODDS), MAX_LOG_ODDS)
        if parents[i] < 0:
            prior = odds[level, NO_PARENT]
        else:
            prior = on[parents[i]] * odds[level, PARENT_ON] + (1 - on[parents[i]]) * odds[level, PARENT_OFF]
        on[i] = 1 / (1 + np.exp(-min(prior + from_children[i] + ratio, MAX_LOG_ODDS)))
        if len(draws):
            on[i] = draws[i, 0] < on[i]
            mean += draws[i, 1] / np.sqrt(precision)
        variance[i] = on[i] * (1 / precision + (1 - on[i]) * mean * mean)
        change = number(on[i] * mean - x[i])
        x[i] = on[i] * mean
        if abs(change) > 1e-20:
            for row in range(len(residual)):
                residual[row] -= change * column[row]
    return variance, evidence
