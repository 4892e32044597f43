"""Take the docs' pictures of the app, from the real one. Run: python -m docs.make_images"""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from tests.browser.harness import chromium, serve
from tests.browser.viewing import pictures, press

FOLDER = Path(__file__).parent / "images"
GIF_WIDTH, GIF_COLOURS, LARGEST_GIF = 1024, 160, 1_500_000
GIF_FRAMES = 36
INSIDE_ITERATION = 26
PAINTED = "?image=brain-mri&sensing=radial&sensing.spokes=2&snr=40&solver=tv&baselines="
SEARCH = "tune?mode=search&solver=lasso&search=weight&images=faces&count=10&size=32&transform=auto&trials=14"
FINISHED = ".viewer[data-done=true]"


def screenshot(page):
    pictures(page)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def animation_frames(page):
    scrubber = page.get_by_role("slider", name="Iteration")
    last = int(scrubber.get_attribute("max"))
    early_ones_most = {1 + round((last - 1) * (k / GIF_FRAMES) ** 2) for k in range(GIF_FRAMES + 1)}
    for iteration in sorted(early_ones_most):
        scrubber.fill(str(iteration))
        scrubber.blur()
        shot = screenshot(page)
        yield shot.resize((GIF_WIDTH, round(shot.height * GIF_WIDTH / shot.width)), Image.Resampling.LANCZOS)


def save_gif(frames, path):
    # One palette for all frames, so that what stays still is stored once.
    samples = Image.new("RGB", (GIF_WIDTH, 3 * frames[0].height))
    for row, frame in enumerate((frames[0], frames[len(frames) // 2], frames[-1])):
        samples.paste(frame, (0, row * frame.height))
    palette = samples.quantize(GIF_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=4)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=[160] * len(rest) + [2500], loop=0, optimize=True)
    if path.stat().st_size > LARGEST_GIF:
        raise SystemExit(f"{path} has {path.stat().st_size:,} bytes; use fewer frames or colours.")


def save(page, name):
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(2000)  # for widgets whose code is still loading
    screenshot(page).save(FOLDER / name, optimize=True)


def live(page, url):
    page.goto(url)
    page.wait_for_selector(FINISHED)
    save(page, "live.png")
    save_gif(list(animation_frames(page)), FOLDER / "live.gif")
    page.get_by_role("slider", name="Iteration").fill(str(INSIDE_ITERATION))
    press(page, "Look inside")
    press(page, "Support")
    pictures(page)
    page.locator(".story").screenshot(path=FOLDER / "live-inside.png")


def painting(page, url):
    page.goto(f"{url}/{PAINTED}")
    page.get_by_text("Paint what is measured").click()
    painter = page.get_by_role("application", name="Mask")
    painter.hover()
    box, turns = painter.bounding_box(), np.linspace(0, 1, 90)
    page.mouse.down()
    for point in 0.5 + 0.5j + 0.4 * turns**2 * np.exp(6j * np.pi * turns):
        page.mouse.move(box["x"] + point.real * box["width"], box["y"] + point.imag * box["height"])
    before = page.locator(FINISHED).get_attribute("data-scene")
    page.mouse.up()
    page.wait_for_selector(f'{FINISHED}:not([data-scene="{before}"])')
    save(page, "painting.png")


def tune(page, url):
    page.goto(f"{url}/{SEARCH}")
    page.get_by_text("Best found", exact=True).wait_for()
    save(page, "tune.png")


def your_data(page, url):
    page.goto(f"{url}/your_data")
    page.get_by_text("Try an example").click()
    page.get_by_text("Save OA-MRF+").wait_for()
    page.wait_for_selector(FINISHED)
    save(page, "your-data.png")


def main():
    with serve() as app, chromium() as browser:
        for draw in (live, painting, tune, your_data):
            page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
            page.set_default_timeout(300_000)
            draw(page, app.url)
            page.close()


if __name__ == "__main__":
    main()
