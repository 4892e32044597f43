"""``oamrf sweep``, and the flags and output that ``tune`` and ``reproduce`` share with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Table

from oamrf_core.cli.commands import SolvingCommand, default_solvers
from oamrf_core.cli.console import console, printable, run_progress, say
from oamrf_core.cli.simulate import SimulateCommand, typed_settings
from oamrf_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_SENSING_FLAGS = (
    "--photons, --bits and each kind of sensing's own flags, such as --views or --sigma, take VALUES too; "
    "'oamrf simulate --help' lists them."
)
_SHOWN_ROWS = 60
_SHOWN_TROUBLES = 5

Count = Annotated[int | None, typer.Option(min=1, help="How many images to take from each set.")]
MixCode = Annotated[bool, typer.Option("--mix-code", help="Resume though the code has changed since.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Processes to use.", show_default="every core")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]


class SweepCommand(SimulateCommand, SolvingCommand):
    """A command that simulates and solves, and so takes the flags of both.

    Its help only points to the flags of sensing, since to list them would load NumPy and SciPy.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if set(args) & set(ctx.help_option_names):
            self.epilog, self._declared_flags = _SENSING_FLAGS, []
        return super().parse_args(ctx, args)


def _values(help: str, default: str) -> Any:
    return typer.Option(metavar="VALUES", help=help, show_default=default)


Images = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME|PATH",
        help="A gallery image or collection, a picture, a folder, an .npz, or an MNIST or CIFAR-10 file.",
        show_default="digits",
    ),
]
Size = Annotated[int | None, typer.Option(min=1, help="Cut and resize images to a square of this side.")]
Rates = Annotated[list[str] | None, _values("M/N.", "0.3")]
Snrs = Annotated[list[str] | None, _values("SNR in dB; inf for no noise.", "30; inf with --photons")]
Sparsities = Annotated[list[str] | None, _values("Keep this share of pixels, the brightest.", "1")]


def sweep(
    context: typer.Context,
    images: Images = None,
    solver: Annotated[list[str] | None, _values("Solvers.", "the plug-ins, or else oamrf-plus")] = None,
    transform: Annotated[list[str] | None, _values("Transforms.", "auto")] = None,
    rate: Rates = None,
    snr: Snrs = None,
    sensing: Annotated[list[str] | None, _values("Kinds of sensing.", "bernoulli")] = None,
    sparsity: Sparsities = None,
    seed: Annotated[list[str] | None, _values("Seeds of the patterns and the noise.", "0")] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help="A solver's option; SOLVER.NAME sets it for that solver alone."),
    ] = None,
    size: Size = None,
    count: Count = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV table.")] = Path("sweep.csv"),
    mix_code: MixCode = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Recover images under every combination of settings, and write a row for each run.

    VALUES are a list, as in 0.2,0.3, or FROM:TO:STEP. Any of these flags may be repeated.

    Run the same command again to resume.
    """
    from oamrf_core.experiments.report.comparison import Comparison
    from oamrf_core.experiments.sweep import PLURALS
    from oamrf_core.experiments.sweep import sweep as run
    from oamrf_core.experiments.sweep_axes import split

    solvers = split(",".join(solver or default_solvers()))
    settings = parsed_settings(context, rate=rate, snr_db=snr, sensing=sensing, sparsity=sparsity, seed=seed)
    with run_progress("Sweeping") as report:
        table = run(
            images or "digits",
            solvers=solvers,
            transforms=split(",".join(transform or ["auto"])),
            options=parsed_options(option or [], solvers),
            size=size,
            count=count,
            out=output,
            mix_code=mix_code,
            jobs=jobs,
            scheduler=scheduler,
            progress=report,
            **{PLURALS.get(name, name): values for name, values in settings.items()},
        )
    show_outcome(table, Comparison(table).summary() if (table["error"] == "").any() else None, output)


def parsed_settings(context: typer.Context, **typed: list[str] | None) -> dict[str, Any]:
    """The checked values of each setting that was given: of these, and of the flags for photons and sensing."""
    from oamrf_core.experiments.sweep_axes import SETTINGS, parse_values

    given = typed | typed_settings(context)
    return {name: parse_values(name, ",".join(texts), SETTINGS[name]) for name, texts in given.items() if texts}


def parsed_options(texts: list[str], solvers: list[str]) -> dict[str, Any]:
    """The checked values of each "NAME=VALUES"."""
    from oamrf_core.experiments.sweep import named_solvers, option_owners
    from oamrf_core.experiments.sweep_axes import parse_values

    options: dict[str, list[Any]] = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not equals:
            raise InputError(f"The option {text!r} has no values", "write NAME=VALUES, such as max_iter=20,50")
        declared = next(iter(option_owners(name, named_solvers(solvers)).values()))
        options.setdefault(name, []).extend(parse_values(name, values, declared))
    return options


def show_table(summary: "pd.DataFrame") -> None:
    from oamrf_core.experiments.labels import rounded

    headings = (printable(str(name)) for name in summary.columns)
    shown = Table(*headings, title=summary.columns.name, box=box.SIMPLE_HEAD, title_justify="left")
    for row in summary.head(_SHOWN_ROWS).itertuples(index=False):
        shown.add_row(*(printable(rounded(cell)) for cell in row))
    # Squeezed to the terminal's width, Rich would cut digits off.
    shown.width = console.measure(shown, options=console.options.update_width(1000)).maximum
    console.print(shown, crop=False)
    if len(summary) > _SHOWN_ROWS:
        say(f"These are the first {_SHOWN_ROWS} of {len(summary):,} means.")


def say_troubles(lines: list[str]) -> None:
    for line in lines[:_SHOWN_TROUBLES]:
        say(line)


def show_outcome(table: "pd.DataFrame", summary: "pd.DataFrame | None", path: Path) -> None:
    from oamrf_core.experiments.report.comparison import troubles

    if summary is None:
        raise InputError(f"No run gave a result ({troubles(table)[0].rstrip('.')})", f"{path} has every reason")
    show_table(summary)
    say_troubles(troubles(table))
    say(f"Wrote {len(table):,} rows to {path}.")
