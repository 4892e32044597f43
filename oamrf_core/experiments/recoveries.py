"""The usual case: measure an image, recover it, and score the result."""

import math
from collections.abc import Collection, Generator
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from oamrf_core._support.caching import cached_property
from oamrf_core.arrays import Array
from oamrf_core.experiments.cases import LAST_COLUMNS, Case, Row, fingerprint
from oamrf_core.experiments.code_digest import revision_of
from oamrf_core.experiments.samples import Sample
from oamrf_core.experiments.setup import MAX_TRAINED_PIXELS, Method, Scene, after_training
from oamrf_core.experiments.sweep_axes import SETTINGS
from oamrf_core.files.layout.load_options import shape_text
from oamrf_core.metrics import nmse, psnr, ssim
from oamrf_core.options import Value, options_of
from oamrf_core.problem import Problem
from oamrf_core.recovery import check_suitable, iterate
from oamrf_core.result import Result
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.registry import AnySolver, make_solver

MEASURES = (
    "used_transform",
    "psnr_db",
    "ssim",
    "nmse_db",
    "iterations",
    "status",
    "products",
    "seconds",
    "cpu_seconds",
)
EXACT_DB = 320.0
"""Beyond double precision, so it can stand in for the infinite score of an exact recovery."""

_LABELS = ("set", "image", "shape", "solver", "transform", "trial", "part")
_TAKEN_COLUMNS = {*_LABELS, *SETTINGS, *MEASURES, *LAST_COLUMNS}


@dataclass(frozen=True, eq=False)
class LoadedMethod:
    """A method together with its solver, so that a worker need not know the solver's name."""

    method: Method
    solver: Solver[Any]

    @classmethod
    def of(cls, method: Method, solver: "AnySolver | None" = None) -> "LoadedMethod":
        """``method`` with its options set on ``solver``: by default, on the one that it names."""
        return cls(method, make_solver(solver or method.solver, **dict(method.options)))

    @property
    def digest(self) -> str:
        return fingerprint(self.labels)

    @cached_property
    def revision(self) -> str:
        """A plug-in brings the digest of its whole file. Declared options belong to a case's key instead."""
        held = (getattr(self.solver, one.name) for one in fields(self.solver) if "option" not in one.metadata)
        return getattr(self.solver, "revision", "") or revision_of((type(self.solver), *held))

    @property
    def needs_training(self) -> bool:
        return self.method.transform == "pca" or self.solver.needs_training

    @property
    def labels(self) -> dict[str, Value]:
        """Its columns in a table. An option may share a name with another column, as a solver's own seed does."""
        options = {option_column(name): value for name, value in self.method.options}
        return {"solver": self.method.solver, "transform": self.method.transform, **options}

    def run(self, problem: Problem, training: Array | None = None) -> Generator[None, None, Result]:
        """Recover, with a pause after each iteration."""
        start = partial(iterate, problem, self.solver, self.method.transform, training=training)
        for result in after_training(self.solver, start):  # noqa: B007  (the last one is returned)
            yield
        return result


@dataclass(frozen=True, eq=False)
class Recovery:
    """What a recovery's case does. With ``keep_images``, its row gains the arrays "estimate" and "truth"."""

    sample: Sample
    scene: Scene
    loaded: LoadedMethod
    keep_images: bool

    @property
    def digest(self) -> str:
        """All that the case's labels leave unsaid."""
        return fingerprint([self.sample, self.keep_images])


def option_column(name: str) -> str:
    """The column of a table that holds the solver's option of this name."""
    return f"solver_{name}" if name in _TAKEN_COLUMNS else name


def recovery_case(
    sample: Sample,
    scene: Scene,
    method: Method | LoadedMethod,
    /,
    *,
    keep_images: bool = False,
    stated: Collection[str] = (),
    **labels: Value,
) -> Case:
    """Measure ``sample`` as ``scene`` says, and recover it.

    Parameters
    ----------
    keep_images
        Add the arrays "estimate" and "truth" to the row.
    stated
        Settings that get a column even at their defaults, as ``bits`` does when it is swept.
    labels
        More columns, which come first.
    """
    loaded = method if isinstance(method, LoadedMethod) else LoadedMethod.of(method)
    if sample.pool is not None and not loaded.needs_training:
        sample = replace(sample, pool=None)
    how = scene.acquisition
    own: dict[str, Value] = {
        "set": sample.collection,
        "image": sample.name,
        "shape": shape_text(sample.pixels.shape),
        "sparsity": scene.sparsity,
        **how.settings(),
        **{name: getattr(how, name) for name in options_of(how) if name in stated},
        **{name: getattr(how.kind, name) for name in options_of(how.kind)},
    }
    if not how.uses_rate:
        own["rate"] = math.nan
    recovery = Recovery(sample, replace(scene, image=sample.name), loaded, keep_images)
    return Case({**labels, **own, **loaded.labels}, _recover, (recovery,), loaded.revision)


def cost_of(result: Result) -> Row:
    """How a run ended, and what it took."""
    return {
        "used_transform": result.transform,
        "iterations": result.iterations,
        "status": result.status.value,
        "products": math.nan if result.products is None else result.products,
        "seconds": result.seconds,
        "cpu_seconds": result.cpu_seconds,
    }


def _recover(recovery: Recovery) -> Generator[None, None, Row]:
    sample, scene, loaded = recovery.sample, recovery.scene, recovery.loaded
    shape, can_train = sample.pixels.shape, sample.pixels.size <= MAX_TRAINED_PIXELS
    measurements = scene.acquisition.measurements(shape)
    check_suitable(loaded.solver, loaded.method.transform, shape, measurements, has_training=can_train, has_truth=True)
    problem = scene.measure(sample.pixels)
    result = yield from loaded.run(problem, sample.training() if loaded.needs_training else None)
    estimate, truth = result.image, np.asarray(problem.truth)
    scores = {"psnr_db": psnr(estimate, truth), "ssim": ssim(estimate, truth), "nmse_db": nmse(estimate, truth)}
    return {**scores, **cost_of(result), **({"estimate": estimate, "truth": truth} if recovery.keep_images else {})}
