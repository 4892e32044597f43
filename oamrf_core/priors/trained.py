"""A Boltzmann machine and coefficient variances, learned from training images and remembered between runs."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.priors.boltzmann import BoltzmannMachine, fit_machine
from oamrf_core.transforms.bases import Basis

_NEGLIGIBLE = 1e-9  # of an image's largest coefficient
_MOSTLY_ZERO = 0.5  # an image is sparse if at most this share of its coefficients is non-zero


@dataclass(frozen=True)
class TrainedPrior:
    """``variances`` are those of active coefficients, up to one factor; ``rates`` say how often each is active."""

    machine: BoltzmannMachine
    variances: Array
    rates: Array


def train(images: Array, basis: Basis, largest: int) -> TrainedPrior:
    """Learn from ``images`` (count, height, width) in any units, or recall what was learned from equal ones.

    An image's support is its non-zero coefficients if most are zero, and otherwise its ``largest`` largest.
    """
    images = np.ascontiguousarray(images, np.float64)
    # The name and the images settle the basis, even for pca.
    slot = _slot(hashlib.sha256(images.data).digest(), images.shape, basis.name, largest)
    if not slot:
        slot.append(_learn(images, basis, largest))
    return slot[0]


@lru_cache(maxsize=16)
def _slot(*key: object) -> list[TrainedPrior]:
    """A place for one result, which keeps no images alive. Threads that race to fill it only repeat the work."""
    return []


def _learn(images: Array, basis: Basis, largest: int) -> TrainedPrior:
    sizes = np.abs(basis.analyse(images.reshape(len(images), -1) / (np.abs(images).max() or 1)))
    supports = sizes > _NEGLIGIBLE * sizes.max(axis=1, keepdims=True)
    dense = supports.mean(axis=1) > _MOSTLY_ZERO
    rank = -min(largest, basis.size)
    supports[dense] &= sizes[dense] >= np.partition(sizes[dense], rank, axis=1)[:, [rank]]

    counts, energies = supports.sum(axis=0), np.einsum("ki,ki,ki->i", sizes, sizes, supports)
    # Each site gets one pseudo-observation, of the median energy: the mean would be mostly a picture's brightness.
    typical = np.median(energies[counts > 0] / counts[counts > 0]) if counts.any() else 1.0
    # A few images leave most principal components at almost zero, which says little about the next image.
    typical = max(typical, np.mean(sizes**2) / np.sqrt(len(images)))
    overall_rate = (counts.sum() + 1) / (supports.size + 2)
    return TrainedPrior(
        fit_machine(supports, basis.neighbourhood),
        (energies + typical) / (counts + 1),
        (counts + overall_rate) / (len(images) + 1),
    )
