"""Live and Compare as Streamlit runs them, without a browser."""

import tomllib

import pytest
from streamlit.testing.v1 import AppTest

from oamrf_core._support.paths import APP_ROOT
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.solvers.registry import SOLVERS, add_plugin
from oamrf_core.ui.jobs import runs
from oamrf_core.ui.jobs.scheduler import Queue


@pytest.fixture(autouse=True)
def nothing_is_computed(monkeypatch):
    idle = Queue(workers=0, capacity=1000, memory=1)
    monkeypatch.setattr(runs, "QUEUE", idle)
    monkeypatch.setattr(runs.STORE, "_runs", type(runs.STORE._runs)())


def opened(page="live", **query):
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=120)
    if page != "live":
        app.run().switch_page(f"pages/{page}.py")
    app.query_params.clear()
    app.query_params.update(query)
    app.session_state["Options of the method"] = app.session_state["Photons and bits"] = True
    assert not app.run().exception
    return app


def labels(app, key="live"):
    return [track.about.label for track in app.session_state[f"{key}.session"][1].tracks()]


def test_the_defaults_are_private():
    config = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False


def test_a_changed_setting_cancels_the_old_run_and_reaches_the_link():
    app = opened()
    old = app.session_state["live.session"][1]
    assert labels(app)[:2] == ["OA-MRF", "OA-MRF+"]
    assert app.run().session_state["live.session"][1] is old
    app.number_input("scene.seed").set_value(7).run()
    assert {track.state for track in old.tracks()} == {"cancelled"}
    assert opened(**app.query_params).session_state["setup"].scene == app.session_state["setup"].scene
    assert app.session_state["setup"].scene.acquisition.seed == 7


def test_every_solver_can_be_chosen_at_a_small_and_a_large_size():
    for size in ("16", "256"):
        app = opened(size=size)
        for solver in SOLVERS:
            assert not app.selectbox("live.solver").set_value(solver).run().exception
            stepped = app.selectbox("live.solver").value
            assert stepped == solver or any("runs instead" in note.value for note in app.info)


def test_a_large_image_brings_another_method_and_only_a_visitor_who_chose_one_is_told_why():
    usual, asked = opened(image="camera"), opened(image="camera", solver="oamrf")
    assert labels(usual)[0] == labels(asked)[0] == "OA-MRF+"
    assert not usual.info
    assert "runs instead" in asked.info[0].value


def test_a_damaged_link_says_what_it_ignored_as_text():
    app = opened(rate="0.4", image="![x](http://example.invalid/x.png)")
    assert app.session_state["setup"].scene.acquisition.rate == 0.4
    assert r"\!\[x\]" in app.warning[0].value
    assert not app.number_input("scene.seed").set_value(1).run().warning


def test_compare_adds_a_method_and_tells_twins_apart():
    app = opened("compare", solver1="tv", solver2="tv", **{"solver2.max_iter": "3"})
    app.selectbox("rivals.add").set_value("omp").run()
    assert labels(app, "compare") == ["Total variation", "Total variation · max_iter=3", "OMP"]


@pytest.mark.parametrize("shared", ["", "1"])
def test_sharing_shows_its_notice(monkeypatch, shared):
    monkeypatch.setenv("OAMRF_SHARE", shared)
    assert any("local network" in caption.value for caption in opened().caption) == bool(shared)


def test_a_widget_that_the_browser_builds_late_starts_from_the_setting():
    app = opened(solver="lasso", seed="7", rate="0.4").run()
    method, rate = app.selectbox("live.solver").proto, app.select_slider("scene.rate").proto
    assert method.options[method.default] == "Lasso"
    assert rate.options[int(rate.default[0])] == "0.4"
    assert app.number_input("scene.seed").proto.default == 7
    assert app.toggle("live.lasso.free_scaling").proto.default is True


def link(app):
    return app.session_state["address"].published


