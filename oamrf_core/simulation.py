"""Simulated measurements of a known image."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from oamrf_core._support.caching import cached_property
from oamrf_core._support.limits import check_pixels
from oamrf_core.arrays import Array, Shape, real_array, rms
from oamrf_core.errors import InputError
from oamrf_core.options import Value, check_options, option, options_of
from oamrf_core.problem import Problem
from oamrf_core.sensing.kinds import SENSING, SensingKind
from oamrf_core.sensing.masks import kspace_operator, mask_text, pixel_operator, read_mask
from oamrf_core.sensing.operators import Operator
from oamrf_core.sensing.photons import Detector, quantised

_ALWAYS_STATED = ("rate", "snr_db", "sensing", "seed")


@dataclass(frozen=True)
class Acquisition:
    """How a simulated image is measured, in plain values. ``of`` makes one from ``simulate``'s keywords.

    Attributes
    ----------
    parameters
        The kind's own that differ from their defaults, as (name, value) pairs sorted by name.
    mask
        A mask from ``sensing.masks.mask_text``, which takes the place of the kind's own; or empty.
    """

    rate: float = option(0.3, "M/N: measurements for each pixel.", 1e-6, 4.0)
    snr_db: float = option(30.0, "Signal-to-noise ratio of the measurements, in dB; inf for none.", -30.0, math.inf)
    sensing: str = option("bernoulli", "The kind of patterns.", choices=tuple(SENSING))
    seed: int = option(0, "Fixes the patterns and the noise.", 0, 2**32 - 1)
    photons: float = option(
        math.inf, "The mean count over the whole recording; inf for no photon noise.", 1, math.inf, log=True
    )
    budget: str = option(
        "detected",
        "Which photons are meant: those detected, or all that the lamp offers, of which a pattern blocks some.",
        choices=("detected", "lamp"),
    )
    read_noise: float = option(0.0, "The detector's own noise in each count, in photons (RMS).", 0, 1e6)
    bits: int = option(0, "Bits that each reading is rounded to; 0 for no rounding.", 0, 32)
    parameters: tuple[tuple[str, Value], ...] = ()
    mask: str = ""

    def __post_init__(self) -> None:
        check_options(self)
        declared = options_of(SENSING[self.sensing])
        for name, _ in self.parameters:
            if name not in declared:
                cure = f"choose from {', '.join(declared)}" if declared else "it has none of its own"
                raise InputError(f"{self.sensing} sensing has no parameter {name!r}", cure)
        kind = self.kind
        changed = {name: getattr(kind, name) for name, o in declared.items() if getattr(kind, name) != o.default}
        object.__setattr__(self, "parameters", tuple(sorted(changed.items())))
        if self.rate > 1 and self.uses_rate and not kind.dense:
            cure = f", or give {kind.size_parameter}" if kind.size_parameter else ""
            raise InputError(
                f"{self.sensing} sensing takes no more measurements than pixels", f"use a rate of at most 1{cure}"
            )
        if self.counts_photons and not kind.counts_photons:
            raise InputError(f"{self.sensing} sensing is MRI, which counts no photons", "set its noise by the SNR")
        if not self.counts_photons and (self.read_noise or self.budget != "detected"):
            raise InputError("read_noise and budget belong to a count of photons", "give photons too")
        if self.mask and not kind.mask_domain:
            masked = [name for name, other in SENSING.items() if other.mask_domain]
            raise InputError(f"{self.sensing} sensing takes no mask", f"choose from {', '.join(masked)}")
        if self.mask:
            read_mask(self.mask)

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """The inverse of ``settings``. Given photons and no ``snr_db``, the noise is that of counting alone."""
        if settings.get("photons", math.inf) != math.inf:
            settings.setdefault("snr_db", math.inf)
        common = {name: settings.pop(name) for name in (*options_of(cls), "mask") if name in settings}
        return cls(**common, parameters=tuple(settings.items()))

    def settings(self) -> dict[str, Any]:
        """``simulate``'s keywords: rate, snr_db, sensing and seed, then whatever else differs from its default."""
        stated = {
            entry.name: getattr(self, entry.name)
            for entry in fields(self)
            if entry.name in _ALWAYS_STATED or getattr(self, entry.name) != entry.default
        }
        parameters = dict(stated.pop("parameters", ()))
        return stated | parameters

    def with_sensing(self, sensing: str) -> Self:
        """Another kind, keeping as much of the rest as that kind can take."""
        kind = SENSING[Acquisition(sensing=sensing).sensing]
        changes: dict[str, Any] = {
            "rate": self.rate if kind.dense else min(self.rate, 1.0),
            "parameters": self.parameters if sensing == self.sensing else (),
            "mask": self.mask if kind.mask_domain == self.kind.mask_domain else "",
        }
        if self.counts_photons and not kind.counts_photons:
            changes |= {name: getattr(Acquisition, name) for name in ("photons", "budget", "read_noise", "snr_db")}
        return replace(self, sensing=sensing, **changes)

    @cached_property
    def kind(self) -> SensingKind:
        """The kind of sensing, with its parameters set."""
        parameters: dict[str, Any] = dict(self.parameters)
        return replace(SENSING[self.sensing], **parameters)

    @property
    def uses_rate(self) -> bool:
        """Whether M/N has any effect."""
        return self.kind.uses_rate and not self.mask

    @property
    def counts_photons(self) -> bool:
        return math.isfinite(self.photons)

    def count(self, pixels: int) -> int:
        """The number of measurements that the rate asks for."""
        return max(1, round(self.rate * pixels))

    def measurements(self, shape: Shape) -> int:
        """The number of measurements that are made, M."""
        if self.mask:
            return self._masked(shape).shape[0]
        return self.kind.measurements(shape, self.count(math.prod(shape)))

    def entries(self, shape: Shape) -> int:
        """The matrix entries that measuring would store."""
        return self.count(math.prod(shape)) * math.prod(shape) if self.kind.dense else 0

    def _masked(self, shape: Shape) -> Operator:
        return (pixel_operator if self.kind.mask_domain == "pixels" else kspace_operator)(read_mask(self.mask, shape))

    def operator(self, shape: Shape, rng: np.random.Generator | None = None) -> Array | Operator:
        """A, as ``measure`` makes it for an image of this shape."""
        check_pixels(*shape)
        if self.mask:
            return self._masked(shape)
        return self.kind.draw(shape, self.count(math.prod(shape)), rng or np.random.default_rng(self.seed))

    def measure(self, image: ArrayLike) -> Problem:
        """Simulate the measurements of a grey (height, width) or colour (height, width, 3) image."""
        truth = real_array(image, "image").copy()
        if truth.ndim < 2 or truth.shape[2:] not in ((), (3,)):
            raise InputError(f"image has shape {truth.shape}", "give (height, width), or (height, width, 3) for colour")
        rng = np.random.default_rng(self.seed)
        A = self.operator((truth.shape[0], truth.shape[1]), rng)
        channels = truth.reshape(A.shape[1], -1).T
        clean = np.array([A @ channel.astype(A.dtype) for channel in channels], np.float64)
        white = rms(clean) * 10 ** (-self.snr_db / 20)
        y, weights = clean + white * rng.standard_normal(clean.shape), None
        if self.counts_photons:
            detector = Detector(self.photons, self.budget == "lamp", self.read_noise, self.bits)
            counted, variances = detector.measure(A, channels, clean, rng)
            y, variance = counted + (y - clean), variances.mean(axis=0) + white**2
            noise_std = math.sqrt(variance.mean())
            if np.ptp(variance) > 1e-9 * noise_std**2:
                weights = noise_std**2 / variance
        else:
            y, rounding = quantised(y, self.bits)
            noise_std = math.hypot(white, math.sqrt(rounding))
        return Problem(A, y, truth.shape, weights, dark_level=None, mend=False, truth=truth, noise_std=noise_std)


