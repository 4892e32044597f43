"""What each part of oamrf-plus earns: the change in mean PSNR when that part alone is taken out.

Usage: python -m benchmarks.ablation [--images PATH]
"""

from typing import Any

from benchmarks.fit import changed
from benchmarks.peer_solvers import mean_psnr
from benchmarks.samples import markdown_header, markdown_row, parser, problem_sets
from oamrf_core import Problem, recover
from oamrf_core.solvers.plus.constants import FITTED


def without(group: str, *names: str, value: float | None = 0.0) -> dict[str, Any]:
    """The options that set these constants of a group to the value that switches them off."""
    return {"constants": changed(FITTED, {f"{group}.{name}": value for name in names})}


REMOVALS = {
    "Patches: the couplings across space": without("patches.field", "across_space"),
    "Patches: both couplings": without("patches.field", "across_space", "across_bands"),
    "Patches: the coarse scales": without("patches", "noise.halvings", "gaps.halvings", value=0),
    "Patches: the floor at zero": without("patches", "noise.floor", "gaps.floor"),
    "Patches: the first round of groups": without("patches", "noise.reduced", "gaps.reduced", value=None),
    "Patches: both rounds": without("patches", "noise.reduced", "noise.full", "gaps.reduced", "gaps.full", value=None),
    "Sparse pixels: the support's couplings": without("sparse", "strongest_pairwise", "strongest_brightness"),
    "Sparse pixels: the neighbours' prediction": without("sparse", "prediction_ridge", value=1e9),
    "Sparse pixels: the ceiling": without("sparse", "ceiling_width", value=1e3),
    "The rivals (`patches`)": {"transform": "patches"},
    "Every prior, for one wavelet basis (`db2`)": {"transform": "db2"},
}


def scores(sets: dict[str, list[Problem]], **options: Any) -> list[float]:
    return [mean_psnr([recover(p, **options).image for p in problems], problems) for problems in sets.values()]


def main() -> None:
    sets = problem_sets(parser(__doc__).parse_args())
    whole = scores(sets)

    print(markdown_header("Taken out", *sets))
    print(markdown_row("Nothing (mean PSNR, dB)", *(f"{score:.2f}" for score in whole)))
    for title, options in REMOVALS.items():
        changes = (f"{new - old:+.2f}" for new, old in zip(scores(sets, **options), whole, strict=True))
        print(markdown_row(title, *changes), flush=True)


if __name__ == "__main__":
    main()
