"""Rows as the plain data that the Tune page's figure draws."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from oamrf_core.experiments.labels import axis_places, title_of, value_title
from oamrf_core.experiments.palette import method_styles, setting_styles
from oamrf_core.experiments.papers.phase_transition import SUCCESS_DB, lasso_limit
from oamrf_core.experiments.setup import solver_title
from oamrf_core.experiments.tuning.ranges import round_values
from oamrf_core.options import Option, Value
from oamrf_core.ui.pages.tune.link import to_query
from oamrf_core.ui.pages.tune.plan import OPTION, Plan, axes_of, axis_title, grid_of
from oamrf_core.ui.pages.tune.plan_cases import SearchWork, SweepWork
from oamrf_core.ui.pages.tune.run_summaries import Data, point_summary

_LOWER_IS_BETTER = ("nmse_db", "cpu_seconds", "iterations")
_CHOICES = (OPTION, "transform", "sensing")  # along other axes the best is at one end, and says nothing
_KEYS = "Click one to open its middle run in Live. Arrow keys move, Enter opens and P pins."


def sweep_chart(plan: Plan, sweep: SweepWork, kept: Sequence[SweepWork]) -> Data:
    """Panels of series of points. A heat map has a panel for each solver, and a series for each of its rows."""
    xs, ys = grid_of(plan)
    xs = list(dict.fromkeys([*xs, *(x for other in kept for x in grid_of(other.plan)[0])]))
    xs = xs if isinstance(xs[0], str) else sorted(xs)
    by_solver = plan.is_heat_map or (bool(plan.y) and len(plan.solvers) == 1)
    panels: dict[str, dict[str, Data]] = {}
    for number, shown in enumerate([sweep, *kept]):
        own_xs, own_ys = grid_of(shown.plan)
        mark = f" (kept: {_differences(shown.plan, plan) or 'earlier'}){' ' * (number - 1)}" if number else ""
        for point in shown.points:
            x, solver = own_xs[point.column], solver_title(point.solver)
            second = _setting(plan.y, own_ys[point.row]) if plan.y else ""
            panel, name = (solver, second) if by_solver else (second, solver)
            if number and panel not in panels:
                continue
            line = {
                "name": name + mark,
                "style": second if by_solver else point.solver,
                "kept": number,
                "row": point.row,
            }
            where = ", ".join(filter(None, [solver + mark, _setting(plan.x, x), second]))
            panels.setdefault(panel, {}).setdefault(name + mark, line | {"points": []})["points"].append(
                {"id": where, "column": xs.index(x), **point_summary(point.cases, shown.rows, plan.metric)}
            )
    series = [line for panel in panels.values() for line in panel.values()]
    names = list(dict.fromkeys(line["style"] for line in series))
    styles = dict(zip(names, setting_styles(len(names)) if by_solver else method_styles(names), strict=True))
    for line in series:
        line["style"] = asdict(styles[line["style"]])
    groups = [list(panel.values()) for panel in panels.values()] if by_solver else [[line] for line in series]
    reading = (
        "Each cell is a mean."
        if plan.is_heat_map
        else "Each point is a mean; its bar holds at least the middle half of its runs."
    )
    success = f"A run succeeds if its NMSE is below {SUCCESS_DB:g} dB. " * (plan.metric == "success")
    return {
        "heat": plan.is_heat_map,
        "trials": False,
        "x": _axis(plan.x, axes_of(plan)[plan.x], xs),
        "y": _axis(plan.y, axes_of(plan)[plan.y], ys) if plan.y else None,
        "metric": {"title": title_of(plan.metric), "name": plan.metric},
        "limit": _limit(plan, xs, ys) if plan.is_heat_map else None,
        "best": _mark_best(plan, groups, by_solver),
        "hint": f"{reading} {success}{_KEYS}",
        "description": f"{title_of(plan.metric)} against {axis_title(plan.x)}",
        "panels": [{"title": title, "series": list(lines.values())} for title, lines in panels.items()],
    }


def search_chart(work: SearchWork) -> Data:
    """A panel for each searched option, with each trial's score on the tuning part."""
    search, rows = work.search, dict(work.rows)
    trials = [(trial, score) for trial in search.trials(rows) if not math.isnan(score := search.score(trial, rows))]
    best = search.best([trial for trial, _ in trials], rows) if trials else None
    styles = [asdict(style) for style in method_styles([work.plan.tuned] * 2)]
    panels = []
    for name, limits in search.ranges.items():
        ticks = [limits.default, *(limits.choices or round_values(limits))]
        values = list(dict.fromkeys([*ticks, *(trial.values[name] for trial, _ in trials)]))
        values = values if limits.choices else sorted(values)
        axis = _axis(OPTION + name, limits, values)
        axis["labels"] = [label * (value in ticks) for label, value in zip(axis["labels"], values, strict=True)]
        points = [
            {
                "id": f"{name} {trial.number}",
                "column": values.index(trial.values[name]),
                "mean": score,
                "best": trial is best,
            }
            for trial, score in trials
        ]
        series: list[Data] = [
            {"name": f"{solver_title(work.plan.tuned)}: trials", "style": styles[0], "points": points[1:]},
            {"name": "Defaults", "style": styles[1], "points": points[:1], "kept": 1},
        ]
        panels.append({"title": "", "x": axis, "series": [one | {"scatter": True} for one in series]})
    measure = search.objective.measure
    return {
        "heat": False,
        "trials": True,
        "metric": {"title": f"{title_of(measure)} in tuning", "name": measure},
        "best": "",
        "hint": "Each point is one trial's mean on the data for tuning. The ring marks the best.",
        "description": f"{title_of(measure)} of each trial",
        "panels": panels,
    }


