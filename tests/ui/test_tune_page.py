"""The Tune page without a browser: plans and links, sweeps on the queue, and the chart's data."""

import io
import json
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from oamrf_core import InputError, psnr
from oamrf_core.experiments.papers import slides
from oamrf_core.experiments.setup import solver_title
from oamrf_core.experiments.sweep import sweep
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import SOLVERS, add_plugin
from oamrf_core.ui.pages.tune.chart import sweep_chart
from oamrf_core.ui.pages.tune.link import from_query, to_query
from oamrf_core.ui.pages.tune.plan import Plan, axes_of, axis_values
from oamrf_core.ui.pages.tune.plan_cases import make_work, points_of
from oamrf_core.ui.pages.tune.presets import PRESETS
from oamrf_core.ui.pages.tune.queued_cases import Work
from oamrf_core.ui.pages.tune.run_summaries import pinned_data
from oamrf_core.ui.pages.tune.visit import Visit, csv_of
from oamrf_core.viewer.links import read_query

SMALL = Plan(("omp", "oracle"), x_values="0.4, 0.8", size=12, count=3, options=(("omp.max_iter", 20),))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished(plan, visit=None):
    visit = visit or Visit()
    wait_for(lambda: visit.follow(plan).finished)
    return visit.work


@pytest.mark.parametrize("plan", [SMALL, *PRESETS.values()], ids=["small", *PRESETS])
def test_a_plan_has_cases_and_survives_its_link(plan):
    assert from_query(to_query(plan)) == (plan, [])
    assert len(make_work(plan).cases) > 1


def test_a_damaged_link_says_what_it_ignored():
    query = {"solvers": "omp,nope", "x": "snr_db", "x_values": "9:1", "y": "snr_db", "rate": "7", "seeds": "2", "z": ""}
    plan, ignored = from_query(query)
    assert (plan.solvers, plan.x, plan.y, plan.seeds, plan.acquisition.rate) == (("omp",), "snr_db", "", 2, 0.3)
    assert sorted(line.partition(":")[0] for line in ignored) == ["rate", "solvers", "x_values", "y", "z"]
    assert points_of(plan)


def test_a_released_link_keeps_its_meaning():
    link = (
        "solvers=lasso,omp&x=option.max_iter&x_values=5,50&y=sensing&y_values=fast,+pixels&images=faces&count=2&seeds=3"
        "&size=16&rate=0.4&snr_db=20&sparsity=0.5&transform=dct&sensing=gaussian&metric=ssim&view=heat+map&omp.tol=0.01"
    )
    plan, ignored = from_query(dict(parse_qsl(link)))
    assert (plan.solvers, plan.x_values, plan.y_values) == (("lasso", "omp"), "5,50", "fast, pixels")
    assert (plan.metric, plan.view, ignored) == ("ssim", "heat map", [])
    held = {"set": "faces", "shape": "16x16", "rate": 0.4, "snr_db": 20, "sparsity": 0.5, "transform": "dct"}
    last = {"image": "face-2", "seed": 2, "sensing": "pixels", "solver": "omp", "max_iter": 50, "tol": 0.01}
    assert points_of(plan)[-1].cases[-1].labels == held | last


@pytest.mark.parametrize(
    "plan",
    [Plan((name,)) for name in SOLVERS] + [Plan(("omp",), acquisition=Acquisition(sensing=name)) for name in SENSING],
    ids=[*SOLVERS, *SENSING],
)
def test_every_option_and_setting_can_be_swept_as_suggested(plan):
    for name in axes_of(plan):
        swept = replace(plan, count=1).with_axis("x", name)
        assert from_query(to_query(swept)) == (swept, [])
        assert len({one.cases[0].key for one in points_of(swept)}) == len(axis_values(swept, name, swept.x_values)) > 1


def test_an_edited_plug_in_runs_again(tmp_path, monkeypatch):
    monkeypatch.setitem(SOLVERS, "mine", None)
    source = (Path(__file__).parents[2] / "examples" / "ista.py").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(source, encoding="utf-8")
    add_plugin(tmp_path / "mine.py")
    plan, visit = Plan(("mine",), x_values="0.5", size=12, count=1), Visit()
    (before,) = finished(plan, visit).rows.values()
    (tmp_path / "mine.py").write_text(f"{source}\nbroken(", encoding="utf-8")
    (after,) = finished(plan, visit).rows.values()
    assert (before["error"], after["error"][:13]) == ("", "mine.py, line")


def test_the_page_gives_the_rows_of_the_command():
    ours = pd.read_csv(io.BytesIO(csv_of([finished(SMALL)])))
    grid = {"solvers": SMALL.solvers, "transforms": "identity", "rates": [0.4, 0.8], "options": dict(SMALL.options)}
    theirs = sweep("digits", count=3, size=12, **grid, jobs=1)
    assert ours["psnr_db"].tolist() == pytest.approx(theirs["psnr_db"].tolist())


def test_a_point_links_to_that_very_run():
    plan = replace(SMALL, y="sparsity", y_values="0.1", transform="pca", seeds=2)
    point = sweep_chart(plan, finished(plan), [])["panels"][0]["series"][0]["points"][1]
    assert point["mean"] == pytest.approx(sum(run["value"] for run in point["runs"]) / 6)
    run = point["runs"][point["middle"]]
    setup, ignored = read_query(dict(parse_qsl(urlsplit(run["link"]).query)))
    problem = setup.scene.measure()
    *_, result = setup.method.iterate(problem, setup.scene.image)
    assert not ignored
    assert psnr(result.image, problem.truth) == pytest.approx(run["value"], abs=1e-4)


