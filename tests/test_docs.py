"""Every example in the docs runs, and every link leads somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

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
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
