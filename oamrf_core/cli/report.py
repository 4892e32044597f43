"""``oamrf report``."""

from pathlib import Path
from typing import Annotated

import typer

from oamrf_core.cli.console import run_progress, say
from oamrf_core.cli.sweep import say_troubles

_MEASURES = "psnr_db, ssim, nmse_db, cpu_seconds, seconds or iterations. The first gets a figure of differences too."


def report(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file from sweep, tune or the Tune page.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.")] = Path("report"),
    measure: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help=_MEASURES, show_default="psnr_db,ssim,cpu_seconds")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="SOLVER", help="What to compare with.", show_default="the table's first")
    ] = None,
    x: Annotated[
        str | None,
        typer.Option("--x", metavar="COLUMN", help="The figures' axis.", show_default="the number with most values"),
    ] = None,
) -> None:
    """Turn a sweep's table into means and paired differences, as Markdown and LaTeX, and figures as SVG and PDF."""
    from oamrf_core.experiments.report.comparison import read_table, troubles
    from oamrf_core.experiments.report.writing import write_report
    from oamrf_core.experiments.sweep_axes import split

    with run_progress("Drawing") as progress:
        rows, measures = read_table(table), split(",".join(measure or []))
        files = write_report(rows, output, measures=measures, baseline=baseline, x=x, progress=progress)
    say_troubles(troubles(rows))
    say(f"Wrote to {output}: {', '.join(file.name for file in files)}.")
