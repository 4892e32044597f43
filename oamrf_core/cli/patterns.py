"""``oamrf patterns``."""

from pathlib import Path
from typing import Annotated

import typer

from oamrf_core.cli.console import progress, say
from oamrf_core.files.layout.load_options import parse_shape
from oamrf_core.files.writing import whole_file, whole_folder, write_zip

_SENSING_HELP = (
    "hadamard, hadamard-natural, hadamard-sequency, hadamard-zigzag, hadamard-cake, haar, fourier-3step, "
    "fourier-4step, binary, bernoulli or hadamard-random."
)


def patterns(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder, or a .zip.")],
    sensing: Annotated[str, typer.Option(metavar="NAME", help=_SENSING_HELP)] = "hadamard",
    shape: Annotated[str, typer.Option(metavar="HxW", help="The image's height and width.")] = "32x32",
    rate: Annotated[float, typer.Option(help="M/N: patterns for each pixel.")] = 0.4,
    pairs: Annotated[bool, typer.Option("--pairs", help="Follow each pattern by its complement.")] = False,
    scale: Annotated[int, typer.Option(metavar="K", help="Show each pixel on K x K mirrors.")] = 1,
    grey: Annotated[bool, typer.Option("--grey", help="Write Fourier fringes in 8 bits, not dithered.")] = False,
    seed: Annotated[int, typer.Option(help="Fixes random patterns.")] = 0,
) -> None:
    """Write the numbered 1-bit pictures that a mirror array or projector shows."""
    from oamrf_core.files.patterns import PatternSet

    scan = PatternSet(parse_shape(shape), sensing, rate, pairs, scale, grey, seed)
    with progress() as bar:
        files = bar.track(scan.files(), scan.pictures + 1, description="Writing")
        if output.suffix.lower() == ".zip":
            with whole_file(output) as stream:
                write_zip(stream, files)
        else:
            with whole_folder(output) as folder:
                for name, content in files:
                    (folder / name).write_bytes(content)
    say(f"Wrote {output}: {scan.summary}")
    say(f"Show them in order and save a reading for each; then give 'oamrf recover' those, and --matrix {output}.")
