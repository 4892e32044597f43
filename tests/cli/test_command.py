"""The command, run as a user runs it."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.linalg
from PIL import Image

import oamrf_core as oa
from oamrf_core._support.paths import APP_ROOT
from oamrf_core.cli import main, recover, simulate
from oamrf_core.gallery import gallery_image, training_images
from oamrf_core.options import options_of
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import SOLVERS, solver_class
from tests.files.bench import simulated_bench

IMAGE = gallery_image("small-camera", 24)[:20]


@pytest.fixture
def oamrf(tmp_path, monkeypatch, capsys):
    """Runs a line in a folder that holds photo.png and bench.npz, checks its status, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.uint8(np.rint(255 * IMAGE))).save("photo.png")
    A = np.random.default_rng(0).integers(2, size=(200, IMAGE.size), dtype=np.uint8)
    np.savez("bench.npz", A=A, y=A @ IMAGE.ravel(), shape=IMAGE.shape, other=A[::-1])

    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *more])
        out, err = capsys.readouterr()
        assert stopped.value.code == status, err
        return err if status else out

    return run


@pytest.mark.parametrize(("file", "more"), [("p.npz", ""), ("p.mat", ""), ("p.mat", "--sensing fourier --dense")])
def test_simulate_then_recover_is_the_library_s_answer(oamrf, file, more):
    oamrf(f"simulate photo.png --rate 0.4 --snr 35 -o {file} {more}")
    said = oamrf(f"recover --max-iter 7 {file} --solver lasso --transform dct --tol=0 -o out.npy")
    problem = oa.simulate(IMAGE, 0.4, 35, "fourier" if more else "bernoulli")
    expected = oa.recover(problem, "lasso", "dct", max_iter=7, tol=0).image
    assert np.load("out.npy") == pytest.approx(expected, abs=1e-4)
    assert "after 7 iterations" in said
    assert f"PSNR {oa.psnr(expected, IMAGE):.2f} dB" in said


def test_without_a_true_image_the_held_out_check_replaces_psnr(oamrf):
    said = oamrf("recover bench.npz -o out.png")
    assert oa.psnr(oa.load_image("out.png"), IMAGE) > 20
    assert "A and y belong together" in said
    assert "Black is 0 and white is 1" in said
    assert "PSNR" not in said
    assert "do not seem to belong together" in oamrf("recover bench.npz --a-name other -o out.png")
    assert "Held-out" not in oamrf("recover bench.npz --no-check -o out.png")


def test_check_ranks_solvers(oamrf):
    rows = re.findall(r"^(\S+) +\S+ +(\d\.\d+)$", oamrf("check bench.npz --solvers lasso,oamrf-plus"), re.M)
    assert [name for name, _ in rows] == ["oamrf-plus", "lasso"]
    assert float(rows[0][1]) < float(rows[1][1])


def test_y_in_a_spreadsheet_and_patterns_from_matlab(oamrf):
    bench = np.load("bench.npz")
    scipy.io.savemat("patterns.mat", {"P": bench["A"].reshape(-1, 20, 24).swapaxes(1, 2).reshape(200, -1)})
    Path("y.csv").write_text("Volt\n" + "\n".join(map(str, bench["y"])).replace(".", ","), encoding="utf-8")
    oamrf("recover y.csv --matrix patterns.mat --shape 20x24 --no-check -o out.mat")
    assert oa.psnr(scipy.io.loadmat("out.mat")["image"], IMAGE) > 20
    assert "give --shape as 20x24, 24x20" in oamrf("recover y.csv --matrix patterns.mat -o out.mat", status=2)


@pytest.mark.parametrize(
    ("kind", "output"),
    [("hadamard --pairs --scale 3", "shown"), ("hadamard-zigzag", "shown"), ("fourier-3step --scale 4", "shown.zip")],
)
def test_patterns_go_out_to_a_bench_with_a_dark_level_and_the_scene_comes_back(oamrf, kind, output):
    scene = gallery_image("camera", 32)
    oamrf(f"patterns --sensing {kind} --shape 32x32 --rate 0.4 -o {output}")
    np.savetxt("readings.csv", simulated_bench(Path(output), scene))
    said = oamrf(f"recover readings.csv --matrix {output} -o out.npy --error-bars bars.npy")
    assert oa.psnr(np.load("out.npy"), scene) > 25
    assert np.load("bars.npy") == pytest.approx(oa.recover(oa.load_problem("readings.csv", matrix=output)).std)
    assert "A and y belong together" in said
    if "fourier" not in kind:
        assert f"held-out error: {kind.split()[0]} " in oamrf("recover readings.csv --shape 32 --no-check -o found.npy")
        assert np.load("found.npy") == pytest.approx(np.load("out.npy"))


