"""Fit the constants of oamrf-plus again by coordinate search, and print them for solvers/plus/constants.py.

The problems are photographs under the kinds of sensing in ``LARGE``, and benchmarks.chance's draws with seed 0. The
objective is their mean PSNR, less a price on the work. Take the result only if it also gains on other problems, which
the last line tells. With --worth, nothing is fitted: each constant is set to the value that switches it off, and the
loss is printed. One that earns under 0.02 dB should go.

Usage: python -m benchmarks.fit [--only PREFIX ...] [--images PATH] [--sweeps N] [--worth]
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.chance import EXACT, draws
from oamrf_core import Problem, recover, simulate
from oamrf_core.experiments.datasets import load_images
from oamrf_core.gallery import gallery, gallery_image
from oamrf_core.metrics import psnr
from oamrf_core.solvers.plus.constants import FITTED, Constants

LARGE = (  # side, sensing, M/N, SNR
    (128, "pixels", 0.2, 40),
    (128, "pixels", 0.2, 20),
    (128, "hadamard", 0.2, 20),
    (128, "hadamard", 0.2, 40),
    (128, "radial", 0.25, 40),
    (64, "lines", 0.3, 15),
    (64, "tomography", 0.3, 30),
    (128, "blocks", 0.1, 60),
    (128, "blocks", 0.25, 60),
    (64, "tomography", 0.3, 50),
    (64, "blur", 1, 40),
    (64, "motion", 1, 35),
    (128, "fast", 0.3, 60),
    (128, "fast", 0.3, 15),
)
_TURNS = 2  # photographs under each
_PRICE = 0.4  # dB for a factor of e in the products with A, which the time follows
_LEAST_GAIN = 0.008  # dB: a smaller one is chance
_RATES = ("cooling", "momentum", "memory", "light_noise", "fitting", "level")  # these must stay under 1
_NEUTRAL = dict.fromkeys(("coarse_contrast", "rim", "boost"), 1.0) | dict.fromkeys(
    "across_space across_bands floor pull grain caution pooling slack memory momentum copying".split(),  # noqa: SIM905
    0.0,
)


def leaves(constants: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """Each real constant, with its dotted name."""
    for name, value in constants._asdict().items():
        if isinstance(value, tuple):
            yield from leaves(value, f"{prefix}{name}.")
        elif isinstance(value, float):
            yield prefix + name, value


def changed(constants: Any, changes: dict[str, Any]) -> Any:
    """``constants`` with new values under these dotted names."""
    for name, value in changes.items():
        head, _, rest = name.partition(".")
        constants = constants._replace(**{head: changed(getattr(constants, head), {rest: value}) if rest else value})
    return constants


def problems(images: str | None, small: int, seed: int) -> list[list[Problem]]:
    """The large problems, each on the next photograph, and the small ones. The next seed carries on from there."""
    keys = [key for key, shown in gallery().items() if shown.collection == "photos"]
    photos = {
        side: list(load_images(images, side)) if images else [gallery_image(key, side) for key in keys]
        for side in (64, 128)
    }
    large = [
        simulate(photos[side][turn % len(photos[side])], rate, snr, sensing, turn)
        for turn, (side, sensing, rate, snr) in enumerate(LARGE * _TURNS, seed * len(LARGE) * _TURNS)
    ]
    chosen = large, [problem for _, problem in draws(small, seed) if len(problem.y) <= 1024]
    # Mending would only add time, as these have no faults.
    return [[Problem(p.A, p.y, p.shape, truth=p.truth, mend=False) for p in group] for group in chosen]


def objective(constants: Constants, large: list[Problem], small: list[Problem]) -> float:
    def mean_score(chosen: list[Problem], price: float) -> float:
        results = [recover(problem, constants=constants) for problem in chosen]
        qualities = [min(psnr(r.image, r.problem.truth), EXACT) for r in results]  # type: ignore[arg-type]
        return float(np.mean(qualities) - price * np.mean(np.log([r.products or r.iterations for r in results])))

    return (mean_score(large, _PRICE) + mean_score(small, _PRICE / 2)) / 2


def fitted(score: Callable[[Constants], float], names: list[str], sweeps: int) -> Constants:
    """Scale each constant up or down while that gains, and by less once it does not."""
    constants, best, factors = FITTED, score(FITTED), dict.fromkeys(names, 1.5)
    for name in names * sweeps:
        value = dict(leaves(constants))[name]
        for factor in (factors[name], 1 / factors[name]):
            odds = factor * value / (1 - value) if name.endswith(_RATES) else 0
            trial = changed(constants, {name: float(f"{odds / (1 + odds) or factor * value:.3g}")})
            if (new := score(trial)) > best + _LEAST_GAIN:
                constants, best, factors[name] = trial, new, factor
                print(f"{best:.3f} dB with {name} = {dict(leaves(trial))[name]}", flush=True)
                break
        else:
            factors[name] **= 0.5
    return constants


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--only", nargs="*", default=[""], help="names' beginnings, such as patches.gaps")
    arguments.add_argument("--images", help="a folder or stack of photographs; the gallery's if left out")
    arguments.add_argument("--small", type=int, default=60, help="how many small problems to draw")
    arguments.add_argument("--sweeps", type=int, default=3)
    arguments.add_argument("--worth", action="store_true")
    request = arguments.parse_args()
    sets = problems(request.images, request.small, 0)
    names = [name for name, value in leaves(FITTED) if value and name.startswith(tuple(request.only))]
    if not request.worth:
        found = fitted(lambda constants: objective(constants, *sets), names, request.sweeps)
        fresh = problems(request.images, request.small, 1)
        print(found, f"On other problems: {objective(found, *fresh) - objective(FITTED, *fresh):+.3f} dB", sep="\n")
        return
    whole = objective(FITTED, *sets)
    for name in names:
        if (neutral := _NEUTRAL.get(name.rpartition(".")[2])) is not None:
            print(f"{whole - objective(changed(FITTED, {name: neutral}), *sets):+.3f} dB: {name}", flush=True)


if __name__ == "__main__":
    main()