def test_the_bare_address_opens_at_a_low_rate_and_a_link_without_one_keeps_its_meaning():
    assert (link(opened())["rate"], link(opened(image="digit-3"))["rate"]) == ("0.22", "0.3")


def test_every_kind_of_sensing_has_its_own_controls_and_they_reach_the_link():
    app = opened(size="16")
    for name in SENSING:
        assert not app.selectbox("scene.sensing").set_value(name).run().exception
        gives_way = name in ("radial", "tomography", "blur", "motion", "downsample")
        assert ("Measurements, M/N" not in [slider.label for slider in app.select_slider]) == gives_way
    app.selectbox("scene.sensing").set_value("tomography").run()
    app.select_slider("scene.tomography.views").set_value(7)
    app.select_slider("scene.tomography.arc").set_value(90.0)
    app.select_slider("scene.photons").set_value(1e5).run()
    app.select_slider("scene.read_noise").set_value(3.0).run()
    wanted = {"sensing.views": "7", "sensing.arc": "90", "photons": "100000", "snr": "inf", "read_noise": "3"}
    assert wanted.items() <= link(app).items()
    assert app.session_state["live.session"][1].heading.photons == "100,000"
    assert "30 million" in app.select_slider("scene.photons").options
    assert "read_noise" not in link(app.select_slider("scene.photons").set_value(float("inf")).run())
    assert "1.5" in opened(sensing="blur", **{"sensing.sigma": "3"}).select_slider("scene.blur.sigma").options


def test_a_link_to_one_page_suits_the_other_pages_methods_to_its_image():
    app = opened("compare", image="camera", solver1="tv")
    app.query_params.clear()
    assert link(app.switch_page("pages/live.py").run())["transform"] == "auto"


def test_compare_leaves_out_what_cannot_run_and_says_why():
    app = opened("compare", image="camera", solver1="oamrf", solver2="tv")
    assert (labels(app, "compare"), link(app)["solver1"]) == (["Total variation"], "oamrf")
    assert "left out" in app.info[0].value
    assert labels(opened("compare", image="camera", solver1="oamrf"), "compare") == ["OA-MRF+"]


@pytest.mark.parametrize("page", ["live", "compare"])
def test_a_plug_in_joins_the_methods_and_its_options_may_change_while_set(page, tmp_path, monkeypatch):
    plugin = tmp_path / "mine.py"
    plugin.write_text("def denoise(image, sigma, width=2.0, twice=False):\n    return image\n", encoding="utf-8")
    monkeypatch.setitem(SOLVERS, "mine", "")  # so that it is removed afterwards
    del SOLVERS["mine"]
    add_plugin(plugin)
    assert labels(opened(page), page)[-1] == "mine"

    number = "1" * (page == "compare")
    app = opened(page, **{f"solver{number}": "mine", f"solver{number}.width": "-7", f"solver{number}.twice": "true"})
    if page == "compare":
        app.button("rival0.open").click().run()
    assert [box.value for box in app.number_input if box.label == "width"] == [-7]
    source = "from oamrf_core.options import option\ndef denoise(image, sigma, width=option(1, '', 0, 5)): return image"
    plugin.write_text(source, encoding="utf-8")
    assert not app.run().exception
    assert [box.value for box in app.number_input if box.label == "width"] == [1]
    assert not any("." in name for name in link(app))


def test_a_lecturers_own_folder_takes_the_place_of_our_lessons_and_its_faults_are_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("OAMRF_LESSONS", str(tmp_path))
    assert "no lessons" in opened("lessons").info[0].value
    ours = (APP_ROOT / "assets" / "lessons" / "2-which-transform.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(ours, encoding="utf-8")
    app = opened("lessons", lesson="3-neighbours")
    assert link(app) == {"lesson": "mine", "step": "1"}
    assert "Unknown lesson" in app.main.warning[0].value
    assert "no diagram" in app.sidebar.warning[0].value
