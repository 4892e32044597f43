"""The Live page in a real browser."""

import io
import re

import numpy as np
import pytest
from PIL import Image

expect = pytest.importorskip("playwright.sync_api").expect

from tests.browser.viewing import differ, export, panel, pictures, press, settle  # noqa: E402

MAPS = ("estimate", "error", "std", "support", "unary", "pairwise", "graph")
QUICK = "image=digit-5&solver.max_iter=12&baselines=tv"


def test_pick_an_image_change_the_rate_play_pause_step_and_scrub(page, server):
    page.goto(server)
    viewer, scrubber = settle(page, "digit-3"), page.get_by_role("slider", name="Iteration")
    for name in (*MAPS, "estimate-4", "inspector"):
        expect(panel(page, name)).to_be_in_viewport(ratio=1)
    three = pictures(page, "truth")

    press(page, "digit-7")
    settle(page, "digit-7")
    press(page, "Go to the end")
    assert differ(three, pictures(page, "truth"))
    before = pictures(page, *MAPS)
    page.get_by_role("slider", name="Measurements, M/N").press("ArrowRight")
    viewer = settle(page, "(M/N 0.31)")
    expect(page).to_have_url(re.compile(r"image=digit-7.*rate=0\.31"))
    press(page, "Go to the end")
    expect(page.locator(".status")).to_contain_text("converged")
    expect(panel(page, "estimate-4")).to_contain_text("converged")
    assert differ(before, pictures(page, *MAPS))

    press(page, "Play")
    expect(viewer).to_have_attribute("data-shown", re.compile(r"^([4-9]|1\d)$"))
    press(page, "Pause")
    paused, place = pictures(page, *MAPS), int(scrubber.input_value())
    press(page, "Step back")
    expect(viewer).to_have_attribute("data-shown", str(place - 1))
    assert differ(paused[:3], pictures(page, *MAPS[:3]))
    page.keyboard.press("ArrowRight")
    assert pictures(page, *MAPS) == paused
    scrubber.fill("1")
    assert differ(paused, pictures(page, *MAPS))


def test_look_inside_an_iteration_and_at_one_coefficient(page, server):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    page.get_by_role("slider", name="Iteration").fill("5")
    whole = pictures(page, "unary", "pairwise")
    press(page, "Support")
    assert differ(whole, pictures(page, "unary", "pairwise"))
    press(page, "Step forward")
    expect(panel(page, "unary")).to_have_class(re.compile("lit"))
    expect(panel(page, "phase")).to_contain_text("ψ")
    assert [a == b for a, b in zip(whole, pictures(page, "unary", "pairwise"), strict=True)] == [True, False]

    panel(page, "support").locator(".cells").click()
    expect(panel(page, "truth").locator(".readout")).to_be_visible()
    inspector = panel(page, "inspector")
    expect(inspector).to_contain_text(re.compile(r"Row 1[34], column 1[34]"))
    spoken = inspector.locator("canvas").get_attribute("aria-label").replace("−", "-")
    *terms, total = map(float, re.findall(r"(?:Data|Unary|Pairwise|Log-odds) ([-+\d.e]+)", spoken))
    chance = float(inspector.locator(".badge").inner_text().removeprefix("p = ").replace("−", "-"))
    assert len(terms) == 3
    assert sum(terms) == pytest.approx(total, abs=0.02 * max(map(abs, terms)))
    assert 1 / (1 + np.exp(-total)) == pytest.approx(chance, abs=0.01)

    unzoomed = pictures(page, "truth", "graph")
    page.keyboard.press("+")
    assert differ(unzoomed, pictures(page, "truth", "graph"))
    panel(page, "graph").get_by_role("button", name="Enlarge").click()
    expect(panel(page, "truth")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(panel(page, "truth")).to_be_visible()
    page.keyboard.press("p")
    assert page.locator(".viewer").bounding_box()["width"] == 1366
    controls = page.locator(".transport").bounding_box()
    assert controls["y"] + controls["height"] <= page.locator(".phases").bounding_box()["y"]


def test_on_a_phone_the_equation_is_in_sight_of_the_controls(page, server):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    press(page, "Look inside")
    expect(page.locator(".equation")).to_be_in_viewport(ratio=1)


def test_a_full_graph_too_dense_to_draw_says_so(page, server):
    page.goto(f"{server}/?image=camera&size=64&solver=oamrf-plus&transform=patches&baselines=")
    settle(page)
    expect(panel(page, "graph")).to_contain_text("Every site hears all its neighbours")


def test_take_a_run_away_and_open_it_again(page, server, tmp_path):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    page.get_by_role("slider", name="Iteration").fill("7")
    page.get_by_text("The measurements", exact=True).click()
    expect(panel(page, "patterns")).to_contain_text("weighs every pixel")
    scores = panel(page, "estimate").inner_text()

    assert Image.open(export(page, "Picture")).width > 1000
    assert Image.open(export(page, "Animation")).n_frames == 12
    assert len(export(page, "Results").read_text(encoding="utf-8").splitlines()) == 3
    replay, run_file = tmp_path / "replay.html", tmp_path / "run.npz"
    replay.write_bytes(export(page, "Replay").read_bytes())
    run_file.write_bytes(export(page, "Run file").read_bytes())
    expect(page.locator(".viewer")).to_have_attribute("data-shown", "7")

    press(page, "digit-1")
    settle(page, "digit-1")
    page.get_by_text("More", exact=True).click()
    page.locator("input[type=file]").set_input_files(run_file)
    settle(page, "digit-5")
    page.get_by_role("slider", name="Iteration").fill("7")
    expect(panel(page, "estimate")).to_have_text(scores, use_inner_text=True)

    page.context.set_offline(True)
    page.goto(replay.as_uri())
    settle(page, "digit-5")
    page.get_by_role("slider", name="Iteration").fill("7")
    expect(panel(page, "estimate")).to_have_text(scores, use_inner_text=True)
    seventh = pictures(page, "estimate")
    press(page, "Step back")
    assert differ(seventh, pictures(page, "estimate"))


def test_draw_and_upload_pictures_that_no_other_visitor_sees(page, server, browser):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    page.get_by_role("button", name="Your own").click()
    for key in ["Shift+ArrowUp"] * 4:
        page.get_by_label("Drawing pad").press(key)
    press(page, "Recover it")
    settle(page, "own")
    drawn = pictures(page, "truth")

    paper, file = np.full((90, 120), 215, np.uint8), io.BytesIO()
    paper[40:50, 30:90] = 20
    Image.fromarray(paper).save(file, "PNG")
    page.get_by_role("button", name="Your own").click()
    page.get_by_role("dialog").get_by_text("Upload", exact=True).click()
    upload = page.get_by_role("dialog").locator("input[type=file]")
    upload.set_input_files({"name": "ink.png", "mimeType": "image/png", "buffer": file.getvalue()})
    expect(page.get_by_label("Invert dark ink on white")).to_be_checked()
    press(page, "Recover it")
    expect(page.get_by_role("dialog")).to_be_hidden()
    canvas = panel(page, "truth").locator(".cells")
    page.wait_for_function("([canvas, old]) => canvas.toDataURL() !== old", arg=[canvas.element_handle(), drawn[0]])
    canvas.hover(position={"x": 5, "y": 5})
    expect(panel(page, "truth").locator(".badge")).to_have_text("0")

    with browser.new_context() as other:
        visitor = other.new_page()
        visitor.goto(page.url)
        expect(visitor.get_by_text("a link cannot carry")).to_be_visible()
        settle(visitor, "digit-3")
