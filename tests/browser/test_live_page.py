"""The Live page in a real browser."""

import re

import numpy as np
import pytest
from PIL import Image

expect = pytest.importorskip("playwright.sync_api").expect

from tests.browser.viewing import (  # noqa: E402
    cut_off_text,
    differ,
    enlarge,
    export,
    exported_texts,
    panel,
    pictures,
    press,
    settle,
    unfold,
)

MAPS = ("estimate", "support", "unary", "pairwise", "graph")
FIRST_SCREEN = ("truth", "patterns", "naive", *MAPS, "estimate-1", "estimate-4")
QUICK = "image=digit-5&solver.max_iter=12&baselines=tv"


def test_pick_an_image_change_the_rate_play_pause_step_and_scrub(page, server):
    page.goto(f"{server}/?image=digit-3&rate=0.3")
    viewer, scrubber = settle(page, "digit-3"), page.get_by_role("slider", name="Iteration")
    expect(page.locator(".sentence")).to_contain_text("OA-MRF recovers 784 pixels from only 235 random ±1 patterns")
    for name in (*FIRST_SCREEN, "inspector", "psnr"):
        expect(panel(page, name)).to_be_in_viewport(ratio=1)
    three = pictures(page, "truth", "naive")

    press(page, "digit-7")
    settle(page, "digit-7")
    press(page, "Go to the end")
    assert differ(three, pictures(page, "truth", "naive"))
    before = pictures(page, *MAPS)
    page.get_by_role("slider", name="Measurements, M/N").press("ArrowRight")
    viewer = settle(page, "(M/N 0.31)")
    expect(page).to_have_url(re.compile(r"image=digit-7.*rate=0\.31"))
    press(page, "Go to the end")
    expect(page.locator(".status")).to_contain_text("Converged")
    assert differ(before, pictures(page, *MAPS))

    press(page, "Play")
    expect(viewer).to_have_attribute("data-shown", re.compile(r"^([4-9]|\d\d)$"))
    press(page, "Pause")
    scrubber.fill("5")
    paused = pictures(page, *MAPS)
    press(page, "Step back")
    expect(viewer).to_have_attribute("data-shown", "4")
    assert differ(paused[:3], pictures(page, *MAPS[:3]))
    page.keyboard.press("ArrowRight")
    assert pictures(page, *MAPS) == paused
    scrubber.fill("1")
    assert differ(paused, pictures(page, *MAPS))


