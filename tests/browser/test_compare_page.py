"""The Compare page in a real browser."""

import re
from urllib.error import HTTPError

import pytest
from PIL import Image

from tests.browser.harness import fetch

expect = pytest.importorskip("playwright.sync_api").expect

from tests.browser.viewing import cut_off_text, differ, enlarge, export, exported_texts, panel, pictures, press, settle  # noqa: E402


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

    texts = exported_texts(page)
    assert any(text.startswith("Time ") for text, _ in texts)
    across = [x for text, x in texts if text.startswith("Lasso") and x]
    assert across[0] == across[1]  # the error is under its picture

    page.get_by_label("Left of the wipe").select_option("Truth")
    sidebar = page.get_by_test_id("stSidebar")
    sidebar.get_by_role("button", name="Lasso").click()
    press(page, "Duplicate")
    expect(names).to_have_count(3)
    sides = panel(page, "wipe").locator("option:checked")
    expect(sides).to_have_text(["Truth", "Total variation"])
    assert panel(page, "wipe").locator(".cells").bounding_box()["width"] > 180
    enlarge(page, "wipe")
    assert {"Truth", "Total variation"} <= {text for text, _ in exported_texts(page)}
    assert Image.open(export(page, "Animation")).n_frames > 5


def test_many_methods_share_a_row_and_keep_their_names_and_colours(page, server):
    solvers = ["lasso", "lasso", "tv", "omp", "least-squares", "cosamp"]
    query = "&".join(f"solver{number}={name}" for number, name in enumerate(solvers, 1))
    page.goto(f"{server}/compare?image=digit-5&size=16&{query}&solver2.max_iter=7&transform1=haar&transform2=haar")
    settle(page)
    pictures(page)
    assert len({panel(page, f"estimate-{k}").bounding_box()["y"] for k in range(6)}) == 1
    expect(panel(page, "estimate-1").locator(".lead")).to_have_text("Haar wavelets, max_iter=7")
    colour = "(card) => card.style.getPropertyValue('--series')"
    here = panel(page, "estimate-2").evaluate(colour)
    for width in (1366, 1024, 390):
        page.set_viewport_size({"width": width, "height": 768})
        assert cut_off_text(page) == []
        assert (page.locator(".transport").bounding_box()["height"] < 45) == (width > 1000), "it fits on one line"
    page.goto(f"{server}/?image=digit-5&size=16&solver=tv&baselines=")
    settle(page)
    pictures(page)
    assert panel(page, "estimate").evaluate(colour) == here != ""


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
    expect(page.get_by_text("cannot use the transform").first).to_be_visible()
    expect(panel(page, "estimate-2")).to_have_count(0)
    expect(panel(page, "estimate-0")).to_contain_text("still running")
    press(page, "Cancel")
    settle(page)
    expect(panel(page, "estimate-0")).to_contain_text(re.compile(r"dB.*cancelled", re.DOTALL))
