"""``oamrf tune``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from oamrf_core.cli.commands import default_solvers
from oamrf_core.cli.console import run_progress, say
from oamrf_core.cli.load_flags import ReadingFlags, with_reading_flags
from oamrf_core.cli.sweep import (
    Images,
    Jobs,
    MixCode,
    Rates,
    Scheduler,
    Size,
    Snrs,
    Sparsities,
    parsed_options,
    parsed_settings,
    say_troubles,
    show_table,
)
from oamrf_core.errors import InputError

_FILE = "Real measurements, as for recover, to tune on by their held-out error. Leave out to tune on --images."
_SEARCH = "Options to search, over their declared ranges or as NAME=LOW:HIGH."


@with_reading_flags
def tune(
    context: typer.Context,
    reading: ReadingFlags,
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help=_FILE)] = None,
    images: Images = None,
    solver: Annotated[
        str | None, typer.Option(metavar="NAME", help="The solver.", show_default="the plug-in, or else oamrf-plus")
    ] = None,
    search: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help=_SEARCH, show_default="all but max_iter, tol and seed")
    ] = None,
    trials: Annotated[int, typer.Option(help="How many settings to try.")] = 30,
    option: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold another option.")] = None,
    transform: Annotated[str, typer.Option(metavar="NAME", help="Where the image is sparse: dct, db2, ...")] = "auto",
    measure: Annotated[str, typer.Option(metavar="NAME", help="For images: psnr_db, ssim or nmse_db.")] = "psnr_db",
    rate: Rates = None,
    snr: Snrs = None,
    sparsity: Sparsities = None,
    size: Size = None,
    count: Annotated[int, typer.Option(min=1, help="The most images to take from each set.")] = 20,
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV table of every run.")] = Path("trials.csv"),
    mix_code: MixCode = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the best values of a solver's options on half of the images, and test them on the other half.

    For images, --sensing names a kind as for sweep. Given several values of a setting, it seeks the best mean.

    Run the same command again to resume.
    """
    from oamrf_core.experiments.sweep_axes import split
    from oamrf_core.experiments.tuning.tune import tune as run

    if file and images:
        raise InputError("Both a file of measurements and --images are given", "tune on one or the other")
    if not file and (reading.matrix or reading.choices.shape):
        raise InputError("--matrix and --shape describe a file of measurements", "give that file, or --size for images")
    solver = solver or default_solvers()[0]
    sensing = [reading.choices.sensing] if reading.choices.sensing and not file else None
    settings = parsed_settings(context, rate=rate, snr_db=snr, sensing=sensing, sparsity=sparsity)
    with run_progress("Searching") as report:
        data: Any = reading.load(file) if file else images or "digits"
        answer = run(
            data,
            solver,
            split(",".join(search)) if search else None,
            transform=transform,
            options=parsed_options(option or [], [solver]),
            trials=trials,
            measure=measure,
            size=size,
            count=count,
            out=output,
            mix_code=mix_code,
            jobs=jobs,
            scheduler=scheduler,
            progress=report,
            **settings,
        )
    say(answer.evidence)
    show_table(answer.table)
    say_troubles(answer.doubts + answer.failures)
    say(answer.headline)
    say(f"Wrote every run to {output}.")
