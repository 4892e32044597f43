"""Other libraries' solvers, each as a function of a simulated problem and one setting.

They are given what ours are not: the true noise level, the range 0 to 1, and the setting that scores best on the truth.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pylops
import pyproximal
import spgl1
from scipy.sparse.linalg import LinearOperator
from sklearn.linear_model import orthogonal_mp

from oamrf_core.arrays import Array
from oamrf_core.metrics import psnr
from oamrf_core.problem import Problem
from oamrf_core.sensing.operators import as_operator
from oamrf_core.solvers.system import Dictionary
from oamrf_core.transforms.catalogue import make_basis

_LEAST_NOISE = 0.004  # a weight in proportion to less noise than this converges too slowly to be fair


class Peer(NamedTuple):
    """``solve(problem, **setting)`` returns an image; ``settings`` are the ones to try."""

    title: str
    solve: Callable[..., Array]
    settings: Sequence[dict[str, Any]]
    max_entries: float = np.inf


def pyproximal_tv(problem: Problem, weight: float, iterations: int = 300) -> Array:
    """Isotropic total variation in the box [0, 1], by PyProximal's primal-dual method."""
    A, _ = as_operator(problem.A)
    rows, columns = A.shape
    row_length = np.sqrt(A.energy / rows)
    penalty = weight * _noise(problem) * row_length
    stacked = pylops.VStack([_for_pylops(A), pylops.Gradient(problem.grid, kind="forward")])
    terms = pyproximal.VStack([pyproximal.L2(b=problem.y), pyproximal.L21(2, penalty)], nn=[rows, 2 * columns])
    primal_step = min(0.008 / penalty, 8.0)
    dual_step = 0.99 / ((8 + A.norm**2) * primal_step)
    return pyproximal.optimization.primaldual.PrimalDual(
        pyproximal.Box(0, 1), terms, stacked, np.zeros(columns), primal_step, dual_step, niter=iterations
    ).reshape(problem.grid)


def pylops_fista(problem: Problem, weight: float, transform: str, iterations: int = 300) -> Array:
    """An l1 penalty in a basis, by PyLops's FISTA."""
    D = _dictionary(problem, transform)
    penalty = weight * _noise(problem) * np.sqrt(D.A.energy / D.shape[0])
    x = pylops.optimization.sparsity.fista(_for_pylops(D), problem.y, niter=iterations, eps=penalty, alpha=D.A.norm**-2)
    return D.basis.synthesise(x[0]).reshape(problem.grid)


def spgl1_bpdn(problem: Problem, slack: float, transform: str, iterations: int = 300) -> Array:
    """The least l1 norm in a basis that fits to within ``slack`` times the noise, by SPGL1."""
    D = _dictionary(problem, transform)
    x = spgl1.spg_bpdn(D, problem.y, slack * _noise(problem) * np.sqrt(D.shape[0]), iter_lim=iterations)[0]
    return D.basis.synthesise(x).reshape(problem.grid)


def sklearn_omp(problem: Problem, share: float, transform: str) -> Array:
    """Orthogonal matching pursuit by scikit-learn, for ``share`` times as many atoms as measurements."""
    D = _dictionary(problem, transform)
    lengths = np.sqrt(np.maximum(D.column_energies, 1e-12))
    x = orthogonal_mp(D.atoms / lengths, problem.y, n_nonzero_coefs=max(1, round(share * D.shape[0])))
    return D.basis.synthesise(x / lengths).reshape(problem.grid)


def _in_each_basis(name: str, values: Sequence[float]) -> list[dict[str, Any]]:
    return [{name: value, "transform": transform} for transform in ("identity", "dct", "sym4") for value in values]


PEERS = {
    "tv": Peer(
        "PyProximal TV", pyproximal_tv, [{"weight": weight} for weight in (0.025, 0.05, 0.1, 0.25, 0.45, 0.6, 1.0)]
    ),
    "fista": Peer("PyLops FISTA", pylops_fista, _in_each_basis("weight", (0.3, 1.0, 3.0, 8.0))),
    "spgl1": Peer("SPGL1", spgl1_bpdn, _in_each_basis("slack", (0.3, 1.0))),
    "omp": Peer("scikit-learn OMP", sklearn_omp, _in_each_basis("share", (0.08, 0.16, 0.3, 0.5)), 10_000_000),
}


def best_setting(peer: Peer, problems: Sequence[Problem]) -> dict[str, Any]:
    """The setting with the highest mean PSNR on these very problems."""
    return max(peer.settings, key=lambda setting: mean_psnr([peer.solve(p, **setting) for p in problems], problems))


def mean_psnr(images: Sequence[Array], problems: Sequence[Problem]) -> float:
    return float(np.mean([psnr(image, np.asarray(p.truth)) for image, p in zip(images, problems, strict=True)]))


def _noise(problem: Problem) -> float:
    return max(problem.noise_std or 0.0, _LEAST_NOISE)


def _dictionary(problem: Problem, transform: str) -> Dictionary:
    return Dictionary(as_operator(problem.A)[0], make_basis(transform, problem.grid))


def _for_pylops(A: LinearOperator) -> pylops.LinearOperator:
    return pylops.FunctionOperator(A.matvec, A.rmatvec, *A.shape)
