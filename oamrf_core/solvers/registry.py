"""Every solver by name. A line here puts a solver in the library, the command, the app, the sweeps and the tests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oamrf_core.errors import InputError, require_known
from oamrf_core.options import options_of

if TYPE_CHECKING:
    from oamrf_core.solvers.base import Solver

DEFAULT_SOLVER = "oamrf-plus"

# "module.Class" in this package, imported on first use so that one solver does not pay for loading the others.
SOLVERS = {
    "oamrf-plus": "plus.solver.OAMRFPlus",
    "oamrf": "oamrf.OAMRF",
    "bernoulli": "oamrf.Bernoulli",
    "pairwise-mrf": "oamrf.PairwiseMRF",
    "ta-mrf": "ta_mrf.TwoStepMRF",
    "map-omp": "map_omp.MapOMP",
    "gibbs": "gibbs.Gibbs",
    "rlphcs": "rlphcs.RLPHCS",
    "pc-sbl": "pc_sbl.PatternCoupledSBL",
    "bsbl": "bsbl.BlockSBL",
    "omp": "omp.OMP",
    "oracle": "oracle.Oracle",
    "turbo-amp": "turbo_amp.TurboAMP",
    "cosamp": "cosamp.CoSaMP",
    "model-cs": "cosamp.ModelCS",
    "tswcs-vb": "tswcs.TreeVB",
    "tswcs-mcmc": "tswcs.TreeMCMC",
    "tv": "tv.TotalVariation",
    "lasso": "lasso.Lasso",
}


def solver_class(name: str) -> "type[Solver[Any]]":
    require_known("solver", name, SOLVERS)
    module, _, class_name = SOLVERS[name].rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), class_name)


def make_solver(name: str, /, **options: Any) -> "Solver[Any]":
    """The solver called ``name``, with its options checked."""
    cls = solver_class(name)
    known = options_of(cls)
    for key in options:
        if key not in known:
            raise InputError(f"{name} has no option {key!r}; its options are {', '.join(known)}.")
    return cls(**options)
