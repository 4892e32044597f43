"""``oamrf simulate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oamrf_core._support.caching import cached_property
from oamrf_core.cli.commands import Command, extra_option
from oamrf_core.cli.console import say
from oamrf_core.cli.solver_flags import flag
from oamrf_core.errors import InputError
from oamrf_core.files.layout.load_options import parse_shape
from oamrf_core.files.writing import check_output, checked_suffix

if TYPE_CHECKING:
    from oamrf_core.files.images import Picture
    from oamrf_core.options import Option


class SimulateCommand(Command):
    """Adds a flag for each option of photon noise and of each kind of sensing, read from their declarations.

    They are added only when this command is run, since reading them loads NumPy and SciPy.
    """

    def get_params(self, ctx: Any) -> list[Any]:
        return [*super().get_params(ctx), *self._declared_flags]

    @cached_property
    def _declared_flags(self) -> list[Any]:
        from oamrf_core.options import options_of
        from oamrf_core.sensing.kinds import SENSING
        from oamrf_core.simulation import Acquisition

        common = options_of(Acquisition)
        flags = [_flag(name, common[name], "Photons and bits") for name in ("photons", "budget", "read_noise", "bits")]
        for sensing, kind in SENSING.items():
            flags += [_flag(name, declared, f"--sensing {sensing}") for name, declared in options_of(kind).items()]
        return flags


def typed_settings(context: typer.Context) -> dict[str, list[str]]:
    """What was typed after each of the flags that ``SimulateCommand`` adds, by the name of its setting."""
    return context.meta.setdefault(__name__, {})


def _flag(name: str, declared: "Option", panel: str) -> Any:
    """A flag whose text goes into the context, since the command has no argument for it."""

    def keep(context: typer.Context, texts: list[str] | None) -> None:
        if texts:
            typed_settings(context)[name] = texts

    metavar, default = "|".join(declared.choices) or "NUMBER", str(declared.default)
    described = typer.Option(
        flag(name), metavar=metavar, help=declared.help, show_default=default, callback=keep, rich_help_panel=panel
    )
    return extra_option(name, Annotated[list[str] | None, described])


def simulate(
    context: typer.Context,
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="A picture file, or a gallery image such as digit-3.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The problem to write: .npz or .mat.")],
    size: Annotated[
        str | None, typer.Option(metavar="N|HxW", help="Crop the centre and resize; by default keep the size.")
    ] = None,
    rate: Annotated[float, typer.Option(help="M/N: measurements for each pixel.")] = 0.3,
    snr: Annotated[
        float,
        typer.Option(help="Signal-to-noise ratio in dB; inf for no noise.", show_default="30; inf with --photons"),
    ] = 30.0,
    sensing: Annotated[
        str, typer.Option(metavar="NAME", help="bernoulli, fast, hadamard, pixels, radial, tomography, blur and more.")
    ] = "bernoulli",
    mask: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A picture, white at the pixels or frequencies to measure.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes the patterns and the noise.")] = 0,
    colour: Annotated[bool, typer.Option("--colour", help="Measure red, green and blue.")] = False,
    invert: Annotated[bool, typer.Option("--invert", help="Swap black and white, as for ink on paper.")] = False,
    dense: Annotated[bool, typer.Option("--dense", help="Write matrix-free patterns out as the matrix A.")] = False,
) -> None:
    """Measure an image, and save the measurements as a problem file."""
    from oamrf_core import simulation
    from oamrf_core.experiments.sweep_axes import SETTINGS
    from oamrf_core.files.images import load_image
    from oamrf_core.files.saved import PROBLEM_TYPES, save_problem
    from oamrf_core.files.sources import dimensions

    checked_suffix(output, PROBLEM_TYPES)
    inputs: list[str | Path] = [image, mask] if mask else [image]
    check_output(output, inputs)
    picture = _picture(image, parse_shape(size) if size is not None else None, colour, invert)
    typed = {name: SETTINGS[name].parsed(flag(name), texts[-1]) for name, texts in typed_settings(context).items()}
    settings: dict[str, Any] = {"rate": rate, "sensing": sensing, "seed": seed, **typed}
    if (source := context.get_parameter_source("snr")) and source.name != "DEFAULT":
        settings["snr_db"] = snr
    problem = simulation.simulate(picture.pixels, mask=load_image(mask) > 0.5 if mask else None, **settings)
    save_problem(output, problem, dense=dense, inputs=inputs)
    for note in picture.notes:
        say(note)
    if picture.is_ink_on_paper and not invert:
        say("This looks like dark ink on white paper; --invert makes it sparse in pixels.")
    say(f"Wrote {output}: {problem.y.shape[-1]:,} {sensing} measurements of a {dimensions(problem.shape)} image.")


def _picture(image: str, size: tuple[int, int] | None, colour: bool, invert: bool) -> "Picture":
    from oamrf_core.files.images import read_picture
    from oamrf_core.gallery import gallery, gallery_image

    if Path(image).suffix or Path(image).exists():
        return read_picture(image, size, colour=colour, invert=invert)
    if image not in gallery():
        raise InputError(f"{image} is no file and no gallery image", f"give a file, or one of {', '.join(gallery())}")
    return read_picture(gallery_image(image, colour=colour), size, colour=colour, invert=invert)
