"""What the subcommands share: the look of their help, and ``--plugin``."""

from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup


def _add_plugins(paths: list[Path] | None) -> None:
    for path in paths or []:
        from oamrf_core.solvers.registry import add_plugin

        add_plugin(path)


Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        callback=_add_plugins,
        help="Run your own method: a .py file with a Solver, or denoise(image, sigma). It takes the file's name.",
    ),
]


def default_solvers() -> list[str]:
    """Those that run when none is named: the plug-ins or, if there are none, the library's default."""
    from oamrf_core.solvers.registry import DEFAULT_SOLVER, plugin_names

    return plugin_names() or [DEFAULT_SOLVER]


class _BareFlags:
    """Its help shows no type after a flag, which takes no value."""

    def get_params(self, ctx: Any) -> list[Any]:
        params = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if getattr(param, "is_flag", False):
                param.metavar = ""
        return params


class Command(_BareFlags, TyperCommand): ...


class Group(_BareFlags, TyperGroup): ...


class SolvingCommand(Command):
    """A command that runs solvers, and so takes ``--plugin``."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.append(extra_option("plugin", Plugins))


def extra_option(name: str, annotation: Any) -> Any:
    """An option for a command whose function has no argument for it. It acts through its callback alone."""

    def declaration(**_: Any) -> None: ...

    parameter = Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
    declaration.__signature__ = Signature([parameter])  # type: ignore[attr-defined]
    holder = typer.Typer(add_completion=False)
    holder.command()(declaration)
    (option,) = typer.main.get_command(holder).params
    option.expose_value = False
    return option
