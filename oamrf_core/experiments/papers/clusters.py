"""Appendix 2 of the OA-MRF paper: success rate and error against two methods for clustered sparsity."""

import pandas as pd
from matplotlib.figure import Figure

from oamrf_core.experiments.cases import Case
from oamrf_core.experiments.catalogue import Experiment, Request
from oamrf_core.experiments.figures import curves
from oamrf_core.experiments.papers import oamrf_figures
from oamrf_core.experiments.recoveries import MEASURES, recovery_case
from oamrf_core.experiments.setup import Method, Scene
from oamrf_core.simulation import Acquisition

_NOISY_BELOW_DB = 20
_SUCCESSFUL_SHARE = 0.25


def _methods(transform: str, snr_db: float) -> dict[str, Method]:
    """BSBL gets the noise rule that its authors advise for the SNR."""
    noise_rule = ("noise_rule", "low-snr" if snr_db < _NOISY_BELOW_DB else "high-snr")
    blocks = {
        f"BSBL ({rule.upper()})": Method("bsbl", transform, (noise_rule, ("rule", rule))) for rule in ("em", "bo")
    }
    return {"OA-MRF": Method("oamrf", transform), "PC-SBL": Method("pc-sbl", transform), **blocks}


def _cases(request: Request) -> list[Case]:
    rates, snrs = (
        (oamrf_figures.FULL_RATES, oamrf_figures.FULL_SNRS)
        if request.full
        else (oamrf_figures.QUICK_RATES, oamrf_figures.QUICK_SNRS)
    )
    settings = oamrf_figures.around_the_usual(rates, snrs)
    images = oamrf_figures.panel_images(
        request, oamrf_figures.SPARSE_PANELS, oamrf_figures.FULL_IMAGES if request.full else 2
    )
    return [
        recovery_case(
            sample,
            Scene(acquisition=Acquisition(rate, snr_db, "bernoulli", seed)),
            method,
            panel=panel,
            method=name,
        )
        for panel, transform, seed, sample in images
        for rate, snr_db in settings
        for name, method in _methods(transform, snr_db).items()
    ]


def _scored(table: pd.DataFrame) -> pd.DataFrame:
    """As in the paper, a trial succeeds if its error is in the lowest quarter: here, of its panel's trials at 30 dB."""
    error = 100 * 10 ** (table["nmse_db"] / 10)
    quiet = error[table["snr_db"] == oamrf_figures.SNR_DB]
    bar = quiet.groupby(table["panel"]).transform("quantile", _SUCCESSFUL_SHARE)
    return table.assign(mse_percent=error, success=(quiet <= bar).astype(float))


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    means = _scored(table).pivot_table("mse_percent", ["panel", "rate", "snr_db"], "method", sort=False)
    return means.rename_axis(columns="Mean relative MSE (%)").reset_index()


def _figures(table: pd.DataFrame) -> list[Figure]:
    scored = _scored(table)
    quiet, noisy = scored[scored["snr_db"] == oamrf_figures.SNR_DB], scored[scored["rate"] == oamrf_figures.RATE]
    plots = [
        (quiet, "rate", "mse_percent", "Figure 19. Error against M/N, at 30 dB"),
        (quiet, "rate", "success", "Figure 20. Share of trials in the best quarter, at 30 dB"),
        (noisy, "snr_db", "mse_percent", "Figure 21. Error against SNR, at M/N = 0.3"),
    ]
    return [
        curves(rows, x, y, "method", title=title, facet="panel", log_y=y != "success")
        for rows, x, y, title in plots
        if len(rows)
    ]


EXPERIMENT = Experiment(_cases, MEASURES, _summary, _figures)
