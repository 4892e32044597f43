"""One prior fitted to one channel, by either path."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

from oamrf_core.arrays import Array
from oamrf_core.priors.denoising import Prior
from oamrf_core.solvers.plus.sensor import Sensor


class Estimate(NamedTuple):
    """``pixels`` is what ``prior`` made of ``noisy`` at the variance ``t``. ``noise`` is that of a measurement."""

    pixels: Array
    prior: Prior
    noisy: Array
    t: float
    noise: float


@dataclass(frozen=True)
class Run(ABC):
    """``change`` is the last step's mean square, as a share of the error that is thought to remain."""

    sensor: Sensor
    y: Array
    estimate: Estimate
    steps: int
    change: float

    @abstractmethod
    def advanced(self) -> Self | None:
        """The run one iteration on, or None if it is diverging."""

    @abstractmethod
    def pixel_variance(self) -> Array:
        """The variance of each pixel's error."""
