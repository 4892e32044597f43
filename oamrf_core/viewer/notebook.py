"""The viewer in a notebook's cell."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace

from oamrf_core.errors import InputError, require_known
from oamrf_core.files.writing import PathLike, checked_suffix, write_whole
from oamrf_core.problem import Problem
from oamrf_core.solvers.registry import DEFAULT_SOLVER, AnySolver
from oamrf_core.viewer.exports import replay_html
from oamrf_core.viewer.panels import check_panels, unneeded_extras
from oamrf_core.viewer.recorder import PageLayout, as_method, record
from oamrf_core.viewer.recording import Recording
from oamrf_core.viewer.thinning import thinned

_CELL_BYTES = 5_000_000  # a notebook saves its cells' output, and grows slow with more


@dataclass(frozen=True, repr=False)
class View:
    """Finished runs, which a notebook shows in the app's own viewer. It needs no server, so it survives export."""

    recording: Recording
    panels: Sequence[str] | None
    height: int

    def save(self, path: PathLike) -> None:
        """Write one .html page, with every stored frame, that plays offline."""
        checked_suffix(path, (".html", ".htm"))
        write_whole(path, replay_html(self.recording, self.panels))

    def _repr_html_(self) -> str:
        page = replay_html(thinned(self.recording, _CELL_BYTES), self.panels).decode()
        style = f"width:100%;height:{self.height:d}px;border:0;resize:vertical"
        return f'<iframe title="OA-MRF Lab viewer" style="{style}" srcdoc="{html.escape(page)}"></iframe>'

    def __repr__(self) -> str:
        runs = ", ".join(f"{track.about.label}: {track.state}" for track in self.recording.tracks)
        return f"View({self.recording.heading.title}; {runs})"


def show(
    problem: Problem,
    methods: "AnySolver | Sequence[AnySolver | tuple[AnySolver, str]]" = DEFAULT_SOLVER,
    *,
    layout: PageLayout = "live",
    panels: Sequence[str] | None = None,
    height: int = 760,
) -> View:
    """Run ``methods`` on ``problem``, and return a view that a notebook displays and that can be saved as a page.

    Parameters
    ----------
    methods
        Solvers by name, class or instance. In a list, a pair (solver, transform) sets that one's transform.
    layout
        "live" steps the first method, with its maps, beside the others; "compare" treats all alike.
    panels
        Only these panels, by name.
    height
        Of the cell's output, in pixels.
    """
    if not isinstance(problem, Problem):
        raise InputError("The first argument must be a Problem", "make one with Problem, simulate or load_problem")
    require_known("layout", layout, ("live", "compare"))
    listed = methods if isinstance(methods, list | tuple) else [methods]
    pairs = (one if isinstance(one, tuple) else (one, "auto") for one in listed)
    chosen = [replace(as_method(solver), transform=transform) for solver, transform in pairs]
    if panels and chosen:
        check_panels(panels, chosen, layout)
    return View(record(problem, chosen, layout=layout, without=unneeded_extras(panels)), panels, int(height))
