"""The naive estimate, which assumes nothing about the image."""

from dataclasses import dataclass, replace

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.solvers.base import Solver, guard_switch, iteration_limit, tolerance
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

_WEAK = 0.33  # of A's norm: a direction measured more strongly than this does not amplify noise
_ROUNDING = 1e-12  # of |y|^2: a squared gradient this small is zero in single precision


@dataclass(frozen=True)
class LeastSquaresState:
    """``gradient`` is the squared norm of A' residual."""

    x: Array
    residual: Array
    direction: Array
    gradient: float
    steps: int = 0
    done: bool = False


@dataclass(frozen=True)
class LeastSquares(Solver[LeastSquaresState]):
    """Of the images that minimise ``|y - A x|^2``, the one of least norm: pinv(A) y.

    What was not measured is left at zero, so k-space is zero-filled and a mask's missing pixels are black. It shows
    what the measurements give with no prior. The update is conjugate gradients on the normal equations, from zero: two
    products with A a step, and one step in all if A's rows are orthonormal.

    Under blur or tomography pinv(A) amplifies the noise without bound. So the guard stops the run before the
    first step, along a direction that A measures weakly, at which |y - A x|^2 falls more slowly than 1 / steps. The
    image's part of the residual falls faster than that, and the noise's does not.
    """

    title = "Least squares"
    summary = "The smallest image that fits the measurements: what they give with no prior at all."
    transforms = (*BASES, "patches")
    pixels_only = True
    min_iterations = 1

    max_iter: int = iteration_limit(300)
    tol: float = tolerance(1e-5)
    guards: bool = guard_switch()

    def init(self, system: System) -> LeastSquaresState:
        gradient = system.A.backward(system.y)
        return LeastSquaresState(np.zeros(len(gradient)), system.y, gradient, float(gradient @ gradient))

    def step(self, system: System, state: LeastSquaresState) -> LeastSquaresState:
        if state.done or not state.gradient:
            return replace(state, done=True)
        A, direction = system.A, state.direction
        measured = A.forward(direction)
        length = state.gradient / (measured @ measured)
        x, residual = state.x + length * direction, state.residual - length * measured
        is_slow = (residual @ residual) * np.exp(1 / max(state.steps, 1)) > state.residual @ state.residual
        is_guarded = self.guards and state.steps and is_slow
        if is_guarded and np.linalg.norm(measured) < _WEAK * A.norm * np.linalg.norm(direction):
            return replace(state, done=True)
        gradient = A.backward(residual)
        size = float(gradient @ gradient)
        return LeastSquaresState(
            x, residual, gradient + size / state.gradient * direction, size, state.steps + 1, size < _ROUNDING * len(x)
        )

    def converged(self, old: LeastSquaresState, new: LeastSquaresState) -> bool:
        return new.done or super().converged(old, new)

    def pixels(self, system: System, state: LeastSquaresState) -> Array:
        return state.x
