"""Single runs as plain data: those behind a point of the figure, and those that are pinned."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from oamrf_core.experiments.cases import Case, Row
from oamrf_core.experiments.labels import value_title
from oamrf_core.experiments.papers.phase_transition import SUCCESS_DB
from oamrf_core.experiments.recoveries import EXACT_DB
from oamrf_core.experiments.report.comparison import condition_label
from oamrf_core.experiments.setup import Method, Scene, solver_title
from oamrf_core.experiments.sweep_axes import SETTINGS
from oamrf_core.result import Status
from oamrf_core.viewer.links import compare_query, live_query

Data = dict[str, Any]


def point_summary(cases: list[Case], rows: Mapping[str, Row], metric: str) -> Data:
    """The finished runs and, if there are any, their mean, their middle half, and which is the middle one."""
    runs = [_run(case, row, metric) for case in cases if (row := rows.get(case.key)) and not row["error"]]
    if not runs:
        return {"runs": [], "failed": all(case.key in rows for case in cases)}
    # Success is only 0 or 1, so the errors behind it decide which run is the middle one.
    ranked = sorted(runs, key=lambda run: (run["value"], -rows[run["key"]]["nmse_db"]))
    values = [run["value"] for run in ranked]
    quarter = (len(values) - 1) // 4
    spread = {"low": values[quarter], "high": values[-1 - quarter]}
    return {"runs": runs, "mean": sum(values) / len(values), "middle": runs.index(ranked[len(runs) // 2]), **spread}


def pinned_data(pins: Iterable[tuple[Case, Row]]) -> Data:
    """A card for each pinned run, and a link to Compare for each group of them that shares its measurements."""
    cards, groups = [], dict[Scene, list[Method]]()
    for case, row in pins:
        cards.append(_card(case, row))
        groups.setdefault(case.arguments[0].scene, []).append(case.arguments[0].loaded.method)
    links = [
        {
            "text": f"Compare {', '.join(solver_title(one.solver) for one in methods)} on {scene.image} step by step",
            "link": "./compare?" + urlencode(compare_query(scene, methods)),
        }
        for scene, methods in groups.items()
        if len(methods) > 1
    ]
    return {"cards": cards, "links": links}


def _run(case: Case, row: Row, metric: str) -> Data:
    value = float(row["nmse_db"] < SUCCESS_DB) if metric == "success" else float(row[metric])
    value = round(value, 5) if math.isfinite(value) else math.copysign(EXACT_DB, value)
    trouble = row["status"] * Status(row["status"]).is_trouble
    return {"key": case.key, "name": _name(case), "value": value, "trouble": trouble, "link": _live_link(case)}


def _name(case: Case) -> str:
    return f"{case.labels['image']}, seed {case.labels['seed']}"


def _live_link(case: Case) -> str:
    return _link(case.arguments[0].scene, case.arguments[0].loaded.method)


@lru_cache(maxsize=6000)
def _link(scene: Scene, method: Method) -> str:
    return "./?" + urlencode(live_query(scene, method))


def _card(case: Case, row: Row) -> Data:
    method = case.arguments[0].loaded.method
    settings = {name: value for name, value in case.labels.items() if name in SETTINGS and name != "seed"}
    if settings["sparsity"] == 1:
        del settings["sparsity"]
    details = [condition_label(settings | {"transform": row["used_transform"]})]
    details += [f"{name} = {value_title(name, value)}" for name, value in method.options]
    return {
        "key": case.key,
        "title": f"{solver_title(method.solver)} on {_name(case)}",
        "scores": f"PSNR {row['psnr_db']:.1f} dB, SSIM {row['ssim']:.3f}",
        "details": f"{row['iterations']} iterations, {row['cpu_seconds']:.2g} s of CPU; {', '.join(details)}",
        "truth": row["truth"],
        "estimate": row["estimate"],
        "link": _live_link(case),
    }
