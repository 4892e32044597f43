"""``oamrf site``."""

from pathlib import Path
from typing import Annotated

import typer

from oamrf_core.cli.console import run_progress, say
from oamrf_core.cli.serve import Lessons
from oamrf_core.errors import InputError


def site(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the pages.")],
    lessons: Lessons = None,
) -> None:
    """Write the lessons as static pages, which work from a file or any web host."""
    from oamrf_core.viewer.lesson_files import FOLDER, read_lessons
    from oamrf_core.viewer.site.pages import write_site

    found, faults = read_lessons(lessons or FOLDER)
    if faults:  # a course would otherwise be published with a part missing
        raise InputError(f"The lessons have faults ({' '.join(faults).rstrip('.')})", "correct them first")
    if not found:
        raise InputError(f"There are no lessons in {lessons}", "each is a file that ends in .toml")
    with run_progress("Running") as progress:
        count = write_site(found, output, progress)
    say(f"Wrote {count} question{'s' * (count > 1)}. Open {output / 'index.html'}, or copy the folder to a web host.")
