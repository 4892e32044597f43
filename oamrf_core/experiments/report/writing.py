"""Turn a sweep's table into a folder of tables and figures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from oamrf_core.errors import require_known
from oamrf_core.experiments.figures import figure_bytes, interval_curves
from oamrf_core.experiments.labels import title_of, value_title
from oamrf_core.experiments.markup import latex_table, markdown_table, markdown_text
from oamrf_core.experiments.report.comparison import SCORES, Comparison, condition_label, method_label, troubles
from oamrf_core.experiments.statistics import CONFIDENCE
from oamrf_core.files.writing import prepare_folder, write_whole

_MARK = "oamrf report"
_USUAL_MEASURES = ("psnr_db", "held_out_db", "ssim", "cpu_seconds")
_DECIMALS = {"psnr_db": 2, "nmse_db": 2, "held_out_db": 2, "ssim": 3, "iterations": 1}
_MOST_PANELS, _MOST_SERIES = 12, 24
_INTERVALS = f"{CONFIDENCE:.0%} confidence intervals"
_METHOD = (
    f"The {_INTERVALS} are Student's, over n images, with each image's seeds averaged first; where there is one image, "
    "they are over n seeds. They are not widened for the number of comparisons."
)


@dataclass(frozen=True)
class _Table:
    name: str
    caption: str
    cells: pd.DataFrame
    labels: int


def write_report(
    table: pd.DataFrame,
    folder: Path,
    *,
    measures: Sequence[str] = (),
    baseline: str | None = None,
    x: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Write report.md, its tables as LaTeX, and its figures as SVG and PDF. Returns the files.

    Parameters
    ----------
    table
        From ``sweep``, or from ``read_table``.
    measures
        The columns to report: by default PSNR, SSIM and CPU time.
    baseline
        The solver that the others are compared with: by default the table's first.
    x
        The setting along the figures' axis: by default the number that takes most values.
    progress
        Called with the number of figures drawn and their total.
    """
    comparison = Comparison(table)
    known = [name for name in SCORES if name in table and comparison.rows[name].notna().any()]
    for name in measures:
        require_known("measure", name, known)
    measures = list(dict.fromkeys(measures)) or [name for name in _USUAL_MEASURES if name in known]
    if x is not None:
        require_known("setting", x, comparison.groups)
    x = x or _best_axis(comparison)

    means = {name: comparison.means(name) for name in measures}
    caption = f"Means with {_INTERVALS}. {condition_label(comparison.held)}".strip()
    tables = [_table("means", caption, comparison, means, comparison.counts())]
    plots = {name: (title_of(name), estimates) for name, estimates in means.items()}
    reference = comparison.baseline(baseline)
    gains = {name: comparison.differences(name, reference) for name in measures}
    if len(gains[measures[0]]):
        rival = method_label(reference)
        caption = f"Each method less {rival}, paired on the same measurements, with {_INTERVALS}; † excludes 0."
        tables.append(_table("differences", caption, comparison, gains))
        plots[f"{measures[0]}-differences"] = f"{title_of(measures[0])} less that of {rival}", gains[measures[0]]

    names = ["report.md", *(f"{one.name}.tex" for one in tables), *(f"{n}.{e}" for n in plots for e in ("svg", "pdf"))]
    prepare_folder(folder, names, _MARK)
    files: dict[str, bytes] = {}
    notes = troubles(table)
    if "code" in table and table.groupby("solver")["code"].nunique().max() > 1:
        notes.append("A method's rows were made by more than one version of the code.")
    for done, (name, (title, estimates)) in enumerate(plots.items()):
        if progress:
            progress(done, len(plots))
        points, left_out = _points(comparison, estimates, x)
        notes += [line for line in left_out if line not in notes]
        log_y, note = name.endswith("seconds") and (points["mean"] > 0).all(), f"Means, with {_INTERVALS}"
        figure = interval_curves(points, x, title, note=note, log_y=log_y, zero_line=name not in means, share_y=True)
        files |= {f"{name}.{format}": figure_bytes(figure, format, _MARK) for format in ("svg", "pdf")}
    for one in tables:
        latex = latex_table(one.cells, one.labels, one.caption, f"tab:{one.name}")
        files[f"{one.name}.tex"] = f"% Written by {_MARK}.\n{latex}".encode()
    files["report.md"] = _markdown(table, tables, {name: title for name, (title, _) in plots.items()}, notes).encode()
    for name in names:  # only now, so that Ctrl-C leaves an earlier report whole
        write_whole(folder / name, files[name])
    return [folder / name for name in names]


