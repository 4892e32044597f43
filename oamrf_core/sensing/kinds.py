"""The kinds of sensing that ``simulate`` offers. A kind's parameters are options, declared as a solver's are."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, ClassVar, Literal, Self

import numpy as np

from oamrf_core._support.limits import check_matrix
from oamrf_core.arrays import Array, Shape
from oamrf_core.options import check_options, option
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.camera import Binning, Convolution, gaussian_kernel, motion_kernel
from oamrf_core.sensing.masks import kspace_operator, lines_mask, radial_mask
from oamrf_core.sensing.operators import Operator
from oamrf_core.sensing.orthogonal import ChosenRows, Fourier, Hadamard, ScrambledDCT
from oamrf_core.sensing.tomography import Radon, ray_spans

_SINGLE_PRECISION_FROM = 2**24  # entries; past this, memory and its bandwidth matter more than the last digits


@dataclass(frozen=True)
class SensingKind:
    """A way to measure an image. In its methods, ``count`` is the number of measurements that M/N asks for.

    Attributes
    ----------
    title, readings, summary
        A few plain words for a menu; what the measurements are, to follow their number; and a sentence.
    dense
        Whether ``draw`` makes a full matrix. Only such kinds take a rate over 1.
    mask_domain
        Where a mask can be painted in place of the kind's own, if anywhere.
    counts_photons
        Whether its readings are amounts of light, so that ``photons`` applies.
    size_parameter
        The parameter that takes the place of M/N, if there is one. While it is 0, M/N sets it.
    """

    title: str
    readings: str
    summary: str
    dense: bool = False
    mask_domain: Literal["pixels", "k-space"] | None = None
    counts_photons: bool = True
    size_parameter: ClassVar[str] = ""

    def __post_init__(self) -> None:
        check_options(self)

    @property
    def uses_rate(self) -> bool:
        """Whether M/N has any effect, with the parameters as they are."""
        return not (self.size_parameter and getattr(self, self.size_parameter))

    def sized(self, shape: Shape, count: int) -> Self:
        """This kind with its ``size_parameter`` filled in."""
        if not (self.size_parameter and self.uses_rate):
            return self
        size: dict[str, Any] = {self.size_parameter: self._size_for(shape, count)}
        return replace(self, **size)

    def _size_for(self, shape: Shape, count: int) -> int:
        raise NotImplementedError

    def measurements(self, shape: Shape, count: int) -> int:
        """The number of rows that ``draw`` would make."""
        return count

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Array | Operator:
        """A, for an image of this shape."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Patterns(SensingKind):
    """Any number of patterns, with no parameters."""

    make: Callable[[Shape, int, np.random.Generator], Array | Operator]

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Array | Operator:
        return self.make(shape, count, rng)


@dataclass(frozen=True)
class _MRI(SensingKind):
    mask_domain: Literal["pixels", "k-space"] | None = "k-space"
    counts_photons: bool = False

    def measurements(self, shape: Shape, count: int) -> int:
        return self.draw(shape, count, np.random.default_rng(0)).shape[0]  # the same for every seed


@dataclass(frozen=True)
class Radial(_MRI):
    spokes: int = option(0, "Lines through the centre of k-space; 0 lets M/N decide.", 0, 2048)
    size_parameter = "spokes"

    def _size_for(self, shape: Shape, count: int) -> int:
        return _spokes_for(shape, count)

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Operator:
        return kspace_operator(radial_mask(shape, self.sized(shape, count).spokes))


@lru_cache(maxsize=64)
def _spokes_for(shape: Shape, count: int) -> int:
    def points(spokes: int) -> int:
        return np.count_nonzero(radial_mask(shape, spokes))  # type: ignore[return-value]

    enough = 1 + bisect_left(range(1, min(2 * sum(shape), 2048)), count, key=points)
    return min(max(enough - 1, 1), enough, key=lambda spokes: abs(points(spokes) - count))


@dataclass(frozen=True)
class Lines(_MRI):
    spacing: str = option("random", "How the rows outside the centre are spread.", choices=("random", "regular"))
    centre: float = option(0.3, "The share of the measured rows that lie together at the centre of k-space.", 0, 1)

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Operator:
        return kspace_operator(lines_mask(shape, count, self.centre, self.spacing == "regular", rng))


@dataclass(frozen=True)
class Tomography(SensingKind):
    views: int = option(0, "Directions that the image is seen from; 0 lets M/N decide.", 0, 720)
    arc: float = option(180.0, "Degrees that the views are spread over; under 180 is limited-angle CT.", 1, 180)
    size_parameter = "views"

    def _size_for(self, shape: Shape, count: int) -> int:
        rays = ray_spans(shape, np.linspace(0, self.arc, 90))[1].mean()
        return min(max(round(count / rays), 1), 720)

    def _angles(self, shape: Shape, count: int) -> Array:
        return np.linspace(0, self.arc, self.sized(shape, count).views, endpoint=False)

    def measurements(self, shape: Shape, count: int) -> int:
        return int(ray_spans(shape, self._angles(shape, count))[1].sum())

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Operator:
        return Radon(shape, self._angles(shape, count))


