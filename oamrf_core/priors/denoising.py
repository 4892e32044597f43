"""A prior seen as a denoiser, which is all that message passing asks of it."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oamrf_core.arrays import Array, Shape
from oamrf_core.transforms.neighbourhood import Neighbourhood


class Denoised(NamedTuple):
    """The posterior mean, the mean of d pixel / d noisy pixel, and the prior refitted for the next call."""

    pixels: Array
    slope: float
    refitted: "Prior"


class Prior(ABC):
    """An immutable model of an image. Each method takes ``noisy``: flat pixels plus white noise of variance ``t``."""

    @property
    @abstractmethod
    def transform(self) -> str:
        """The name of the domain that the maps are in."""

    @abstractmethod
    def denoise(self, noisy: Array, t: float) -> Denoised:
        """Estimate the image, and learn from it."""

    @abstractmethod
    def noise_level(self, noisy: Array) -> float:
        """An estimate of ``t`` from the parts of the image where the prior expects nothing; 0 if there are none."""

    @abstractmethod
    def maps(self, noisy: Array, t: float) -> dict[str, Array]:
        """The support, its log-odds in three terms, and the prior variance, just as ``denoise`` uses them."""

    @abstractmethod
    def edges(self) -> Array:
        """Rows (site, neighbour) of the graph that the pairwise term runs over."""

    @abstractmethod
    def pixel_variance(self, noisy: Array, t: float) -> Array:
        """Each pixel's posterior variance."""


@lru_cache(maxsize=1)
def _small_graph(shape: Shape) -> Neighbourhood:
    return Neighbourhood.grid(np.zeros(shape, int))


def pixel_graph(shape: Shape) -> Neighbourhood:
    """Each pixel's eight neighbours. Building a small graph is a fair part of a whole run, so the last one is kept."""
    return (_small_graph if shape[0] * shape[1] <= 128**2 else _small_graph.__wrapped__)(shape)


def probability(log_odds: Array) -> Array:
    """The logistic function, kept off exactly 0 and 1 so that a site can always change its mind."""
    return expit(np.minimum(np.maximum(log_odds, -30), 30))