def test_a_dark_level_in_doubt_gives_both_pictures_until_it_is_set(oamrf):
    scene = gallery_image("camera", 16)
    np.savetxt("y.txt", (scipy.linalg.hadamard(256) > 0) @ scene.ravel() + 40)
    line = "recover y.txt --sensing hadamard-natural --shape 16 --no-check"
    assert "--dark-level settles it" in oamrf(f"{line} -o auto.npy")
    oamrf(f"{line} --dark-level 40 -o given.npy")
    oamrf(f"{line} --dark-level none -o none.npy")
    assert oa.psnr(np.load("given.npy"), scene) > 35
    assert oa.psnr(np.load("auto.npy"), scene) > 35
    assert np.load("none.npy")[0, 0] > np.load("auto.npy")[0, 0]
    assert np.load("auto-alternative.npy") == pytest.approx(np.load("none.npy"))
    assert [path.name for path in Path().glob("*alternative*")] == ["auto-alternative.npy"]


def test_training_images_reach_the_solver(oamrf):
    training = training_images(None, IMAGE.shape)[:40]
    np.save("training.npy", training)
    oamrf("recover bench.npz --solver lasso --transform pca --training training.npy --no-check -o out.npy")
    expected = oa.recover(oa.load_problem("bench.npz"), "lasso", "pca", training=training)
    assert np.load("out.npy") == pytest.approx(expected.image)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recover [bold]:smile:.npz -o out.png", "Cannot open [bold]:smile:.npz"),
        ("recover \x1b[2J.npz -o out.png", r"Cannot open \x1b[2J.npz"),
        ("recover photo.png -o out.png", "holds a single picture"),
        ("recover bench.npz", "Missing option"),
        ("recover bench.npz bench.npz -o out.png", "Give one file"),
        ("recover bench.npz -o out.jpg", "end its name with"),
        ("recover bench.npz -o nowhere/out.png", "does not exist"),
        ("recover bench.npz --matrix photo.png -o ./photo.png", "is an input"),
        ("recover bench.npz --training . -o photo.png", "is an input"),
        ("recover bench.npz --shape 20by24 -o out.png", "HEIGHTxWIDTH"),
        ("recover bench.npz --shape 9x9 -o out.png", "the patterns have 480"),
        ("recover bench.npz --solver [/] -o out.png", "Unknown solver '[/]'"),
        ("recover bench.npz --solver oracle -o out.png", "needs the true image"),
        ("recover bench.npz --transform bior4.4 -o out.png", "bior4.4"),
        ("recover bench.npz --max-iter -3 -o out.png", "--max-iter cannot be -3; give a whole number"),
        ("recover bench.npz --maxiter 3 -o out.png", "which takes --max-iter"),
        ("recover bench.npz --dark-level dim -o out.png", "write auto, none, or its value"),
        ("recover bench.npz --sensing walsh -o out.png", "hadamard-sequency"),
        ("recover bench.npz --solver lasso --error-bars bars.npy -o out.png", "lasso gives no error bars"),
        ("recover bench.npz --error-bars out.png -o out.png", "would overwrite the image"),
        ("patterns -o .", "is no empty folder"),
        ("patterns --sensing radial -o shown", "hadamard-cake"),
        ("patterns --shape 1024 -o shown", "over the limit"),
        ("simulate photo.png --rate nan -o p.npz", "rate cannot be"),
        ("simulate photo.png --rate [/] -o p.npz", "Invalid value for '--rate'"),
        ("simulate photo.png --size 2000 -o p.npz", "over the limit"),
        ("simulate bench.npz -o bench.npz", "is an input"),
        ("simulate digit-12 -o p.npz", "digit-3"),
        ("check bench.npz --solvers oracle", "needs the true image"),
        ("solvers best", "Unknown solver"),
        ("recovre", "No such command"),
    ],
)
def test_bad_input_gets_one_plain_line_and_changes_nothing(oamrf, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (said,) = oamrf(line, status=2).splitlines()
    assert message in said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_every_solver_s_options_are_listed_and_none_is_hidden_by_a_flag_of_the_command(oamrf):
    for name in SOLVERS:
        options, said = options_of(solver_class(name)), oamrf(f"solvers {name}")
        assert all(f"--{option.replace('_', '-')}" in said for option in options)
        assert not set(options) & set(inspect.signature(recover.recover).parameters)
    assert set(SOLVERS) <= set(oamrf("solvers").split())


def test_simulate_has_the_library_s_defaults():
    default = {name: entry.default for name, entry in inspect.signature(simulate.simulate).parameters.items()}
    assert Acquisition(*(default[name] for name in ("rate", "snr", "sensing", "seed"))) == Acquisition()


@pytest.mark.parametrize("words", [[], ["recover"], ["sweep"]])
def test_help_loads_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "oamrf_core", *words, "--help"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=True, cwd=APP_ROOT)
    assert "Usage" in done.stdout
    assert not re.findall(r"\| +(numpy|scipy|numba|pandas|streamlit)$", done.stderr, re.M)


def test_tables_survive_a_narrow_console_with_an_old_encoding():
    environment = {**os.environ, "COLUMNS": "40", "PYTHONIOENCODING": "cp437"}
    command = [sys.executable, "-m", "oamrf_core", "recover", "--help"]
    assert b"Usage" in subprocess.check_output(command, env=environment, cwd=APP_ROOT)
