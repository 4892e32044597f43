"""oamrf-plus beside tv on small problems drawn by chance: any scene, kind of sensing, rate and noise.

Usage: python -m benchmarks.chance [--count N] [--seed N]
"""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter

from oamrf_core import Problem, recover, simulate
from oamrf_core.arrays import Array
from oamrf_core.gallery import gallery, gallery_image
from oamrf_core.metrics import psnr
from oamrf_core.sensing.kinds import SENSING

EXACT = 40.0
"""A PSNR, in dB, past which differences mean nothing."""


def _scene(side: int, rng: np.random.Generator) -> tuple[str, Array]:
    i, j = np.indices((side, side)) / side - rng.uniform(0.4, 0.6, (2, 1, 1))
    blobs = gaussian_filter(rng.standard_normal((side, side)), side / 12)
    drawn = {
        "cartoon": np.digitize(blobs / blobs.std(), [0, 1]) / 2,
        "ring": 1.0 * (abs(np.hypot(i, j) - 0.3) < 0.1),
        "points": (rng.random((side, side)) < 0.04) * rng.uniform(0.3, 1, (side, side)),
        "glow": np.exp(-6 * (i**2 + j**2)),
    }
    name = str(rng.choice(list(drawn if rng.random() < 0.4 else gallery())))
    return name, drawn[name] if name in drawn else gallery_image(name, side)


def draws(count: int, seed: int, side: int = 32) -> Iterator[tuple[str, Problem]]:
    """Problems with their descriptions. Each depends only on the seed and on its place in the list."""
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        name, image = _scene(side, rng)
        sensing = str(rng.choice(list(SENSING)))
        rate = float(rng.choice([0.1, 0.2, 0.3, 0.5, 1] + [2] * SENSING[sensing].dense))
        snr_db = float(rng.choice([5, 15, 25, 40, 60]))
        yield f"{name}, {sensing} at {rate:g}, {snr_db:g} dB", simulate(image, rate, snr_db, sensing, index)


def lead_and_coverage(problem: Problem) -> tuple[float, float]:
    """The default solver's lead over tv in dB, and the share of the pixels that its 90% intervals hold."""
    assert problem.truth is not None
    ours, theirs = recover(problem), recover(problem, "tv")
    assert ours.std is not None
    lead = min(psnr(ours.image, problem.truth), EXACT) - min(psnr(theirs.image, problem.truth), EXACT)
    return lead, float(np.mean(np.abs(ours.image - problem.truth) <= 1.645 * ours.std))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--count", type=int, default=200)
    arguments.add_argument("--seed", type=int, default=3, help="benchmarks.fit uses 0 and 1")
    request = arguments.parse_args()
    rows = sorted((*lead_and_coverage(problem), label) for label, problem in draws(request.count, request.seed))
    leads, coverages = np.array([row[:2] for row in rows]).T
    print(f"Mean lead over tv: {leads.mean():.2f} dB. Within 1 dB of it or better: {np.mean(leads >= -1):.1%}.")
    print(f"90% intervals hold {coverages.mean():.0%} of the pixels; under 60% in {np.sum(coverages < 0.6)} problems.")
    for lead, _, label in rows[:5]:
        print(f"{lead:+.1f} dB: {label}")


if __name__ == "__main__":
    main()
