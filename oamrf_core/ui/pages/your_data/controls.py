"""The Your data page's controls: the files, how to read them, and the methods."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from oamrf_core.experiments.setup import Method
from oamrf_core.files.formats.variables import DATA_TYPES
from oamrf_core.files.layout.load_options import Ambiguous, shape_text
from oamrf_core.files.sources import dimensions
from oamrf_core.ui.controls.method import method_menus, method_options
from oamrf_core.ui.controls.widgets import bound, folded, plain, solvers_menu
from oamrf_core.ui.pages.your_data.state import MENUS, STATE, choose, follow_uploads, uploads
from oamrf_core.viewer.query import as_text
from oamrf_core.viewer.settings import MOST_METHODS
from oamrf_core.viewer.sources import Source

_UPLOADERS = {
    "y": ("Readings: y, alone or with A", f"{', '.join(DATA_TYPES)}. Drop the patterns with it, if you like."),
    "A": (
        "Patterns, if in a file of their own",
        "A matrix, a mask, or pattern pictures: a zip, a TIFF, or all of them.",
    ),
}
_SHAPE_HELP = "Height x width: 32x48, or 32x48x3 for colour. For blocks, the whole picture's."
_DARK_HELP = "What the detector reads with no light: auto to look for it, none, or its value in the units of y."


def changing_files(change: Callable[..., None], *arguments: Any) -> None:
    change(*arguments)
    follow_uploads()


def file_control(role: str) -> None:
    """Each upload is read at once and its widget replaced, so the raw bytes are not kept as well as the arrays."""
    files, (label, about) = uploads(), _UPLOADERS[role]
    if dropped := st.file_uploader(
        label, key=f"data.upload.{role}.{files.count}", accept_multiple_files=True, help=about
    ):
        files.take(role, dropped)
        if not files.fault:
            follow_uploads()
        st.rerun()
    button = partial(st.button, on_click=changing_files, type="tertiary")
    if file := files.variables(role):
        how: dict[str, Any] = {"args": (files.remove, role), "icon": ":material/close:", "help": "Remove this file"}
        button(plain(file.name), f"data.remove.{role}", **how)
    elif role == "A" and files.set_aside:
        name = plain(files.set_aside.variables.name)
        button(f"Use {name} again", "data.restore_patterns", args=(files.restore_patterns,), icon=":material/undo:")


def reading_controls() -> None:
    _menu("sensing", *MENUS["sensing"], automatic="From the files")
    shape, dark = st.columns(2, gap="xsmall")
    with shape:
        _text("shape", "Shape", "Automatic", _SHAPE_HELP)
    with dark:
        _text("dark_level", "Dark level", "auto", _DARK_HELP)
    folded("How to read the files", _layout_menus)


def _layout_menus() -> None:
    for role, name in (("A", "a_name"), ("y", "y_name")):
        file = uploads().variables(role) or uploads().variables("y")
        arrays = file.arrays | (file.columns if role == "y" else {}) if file else {}
        _menu(name, f"{role} is", {key: f"{key} ({dimensions(array.shape)})" for key, array in arrays.items()})
    for name in list(MENUS)[1:]:
        _menu(name, *MENUS[name])


def method_controls(source: Source) -> None:
    def set_method(method: Method) -> None:
        STATE.update(method=method)

    settings = STATE.value
    method_menus(settings.method, source, "data", set_method)
    solvers_menu(
        "Methods to rank",
        "data.rivals",
        settings.rivals,
        lambda names: STATE.update(rivals=names),
        max_selections=MOST_METHODS,
    )
    bound(st.toggle, "Show the method's maps", "data.maps", settings.shows_maps, lambda on: STATE.update(shows_maps=on))
    folded("Options of the method", partial(method_options, settings.method, "data", set_method))


def ask(doubt: Ambiguous) -> None:
    """Offer each likely answer as a button. The same choices stay open in the sidebar."""
    st.info(f"{plain(doubt.cause)}. Which is it?", icon=":material/help:")
    name = doubt.argument
    with st.container(horizontal=True):
        for index, choice in enumerate(doubt.choices):
            label = dimensions(choice) if name == "shape" else MENUS[name][1][choice] if name in MENUS else choice
            text = shape_text(choice) if name == "shape" else as_text(choice) if name in MENUS else choice
            st.button(plain(label), f"data.answer.{index}", on_click=choose, args=(name, text))
    if name == "shape":
        st.caption("For any other, type it under Shape in the sidebar.")


def _menu(name: str, label: str, values: dict[Any, str], automatic: str = "Automatic") -> None:
    labels = {"": automatic} | {
        value if isinstance(value, str) else as_text(value): text for value, text in values.items()
    }
    chosen = STATE.value.typed.get(name, "")
    menu = {"options": list(labels), "format_func": labels.get}
    bound(st.selectbox, label, f"data.{name}", chosen if chosen in labels else "", partial(choose, name), **menu)


def _text(name: str, label: str, placeholder: str, about: str) -> None:
    value = STATE.value.typed.get(name, "")
    bound(st.text_input, label, f"data.{name}", value, partial(choose, name), placeholder=placeholder, help=about)
