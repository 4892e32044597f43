"""``oamrf recover`` and ``oamrf check``: the commands that read a user's measurements."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oamrf_core.cli.commands import default_solvers
from oamrf_core.cli.console import progress, say
from oamrf_core.cli.load_flags import FILE_HELP, ReadingFlags, with_reading_flags
from oamrf_core.cli.solver_flags import solver_options, split_flags
from oamrf_core.errors import InputError
from oamrf_core.files.writing import check_output, checked_suffix, write_whole

if TYPE_CHECKING:
    from oamrf_core.arrays import Array
    from oamrf_core.problem import Problem
    from oamrf_core.result import Result

SOLVER_FLAGS = (
    "A solver's own options are flags too, such as --max-iter 50 or --tol 0; 'oamrf solvers NAME' lists them."
)

_OUTPUT_HELP = "A picture (.png), a film of the frames (.gif), or the values (.tif, .npy, .mat)."


@with_reading_flags
def recover(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)],
    reading: ReadingFlags,
    error_bars: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save each pixel's standard deviation.")
    ] = None,
    solver: Annotated[str | None, typer.Option(metavar="NAME", help="By default oamrf-plus, or the plug-in.")] = None,
    transform: Annotated[str, typer.Option(metavar="NAME", help="Where the image is sparse: dct, db2, ...")] = "auto",
    training: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A folder or stack of images, for pca and the trained solvers.")
    ] = None,
    check: Annotated[bool, typer.Option(help="With no true image, test the result on held-out measurements.")] = True,
) -> None:
    """Recover an image from measurements."""
    from oamrf_core.files.results import RESULT_TYPES

    files, typed = split_flags([file, *context.args])  # a solver's flag may come before the file
    solver = default_solvers()[0] if solver is None else solver
    options: dict[str, Any] = solver_options(solver, typed)
    if len(files) != 1:
        raise InputError(f"Give one file of measurements, not {len(files)}", "a file that holds A goes after --matrix")
    inputs = [Path(files[0]), *_files_at(reading.matrix), *_files_at(training)]
    for path in filter(None, (output, error_bars)):
        checked_suffix(path, RESULT_TYPES)
        check_output(path, inputs)
    if error_bars and error_bars.resolve() == output.resolve():
        raise InputError("The error bars would overwrite the image", "give each a file of its own")

    problem = reading.load(inputs[0])
    if training is not None:
        from oamrf_core.experiments.datasets import load_images

        options["training"] = load_images(training, problem.grid)
    result = _run("Recovering", problem, solver, transform, options)
    if error_bars and result.std is None:
        raise InputError(f"{solver} gives no error bars", "leave out --error-bars, or use oamrf-plus")
    written = [_save(output, result.image, problem.truth)]
    if error_bars and result.std is not None:
        written.append(_save(error_bars, result.std, levels=(0, float(f"{result.std.max() or 1:.3g}"))))
    if (other := problem.alternative()) is not None:
        check_output(beside := output.with_stem(f"{output.stem}-alternative"), [*inputs, error_bars])
        written += [
            f"The readings cannot tell whether {problem.dark_level_in_doubt:.4g} of each is a dark level or a "
            "bright corner, so here is the picture the other way too; --dark-level settles it.",
            _save(beside, _run("The other way", other, solver, transform, options).image, problem.truth),
        ]

    _describe(problem, result.notes)
    products = "" if result.products is None else f"{result.products:,} products with A, "
    say(
        f"{result.solver} in {result.transform}: {result.status} after {result.iterations} iterations, "
        f"{products}{result.seconds:.2f} s. {result.status.advice.replace('max_iter', '--max-iter')}"
    )
    for line in written:
        say(line)
    if problem.truth is not None:
        from oamrf_core.metrics import nmse, psnr

        say(f"PSNR {psnr(result.image, problem.truth):.2f} dB, NMSE {nmse(result.image, problem.truth):.2f} dB.")
    elif check:
        from oamrf_core.holdout import Split

        split = Split(problem)
        say(str(split.judge(_run("Checking", split.fitted, solver, transform, options))))


@with_reading_flags
def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FILE_HELP)],
    reading: ReadingFlags,
    solvers: Annotated[
        str | None, typer.Option(metavar="A,B", help="By default the usual solvers, and any plug-ins.")
    ] = None,
) -> None:
    """Rank solvers by how well they predict held-out measurements, and say whether A and y belong together."""
    from oamrf_core.holdout import USUAL_SOLVERS, rank_solvers
    from oamrf_core.solvers.registry import plugin_names, solver_class

    names = [*plugin_names(), *USUAL_SOLVERS] if solvers is None else [name.strip() for name in solvers.split(",")]
    for name in names:
        solver_class(name)
    problem = reading.load(file)
    reasons: list[str] = []
    with progress() as bar:
        checks = rank_solvers(problem, bar.track(names, description="Checking"), reasons.append)
    if not checks:
        raise InputError(f"No solver could run ({reasons[0].rstrip('.')})", "name others with --solvers")
    _describe(problem, problem.notes)
    say(f"{'Solver':14}{'Transform':12}Held-out error")
    for entry in checks:
        say(f"{entry.solver:13} {entry.transform:12}{'none' if math.isnan(entry.error) else f'{entry.error:.3f}'}")
    for line in (*reasons, str(checks[0])):
        say(line)


def _files_at(path: Path | None) -> list[Path]:
    return [] if path is None else [path, *path.rglob("*")]


def _save(path: Path, image: "Array", truth: "Array | None" = None, levels: tuple[float, float] | None = None) -> str:
    from oamrf_core.files.results import display_levels, image_bytes, scaling_note

    levels, suffix = levels or display_levels(image, truth), path.suffix.lower()
    write_whole(path, image_bytes(image, suffix, levels))
    return f"Wrote {path}. {scaling_note(levels)}" if suffix in (".png", ".gif") else f"Wrote {path}."


def _describe(problem: "Problem", notes: Iterable[str]) -> None:
    from oamrf_core.files.problems import describe

    say(describe(problem))
    for note in notes:
        say(f"  {note}")


def _run(label: str, problem: "Problem", solver: str, transform: str, options: dict[str, Any]) -> "Result":
    from oamrf_core.recovery import iterate

    steps = iterate(problem, solver, transform, **options)
    with progress() as bar:
        task = bar.add_task(label, total=None)
        for result in steps:
            bar.update(task, completed=result.iterations, total=result.method.max_iter)
    return result
