"""Turn a solver's results into frames, and choose which iterations to keep."""

import math
from typing import Any

import numpy as np

from oamrf_core import metrics
from oamrf_core.arrays import Array, Shape
from oamrf_core.files.results import display_levels
from oamrf_core.result import Result, Status
from oamrf_core.solvers.base import COMMON_MAPS
from oamrf_core.transforms.catalogue import BASES
from oamrf_core.viewer.recording import INFINITE_SCORE, Frame, Layer

MAX_DRAWN_PIXELS = 1024 * 1024

MOST_FRAMES = 200

_FEWEST_FRAMES = 4
_LONGEST_RUN = 100_000
_BYTES_A_SITE = 28  # of a typical solver's maps, beside its picture
_PRIOR_SAMPLES = 4
_HALF_PEAK = 2.0**15  # scaled to this, half precision keeps three digits over nine decades


def stride(grid: Shape) -> int:
    """Images past the limit are drawn from every k-th pixel, without their maps."""
    return math.ceil(math.sqrt(grid[0] * grid[1] / MAX_DRAWN_PIXELS))


def first_picture(image: Array, grid: Shape) -> Array:
    """A grey or colour image as it is, and of a film its first picture."""
    return image if image.shape[:2] == grid and image.shape[2:] in ((), (3,)) else image[0]


def picture_layer(image: Array, grid: Shape) -> Layer:
    """Single precision, since errors are drawn as the difference of two pictures."""
    drawn = first_picture(image, grid)[:: stride(grid), :: stride(grid)]
    peak = float(np.abs(drawn).max())
    scale = peak if peak > 1e30 or 0 < peak < 1e-30 else 1.0
    return Layer((drawn / scale).astype(np.float32).ravel(), scale, _reach(drawn, 0.995))


def map_layer(values: Array) -> Layer:
    """Half precision: three significant digits."""
    finite = np.nan_to_num(values.ravel(), posinf=1e6, neginf=-1e6)
    scale = 2.0 ** math.frexp(float(np.abs(finite).max()))[1] / _HALF_PEAK
    return Layer((finite / scale).astype(np.float16), scale, _reach(finite, 0.98))


def graph_layer(edges: Array, sites: int) -> Layer:
    """A byte a site where the edges run in at most eight directions, as on a grid or a chain; otherwise the pairs."""
    steps = edges[:, 1] - edges[:, 0]
    offsets = np.flatnonzero(np.bincount(steps + sites)) - sites
    if len(offsets) > 8:
        return Layer(edges.astype(np.int32).ravel())
    bits = np.zeros(sites, np.uint8)
    for bit, offset in enumerate(offsets):
        bits[edges[steps == offset, 0]] |= 1 << bit
    return Layer(bits, offsets=tuple(offsets.tolist()))


def make_frame(result: Result, detailed: bool, before: Frame | None) -> Frame:
    """The picture and its scores; if ``detailed``, the solver's maps and graph too.

    Error bars can cost as much as the whole run, so only its last frame has them.
    """
    problem, truth = result.problem, result.problem.truth
    layers = {"image": picture_layer(result.image, problem.grid)}
    scores = {"residual": result.residual} | picture_scores(result.image, truth)
    if result.status is not Status.RUNNING and stride(problem.grid) == 1:
        std, coverage = error_bars(result)
        layers, scores = layers | std, scores | coverage
    if detailed and stride(problem.grid) == 1:
        layers |= _inner_layers(result)
        if "true_support" in layers:
            scores["f1"] = metrics.support_f1(result.maps["support"].ravel(), layers["true_support"].values)
        if result.noise_std is not None:
            scores["noise"] = result.noise_std
        if problem.noise_std is not None:
            scores["true_noise"] = problem.noise_std
    for name, layer in before.layers.items() if before else ():
        if name in layers and layers[name].equals(layer):
            layers[name] = layer
    levels = display_levels(result.image) if truth is None else ()
    return Frame(
        result.iterations, result.cpu_seconds, result.transform, layers, {}, levels, result.products, **finite(scores)
    )


