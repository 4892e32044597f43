"""The command's output. Nothing printed is read as markup, since much of it is the user's own text."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

console = Console(markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    """Print one line, which the terminal may wrap but a pipe receives whole."""
    console.print(printable(text), soft_wrap=True)


def printable(text: str) -> str:
    """``text`` with escapes for control characters, which steer a terminal, and for what the terminal cannot encode."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return shown.encode(console.encoding, "backslashreplace").decode(console.encoding)


def progress() -> Progress:
    """A bar on standard error that leaves no trace, and is silent unless someone is watching."""
    errors = Console(stderr=True, markup=False, emoji=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
