"""How quick the app is in a real browser. Run: python -m benchmarks.live"""

import argparse
import time

import numpy as np

from oamrf_core.sensing.kinds import SENSING
from tests.browser.harness import chromium, serve
from tests.browser.viewing import export, press, settle

PAGES = {
    "Live": ("", ".viewer[data-shown]:not([data-shown=''])"),
    "Compare": ("compare", ".viewer[data-done=true]"),
    "Tune": ("tune", "[data-test-script-state=notRunning] [data-testid=stMain] button"),
    "Your data": ("your_data", "[data-test-script-state=notRunning] [data-testid=stMain] button"),
    "Lessons": ("lessons", "[data-test-script-state=notRunning] [data-testid=stMain] button"),
}
EXPORTS = ("Picture", "Figure", "Animation", "Replay", "Run file", "Results", "Curves", "Python")

# These run in the page, so that Playwright's own delays are left out. data-shown changes as a frame is drawn.
FRAME_RATE = """(viewer) => new Promise((done) => {
  const times = [];
  new MutationObserver(() => {
    times.push(performance.now());
    const scrubber = viewer.querySelector('[aria-label=Iteration]');
    if (scrubber.value === scrubber.max) done((1000 * (times.length - 2)) / (times.at(-1) - times[1]));
  }).observe(viewer, { attributeFilter: ['data-shown'] });
  viewer.querySelector('[aria-label=Play]').click();
})"""
RESPONSE = """async (viewer, how) => {
  const refresh = () => new Promise(requestAnimationFrame);
  const scrubber = viewer.querySelector('[aria-label=Iteration]');
  const rows = [];
  for (let k = 0; k < 20; k++) {
    await new Promise((go) => setTimeout(go, 60));
    const shown = viewer.dataset.shown;
    let drawing;
    requestAnimationFrame(() => (drawing = performance.now()));
    if (how === 'step') viewer.querySelector(`[aria-label='Step ${k % 2 ? 'forward' : 'back'}']`).click();
    else (scrubber.value = 1 + (k * 7) % scrubber.max), scrubber.dispatchEvent(new Event('input'));
    let refreshes = 0;
    do await refresh(); while (++refreshes < 60 && viewer.dataset.shown === shown);
    rows.push([refreshes, performance.now() - drawing]);
  }
  return rows;
}"""
FIRST_FRAME = """(face) => new Promise((done) => {
  const viewer = window.viewerNode, began = performance.now();
  new MutationObserver(() => {
    if (viewer.dataset.scene.startsWith(`${face.value} `) && viewer.dataset.shown) done(performance.now() - began);
  }).observe(viewer, { attributeFilter: ['data-shown', 'data-scene'] });
  face.click();
})"""
WATCH_FOR_CHANGE = """(viewer) => {
  const scene = viewer.dataset.scene;
  let began;
  addEventListener('pointerup', () => (began = performance.now()), { capture: true });
  window.firstFrame = new Promise((done) => new MutationObserver(() => {
    if (viewer.dataset.scene !== scene && viewer.dataset.shown) done(performance.now() - began);
  }).observe(viewer, { attributeFilter: ['data-shown', 'data-scene'] }));
}"""
KINDS = ("lines", "radial", "tomography", "blur", "motion", "downsample")


def new_page(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(600_000)
    return page


def wait_for_runs(page, scene=""):
    page.wait_for_selector(f".viewer[data-done=true][data-scene*='{scene} ']")
    return settle(page, scene)


def loading(browser, app):
    for name, (path, ready) in PAGES.items():
        page, began = new_page(browser), time.perf_counter()
        page.goto(f"{app.url}/{path}")
        page.wait_for_selector(ready)
        print(f"{name + ' loads':32} {time.perf_counter() - began:6.2f} s, with an empty browser cache")
        page.close()


def playback(page, app, size):
    page.goto(f"{app.url}/?image=camera&size={size}&solver=oamrf-plus&transform=db2&solver.tol=0&solver.max_iter=60")
    viewer = wait_for_runs(page)
    page.get_by_label("Speed").select_option("60")
    press(page, "Go to the end")
    print(f"{f'Playing at {size} x {size}':32} {viewer.evaluate(FRAME_RATE):6.1f} frames/s, of 60 asked for")
    for how in ("step", "scrub"):
        refreshes, drawing = np.transpose(viewer.evaluate(RESPONSE, how))
        print(f"{f'  a {how}':32} {refreshes.max():6.0f} refreshes at most, {np.median(drawing):.1f} ms to draw")


def changed_setting(page, app):
    page.goto(f"{app.url}/?image=face-1")
    wait_for_runs(page).evaluate("(viewer) => (window.viewerNode = viewer)")
    times = []
    for number in range(2, 11):
        times.append(page.get_by_role("button", name=f"face-{number}", exact=True).evaluate(FIRST_FRAME) / 1000)
        wait_for_runs(page, f"face-{number}")
    print(f"{'First frame at 32 x 32':32} {np.median(times):6.2f} s after a change, {max(times):.2f} s at worst")


def changed_sensing(page, app):
    """Each kind is chosen from the menu. At these rates, CT has 30 and 60 views."""
    for rate, kinds in ((0.235, KINDS), (0.47, ["tomography"])):
        page.goto(f"{app.url}/?image=camera&rate={rate}&sensing=fourier")
        viewer = wait_for_runs(page)
        for kind in kinds:
            page.get_by_role("combobox", name="Sensing").fill(title := SENSING[kind].title)
            viewer.evaluate(WATCH_FOR_CHANGE)
            page.get_by_role("option", name=title, exact=True).click()
            seconds = page.evaluate("window.firstFrame") / 1000
            scene = wait_for_runs(page).get_attribute("data-scene")
            print(f"{f'First frame of {kind}':32} {seconds:6.2f} s after a change, for {scene}")


def exporting(page):
    press(page, "Go to the end")
    for entry in EXPORTS:
        began = time.perf_counter()
        size = export(page, entry).stat().st_size
        print(f"{f'Export: {entry}':32} {time.perf_counter() - began:6.2f} s, {size / 1000:.0f} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[64, 256], help="of the images that are played")
    sizes = parser.parse_args().sizes
    began = time.perf_counter()
    with serve() as app, chromium() as browser:
        page = new_page(browser)
        page.goto(app.url)
        page.wait_for_selector(PAGES["Live"][1])
        print(f"{'Start to first frame':32} {time.perf_counter() - began:6.2f} s")
        wait_for_runs(page)
        press(page, "Pause")
        loading(browser, app)
        for size in sizes:
            playback(page, app, size)
        changed_sensing(page, app)
        changed_setting(page, app)
        exporting(page)


if __name__ == "__main__":
    main()
