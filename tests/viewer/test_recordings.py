"""Recordings: their frames and extras, and the files made from them."""

import codecs
import csv
import io
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import oamrf_core as oa
from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method, Scene
from oamrf_core.files.results import display_levels
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.convex.tv import TotalVariation
from oamrf_core.solvers.registry import solver_class
from oamrf_core.viewer import exports
from oamrf_core.viewer.frames import MOST_FRAMES, graph_layer, kept_iterations, map_layer
from oamrf_core.viewer.packets import whole_packet
from oamrf_core.viewer.panels import check_panels
from oamrf_core.viewer.recorder import describe_methods, record
from oamrf_core.viewer.recording import Layer
from oamrf_core.viewer.run_file import read_run_file, run_file_bytes
from oamrf_core.viewer.sources import Source

SCENE = Scene("digit-5", 16, Acquisition(0.5, seed=3))
METHODS = [Method("oamrf", "haar", (("max_iter", 6),)), Method("tv")]


def values(layer):
    return layer.values.astype(float) * layer.scale


@pytest.fixture(scope="module")
def recording():
    return record(Source.simulated(SCENE), METHODS)


def test_frames_hold_what_the_solver_gave(recording):
    stepped, baseline = recording.tracks
    assert ["std" in frame.layers for frame in stepped.frames] == [False] * 5 + [True]  # they would slow the run
    bars = {frame.iteration: frame for frame in (*recording.extras["bars"].frames, stepped.frames[-1])}
    for frame, result in zip(stepped.frames, METHODS[0].iterate(SCENE.measure()), strict=True):
        assert values(frame.layers["image"]) == pytest.approx(result.image.ravel(), abs=1e-6)
        assert frame.psnr == pytest.approx(oa.psnr(result.image, SCENE.truth()))
        assert bars[frame.iteration].coverage == pytest.approx(
            np.mean(abs(result.image - SCENE.truth()) <= 1.645 * result.std), abs=0.01
        )
        assert values(bars[frame.iteration].layers["std"]) == pytest.approx(result.std.ravel(), rel=1e-3, abs=1e-6)
        shown = {name: values(layer) for name, layer in frame.layers.items()}
        assert shown["scales"] * shown["support"] == pytest.approx(result.coefficients.ravel(), rel=3e-3, abs=1e-4)
        for name in result.maps.keys() - {"scales", "variance"}:
            exact = result.maps[name]
            assert values(frame.layers[name]) == pytest.approx(exact.ravel(), rel=1e-3, abs=1e-9 * abs(exact).max())
    assert stepped.state == "iteration limit"
    assert list(baseline.frames[-1].layers) == ["image"]


def test_maps_are_in_the_image_s_units():
    problem = SCENE.measure()
    brighter = oa.Problem(problem.A, 100 * problem.y, problem.shape)
    dim, bright = (record(one, METHODS[:1], without=["bars"]).tracks[0].frames[-1] for one in (problem, brighter))
    for name, factor in {"support": 1, "scales": 100, "variance": 100**2}.items():
        assert bright.layers[name].reach == pytest.approx(factor * dim.layers[name].reach, rel=1e-3)


def test_the_first_frame_has_the_equations_that_ran_if_they_are_others():
    class Changing(solver_class("oamrf")):
        def phases_used(self, state):
            return tuple(replace(phase, equation="another") for phase in self.phases)

    for solver, equations in (
        (Method("ta-mrf", options=(("max_iter", 2),)), set()),
        (Changing(max_iter=2), {"another"}),
    ):
        saved = run_file_bytes(record(SCENE.measure(), [solver], without=["split", "decay"]))
        assert {phase.equation for phase in read_run_file(saved).tracks[0].frames[0].phases} == equations


def test_only_a_support_of_coefficients_is_scored(recording):
    edges = record(SCENE.measure(), ["tv"], without=["split", "decay"]).tracks[0].frames[-1]
    assert "support" in edges.layers
    assert edges.f1 is None
    assert 0 < recording.tracks[0].frames[-1].f1 <= 1


