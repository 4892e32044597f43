"""The Compare page in a real browser."""

import re
from urllib.error import HTTPError

import pytest

from tests.browser.harness import fetch

expect = pytest.importorskip("playwright.sync_api").expect

from tests.browser.viewing import differ, panel, pictures, press, settle  # noqa: E402


def test_compare_sort_wipe_and_add_a_twin(page, server):
    page.goto(f"{server}/compare?image=digit-5&size=16&rate=0.5&solver1=lasso&solver2=tv")
    settle(page)
    names = panel(page, "table").locator("tbody td:first-child")
    expect(names).to_have_text(["Total variation", "Lasso"])
    panel(page, "table").get_by_role("button", name="PSNR").click()
    expect(names).to_have_text(["Lasso", "Total variation"])

    halves = pictures(page, "wipe")
    page.get_by_label("Divider").fill("90")
    assert differ(halves, pictures(page, "wipe"))
    last = pictures(page, "estimate-0", "error-1")
    page.get_by_label("Timeline").select_option("by time")
    assert pictures(page, "estimate-0", "error-1") == last
    press(page, "Go to the start")
    expect(page.locator(".counter")).to_contain_text("Time")
    assert differ(last, pictures(page, "estimate-0", "error-1"))

    sidebar = page.get_by_test_id("stSidebar")
    sidebar.locator("summary", has_text="Lasso").click()
    press(page, "Duplicate")
    expect(names).to_have_count(3)
    sidebar.locator("summary", has_text="Lasso (2)").click()
    sidebar.locator(".st-key-rival1-lasso-max_iter").get_by_role("slider").press("ArrowLeft")
    expect(panel(page, "estimate-1")).to_contain_text("max_iter=")
    expect(page).to_have_url(re.compile(r"solver2\.max_iter="))
    page.set_viewport_size({"width": 390, "height": 844})
    setting = panel(page, "estimate-1").get_by_text("max_iter=")
    page.wait_for_function("(text) => text.clientWidth >= text.scrollWidth", arg=setting.element_handle())


def test_products_are_shown_where_they_can_be_counted(page, server):
    page.goto(f"{server}/compare?image=digit-5&size=16&rate=0.5&solver1=oamrf&solver2=tv")
    settle(page)
    column = panel(page, "table").locator("th").all_inner_texts().index("Products")
    for method, count in (("OA-MRF", "–"), ("Total variation", re.compile(r"^[1-9][\d,]+$"))):
        expect(panel(page, "table").locator("tr", has_text=method).locator("td").nth(column)).to_have_text(count)


def test_frames_and_files_need_the_visitors_token(server):
    for path in ("frames", "files/oamrf-run.npz"):
        with pytest.raises(HTTPError, match="404"):
            fetch(f"{server}/viewer/not-a-token/{path}")


def test_a_slow_method_holds_nothing_up_and_can_be_cancelled(page, server):
    slow = "solver1=oamrf&solver1.tol=0&solver1.max_iter=100000&transform1=identity"
    page.goto(f"{server}/compare?{slow}&solver2=tv&solver3=lasso&transform3=patches")
    expect(panel(page, "estimate-1")).to_contain_text("converged")
    expect(panel(page, "estimate-2")).to_contain_text("cannot use the transform")
    expect(panel(page, "estimate-0")).to_contain_text("still running")
    press(page, "Cancel")
    settle(page)
    expect(panel(page, "estimate-0")).to_contain_text(re.compile(r"dB.*cancelled", re.DOTALL))
