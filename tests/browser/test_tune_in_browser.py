"""The Tune page in a real browser."""

import csv
import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

SMALL = "tune?solvers=omp,oracle&x=rate&x_values=0.4,0.8&size=16&count=3"


def open_finished(page, address):
    page.goto(address)
    expect(page.locator(".tune .progress")).to_contain_text("Finished")


def test_a_sweep_fills_in_and_a_point_opens_its_run(page, server):
    open_finished(page, f"{server}/{SMALL}")
    page.locator(".tune a.point").first.evaluate("point => { point.seen = true }")
    page.get_by_role("textbox", name="M/N values").fill("0.4:0.8:0.2")
    page.keyboard.press("Enter")
    expect(page.locator(".tune a.point")).to_have_count(6)
    expect(page.locator(".tune .progress")).to_contain_text("Finished 18 runs")
    expect(page).to_have_url(re.compile(r"x_values=0\.4%3A0\.8%3A0\.2"))
    assert page.locator(".tune a.point").first.evaluate("point => point.seen"), "the chart was drawn afresh"

    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8").splitlines())
    middle = sorted(
        (float(row["psnr_db"]), row["image"]) for row in rows if (row["solver"], row["rate"]) == ("omp", "0.6")
    )[1]

    with page.expect_popup() as opened:
        page.get_by_role("link", name="OMP, M/N = 0.6").click()
    live = opened.value
    expect(live).to_have_url(re.compile(f"image={middle[1]}&.*rate=0.6&.*solver=omp&"))
    expect(live.locator(".viewer")).to_contain_text(f"{middle[0]:.1f}")


def test_a_heat_map_works_by_keyboard(page, server):
    open_finished(page, f"{server}/{SMALL}&y=snr_db&y_values=10,30&view=heat+map")
    expect(page.locator(".tune a.point[tabindex='0']")).to_have_count(1)
    page.get_by_role("link", name="OMP, M/N = 0.4, SNR (dB) = 10").focus()
    for key in ("ArrowRight", "ArrowUp", "p"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="OMP, M/N = 0.8, SNR (dB) = 30")).to_be_focused()
    expect(page.locator(".tune .pinned li")).to_contain_text("M/N 0.8, SNR 30 dB")
    page.locator(".tune .pinned").get_by_role("button", name="Unpin").press("Enter")
    expect(page.locator(".tune .pinned")).to_have_count(0)


def test_back_and_forward_follow_the_settings(page, server):
    open_finished(page, f"{server}/{SMALL}")
    count, status = page.get_by_role("spinbutton", name="Count"), page.locator(".tune .progress")
    count.fill("2")
    count.press("Enter")
    expect(status).to_contain_text("Finished 8 runs")
    page.go_back()
    expect(status).to_contain_text("Finished 12 runs")
    page.go_forward()
    expect(status).to_contain_text("Finished 8 runs")
    page.get_by_role("link", name="Your data").click()
    expect(status).to_have_count(0)
    page.get_by_role("link", name="Tune").click()
    expect(page).to_have_url(re.compile("count=2"))


def test_cancel_and_resume(page, server):
    page.goto(f"{server}/tune?solvers=gibbs&gibbs.max_iter=100000&gibbs.tol=0&size=16")
    for button, status in (
        ("Cancel", "Cancelled after 0"),
        ("Resume", "0 of 18 runs"),
        ("Cancel", "Cancelled after 0"),
    ):
        page.get_by_role("button", name=button).click()
        expect(page.locator(".tune .progress span")).to_have_text(re.compile(f"^{status}"))
