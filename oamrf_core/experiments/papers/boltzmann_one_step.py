"""One step against two, on signals from known Boltzmann machines: the OA-MRF paper's figures 2, 10 and 11."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oamrf_core.arrays import Array
from oamrf_core.experiments.cases import Case, Row
from oamrf_core.experiments.catalogue import Experiment, Request
from oamrf_core.experiments.figures import curves
from oamrf_core.experiments.labels import title_of
from oamrf_core.experiments.papers.boltzmann_machines import (
    CHAIN_LENGTH,
    GRID,
    clustered_machine,
    divergence,
    random_machine,
)
from oamrf_core.experiments.papers.oamrf_figures import FULL_RATES, QUICK_SNRS, RATE, SNR_DB, around_the_usual
from oamrf_core.metrics import nmse, support_f1
from oamrf_core.recovery import iterate
from oamrf_core.simulation import simulate

SOLVERS = ("oamrf", "ta-mrf")
FAMILIES = ("clustered", "scattered")

_MACHINES = 10
_MEASURES = ("kl", "f1", "f1_largest", "nmse_db", "cpu_seconds")
_TRACED = ("kl", "nmse_db")
_TRACE_LENGTH = 100


def draw_signal(family: str, index: int) -> tuple[Array, Array]:
    """A signal with standard normal non-zeros, and its machine's log-odds at each site given the rest."""
    rng = np.random.default_rng(index % _MACHINES)
    if family == "clustered":
        machine, shape = clustered_machine(rng), GRID
    else:
        machine, shape = random_machine(-2.5, -0.1, 2, rng), (1, CHAIN_LENGTH)
    rng = np.random.default_rng([_MACHINES, index])
    support = machine.sample(1, rng, burn_in=200)[0]
    return (support * rng.standard_normal(support.size)).reshape(shape), machine.log_odds(support).reshape(shape)


def compare(family: str, rate: float, snr_db: float, solver: str, index: int, traced: bool) -> Row:
    """Recover one signal. ``f1`` scores the solver's own support, and ``f1_largest`` its K largest coefficients."""
    signal, log_odds = draw_signal(family, index)
    problem = simulate(signal, rate, snr_db, seed=index)
    steps = list(iterate(problem, solver, "identity"))
    scored = steps if traced else steps[-1:]
    series = {
        "kl": [divergence(step.maps["unary"] + step.maps["pairwise"], log_odds) for step in scored],
        "nmse_db": [nmse(step.image, signal) for step in scored],
    }
    support, sizes = signal != 0, np.abs(steps[-1].image)
    largest = sizes > np.sort(sizes, axis=None)[-support.sum() - 1]
    row: Row = {name: values[-1] for name, values in series.items()}
    row |= {"f1": support_f1(steps[-1].maps["support"], support), "f1_largest": support_f1(largest, support)}
    # In a trace, a run that has stopped keeps its last value.
    kept = np.minimum(np.arange(_TRACE_LENGTH), len(scored) - 1)
    row |= {f"{name}_trace": np.array(values)[kept] for name, values in series.items() if traced}
    return row | {"cpu_seconds": steps[-1].cpu_seconds}


def _cases(request: Request) -> list[Case]:
    signals = range(request.count or (1000 if request.full else 30))
    settings = around_the_usual(FULL_RATES, QUICK_SNRS)
    return [
        Case(
            {"family": family, "rate": rate, "snr_db": snr_db, "solver": solver, "signal": index},
            compare,
            (family, rate, snr_db, solver, index, (rate, snr_db) == (RATE, SNR_DB)),
        )
        for family, (rate, snr_db), index, solver in product(FAMILIES, settings, signals, SOLVERS)
    ]


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(["family", "snr_db", "rate", "solver"])[list(_MEASURES)].mean().reset_index()


def _figures(table: pd.DataFrame) -> list[Figure]:
    by_rate, by_noise = table[table["snr_db"] == SNR_DB], table[table["rate"] == RATE]
    traces = by_rate[by_rate["rate"] == RATE].assign(iteration=lambda rows: [range(1, _TRACE_LENGTH + 1)] * len(rows))
    figures: list[Figure] = []
    for letter, measure in zip("BA", _TRACED, strict=True):
        column = f"{measure}_trace"
        long = traces[["family", "solver", "iteration", column]].explode(["iteration", column])
        long = long.rename(columns={column: measure}).astype({"iteration": int, measure: float})
        if len(long):
            title = f"Figure 2{letter}: {title_of(measure)} by iteration, at M/N = {RATE} and {SNR_DB:g} dB"
            figure = curves(long, "iteration", measure, "solver", title=title, facet="family")
            figures.insert(0, figure)
    for number, rows, x, held in ((10, by_rate, "rate", f"{SNR_DB:g} dB"), (11, by_noise, "snr_db", f"M/N = {RATE}")):
        for letter, measure in zip("abcd", ("kl", "f1", "nmse_db", "cpu_seconds"), strict=True):
            if len(rows):
                title = f"Figure {number}{letter}: {title_of(measure)} at {held}"
                figures.append(curves(rows, x, measure, "solver", title=title, facet="family"))
    return figures


EXPERIMENT = Experiment(
    _cases, _MEASURES, _summary, _figures, arrays=tuple(f"{name}_trace" for name in _TRACED), takes_images=False
)
