"""Pages that stand alone: the course site, and a notebook that was exported."""

import subprocess
import sys

import pytest

from oamrf_core.viewer.lesson_files import read_lessons
from oamrf_core.viewer.site.pages import write_site
from tests.browser.harness import ROOT

expect = pytest.importorskip("playwright.sync_api").expect

LESSON = """
title = "Few <b>readings</b>"
introduction = "We measure $y = Ax$."
[[steps]]
question = "Will it work?"
choices = ["Yes", "No"]
answer = 1
link = "?image=digit-4&size=16&rate=0.5&mark.x=0.2&mark.contrast=0.5&solver=omp&transform=identity&baselines=lasso"
panels = ["truth", "estimate", "baselines"]
explanation = "The digit is **sparse**."
"""


def test_a_question_on_a_phone_from_a_file(page, tmp_path):
    (tmp_path / "week #1.toml").write_text(LESSON, encoding="utf-8")
    write_site(read_lessons(tmp_path)[0], tmp_path / "site")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "site" / "index.html").as_uri())
    page.get_by_role("link", name="Few <b>readings</b>").click()
    expect(page.get_by_text("The digit is sparse")).to_be_hidden()

    page.get_by_role("button", name="No", exact=True).press("Enter")
    expect(page.get_by_text("Not quite. The answer: “Yes”.")).to_be_visible()
    viewer = page.locator(".viewer")
    expect(viewer).to_contain_text("128")
    expect(viewer.locator("canvas").first).to_be_visible()
    page.get_by_role("slider", name="M/N").press("ArrowLeft")
    expect(page.locator(".viewer[data-scene*='M/N 0.35']")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Mark kept")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.reload()
    expect(page.locator(".viewer[data-scene*='M/N 0.5']")).to_be_visible()


def test_the_example_notebook_runs_and_its_viewers_survive_export(page, tmp_path, monkeypatch):
    (tmp_path / "tour.ipynb").write_bytes((ROOT / "examples" / "tour.ipynb").read_bytes())
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    # The basic template, since the others load their styles from other hosts.
    export = ["nbconvert", "--execute", "--to=html", "--template=basic", "tour.ipynb"]
    subprocess.run([sys.executable, "-m", *export], cwd=tmp_path, check=True)
    page.goto((tmp_path / "tour.html").as_uri())
    assert page.locator("figure img").count() >= 3
    for index in range(2):
        page.locator("iframe").nth(index).scroll_into_view_if_needed()
        cell = page.locator("iframe").nth(index).content_frame
        expect(cell.get_by_role("slider", name="Iteration")).to_be_visible()
        expect(cell.locator("canvas").first).to_be_visible()
    page.goto((tmp_path / "run.html").as_uri())
    expect(page.locator("canvas").first).to_be_visible()
