"""``oamrf report``: its statistics against SciPy's, its files, and text that must stay text."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from typer.testing import CliRunner

from oamrf_core import InputError
from oamrf_core.cli.app import app
from oamrf_core.experiments.labels import axis_places
from oamrf_core.experiments.markup import latex_table
from oamrf_core.experiments.report.comparison import Comparison, read_table, troubles
from oamrf_core.experiments.report.writing import write_report

RELEASED = Path(__file__).parents[1] / "released" / "sweep.csv"
HOSTILE = r"$\input{x}$ <b>50%</b> a|b_c & [d](e)"


def table_of(solvers=("omp", "lasso"), images=5, **axes):
    """Scores in which images differ far more than methods do, as real ones do."""
    levels = {"image": [f"i{n}" for n in range(images)], "seed": [0, 1, 2], **axes, "solver": solvers}
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    rng = np.random.default_rng(0)
    score = (
        20 + 3 * table["image"].str[1:].astype(int) + (table["solver"] != solvers[0]) + rng.normal(0, 0.2, len(table))
    )
    return table.assign(shape="8x8", psnr_db=score, status="converged", error="")


def test_intervals_are_over_images_and_differences_are_paired():
    comparison = Comparison(table := table_of())
    by_image = table.pivot_table("psnr_db", "image", "solver")
    mean = comparison.means("psnr_db").set_index("solver").loc["omp"]
    assert mean[["low", "high"]].tolist() == pytest.approx(
        scipy.stats.ttest_1samp(by_image["omp"], 0).confidence_interval()
    )
    gain = comparison.differences("psnr_db", comparison.baseline()).squeeze()
    paired = scipy.stats.ttest_rel(by_image["lasso"], by_image["omp"]).confidence_interval()
    assert gain[["low", "high"]].tolist() == pytest.approx(paired)
    assert (gain["solver"], gain["n"], mean["n"]) == ("lasso", 5, 5)
    assert Comparison(table_of(images=1)).means("psnr_db")["n"].tolist() == [3, 3]


def test_a_failed_run_loses_its_pair_and_a_doubtful_one_still_counts():
    table = table_of()
    table.loc[table.eval("image == 'i4' and solver == 'omp'"), ["psnr_db", "error"]] = np.nan, "No memory."
    table.loc[1, "status"] = "diverged"
    comparison = Comparison(table)
    gain = comparison.differences("psnr_db", comparison.baseline("omp")).squeeze()
    assert (gain["n"], gain["mean"]) == (4, pytest.approx(1, abs=0.3))
    assert comparison.counts().to_dict("list") == {"runs": [12, 15], "doubtful": [0, 1], "failed": [3, 0]}
    assert [line.removeprefix("The means include runs that ") for line in troubles(table)] == [
        "warned of a wrong picture: 1 diverged.",
        "3 failed: No memory.",
    ]


def test_an_option_is_a_condition_only_if_every_solver_goes_through_it():
    table = table_of(rate=[0.2, 0.4]).merge(pd.DataFrame({"transform": ["dct", "db2"]}), how="cross")
    table["weight"] = np.where(table["solver"] == "lasso", table["seed"] % 2, np.nan)
    comparison = Comparison(table)
    assert (comparison.conditions, comparison.methods) == (["rate", "transform"], ["solver", "weight"])


def test_the_command_reads_a_released_table_however_it_was_saved(tmp_path):
    pd.read_csv(RELEASED).to_csv(tmp_path / "excel.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "excel.csv"), read_table(RELEASED))
    command = ["report", str(RELEASED), "--measure", "psnr_db", "--baseline", "lasso", "-o", str(tmp_path)]
    CliRunner().invoke(app, command, catch_exceptions=False)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "| 0.5 | OMP | 46.13 | 1 | 1 |" in text
    assert "| 0.6 | OMP | +21.57 | 1 |" in text
    assert r"0.5 & Lasso & 22.73 & 1 & 1 \\" in (tmp_path / "means.tex").read_text(encoding="utf-8")
    assert (tmp_path / "psnr_db-differences.pdf").read_bytes().startswith(b"%PDF")
    assert {"M/N", "PSNR (dB)", "OMP", "Lasso"} <= set(ElementTree.parse(tmp_path / "psnr_db.svg").getroot().itertext())


def test_users_text_stays_text_and_their_files_stay_theirs(tmp_path):
    table = table_of((HOSTILE, "_x\x07"), images=2, set=[HOSTILE, "b"])
    table.loc[table["solver"] == HOSTILE, "psnr_db"] = np.inf
    for _ in range(2):
        write_report(table, tmp_path)
    assert {HOSTILE, "_x"} <= set(ElementTree.parse(tmp_path / "psnr_db.svg").getroot().itertext())
    latex = r"\$\textbackslash{}input\{x\}\$ \textless{}b\textgreater{}50"
    latex += r"\%\textless{}/b\textgreater{} a\textbar{}b\_c \& {[}d](e)"
    assert rf"b & {latex} & $\infty$ & 2" in (tmp_path / "means.tex").read_text(encoding="utf-8")
    assert r"| \$\\input{x}\$ \<b\>50%\</b\> a\|b\_c \& \[d\](e) |" in (tmp_path / "report.md").read_text(
        encoding="utf-8"
    )
    (tmp_path / "means.tex").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="was not written by oamrf report"):
        write_report(table, tmp_path)
    assert (tmp_path / "means.tex").read_text(encoding="utf-8") == "mine"


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", b"\x89PNG\0\xff", RELEASED.read_bytes().replace(b"46.1", b"x")], ids=len
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=r"t\.csv"):
        read_table(tmp_path / "t.csv")


def test_a_long_latex_table_keeps_every_row_over_several_pages():
    latex = latex_table(pd.DataFrame({"row": [f"r{n}" for n in range(81)]}), 1, "Caption", "tab:a")
    assert re.findall(r"^r(\d+) ", latex, re.M) == [str(n) for n in range(81)]
    assert (latex.count(r"\begin{table}"), latex.count(r"\resizebox"), latex.count(r"\label")) == (3, 3, 1)


def test_values_off_the_scale_stand_beside_it():
    assert axis_places([0, 0.01, 1, 100]) == ([0.001, 0.01, 1, 100], True)
    assert axis_places([10, 50, np.inf]) == ([10, 50, 60], False)
    assert not axis_places(list(range(1, 41)))[1]
