"""Plotly figures of tidy tables. Series differ in marker and dash as well as in colour."""

import html
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from oamrf_core.arrays import Array
from oamrf_core.experiments.setup import solver_title

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#777777", "#999933", "#332288")
_MARKERS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down", "star", "hexagon")
_DASHES = ("solid", "dash", "dot", "dashdot")
_PANELS_ACROSS = 3

TITLES = {
    "rate": "M/N",
    "snr_db": "SNR (dB)",
    "sparsity": "Sparsity K/N",
    "psnr_db": "PSNR (dB)",
    "ssim": "SSIM",
    "nmse_db": "NMSE (dB)",
    "cpu_seconds": "CPU time (s)",
    "seconds": "Time (s)",
    "success": "Success rate",
    "mse_percent": "Relative MSE (%)",
    "kl": "KL divergence",
    "f1": "F1 score",
    "f1_largest": "F1 of the K largest",
    "slides_nmse_db": "The slides' NMSE (dB)",
    "slides_seconds": "The slides' time (s)",
    "l1 theory": "l1 theory",
}


def title_of(column: str) -> str:
    return TITLES.get(column, column[:1].upper() + column[1:].replace("_", " "))


def curves(
    table: pd.DataFrame, x: str, y: str, by: str, *, title: str = "", facet: str | None = None, log_y: bool = False
) -> go.Figure:
    """The mean of ``y`` against ``x`` for each value of ``by``, in a band of one standard error."""
    panels = list(table.groupby(facet, sort=False)) if facet else [("", table)]
    figure, places = panel_grid([str(name) for name, _ in panels], title)
    names, named = list(table[by].unique()), set()
    for (_, panel), place in zip(panels, places, strict=True):
        for name, rows in panel.groupby(by, sort=False):
            points = (
                rows.groupby(x, sort=pd.api.types.is_numeric_dtype(rows[x]))[y].agg(["mean", "sem"]).fillna({"sem": 0})
            )
            label = solver_title(name) if by == "solver" else name
            for trace in _series(points, _text(label), names.index(name), name not in named, log_y):
                figure.add_trace(trace, **place)
            named.add(name)
    figure.update_layout(title_subtitle_text="Means, in bands of one standard error")
    figure.update_xaxes(title=title_of(x))
    if log_y:
        figure.update_yaxes(type="log", tickformat="~g")
    return figure.update_yaxes(title=title_of(y), col=1)


def _series(points: pd.DataFrame, name: str, index: int, in_legend: bool, log_y: bool) -> list[go.Scatter]:
    colour, x, mean = COLOURS[index % len(COLOURS)], points.index.tolist(), points["mean"]
    low = np.maximum(mean - points["sem"], mean / 3) if log_y else mean - points["sem"]
    band = go.Scatter(
        x=x + x[::-1],
        y=[*(mean + points["sem"]), *low[::-1]],
        mode="none",
        fill="toself",
        fillcolor=f"rgba{(*hex_to_rgb(colour), 0.12)}",
        legendgroup=name,
        showlegend=False,
        hoverinfo="skip",
    )
    line = go.Scatter(
        x=x,
        y=mean.tolist(),
        name=name,
        mode="lines+markers",
        legendgroup=name,
        showlegend=in_legend,
        line={"color": colour, "dash": _DASHES[index % len(_DASHES)]},
        marker={"symbol": _MARKERS[index % len(_MARKERS)], "size": 8},
    )
    return [band, line]


def panel_grid(names: Sequence[str], title: str) -> tuple[go.Figure, list[dict[str, int]]]:
    """An empty figure with a panel for each name, and the row and column of each."""
    across = 2 if len(names) == 4 else min(len(names), _PANELS_ACROSS)
    down = math.ceil(len(names) / across)
    figure = make_subplots(down, across, subplot_titles=[_text(name) for name in names], vertical_spacing=0.3 / down)
    figure.update_layout(title=_text(title), template="plotly_white", height=160 + 340 * down, margin_t=130)
    return figure, [{"row": index // across + 1, "col": index % across + 1} for index in range(len(names))]


def picture_grid(
    rows: Sequence[Sequence[Array]],
    row_titles: Sequence[str],
    column_titles: Sequence[str],
    *,
    title: str = "",
    captions: Sequence[Sequence[str]] | None = None,
    signed: bool = False,
) -> go.Figure:
    """Pictures of one shape: grey from 0 to 1 or, if ``signed``, on one scale symmetric about zero."""
    pictures = np.array(rows, np.float32)
    down, across, height, width = pictures.shape
    tall, wide = height + max(2, height // 4), width + max(1, width // 10)
    sheet = np.full((down, tall, across, wide), np.nan, np.float32)
    sheet[:, :height, :, :width] = pictures.transpose(0, 2, 1, 3)
    high = (float(np.nanmax(np.abs(pictures))) or 1.0) if signed else 1.0
    figure = go.Figure(
        go.Heatmap(
            z=sheet.reshape(down * tall, -1),
            zmin=-high if signed else 0,
            zmax=high,
            colorscale="RdBu_r" if signed else [[0, "black"], [1, "white"]],
            showscale=signed,
            hovertemplate="%{z:.3f}<extra></extra>",
            hoverongaps=False,
        )
    )
    middles_x, middles_y = np.arange(across) * wide + (width - 1) / 2, np.arange(down) * tall + (height - 1) / 2
    notes = [
        {"x": x, "y": y + height / 2, "text": _text(text), "showarrow": False, "yanchor": "top"}
        for y, line in zip(middles_y, captions or (), strict=False)
        for x, text in zip(middles_x, line, strict=True)
    ]
    bare = {"showgrid": False, "zeroline": False, "constrain": "domain"}
    figure.update_xaxes(bare, tickvals=middles_x, ticktext=[_text(name) for name in column_titles], side="top")
    figure.update_yaxes(
        bare, tickvals=middles_y, ticktext=[_text(name) for name in row_titles], autorange="reversed", scaleanchor="x"
    )
    return figure.update_layout(title=_text(title), annotations=notes, template="plotly_white", height=170 + 115 * down)


def _text(value: object) -> str:
    """Plotly reads tags in its labels, and names come from users' files."""
    return html.escape(str(value), quote=False)
