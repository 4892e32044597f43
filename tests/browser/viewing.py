"""What the tests of the viewer do again and again."""

from playwright.sync_api import expect


def settle(page, scene=""):
    """Wait until every run of a scene with these words in its title has ended."""
    viewer = page.locator(f".viewer[data-done=true][data-scene*='{scene} ']")
    expect(viewer).to_be_visible()
    return viewer


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def panel(page, name):
    return page.locator(f"[data-panel={name}]")


def pictures(page, *names):
    """What these panels' canvases hold, once the viewer has drawn all that it was asked to."""
    page.mouse.move(0, 0)
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    return [panel(page, name).locator("canvas").first.evaluate("(canvas) => canvas.toDataURL()") for name in names]


def differ(some, others):
    return all(one != other for one, other in zip(some, others, strict=True))


def export(page, entry):
    """The path of the file that an entry of the Export menu downloads."""
    press(page, "Export")
    with page.expect_download() as downloading:
        page.locator(".entries button", has=page.get_by_text(entry, exact=True)).click()
    page.keyboard.press("Escape")
    return downloading.value.path()