def _markdown(table: pd.DataFrame, tables: list[_Table], figures: dict[str, str], notes: list[str]) -> str:
    parts = [f"<!-- Written by {_MARK}. -->", "# Results", f"From {len(table):,} runs. {_METHOD}"]
    parts += ["\n".join(f"- {markdown_text(note)}" for note in notes)]
    for one in tables:
        parts += [f"## {one.name.capitalize()}", markdown_text(one.caption), markdown_table(one.cells, one.labels)]
    parts += ["## Figures", *(f"![{markdown_text(title)}]({name}.svg)" for name, title in figures.items())]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(
    name: str,
    caption: str,
    comparison: Comparison,
    estimates: dict[str, pd.DataFrame],
    counts: pd.DataFrame | None = None,
) -> _Table:
    """A row for each method under each condition. Without ``counts``, the estimates are differences."""
    first = next(iter(estimates.values()))
    columns = [(title_of(column), first[column].map(partial(value_title, column))) for column in comparison.conditions]
    columns.append(("Method", first[comparison.methods].apply(method_label, axis=1)))
    labels = len(columns)
    for measure, values in estimates.items():
        cells = [_estimate(measure, counts is None, *row) for row in values[["mean", "low", "high"]].to_numpy()]
        columns.append((title_of(measure), pd.Series(cells)))
    columns.append(("n", first["n"].astype(str)))
    columns += [(title_of(column), values.astype(str)) for column, values in (() if counts is None else counts.items())]
    cells_table = pd.concat([values for _, values in columns], axis=1, keys=[title for title, _ in columns])
    condition = (
        first.groupby(comparison.conditions, sort=False, dropna=False).ngroup()
        if comparison.conditions
        else first.index
    )
    return _Table(name, caption, cells_table.iloc[np.argsort(condition, kind="stable")], labels)


def _estimate(measure: str, signed: bool, mean: float, low: float, high: float) -> str:
    """Such as "31.20 ± 0.85". A time keeps three figures."""
    if math.isnan(mean):
        return ""
    is_number = mean and math.isfinite(mean)
    decimals = _DECIMALS.get(measure, max(0, 2 - math.floor(math.log10(abs(mean)))) if is_number else 0)
    text = f"{mean:{'+' * signed}z.{decimals}f}".replace("-", "−").replace("inf", "∞")
    if math.isnan(low):
        return text
    return f"{text} ± {high - mean:.{decimals}f}{' †' * int(signed and (low > 0 or high < 0))}"


def _best_axis(comparison: Comparison) -> str:
    rows, settings = comparison.rows, [name for name in comparison.groups if name != "solver"]
    return max(settings, key=lambda name: (rows[name].dtype.kind in "fi", rows[name].nunique()), default="solver")


def _points(comparison: Comparison, estimates: pd.DataFrame, x: str) -> tuple[pd.DataFrame, list[str]]:
    """The estimates as ``interval_curves`` takes them, and a line for anything that the figure has to leave out."""
    methods = [name for name in comparison.methods if name != x or name == "solver"]
    facets = [name for name in comparison.conditions if name != x]
    series = estimates[methods].apply(method_label, axis=1)
    points = estimates[["solver", "mean", "low", "high"]].assign(series=series, x=estimates[x])
    points["panel"] = _labels(estimates[facets])
    if len(comparison.rows[methods].drop_duplicates()) == 1 and facets and x != "solver":
        # One method has no rival to share its panels, so the last setting gives the series.
        panels = (series + ", " + _labels(estimates[facets[:-1]])).str.removesuffix(", ")
        points = points.drop(columns="solver").assign(series=_labels(estimates[facets[-1:]]), panel=panels)

    # A method or a kind of sensing that lacks the setting is the same at all of its values.
    unset = points["x"].isna()
    if x in comparison.methods:
        points.loc[unset & points["series"].isin(points["series"][~unset]), "series"] += f", default {x}"
    values = comparison.rows[x].dropna().drop_duplicates().rename("x")
    points = pd.concat(
        [points[~unset], points[unset].drop(columns="x").merge(values, how="cross")] if unset.any() else [points]
    )

    notes = ["An exact recovery has an infinite score, which no figure shows."] * int(np.isinf(points["mean"]).any())
    for column, most in (("panel", _MOST_PANELS), ("series", _MOST_SERIES)):
        if len(names := points[column].unique()) > most:
            notes.append(f"The figures show only the first {most} of each {column}; the tables have everything.")
            points = points[points[column].isin(names[:most])]
    return points.reset_index(drop=True), notes


def _labels(settings: pd.DataFrame) -> pd.Series:
    return pd.Series([condition_label(row) for _, row in settings.iterrows()], settings.index)
