"""Widgets that more than one page uses."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any

import streamlit as st
from PIL import Image

from oamrf_core.arrays import Array
from oamrf_core.experiments.setup import solver_title
from oamrf_core.files.results import display_levels
from oamrf_core.options import Option, Value, options_of
from oamrf_core.solvers.registry import SOLVERS, solver_class
from oamrf_core.viewer.assets import es_module, stylesheet
from oamrf_core.viewer.thumbnails import eight_bit

Options = tuple[tuple[str, Value], ...]

_SMALLEST_DECADE = -8
_PREVIEW_SIDE = 240


def plain(text: str) -> str:
    """``text`` escaped, so that Markdown shows it as it is."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
    # Streamlit makes links, emoji and arrows after it has undone the escapes; a word joiner prevents that.
    return re.sub(r"((?:\\[:@]|www)(?=\S)|\\[-<>~](?=\\[-=>]))", "\\1\u2060", escaped, flags=re.IGNORECASE)


def markdown_table(rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """A heading and rows of text. The first ``labels`` columns are set to the left, and the rest to the right."""
    heading, *body = (f"| {' | '.join(map(plain, row))} |" for row in rows)
    return "\n".join([heading, "|" + "---|" * labels + "--:|" * (len(rows[0]) - labels), *body])


def folded(label: str, draw: Callable[[], object], expanded: bool = False, **how: Any) -> None:
    """An expander that calls ``draw`` only while it is open, since even hidden widgets slow every load and rerun.

    ``expanded`` is how it starts. After that, only the visitor opens and closes it.
    """
    st.session_state.setdefault(label, expanded)
    expander = st.expander(label, key=label, on_change="rerun", **how)
    if expander.open:
        with expander:
            draw()


def download_button(label: str, content: Callable[[], bytes], file_name: str, **how: Any) -> None:
    """``content`` is called only on a click, which reruns nothing."""
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:", **how)


def preview(image: Array, truth: Array | None = None) -> Image.Image:
    """``image`` at a size to look at, with its pixels sharp."""
    black, white = display_levels(image, truth)
    picture = eight_bit((image - black) / (white - black))
    zoom = _PREVIEW_SIDE / max(picture.size)
    width, height = (max(1, round(side * zoom)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.NEAREST if zoom > 1 else Image.Resampling.BOX)


def canvas_control(name: str, key: str, data: dict[str, Any], change: Callable[[Any], None]) -> None:
    """Draw the control in assets/controls/``name``.js, and call ``change`` with each value that it sends."""

    def hear() -> None:
        if sent := st.session_state[key].get("sent"):
            change(sent["value"])

    css, js = stylesheet("controls/controls.css"), es_module(f"controls/{name}.js")
    st.components.v2.component(name, css=css, js=js)(key=key, data=data, on_sent_change=hear)


def bound(
    widget: Callable[..., Any], label: str, key: str, value: Any, change: Callable[[Any], None], **how: Any
) -> None:
    """Draw a widget that shows ``value``, and calls ``change`` with a new one before the page is drawn again."""
    known = st.session_state.setdefault("widgets.known", {})

    def hear() -> None:
        new = st.session_state[key]
        change(new)
        known[key] = new

    if key in known and st.session_state.get(key, known[key]) != known[key]:
        # A rerun that follows close on a click cuts its callback short, and Streamlit does not call it again.
        hear()
        st.rerun()
    if st.session_state.get(key, value) != value:
        st.session_state[key] = value
    else:
        # A widget that a slow browser builds only after a later rerun starts from its default, and reports a change.
        how |= _as_default(widget.__name__, value, how.get("options", ()))
    known[key] = value
    known[key] = widget(label, key=key, on_change=hear, **how)


def _as_default(widget: str, value: Any, options: Sequence[Any]) -> dict[str, Any]:
    if widget in ("selectbox", "radio"):
        return {"index": None if value is None else options.index(value)}
    return {"default" if widget in ("multiselect", "pills") else "value": value}


def solvers_menu(
    label: str, key: str, chosen: Sequence[str], change: Callable[[tuple[str, ...]], None], **how: Any
) -> None:
    """A choice of several solvers, by title."""
    how |= {"options": list(SOLVERS), "format_func": solver_title, "select_all": False}
    bound(st.multiselect, label, key, list(chosen), lambda names: change(tuple(names)), **how)


def including(stops: Iterable[float], *values: float) -> list[float]:
    """The stops of a slider, with room for values that came from a link."""
    return sorted({*stops, *values})


def option_widget(
    option: Option, label: str, key: str, value: Value, change: Callable[[Any], None], **how: Any
) -> None:
    """The widget that suits a declared option. ``how`` goes to Streamlit, as in ``format_func=`` or ``width=``."""
    widget, suited = _control(option, value)
    bound(widget, label, key, value, change, **{"help": plain(option.help)} | suited | how)


def option_widgets(
    solver: str, key: str, chosen: Options, change: Callable[[Options], None], without: Collection[str] = ()
) -> None:
    """A widget for each of a solver's options. ``chosen`` and ``change`` hold those that differ from their defaults."""
    declared = options_of(solver_class(solver))

    def set_option(name: str, value: Value) -> None:
        values = dict(chosen) | {name: declared[name].checked(name, value)}
        change(tuple(sorted((k, v) for k, v in values.items() if k in declared and v != declared[k].default)))

    for name, option in declared.items():
        if name not in without:
            value = dict(chosen).get(name, option.default)
            option_widget(option, name, f"{key}.{solver}.{name}", value, partial(set_option, name))


def slider_stops(option: Option) -> list[float]:
    """Round values across a bounded option's range: evenly spaced or, for a count that can be large, ever sparser."""
    if isinstance(option.default, int):
        counts = range(int(option.low), int(option.high) + 1)
        return [count for count in counts if count % 2 ** max(0, count.bit_length() - 5) == 0]
    digits = -math.floor(math.log10((option.high - option.low) / 15))
    steps = range(math.ceil(round(option.low * 10**digits, 6)), math.floor(round(option.high * 10**digits, 6)) + 1)
    return [round(step / 10**digits, digits) for step in steps]


def option_slider(
    option: Option, label: str, key: str, value: Any, change: Callable[[Any], None], zero: str = "0"
) -> None:
    """As ``option_widget``, but a number gets a slider, so its range must be bounded. ``zero`` is what 0 is called."""
    if isinstance(option.default, bool | str):
        option_widget(option, label, key, value, change)
    else:
        stops = including(slider_stops(option), value, max(option.default, option.low))
        how = {"options": stops, "format_func": lambda stop: _short(stop) if stop else zero, "help": plain(option.help)}
        bound(st.select_slider, label, key, value, change, **how)


def _control(option: Option, value: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    if isinstance(option.default, bool):
        return st.toggle, {}
    if isinstance(option.default, str):
        return st.selectbox, {"options": option.choices}
    kind = type(option.default)
    low, high = (kind(end) if math.isfinite(end) else None for end in (option.low, option.high))
    if option.log and low is not None and high is not None:
        decades = range(_SMALLEST_DECADE, math.ceil(math.log10(high)) + 1)
        rounded = (float(f"{digit}e{decade}") for decade in decades for digit in (1, 2, 3, 5))
        stops = [kind(stop) for stop in rounded if low <= stop <= high and kind(stop) == stop]
        return st.select_slider, {"options": including(stops, low, high, option.default, value), "format_func": _short}
    return st.number_input, {"min_value": low, "max_value": high} | ({"format": "%g"} if kind is float else {})


def _short(value: float) -> str:
    return f"{value:.12g}"
