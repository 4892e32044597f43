"""Runs as plain data: what the browser draws, a replay embeds and a run file holds."""

from dataclasses import dataclass, field

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.solvers.base import MapInfo, Phase

INFINITE_SCORE = 1e300
"""Stands for infinity, which JSON lacks."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A flat array, whose true values are ``scale`` times those stored. Most of them lie within ``reach`` of zero.

    For a graph of bytes, bit k of a site says that the site ``offsets[k]`` further on is its neighbour.
    """

    values: Array
    scale: float = 1.0
    reach: float = 1.0
    offsets: tuple[int, ...] = ()

    def equals(self, other: "Layer") -> bool:
        alike = self.scale == other.scale and self.offsets == other.offsets
        return alike and np.array_equal(self.values, other.values)


@dataclass(frozen=True)
class Caption:
    """The words, kind of scale and size of a layer that no solver declares, as ``SensingPicture`` gives them."""

    title: str
    meaning: str
    scale: str
    height: int
    width: int


@dataclass(frozen=True)
class Frame:
    """One iteration. A layer that has not changed is the very object that the frame before holds.

    Attributes
    ----------
    levels
        The values to draw as black and white, where there is no true image to set them.
    coverage
        The share of the true pixels that lie within the 90% error bars.
    phases, glossaries
        In the first frame of a stepped run whose equations prove not to be those in its ``About``.
    """

    iteration: int
    seconds: float
    transform: str
    layers: dict[str, Layer]
    captions: dict[str, Caption] = field(default_factory=dict)
    levels: tuple[float, ...] = ()
    products: int | None = None
    residual: float | None = None
    noise: float | None = None
    true_noise: float | None = None
    psnr: float | None = None
    ssim: float | None = None
    nmse: float | None = None
    f1: float | None = None
    coverage: float | None = None
    phases: tuple[Phase, ...] = ()
    glossaries: tuple[dict[str, str], ...] = ()


@dataclass(frozen=True)
class About:
    """What a solver says of itself.

    Attributes
    ----------
    label
        Its ``title`` and whatever tells it from the others on the page.
    settings
        The part of that which is not its transform.
    solver
        Its name, which sets its colour.
    glossaries
        For each phase, what the symbols of its equation mean.
    """

    label: str = ""
    title: str = ""
    settings: str = ""
    solver: str = ""
    summary: str = ""
    caveat: str = ""
    maps: dict[str, MapInfo] = field(default_factory=dict)
    phases: tuple[Phase, ...] = ()
    glossaries: tuple[dict[str, str], ...] = ()


@dataclass(frozen=True)
class Track:
    """One run so far. ``state`` is a ``Status``, or "waiting", "compiling" or "failed"; ``note`` explains it."""

    id: str
    about: About
    state: str
    note: str
    done: bool
    frames: tuple[Frame, ...] = ()


@dataclass(frozen=True)
class Heading:
    """What was measured.

    Attributes
    ----------
    height, width
        The size as drawn, which for a very large image is less than its ``pixels``.
    pictures
        How many were measured: more than one, for a film.
    readings
        What the measurements are, as a plural: "random ±1 patterns".
    photons
        How many the whole recording has, in words, if they are counted.
    levels
        The values to draw as black and white, if there is a true image.
    link, script
        The query that sets it up again, and the Python that repeats it, if there are such.
    """

    title: str
    height: int
    width: int
    pixels: int
    measurements: int
    layout: str
    pictures: int = 1
    readings: str = "measurements"
    photons: str = ""
    levels: tuple[float, ...] = ()
    link: str = ""
    script: str = ""


@dataclass(frozen=True)
class Recording:
    """A track for each method, and the ``extras`` by name: tracks that only some panels need (see ``on_demand.py``)."""

    heading: Heading
    truth: Layer | None
    tracks: tuple[Track, ...]
    extras: dict[str, Track] = field(default_factory=dict)