def _setting(name: str, value: Any) -> str:
    return f"{axis_title(name)} = {value_title(name, value)}"


def _mark_best(plan: Plan, groups: list[list[Data]], by_solver: bool) -> str:
    """Flag the best point in each group of series, and name them in a sentence."""
    x_is_chosen, y_is_chosen = plan.x.startswith(_CHOICES), plan.y.startswith(_CHOICES)
    if not x_is_chosen and not (y_is_chosen and by_solver):
        return ""
    sign = -1 if plan.metric in _LOWER_IS_BETTER else 1
    alternatives: dict[object, list[Data]] = {}
    for number, group in enumerate(groups):
        for line in group:
            for point in line["points"]:
                held = None if x_is_chosen else point["column"], None if y_is_chosen else line["row"]
                alternatives.setdefault((number, line["kept"], held), []).append(point)
    winners = []
    for points in alternatives.values():
        if len({point.get("mean") for point in points} - {None}) > 1:
            winners.append(max((one for one in points if "mean" in one), key=lambda point: sign * point["mean"]))
            winners[-1]["best"] = True
    if not winners:
        return ""
    return (
        f"Best, as marked: {'; '.join(point['id'] for point in winners)}."
        if len(winners) < 5
        else "The best are marked."
    )


def _differences(kept: Plan, plan: Plan) -> str:
    theirs, ours = to_query(kept), to_query(plan.work)
    names = [name for name in theirs | ours if theirs.get(name) != ours.get(name)]
    settings = [name for name in names if name not in ("solvers", "x_values", "y_values")]
    return ", ".join(
        f"{_setting_title(name)} {value_title(name, theirs.get(name, 'at its default'))}" for name in settings
    )


def _setting_title(name: str) -> str:
    solver, dot, option = name.partition(".")
    return f"{solver_title(solver)}'s {option}" if dot else axis_title(name)


def _axis(name: str, declared: Option, values: list[Value]) -> Data:
    """``at`` places each value between 0 and 1. No line joins a name, or a value that is off the scale."""
    places, log = axis_places(values, declared.log)
    named = isinstance(values[0], str | bool)
    bent = np.log(places) if log else np.array(places)
    joined = [not named and place == value for place, value in zip(places, values, strict=True)]
    labels = [value_title(name, value) for value in values]
    if log and declared.default == values[0] == 0:
        labels[0] = "0 (default)"
    at = ((bent - bent[0]) / np.ptp(bent)).tolist() if len(values) > 1 else [0.5]
    return {"title": axis_title(name), "labels": labels, "at": at, "joined": joined, "named": named}


def _limit(plan: Plan, xs: list[Value], ys: list[Value]) -> list[list[float]] | None:
    """The Donoho-Tanner curve, in columns and rows, where it is the theory of what the heat map shows."""
    random = plan.acquisition.sensing in ("bernoulli", "gaussian", "fast")
    if (plan.x, plan.y, plan.transform) != ("rate", "sparsity", "identity") or not random or plan.images == "digits":
        return None
    across, up = np.array(xs, float), np.array(ys, float)
    rates, shares = lasso_limit()
    inside = (across[0] <= rates) & (rates <= across[-1]) & (up[0] <= shares) & (shares <= up[-1])
    columns, rows = np.interp(rates, across, range(len(xs))), np.interp(shares, up, range(len(ys)))
    return np.column_stack([columns, rows])[inside].round(3).tolist()
