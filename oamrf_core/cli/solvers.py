"""``oamrf solvers``."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from oamrf_core.cli.console import console, say
from oamrf_core.cli.solver_flags import flag

if TYPE_CHECKING:
    from oamrf_core.options import Option


def solvers(name: Annotated[str | None, typer.Argument(metavar="NAME", help="A solver to describe.")] = None) -> None:
    """List the solvers and their options, or describe one in full."""
    from oamrf_core.options import options_of
    from oamrf_core.solvers.registry import SOLVERS, solver_class

    if name is None:
        table = Table(Column("Solver", no_wrap=True), "What it does, and its options", box=None, padding=(0, 2, 1, 0))
        for key in SOLVERS:
            cls = solver_class(key)
            table.add_row(key, f"{cls.summary}\n{' '.join(map(flag, options_of(cls)))}")
        console.print(table)
        say("'oamrf solvers NAME' gives each option's default, range and meaning.")
        return

    cls = solver_class(name)
    say(f"{name}: {cls.title}. {cls.summary} {cls.caveat}".strip())
    say(f"Transforms: {', '.join(dict.fromkeys(['auto', *cls.transforms]))}.")
    if cls.needs_training:
        say("It needs --training.")
    table = Table(Column("Option", no_wrap=True), "Default", "Allowed", "Meaning", box=None, padding=(1, 2, 0, 0))
    for key, option in options_of(cls).items():
        table.add_row(flag(key), str(option.default).lower(), _allowed(option), option.help)
    console.print(table)


def _allowed(option: "Option") -> str:
    if isinstance(option.default, bool):
        return "true, false"
    return ", ".join(option.choices) or f"{option.low:g} to {option.high:g}"