def test_the_extras_agree_with_the_pseudoinverse(recording):
    problem, layers = SCENE.measure(), recording.extras["measured"].frames[0].layers
    inverse = np.linalg.pinv(problem.A)
    assert values(layers["naive"]) == pytest.approx(inverse @ problem.y, abs=2e-3)
    assert values(layers["pattern 17"]) == pytest.approx(problem.A[16])
    assert values(layers["y"]) == pytest.approx(problem.y)
    error = values(recording.tracks[0].frames[2].layers["image"]) - problem.truth.ravel()
    seen = values(recording.extras["split"].frames[2].layers["measured_error"])
    assert seen == pytest.approx(inverse @ problem.A @ error, abs=0.02 * abs(seen).max())


@pytest.mark.parametrize("sensing", ["pixels", "radial", "hadamard", "tomography", "downsample"])
@pytest.mark.parametrize("colour", [False, True])
def test_structured_sensing_has_a_picture_that_survives_a_run_file(sensing, colour):
    scene = Scene("astronaut", 16, Acquisition(0.4, sensing=sensing), colour)
    saved = run_file_bytes(record(Source.simulated(scene), ["least-squares"]))
    (frame,) = read_run_file(saved).extras["measured"].frames
    caption = frame.captions["measured"]
    assert frame.layers["unmeasured"].values.size == caption.height * caption.width
    assert frame.layers["naive"].values.size == scene.truth().size


def test_solver_objects_are_recorded_and_told_apart():
    @dataclass(frozen=True)
    class Mine(TotalVariation):
        """A method of one's own."""

    problem = oa.Problem(SCENE.measure().A, SCENE.measure().y, (16, 16))
    tracks = record(problem, [Mine(max_iter=3), Mine, "oracle"], layout="compare").tracks
    assert [track.about.label for track in tracks[:2]] == ["Mine · max_iter=3", "Mine"]
    assert (len(tracks[0].frames), tracks[2].state) == (3, "failed")


def test_the_equations_shown_are_those_of_the_options_that_run():
    usual, printed = describe_methods([Method("oamrf"), Method("oamrf", options=(("updates", "printed"),))])
    assert {phase.equation for phase in usual.phases} != {phase.equation for phase in printed.phases}


def test_a_film_has_every_picture_on_the_grey_scale_of_the_saved_one():
    simulated = SCENE.measure()
    problem = oa.Problem(simulated.A, np.outer([100, 300, 200], simulated.y), (16, 16))
    film, result = record(problem, ["tv"]), oa.recover(problem, "tv")
    pictures = [values(frame.layers["image 0"]) for frame in film.extras["film"].frames]
    assert np.array(pictures) == pytest.approx(result.image.reshape(3, -1), rel=1e-3, abs=1e-3)
    assert (film.heading.pictures, film.tracks[0].frames[-1].levels) == (3, display_levels(result.image))


