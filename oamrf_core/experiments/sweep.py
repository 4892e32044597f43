"""A grid of images, settings, solvers, options and seeds, as cases for the engine."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from oamrf_core.errors import InputError
from oamrf_core.experiments.engine import run_cases
from oamrf_core.experiments.recoveries import MEASURES, LoadedMethod, recovery_case
from oamrf_core.experiments.samples import find_samples
from oamrf_core.experiments.setup import Method, Scene
from oamrf_core.experiments.sweep_axes import PARAMETERS, SETTINGS, parameters_of, scene_of
from oamrf_core.options import Option, Value, options_of
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import DEFAULT_SOLVER, AnySolver, make_solver, solver_class, solver_name
from oamrf_core.transforms.catalogue import check_transform

MAX_CASES = 200_000
PLURALS = {"rate": "rates", "snr_db": "snrs_db", "seed": "seeds", "sparsity": "sparsities"}
"""The settings whose arguments of ``sweep`` have other names."""

NamedSolvers = Sequence[tuple[str, AnySolver]]


def sweep(
    images: str | Path | Iterable[str | Path] = "digits",
    *,
    solvers: "AnySolver | Iterable[AnySolver] | Mapping[str, AnySolver]" = DEFAULT_SOLVER,
    transforms: str | Iterable[str] = "auto",
    rates: float | Iterable[float] = Acquisition.rate,
    snrs_db: float | Iterable[float] | None = None,
    sensing: str | Iterable[str] = Acquisition.sensing,
    sparsities: float | Iterable[float] = Scene.sparsity,
    seeds: int | Iterable[int] = 0,
    options: Mapping[str, Value | Iterable[Value]] | None = None,
    size: int | None = None,
    count: int | None = None,
    out: str | os.PathLike[str] | None = None,
    mix_code: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Value | Iterable[Value],
) -> pd.DataFrame:
    """Recover every image under every combination of the values given, and return a row for each recovery.

    Parameters
    ----------
    images
        Gallery images or collections by name, pictures, folders, .npz files, or MNIST or CIFAR-10 files.
    solvers
        Names, ``Solver`` classes or instances; or a dictionary of them, by the names that the table is to show.
    snrs_db
        By default 30, or no such noise if ``photons`` is given.
    options
        Values by name. "tol" goes to every solver that has that option, and "lasso.tol" to that solver alone.
    size, count
        The side of the square that images are resized to, and how many to take from each set. By default, no change.
    out, mix_code, jobs, scheduler, progress
        As for ``run_cases``.
    **settings
        The other settings of ``simulate``, such as ``photons=[1e4, 1e6]`` or ``bits=8``. One of a kind's own
        parameters, such as ``views``, goes to every kind of sensing that has it.
    """
    methods = method_grid(named_solvers(solvers), each("transforms", transforms), options or {})
    usual = {"rate": rates, "snr_db": snrs_db, "sensing": sensing, "seed": seeds, "sparsity": sparsities}
    for name in PLURALS.keys() & settings.keys():
        raise InputError(f"sweep has no argument {name!r}", f"use {PLURALS[name]}")
    scenes = scene_grid(usual | settings)
    check_count(len(methods) * len(scenes))
    trained = any(method.needs_training for method in methods)
    samples = [one for name in each("images", images) for one in find_samples(name, count, size, trained=trained)]
    check_count(len(methods) * len(scenes) * len(samples))
    cases = [recovery_case(*combination, stated=settings) for combination in product(samples, scenes, methods)]
    return run_cases(cases, MEASURES, out=out, mix_code=mix_code, jobs=jobs, scheduler=scheduler, progress=progress)


def check_count(cases: int, limit: int = MAX_CASES) -> None:
    """Refuse a sweep of more than ``limit`` runs."""
    if cases > limit:
        raise InputError(f"That is {cases:,} runs or more, over the limit of {limit:,}", "use fewer images or values")


def scene_grid(settings: Mapping[str, Any]) -> list[Scene]:
    """A scene for every combination of the settings' values. All are checked, and None means the default."""
    given = {name: values for name, values in settings.items() if values is not None}
    if "photons" in given:
        given.setdefault("snr_db", math.inf)
    if unknown := given.keys() - SETTINGS.keys():
        raise InputError(f"There is no setting {unknown.pop()!r}", f"choose from {', '.join(SETTINGS)}")
    axes = {name: [SETTINGS[name].checked(name, value) for value in each(name, given[name])] for name in given}
    kinds = [str(kind) for kind in axes.get("sensing", [Acquisition.sensing])]
    if unused := axes.keys() & PARAMETERS.keys() - parameters_of(kinds).keys():
        raise InputError(f"{' and '.join(kinds)} sensing has no {unused.pop()}", "choose the kind of sensing that does")
    check_count(math.prod(map(len, axes.values())))
    return list(dict.fromkeys(scene_of(dict(zip(axes, values, strict=True))) for values in product(*axes.values())))