def error_bars(result: Result) -> tuple[dict[str, Layer], dict[str, float]]:
    """The layer "std" and the score "coverage", as far as there are such."""
    if result.std is None:
        return {}, {}
    truth, std = result.problem.truth, first_picture(result.std, result.problem.grid)
    scores = {} if truth is None else {"coverage": metrics.coverage(result.image, result.std, truth)}
    return {"std": map_layer(np.atleast_3d(std).mean(axis=2))}, scores


def picture_frame(result: Result) -> Frame:
    """Only the picture and its PSNR. On a small image, the other scores take longer than a baseline's iteration."""
    problem = result.problem
    scores = {} if problem.truth is None else {"psnr": metrics.psnr(result.image, problem.truth)}
    layers = {"image": picture_layer(result.image, problem.grid)}
    return Frame(result.iterations, result.cpu_seconds, result.transform, layers, **finite(scores))


def picture_scores(image: Array, truth: Array | None) -> dict[str, float]:
    """PSNR, SSIM and NMSE, under the names that a frame gives them; nothing without a truth."""
    measures = () if truth is None else (metrics.psnr, metrics.ssim, metrics.nmse)
    return {measure.__name__: measure(image, truth) for measure in measures}  # type: ignore[arg-type]


def finite(scores: dict[str, float]) -> dict[str, Any]:
    """Scores as JSON can hold them."""
    known = {name: value for name, value in scores.items() if not math.isnan(value)}
    return {name: float(min(max(value, -INFINITE_SCORE), INFINITE_SCORE)) for name, value in known.items()}


def frame_bytes(frame: Frame, before: Frame | None = None) -> int:
    """The memory that a frame adds to the one before."""
    held = before.layers if before else {}
    return sum(layer.values.nbytes for name, layer in frame.layers.items() if held.get(name) is not layer)


def kept_iterations(picture: Layer, sites: int, budget: int) -> frozenset[int]:
    """The iterations to store, if a run's frames are to fit in ``budget`` bytes.

    The first half are consecutive, and the rest lie ever further apart. The choice depends only on the picture's size,
    so all methods on a page store the same iterations, and can be shown side by side at any of them.
    """
    most = min(max(budget // (picture.values.nbytes + _BYTES_A_SITE * sites), _FEWEST_FRAMES), MOST_FRAMES) - 1
    kept = list(range(1, most // 2 + 1))
    for share in np.linspace(0, 1, most - len(kept) + 1)[1:]:
        kept.append(max(kept[-1] + 1, round(most // 2 * (_LONGEST_RUN / (most // 2)) ** share**3)))
    return frozenset(kept)


def _inner_layers(result: Result) -> dict[str, Layer]:
    problem, channel = result.problem, result.channels[0]
    maps, unit = result.maps, np.float64(channel.system.unit)
    powers = {name: info.power for name, info in {**COMMON_MAPS, **result.method.map_info}.items()}
    with np.errstate(over="ignore", invalid="ignore"):  # the square of a vast unit
        layers = {name: map_layer(values * unit ** powers.get(name, 0)) for name, values in maps.items()}
    if len(result.edges):
        layers["edges"] = graph_layer(result.edges, problem.grid[0] * problem.grid[1])
    # The same random numbers in every frame, so that the samples change only as the prior does.
    samples = result.method.sample_support(channel.system, channel.state, _PRIOR_SAMPLES, np.random.default_rng(0))
    if samples is not None:
        layers["prior_samples"] = Layer(np.packbits(samples, axis=0, bitorder="little").ravel())
    if result.transform in BASES:
        layers["coefficients"] = map_layer(result.coefficients)
        if result.basis.boxes:
            layers["boxes"] = Layer(np.array(result.basis.boxes, np.int32).ravel())
        scored = "support" in layers and result.method.map_info.get("support", COMMON_MAPS["support"]).scored
        if problem.truth is not None and scored:
            wanted = metrics.true_support(result.coefficients_of(problem.truth), problem.conditioned.A.shape[0])
            layers["true_support"] = Layer(wanted.astype(np.uint8).ravel())
    return layers


def _reach(values: Array, share: float) -> float:
    sizes = np.abs(values).ravel()
    rank = int(share * (len(sizes) - 1))
    return float(np.partition(sizes, rank)[rank] or sizes.max())
