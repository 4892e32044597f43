"""CoSaMP, and its model-based form on the wavelet tree."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.priors.tree import Tree
from oamrf_core.solvers.base import Internals, guard_switch, iteration_limit, tolerance
from oamrf_core.solvers.greedy.pursuit import EXACT, Fit, Pursuit, PursuitState, fastest_form, largest, least_squares
from oamrf_core.solvers.system import System
from oamrf_core.transforms.wavelets import WAVELETS

_FULLEST = 0.8  # the most columns in a fit, as a share of M
_FIRST_SIZE, _LAST_SIZE = 0.02, 0.45  # the sparsities to try, as shares of M
_GROWTH = 1.1  # of the sparsity, from one step to the next
_PATIENCE = 5  # steps without a better fit


@dataclass(frozen=True)
class CoSaMP(Pursuit):
    """Seek the K coefficients that minimise ``|y - D x|^2``, greedily, dropping those that no longer fit.

    Update: join the support to the 2K columns most correlated with the residual, fit by least squares, and keep the
    K largest. Without a ``sparsity``, K grows by a tenth in each step up to 0.45 M; the run then goes back to the best
    fit, as ``Pursuit`` scores them, and refines it.

    It assumes that any 3K columns are nearly orthogonal. A step costs two products with D and a few conjugate-gradient
    steps on 3K columns. Photographs are not sparse enough for it: prefer ``tv`` or ``turbo-amp``.

    Departures: the search for K, and a fit starts from the last one. As ``guards``, a fit takes at most 0.8 M columns,
    and the estimate is the best iterate, since the residual does not fall steadily.

    References
    ----------
    Needell and Tropp, Appl. Comput. Harmon. Anal. 26 (2009).
    """

    title = "CoSaMP"
    summary = "Compressive sampling matching pursuit: widen the support, fit it, and prune to the largest."
    fit_cost, choice_cost = 3.2, 2.0

    max_iter: int = iteration_limit(200)
    tol: float = tolerance(1e-3)
    fit_tol: float = option(
        0.4, "End each fit when its gradient is this share of what noise would give; 0 is exact.", 0.0, 1.0
    )
    guards: bool = guard_switch()

    def select(self, system: System, values: Array, count: int) -> Array:
        """The indices of the best ``count`` values that the model allows."""
        return largest(values, count)

    def step(self, system: System, state: PursuitState) -> PursuitState:
        if state.done:
            return state
        rows, columns = system.D.shape
        searching = not (self.sparsity or state.size_settled)
        size = int(max(_GROWTH * state.size, _FIRST_SIZE * rows)) + 1 if searching else self.sparsity or state.size
        size = min(size, rows, columns)
        new = self.keep_best(system, state, *self._refit(system, state.latest, size), size)
        if not (self.guards or searching):
            new = replace(new, best=new.latest)
        if new.latest.misfit <= EXACT * columns:
            return replace(new, done=True)
        if not searching:
            still = np.linalg.norm(new.latest.x - state.latest.x) < self.tol * np.linalg.norm(new.latest.x)
            return replace(new, done=self.tol > 0 and (bool(still) or new.stalls >= _PATIENCE))
        if size < min(_LAST_SIZE * rows, columns):
            return new
        return replace(new, latest=new.best, size=new.best_size, size_settled=True, stalls=0, done=not new.best_size)

    def _refit(self, system: System, fit: Fit, size: int) -> tuple[Fit, Array]:
        D, support = fastest_form(system.D), np.flatnonzero(fit.x)
        room = max(int(_FULLEST * len(system.y)) - len(support), 1) if self.guards else 2 * size
        tried = np.union1d(support, self.select(system, D.backward(fit.residual), min(2 * size, room)))
        wide = least_squares(system, tried, fit, self.fit_tol).x
        kept, x = self.select(system, wide, size), np.zeros_like(wide)
        x[kept] = wide[kept]
        return Fit(x, system.y - D.forward(x)), tried


@dataclass(frozen=True)
class ModelCS(CoSaMP):
    """CoSaMP, with every support a rooted subtree of the wavelet quadtree.

    Both selections take the subtree with the most energy, and the scaling block besides, which does not count towards
    K. They add O(N log N) to a step. It assumes that large coefficients have large parents, so it does not suit
    textures. The departures are CoSaMP's.

    References
    ----------
    Baraniuk, Cevher, Duarte and Hegde, IEEE Trans. Inf. Theory 56 (2010).
    """

    title = "Model-based CS"
    summary = "CoSaMP that keeps only connected subtrees of the wavelet tree."
    transforms = WAVELETS
    auto_transforms = ("haar",)
    fit_cost, choice_cost = 3.0, 1.0  # there are far fewer subtrees than subsets
    most_fallback_error = 1.1

    def select(self, system: System, values: Array, count: int) -> Array:
        return np.flatnonzero(Tree.of(system.basis).best_subtree(values, count))

    def internals(self, system: System, state: PursuitState) -> Internals:
        return replace(super().internals(system, state), edges=Tree.of(system.basis).edges(state.x != 0))
