"""The three kinds of work on the Tune page: a sweep, a search, and one of the papers' experiments."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from oamrf_core._support.caching import cached_property
from oamrf_core.experiments.cases import Case
from oamrf_core.experiments.catalogue import Request, experiment
from oamrf_core.experiments.datasets import Dataset
from oamrf_core.experiments.recoveries import MEASURES, LoadedMethod, recovery_case
from oamrf_core.experiments.samples import dataset_samples, gallery_samples
from oamrf_core.experiments.setup import Scene
from oamrf_core.experiments.sweep import check_count
from oamrf_core.experiments.sweep_axes import scene_of
from oamrf_core.experiments.tuning.answer import Answer, answer_of
from oamrf_core.experiments.tuning.objectives import IMAGE_MEASURES, Images, Measurements, Objective
from oamrf_core.experiments.tuning.ranges import search_ranges
from oamrf_core.experiments.tuning.search import Search
from oamrf_core.options import options_of
from oamrf_core.problem import Problem
from oamrf_core.solvers.registry import solver_class
from oamrf_core.ui.pages.tune.plan import OPTION, Plan, grid_of
from oamrf_core.ui.pages.tune.queued_cases import Work
from oamrf_core.viewer.classroom_limits import is_shared

OwnData = Dataset | Problem | None


class Point(NamedTuple):
    """One solver at one place in the grid, with a case for each seed and image."""

    solver: str
    column: int
    row: int
    cases: list[Case]


class SweepWork(Work):
    def __init__(self, plan: Plan) -> None:
        self.points = points_of(plan)
        # One run at every point before a second at any, so that the whole picture appears early.
        cases = [case for each in zip(*(point.cases for point in self.points), strict=True) for case in each]
        super().__init__(plan, lambda _: cases, MEASURES)


class ExperimentWork(Work):
    def __init__(self, plan: Plan) -> None:
        self.experiment = experiment(plan.experiment)
        self.figures: list[tuple[Any, str]] = []  # each with its SVG, once it has been drawn
        cases = self.experiment.cases(Request())
        super().__init__(plan, lambda _: cases, self.experiment.measures)


class SearchWork(Work):
    most_jobs = 1  # each trial waits for the one before

    def __init__(self, plan: Plan, own: OwnData) -> None:
        loaded = LoadedMethod.of(plan.method(plan.tuned))
        ranges = search_ranges(loaded.solver, plan.search)
        self.search = Search(loaded, ranges, _objective(plan, own, loaded.needs_training), plan.trials)
        super().__init__(plan, self.search.cases, self.search.objective.measures)

    @property
    def total(self) -> int:
        return len(self.cases) if self.finished else self.search.most_runs

    @cached_property
    def answer(self) -> Answer:
        return answer_of(self.search, self.rows)


def make_work(plan: Plan, own: OwnData = None) -> Work:
    """``own`` is the visitor's pictures or measurements, for a search that is set to use them."""
    return ExperimentWork(plan) if plan.experiment else SearchWork(plan, own) if plan.is_search else SweepWork(plan)


def points_of(plan: Plan) -> list[Point]:
    xs, ys = grid_of(plan)
    samples = gallery_samples(plan.images, plan.size)[: plan.count]
    check_count(len(xs) * len(ys) * len(plan.solvers) * len(samples) * plan.seeds, 1000 if is_shared() else 3000)
    points = []
    for (row, y), (column, x), solver in product(enumerate(ys), enumerate(xs), plan.solvers):
        swept: dict[str, Any] = {plan.x: x, plan.y: y}
        own = {name: swept[OPTION + name] for name in options_of(solver_class(solver)) if OPTION + name in swept}
        held = plan.method(solver)
        options = tuple(sorted((dict(held.options) | own).items()))
        loaded = LoadedMethod.of(replace(held, transform=swept.get("transform", plan.transform), options=options))
        scenes = [_scene(plan, **swept, seed=seed) for seed in range(plan.seeds)]
        cases = [
            recovery_case(sample, scene, loaded, keep_images=True, stated=swept)
            for scene, sample in product(scenes, samples)
        ]
        points.append(Point(solver, column, row, cases))
    return points


def _scene(plan: Plan, **swept: Any) -> Scene:
    how = plan.acquisition
    if "rate" in swept:  # or a fixed number of views, say, would take its place
        how = replace(
            how, mask="", parameters=tuple(one for one in how.parameters if one[0] != how.kind.size_parameter)
        )
    return replace(scene_of({"sparsity": plan.sparsity, **how.settings(), **swept}), size=plan.size)


def _objective(plan: Plan, own: OwnData, trained: bool) -> Objective:
    if isinstance(own, Problem):
        return Measurements(own, "measurements")
    if own is None:
        samples = gallery_samples(plan.images, plan.size)[: plan.count]
    else:
        samples = dataset_samples(own, None, plan.size, trained=trained)
    return Images(samples, [_scene(plan)], plan.metric if plan.metric in IMAGE_MEASURES else IMAGE_MEASURES[0])
