"""The flags that say how to read a user's measurements, for every command that takes some."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from oamrf_core.cli.solver_flags import flag
from oamrf_core.errors import InputError
from oamrf_core.files.layout.load_options import (
    Ambiguous,
    LoadOptions,
    NoPatterns,
    parse_dark_level,
    parse_image_shape,
    shape_text,
)

if TYPE_CHECKING:
    from oamrf_core.problem import Problem

FILE_HELP = "A and y, or y alone: .npz, .npy, .mat, .xlsx, CSV or text."

_PANEL = "Reading the file"
_SENSING_HELP = (
    "In place of A: hadamard, hadamard-natural, hadamard-sequency, hadamard-zigzag, hadamard-cake, haar, "
    "fourier-3step, fourier-4step, or auto to find which. pixels or k-space says that A is a mask."
)


class ReadingFlags(NamedTuple):
    matrix: Path | None
    choices: LoadOptions

    def load(self, file: Path) -> "Problem":
        """The problem in ``file``. A refusal names flags, where the library's names arguments."""
        from oamrf_core.files.formats.variables import read_variables
        from oamrf_core.files.problems import build_problem

        patterns = read_variables(self.matrix) if self.matrix else None
        try:
            return build_problem(read_variables(file), patterns, self.choices)[0]
        except Ambiguous as doubt:
            choices = doubt.listed(shape_text if doubt.argument == "shape" else repr)
            raise InputError(doubt.cause, f"give {flag(doubt.argument)} as {choices}") from None
        except NoPatterns as lack:
            raise InputError(lack.cause, "give the patterns as --matrix, or their --shape and --sensing") from None


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=_PANEL)


def _flags(
    matrix: Annotated[Path | None, _option("PATH", "A's file, a mask, or a folder or zip of pattern pictures.")] = None,
    sensing: Annotated[str | None, _option("NAME", _SENSING_HELP)] = None,
    shape: Annotated[str | None, _option("HxW", "The image's height and width; HxWx3 for colour.")] = None,
    pairs: Annotated[
        bool | None, typer.Option(help="Whether each pattern was followed by its complement.", rich_help_panel=_PANEL)
    ] = None,
    invert: Annotated[
        bool | None, typer.Option(help="Whether the pattern pictures are black where lit.", rich_help_panel=_PANEL)
    ] = None,
    dark_level: Annotated[str, _option("auto|none|VALUE", "What the detector reads with no light.")] = "auto",
    order: Annotated[str | None, _option("C|F", "A pattern's pixels run by rows (C) or by columns (F).")] = None,
    block_order: Annotated[str | None, _option("C|F", "A block camera's blocks run by rows or by columns.")] = None,
    a_name: Annotated[str | None, _option("NAME", "The variable that holds A.")] = None,
    y_name: Annotated[str | None, _option("NAME", "The variable, or the table's column, that holds y.")] = None,
    a_axis: Annotated[int | None, _option("0|1|2", "The axis of A that runs over the patterns.")] = None,
    y_axis: Annotated[int | None, _option("0|1", "The axis of y that runs over their readings.")] = None,
    origin: Annotated[str | None, _option("corner|centre", "Where in the image k-space's phase is zero.")] = None,
    mend: Annotated[
        bool,
        typer.Option(help="Look for outliers, clipping and lamp drift, and discount them.", rich_help_panel=_PANEL),
    ] = True,
) -> ReadingFlags:
    sides = None if shape is None else parse_image_shape(shape)
    orders = order and order.upper(), block_order and block_order.upper()
    level = parse_dark_level(dark_level)
    return ReadingFlags(
        matrix, LoadOptions(sides, sensing, *orders, pairs, a_name, y_name, a_axis, y_axis, origin, level, mend, invert)
    )


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the flags in place of the command's parameter ``reading``, which receives them as ``ReadingFlags``."""
    flags, own = inspect.signature(_flags).parameters, inspect.signature(command).parameters
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for name, each in (own | flags).items() if name != "reading"]

    @wraps(command)
    def flagged(**given: Any) -> None:
        reading = _flags(**{name: given.pop(name) for name in flags})
        command(reading=reading, **given)

    flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flagged.__annotations__ = {each.name: each.annotation for each in parameters}
    return flagged
