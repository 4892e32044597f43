"""Run an experiment, and write its table and a page of its figures."""

import html
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from oamrf_core.errors import InputError
from oamrf_core.experiments.catalogue import EXPERIMENTS, Experiment, Request, experiment, experiment_name
from oamrf_core.experiments.engine import run_cases, sound_rows
from oamrf_core.experiments.figures import figure_bytes
from oamrf_core.experiments.labels import readable
from oamrf_core.experiments.report.comparison import troubles
from oamrf_core.files.writing import prepare_folder, write_whole

_MARK = "oamrf reproduce"
_OPENING = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="oamrf reproduce">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 1250px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
th, td { padding: 0.2em 0.8em; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
figure { margin: 2em 0; text-align: center } svg { max-width: 100%; height: auto; zoom: 1.15 }
</style>
"""  # noqa: E501


@dataclass(frozen=True)
class Reproduction:
    """``summary`` is None, and there is no page, if every case failed."""

    table: pd.DataFrame
    summary: pd.DataFrame | None
    table_path: Path
    page_path: Path


def reproduce(name: str, request: Request, folder: Path, **running: Any) -> Reproduction:
    """Write NAME.csv and NAME.html in ``folder``, with the request's settings in their names. The table resumes.

    ``running`` is for ``run_cases``: ``mix_code``, ``jobs``, ``scheduler`` and ``progress``.
    """
    name = experiment_name(name)
    chosen = experiment(name)
    if request.images and not chosen.takes_images:
        raise InputError(f"{name} draws its own signals", "leave out --images")
    cases = chosen.cases(request)
    parts = (name, request.images and request.images.resolve().name.partition(".")[0], request.full and "full")
    stem = "-".join(str(part) for part in (*parts, request.count) if part)
    table_path, page_path = folder / f"{stem}.csv", folder / f"{stem}.html"
    prepare_folder(folder, [page_path.name], _MARK)
    table = run_cases(cases, chosen.measures, chosen.arrays, out=table_path, **running)
    if (table["error"] != "").all():
        return Reproduction(table, None, table_path, page_path)
    write_whole(page_path, page(EXPERIMENTS[name].title, chosen, table).encode("utf-8"))
    return Reproduction(table, chosen.summary(sound_rows(table)), table_path, page_path)


def page(title: str, chosen: Experiment, table: pd.DataFrame) -> str:
    """The figures, the summary and the failures as one page that needs no network and runs no script."""
    sound = sound_rows(table)
    summary = chosen.summary(sound)
    figures = [_figure(figure, number) for number, figure in enumerate(chosen.figures(sound), 1)]
    reasons = "".join(f"<li>{html.escape(line)}</li>" for line in troubles(table))
    return (
        f"{_OPENING}<title>{html.escape(title)}</title><h1>{html.escape(title)}</h1>\n"
        f"<p>{len(sound):,} of {len(table):,} runs gave a result.</p><ul>{reasons}</ul>\n"
        f"{''.join(figures)}\n<h2>{html.escape(str(summary.columns.name or 'Summary'))}</h2>\n"
        f"{readable(summary).to_html(index=False, border=0)}</html>\n"
    )


def _figure(figure: Figure, number: int) -> str:
    """The figure, with links that save it."""
    svg, pdf = (figure_bytes(figure, format) for format in ("svg", "pdf"))
    links = [
        f'<a download="figure-{number}.{format}" href="data:;base64,{b64encode(content).decode()}">{format.upper()}</a>'
        for format, content in (("svg", svg), ("pdf", pdf))
    ]
    drawing = svg[svg.index(b"<svg") :].decode()
    return f"<figure>{drawing}<figcaption>Save as {' or '.join(links)}</figcaption></figure>\n"
