"""The ``oamrf`` command. Its modules import NumPy and the solvers only once a command runs, so that help is instant."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from oamrf_core.errors import InputError

_BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command and exit: with status 2 and one plain line for bad input, and 130 for Ctrl-C."""
    from typer import TyperException

    from oamrf_core.cli.app import app
    from oamrf_core.cli.console import printable

    atexit.register(gc.freeze)  # collecting Numba's and SciPy's objects at exit is a fifth of a small recovery's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Rich ends a cut cell with an ellipsis, which not every encoding has
    try:
        sys.exit(app(arguments, prog_name="oamrf", standalone_mode=False) or 0)
    except InputError as error:
        message = str(error)
    except TyperException as error:
        message = f"{error.format_message().rstrip('.')} (see --help)."
    except MemoryError:
        message = "This needs more memory than is free; use a smaller image, or matrix-free sensing."
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(_BAD_INPUT)
