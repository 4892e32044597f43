"""Time searches, reports and the Tune page's chart; and set the optimiser beside two others.

Usage: python -m benchmarks.tuning [times | optimisers]
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

import oamrf_core as oa
from benchmarks.timing import duration
from oamrf_core.experiments.recoveries import LoadedMethod
from oamrf_core.experiments.report.comparison import read_table
from oamrf_core.experiments.report.writing import write_report
from oamrf_core.experiments.samples import gallery_samples
from oamrf_core.experiments.setup import Method, Scene
from oamrf_core.experiments.sweep import sweep
from oamrf_core.experiments.tuning.objectives import TUNING, Images
from oamrf_core.experiments.tuning.ranges import search_ranges, value_at
from oamrf_core.experiments.tuning.tune import tune
from oamrf_core.gallery import gallery_image
from oamrf_core.ui.pages.tune.chart import sweep_chart
from oamrf_core.ui.pages.tune.plan import Plan
from oamrf_core.ui.pages.tune.plan_cases import SweepWork

TRIALS, REPEATS, SIZE = 20, 3, 20
SEARCHES = [
    ("digits", "tv", ["weight"]),
    ("digits", "oamrf", ["beta_on", "beta_off"]),
    ("faces", "pc-sbl", ["coupling", "gamma_shape", "start_noise"]),
]


def timed(work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def times(folder: Path) -> Iterator[tuple[str, float, str]]:
    """Processor time, and what share of it the solver took."""
    real = oa.simulate(gallery_image("camera", 64), sensing="fast")  # a search never looks at its truth
    tune("digit-3", "tv", trials=1, jobs=1)  # loads the solver
    for name, data, how in (
        ("10 digits, 28²", "digits", {}),
        ("6 photographs, 128²", "photos", {"size": 128, "count": 6, "sensing": "fast"}),
        ("real measurements, 64²", real, {}),
    ):
        out = folder / f"{name[:4]}.csv"
        seconds = timed(lambda: tune(data, "tv", "weight", trials=TRIALS, out=out, jobs=1, **how))  # noqa: B023
        yield f"tune, {TRIALS} trials, {name}", seconds, f"{pd.read_csv(out)['cpu_seconds'].sum() / seconds:.0%}"

    small = sweep("digits", size=12, solvers=["omp", "oracle"], rates=[0.4, 0.6, 0.8, 1], jobs=1)
    for copies in (1, 2500):
        table = small.loc[small.index.repeat(copies)].assign(seed=np.tile(range(copies), len(small)))
        table.to_csv(folder / "table.csv", index=False)
        yield f"report, {len(table):,} rows", timed(lambda: write_report(read_table(folder / "table.csv"), folder)), ""

    for plan in (Plan(), Plan(x_values="0.04:1:0.04", count=10, seeds=3)):
        work = SweepWork(plan)
        work.rows = dict.fromkeys(work.cases, small.iloc[0].to_dict())
        sweep_chart(plan, work, [])
        yield f"Tune's chart, {len(work.rows):,} runs", timed(lambda: json.dumps(sweep_chart(plan, work, []))), ""  # noqa: B023


def optimisers(images: str, solver: str, names: list[str]) -> list[float]:
    """The best mean PSNR in tuning: of the defaults, DIRECT, differential evolution and a random search."""
    ranges, objective = search_ranges(solver, names), Images(gallery_samples(images, SIZE)[:8], [Scene()])

    @cache
    def loss(values: tuple) -> float:
        loaded = LoadedMethod.of(Method(solver, "auto", tuple(zip(names, values, strict=True))))
        return -np.mean([case.run().get("psnr_db", 0) for case in objective.cases(loaded, TUNING, 0)])

    def at(shares: np.ndarray) -> float:
        return loss(tuple(map(value_at, ranges.values(), shares)))

    evolved, drawn = [], []
    for rng in map(np.random.default_rng, range(REPEATS)):
        first = rng.random((5, len(names)))
        box, generations = [(0, 1)] * len(names), TRIALS // len(first) - 1
        evolved.append(-differential_evolution(at, box, maxiter=generations, init=first, polish=False, rng=rng).fun)
        drawn.append(-min(map(at, rng.random((TRIALS, len(names))))))
    defaults, found = tune(images, solver, names, trials=TRIALS, size=SIZE, count=8, jobs=1).table["PSNR (dB), tuning"]
    return [defaults, found, *(np.maximum(scores, defaults).mean() for scores in (evolved, drawn))]


def main(sections: list[str]) -> None:
    if "times" in sections:
        print("| Work | Processor time | In the solver |\n|---|---|---|")
        with tempfile.TemporaryDirectory() as folder:
            for name, seconds, share in times(Path(folder)):
                print(f"| {name} | {duration(seconds)} | {share} |", flush=True)
    if "optimisers" in sections:
        print("\n| Search | Defaults | DIRECT | Differential evolution | Random |\n|---|---|---|---|---|")
        for images, solver, names in SEARCHES:
            scores = " | ".join(f"{score:.2f}" for score in optimisers(images, solver, names))
            print(f"| {solver}'s {', '.join(names)}, on {images} | {scores} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["times", "optimisers"])
