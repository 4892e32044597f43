"""A recovered image as a file: its own values, or a picture whose scaling is stated."""

import io
import math

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import require_known

RESULT_TYPES = (".png", ".tif", ".tiff", ".npy", ".mat")

_OUTLYING_PERCENT = 0.1


def image_bytes(image: Array, suffix: str, levels: tuple[float, float] | None = None) -> bytes:
    """A grey (height, width) or colour (height, width, 3) image, or frames (count, height, width), as a file.

    .npy and .mat keep every bit, and TIFF keeps the values as 32-bit floats. PNG runs from black to white over
    ``levels``, by default ``display_levels``, and says so in its description.
    """
    require_known("format", suffix, RESULT_TYPES)
    stream = io.BytesIO()
    if suffix == ".npy":
        np.save(stream, image)
    elif suffix == ".mat":
        import scipy.io

        scipy.io.savemat(stream, {"image": np.moveaxis(image, 0, -1) if _is_frames(image) else image})
    elif suffix == ".png":
        _write_png(stream, image, levels or display_levels(image))
    else:
        import tifffile

        fits_single = 1e-30 < np.abs(image).max() < 1e30 or not image.any()
        photometric = "rgb" if image.ndim == 3 and not _is_frames(image) else "minisblack"
        tifffile.imwrite(stream, image.astype(np.float32 if fits_single else np.float64), photometric=photometric)
    return stream.getvalue()


def display_levels(image: Array, truth: Array | None = None) -> tuple[float, float]:
    """The values to show as black and white: 0 and 1 where those suit the image, otherwise its own range."""
    if truth is not None and truth.min() >= 0 and truth.max() <= 1:
        return 0.0, 1.0
    low, high = np.percentile(image, [_OUTLYING_PERCENT, 100 - _OUTLYING_PERCENT]).tolist()
    if high - low < 0.1 * np.ptp(image):  # a few stars on an empty sky are the picture, not outliers
        low, high = float(image.min()), float(image.max())
    black = 0.0 if low > -0.3 * high else _rounded(low)
    white = 1.0 if black == 0 and 0.5 < high < 1.3 else _rounded(high)
    return (black, white) if white > black else (black, black + (abs(black) or 1.0))


def scaling_note(levels: tuple[float, float]) -> str:
    return f"Black is {levels[0]:g} and white is {levels[1]:g}; values beyond are clipped."


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _is_frames(image: Array) -> bool:
    return image.ndim == 3 and image.shape[2] != 3


def _write_png(stream: io.BytesIO, image: Array, levels: tuple[float, float]) -> None:
    from PIL import Image, PngImagePlugin

    shades = np.clip((image - levels[0]) / (levels[1] - levels[0]), 0, 1)
    text = PngImagePlugin.PngInfo()
    text.add_text("Description", scaling_note(levels))
    sheet = _side_by_side(shades) if _is_frames(image) else shades
    Image.fromarray(np.rint(255 * sheet).astype(np.uint8)).save(stream, "PNG", pnginfo=text)


def _side_by_side(frames: Array) -> Array:
    """Frames in reading order, with a white line between them."""
    count, height, width = frames.shape
    across = math.ceil(math.sqrt(count))
    padded = np.pad(frames, ((0, -count % across), (0, 1), (0, 1)), constant_values=1)
    sheet = padded.reshape(-1, across, height + 1, width + 1).swapaxes(1, 2).reshape(-1, across * (width + 1))
    return sheet[:-1, :-1]
