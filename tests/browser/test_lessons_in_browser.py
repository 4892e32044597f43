"""The Lessons page in a real browser."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

from tests.browser.viewing import enlarge, panel, press, settle  # noqa: E402


def test_predict_watch_and_go_on_and_the_answer_stays(page, server):
    page.goto(f"{server}/lessons")
    expect(page.get_by_text("Predict first.")).to_be_visible()
    expect(page.get_by_alt_text("The image to be recovered")).to_be_visible()
    assert page.get_by_alt_text("Diagram").evaluate("async (image) => (await image.decode(), image.width)") > 400
    expect(page.locator(".viewer")).to_have_count(0)

    page.get_by_text("The digit, almost exactly").dblclick()
    settle(page)
    expect(page.get_by_text("You were right")).to_be_visible()
    panel(page, "support").get_by_role("button", name="Enlarge").click()
    expect(panel(page, "truth")).to_be_hidden()

    press(page, "Next")
    page.get_by_text("A blurred face").click()
    expect(page.get_by_text("Not quite")).to_be_visible()
    expect(panel(page, "truth")).to_be_visible()
    assert page.url.endswith("step=2")
    expect(page.locator(".enlarged")).to_have_count(0)

    page.get_by_role("link", name="Explore in Live").click()
    page.wait_for_url(re.compile(r"/\?.*image=face-1"))
    expect(page.get_by_text("Options of the method")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Not quite")).to_be_visible()
    press(page, "Previous")
    expect(page.get_by_text("You were right")).to_be_visible()
    press(page, "Clear my answers")
    expect(page.get_by_text("Predict first.")).to_be_visible()

    # Both lessons are answered, so the viewer stays on the page between them; the second has no such panel.
    for lesson in ("2 · ", "1 · "):
        page.get_by_test_id("stRadio").get_by_text(re.compile(f"^{lesson}")).click()
        expect(page.get_by_text("Predict first.")).to_be_visible()
        page.get_by_text("Just show me").click()
        expect(page.get_by_text("The answer: ")).to_be_visible()
        settle(page)
    enlarge(page, "support")
    page.get_by_test_id("stRadio").get_by_text(re.compile("^2 · ")).click()
    expect(panel(page, "estimate-1")).to_be_visible()
    expect(panel(page, "truth")).to_be_visible()


def test_after_an_answer_the_keys_step_through_an_iteration(page, server):
    page.goto(f"{server}/lessons?lesson=4-one-iteration&step=9")
    expect(page.get_by_text("give a whole number from 1 to 2")).to_be_visible()
    page.get_by_text("Even odds", exact=True).click()
    expect(page.locator('.viewer[data-done="true"]')).to_have_attribute("data-shown", "2")
    before = panel(page, "phase").inner_text()
    page.keyboard.press("ArrowRight")
    expect(panel(page, "phase")).not_to_have_text(before, use_inner_text=True)


def test_a_students_own_settings_are_kept_in_the_link(page, server):
    page.goto(f"{server}/lessons?lesson=9-mri&step=3")
    page.get_by_text("Just show me").click()
    settle(page)
    page.get_by_role("slider", name="Spokes").press("ArrowLeft")
    expect(page).to_have_url(re.compile(r"step=3&.*sensing\.spokes=21"))
    expect(page.get_by_text("The run below has your changes")).to_be_visible()
    page.reload()
    expect(page.get_by_role("slider", name="Spokes")).to_have_attribute("aria-valuetext", "21")
    press(page, "Back to the question's settings")
    expect(page).to_have_url(re.compile(r"step=3$"))


def test_the_table_of_a_planted_mark_follows_the_runs(page, server):
    page.goto(f"{server}/lessons?lesson=13-learned-priors&step=2")
    page.get_by_text("Just show me").click()
    network = page.locator(".st-key-lesson-text tr", has_text="Learned network").locator("td")
    expect(network.nth(1)).to_have_text(re.compile(r"^[12]?\d%$"))
    expect(network.nth(3)).to_have_text(re.compile(r"^[\d.]+ bars$"))
    expect(panel(page, "std-0")).to_be_in_viewport(ratio=1)
    page.get_by_role("slider", name="M/N").press("End")
    expect(network.nth(1)).to_have_text(re.compile(r"^(9|10)\d%$"))
