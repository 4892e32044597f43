"""One denoiser applied to one channel, by VAMP or by plug-and-play."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from oamrf_core.arrays import Array
from oamrf_core.denoisers.protocol import Denoiser
from oamrf_core.solvers.plus.sensor import Sensor


class Estimate(NamedTuple):
    """The flat ``pixels`` come from ``denoiser(noisy, sigma)``. ``noise`` is the variance of a measurement's."""

    pixels: Array
    denoiser: Denoiser
    noisy: Array
    sigma: float
    noise: float


@dataclass(frozen=True)
class DenoisingRun(ABC):
    """An immutable run after ``steps`` iterations.

    Attributes
    ----------
    held_out
        About the residual that each measurement would leave had it been held out. Unlike the plain residual, a
        denoiser cannot shrink it by fitting the noise, so it can compare runs of the same class.
    freedom
        The share of the measurements that the estimate leaves uncopied.
    """

    sensor: Sensor
    y: Array
    estimate: Estimate
    held_out: Array
    steps: int
    freedom: float = field(default=1.0, kw_only=True)

    @abstractmethod
    def advanced(self) -> "DenoisingRun | None":
        """The run one iteration on, or None if it is diverging."""

    @abstractmethod
    def rival(self, denoiser: Denoiser) -> "DenoisingRun":
        """A run with another denoiser, which takes what it can from this one."""

    @abstractmethod
    def is_settled(self, tol: float) -> bool:
        """Whether more iterations would change little."""

    @abstractmethod
    def is_outlined(self, tol: float) -> bool:
        """Whether the picture is clear enough to tell what kind it is."""

    @abstractmethod
    def pixel_variance(self) -> Array:
        """The variance of each pixel's error."""
