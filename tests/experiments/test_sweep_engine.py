"""The engine: the same rows however they are run, resuming, failures, and files that are not its own."""

import csv
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import psutil
import pytest
from PIL import Image
from threadpoolctl import threadpool_info

from oamrf_core import InputError, psnr, recover, simulate
from oamrf_core.experiments import workers
from oamrf_core.experiments.cases import Case
from oamrf_core.experiments.engine import run_cases
from oamrf_core.experiments.report.comparison import Comparison
from oamrf_core.experiments.sweep import sweep
from oamrf_core.experiments.sweep_axes import parse_values
from oamrf_core.gallery import gallery_image
from oamrf_core.options import Option
from oamrf_core.solvers.plugins import Plugin
from oamrf_core.solvers.plus.solver import OAMRFPlus
from oamrf_core.solvers.registry import SOLVERS

ROOT = Path(__file__).parents[2]
GRID = {"images": "digits", "count": 2, "size": 12, "solvers": ["oracle", "omp"], "rates": [0.4, 0.6], "seeds": [0, 1]}
TIMES = ["seconds", "cpu_seconds"]


def untimed(table):
    return table.drop(columns=TIMES)


def lines(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def serial():
    return sweep(**GRID, jobs=1)


def test_a_row_is_what_recover_gives(serial):
    row = serial.query("image == 'digit-1' and solver == 'omp' and rate == 0.6 and seed == 1").squeeze()
    truth = gallery_image("digit-1", 12)
    result = recover(simulate(truth, rate=0.6, seed=1), "omp")
    assert len(serial) == 16
    assert row["psnr_db"] == pytest.approx(psnr(result.image, truth), abs=1e-9)
    assert (row["iterations"], row["used_transform"]) == (result.iterations, result.transform)
    assert Comparison(serial).summary()["runs"].tolist() == [4] * 4


def test_processes_give_the_same_rows(serial):
    pd.testing.assert_frame_equal(untimed(sweep(**GRID, jobs=2)), untimed(serial), check_exact=True)


def test_workers_have_one_blas_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")

    def threads():
        return {"threads": max(library["num_threads"] for library in threadpool_info())}

    for jobs in (1, 2):
        assert run_cases([Case({}, threads)], ["threads"], jobs=jobs)["threads"].tolist() == [1]


def test_a_case_that_raises_or_kills_its_worker_is_a_row():
    def fragile(number):
        if number == 2:
            os._exit(1)
        return {"inverse": 1 / number}

    table = run_cases([Case({"number": n}, fragile, (n,)) for n in range(6)], ["inverse"], jobs=2)
    assert table["error"][0].startswith("ZeroDivisionError")
    assert "worker process died" in table["error"][2]
    assert table["inverse"][[1, 3, 4, 5]].tolist() == [1, 1 / 3, 1 / 4, 1 / 5]


def test_a_killed_sweep_resumes(tmp_path, serial):
    out = tmp_path / "table.csv"
    script = (
        "import os; from oamrf_core.experiments.sweep import sweep\n"
        f"sweep(**{GRID!r}, out={str(out)!r}, jobs=1, progress=lambda done, total: done == 5 and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 9
    before = lines(out)
    assert len(before) == 5
    with out.open("ab") as table:
        table.write(b"digits,digit-0,12x12,1.0,0.")
    seen = []
    resumed = sweep(**GRID, out=out, jobs=1, progress=lambda done, total: seen.append(done))
    assert seen == list(range(5, 17))
    assert lines(out)[:5] == before
    pd.testing.assert_frame_equal(untimed(resumed), untimed(serial), check_exact=True)


def test_workers_end_with_a_killed_sweep():
    script = (
        "import os, time; from oamrf_core.experiments.cases import Case\n"
        "from oamrf_core.experiments.workers import run_locally\n"
        "rows = run_locally([Case({}, lambda: {'pid': os.getpid()})], 2)\n"
        "print(next(rows)[1]['pid'], flush=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended)
    assert has_ended()


def test_a_wider_grid_keeps_the_rows_and_a_different_one_is_refused(tmp_path):
    out, grid = tmp_path / "table.csv", {"images": "digit-3", "size": 12, "solvers": "oracle", "jobs": 1}
    sweep(**grid, rates=0.5, out=out)
    first = lines(out)
    sweep(**grid, rates=[0.4, 0.5], out=out)
    assert lines(out)[1:] == first
    content = out.read_bytes()
    for change in ({"rates": 0.5}, {"rates": [0.4, 0.5], "snrs_db": 20}):
        with pytest.raises(InputError, match="other settings"):
            sweep(**grid, **change, out=out)
    assert out.read_bytes() == content


def test_rows_of_an_edited_solver_are_kept_but_not_mixed_in_unasked(tmp_path):
    package, out = tmp_path / "oamrf_core", tmp_path / "sweep.csv"
    shutil.copytree(ROOT / "oamrf_core", package, ignore=shutil.ignore_patterns("*.nb[ci]"))
    shutil.copytree(ROOT / "assets" / "gallery", tmp_path / "assets" / "gallery")

    def run_after_editing(file, *flags):
        with (package / file).open("a", encoding="utf-8") as source:
            source.write("EDITED = True\n")
        command = [sys.executable, "-m", "oamrf_core", "sweep", "--count=1", "--solver=oracle", "-j1", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    sweep(count=1, solvers="oracle", rates=0.4, out=out, jobs=1)
    assert run_after_editing("ui/shell.py", "--rate=0.4,0.5").returncode == 0
    before = lines(out)
    assert "--mix-code" in run_after_editing("solvers/base.py", "--rate=0.4,0.5,0.6").stderr
    assert lines(out) == before
    run_after_editing("ui/shell.py", "--rate=0.4,0.5,0.6", "--mix-code")
    *old, new = lines(out)
    assert old == before
    assert old[0]["code"] == old[1]["code"] != new["code"]


def test_rows_of_an_edited_function_are_not_mixed_in(tmp_path):
    def measure():
        return {"value": 1}

    run_cases([Case({}, measure)], ["value"], out=tmp_path / "t.csv", jobs=1)

    def measure():
        return {"value": 2}

    with pytest.raises(InputError, match="before an edit"):
        run_cases([Case({}, measure)], ["value"], out=tmp_path / "t.csv", jobs=1)


SOLVER = """
from dataclasses import dataclass
from types import SimpleNamespace
import numpy as np
from oamrf_core.options import option
from oamrf_core.solvers.base import Solver

def shrunk(x, amount):
    return np.sign(x) * np.maximum(np.abs(x) - amount, 0)

@dataclass(frozen=True)
class Mine(Solver):
    max_iter: int = option(5, "", 1, 99)
    amount: float = option(0.01, "", 0, 1)

    def init(self, system):
        return SimpleNamespace(x=np.zeros(system.D.shape[1]))

    def step(self, system, state):
        gradient = system.D.backward(system.y - system.D.forward(state.x))
        return SimpleNamespace(x=shrunk(state.x + 0.1 * gradient, self.amount))
"""


@pytest.fixture
def own_solver(monkeypatch):
    """Gives the class in ``source``, as a module that no other process can import."""

    def load(source=SOLVER):
        monkeypatch.setitem(sys.modules, "my_solver", module := ModuleType("my_solver"))
        exec(source, vars(module))
        return module.Mine

    return load


def test_solver_objects_run_in_other_processes_as_they_do_here(own_solver):
    mine = own_solver()
    solvers = [mine, mine(amount=0.2), OAMRFPlus(denoiser=lambda image, sigma: image.clip(0), max_iter=3)]
    table = sweep("digit-3", size=12, solvers=solvers, jobs=2)
    assert table["solver"].tolist() == ["Mine", "Mine", "oamrf-plus+<lambda>"]
    assert table["amount"][1] == 0.2
    problem = simulate(gallery_image("digit-3", 12))
    assert table["psnr_db"].tolist() == pytest.approx([psnr(recover(problem, s).image, problem.truth) for s in solvers])


def test_resuming_follows_the_solvers_own_code(tmp_path, own_solver):
    def resumed(source):
        seen, grid = [], {"images": "digit-3", "size": 12, "out": tmp_path / "t.csv", "jobs": 1}
        sweep(solvers=own_solver(source), **grid, progress=lambda done, total: seen.append(done))
        return seen[0]

    assert (resumed(SOLVER), resumed("# A comment changes nothing.\n" + SOLVER)) == (0, 1)
    for old, new in (("0.1 *", "0.2 *"), ("np.maximum", "np.minimum"), ("option(0.01", "option(0.02")):
        with pytest.raises(InputError, match="before an edit"):
            resumed(SOLVER.replace(old, new))


def test_two_solvers_of_one_name_need_names_of_their_own(own_solver):
    first, second = own_solver(), own_solver(SOLVER.replace("0.1 *", "0.2 *"))
    with pytest.raises(InputError, match="Two different solvers"):
        sweep("digit-3", solvers=[first, second])
    table = sweep("digit-3", size=12, solvers={"slow": first, "fast": second}, options={"fast.max_iter": 2}, jobs=1)
    assert table[["solver", "iterations"]].values.tolist() == [["slow", 5], ["fast", 2]]


def test_a_worker_with_other_code_gives_no_results(monkeypatch):
    monkeypatch.setattr(workers, "LIBRARY_CODE", "as loaded before an edit")
    assert "other code" in run_cases([Case({}, lambda: {"value": 1})], ["value"], jobs=2)["error"][0]


def test_another_image_of_the_same_name_is_not_mixed_in(tmp_path):
    picture, out = tmp_path / "=cmd,a.png", tmp_path / "table.csv"
    Image.fromarray(np.eye(8, dtype=np.uint8) * 255).save(picture)
    for _ in range(2):
        assert sweep(picture, solvers="oracle", out=out, jobs=1)["image"].tolist() == ["=cmd,a.png"]
    assert lines(out)[0]["image"] == "'=cmd,a.png"
    Image.fromarray(np.eye(8, dtype=np.uint8) * 200).save(picture)
    with pytest.raises(InputError, match="other settings or images"):
        sweep(picture, solvers="oracle", out=out, jobs=1)


@pytest.mark.parametrize("content", [b"my,notes\n1,2\n", b"\n", b"\x89PNG\0\xff" * 99, b'"' + b"x" * 200_000], ids=len)
def test_a_file_that_is_not_its_own_is_left_alone(tmp_path, content):
    out = tmp_path / "table.csv"
    out.write_bytes(content)
    with pytest.raises(InputError, match="not this sweep's table"):
        sweep("digit-3", solvers="oracle", out=out, jobs=1)
    assert out.read_bytes() == content


def test_a_table_is_csv_by_name(tmp_path):
    with pytest.raises(InputError, match="oamrf report"):
        sweep("digit-3", solvers="oracle", out=tmp_path / "t.tex", jobs=1)
    assert not list(tmp_path.iterdir())


def test_a_second_sweep_into_a_table_is_refused_until_the_first_ends(tmp_path):
    grid = {"images": "digit-3", "size": 12, "solvers": "oracle", "jobs": 1, "out": tmp_path / "t.csv"}

    def intrude(done, total):
        with pytest.raises(InputError, match="Another sweep is writing"):
            sweep(**grid, rates=[0.4, 0.5, 0.6])

    sweep(**grid, rates=[0.4, 0.5], progress=intrude)
    first = lines(grid["out"])
    sweep(**grid, rates=[0.4, 0.5, 0.6])
    assert lines(grid["out"])[:-1] == first


def test_each_kind_of_sensing_gets_its_own_parameters_and_the_noise_asked_for():
    given = {"views": [4, 8], "sigma": 1.0, "photons": 1e5, "bits": [0, 6]}
    table = sweep("face-1", size=12, solvers="least-squares", sensing=["tomography", "blur"], **given, jobs=1)
    assert table.groupby("sensing").size().to_dict() == {"tomography": 4, "blur": 2}
    assert table["rate"].isna().all()
    truth = gallery_image("face-1", 12)
    problem = simulate(truth, sensing="tomography", views=8, photons=1e5, bits=6)
    row = table.query("views == 8 and bits == 6").squeeze()
    assert row["psnr_db"] == pytest.approx(psnr(recover(problem, "least-squares").image, truth))
    assert table["psnr_db"].nunique() == 6


def test_failed_cases_and_lost_arrays_run_again(tmp_path):
    calls = []

    def flaky(number):
        calls.append(number)
        if calls == [0]:
            raise InputError("Not yet.")
        return {"value": number, "map": np.full(3, number)}

    def run():
        cases = [Case({"n": n}, flaky, (n,)) for n in range(3)]
        return run_cases(cases, ["value"], ["map"], out=tmp_path / "t.csv", jobs=1)

    first = run()
    assert first["error"].tolist() == ["Not yet.", "", ""]
    (tmp_path / "t-arrays" / f"{first['case'][1]}.npz").write_bytes(b"damaged")
    assert np.array(run()["map"].tolist())[:, 0].tolist() == [0, 1, 2]
    assert calls == [0, 1, 2, 0, 1]


def test_options_go_to_the_solvers_that_have_them():
    options = {"omp.max_iter": [2, 3], "max_iter": 1, "tol": 0}
    table = sweep("digit-3", size=12, solvers=["omp", "lasso"], options=options, jobs=1)
    assert table[["solver", "max_iter", "iterations"]].values.tolist() == [
        ["omp", 2, 2],
        ["omp", 3, 3],
        ["lasso", 1, 1],
    ]


@pytest.mark.parametrize(
    "bad",
    [
        {"solvers": "nope"},
        {"transforms": "nope"},
        {"images": "nope"},
        {"rates": -1},
        {"rates": []},
        {"size": 0},
        {"size": 10**6},
        {"jobs": 0},
        {"options": {"nope": 1}},
        {"nope": 1},
        {"rate": 0.5},
        {"views": 8},
        {"photons": 0},
        {"solvers": [len]},
        {"options": {"max_iter": 0}},
        {"seeds": range(1000), "rates": np.linspace(0.1, 1, 1000)},
    ],
    ids=lambda bad: "-".join(bad),
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, bad):
    with pytest.raises(InputError):
        sweep(**{"solvers": "omp", **bad}, out=tmp_path / "table.csv")
    assert not list(tmp_path.iterdir())


def test_values_are_lists_or_ranges():
    rate = Option(0.3, "", 0, 1)
    assert parse_values("rate", "0.1:0.4:0.1, 0.3,1", rate) == [0.1, 0.2, 0.3, 0.4, 1.0]
    for text in ("", "2", "x", "0.1:0.1:0.5", "0:1", "0:1:1e-9", "0:inf:1", "nan"):
        with pytest.raises(InputError):
            parse_values("rate", text, rate)


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler on loopback, and its two worker processes."""
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=quiet) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--nthreads", "1"]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--local-directory", str(tmp_path)]
        environment = {**os.environ, "PYTHONPATH": str(ROOT)}
        workers = [psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            wait_for(lambda: len(local.scheduler.workers) == 2)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                worker.wait()


def test_a_cluster_gives_the_same_rows_though_a_worker_is_stopped(cluster, serial, own_solver, monkeypatch):
    address, workers = cluster

    def stop_one(done, total):
        if done == 1:
            workers[0].kill()

    monkeypatch.setitem(SOLVERS, "ista", Plugin(ROOT / "examples" / "ista.py"))
    monkeypatch.setitem(SOLVERS, "shrink", Plugin(ROOT / "examples" / "dct_shrink.py"))
    own = {"images": "digit-3", "size": 12, "solvers": [own_solver(), "ista", "shrink"]}  # no worker can import these
    assert sweep(**own, scheduler=address)["psnr_db"].tolist() == sweep(**own, jobs=1)["psnr_db"].tolist()
    table = sweep(**GRID, scheduler=address, progress=stop_one)
    assert workers[0].wait() != 0
    pd.testing.assert_frame_equal(untimed(table), untimed(serial), check_exact=True)
