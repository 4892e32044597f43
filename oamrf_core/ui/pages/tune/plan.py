"""What the Tune page is set to do, in plain values that a link holds."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.errors import InputError
from oamrf_core.experiments.catalogue import EXPERIMENTS
from oamrf_core.experiments.labels import title_of
from oamrf_core.experiments.setup import Method
from oamrf_core.experiments.sweep_axes import SETTINGS, parameters_of, parse_values, split
from oamrf_core.experiments.tuning.ranges import bounded, round_values
from oamrf_core.gallery import COLLECTIONS
from oamrf_core.options import Option, Value, option, options_of
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import solver_class
from oamrf_core.transforms.catalogue import TRANSFORMS
from oamrf_core.viewer.query import as_text

METRICS = ("psnr_db", "ssim", "nmse_db", "success", "cpu_seconds", "iterations")
MAX_AXIS_VALUES = 25
OPTION = "option."
"""An axis with this prefix is an option of every chosen solver that has it. The others give flat lines."""

_SUGGESTED = {
    "rate": "0.1:0.6:0.1",
    "snr_db": "5:40:5",
    "photons": "1e3, 1e4, 1e5, 1e6, 1e7",
    "bits": "2, 3, 4, 6, 8, 12",
    "sparsity": "0.05:0.4:0.05",
    "transform": "identity, haar, db2, dct",
    "sensing": "bernoulli, fast, fourier, hadamard, pixels",
    "spokes": "4, 8, 12, 16, 24, 32",
    "views": "4, 8, 12, 16, 24, 32",
    "arc": "60:180:30",
    "factor": "1:4:1",
    "angle": "0:90:15",
}


@dataclass(frozen=True)
class Plan:
    """A sweep, a search or, with an ``experiment``, one of the papers'.

    Attributes
    ----------
    solvers, x, x_values, y, y_values
        A sweep's methods, and its axes with their values as they were typed. ``y`` may be empty.
    tuned, search
        A search's solver, and the options that it varies.
    options
        Those held at other values than their defaults, as ("solver.option", value).
    """

    solvers: tuple[str, ...] = ("oamrf-plus", "oamrf", "lasso", "omp")
    x: str = "rate"
    x_values: str = _SUGGESTED["rate"]
    y: str = ""
    y_values: str = ""
    tuned: str = "tv"
    search: tuple[str, ...] = ("weight",)
    options: tuple[tuple[str, Value], ...] = ()
    acquisition: Acquisition = Acquisition()
    mode: str = option("sweep", "Plot scores along a setting, or search for the best.", choices=("sweep", "search"))
    data: str = option("gallery", "What to tune on.", choices=("gallery", "pictures", "measurements"))
    trials: int = option(20, "How many settings to try, besides the defaults.", 1, 100)
    images: str = option("digits", "Which of the gallery's sets to recover.", choices=tuple(COLLECTIONS))
    count: int = option(3, "How many images of the set.", 1, 10)
    seeds: int = option(1, "How many draws of the patterns and noise for each image.", 1, 20)
    size: int = option(28, "The side of each image, in pixels.", 8, 256)
    sparsity: float = option(1.0, "Keep only this share of the pixels, the brightest.", 0.0, 1.0)
    transform: str = option("identity", "Where the image is taken to be sparse.", choices=tuple(TRANSFORMS))
    metric: str = option("psnr_db", "What to plot, or to search by.", choices=METRICS)
    view: str = option("curves", "A heat map needs a second setting to sweep.", choices=("curves", "heat map"))
    experiment: str = option("", "One of the papers' experiments.", choices=("", *EXPERIMENTS))
    cancelled: bool = option(False, "The work was stopped, and stays so after a reload.")

    @property
    def is_search(self) -> bool:
        return self.mode == "search" and not self.experiment

    @property
    def is_heat_map(self) -> bool:
        return self.view == "heat map" and bool(self.y)

    @property
    def running_solvers(self) -> tuple[str, ...]:
        return (self.tuned,) if self.is_search else self.solvers

    @property
    def work(self) -> "Plan":
        """The part that decides which cases run."""
        if self.experiment:
            return Plan(experiment=self.experiment)
        return replace(self, metric=self.metric if self.is_search else Plan.metric, view=Plan.view, cancelled=False)

    def method(self, solver: str) -> Method:
        """The solver with the transform and options that are held."""
        prefix = f"{solver}."
        own = tuple((name.removeprefix(prefix), value) for name, value in self.options if name.startswith(prefix))
        return Method(solver, self.transform, own)

    def with_axis(self, axis: str, name: str, values: str | None = None) -> "Plan":
        """``name`` along "x" or "y", by default at the values that are worth trying first."""
        if values is None:
            values = suggested_values(name, axes_of(self)[name]) if name else ""
        return replace(self, x=name, x_values=values) if axis == "x" else replace(self, y=name, y_values=values)

    def repaired(self) -> "Plan":
        """With no axis that has lost its meaning, as an option does when its solver is taken away."""
        plan, axes = self, axes_of(self)
        if plan.x not in axes:
            plan = plan.with_axis("x", next(name for name in (*parameters_of(kinds_of(plan)), *axes) if name in axes))
        return plan if plan.y in axes and plan.y != plan.x else plan.with_axis("y", "")


def kinds_of(plan: Plan) -> list[str]:
    """The kinds of sensing in a sweep."""
    swept = {plan.y: plan.y_values, plan.x: plan.x_values}.get("sensing", "")
    return [name for name in split(swept) if name in SENSING] or [plan.acquisition.sensing]


def axes_of(plan: Plan) -> dict[str, Option]:
    """Everything that can be swept with these solvers and this sensing."""
    kinds = kinds_of(plan)
    usual = {
        name: (SETTINGS | options_of(Plan))[name] for name in ("rate", "snr_db", "sparsity", "transform", "sensing")
    }
    if not any(SENSING[kind].uses_rate for kind in kinds):
        del usual["rate"]
    light = {"photons": SETTINGS["photons"]} if all(SENSING[kind].counts_photons for kind in kinds) else {}
    own = {OPTION + name: one for each in plan.solvers[::-1] for name, one in options_of(solver_class(each)).items()}
    return usual | parameters_of(kinds) | light | {"bits": SETTINGS["bits"]} | dict(sorted(own.items()))


def axis_title(name: str) -> str:
    return name.removeprefix(OPTION) if name.startswith(OPTION) else title_of(name)


def suggested_values(name: str, declared: Option) -> str:
    """Values that are worth trying first: for an option, its default and some on each side."""
    if name in _SUGGESTED:
        return _SUGGESTED[name]
    if isinstance(declared.default, bool | str):
        return ", ".join(declared.choices or ("false", "true"))
    whole, limits = isinstance(declared.default, int), bounded(declared)
    if declared.default:
        around = declared.default * (10.0 if declared.log and not whole else 2.0) ** np.r_[-2:3]
    else:  # 0 often means "choose it for me", which says nothing of the scale
        limits = replace(limits, high=min(limits.high, 1000)) if whole else limits
        around = round_values(limits)
    values = [declared.default, *np.clip(around, declared.low, declared.high)]
    return ", ".join(dict.fromkeys(as_text(round(one) if whole else float(f"{one:.6g}")) for one in sorted(values)))


def axis_values(plan: Plan, name: str, text: str) -> list[Value]:
    """The checked values along an axis: numbers in rising order, and names as they were given."""
    values = parse_values(axis_title(name), text, axes_of(plan)[name])
    if len(values) > MAX_AXIS_VALUES:
        raise InputError(f"{axis_title(name)} has {len(values)} values", f"give at most {MAX_AXIS_VALUES}")
    return values if isinstance(values[0], str) else sorted(values)


def grid_of(plan: Plan) -> tuple[list[Value], list[Value]]:
    """The values along each axis. Without a second axis, that has one empty value."""
    if not plan.solvers:
        raise InputError("No method is chosen", "choose at least one")
    return axis_values(plan, plan.x, plan.x_values), axis_values(plan, plan.y, plan.y_values) if plan.y else [""]
