"""Compare pc-sbl, bsbl and rlphcs with outputs of their authors' programs.

Usage: python -m benchmarks.reference_bayes PATH

PATH is a folder of files pcsbl*.npz, bsbl_bo*.npz, bsbl_em*.npz and rlphcs*.npz. Each holds A, y, the program's
settings, its estimate x_ref after n_iter iterations, and x_ref_5 after five. Exits with 1 if any differs.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.registry import make_solver
from oamrf_core.solvers.system import Dictionary, System
from oamrf_core.transforms.bases import Basis

TOLERANCE = 1e-6


def as_the_authors(name: str, saved: dict[str, Any]) -> tuple[Solver[Any], float]:
    """Our solver with the program's settings, and the factor by which the program divides y."""
    power = np.mean(saved["y"] ** 2)
    if name.startswith("pcsbl"):
        settings = {"coupling": saved["beta"], "gamma_shape": saved["a"], "start_noise": saved["s2_init"] / power}
        return make_solver("pc-sbl", neighbours="1-d", **settings), 1.0
    if name.startswith("rlphcs"):
        return make_solver("rlphcs", shared_noise=False, start_noise=saved["lam_init"] / power), 1.0
    spread = np.std(saved["y"], ddof=1)
    unit = 1.0 if 0.4 <= spread <= 1 else spread / 0.4
    settings = {
        "rule": "em" if name.startswith("bsbl_em") else "bo",
        "block": saved["block_len"],
        "noise_rule": "high-snr" if saved["noise_rule"] == 2 else "low-snr",
        "prune": saved["prune_gamma"],
        "start_noise": saved["lam_init"] * unit**2 / power,
    }
    return make_solver("bsbl", **settings), unit


def estimates(name: str, saved: dict[str, Any]) -> list[Array]:
    """Every iterate. The solver is stepped directly: ``recover`` would rescale A and y, and so move the start."""
    solver, unit = as_the_authors(name, saved)
    system = System(Dictionary(Matrix(saved["A"]), Basis("identity", (1, saved["A"].shape[1]))), saved["y"] / unit)
    states = [solver.init(system)]
    for _ in range(saved["n_iter"]):
        states.append(solver.step(system, states[-1]))
    return [unit * state.x for state in states]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    folder = parser.parse_args().path
    files = sorted(file for prefix in ("pcsbl", "bsbl", "rlphcs") for file in folder.glob(f"{prefix}*.npz"))
    if not files:
        parser.error(f"{folder} holds no reference outputs.")
    print(f"{'file':12} {'iterations':>10} {'after five':>11} {'at the end':>11}")
    gaps = []
    for file in files:
        with np.load(file) as archive:
            saved = {key: value if value.ndim else value.item() for key, value in archive.items()}
        ours = estimates(file.stem, saved)
        for estimate, theirs in ((ours[5], saved["x_ref_5"]), (ours[-1], saved["x_ref"])):
            gaps.append(np.linalg.norm(estimate - theirs) / np.linalg.norm(theirs))
        print(f"{file.stem:12} {saved['n_iter']:10} {gaps[-2]:11.1e} {gaps[-1]:11.1e}")
    return int(not np.max(gaps) < TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
