"""Block sparse Bayesian learning."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import toeplitz

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.solvers.base import Internals, MapInfo, guard_switch, iteration_limit, tolerance
from oamrf_core.solvers.common.heavy_noise import corrected_noise, variance_shrinkage, visibility
from oamrf_core.solvers.common.posterior import GaussianPosterior
from oamrf_core.solvers.sbl.sparse_bayes import SPARSE_BAYES_MAPS, SBLState, SparseBayes, first_guess, starting_noise
from oamrf_core.solvers.system import System
from oamrf_core.transforms.neighbourhood import Neighbourhood

_LARGEST_CORRELATION = 0.99
_SHRINKAGE, _VARIANCE_COST = 3.0, 1.5  # the strengths of the two guards in ``heavy_noise``
_UNCORRECTED_ITERATIONS = 20  # before ``corrected_noise`` takes over from the authors' rule


@dataclass(frozen=True)
class BlockState(SBLState):
    """``columns[k]`` holds block k's atoms as rows; a short last block is filled up with zeros."""

    columns: Array
    correlation: float = 0.0
    iterations: int = 0


@dataclass(frozen=True)
class BlockSBL(SparseBayes[BlockState]):
    """Consecutive blocks of the flat signal are N(0, gamma_k B), with B_ij = rho^|i - j| shared by all.

    It maximises the evidence. With C the covariance of the measurements, R_k a block's posterior second moment,
    u_k = A_k' C^-1 y and F_k = A_k' C^-1 A_k::

        EM:  gamma_k = trace(B^-1 R_k) / size        BO:  gamma_k *= sqrt(u_k' B u_k / trace(F_k B))

    rho is read from the sum of R_k / gamma_k. Blocks that fall below ``prune`` are dropped for good. It assumes that
    clusters fill whole blocks, so it wastes measurements on those that straddle them, and it knows nothing of the row
    above. One factorisation an iteration, O(M^2 N), falling as blocks are dropped.

    The authors' thresholds are absolute; here they are relative to the signal's power. A short last block is treated as
    a whole one whose end is not measured, and the largest block is never dropped. The authors have two noise rules, of
    which one fits heavy noise and the other blurs clean signals. The default starts with the first, and then holds the
    noise and the variances in check as ``heavy_noise`` says.

    References
    ----------
    Zhang and Rao, extension of SBL algorithms for block sparse signals, IEEE Trans. Signal Process. 61 (2013).
    """

    title = "BSBL"
    summary = "Sparse Bayesian learning on fixed blocks, with a learned correlation inside each."
    caveat = "Follows the authors' programs, but with our own noise rule, and it drops blocks at a lower level."
    clustered = True
    map_info = {
        "support": MapInfo("Support", "The blocks that have not been dropped.", "probability"),
        **SPARSE_BAYES_MAPS,
    }

    max_iter: int = iteration_limit(200)
    tol: float = tolerance(5e-3)
    rule: str = option("bo", "Bound optimisation, or EM, which takes more iterations.", choices=("bo", "em"))
    block: int = option(4, "Coefficients in each block.", 1, 64)
    correlated: bool = option(True, "Learn the correlation inside blocks.")
    noise_rule: str = option(
        "any-snr",
        "How the noise is learned: by our rule, or by the authors' for clean data or for under about 15 dB.",
        choices=("any-snr", "high-snr", "low-snr"),
    )
    prune: float = option(1e-4, "Drop blocks whose variance is below this share of the mean.", 0.0, 1.0, log=True)
    start_noise: float = starting_noise(0.01)
    guards: bool = guard_switch()

    @property
    def _guarded(self) -> bool:
        """Our noise rule is the authors' for clean data, with the guards against heavy noise."""
        return self.guards and self.noise_rule == "any-snr"

    def init(self, system: System) -> BlockState:
        size = min(self.block, system.basis.size)
        columns = np.pad(system.D.atoms.T.astype(np.float64), ((0, -system.basis.size % size), (0, 0)))
        columns = columns.reshape(-1, size, len(system.y))
        return BlockState(**vars(first_guess(system, self.start_noise)), columns=columns)

    def step(self, system: System, state: BlockState) -> BlockState:
        size, count = state.columns.shape[1:]
        kept = np.flatnonzero(state.prior[::size])
        gamma = state.prior[::size][kept]
        # In the coordinates t, where a block is root @ t, the prior is diagonal.
        root = np.linalg.cholesky(_within_block(state.correlation, size))
        rows = root.T @ state.columns[kept]
        atoms = rows.reshape(-1, count).T
        posterior = GaussianPosterior(atoms, system.y, np.repeat(gamma, size), state.noise)
        unroot = np.linalg.inv(root)
        information = unroot.T @ _grams(posterior.whiten(atoms).T.reshape(rows.shape)) @ unroot
        covariances = gamma[:, None, None] * (root @ root.T)
        means = posterior.mean.reshape(-1, size) @ root.T
        variances = covariances - covariances @ information @ covariances
        moments = variances + means[:, :, None] * means[:, None, :]

        correlation = _correlation(moments, gamma) if self.correlated and size > 1 else 0.0
        correlations = _within_block(correlation, size)
        inverse = np.linalg.inv(correlations)
        if self.noise_rule == "low-snr":
            absorbed = np.sum(variances * _grams(state.columns[kept]))
        else:
            absorbed = posterior.noise * max(means.size - np.sum(_traces(variances, inverse) / gamma), 0)
        noise = (np.sum(posterior.residual**2) + absorbed) / count
        if self._guarded and state.iterations >= _UNCORRECTED_ITERATIONS:
            shares = np.repeat(_traces(information, root @ root.T) * gamma / size, size)
            noise = corrected_noise(float(posterior.noise), system.y, posterior.residual, shares, _VARIANCE_COST)
        if self.rule == "em":
            learned = _traces(moments, inverse) / size
        else:
            evidence = means @ unroot.T @ unroot  # gamma_k u_k, in the notation above
            seen = np.maximum(_traces(information, correlations), np.finfo(float).tiny)
            learned = np.sqrt(np.sum(evidence @ correlations * evidence, axis=1) / seen)
        if self._guarded:
            learned *= variance_shrinkage(noise, system.y, _SHRINKAGE)
            learned *= visibility(np.einsum("kim,kim->k", rows, rows) / size, noise)
        learned[learned < min(self.prune, learned.max())] = 0

        def spread(values: Array) -> Array:
            full = np.zeros(state.columns.shape[:2])
            full[kept] = values
            return full.ravel()[: len(state.x)]

        variance = np.clip(np.einsum("kii->ki", variances), 0, gamma[:, None])
        prior = spread(learned[:, None]) if learned.any() else state.prior
        determined = spread(1 - variance / gamma[:, None])
        return BlockState(
            spread(means), spread(variance), determined, prior, noise, state.columns, correlation, state.iterations + 1
        )

    def converged(self, old: BlockState, new: BlockState) -> bool:
        # A fit to the noise settles too, so wait until the corrected noise has been used.
        corrected = not self._guarded or old.iterations > _UNCORRECTED_ITERATIONS + 1
        return corrected and super().converged(old, new)

    def internals(self, system: System, state: BlockState) -> Internals:
        shared = super().internals(system, state)
        blocks = np.arange(len(state.x))[None] // state.columns.shape[1]
        edges = Neighbourhood.grid(blocks, ((0, 1), (0, -1))).edges(to=state.prior > 0)
        return replace(shared, maps={"support": state.prior > 0, **shared.maps}, edges=edges)


def _within_block(correlation: float, size: int) -> Array:
    """B: the correlations between a block's coefficients."""
    return toeplitz(correlation ** np.arange(size))


def _grams(rows: Array) -> Array:
    return np.einsum("kim,kjm->kij", rows, rows)


def _traces(blocks: Array, symmetric: Array) -> Array:
    """trace(block @ symmetric) for each block."""
    return np.einsum("kij,ij->k", blocks, symmetric)


def _correlation(moments: Array, gamma: Array) -> float:
    total = np.sum(moments / gamma[:, None, None], axis=0)
    ratio = np.diag(total, 1).mean() / np.diag(total).mean()
    return float(np.clip(ratio, -_LARGEST_CORRELATION, _LARGEST_CORRELATION))
