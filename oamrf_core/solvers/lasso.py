"""The lasso."""

from dataclasses import dataclass

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.sensing.operators import Operator
from oamrf_core.solvers.base import Internals
from oamrf_core.solvers.penalised import Penalised, PenalisedState
from oamrf_core.solvers.system import System


@dataclass(frozen=True)
class Lasso(Penalised):
    """Minimise ``|y - D x|^2 / 2 + weight * |x|_1``."""

    title = "Lasso"
    summary = "Least squares with an l1 penalty on the coefficients: sparsity, with no structure."
    top_weight, first_stride, last_stride = 2.0, 4.0, 0.3

    def operator(self, system: System) -> Operator:
        return system.D

    def shrink(self, system: System, noisy: Array, amount: float, inner: Array) -> tuple[Array, Array]:
        return noisy - noisy.clip(-amount, amount), inner

    def internals(self, system: System, state: PenalisedState) -> Internals:
        return Internals({"support": (state.x != 0).astype(float)})
