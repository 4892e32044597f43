"""The Tune page's controls."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from oamrf_core.experiments.labels import title_of, value_text, value_title
from oamrf_core.experiments.setup import solver_title
from oamrf_core.experiments.sweep_axes import split
from oamrf_core.experiments.tuning.objectives import IMAGE_MEASURES
from oamrf_core.experiments.tuning.ranges import bounded, usual_search
from oamrf_core.options import Option, options_of
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import SOLVERS, plugin_names, solver_class
from oamrf_core.ui.controls.acquisition import DETECTOR, MEASURING, acquisition_controls
from oamrf_core.ui.controls.widgets import Options, bound, folded, option_widget, option_widgets, plain, solvers_menu
from oamrf_core.ui.pages.tune.link import from_query, to_query
from oamrf_core.ui.pages.tune.own_data import own_data_control
from oamrf_core.ui.pages.tune.plan import OPTION, Plan, axes_of, axis_title
from oamrf_core.ui.pages.tune.plan_cases import OwnData
from oamrf_core.ui.pages.tune.presets import PRESETS
from oamrf_core.ui.state.page_state import PageState
from oamrf_core.viewer.settings import Setup

STATE = PageState("tune", "tune.plan", lambda: Plan(Plan.solvers + tuple(plugin_names())), from_query)

_DECLARED = options_of(Plan)
_OWN = "Your own settings"
_MODES = {"sweep": "Sweep", "search": "Find the best"}
_DATA = {"gallery": "The gallery", "pictures": "Your own pictures", "measurements": "Your own measurements"}
_OWN_PICTURES_SIZE = 64


def sidebar(plan: Plan) -> OwnData:
    """Returns the visitor's own data, where the plan is to search on that."""
    if plan.experiment:
        st.info("This experiment has the paper's own settings. Choose another preset to set your own.")
        return None
    modes = {"options": list(_MODES), "format_func": _MODES.get, "horizontal": True, "label_visibility": "collapsed"}
    bound(st.radio, "Task", "tune.mode", plan.mode, _set_mode, **modes)
    own = (_search_controls if plan.is_search else _sweep_controls)(plan)
    varied = [OPTION + name for name in plan.search] if plan.is_search else [plan.x, plan.y]
    with st.expander("Held fixed", expanded=True):
        if "transform" not in varied:
            _setting(plan, "transform", "Transform", format_func=partial(value_title, "transform"))
        if not (plan.is_search and plan.data == "measurements"):
            amounts = {"rate", plan.acquisition.kind.size_parameter or "rate"}  # to sweep one is to sweep both
            swept = {*varied, *(amounts if amounts & set(varied) else ())}
            held = {*MEASURING, *DETECTOR} - swept
            acquisition_controls(plan.acquisition, "tune", partial(_change, "acquisition"), held, without=swept)
            if "sparsity" not in varied:
                _setting(plan, "sparsity", axis_title("sparsity"), step=0.05)
    options = [name.removeprefix(OPTION) for name in varied if name.startswith(OPTION)]
    folded("Options of the methods", partial(_held_options, plan, options), expanded=bool(plan.options))
    return own


def presentation(plan: Plan) -> None:
    """The preset, the measure and the kind of chart."""
    shown = to_query(plan.work)
    current = next((name for name, preset in PRESETS.items() if to_query(preset.work) == shown), _OWN)
    offered = [*PRESETS, *[_OWN] * (current == _OWN)]
    bound(st.selectbox, "Preset", "tune.preset", current, _load_preset, options=offered, width=260)
    if plan.experiment or (plan.is_search and plan.data == "measurements"):
        return
    metrics = IMAGE_MEASURES if plan.is_search else _DECLARED["metric"].choices
    metric = plan.metric if plan.metric in metrics else metrics[0]
    menu = {"options": metrics, "format_func": title_of, "width": 130}
    bound(st.selectbox, "Measure", "tune.metric", metric, partial(_change, "metric"), **menu)
    if plan.y and not plan.is_search:
        _setting(plan, "view", "Chart", format_func=str.capitalize, width=120, help=None)


def _sweep_controls(plan: Plan) -> None:
    solvers_menu("Methods", "tune.solvers", plan.solvers, partial(_change, "solvers"))
    axes = axes_of(plan)
    _axis(plan, "x", "Sweep", axes)
    _axis(plan, "y", "And sweep", {"": Option("", "")} | {name: axes[name] for name in axes if name != plan.x})
    _gallery_controls(plan, ("count", "seeds", "size"))


