"""From a MATLAB file to a saved image, in a real browser."""

import numpy as np
import pytest
import scipy.io

import oamrf_core as oa
from oamrf_core.gallery import gallery_image

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_bench_file_is_asked_about_recovered_checked_and_saved(page, server, tmp_path, rng):
    image = gallery_image("small-camera", 24)[:20]
    A = rng.integers(2, size=(220, image.size), dtype=np.uint8)
    file = tmp_path / "run_1_.mat"
    scipy.io.savemat(file, {"Phi": A, "volts": A @ image.ravel(order="F")})

    page.goto(f"{server}/your_data")
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("button", name="20 x 24").click()
    expect(page.get_by_text("A and y belong together")).to_be_visible()
    expect(page.locator(".viewer")).to_have_attribute("data-done", "true")
    expect(page.locator('[data-panel="estimate"] canvas').first).to_be_visible()
    expect(page.locator(".viewer")).not_to_contain_text("PSNR")
    expect(page.get_by_alt_text("The image read by")).to_have_count(2)

    with page.expect_download() as download:
        page.get_by_role("button", name="NumPy", exact=True).click()
    assert download.value.suggested_filename == "run_1_-recovered.npy"
    assert oa.psnr(np.load(download.value.path()), image) > 22

    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_text("A and y belong together")).to_be_hidden()
    page.get_by_role("link", name="Your data").click()
    expect(page.get_by_text("A and y belong together")).to_be_visible()


def test_the_example_agrees_with_its_own_patterns(page, server):
    page.goto(f"{server}/your_data")
    page.get_by_role("button", name="Try an example").click()
    expect(page.get_by_text("A and y belong together")).to_be_visible()
    expect(page.locator('[data-panel="support"]')).to_have_count(0)
    page.get_by_text("Show the method's maps").click()
    expect(page.locator('[data-panel="support"] canvas').first).to_be_visible()
