"""The controls for how an image is measured, built from what each kind of sensing declares."""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from oamrf_core.arrays import Shape
from oamrf_core.errors import InputError
from oamrf_core.options import options_of
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.simulation import Acquisition
from oamrf_core.ui.controls.painting import mask_control
from oamrf_core.ui.controls.widgets import bound, including, option_slider, plain
from oamrf_core.viewer.recorder import large_number

SHARES = tuple(step / 100 for step in range(1, 101))

_DECLARED = options_of(Acquisition)
_SLIDERS: dict[str, tuple[str, tuple[float, ...], Callable[[float], str]]] = {
    "rate": ("Measurements, M/N", SHARES, "{:g}".format),
    "snr_db": (
        "SNR",
        (*map(float, range(-10, 61)), math.inf),
        lambda db: "no added noise" if db == math.inf else f"{db:g} dB",
    ),
    "photons": (
        "Photons",
        (*(float(f"{digit}e{decade}") for decade in range(2, 12) for digit in (1, 3)), math.inf),
        lambda count: "unlimited" if count == math.inf else large_number(count),
    ),
    "read_noise": ("Read noise", (0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0), "{:g} photons".format),
    "bits": ("Bits", (*range(1, 17), 0), lambda bits: f"{bits} bit{'s' * (bits > 1)}" if bits else "exact"),
}
_BUDGETS = {"detected": "Reach the detector", "lamp": "Leave the lamp"}

MEASURING = ("sensing", "rate", "parameters", "mask", "snr_db")
DETECTOR = ("photons", "budget", "read_noise", "bits")


def acquisition_controls(
    how: Acquisition,
    key: str,
    change: Callable[[Acquisition], None],
    names: Collection[str] = (*MEASURING, "seed", *DETECTOR),
    shape: Shape | None = None,
    without: Collection[str] = (),
) -> None:
    """Draw the controls for those of ``names``, which are fields of ``Acquisition``, that apply to its sensing.

    Given the image's ``shape``, a mask can be painted, and a kind that counts views or spokes has that in M/N's place.
    The kind's own parameters that are in ``without`` get no control.
    """
    controls, kind = _Controls(how, key, change), how.kind
    st.session_state[f"{key}.latest"] = how
    if row := [getattr(controls, name) for name in ("sensing", "seed") if name in names]:
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            for draw in row:
                draw()
    counts_its_own = bool(shape and kind.size_parameter and "parameters" in names)
    if "rate" in names and how.uses_rate and not counts_its_own:
        controls.slider("rate")
    if "parameters" in names and not how.mask:
        controls.parameters(shape, without)
    if "mask" in names and shape and kind.mask_domain:
        mask_control(how, shape, f"{key}.mask", partial(controls.set, "mask"))
    applies = {"photons": kind.counts_photons, "budget": how.counts_photons, "read_noise": how.counts_photons}
    for name in ("snr_db", *DETECTOR):
        if name in names and applies.get(name, True):
            controls.budget() if name == "budget" else controls.slider(name)


@dataclass(frozen=True)
class _Controls:
    how: Acquisition
    key: str
    change: Callable[[Acquisition], None]

    def set(self, name: str, value: Any) -> None:
        # Two changes can come between one drawing and the next. The second builds on the first, if it still fits.
        with suppress(InputError):
            key = f"{self.key}.latest"
            st.session_state[key] = _changed(st.session_state[key], name, value)
            self.change(st.session_state[key])

    def sensing(self) -> None:
        titles = {name: kind.title for name, kind in SENSING.items()}
        hint = "\n".join(f"- **{plain(kind.title)}**: {plain(kind.summary)}" for kind in SENSING.values())
        self._draw(st.selectbox, "Sensing", "sensing", options=list(titles), format_func=titles.get, help=hint)

    def seed(self) -> None:
        self._draw(st.number_input, "Seed", "seed", min_value=0, max_value=int(_DECLARED["seed"].high), width=66)

    def budget(self) -> None:
        self._draw(st.selectbox, "Photons that count", "budget", options=list(_BUDGETS), format_func=_BUDGETS.get)

    def slider(self, name: str) -> None:
        label, stops, text = _SLIDERS[name]
        value = getattr(self.how, name)
        # 0 bits means exact, so it belongs beyond the most.
        options = sorted(including(stops, value), key=lambda stop: math.inf if name == "bits" and not stop else stop)
        self._draw(st.select_slider, label, name, options=options, format_func=text)

    def parameters(self, shape: Shape | None, without: Collection[str]) -> None:
        how = self.how
        kind = how.kind.sized(shape, how.count(math.prod(shape))) if shape else how.kind
        for name, option in options_of(kind).items():
            if name in without:
                continue
            if shape and name == kind.size_parameter:
                option = replace(option, low=1)
            label, key = name.replace("_", " ").capitalize(), f"{self.key}.{how.sensing}.{name}"
            zero = "set by M/N" if name == kind.size_parameter else "0"
            option_slider(option, label, key, getattr(kind, name), partial(self.set, name), zero)

    def _draw(self, widget: Callable[..., Any], label: str, name: str, **style: Any) -> None:
        value, hint = getattr(self.how, name), plain(_DECLARED[name].help)
        bound(widget, label, f"{self.key}.{name}", value, partial(self.set, name), **{"help": hint} | style)


def _changed(how: Acquisition, name: str, value: Any) -> Acquisition:
    """``how`` with one setting changed, and those that hang on it."""
    if name == "sensing":
        return how.with_sensing(value)
    settings = how.settings() | {name: value}
    if name == "photons" and value == math.inf:
        settings |= {"budget": Acquisition.budget, "read_noise": Acquisition.read_noise}
    elif name == "photons" and not how.counts_photons and how.snr_db == Acquisition.snr_db:
        del settings["snr_db"]  # the usual noise would hide that of the photons
    return Acquisition.of(**settings)
