"""Figures 12-18 of the OA-MRF paper: its method and eight others on digits, faces and natural pictures."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oamrf_core.experiments.cases import Case
from oamrf_core.experiments.catalogue import Experiment, Request
from oamrf_core.experiments.figures import curves, picture_grid
from oamrf_core.experiments.recoveries import MEASURES, recovery_case
from oamrf_core.experiments.samples import Sample
from oamrf_core.experiments.setup import Method, Scene, solver_title
from oamrf_core.simulation import Acquisition

SOLVERS = ("oamrf", "ta-mrf", "pairwise-mrf", "bernoulli", "map-omp", "gibbs", "rlphcs", "omp", "oracle")
DOMAINS = {"identity": "pixels", "db2": "wavelet", "dct-chain": "DCT", "pca": "PCA"}
RATE, SNR_DB = 0.3, 30.0
FULL_RATES, QUICK_RATES = (0.2, 0.25, 0.3, 0.35, 0.4), (0.2, 0.3, 0.4)
FULL_SNRS, QUICK_SNRS = (5.0, 10.0, 15.0, 20.0, 25.0, 30.0), (10.0, 20.0, 30.0)
FULL_IMAGES = 10

Panels = Mapping[str, tuple[str, ...]]

EVERY_PANEL: Panels = {
    "digits": ("identity",),
    "faces": ("db2", "dct-chain", "pca"),
    "pictures": ("db2", "dct-chain", "pca"),
}
SPARSE_PANELS: Panels = {"digits": ("identity",), "faces": ("pca",), "pictures": ("db2",)}


def around_the_usual(rates: Sequence[float], snrs: Sequence[float]) -> list[tuple[float, float]]:
    """(M/N, SNR) for each rate at the paper's usual SNR, and for each SNR at its usual rate."""
    return list(dict.fromkeys([*product(rates, [SNR_DB]), *product([RATE], snrs)]))


def panel_images(request: Request, panels: Panels, count: int) -> Iterator[tuple[str, str, int, Sample]]:
    """(panel, transform, seed, image). Each image has its own patterns, and all methods share them."""
    if request.images is None:
        sets = [(request.samples(collection, count), transforms) for collection, transforms in panels.items()]
    else:
        samples = request.samples("", count)
        mostly_blank = np.mean([np.mean(sample.pixels == 0) for sample in samples]) > 0.5
        transforms = panels["digits"] if mostly_blank else tuple(dict.fromkeys(panels["pictures"] + panels["faces"]))
        sets = [(samples, transforms)]
    for samples, transforms in sets:
        for transform, (seed, sample) in product(transforms, enumerate(samples)):
            yield f"{sample.collection}, {DOMAINS[transform]}", transform, seed, sample


def _cases(
    request: Request, panels: Panels, quick: int, rates: Sequence[float], snrs: Sequence[float], keep: bool = False
) -> list[Case]:
    return [
        recovery_case(
            sample,
            Scene(acquisition=Acquisition(rate, snr_db, "bernoulli", seed)),
            Method(solver, transform),
            keep_images=keep,
            panel=panel,
        )
        for panel, transform, seed, sample in panel_images(request, panels, FULL_IMAGES if request.full else quick)
        for rate, snr_db, solver in product(rates, snrs, SOLVERS)
    ]


def _rate_cases(request: Request) -> list[Case]:
    return _cases(request, EVERY_PANEL, 2, FULL_RATES if request.full else QUICK_RATES, [SNR_DB])


def _noise_cases(request: Request) -> list[Case]:
    return _cases(request, EVERY_PANEL, 2, [RATE], FULL_SNRS if request.full else QUICK_SNRS)


def _example_cases(request: Request) -> list[Case]:
    return _cases(request, EVERY_PANEL if request.full else SPARSE_PANELS, 3, [0.3, 0.2], [SNR_DB], keep=True)


def _mean_psnr(table: pd.DataFrame, setting: str) -> pd.DataFrame:
    means = table.pivot_table("psnr_db", ["panel", setting], "solver", sort=False)
    return means.rename_axis(columns="Mean PSNR (dB)").reset_index()


def _rate_figures(table: pd.DataFrame) -> list[Figure]:
    titles = {"psnr_db": "Figure 12. Quality", "ssim": "Figure 13. SSIM", "cpu_seconds": "Figure 15. Run time"}
    return [
        curves(table, "rate", y, "solver", title=f"{title} against M/N, at 30 dB", facet="panel", log_y="seconds" in y)
        for y, title in titles.items()
    ]


def _noise_figures(table: pd.DataFrame) -> list[Figure]:
    title = "Figure 14. Quality against SNR, at M/N = 0.3"
    return [curves(table, "snr_db", "psnr_db", "solver", title=title, facet="panel")]


def _example_figures(table: pd.DataFrame) -> list[Figure]:
    return [
        _examples(rows, f"Figures 16-18: {panel}, at M/N = {rate} and 30 dB")
        for (panel, rate), rows in table.groupby(["panel", "rate"], sort=False)
    ]


def _examples(rows: pd.DataFrame, title: str) -> Figure:
    solvers = rows.groupby("solver")["psnr_db"].mean().sort_values(ascending=False).index.tolist()
    names, pictures, captions = [], [], []
    for _, runs in rows.groupby("seed"):
        truth, found = runs["truth"].iloc[0], {run.solver: run for run in runs.itertuples()}
        names.append(runs["image"].iloc[0])
        pictures.append([truth, *(found[name].estimate if name in found else truth * np.nan for name in solvers)])
        captions.append(["", *(f"{found[name].psnr_db:.1f} dB" if name in found else "failed" for name in solvers)])
    return picture_grid(pictures, names, ["Truth", *map(solver_title, solvers)], title=title, captions=captions)


RATES = Experiment(_rate_cases, MEASURES, lambda table: _mean_psnr(table, "rate"), _rate_figures)
NOISE = Experiment(_noise_cases, MEASURES, lambda table: _mean_psnr(table, "snr_db"), _noise_figures)
EXAMPLES = Experiment(_example_cases, MEASURES, RATES.summary, _example_figures, arrays=("estimate", "truth"))