def named_solvers(solvers: Any) -> NamedSolvers:
    """Each solver with its name in a table. A function that it holds, such as a denoiser, adds its own name."""
    if isinstance(solvers, Mapping):
        return [(str(name), solvers[name]) for name in each("solvers", solvers)]
    named = []
    for solver in each("solvers", solvers):
        held = () if isinstance(solver, str | type) else vars(make_solver(solver)).values()
        named.append(
            ("+".join([solver_name(solver), *(one.__name__ for one in held if hasattr(one, "__name__"))]), solver)
        )
    return named


def method_grid(solvers: NamedSolvers, transforms: Sequence[str], options: Mapping[str, Any]) -> list[LoadedMethod]:
    """Every solver with every transform, and with every combination of the options that it has. All are checked."""
    for transform in transforms:
        check_transform(transform, (1, 1), has_training=True)
    grids = [{key: [value] for key, value in _own_options(solver).items()} for _, solver in solvers]
    for name in sorted(options, key=lambda name: "." in name):  # one solver's own values come last, and so prevail
        key = name.rpartition(".")[2]
        for index, declared in option_owners(name, solvers).items():
            grids[index][key] = [declared.checked(key, value) for value in each(name, options[name])]
    check_count(len(transforms) * sum(math.prod(map(len, grid.values())) for grid in grids))
    methods: dict[Method, LoadedMethod] = {}
    for ((name, solver), grid), transform in product(zip(solvers, grids, strict=True), transforms):
        for values in product(*grid.values()):
            loaded = LoadedMethod.of(Method(name, transform, tuple(sorted(zip(grid, values, strict=True)))), solver)
            if methods.setdefault(loaded.method, loaded).revision != loaded.revision:
                raise InputError(f"Two different solvers are called {name}", "give a dictionary of them, by name")
    return list(methods.values())


def option_owners(name: str, solvers: NamedSolvers) -> dict[int, Option]:
    """The places in ``solvers`` of those that "option" or "solver.option" applies to, each with its declaration."""
    owner, _, key = name.rpartition(".")
    known = [options_of(solver_class(solver)) for _, solver in solvers]
    owners = {index: own[key] for index, own in enumerate(known) if key in own and owner in ("", solvers[index][0])}
    if not owners:
        offered = dict.fromkeys(key for own in known for key in own)
        names = ", ".join(name for name, _ in solvers)
        raise InputError(f"None of {names} has the option {name!r}", f"choose from {', '.join(offered)}")
    return owners


def _own_options(solver: AnySolver) -> dict[str, Value]:
    """Those that an instance holds at other values than their defaults."""
    made = make_solver(solver)
    return {name: getattr(made, name) for name, one in options_of(made).items() if getattr(made, name) != one.default}


def each(name: str, values: Any) -> list[Any]:
    """The values of an argument that takes one or several."""
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not listed:
        raise InputError(f"{name} is empty", "give at least one value")
    return listed
