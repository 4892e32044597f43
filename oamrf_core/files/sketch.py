"""A quick, blurred look at the image, for telling whether a file was read the right way round."""

import numpy as np
import scipy.fft
from scipy.sparse.linalg import lsqr

from oamrf_core.arrays import Array, rms
from oamrf_core.problem import Problem
from oamrf_core.sensing.operators import Functions

_STEPS = 40
_CORNER = 0.08  # of the highest frequency: the prior is flat below this, and falls as a photograph's does above it


def sketch(problem: Problem) -> Array:
    """The smoothest image that nearly fits the first channel: the first frame, or a multiple of the brightness."""
    A, y = problem.conditioned.A, problem.conditioned.y[0]
    height, width = problem.grid
    weights = 1 / (_CORNER + np.hypot(np.arange(height)[:, None] / height, np.arange(width) / width))

    def image(spectrum: Array) -> Array:
        return scipy.fft.idctn(weights * spectrum.reshape(problem.grid), norm="ortho")

    def backward(values: Array) -> Array:
        return (weights * scipy.fft.dctn(A.backward(values).reshape(problem.grid), norm="ortho")).ravel()

    smooth = Functions(A.shape, lambda spectrum: A.forward(image(spectrum).ravel()), backward)
    unit = rms(y) or 1.0
    return unit * image(lsqr(smooth, y / unit, atol=1e-3, btol=1e-3, iter_lim=_STEPS)[0])


def roughness(image: Array) -> float:
    """The squared steps between neighbouring pixels, as a share of the image's own square."""
    scaled = image / (rms(image) or 1.0)
    return float(sum(np.sum(np.diff(scaled, axis=axis) ** 2) for axis in (0, 1)) / image.size)
