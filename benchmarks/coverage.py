"""How often the truth lies within 1.645 standard deviations of the estimate. The aim is 90%.

Usage: python -m benchmarks.coverage [--images PATH] [--solver NAME] [--transform NAME] [--sensing KIND]
"""

import numpy as np

from benchmarks.samples import markdown_header, markdown_row, parser, problem_sets
from oamrf_core import Problem, UnsuitableSolver, recover
from oamrf_core.arrays import Array
from oamrf_core.solvers.registry import DEFAULT_SOLVER


def covered(problem: Problem, solver: str, transform: str) -> Array:
    """For each pixel, whether its 90% interval holds the truth."""
    result = recover(problem, solver, transform)
    if result.std is None:
        raise SystemExit(f"{solver} gives no standard deviations; choose another solver.")
    return np.abs(result.image - problem.truth) <= 1.645 * result.std


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--solver", default=DEFAULT_SOLVER)
    arguments.add_argument("--transform", default="auto")
    request = arguments.parse_args()
    print(markdown_header("Images", "Covered", "Worst image", "Pixels that are not zero"))
    for name, problems in problem_sets(request).items():
        try:
            inside = [covered(problem, request.solver, request.transform) for problem in problems]
        except UnsuitableSolver as refusal:
            print(markdown_row(name, refusal, "", ""))
            continue
        shares = [hits.mean() for hits in inside]
        lit = np.concatenate([hits[problem.truth != 0] for hits, problem in zip(inside, problems, strict=True)])
        print(markdown_row(name, f"{np.mean(shares):.0%}", f"{min(shares):.0%}", f"{lit.mean():.0%}"), flush=True)


if __name__ == "__main__":
    main()