@pytest.mark.parametrize("edges", [[[0, 1], [5, 1], [5, 6], [3, 4], [15, 11]], [[k, k // 4] for k in range(1, 16)]])
def test_a_graph_survives_packing(edges):
    layer = graph_layer(np.array(edges), 16)
    by_bits = [[i, i + o] for i in range(16) for bit, o in enumerate(layer.offsets) if layer.values[i] >> bit & 1]
    assert sorted(by_bits or layer.values.reshape(-1, 2).tolist()) == sorted(edges)


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_small_values_keep_their_digits_beside_large_ones(scale):
    exact = scale * np.array([1e6, -0.123, 0.0, 7.0])
    assert values(map_layer(exact)) == pytest.approx(exact, rel=1e-3, abs=0)


@pytest.mark.parametrize(("budget", "most"), [(0, 4), (32 * 100 * 20, 20), (10**9, MOST_FRAMES)])
def test_stored_frames_are_bounded_and_start_with_every_iteration(budget, most):
    kept = kept_iterations(Layer(np.zeros(100, np.float32)), 100, budget)
    assert len(kept) == most - 1  # the last iteration is stored too
    assert set(range(1, most // 2)) <= kept


def test_all_methods_store_the_same_iterations_whatever_their_limits():
    methods = [Method("lasso", "identity", (("max_iter", limit), ("tol", 0.0))) for limit in (250, 900)]
    short, long = (
        {f.iteration for f in track.frames} for track in record(SCENE.measure(), methods, without=["split"]).tracks
    )
    assert len(short) < 250
    assert short - {250} == {iteration for iteration in long if iteration < 250}


@pytest.mark.parametrize(("name", "layout"), [("estimat", "live"), ("estimate-2", "live"), ("unary", "compare")])
def test_a_panel_that_the_page_lacks_is_refused(name, layout):
    check_panels(["truth", "estimate-1", "unary", "measurements"], METHODS, "live")
    with pytest.raises(InputError, match=name):
        check_panels([name], METHODS, layout)


def test_an_animation_keeps_its_greys_beside_colours(rng):
    sheet = np.concatenate(
        [np.broadcast_to(np.arange(256)[:, None], (40, 256, 3)), rng.integers(256, size=(40, 64, 3))], 1
    )
    strip = io.BytesIO()
    Image.fromarray(sheet.astype(np.uint8)).save(strip, "PNG")
    shown = np.asarray(Image.open(io.BytesIO(exports.animation_gif(strip.getvalue(), 2, 100))).convert("RGB"))
    errors = abs(shown - sheet[:20])
    assert errors[:, :256].max() <= 1
    assert errors[:, 256:].mean() < 25


def test_a_released_run_file_gains_what_the_viewer_now_reads():
    old = read_run_file((Path(__file__).parents[1] / "released" / "run.npz").read_bytes())
    assert (old.tracks[0].about.solver, old.heading.levels) == ("oamrf", (0, 1))
    assert whole_packet(read_run_file(run_file_bytes(old))) == whole_packet(old)


def test_users_text_stays_text_in_tables_and_the_replay(recording):
    text = "=1+1</script><b>"
    track = replace(recording.tracks[0], about=replace(recording.tracks[0].about, label=text))
    hostile = replace(recording, heading=replace(recording.heading, title=text), tracks=(track,))
    rows = list(csv.DictReader(io.StringIO(exports.curves_csv(hostile).decode("utf-8-sig"))))
    assert [float(row["psnr_db"]) for row in rows] == pytest.approx([frame.psnr for frame in track.frames])
    assert exports.results_csv(hostile).startswith(codecs.BOM_UTF8)
    assert not rows[0]["method"].startswith("=")
    assert b"</script><b>" not in exports.replay_html(hostile)


def test_a_run_file_reopens_as_it_was(recording):
    reopened = read_run_file(run_file_bytes(recording))
    assert whole_packet(reopened) == whole_packet(recording)


def tampered(recording, change):
    arrays = dict(np.load(io.BytesIO(run_file_bytes(recording))))
    manifest = json.loads(arrays["manifest"].item())
    change(manifest, arrays)
    file = io.BytesIO()
    np.savez_compressed(file, **arrays | {"manifest": np.array(json.dumps(manifest).encode())})
    return file.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(version=3), "newer than version 2"),
        (lambda manifest, _: manifest["recording"]["heading"].update(width=17), "damaged"),
        (lambda manifest, _: manifest["recording"]["heading"].update(title=["a"]), "damaged"),
        (lambda manifest, _: manifest["recording"]["tracks"][0]["frames"][0].update(psnr=float("nan")), "damaged"),
        (lambda manifest, _: manifest["recording"].update(tracks=[]), "damaged"),
        (lambda _, arrays: arrays.pop("layer1"), "damaged"),
        (lambda _, arrays: arrays.update(truth=np.array([{}] * 256, object)), "damaged"),
        (lambda _, arrays: arrays.update(padding=np.zeros(100 * 2**20, np.uint8)), "over the limit"),
    ],
)
def test_a_bad_run_file_is_refused(recording, change, message, monkeypatch):
    monkeypatch.setenv("OAMRF_SHARE", "1")
    with pytest.raises(InputError, match=message):
        read_run_file(tampered(recording, change))


def test_other_files_are_not_taken_for_run_files(recording):
    for content in (b"", b"not an archive", run_file_bytes(recording)[:-200]):
        with pytest.raises(InputError, match="not a run file"):
            read_run_file(content)
