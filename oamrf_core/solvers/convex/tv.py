"""Total variation."""

from dataclasses import dataclass

from oamrf_core.arrays import Array
from oamrf_core.denoisers.total_variation import gradient_sizes, tv_proximal
from oamrf_core.sensing.operators import Operator
from oamrf_core.solvers.base import Internals, MapInfo
from oamrf_core.solvers.convex.primal_dual import Penalised, PenalisedState
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

_INNER_STEPS = 4
_FLAT = 0.02  # of a typical pixel's size


@dataclass(frozen=True)
class TotalVariation(Penalised):
    """Minimise ``|y - A x|^2 / 2 + lam TV(x)``, where ``lam = weight |A| |y| / N`` and |A| is the Frobenius norm.

    TV is the sum over the pixels of the length of the gradient, by forward differences that are zero at the far
    borders. Pixels are not confined to any range. A and y are the user's own, unless conditioning has changed them
    (see ``Problem.notes``). It works on the pixels, whatever transform is named.

    The update is a primal-dual step, whose denoising is a few dual steps carried on from the last; ``Penalised``
    describes it and the choice of the weight. A step costs two products with A, and two more for each probe while the
    weight is being chosen. It assumes flat areas, and wipes out fine texture.

    References
    ----------
    Rudin, Osher and Fatemi, Physica D 60 (1992). Chambolle and Pock, J. Math. Imaging Vis. 40 (2011).
    """

    title = "Total variation"
    summary = "Least squares with a penalty on the image's gradient: flat areas and sharp edges."
    transforms = (*BASES, "patches")
    pixels_only = True
    map_info = {
        "support": MapInfo(
            "Edges", "Where the image changes by over 2% from one pixel to the next.", "probability", scored=False
        ),
        "gradient": MapInfo(
            "Gradient", "The size of the image's gradient, which is what is penalised.", "positive", power=1
        ),
    }
    top_weight, first_step, last_step = 0.8, 1.0, 0.07

    def operator(self, system: System) -> Operator:
        return system.A

    def shrink(self, system: System, noisy: Array, amount: float, inner: Array) -> tuple[Array, Array]:
        image, inner = tv_proximal(noisy.reshape(system.shape), amount, inner if inner.size else None, _INNER_STEPS)
        return image.ravel(), inner

    def pixels(self, system: System, state: PenalisedState) -> Array:
        return state.x

    def internals(self, system: System, state: PenalisedState) -> Internals:
        gradient = gradient_sizes(state.x.reshape(system.shape)).ravel()
        return Internals({"support": (gradient > _FLAT).astype(float), "gradient": gradient})
