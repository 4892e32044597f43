"""How well three support priors stand in for a Boltzmann machine: the OA-MRF paper's table 1 and figure 6."""

from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from oamrf_core.arrays import Array
from oamrf_core.experiments.cases import Case, Row
from oamrf_core.experiments.catalogue import Experiment, Request
from oamrf_core.experiments.figures import curves
from oamrf_core.experiments.papers.boltzmann_machines import divergence, random_machine
from oamrf_core.options import Value
from oamrf_core.priors import adaptive
from oamrf_core.priors.boltzmann import BoltzmannMachine
from oamrf_core.transforms.neighbourhood import Neighbourhood

MODELS = ("oamrf", "bernoulli", "pairwise-mrf")
FITS = ("each signal", "all signals")

Setting = tuple[float, float, int]
"""The mean bias, the mean weight and the edges at each site."""

_SIGNALS = 1000
_KEYS = ("part", "fit", "mean_bias", "edges_per_site", "model")
_MEASURES = ("non_zeros", "kl", "false_positive_rate", "machine_rate")
_PARTS = {
    "a": [(bias, -0.1, 2) for bias in (-2.5, -2.0, -1.5)],
    "b": [(-1.0, -0.3, degree) for degree in (2, 10, 20)],
}


class _Stacked(Neighbourhood):
    """One graph for many supports, a column each. If ``pooled``, windows sum over all columns, which share a prior."""

    def __init__(self, graph: Neighbourhood, count: int, pooled: bool) -> None:
        super().__init__(graph.table)
        self.pooled = pooled
        self.window_size = graph.window_size[:, None] * (count if pooled else 1)

    def window(self, values: Array) -> Array:
        sums = super().window(values)
        return sums.sum(axis=1, keepdims=True) if self.pooled else sums


def fitted_log_odds(model: str, fit: str, supports: Array, graph: Neighbourhood) -> Array:
    """The prior log-odds (count, N) that a model learns from known supports, on the true graph.

    The machines' weights differ from edge to edge, and in sign, so they are fitted by window and not pooled.
    """
    columns, blank = supports.T.astype(float), np.zeros(supports.T.shape)
    stacked = _Stacked(graph, len(supports), pooled=fit == "all signals")
    unary = blank + (0 if model == "pairwise-mrf" else adaptive.unary_log_odds(columns, stacked))
    if model == "bernoulli":
        return unary.T
    pull = adaptive.neighbour_pull(columns, stacked, columns if model == "oamrf" else 1.0)
    return (unary + 2 * adaptive.window_weights(blank, columns, pull, unary, stacked) * pull).T


@lru_cache(maxsize=1)
def _drawn(setting: Setting, seed: int) -> tuple[BoltzmannMachine, Array]:
    """Consecutive cases share their machine and its supports."""
    rng = np.random.default_rng(seed)
    machine = random_machine(*setting, rng)
    return machine, machine.sample(_SIGNALS, rng, thinning=5, burn_in=200)


def approximate(setting: Setting, seed: int, fit: str, model: str) -> Row:
    """One model against one machine. A false-positive rate is the mean chance of "on" at the sites that are off."""
    machine, supports = _drawn(setting, seed)
    truth, log_odds = machine.log_odds(supports), fitted_log_odds(model, fit, supports, machine.graph)
    return {
        "non_zeros": supports.sum(axis=1).mean(),
        "kl": divergence(log_odds, truth),
        "false_positive_rate": expit(log_odds[~supports]).mean(),
        "machine_rate": expit(truth[~supports]).mean(),
    }


def _cases(request: Request) -> list[Case]:
    seeds = range(request.count or (1000 if request.full else 20))
    cases = []
    for part, settings in _PARTS.items():
        for setting, seed, fit, model in product(settings, seeds, FITS, MODELS):
            values: tuple[Value, ...] = (part, fit, setting[0], setting[2], model, seed)
            labels = dict(zip((*_KEYS, "seed"), values, strict=True))
            cases.append(Case(labels, approximate, (setting, seed, fit, model)))
    return cases


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(list(_KEYS))[list(_MEASURES)].mean().reset_index()


def _figures(table: pd.DataFrame) -> list[Figure]:
    figures = []
    for part, rows in table.groupby("part"):
        x, varied = ("mean_bias", "sparsity") if part == "a" else ("edges_per_site", "number of edges")
        rows = rows.assign(fitted="Fitted to " + rows["fit"])
        machine = rows[rows["model"] == "oamrf"].assign(
            model="the machine itself", false_positive_rate=lambda own: own["machine_rate"]
        )
        for shown, y, title in (
            (rows, "kl", f"Table 1{part}: distance from a Boltzmann machine, by {varied}"),
            (pd.concat([rows, machine]), "false_positive_rate", f"Figure 6{part}: false positives, by {varied}"),
        ):
            figures.append(curves(shown, x, y, "model", title=title, facet="fitted"))
    return figures


EXPERIMENT = Experiment(_cases, _MEASURES, _summary, _figures, takes_images=False)
