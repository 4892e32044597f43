from playwright.sync_api import expect


def test_predict_watch_and_go_on(page, server):
    page.goto(f"{server}/lessons")
    expect(page.get_by_text("Predict first.")).to_be_visible()
    expect(page.get_by_alt_text("The image to be recovered")).to_be_visible()
    expect(page.locator(".viewer")).to_have_count(0)

    page.get_by_text("The digit, almost exactly").click()
    expect(page.get_by_text("You were right")).to_be_visible()
    expect(page.locator('.viewer[data-done="true"] [data-panel="support"] canvas').first).to_be_visible()

    page.get_by_role("button", name="Next").click()
    page.get_by_text("A blurred face").click()
    expect(page.get_by_text("Not quite")).to_be_visible()
    assert "step=2" in page.url

    page.get_by_role("link", name="Explore this in Live").click()
    page.wait_for_url("**image=face-1**")


def test_after_an_answer_the_keys_step_through_an_iteration(page, server):
    page.goto(f"{server}/lessons?lesson=4-one-iteration")
    page.get_by_text("All of them", exact=True).click()
    expect(page.locator('.viewer[data-done="true"]')).to_have_attribute("data-shown", "2")
    expect(page.get_by_text("Not worked out yet.")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator('[data-panel="phase"]')).to_contain_text("2. Support")