def test_baselines_keep_step_and_projector_mode_fits_and_owns_the_keys(page, server):
    page.goto(f"{server}/?image=digit-3&rate=0.3&solver.tol=0&solver.max_iter=40")
    viewer, scrubber = settle(page, "digit-3"), page.get_by_role("slider", name="Iteration")
    for iteration in (27, 38):
        scrubber.fill(str(iteration))
        for name in ("estimate-3", "estimate-4"):
            expect(panel(page, name).locator(".caption")).to_contain_text(f"{iteration} of")

    page.get_by_role("slider", name="Measurements, M/N").focus()
    page.keyboard.press("p")
    page.keyboard.press("PageDown")
    expect(viewer).to_have_attribute("data-shown", "39")
    for _ in range(3):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate("!document.activeElement.closest('[data-testid=stSidebar], header')")
    for width, height in ((1024, 768), (1280, 800), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        for _ in ("in projector mode", "and out of it"):
            for name in FIRST_SCREEN:
                expect(panel(page, name)).to_be_in_viewport(ratio=1)
            assert cut_off_text(page) == []
            page.keyboard.press("p")
    page.keyboard.press("Escape")
    assert "(M/N 0.3)" in viewer.get_attribute("data-scene")

    press(page, "Look inside")
    page.get_by_role("combobox", name="Method").click()
    page.keyboard.type("Lasso")
    page.get_by_role("option", name="Lasso").click()
    expect(page.locator(".sentence")).to_contain_text("Lasso recovers")
    expect(viewer).to_have_attribute("data-shown", re.compile(r"^([3-9]|\d\d+)$"))
    page.keyboard.press("p")
    expect(page.get_by_role("dialog", name="Projector mode")).to_be_visible()


def test_look_inside_an_iteration_and_at_one_coefficient(page, server):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    expect(page.locator(".notes")).to_contain_text("raise max_iter")
    page.get_by_role("slider", name="Iteration").fill("8")
    whole = pictures(page, "unary", "pairwise")
    press(page, "Look inside")
    used = set(re.findall("[A-Zα-ω]", page.locator(".equation").inner_text()))
    assert used and used <= {symbol[0] for symbol in page.locator(".symbols dt").all_inner_texts()}
    press(page, "Support")
    expect(page.locator(".half", has_text="E-step").locator("[aria-current=step]")).to_have_text("Support")
    assert differ(whole, pictures(page, "unary", "pairwise"))
    press(page, "Step forward")
    expect(panel(page, "unary")).to_have_class(re.compile("lit"))
    expect(panel(page, "phase")).to_contain_text("ψ")
    assert [a == b for a, b in zip(whole, pictures(page, "unary", "pairwise"), strict=True)] == [True, False]
    press(page, "Look inside")

    panel(page, "support").locator(".cells").click()
    inspector = panel(page, "inspector")
    expect(inspector).to_contain_text(re.compile(r"Row 1[34], column 1[34].*step before"))
    spoken = inspector.locator("canvas").get_attribute("aria-label")
    assert f"(now {panel(page, 'unary').locator('.readout').inner_text()})" in spoken
    *terms, total = map(float, re.findall(r"(?:Data|Unary|Pairwise|Log-odds) ([-+\d.e]+)", spoken.replace("−", "-")))
    chance = float(inspector.locator(".badge").inner_text()[len("p = ") :].replace("−", "-"))
    assert len(terms) == 3
    assert sum(terms) == pytest.approx(total, abs=0.02 * max(map(abs, terms)))
    assert 1 / (1 + np.exp(-total)) == pytest.approx(chance, abs=0.01)

    unzoomed = pictures(page, "truth", "graph")
    page.keyboard.press("Shift+ArrowRight")
    expect(panel(page, "estimate").locator(".readout")).to_be_visible()
    expect(panel(page, "estimate").locator(".badge")).to_contain_text("dB")
    page.keyboard.press("Escape")
    expect(panel(page, "estimate").locator(".readout")).to_be_hidden()
    page.keyboard.press("+")
    assert differ(unzoomed, pictures(page, "truth", "graph"))
    opener = panel(page, "graph").get_by_role("button", name="Enlarge")
    opener.press("Enter")
    expect(panel(page, "truth")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(panel(page, "truth")).to_be_visible()
    expect(opener).to_be_focused()


def test_a_scan_says_what_was_not_measured_and_a_photon_budget_is_in_sight(page, server):
    page.goto(f"{server}/?image=shepp-logan&size=16&sensing=hadamard&photons=3e6&solver=tv&baselines=")
    settle(page)
    expect(page.locator(".sentence")).to_contain_text("and 3 million photons.")
    expect(page.get_by_role("slider", name="Read noise")).to_be_visible()
    expect(panel(page, "measured")).to_contain_text("Black: not measured.")
    corner = "(cells) => [...cells.getContext('2d').getImageData(cells.width - 2, cells.height - 2, 1, 1).data]"
    assert panel(page, "measured").locator(".cells").evaluate(corner) == [0, 0, 0, 255]


def test_the_folded_panels_work_and_each_kind_exports_when_enlarged(page, server):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    for title in ("Error and uncertainty", "What the prior believes"):
        unfold(page, title)
    page.get_by_role("slider", name="Iteration").fill("3")
    shares = [panel(page, f"{part}-error").locator(".badge") for part in ("measured", "unmeasured")]
    expect(shares[1]).to_contain_text("%")
    assert sum(int(share.inner_text().removesuffix("%")) for share in shares) == pytest.approx(100, abs=2)
    expect(panel(page, "std")).to_contain_text(re.compile(r"90% bars cover \d+%"))  # worked out on demand
    samples = pictures(page, "prior", "ising")
    press(page, "Go to the end")
    page.get_by_label("Pairwise, w").fill("0.1")
    assert differ(samples, pictures(page, "prior", "ising"))

    for name in ("patterns", "support", "inspector", "psnr", "prior", "ising"):
        enlarge(page, name)
        title = panel(page, name).locator("h3").inner_text()
        assert any(text.startswith(title) for text, _ in exported_texts(page))
        drawn = np.asarray(Image.open(export(page, "Picture")).convert("L"))[150:-250]
        assert 0.01 < (drawn < 235).mean() < 1
        press(page, "‹ All panels")


def test_on_a_phone_the_equation_is_in_sight_of_the_controls(page, server):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    press(page, "Look inside")
    expect(page.locator(".equation")).to_be_in_viewport(ratio=1)


def test_a_scan_shows_its_k_space_and_a_graph_too_dense_to_draw_says_so(page, server):
    page.goto(f"{server}/?image=camera&size=64&sensing=radial&solver=oamrf-plus&transform=patches&baselines=")
    settle(page)
    expect(panel(page, "measured")).to_contain_text("k-space")
    expect(panel(page, "naive")).to_contain_text("Zero-filled")
    expect(panel(page, "graph")).to_contain_text("Every site hears all its neighbours")


def test_take_a_run_away_and_open_it_again(page, server, tmp_path):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    page.get_by_role("slider", name="Iteration").fill("7")
    expect(page.locator(".viewer")).to_have_attribute("data-shown", "7")
    scores = panel(page, "estimate").inner_text()

    assert Image.open(export(page, "Picture")).width > 1000
    animation = Image.open(export(page, "Animation"))
    assert animation.n_frames == 12
    assert len({r for _, (r, g, b) in animation.convert("RGB").getcolors() if r == g == b}) > 64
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


def test_draw_a_picture_that_no_other_visitor_sees(page, server, browser):
    page.goto(f"{server}/?{QUICK}")
    settle(page)
    page.get_by_role("button", name="Your own").click()
    for key in ["Shift+ArrowUp"] * 4:
        page.get_by_label("Drawing pad").press(key)
    press(page, "Recover it")
    settle(page, "own")

    with browser.new_context() as other:
        visitor = other.new_page()
        visitor.goto(page.url)
        expect(visitor.get_by_text("a link cannot carry")).to_be_visible()
        settle(visitor, "digit-3")