def test_visitors_share_a_sweep_and_a_wider_one_reuses_its_runs():
    first = finished(SMALL)
    assert Visit().follow(replace(SMALL, metric="ssim")) is first
    wider = make_work(replace(SMALL, x_values="0.4, 0.55, 0.8"))
    assert (len(wider.rows), len(wider.cases)) == (12, 18)


def test_cancel_stops_a_run_in_its_middle():
    endless = replace(SMALL, solvers=("gibbs",), options=(("gibbs.max_iter", 100_000), ("gibbs.tol", 0.0)))
    visit = Visit()
    jobs = visit.follow(endless)._jobs
    wait_for(lambda: jobs[0].started)
    cancelled = replace(endless, cancelled=True)
    visit.follow(cancelled)
    wait_for(lambda: all(job.done for job in jobs))
    assert Visit().follow(cancelled)._jobs is jobs
    assert not visit.work.rows
    assert visit.follow(endless)._jobs is not jobs
    visit.release()


def test_a_failure_between_the_rounds_is_shown_and_not_tried_for_ever():
    cases = points_of(replace(SMALL, count=1))[0].cases
    work = Work(SMALL, lambda rows: [][0] if rows else [replace(cases[0], revision="unseen")], ())
    with pytest.raises(InputError, match="failed unexpectedly"):
        wait_for(lambda: work.want("me"))


def test_the_slides_figure_names_methods_that_coincide_in_a_legend():
    solvers = [method.solver for method in slides.METHODS]
    table = pd.DataFrame({"solver": solvers, "image": "one", "nmse_db": -20.0, "cpu_seconds": 1.0})
    (figure,) = slides.EXPERIMENT.figures(table)
    assert not any(axes.texts for axes in figure.axes)
    assert [text.get_text() for text in figure.legends[0].texts] == list(map(solver_title, solvers))


def test_zero_stands_beside_a_logarithmic_axis_and_the_best_is_marked():
    plan = Plan(("lasso",), size=12, count=1).with_axis("x", "option.weight", "0, 0.001, 0.1, 10")
    chart = sweep_chart(plan, finished(plan), [])
    assert chart["x"]["at"] == pytest.approx([0, 0.2, 0.6, 1])
    assert (chart["x"]["labels"][0], chart["x"]["joined"]) == ("0 (default)", [False, True, True, True])
    points = chart["panels"][0]["series"][0]["points"]
    best = max(points, key=lambda point: point["mean"])
    assert [point for point in points if point.get("best")] == [best]
    assert best["id"] in chart["best"]


def test_kept_curves_and_pinned_runs_outlast_their_sweep():
    visit = Visit()
    for point in finished(SMALL, visit).points[:2]:
        visit.toggle_pin(point.cases[0].key)
    visit.keep_curves()
    noisier = replace(SMALL, acquisition=Acquisition(snr_db=10.0))
    series = sweep_chart(noisier, finished(noisier, visit), visit.kept_sweeps)["panels"][0]["series"]
    assert [one["name"] for one in series] == ["OMP", "Oracle", "OMP (kept: SNR (dB) 30)", "Oracle (kept: SNR (dB) 30)"]
    pinned = pinned_data(visit.pinned_runs.values())
    table = pd.read_csv(io.BytesIO(csv_of([visit.work, *visit.overlays(noisier)])))
    assert table["snr_db"].value_counts().to_dict() == {10: 12, 30: 12}
    assert (len(pinned["cards"]), len(pinned["links"])) == (2, 1)
    assert pinned["cards"][0]["title"].startswith("OMP on")
    assert pinned["links"][0]["text"].startswith("Compare OMP, Oracle on")


def test_exact_recoveries_and_failures_can_be_drawn():
    plan = Plan(
        ("oracle", "turbo-amp"),
        "snr_db",
        "30, inf",
        "transform",
        "identity",
        size=8,
        acquisition=Acquisition(1.0),
        view="heat map",
    )
    chart = json.loads(json.dumps(sweep_chart(plan, finished(plan), []), allow_nan=False))
    assert [panel["series"][0]["points"][1].get("failed") for panel in chart["panels"]] == [None, True]


@pytest.mark.parametrize(
    "change", [{"solvers": ()}, {"x_values": "0.01:1:0.01"}, {"size": 256}, {"seeds": 20, "count": 10}], ids=str
)
def test_too_much_or_too_little_is_refused(change):
    with pytest.raises(InputError):
        make_work(replace(Plan(), **change))


def test_the_controls_follow_the_link_and_the_link_the_controls():
    app = AppTest.from_file(str(Path(__file__).parents[2] / "pages" / "tune.py"), default_timeout=60)
    app.query_params.update({**to_query(SMALL), "oops": "1"})

    def linked():
        assert not app.exception
        return from_query(app.session_state["address"].published)[0]

    assert "oops" in app.run().warning[0].value
    assert "M\\/N cannot be" in app.text_input("tune.x.rate").set_value("9").run().error[0].value
    assert "max_iter" in [slider.label for slider in app.select_slider]
    assert not app.selectbox("tune.x").select("option.max_iter").run().error
    assert "max_iter" not in [slider.label for slider in app.select_slider]
    app.selectbox("tune.images").select("faces").run()
    assert (linked().x, linked().size, app.number_input("tune.size").value) == ("option.max_iter", 32, 32)
    app.selectbox("tune.x").select("rate").run().selectbox("tune.sensing").select("blur").run()
    assert (linked().x, linked().acquisition.sensing) == ("sigma", "blur")
    app.selectbox("tune.sensing").select("tomography").run().selectbox("tune.x").select("rate").run()
    assert "Views" not in [slider.label for slider in app.select_slider]  # M/N sets them
    app.session_state["tune.visit"].release()
