"""Speed and quality of the classic and wavelet-tree solvers, on the gallery.

Usage: python -m benchmarks.baselines [peers] [products] [defaults] [quality]

peers     omp, lasso and tv beside scikit-learn, PyLops and PyProximal, at equal quality
products  the share of turbo-amp's time that goes on products with a dense 5000 x 16384 matrix
defaults  what choosing a weight or a sparsity from the measurements loses against the best one
quality   all eight solvers, by kind of sensing

Times are on one thread, for whole calls with their set-up.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import oamrf_core as oa
from benchmarks.peer_solvers import PEERS, mean_psnr
from benchmarks.timing import best_time
from oamrf_core.arrays import Array
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.operators import Matrix

Method = Callable[..., Array]

PHOTOS = ("camera", "astronaut", "coffee")
SOLVERS = ("omp", "cosamp", "model-cs", "lasso", "tswcs-vb", "tswcs-mcmc", "turbo-amp", "tv")
WEIGHTS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
SHARES = (0.02, 0.04, 0.07, 0.1, 0.14, 0.2, 0.3)
BUDGETS = np.unique(np.geomspace(5, 1000, 40).astype(int)).tolist()
EQUAL_DB = 0.1


def photos(size: int, sensing: str, snr_db: float = 30, rate: float = 0.3) -> list[oa.Problem]:
    return [oa.simulate(gallery_image(key, size), rate, snr_db, sensing, seed) for seed, key in enumerate(PHOTOS)]


def ours(solver: str, transform: str, **options: Any) -> Method:
    def solve(problem: oa.Problem, iterations: int | None = None) -> Array:
        budget = {"max_iter": iterations, "tol": 0} if iterations else {}
        fresh = oa.Problem(problem.A, problem.y, problem.shape)  # so that conditioning is on the clock
        return oa.recover(fresh, solver, transform, **options, **budget).image

    return solve


def tuned(solver: str, transform: str, measurements: int) -> Iterable[Method]:
    if solver in ("lasso", "tv"):
        return (ours(solver, transform, weight=weight) for weight in WEIGHTS)
    return (ours(solver, transform, sparsity=round(share * measurements)) for share in SHARES)


def quality(method: Method, problems: Sequence[oa.Problem]) -> float:
    return mean_psnr([method(problem) for problem in problems], problems)


def seconds(method: Method, problems: Sequence[oa.Problem]) -> float:
    return best_time(lambda: [method(problem) for problem in problems], budget=2) / len(problems)


def cut_short(method: Method, problems: Sequence[oa.Problem], target: float) -> Method:
    """The method with the fewest iterations that reach ``target`` dB."""
    shortened = (partial(method, iterations=budget) for budget in BUDGETS)
    return next((short for short in shortened if quality(short, problems) >= target), method)


def race(solver: str, peer_name: str, transform: str, size: int, sensing: str) -> None:
    """Both sides get their best setting, and stop on reaching the lower of their two qualities."""
    problems, peer = photos(size, sensing), PEERS[peer_name]
    score = partial(quality, problems=problems)
    settings = [setting for setting in peer.settings if setting.get("transform", transform) == transform]
    theirs: Method = max((partial(peer.solve, **setting) for setting in settings), key=score)
    mine = max(tuned(solver, transform, len(problems[0].y)), key=score)
    if solver != "omp":
        target = min(score(mine), score(theirs)) - EQUAL_DB
        mine, theirs = cut_short(mine, problems, target), cut_short(theirs, problems, target)
    their_time = seconds(theirs, problems)
    print(f"\n{size} x {size}, {sensing}, {transform}")
    print(f"  {peer.title + ', tuned':26}{score(theirs):6.2f} dB {their_time:8.4f} s")
    for title, method in ((f"{solver}, tuned", mine), (f"{solver}, told nothing", ours(solver, transform))):
        my_time = seconds(method, problems)
        print(f"  {title:26}{score(method):6.2f} dB {my_time:8.4f} s {their_time / my_time:5.1f} x", flush=True)


def peers() -> None:
    for size in (32, 64):
        race("omp", "omp", "dct", size, "bernoulli")
    for size, sensing in ((32, "bernoulli"), (128, "fast")):
        race("lasso", "fista", "dct", size, sensing)
        race("tv", "tv", "identity", size, sensing)
    race("lasso", "fista", "sym4", 128, "fast")


def products() -> None:
    problem = oa.simulate(gallery_image("camera", 128), 5000 / 16384, 80, "gaussian")
    spent = []

    def timed(product: Callable[[Matrix, Array], Array]) -> Callable[[Matrix, Array], Array]:
        def call(matrix: Matrix, vector: Array) -> Array:
            start = time.process_time()
            result = product(matrix, vector)
            spent.append(time.process_time() - start)
            return result

        return call

    with patch.multiple(Matrix, forward=timed(Matrix.forward), backward=timed(Matrix.backward)):
        start = time.process_time()
        oa.recover(problem, "turbo-amp", "haar")
        total = time.process_time() - start
    print(
        f"\nturbo-amp, 5000 x 16384 {problem.A.dtype}: {total:.2f} s, {sum(spent) / total:.0%} in {len(spent)} products"
    )


def defaults() -> None:
    print("\nDefault less the best setting for each image, dB, at SNR 10, 20, 30 and 80 dB (64 x 64, fast, M/N 0.3)")
    for solver in ("omp", "cosamp", "model-cs", "lasso", "tv"):
        gaps = []
        for snr_db in (10, 20, 30, 80):
            problems = photos(64, "fast", snr_db)
            best = [max(quality(method, [p]) for method in tuned(solver, "haar", len(p.y))) for p in problems]
            gaps.append(quality(ours(solver, "haar"), problems) - np.mean(best))
        print(f"| `{solver}` |", " | ".join(f"{gap:.1f}" for gap in gaps), "|", flush=True)


def by_sensing() -> None:
    print("\nPSNR, dB (64 x 64, Haar, M/N 0.3, SNR 30 dB):", ", ".join(SOLVERS))
    for sensing in ("gaussian", "fast", "fourier", "hadamard", "pixels", "blocks"):
        problems = photos(64, sensing)
        scores = (quality(ours(solver, "haar"), problems) for solver in SOLVERS)
        print(f"| `{sensing}` |", " | ".join(f"{score:.1f}" for score in scores), "|", flush=True)


def main() -> None:
    parts = {"peers": peers, "products": products, "defaults": defaults, "quality": by_sensing}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["peers", "products"])
    names = parser.parse_args().parts
    if not set(names) <= set(parts):
        parser.error(f"choose from {', '.join(parts)}")
    warnings.filterwarnings("ignore", module="pylops|pyproximal|sklearn")
    with threadpool_limits(1):
        for name in names:
            parts[name]()


if __name__ == "__main__":
    main()
