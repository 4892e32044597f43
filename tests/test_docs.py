"""Every example in the docs runs, and every link leads somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from docs import make_options
from oamrf_core import solvers
from oamrf_core.cli.app import app
from oamrf_core.experiments.sweep import sweep
from oamrf_core.solvers.registry import SOLVERS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Python blocks, and the `oamrf` lines of shell blocks apart from those that start the app, in order."""
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        if language == "python":
            yield language, block
        else:
            for words in (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines()):
                if words[:1] == ["oamrf"] and words[1:] and not words[1].startswith(("app", "--share", "--port")):
                    yield language, words[1:]


@pytest.mark.parametrize("page", [page for page in PAGES if list(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    names = {"__name__": "__main__"}
    for language, example in examples(page):
        if language == "python":
            exec(compile(example, page.name, "exec"), names)
        else:
            done = subprocess.run([sys.executable, "-m", "oamrf_core", *example], capture_output=True, check=False)
            assert done.returncode == 0, (example, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def is_there(file, anchor):
        target = page.parent / file if file else page
        if not (anchor and target.exists()):
            return target.exists()
        headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.M)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not is_there(*link)] == []


def test_the_options_page_matches_the_declarations():
    written = make_options.PAGE.read_text(encoding="utf-8")
    assert written == make_options.page(re.findall(r"^### (.+)", written, re.M)), "run python -m docs.make_options"


def test_the_example_solver_needs_only_its_file_and_its_line(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "ista.py", tmp_path)
    monkeypatch.setattr(solvers, "__path__", [*solvers.__path__, str(tmp_path)])
    monkeypatch.setitem(SOLVERS, "ista", "ista.ISTA")

    table = sweep("digit-4", solvers="ista", rates=0.7, options={"threshold": [0.0, 0.05]}, jobs=1)
    assert table.psnr_db[1] > table.psnr_db[0] + 5
    assert "threshold" in CliRunner().invoke(app, ["solvers", "ista"]).output
    live = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    live.query_params["solver"] = "ista"
    live.session_state["Options of the method"] = True
    live.run()
    assert not live.exception
    assert "threshold" in [widget.label for widget in live.select_slider]