def simulate(
    image: ArrayLike,
    rate: float = Acquisition.rate,
    snr_db: float | Literal["auto"] | None = "auto",
    sensing: str = Acquisition.sensing,
    seed: int = Acquisition.seed,
    *,
    photons: float | None = None,
    bits: int | None = None,
    mask: ArrayLike | None = None,
    **parameters: Value,
) -> Problem:
    """Measure a grey (height, width) or colour (height, width, 3) image.

    Parameters
    ----------
    rate
        M/N. Kinds that measure whole spokes, lines, views or blocks come as near to it as they can; blurs ignore it.
    snr_db
        White Gaussian noise, this far below the mean square of the clean measurements; None or infinity adds none.
        By default 30, or none if ``photons`` is given.
    sensing
        A name in ``sensing.kinds.SENSING``.
    seed
        Fixes the patterns and the noise. One seed gives the same patterns at every level of noise.
    photons
        The mean count over the whole recording. y stays in the units of ``A @ image``.
    bits
        Round each reading to this many bits.
    mask
        What to measure, for pixels and for k-space (centred): an array of the image's height and width.
    **parameters
        The kind's own, such as ``views=20``; and, with ``photons``, ``read_noise`` and ``budget``.

    Returns
    -------
    Problem
        With its ``truth`` and ``noise_std``, and weights where the noise differs between measurements.
    """
    if mask is not None and not isinstance(mask, str):
        text = mask_text(mask)
        if np.shape(mask) != real_array(image, "image").shape[:2]:
            raise InputError(f"The mask has shape {np.shape(mask)}", "give it the image's height and width")
        mask = text
    given = {"photons": photons, "bits": bits, "mask": mask}
    settings = {name: value for name, value in given.items() if value is not None} | parameters
    if snr_db != "auto":
        settings["snr_db"] = math.inf if snr_db is None else snr_db
    return Acquisition.of(rate=rate, sensing=sensing, seed=seed, **settings).measure(image)
