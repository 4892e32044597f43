"""The app's ``oamrf patterns``: choose a scan, see its first pictures, and download them all."""

import io
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import streamlit as st

from oamrf_core.errors import InputError
from oamrf_core.files.layout.load_options import parse_shape, shape_text
from oamrf_core.files.patterns import PATTERN_TITLES, PatternSet
from oamrf_core.files.writing import write_zip
from oamrf_core.options import options_of
from oamrf_core.ui.controls.widgets import bound, download_button, option_widget, plain, preview
from oamrf_core.ui.pages.your_data.state import STATE
from oamrf_core.viewer.classroom_limits import is_shared

_MOST_PIXELS = {False: 5_000_000_000, True: 200_000_000}  # in all the pictures, alone and when the app is shared
_LARGEST_SIDE = 128
_PREVIEWS = 8


def pattern_maker() -> None:
    scan, declared = STATE.value.scan, options_of(PatternSet)

    def widget(name: str, label: str, **how: Any) -> None:
        option_widget(declared[name], label, f"data.scan.{name}", getattr(scan, name), partial(_change, name), **how)

    kind, shape, rate, scale = st.columns([5, 2, 2, 2], gap="xsmall")
    with kind:
        widget("sensing", "Kind", format_func=PATTERN_TITLES.get)
    with shape:
        bound(st.text_input, "Image size", "data.scan.shape", shape_text(scan.shape), partial(_change, "shape"))
    with rate:
        widget("rate", "M/N", step=0.05)
    with scale:
        widget("scale", "Scale")
    with st.container(horizontal=True):
        if scan.is_fringes:
            widget("grey", "Grey levels, for a projector")
        else:
            widget("pairs", "Complementary pairs")
    if fault := st.session_state.pop("data.scan.fault", ""):
        st.error(plain(fault), icon=":material/error:")
    with st.container(horizontal=True, gap="xsmall"):
        for number, pattern in enumerate(islice(scan.shown(), _PREVIEWS), 1):
            shades = 0.25 + 0.6 * pattern  # which stand out on a light page and on a dark one
            st.image(preview(shades, shades), width=64, output_format="PNG", alt=f"Pattern {number}")
    download_button("Download the patterns", partial(_zipped, scan), f"{scan.sensing}-{shape_text(scan.shape)}.zip")
    st.caption(f"{plain(scan.summary)} Show them in order, save a reading for each, and drop both files above.")


def _change(name: str, value: Any) -> None:
    try:
        value = parse_shape(value) if name == "shape" else value
        scan = replace(STATE.value.scan, **{name: value})
        pixels = scan.pictures * scan.scale**2 * scan.shape[0] * scan.shape[1]
        if pixels > _MOST_PIXELS[is_shared()] or scan.shape[0] * scan.shape[1] > _LARGEST_SIDE**2:
            raise InputError("That is too much to make in the app", "use the command 'oamrf patterns'")
        STATE.update(scan=scan)
    except InputError as fault:
        st.session_state["data.scan.fault"] = str(fault)


def _zipped(scan: PatternSet) -> bytes:
    write_zip(stream := io.BytesIO(), scan.files())
    return stream.getvalue()
