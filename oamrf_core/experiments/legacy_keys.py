"""The keys that version 0.1.0 gave to cases, so that its tables still resume.

A recovery's key covered every option of the solver, so it can be worked out only from the defaults of that version.
"""

from typing import Any

from oamrf_core.experiments.cases import Case, fingerprint
from oamrf_core.experiments.recoveries import Recovery

_COMMON = {"max_iter": 200, "tol": 0.001}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "oamrf-plus": {"tol": 0.015, "band": 0},
    "oamrf": {"beta_on": 0.1, "beta_off": 0.9, "updates": "repaired"},
    "bernoulli": {"beta_on": 0.1, "beta_off": 0.9},
    "pairwise-mrf": {"weights": "window", "warm_up": 15},
    "ta-mrf": {"max_iter": 50, "tol": 0.002, "inner": 5, "smoothed": True, "threshold": 1.0},
    "map-omp": {"max_iter": 100, "sparsity": 0.6, "prior_weight": 0.7},
    "gibbs": {"max_iter": 100, "sparsity": 0.6, "burn_in": 60, "seed": 0},
    "rlphcs": {"max_iter": 300, "tol": 0.005, "start_noise": 0.001, "shared_noise": True},
    "pc-sbl": {"max_iter": 100, "tol": 0.002, "neighbours": "2-d", "coupling": 1.0}
    | {"gamma_shape": 0.6, "start_noise": 0.03},
    "bsbl": {"tol": 0.005, "rule": "bo", "block": 4, "correlated": True}
    | {"noise_rule": "any-snr", "prune": 0.0001, "start_noise": 0.01},
    "omp": {"max_iter": 10000, "tol": 1e-06, "sparsity": 0, "growth": 0.08},
    "turbo-amp": {"prior": "two-gaussian", "amp_steps": 3},
    "cosamp": {"sparsity": 0, "fit_tol": 0.4},
    "model-cs": {"sparsity": 0, "fit_tol": 0.4},
    "tswcs-vb": {"max_iter": 300, "tol": 0.0005},
    "tswcs-mcmc": {"max_iter": 1000, "burn_in": 80, "seed": 0},
    "tv": {"max_iter": 500, "tol": 0.0005, "weight": 0.0},
    "lasso": {"max_iter": 500, "tol": 0.0005, "weight": 0.0, "free_scaling": True},
}


def released_key(case: Case) -> str:
    """The key that ``case`` had then."""
    recovery = case.arguments[0] if case.arguments else None
    if not isinstance(recovery, Recovery):
        home = case.function.__module__.replace("experiments.papers.", "experiments.")
        return _key(f"{home}.{case.function.__qualname__}", case, case.arguments)
    scene, method = recovery.scene, recovery.loaded.method
    how = ["Acquisition", scene.acquisition.settings()]
    arguments = [
        recovery.sample,
        [
            "Scene",
            {"image": scene.image, "size": scene.size, "acquisition": how, "colour": False, "sparsity": scene.sparsity},
        ],
        ["Method", {"solver": method.solver, "transform": method.transform, "options": method.options}],
        _COMMON | _DEFAULTS.get(method.solver, {}) | dict(method.options),
        recovery.keep_images,
    ]
    return _key("oamrf_core.experiments.sweep._recover", case, [arguments])


def _key(function: str, case: Case, arguments: Any) -> str:
    return "c" + fingerprint([function, dict(case.labels), arguments])
