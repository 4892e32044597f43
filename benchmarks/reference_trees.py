"""Compare cosamp, model-cs and the subtree selection with outputs of the Rice model-based CS toolbox.

Usage: python -m benchmarks.reference_trees PATH

PATH is a folder. Its cosamp.npz and modelcs.npz hold A, y, K and iterates_exact: every iterate of the program, with its
least squares solved exactly. Its cssa.npz holds coefficients x, counts K and the selections mask_ref. Exits with 1 if
any differs.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from oamrf_core.priors.tree import Tree
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.registry import make_solver
from oamrf_core.solvers.system import Dictionary, System
from oamrf_core.transforms.bases import Basis
from oamrf_core.transforms.wavelets import Wavelet

TOLERANCE = 1e-6


def iterate_difference(name: str, file: Path) -> float:
    """The largest relative difference over the iterates. The solver is stepped directly, to see those it discards."""
    saved = np.load(file)
    if "side" in saved:
        basis: Basis = Wavelet("haar", (int(saved["side"]),) * 2, int(saved["levels"]))
    else:
        basis = Basis("identity", (1, saved["A"].shape[1]))
    # The saved matrix acts on coefficients, and ours on pixels.
    system = System(Dictionary(Matrix(basis.synthesise(saved["A"])), basis), saved["y"])
    solver = make_solver(name, sparsity=int(saved["K"]), fit_tol=0, tol=0)
    state, differences = solver.init(system), []
    for theirs in saved["iterates_exact"]:
        state = solver.step(system, state)
        differences.append(np.linalg.norm(state.latest.x - theirs) / np.linalg.norm(theirs))
    return float(max(differences))


def selection_difference(file: Path) -> float:
    """The share of sites, over all the selections, that one side chose and the other did not."""
    saved = np.load(file)
    tree = Tree.of(Wavelet("haar", saved["x"].shape, int(saved["levels"])))
    ours = [tree.best_subtree(saved["x"].ravel(), int(count)) for count in saved["K"]]
    return float(np.mean(np.reshape(ours, saved["mask_ref"].shape) != saved["mask_ref"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    folder = parser.parse_args().path
    try:
        differences = {
            "cosamp": iterate_difference("cosamp", folder / "cosamp.npz"),
            "model-cs": iterate_difference("model-cs", folder / "modelcs.npz"),
            "subtree selection": selection_difference(folder / "cssa.npz"),
        }
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing")
    for name, difference in differences.items():
        print(f"{name:18} {difference:.1e} {'agrees' if difference <= TOLERANCE else 'DIFFERS'}")
    return int(not all(difference <= TOLERANCE for difference in differences.values()))


if __name__ == "__main__":
    sys.exit(main())
