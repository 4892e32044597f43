"""The names by which a lesson or a page chooses panels. assets/viewer/panels/catalogue.js draws them."""

from collections.abc import Iterable, Sequence

from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method
from oamrf_core.solvers.registry import solver_class

_EVERY_PAGE = """truth measured naive estimate error estimates errors stds baselines wipe psnr psnr-time residual table
measurements patterns y decay ising split measured-error unmeasured-error"""
_STEPPED = """std coverage coefficients probability graph inspector prior noise"""
_COSTLY_EXTRAS = {"split": {"split", "measured-error", "unmeasured-error"}, "bars": {"std", "coverage"}}


def unneeded_extras(panels: Sequence[str] | None) -> list[str]:
    """The costly extras that a page of these panels does without. One of all panels has only the last error bars."""
    return ["bars"] if panels is None else [name for name, users in _COSTLY_EXTRAS.items() if users.isdisjoint(panels)]


def panel_names(methods: Sequence[Method], layout: str) -> list[str]:
    """Every panel that a page of these methods can be asked for. Only "live" has the first method's maps."""
    numbered = [f"{kind}-{index}" for kind in ("estimate", "error", "std") for index in range(len(methods))]
    stepped = [*_STEPPED.split(), *solver_class(methods[0].solver).map_info] if layout == "live" else []
    return [*_EVERY_PAGE.split(), *numbered, *stepped]


def check_panels(names: Iterable[str], methods: Sequence[Method], layout: str) -> None:
    """Raise ``InputError`` for the first name that is not among ``panel_names``."""
    known = panel_names(methods, layout)
    for name in names:
        if name not in known:
            raise InputError(f"This {layout.title()} page has no panel {name!r}", f"choose from {', '.join(known)}")