@dataclass(frozen=True)
class _Blur(SensingKind):
    @property
    def uses_rate(self) -> bool:
        return False

    def measurements(self, shape: Shape, count: int) -> int:
        return math.prod(shape)


@dataclass(frozen=True)
class GaussianBlur(_Blur):
    sigma: float = option(1.5, "The blur's standard deviation, in pixels.", 0.3, 16)

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Operator:
        return Convolution(shape, gaussian_kernel(self.sigma))


@dataclass(frozen=True)
class MotionBlur(_Blur):
    length: float = option(7.0, "How far the camera moves, in pixels.", 1, 64)
    angle: float = option(30.0, "The direction of the movement, in degrees anticlockwise from level.", -180, 180)

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Operator:
        return Convolution(shape, motion_kernel(self.length, self.angle))


@dataclass(frozen=True)
class Downsample(SensingKind):
    factor: int = option(0, "Pixels along the side of each block that is averaged; 0 lets M/N decide.", 0, 32)
    size_parameter = "factor"

    def _size_for(self, shape: Shape, count: int) -> int:
        return min(max(round(math.sqrt(math.prod(shape) / count)), 1 + (count < math.prod(shape))), 32)

    def measurements(self, shape: Shape, count: int) -> int:
        return math.prod(math.ceil(side / self.sized(shape, count).factor) for side in shape)

    def draw(self, shape: Shape, count: int, rng: np.random.Generator) -> Operator:
        return Binning(shape, self.sized(shape, count).factor)


def _empty_matrix(shape: Shape, count: int) -> Array:
    pixels = shape[0] * shape[1]
    check_matrix(count, pixels)
    return np.empty((count, pixels), np.float32 if count * pixels > _SINGLE_PRECISION_FROM else np.float64)


def _binary(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    matrix = _empty_matrix(shape, count)
    matrix[...] = rng.integers(2, size=matrix.shape, dtype=bool)
    if not matrix.any():
        matrix[0, 0] = 1  # a tiny matrix can come out dark by chance
    return matrix


def _bernoulli(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    matrix = _binary(shape, count, rng)
    matrix -= 0.5
    matrix *= 2 / count**0.5
    return matrix


def _gaussian(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    matrix = _empty_matrix(shape, count)
    rng.standard_normal(dtype=matrix.dtype, out=matrix)
    matrix /= count**0.5
    return matrix


SENSING: dict[str, SensingKind] = {
    "bernoulli": Patterns(
        "Random ±1", "random ±1 patterns", "Random ±1 patterns, as in the OA-MRF paper.", True, make=_bernoulli
    ),
    "gaussian": Patterns(
        "Random Gaussian", "random Gaussian patterns", "Random Gaussian patterns.", True, make=_gaussian
    ),
    "binary": Patterns(
        "Random on/off",
        "random on/off patterns",
        "Random on/off patterns, as a micromirror array shows them.",
        True,
        make=_binary,
    ),
    "fast": Patterns(
        "Random, fast",
        "random patterns",
        "A scrambled DCT: as good as random patterns, with no matrix to store.",
        make=ScrambledDCT.draw,
    ),
    "blocks": Patterns(
        "Random, in tiles",
        "random patterns on tiles",
        "Random patterns on each 16 x 16 tile, as in a block camera.",
        make=Blocks.draw,
    ),
    "hadamard": Patterns(
        "Hadamard, coarse first",
        "Hadamard patterns",
        "Hadamard patterns, the coarsest (fewest patches) first.",
        make=Hadamard.draw,
    ),
    "hadamard-zigzag": Patterns(
        "Hadamard, zig-zag",
        "Hadamard patterns",
        "Hadamard patterns in zig-zag order.",
        make=partial(Hadamard.draw, order="zigzag"),
    ),
    "hadamard-random": Patterns(
        "Hadamard, at random",
        "Hadamard patterns",
        "Hadamard patterns chosen at random.",
        make=partial(Hadamard.draw, order="random"),
    ),
    "pixels": Patterns(
        "Pixels",
        "single pixels",
        "A random share of the pixels; all of them make a raster scan.",
        mask_domain="pixels",
        make=ChosenRows.draw,
    ),
    "fourier": Patterns(
        "Random frequencies",
        "samples of k-space",
        "Random Fourier frequencies, the low ones most densely.",
        mask_domain="k-space",
        make=Fourier.draw,
    ),
    "radial": Radial("MRI, radial", "samples of k-space", "Spokes through the centre of k-space."),
    "lines": Lines("MRI, lines", "samples of k-space", "Whole rows of k-space, as a Cartesian scan takes them."),
    "tomography": Tomography(
        "CT", "X-ray sums", "Sums along parallel rays, from a few directions or over a limited angle."
    ),
    "blur": GaussianBlur("Blur", "blurred pixels", "Every pixel, after a Gaussian blur."),
    "motion": MotionBlur("Motion blur", "smeared pixels", "Every pixel, smeared along a straight line."),
    "downsample": Downsample(
        "Low resolution", "large pixels", "The mean of each block of pixels, as a coarse sensor sees it."
    ),
}
"""Each kind by name, with its parameters at their defaults."""