def _search_controls(plan: Plan) -> OwnData:
    def set_solver(name: str) -> None:
        transform = plan.transform if plan.transform in solver_class(name).transforms else "auto"
        _apply(replace(STATE.value, tuned=name, search=tuple(usual_search(name)), transform=transform))

    bound(st.selectbox, "Method", "tune.tuned", plan.tuned, set_solver, options=list(SOLVERS), format_func=solver_title)
    declared = options_of(solver_class(plan.tuned))
    hint = "\n".join(f"- **{plain(name)}**{_limits(one)}: {plain(one.help)}" for name, one in declared.items())
    menu = {"options": list(declared), "help": hint, "select_all": False}
    search = [name for name in plan.search if name in declared]
    bound(st.multiselect, "Options to search", f"tune.search.{plan.tuned}", search, partial(_change, "search"), **menu)
    bound(st.selectbox, "Tune on", "tune.data", plan.data, _set_data, options=list(_DATA), format_func=_DATA.get)
    if plan.data == "gallery":
        _gallery_controls(plan, ("count", "size", "trials"))
        return None
    own = own_data_control(plan.data)
    _numbers(plan, ("size", "trials") if plan.data == "pictures" else ("trials",))
    return own


def _limits(declared: Option) -> str:
    limits = bounded(declared)
    return f", {value_text(limits.low)} to {value_text(limits.high)}" if math.isfinite(limits.low) else ""


def _gallery_controls(plan: Plan, numbers: tuple[str, ...]) -> None:
    titled = partial(value_title, "images")
    option_widget(_DECLARED["images"], "Images", "tune.images", plan.images, _set_images, format_func=titled)
    _numbers(plan, numbers)


def _numbers(plan: Plan, names: tuple[str, ...]) -> None:
    with st.container(horizontal=True):
        for name in names:
            _setting(plan, name, name.capitalize(), width=72, help=None)


def _setting(plan: Plan, name: str, label: str, **style: Any) -> None:
    option_widget(_DECLARED[name], label, f"tune.{name}", getattr(plan, name), partial(_change, name), **style)


def _axis(plan: Plan, axis: str, label: str, offered: dict[str, Option]) -> None:
    def set_name(name: str) -> None:
        how = STATE.value.acquisition
        if name == "photons" and not how.counts_photons and how.kind.counts_photons:
            # The usual noise would hide that of the photons; and with a count, the detector's controls appear.
            how = replace(how, photons=1e6, snr_db=math.inf if how.snr_db == Acquisition.snr_db else how.snr_db)
        _apply(replace(STATE.value.with_axis(axis, name), acquisition=how))

    def set_values(values: str | list[str]) -> None:
        _apply(STATE.value.with_axis(axis, name, values if isinstance(values, str) else ", ".join(values)))

    name, text = getattr(plan, axis), getattr(plan, f"{axis}_values")
    menu = {"options": list(offered), "format_func": lambda name: axis_title(name) or "Nothing else"}
    bound(st.selectbox, label, f"tune.{axis}", name, set_name, **menu)
    if not name:
        return
    declared, key, label = offered[name], f"tune.{axis}.{name}", f"{axis_title(name)} values"
    if declared.choices:
        chosen = [word for word in dict.fromkeys(split(text)) if word in declared.choices]
        menu = {"options": declared.choices, "format_func": partial(value_title, name), "help": plain(declared.help)}
        bound(st.multiselect, label, key, chosen, set_values, **menu)
    else:
        how = "Give a list, as in `0.2, 0.3`, or a range as `FROM:TO:STEP`."
        bound(st.text_input, label, key, text, set_values, help=f"{plain(declared.help)} {how}")


def _held_options(plan: Plan, varied: list[str]) -> None:
    solver = plan.tuned
    if not plan.is_search:
        solver = st.selectbox("Options of", plan.solvers, format_func=solver_title, key="tune.options")

    def change(options: Options) -> None:
        others = [pair for pair in STATE.value.options if not pair[0].startswith(f"{solver}.")]
        _change("options", tuple(sorted(others + [(f"{solver}.{name}", value) for name, value in options])))

    if solver:
        option_widgets(solver, "tune.options", plan.method(solver).options, change, without=varied)


def _apply(plan: Plan) -> None:
    """Other work starts at once, even if the last was cancelled."""
    plan = plan.repaired()
    STATE.set(replace(plan, cancelled=plan.cancelled and plan.work == STATE.value.work))


def _change(name: str, value: Any) -> None:
    changed: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value}
    _apply(replace(STATE.value, **changed))


def _load_preset(name: str) -> None:
    _apply(PRESETS.get(name, STATE.value))


def _set_mode(mode: str) -> None:
    """A search splits its images in two, so it needs more of them."""
    _apply(replace(STATE.value, mode=mode, count=int(_DECLARED["count"].high) if mode == "search" else Plan.count))


def _set_images(images: str) -> None:
    """As in Live, another kind of image brings the size, transform and sensing that suit it."""
    plan, suited = STATE.value, Setup().suited_to("", images)
    how = plan.acquisition.with_sensing(suited.scene.acquisition.sensing)
    size, transform = suited.scene.size or Plan.size, suited.method.transform
    _apply(replace(plan, images=images, size=size, transform=transform, acquisition=how))


def _set_data(data: str) -> None:
    """Nothing is known of the visitor's own data, so the solver chooses its transform."""
    if data == "gallery":
        STATE.update(data=data)
        _set_images(STATE.value.images)
    else:
        _apply(replace(STATE.value, data=data, size=_OWN_PICTURES_SIZE, transform="auto"))
