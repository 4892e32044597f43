"""The primal-dual iteration that ``lasso`` and ``tv`` share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import option
from oamrf_core.sensing.operators import Operator
from oamrf_core.solvers.base import Solver, iteration_limit, tolerance
from oamrf_core.solvers.system import System


@dataclass(frozen=True)
class Iterate:
    """``dual`` tends to the residual over the weight; ``inner`` is the penalty's own dual variable, if it keeps one."""

    x: Array
    residual: Array
    ahead: Array
    dual: Array
    inner: Array


@dataclass(frozen=True)
class PenalisedState:
    fit: Iterate
    weight: float
    stride: float

    @property
    def x(self) -> Array:
        return self.fit.x


@dataclass(frozen=True)
class Penalised(Solver[PenalisedState]):
    """Minimise ``|y - K x|^2 / 2 + weight * penalty(x)`` by Chambolle and Pock's primal-dual steps."""

    stride_ratio: ClassVar[float]
    weight_ratio: ClassVar[float]

    max_iter: int = iteration_limit(300)
    tol: float = tolerance(3e-4)
    weight: float = option(0.0, "The penalty's weight. 0 chooses it from the measurements.", 0.0, 100.0, log=True)

    @abstractmethod
    def operator(self, system: System) -> Operator:
        """K."""

    @abstractmethod
    def penalty(self, system: System, x: Array) -> float:
        """The penalty, without its weight."""

    @abstractmethod
    def shrink(self, system: System, noisy: Array, amount: float, inner: Array) -> tuple[Array, Array]:
        """The proximal map of ``amount * penalty``, and the ``inner`` to start from next time."""

    def init(self, system: System) -> PenalisedState:
        rest = Iterate(np.zeros(system.basis.size), system.y, system.y, np.zeros_like(system.y), np.zeros(0))
        return PenalisedState(rest, self.weight or 0.1, 0.5)

    def step(self, system: System, state: PenalisedState) -> PenalisedState:
        fit = self.advance(system, system.y, state.fit, state.weight, state.stride)
        wanted = self.stride_ratio * self.penalty(system, fit.x) / len(fit.x)
        weight = self.weight or max(self.weight_ratio * float(np.std(fit.residual)), 1e-3)
        return PenalisedState(fit, min(weight, 1.0), max(min(wanted, state.stride), 0.8 * state.stride, 1e-3))

    def advance(self, system: System, y: Array, old: Iterate, weight: float, stride: float) -> Iterate:
        K = self.operator(system)
        inertia = stride * K.norm**2
        dual = (inertia * old.dual + old.ahead) / (inertia + weight)
        x, inner = self.shrink(system, old.x + stride * K.backward(dual), stride, old.inner)
        residual = y - K.forward(x)
        return Iterate(x, residual, 2 * residual - old.residual, dual, inner)
