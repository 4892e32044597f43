"""What a method is scored on: one part of the data to tune on, and another to test on."""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Protocol

import numpy as np
import pandas as pd

from oamrf_core._support.caching import cached_property
from oamrf_core._support.probes import probe_generator
from oamrf_core.errors import InputError, require_known
from oamrf_core.experiments.cases import Case, Row, fingerprint
from oamrf_core.experiments.recoveries import MEASURES, LoadedMethod, cost_of, recovery_case
from oamrf_core.experiments.samples import Sample
from oamrf_core.experiments.setup import Scene
from oamrf_core.files.layout.load_options import shape_text
from oamrf_core.holdout import Split
from oamrf_core.problem import Problem
from oamrf_core.sensing.operators import as_operator

TUNING, TEST = "tuning", "test"
IMAGE_MEASURES = ("psnr_db", "ssim", "nmse_db")

_LEAST_RUNS = {TUNING: 4, TEST: 8}  # with fewer images than this, each is measured several times
_TUNING_SPLITS = 3
_TEST_GROUPS = 12


class Objective(Protocol):
    """``measure`` is the score, among the ``measures`` that cases return; ``sign`` is 1 if higher is better, or -1."""

    measures: tuple[str, ...]
    measure: str
    sign: int

    def cases(self, loaded: LoadedMethod, part: str, trial: int) -> list[Case]:
        """The runs that score a method on one part. They are the same measurements for every method."""

    def scores(self, cases: Sequence[Case], rows: Sequence[Row]) -> pd.DataFrame:
        """The columns "image", "seed" and "score", with the same rows for every method."""

    def describe(self, part: str) -> str:
        """What that part holds, to follow "tuned on" or "tested on"."""


class Images:
    """Simulated measurements of images. Pictures of one person or scene all fall in the same part."""

    measures: tuple[str, ...] = MEASURES

    def __init__(self, samples: Sequence[Sample], scenes: Sequence[Scene], measure: str = "psnr_db") -> None:
        require_known("measure", measure, IMAGE_MEASURES)
        self.scenes, self.measure, self.sign = scenes, measure, -1 if measure == "nmse_db" else 1
        sources = list(dict.fromkeys(sample.origin for sample in samples))
        chosen = {TUNING: sources[1::2] or sources, TEST: sources[::2]}
        self.parts = {part: [one for one in samples if one.origin in chosen[part]] for part in chosen}

    def cases(self, loaded: LoadedMethod, part: str, trial: int) -> list[Case]:
        draws = self.parts[part] * math.ceil(_LEAST_RUNS[part] / len(self.parts[part]))
        return [
            recovery_case(sample, _seeded(scene, 2 * index + (part == TEST)), loaded, trial=trial, part=part)
            for (index, sample), scene in product(enumerate(draws), self.scenes)
        ]

    def scores(self, cases: Sequence[Case], rows: Sequence[Row]) -> pd.DataFrame:
        images, seeds = ([case.arguments[0].sample.origin for case in cases], [case.labels["seed"] for case in cases])
        return pd.DataFrame({"image": images, "seed": seeds, "score": [row[self.measure] for row in rows]})

    def describe(self, part: str) -> str:
        count = len(self.parts[part])
        if part == TEST and self.parts[TEST] == self.parts[TUNING]:
            return "new patterns and noise for the same scene, which says nothing of other scenes"
        return f"{count} {'other ' * (part == TEST)}image{'s' * (count > 1)}"


def _seeded(scene: Scene, seed: int) -> Scene:
    return replace(scene, acquisition=replace(scene.acquisition, seed=seed))


class Measurements:
    """Real measurements, with no true image: a method is scored by how well it predicts some that it did not see.

    The test's measurements are set aside first. The search holds out others, from what is left.
    """

    measures: tuple[str, ...] = ("used_transform", "held_out_db", "held_out_parts", *MEASURES[4:])
    measure, sign = "held_out_db", -1

    def __init__(self, problem: Problem, name: str) -> None:
        self.problem, self.name = problem, name
        self.split = lru_cache(self._split)

    def __getstate__(self) -> tuple[Problem, str]:
        return self.problem, self.name  # a worker splits it again, which costs less than sending five copies of A

    def __setstate__(self, state: tuple[Problem, str]) -> None:
        Measurements.__init__(self, *state)

    @cached_property
    def digest(self) -> str:
        A, _ = as_operator(self.problem.A)
        signature = A.forward(probe_generator().standard_normal(A.shape[1])).astype(np.float32)
        return fingerprint(
            [signature, *(getattr(self.problem, name) for name in ("y", "weights", "dark_level", "mend"))]
        )

    def _split(self, seed: int) -> Split:
        return Split(self.split(0).fitted, seed) if seed else Split(self.problem)

    def cases(self, loaded: LoadedMethod, part: str, trial: int) -> list[Case]:
        labels: Row = {"trial": trial, "part": part, "image": self.name, "shape": shape_text(self.problem.shape)}
        return [
            Case({**labels, "seed": seed, **loaded.labels}, _predict, (self, seed, loaded), loaded.revision)
            for seed in ([0] if part == TEST else range(1, 1 + _TUNING_SPLITS))
        ]

    def scores(self, cases: Sequence[Case], rows: Sequence[Row]) -> pd.DataFrame:
        """Groups of the held-out measurements stand in for seeds. The delta method puts their spread in decibels."""
        (row,) = rows
        squares = np.array(row["held_out_parts"].split(), float)
        scores = row[self.measure] + 10 / math.log(10) * (squares / squares.mean() - 1)
        return pd.DataFrame({"image": self.name, "seed": range(len(scores)), "score": scores})

    def describe(self, part: str) -> str:
        if part == TEST:
            return "another, set aside before the search"
        return f"{_TUNING_SPLITS} sets of held-out measurements"


def _predict(measurements: Measurements, seed: int, loaded: LoadedMethod) -> Generator[None, None, Row]:
    split = measurements.split(seed)
    result = yield from loaded.run(split.fitted)
    squares = split.misfits(result) ** 2
    if len(squares) < _TEST_GROUPS or not np.isfinite(squares).all():
        raise InputError("Too few of these measurements can be held out to tune on", "tune on like images instead")
    parts = " ".join(f"{group.mean():.6g}" for group in np.array_split(squares, _TEST_GROUPS))
    return {"held_out_db": 10 * np.log10(squares.mean()), "held_out_parts": parts, **cost_of(result)}
