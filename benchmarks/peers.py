"""Quality against time: oamrf-plus beside other libraries' solvers, each tuned on the true images.

Usage: python -m benchmarks.peers [--images PATH] [--plot FILE.html]
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import plotly.graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from benchmarks.peer_solvers import PEERS, best_setting, mean_psnr
from benchmarks.samples import markdown_header, markdown_row, parser, problem_sets
from benchmarks.timing import best_time
from oamrf_core import Problem, recover
from oamrf_core.arrays import Array

_TUNED_ON = 3  # images of each set, which keeps the search over settings short
_PEER_ITERATIONS = (25, 50, 100, 300)
_OUR_ITERATIONS = (2, 4, 8, 200)


class Point(NamedTuple):
    seconds: float
    psnr: float


def ours(problem: Problem, max_iter: int) -> Array:
    """The whole call, so that checking and conditioning the problem are timed too."""
    return recover(Problem(problem.A, problem.y, problem.shape), max_iter=max_iter).image


def measure(solve: Callable[[Problem], Array], problems: list[Problem]) -> Point:
    images: list[Array] = []

    def solve_all() -> None:
        images[:] = map(solve, problems)

    return Point(best_time(solve_all) / len(problems), mean_psnr(images, problems))


def curves(problems: list[Problem]) -> Iterator[tuple[str, str, list[Point]]]:
    """Each solver's title, its setting, and its points from few iterations to many."""
    recover(problems[0])  # compiling is not part of the time
    yield "oamrf-plus", "defaults", [measure(partial(ours, max_iter=limit), problems) for limit in _OUR_ITERATIONS]
    for name, peer in PEERS.items():
        if problems[0].A.shape[0] * problems[0].A.shape[1] > peer.max_entries:
            continue
        setting = best_setting(peer, problems[:: max(len(problems) // _TUNED_ON, 1)])
        budgets = [{}] if name == "omp" else [{"iterations": count} for count in _PEER_ITERATIONS]
        points = [measure(partial(peer.solve, **setting, **budget), problems) for budget in budgets]
        yield peer.title, ", ".join(f"{key} {value}" for key, value in setting.items()), points


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--plot", help="write a figure of quality against time to this HTML file")
    request = arguments.parse_args()
    warnings.filterwarnings("ignore", module="pylops|pyproximal|sklearn|spgl1")
    sets = problem_sets(request)
    figure = make_subplots(cols=len(sets), subplot_titles=list(sets))
    colours = dict(zip(["oamrf-plus", *(peer.title for peer in PEERS.values())], qualitative.Plotly, strict=False))
    print(markdown_header("Images", "Solver", "Setting", "Mean PSNR (dB)", "Time (ms)"))
    for column, (name, problems) in enumerate(sets.items(), 1):
        for title, setting, points in curves(problems):
            # A peer is timed where it has all but converged, and not for the iterations that add nothing.
            settled = next(point for point in points if point.psnr > max(point.psnr for point in points) - 0.05)
            shown = points[-1] if title == "oamrf-plus" else settled
            print(markdown_row(name, title, setting, f"{shown.psnr:.2f}", f"{1000 * shown.seconds:.0f}"), flush=True)
            seconds, scores = zip(*points, strict=True)
            line = go.Scatter(x=seconds, y=scores, name=title, legendgroup=title, showlegend=column == 1)
            figure.add_trace(line.update(mode="lines+markers", line_color=colours[title]), row=1, col=column)
    if request.plot:
        figure.update_xaxes(type="log", title="Seconds an image", dtick=1)
        figure.update_yaxes(title="Mean PSNR (dB)", col=1)
        figure.update_layout(template="plotly_white").write_html(request.plot)


if __name__ == "__main__":
    main()
